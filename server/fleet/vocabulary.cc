#include "server/fleet/vocabulary.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/base/errors.h"
#include "server/fleet/lengths.h"
#include "server/formats/records/columns.h"
#include "server/formats/records/words.h"

namespace fettle::server {
namespace {

// A rating with less chance than this at the start is not that of a new unit.
constexpr double kRuledOut = 1e-3;

template <typename Names>
std::map<std::string, std::string> ByKey(const Names& names) {
  std::map<std::string, std::string> by_key;
  for (const std::string& name : names) by_key.emplace(records::RatingKey(name), name);
  return by_key;
}

std::optional<double> ParameterOf(const ModelEntry& model, const std::string& name) {
  const auto& parameters = model.definition.parameters();
  return parameters.contains(name) ? std::optional(parameters.at(name)) : std::nullopt;
}

// Refuses readings in inches for a gauge in millimetres.
absl::Status CheckUnit(const Vocabulary::Inspection& inspection, const records::Header& readings) {
  if (!inspection.gauge) return absl::OkStatus();
  const std::string written = UnitOf(readings);
  const std::string wanted = inspection.gauge->unit();
  if (!MillimetresIn(written) || !MillimetresIn(wanted) ||
      MillimetresIn(written) == MillimetresIn(wanted)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(fmt::format("the readings are in {}, and '{}' reads in {}",
                                                written, inspection.name, wanted));
}

// How much of the table's time one step is.
absl::StatusOr<double> StepIn(const records::Histories& histories, const ModelEntry& model,
                              const v1::ImportTask& task) {
  const v1::Model& definition = model.definition;
  const double seconds = static_cast<double>(definition.step_length().seconds()) +
                         1e-9 * definition.step_length().nanos();
  if (histories.dated) {
    if (definition.has_step_length()) return seconds;
    return absl::FailedPreconditionError(
        fmt::format("the times are dates, so the model needs a step_length, and {} has none",
                    model.record.name()));
  }
  if (task.has_step()) return task.step();
  if (definition.has_step_length() && histories.seconds_per_time) {
    return seconds / *histories.seconds_per_time;
  }
  if (const std::optional<double> span = ParameterOf(model, "step_span"); span > 0) return *span;
  if (records::HasWord(histories.time_header.text, "step steps")) return 1.0;
  return absl::InvalidArgumentError(
      fmt::format("give --step, to say how much of '{:.60}' one step of the model is",
                  histories.time_header.text));
}

absl::StatusOr<const Vocabulary::Inspection*> Named(
    std::string_view text, const std::vector<Vocabulary::Inspection>& inspections) {
  auto found = std::ranges::find(inspections, text, &Vocabulary::Inspection::name);
  if (found == inspections.end()) {
    found = std::ranges::find_if(inspections, [&](const Vocabulary::Inspection& inspection) {
      return records::KeyOf(inspection.name) == records::KeyOf(text);
    });
  }
  if (found != inspections.end()) {
    FETTLE_RETURN_IF_ERROR(found->mismatch);
    return &*found;
  }
  std::vector<std::string> names;
  for (const Vocabulary::Inspection& inspection : inspections) names.push_back(inspection.name);
  return absl::InvalidArgumentError(UnknownName("inspection", text, names));
}

bool CanHaveGiven(const Vocabulary::Inspection& inspection, const records::Histories& histories) {
  if (inspection.gives_number) return histories.ratings.empty();
  const auto shows = [&](const std::string& text) {
    return inspection.results.contains(records::RatingKey(text));
  };
  if (!histories.ratings.empty()) return std::ranges::any_of(histories.ratings, shows);
  return std::ranges::all_of(histories.entries, [&](const records::Entry& entry) {
    return entry.kind != records::Entry::Kind::kReading || shows(fmt::format("{}", entry.value));
  });
}

}  // namespace

Actions::Actions(const ModelEntry& model) {
  const auto& listed = model.record.outline().actions();
  std::set<std::string> names(listed.begin(), listed.end());
  for (const auto& state : model.definition.interval_mdp().states()) {
    for (const auto& action : state.actions()) names.insert(action.name());
  }
  names_.assign(names.begin(), names.end());
}

const std::string* Actions::Find(std::string_view text) const {
  auto found = std::ranges::find(names_, text);
  if (found == names_.end())
    found = std::ranges::find(names_, records::KeyOf(text), records::KeyOf);
  return found == names_.end() ? nullptr : &*found;
}

absl::StatusOr<std::string> Actions::Require(std::string_view text) const {
  if (const std::string* name = Find(text)) return *name;
  return absl::InvalidArgumentError(UnknownName("action", text, names_));
}

absl::StatusOr<std::unique_ptr<const Vocabulary>> Vocabulary::Of(
    std::shared_ptr<const ModelEntry> model, const v1::ImportTask& task,
    const records::Histories& histories, bool by_row) {
  std::unique_ptr<Vocabulary> made(new Vocabulary(std::move(model)));
  FETTLE_ASSIGN_OR_RETURN(made->step_, StepIn(histories, made->model(), task));
  if (!task.renewal_action().empty()) {
    made->renewal_ = made->actions_.Require(task.renewal_action());
    FETTLE_RETURN_IF_ERROR(WithinField("renewal_action", made->renewal_.status()));
  }
  for (Inspection& inspection : made->inspections_) {
    inspection.mismatch = CheckUnit(inspection, histories.value_header);
  }
  made->usual_ = task.inspection().empty() ? made->FindUsualInspection(histories)
                                           : Named(task.inspection(), made->inspections_);
  const bool reads = std::ranges::count(histories.entries, records::Entry::Kind::kReading,
                                        &records::Entry::kind) > 0;
  if ((reads && !by_row) || !task.inspection().empty())
    FETTLE_RETURN_IF_ERROR(made->usual_.status());
  return made;
}

Vocabulary::Vocabulary(std::shared_ptr<const ModelEntry> model)
    : model_(std::move(model)), actions_(*model_) {
  const v1::Model& definition = model_->definition;
  forced_action_ = definition.has_continuous_pomdp()
                       ? definition.continuous_pomdp().failure().then()
                       : definition.discrete_pomdp().failure().then();
  renewal_ = FindRenewal();
  FindInspections();
}

void Vocabulary::FindInspections() {
  const v1::ModelOutline& outline = model_->record.outline();
  for (const v1::ModelOutline::Inspection& listed : outline.inspections()) {
    if (!listed.gives_reading() && listed.results().empty()) continue;
    inspections_.push_back({listed.name(), listed.gives_reading(),
                            Gauge::Of(*model_, listed.name()), ByKey(listed.results())});
  }
  if (inspections_.empty()) {
    std::vector<std::string> states(outline.ratings().begin(), outline.ratings().end());
    for (const auto& state : model_->definition.interval_mdp().states()) {
      states.push_back(state.name());
    }
    const bool observes = outline.observation_count() > 0;
    inspections_.push_back({.results = observes ? ByKey(outline.observations()) : ByKey(states),
                            .shows_state = !observes});
  }
  for (Inspection& inspection : inspections_) FindWideBeliefs(inspection);
}

void Vocabulary::FindWideBeliefs(Inspection& inspection) const {
  const v1::DiscretePomdp& pomdp = model_->definition.discrete_pomdp();
  const auto usual = model_->compiled->Track({});
  if (pomdp.ratings().empty() || !usual.ok() || inspection.shows_state) return;
  v1::UpdatedBelief first;
  (*usual)->Summarise(first);
  std::vector<std::string> working;
  for (const auto& rating : pomdp.ratings()) {
    if (announces_failure() && std::ranges::count(pomdp.failure().when(), rating.name()) > 0)
      continue;
    working.push_back(rating.name());
  }
  v1::Belief even;
  for (const std::string& name : working) {
    (*even.mutable_chances()->mutable_by_name())[name] = 1.0 / static_cast<double>(working.size());
  }
  for (const auto& [key, result] : inspection.results) {
    const auto tracker = model_->compiled->Track(even);
    const Sighting sighting{.inspection = inspection.name, .result = result};
    if (!tracker.ok() || !(*tracker)->Apply({.readings = {&sighting, 1}}).ok()) continue;
    v1::UpdatedBelief seen;
    (*tracker)->Summarise(seen);
    double ruled_out = 0;
    for (const auto& [name, chance] : seen.chances()) {
      if (!first.chances().contains(name) || first.chances().at(name) < kRuledOut)
        ruled_out += chance;
    }
    if (ruled_out > 0.5) inspection.wide_beliefs[result] = even;
  }
}

absl::StatusOr<std::string> Vocabulary::FindRenewal() const {
  std::vector<std::string> deeds = actions_.names();
  std::erase_if(deeds, [&](const std::string& name) {
    return name == model_->record.outline().idle() || name.starts_with("order-");
  });
  if (deeds.size() == 1) return deeds.front();
  std::vector<std::string> renewals;
  std::ranges::copy_if(deeds, std::back_inserter(renewals), records::SaysRenewed);
  if (renewals.size() == 1) return renewals.front();
  if (announces_failure()) return forced_action_;
  return absl::InvalidArgumentError(fmt::format(
      "give --renewal-action, to say which action a renewal is: {}", fmt::join(deeds, ", ")));
}

absl::StatusOr<const Vocabulary::Inspection*> Vocabulary::FindUsualInspection(
    const records::Histories& histories) const {
  std::vector<std::string> names;
  std::vector<const Inspection*> fitting;
  for (const Inspection& inspection : inspections_) {
    if (inspections_.size() == 1 || records::IsNamed(histories.value_header, inspection.name)) {
      return Named(inspection.name, inspections_);
    }
    if (CanHaveGiven(inspection, histories)) fitting.push_back(&inspection);
    names.push_back(inspection.name);
  }
  if (fitting.size() == 1) return Named(fitting.front()->name, inspections_);
  return absl::InvalidArgumentError(fmt::format(
      "give --inspection, to say which one gave the readings: {}", fmt::join(names, ", ")));
}

absl::StatusOr<const Vocabulary::Inspection*> Vocabulary::InspectionFor(
    std::string_view text) const {
  return text.empty() ? usual_ : Named(text, inspections_);
}

bool Vocabulary::counts_steps() const {
  const v1::Model& definition = model_->definition;
  return model_->record.outline().has_horizon() ||
         !definition.continuous_pomdp().rules().only_every().empty() ||
         !definition.discrete_pomdp().rules().only_every().empty();
}

bool Vocabulary::has_calendar_clock() const {
  return ParameterOf(*model_, "calendar_clock") == 1.0;
}

}  // namespace fettle::server
