#include "server/kinds/continuous_belief.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>

#include "core/base/errors.h"
#include "server/formats/scalars.h"
#include "server/kinds/happening.h"
#include "server/kinds/rule_messages.h"

namespace fettle::server {
namespace {

// Turns names into the model's positions, and sees that each variable comes exactly once.
class VariableRoll {
 public:
  explicit VariableRoll(const ContinuousModel& model) : names_(model.variable_names) {}

  absl::StatusOr<int> Call(const std::string& name) {
    FETTLE_ASSIGN_OR_RETURN(const int position, FindName("variable", name, names_));
    if (std::exchange(called_[position], true)) {
      return absl::InvalidArgumentError(fmt::format("the variable '{}' is given twice", name));
    }
    return position;
  }

  absl::Status Finish() const {
    for (int i = 0; i < names_.size(); ++i) {
      if (called_[i]) continue;
      return absl::InvalidArgumentError(fmt::format("the variable '{}' is missing", names_[i]));
    }
    return absl::OkStatus();
  }

 private:
  const std::vector<std::string>& names_;
  std::array<bool, kMaxVariables> called_{};
};

absl::StatusOr<Mixture> FromProto(const ContinuousModel& model,
                                  const v1::IndependentNormals& normals) {
  Gaussian gaussian{.size = model.size()};
  VariableRoll roll(model);
  for (const auto& [name, normal] : normals.variables()) {
    FETTLE_ASSIGN_OR_RETURN(const int i, roll.Call(name));
    if (normal.sd() < 0) return FieldError(name + ".sd", "must not be negative");
    gaussian.mean[i] = normal.mean();
    gaussian.covariance[i][i] = normal.sd() * normal.sd();
  }
  FETTLE_RETURN_IF_ERROR(roll.Finish());
  return Mixture{gaussian};
}

absl::StatusOr<Mixture> FromProto(const ContinuousModel& model, const v1::GaussianMixture& sent) {
  std::array<int, kMaxVariables> positions{};
  VariableRoll roll(model);
  for (int i = 0; i < sent.variables_size(); ++i) {
    FETTLE_ASSIGN_OR_RETURN(const int position, roll.Call(sent.variables(i)));
    positions[i] = position;
  }
  FETTLE_RETURN_IF_ERROR(roll.Finish());
  if (sent.components_size() > kMaxGivenComponents) {
    return FieldError("components", fmt::format("past the limit of {}", kMaxGivenComponents));
  }

  const int size = model.size();
  Mixture mixture;
  mixture.reserve(sent.components_size());
  for (const v1::GaussianMixture::Component& component : sent.components()) {
    if (component.mean_size() != size || component.covariance_size() != size * size) {
      return FieldError(
          fmt::format("components[{}]", mixture.size()),
          fmt::format("needs a mean of {} numbers and a covariance of {}", size, size * size));
    }
    Gaussian& gaussian = mixture.emplace_back(Gaussian{.size = size, .weight = component.weight()});
    for (int i = 0; i < size; ++i) {
      gaussian.mean[positions[i]] = component.mean(i);
      for (int j = 0; j < size; ++j) {
        gaussian.covariance[positions[i]][positions[j]] = component.covariance(i * size + j);
      }
    }
  }
  return mixture;
}

absl::StatusOr<Mixture> DistributionOf(const ContinuousModel& model, const v1::Belief& belief) {
  if (belief.has_mixture()) return FromProto(model, belief.mixture());
  if (belief.has_normals()) return FromProto(model, belief.normals());
  // A form that only a newer client knows must not pass for one left out.
  const bool left_out = belief.distribution_case() == v1::Belief::DISTRIBUTION_NOT_SET &&
                        v1::Belief::GetReflection()->GetUnknownFields(belief).empty();
  if (left_out) return model.initial;
  return absl::InvalidArgumentError(
      "this model needs a mean and an sd for each variable, as in NAME=MEAN:SD");
}

absl::StatusOr<Observation> ObservationOf(const Inspection& inspection, const Sighting& sighting) {
  const bool seen = sighting.reading || sighting.result;
  if (inspection.kind == Inspection::Kind::kBlind) {
    if (!seen) return Observation{};
    return absl::InvalidArgumentError(
        fmt::format("the inspection '{}' sees nothing", sighting.inspection));
  }
  if (inspection.kind == Inspection::Kind::kReading) {
    if (sighting.reading) return Observation{.reading = *sighting.reading};
    if (!seen) {
      return absl::InvalidArgumentError(fmt::format(
          "the inspection '{}' gives a number, and none was sent", sighting.inspection));
    }
    FETTLE_ASSIGN_OR_RETURN(const double reading, ParseNumber(std::string(*sighting.result)));
    return Observation{.reading = reading};
  }
  if (!sighting.result) {
    return absl::InvalidArgumentError(fmt::format("the inspection '{}' shows one of {}",
                                                  sighting.inspection,
                                                  fmt::join(inspection.result_names, ", ")));
  }
  const char* kind = inspection.kind == Inspection::Kind::kGrades ? "grade" : "outcome";
  FETTLE_ASSIGN_OR_RETURN(const int result,
                          FindName(kind, *sighting.result, inspection.result_names));
  return Observation{.result = result};
}

}  // namespace

absl::StatusOr<Belief> FromProto(const ContinuousModel& model, const v1::Belief& belief) {
  if (belief.step() < 0 || belief.step() == std::numeric_limits<int>::max()) {
    return FieldError("step", "must be at least 0 and below 2^31 - 1");
  }
  Belief result{.step = belief.step(), .failed = belief.failed()};
  FETTLE_ASSIGN_OR_RETURN(result.mixture, DistributionOf(model, belief));
  FETTLE_ASSIGN_OR_RETURN(result.counters, CountersOf(belief, model.rules, model.action_names));
  FETTLE_RETURN_IF_ERROR(AdmitBelief(model, result));
  return result;
}

absl::StatusOr<StepReport> FromProto(const ContinuousModel& model, const v1::StepReport& report) {
  if (report.action().empty()) {
    return FieldError("action",
                      fmt::format("is needed; one of {}", fmt::join(model.action_names, ", ")));
  }
  StepReport result{.failed = report.failed()};
  if (!report.observed().empty()) return FieldError("observed", "only a discrete POMDP takes this");
  FETTLE_ASSIGN_OR_RETURN(result.action, FindName("action", report.action(), model.action_names));
  if (!report.inspection().empty() || report.seen_case() != v1::StepReport::SEEN_NOT_SET) {
    FETTLE_ASSIGN_OR_RETURN(const Finding finding, FindingOf(model, SightingOf(report)));
    result.inspection = finding.inspection;
    result.observation = finding.observation;
  }
  FETTLE_RETURN_IF_ERROR(ValidateReport(model, result));
  return result;
}

absl::StatusOr<Finding> FindingOf(const ContinuousModel& model, const Sighting& sighting) {
  if (sighting.inspection.empty()) {
    return FieldError("inspection", "is needed, to say what gave the reading");
  }
  FETTLE_ASSIGN_OR_RETURN(const int index,
                          FindName("inspection", sighting.inspection, model.inspection_names));
  const Inspection& inspection = model.inspections[index];
  const absl::StatusOr<Observation> seen = ObservationOf(inspection, sighting);
  if (!seen.ok()) return WithinField("reading", seen.status());
  FETTLE_RETURN_IF_ERROR(ValidateReport(model, {.observation = *seen}));
  if (sighting.sd) {
    if (inspection.kind == Inspection::Kind::kBlind || inspection.outcomes) {
      return FieldError("sd", fmt::format("the inspection '{}' has no gauge", sighting.inspection));
    }
    if (!(*sighting.sd >= 0 && std::isfinite(*sighting.sd * *sighting.sd))) {
      return FieldError("sd", "must be finite and not negative");
    }
  }
  return Finding{index, *seen, sighting.sd};
}

absl::StatusOr<Belief> FromOwnProto(const ContinuousModel& model, const v1::Belief& belief) {
  FETTLE_ASSIGN_OR_RETURN(Mixture mixture, FromProto(model, belief.mixture()));
  if (mixture.empty()) return FieldError("components", "at least one is needed");
  FETTLE_ASSIGN_OR_RETURN(const Counters counters,
                          CountersOf(belief, model.rules, model.action_names));
  return Belief{std::move(mixture), belief.step(), belief.failed() && model.announces_failure(),
                counters};
}

void ToProto(const ContinuousModel& model, const Belief& belief, v1::Belief& message) {
  const int size = model.size();
  message.set_step(belief.step);
  message.set_failed(belief.failed);
  WriteCounters(belief.counters, model.action_names, message);
  v1::GaussianMixture& mixture = *message.mutable_mixture();
  for (const std::string& name : model.variable_names) mixture.add_variables(name);
  for (const Gaussian& gaussian : belief.mixture) {
    v1::GaussianMixture::Component& component = *mixture.add_components();
    component.set_weight(gaussian.weight);
    component.mutable_mean()->Add(gaussian.mean.begin(), gaussian.mean.begin() + size);
    component.mutable_covariance()->Reserve(size * size);
    for (int i = 0; i < size; ++i) {
      const Vector& row = gaussian.covariance[i];
      component.mutable_covariance()->Add(row.begin(), row.begin() + size);
    }
  }
}

void ToProto(const ContinuousModel& model, const Belief& belief, v1::UpdatedBelief& message) {
  ToProto(model, belief, *message.mutable_belief());
  const Gaussian moments = Moments(belief.mixture);
  for (int i = 0; i < model.size(); ++i) {
    const std::string& name = model.variable_names[i];
    (*message.mutable_mean())[name] = moments.mean[i];
    (*message.mutable_sd())[name] = std::sqrt(std::max(0.0, moments.covariance[i][i]));
  }
}

}  // namespace fettle::server
