#include "server/kinds/discrete/discrete_belief.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <string>
#include <utility>

#include "absl/strings/str_split.h"
#include "core/base/errors.h"
#include "core/discrete/chances.h"
#include "server/kinds/happening.h"
#include "server/kinds/rule_messages.h"

namespace fettle::server {
namespace {

constexpr char kNotAnnounced[] = "failure does not announce itself in this model";

template <typename Named>
std::vector<std::string> NamesOf(const std::vector<Named>& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const Named& item : items) names.push_back(item.name);
  return names;
}

// Sorts and checks chances that a caller gave. They may have been rounded to their shortest form.
absl::Status Admit(const NameIndex& names, std::vector<Chance>& chances) {
  std::ranges::sort(chances, {}, &Chance::index);
  const auto twice = std::ranges::adjacent_find(chances, {}, &Chance::index);
  if (twice != chances.end()) {
    return absl::InvalidArgumentError(
        fmt::format("'{}' is given twice", names.NameOf(twice->index)));
  }
  for (const Chance& chance : chances) FETTLE_RETURN_IF_ERROR(ValidateChance(chance.weight));
  if (NormaliseRow(chances, 0).ok()) return absl::OkStatus();
  double rounding = 0;
  for (const Chance& chance : chances) rounding += RoundingOf(fmt::to_string(chance.weight));
  return NormaliseRow(chances, rounding);
}

}  // namespace

DiscreteBeliefs::DiscreteBeliefs(std::shared_ptr<const DiscreteModel> model)
    : model_(std::move(model)),
      action_names_(NamesOf(model_->actions)),
      inspection_names_(NamesOf(model_->inspections)),
      variable_names_(NamesOf(model_->variables)),
      states_(HasObservations(*model_) ? NameIndex("state", model_->state_names, model_->states)
                                       : NameIndex("rating", model_->state_names)),
      actions_("action", action_names_) {
  for (const DiscreteInspection& inspection : model_->inspections) {
    results_.push_back(HasObservations(*model_)
                           ? NameIndex("observation", inspection.results, inspection.result_count)
                           : NameIndex("result", inspection.results));
  }
  for (const DiscreteVariable& variable : model_->variables) {
    values_.emplace_back("value", variable.values);
    if (variable.observed) observed_names_.push_back(variable.name);
  }
}

absl::StatusOr<DiscreteUpdate> DiscreteBeliefs::Follow(const v1::Belief& sent,
                                                       const v1::StepReport* report) const {
  absl::StatusOr<DiscreteBelief> belief = BeliefOf(sent);
  if (!belief.ok()) return WithinField("belief", belief.status());
  if (report == nullptr) return DiscreteUpdate{.belief = *std::move(belief)};
  absl::StatusOr<DiscreteUpdate> update = Update(*belief, *report);
  if (!update.ok()) return WithinField("report", update.status());
  return update;
}

absl::StatusOr<DiscreteBelief> DiscreteBeliefs::BeliefOf(const v1::Belief& sent) const {
  if (sent.step() < 0 || sent.step() == std::numeric_limits<int>::max()) {
    return FieldError("step", "must be at least 0 and below 2^31 - 1");
  }
  if (sent.failed() && !model_->forced_action) return FieldError("failed", kNotAnnounced);
  FETTLE_ASSIGN_OR_RETURN(std::vector<Chance> chances, DistributionOf(sent));
  const bool unsure = model_->forced_action && !SureObserved(*model_, chances);
  if (unsure && !sent.failed() && sent.has_chances()) {
    return absl::InvalidArgumentError(
        "failure announces itself, so give chances to failed ratings alone, or to none of them");
  }
  if (sent.failed() || unsure) {
    chances = Believe(*model_, chances, std::nullopt, {.observed = sent.failed() ? 1 : 0});
  }
  FETTLE_ASSIGN_OR_RETURN(const Counters counters, CountersOf(sent, model_->rules, action_names_));
  return DiscreteBelief{std::move(chances), sent.step(), counters};
}

absl::StatusOr<DiscreteBelief> DiscreteBeliefs::OwnBeliefOf(const v1::Belief& written) const {
  DiscreteBelief belief = {.step = written.step()};
  FETTLE_ASSIGN_OR_RETURN(belief.counters, CountersOf(written, model_->rules, action_names_));
  for (const auto& [name, chance] : written.chances().by_name()) {
    FETTLE_ASSIGN_OR_RETURN(const int state, states_.Find(name));
    belief.chances.push_back({state, chance});
  }
  if (belief.chances.empty()) return FieldError("chances", "at least one is needed");
  std::ranges::sort(belief.chances, {}, &Chance::index);
  return belief;
}

absl::StatusOr<int> DiscreteBeliefs::StateOf(std::string_view text) const {
  v1::Belief sure;
  sure.set_state(std::string(text));
  FETTLE_ASSIGN_OR_RETURN(const std::vector<Chance> chances, DistributionOf(sure));
  return chances.front().index;
}

absl::StatusOr<int> DiscreteBeliefs::ActionOf(std::string_view name) const {
  const absl::StatusOr<int> action = actions_.Find(name);
  return action.ok() ? action : WithinField("action", action.status());
}

absl::StatusOr<std::vector<Chance>> DiscreteBeliefs::DistributionOf(const v1::Belief& sent) const {
  if (sent.has_chances()) return ChancesOf(sent.chances().by_name());
  if (sent.has_state()) {
    const std::string& state = sent.state();
    if (values_.empty() || state.find('=') == std::string::npos || states_.Lookup(state)) {
      FETTLE_ASSIGN_OR_RETURN(const int index, states_.Find(state));
      return std::vector<Chance>{{index, 1}};
    }
    ByName marginals;
    for (const absl::string_view part : absl::StrSplit(state, ',')) {
      const std::pair<std::string, std::string> sides =
          absl::StrSplit(part, absl::MaxSplits('=', 1));
      marginals[sides.first + "." + sides.second] += 1;
    }
    return ProductOf(marginals);
  }
  // A form that only a newer client knows must not pass for one left out.
  if (sent.distribution_case() == v1::Belief::DISTRIBUTION_NOT_SET &&
      v1::Belief::GetReflection()->GetUnknownFields(sent).empty()) {
    return model_->start;
  }
  return absl::InvalidArgumentError(
      fmt::format("this model needs a chance for each rating, as in {}=1", states_.NameOf(0)));
}

absl::StatusOr<std::vector<Chance>> DiscreteBeliefs::ChancesOf(const ByName& chances) const {
  std::vector<Chance> row;
  row.reserve(chances.size());
  for (const auto& [name, chance] : chances) {
    const std::optional<int> state = states_.Lookup(name);
    if (!state && !values_.empty() && name.find('.') != std::string::npos)
      return ProductOf(chances);
    if (!state) return states_.Find(name).status();
    row.push_back({*state, chance});
  }
  FETTLE_RETURN_IF_ERROR(Admit(states_, row));
  return row;
}

// Each key is a variable, a dot and a value. The variables are taken to be independent.
absl::StatusOr<std::vector<Chance>> DiscreteBeliefs::ProductOf(const ByName& marginals) const {
  std::vector<std::vector<Chance>> rows(values_.size());
  for (const auto& [key, chance] : marginals) {
    std::size_t dot = key.find('.');
    while (dot != std::string::npos &&
           std::ranges::count(variable_names_, key.substr(0, dot)) == 0) {
      dot = key.find('.', dot + 1);
    }
    if (dot == std::string::npos) {
      return absl::InvalidArgumentError(
          UnknownName("variable", key.substr(0, key.find('.')), variable_names_));
    }
    FETTLE_ASSIGN_OR_RETURN(const int variable,
                            FindName("variable", key.substr(0, dot), variable_names_));
    const absl::StatusOr<int> value = values_[variable].Find(key.substr(dot + 1));
    FETTLE_RETURN_IF_ERROR(WithinField(variable_names_[variable], value.status()));
    rows[variable].push_back({*value, chance});
  }
  std::vector<Chance> joint = {{0, 1}};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const DiscreteVariable& variable = model_->variables[i];
    if (rows[i].empty()) return FieldError(variable.name, "is missing; give every variable");
    FETTLE_RETURN_IF_ERROR(WithinField(variable.name, Admit(values_[i], rows[i])));
    for (const Chance& before : std::exchange(joint, {})) {
      for (const Chance& own : rows[i]) {
        const double chance = before.weight * own.weight;
        if (chance > 0) joint.push_back({before.index + own.index * variable.stride, chance});
      }
    }
  }
  return joint;
}

absl::StatusOr<DiscreteUpdate> DiscreteBeliefs::Update(const DiscreteBelief& belief,
                                                       const v1::StepReport& report) const {
  if (report.action().empty()) {
    return FieldError("action", fmt::format("is needed, such as '{}'", action_names_.front()));
  }
  FETTLE_ASSIGN_OR_RETURN(const int action, ActionOf(report.action()));
  FETTLE_ASSIGN_OR_RETURN(DiscreteNews news, ResultOf(SightingOf(report), action));
  FETTLE_ASSIGN_OR_RETURN(news.observed, ObservedOf(report.failed(), &report.observed()));
  absl::StatusOr<DiscreteUpdate> update = UpdateBelief(*model_, belief, action, news);
  FETTLE_RETURN_IF_ERROR(WithinField("action", update.status()));
  if (update->surprise || SureObserved(*model_, update->belief.chances)) return update;
  return FieldError("observed", fmt::format("is needed, since the step leaves the value of {} open",
                                            fmt::join(observed_names_, ", ")));
}

absl::StatusOr<DiscreteNews> DiscreteBeliefs::ResultOf(const Sighting& sighting,
                                                       std::optional<int> action) const {
  if (sighting.sd) return FieldError("sd", "only a continuous POMDP takes this");
  const bool seen = sighting.reading || sighting.result;
  int inspection = model_->actions[action.value_or(0)].inspections.front();
  if (HasObservations(*model_)) {
    if (!sighting.inspection.empty()) {
      return FieldError("inspection", "this model has none; its actions give the observations");
    }
    const auto sees_alike = [&](const DiscreteAction& other) {
      return model_->inspections[other.inspections.front()].shows ==
             model_->inspections[inspection].shows;
    };
    if (seen && !action && !std::ranges::all_of(model_->actions, sees_alike)) {
      return FieldError("reading",
                        "an observation depends on the action before it, and there is none, nor "
                        "an `idle` one");
    }
  } else if (!sighting.inspection.empty()) {
    FETTLE_ASSIGN_OR_RETURN(inspection,
                            FindName("inspection", sighting.inspection, inspection_names_));
    const std::vector<std::string>& results = model_->inspections[inspection].results;
    if (seen == results.empty()) {
      return FieldError("reading", fmt::format("the inspection '{}' {}{}", sighting.inspection,
                                               seen ? "sees nothing" : "shows one of ",
                                               fmt::join(results, ", ")));
    }
  } else if (seen) {
    return FieldError("inspection", "is needed, to say what gave the reading");
  }
  if (!seen) return DiscreteNews{};
  const absl::StatusOr<int> result = results_[inspection].Find(
      sighting.reading ? fmt::to_string(*sighting.reading) : std::string(*sighting.result));
  FETTLE_RETURN_IF_ERROR(WithinField("reading", result.status()));
  return DiscreteNews{inspection, *result};
}

absl::StatusOr<std::optional<int>> DiscreteBeliefs::ObservedOf(
    bool failed, const google::protobuf::Map<std::string, std::string>* values) const {
  if (failed && !model_->forced_action) return FieldError("failed", kNotAnnounced);
  if (values == nullptr || values->empty()) {
    return model_->forced_action ? std::optional(failed ? 1 : 0) : std::nullopt;
  }
  int state = 0;  // One that has these values.
  for (const auto& [name, value] : *values) {
    const absl::StatusOr<int> variable = FindName("observed variable", name, observed_names_);
    FETTLE_RETURN_IF_ERROR(WithinField("observed", variable.status()));
    const absl::StatusOr<int> index = values_[*variable].Find(value);
    FETTLE_RETURN_IF_ERROR(WithinField("observed." + name, index.status()));
    state += *index * model_->variables[*variable].stride;
  }
  if (values->size() < observed_names_.size()) {
    return FieldError("observed", fmt::format("give all of {}", fmt::join(observed_names_, ", ")));
  }
  return model_->ObservedIn(state);
}

void DiscreteBeliefs::ToProto(const DiscreteBelief& belief, v1::Belief& message) const {
  message.set_step(belief.step);
  WriteCounters(belief.counters, action_names_, message);
  message.set_failed(model_->FailedIn(belief.chances.front().index));
  ByName& possible = *message.mutable_chances()->mutable_by_name();
  for (const Chance& chance : belief.chances)
    possible[states_.NameOf(chance.index)] = chance.weight;
}

void DiscreteBeliefs::ToProto(const DiscreteUpdate& update, v1::UpdatedBelief& message) const {
  ToProto(update.belief, message);
  message.set_surprise(update.surprise);
}

void DiscreteBeliefs::ToProto(const DiscreteBelief& belief, v1::UpdatedBelief& message) const {
  // Scripts read `chances` by name, so a small model lists the ratings that have none too.
  constexpr int kMostListedInFull = 100;
  ToProto(belief, *message.mutable_belief());
  ByName& listed = *message.mutable_chances() = message.belief().chances().by_name();
  for (int state = 0; model_->states <= kMostListedInFull && state < model_->states; ++state) {
    listed.insert({states_.NameOf(state), 0});
  }
  for (const DiscreteVariable& variable : model_->variables) {
    ByName& marginal = *(*message.mutable_marginals())[variable.name].mutable_by_name();
    for (const Chance& chance : belief.chances) {
      marginal[variable.values[variable.ValueIn(chance.index)]] += chance.weight;
    }
  }
}

}  // namespace fettle::server
