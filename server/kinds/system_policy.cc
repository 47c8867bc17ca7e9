#include "server/kinds/system_policy.h"

#include <fmt/format.h>

#include <filesystem>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "core/abstraction/simulate.h"
#include "core/base/errors.h"
#include "server/formats/cell_csv.h"
#include "server/formats/interval/writers.h"
#include "server/kinds/saved/forms.h"
#include "server/kinds/solver_messages.h"
#include "server/kinds/state_tracker.h"
#include "server/kinds/system_state.h"

namespace fettle::server {
namespace {

v1::Answer::Place ToProto(Place place) {
  switch (place) {
    case Place::kOpen:
      return v1::Answer::PLACE_OPEN;
    case Place::kReach:
      return v1::Answer::PLACE_REACH;
    case Place::kAvoid:
      return v1::Answer::PLACE_AVOID;
    case Place::kOutside:
      return v1::Answer::PLACE_OUTSIDE;
  }
  return v1::Answer::PLACE_UNSPECIFIED;
}

class SystemPolicyAdapter final : public CompiledPolicy {
 public:
  explicit SystemPolicyAdapter(std::shared_ptr<const SystemPolicy> policy)
      : policy_(std::move(policy)), model_(policy_->model()), states_(model_) {}

  std::size_t bytes() const override { return policy_->bytes(); }
  CorePolicy core() const override { return policy_.get(); }

  absl::Status Query(const v1::Query& query, v1::Answer& answer) const override {
    FETTLE_RETURN_IF_ERROR(RefuseIntervalOptions(query));
    if (query.has_report()) {
      return FieldError("report", "a stochastic system has no belief to update; send its state");
    }
    const int step = query.belief().step();
    const absl::StatusOr<SystemState> state = states_.Of(query.belief());
    FETTLE_RETURN_IF_ERROR(
        WithinField("belief", state.ok() ? CheckStep(step, model_.horizon) : state.status()));

    const SystemAdvice advice = policy_->Advise(*state, step);
    answer.set_place(ToProto(advice.place));
    for (std::size_t k = 0; k < advice.control.size(); ++k) {
      (*answer.mutable_control())[model_.controls[k].name] = advice.control[k];
    }
    answer.set_value(advice.value);
    answer.set_lower(advice.lower);
    answer.set_upper(advice.upper);
    WarnIfOutOfDate(query.belief(), answer);
    for (int i = 0; i < model_.size(); ++i) {
      const Interval range = model_.variables[i].range;
      if (range.Contains((*state)[i])) continue;
      answer.add_warnings(fmt::format(
          "'{}' is {}, outside its range of {} to {}. The model has no control for this state.",
          model_.variables[i].name, (*state)[i], range.low, range.high));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> Save() const override { return SavePolicy(*policy_); }

  absl::Status ValidateSimulate(const v1::SimulateOptions& options) const override {
    FETTLE_RETURN_IF_ERROR(RefuseIntervalOptions(options));
    return FromProto(options, nullptr).status();
  }

  absl::StatusOr<v1::SimulateResult> Simulate(const v1::SimulateOptions& sent,
                                              const JobContext& job) const override {
    const auto simulate = [&](const auto&... run) {
      return fettle::Simulate(*policy_, model_.start, run...);
    };
    FETTLE_ASSIGN_OR_RETURN(const Simulation simulation, RunSimulation(sent, job, simulate));
    return server::ToProto(simulation, TermsOf(model_));
  }

  absl::StatusOr<Exported> Export(const ExportOptions& options) const override {
    if (!absl::EndsWithIgnoreCase(options.file_name, ".csv")) {
      return FieldError("file_name", "must end in .csv for a stochastic system's policy");
    }
    FETTLE_RETURN_IF_ERROR(CheckStep(options.step, model_.horizon));
    Exported exported;
    FETTLE_ASSIGN_OR_RETURN(AddFile(std::filesystem::path(options.file_name).filename(), exported),
                            WriteCellCsv(*policy_, options.step, options.memory_bytes));
    return exported;
  }

 private:
  std::shared_ptr<const SystemPolicy> policy_;
  const SystemModel& model_;
  SystemStates states_;
};

}  // namespace

std::shared_ptr<const CompiledPolicy> Adapt(std::shared_ptr<const SystemPolicy> policy) {
  return std::make_shared<SystemPolicyAdapter>(std::move(policy));
}

v1::Terms TermsOf(const SystemModel& model) {
  return model.goal == SystemModel::Goal::kCost ? TermsOf(model.in_rewards) : v1::TERMS_CHANCES;
}

}  // namespace fettle::server
