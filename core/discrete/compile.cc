#include "core/discrete/compile.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/errors.h"
#include "core/discrete/name_index.h"
#include "core/expression/parse.h"
#include "core/rules/compile.h"
#include "core/rules/schedule.h"

namespace fettle {
namespace {

constexpr int kMaxDiscreteHorizon = 100'000;

absl::Status ValidateTiming(const DiscreteModel& model) {
  if (!(model.discount > 0 && model.discount <= 1)) {
    return FieldError("discount", "must be above 0 and at most 1");
  }
  if (model.horizon && (*model.horizon < 1 || *model.horizon > kMaxDiscreteHorizon)) {
    return FieldError("horizon", fmt::format("must be from 1 to {}", kMaxDiscreteHorizon));
  }
  if (model.discount < 1 || model.horizon) return absl::OkStatus();
  return FieldError("discount",
                    "with discount 1 and no horizon the total has no end: add a horizon (--horizon "
                    "N, or `horizon: N` in YAML), or give a discount below 1 (--discount X)");
}

absl::Status RefuseDeadEnds(const DiscreteModel& model) {
  for (int state = 0; state < model.states; ++state) {
    const auto allowed = [&](const DiscreteAction& action) { return action.AllowedIn(state); };
    if (std::ranges::any_of(model.actions, allowed)) continue;
    return FieldError("actions", fmt::format("none is allowed in '{}'; give one a row for it",
                                             NameOrNumber(model.state_names, state)));
  }
  return absl::OkStatus();
}

// What grows as a product of the spec's lists: rows for each rating, and names that are repeated.
double BytesAdded(const DiscreteSpec& spec) {
  constexpr double kBytesPerRow = 28;
  if (!spec.table) {
    return kBytesPerRow * spec.ratings.size() * (spec.actions.size() + spec.inspections.size());
  }
  double bytes = 0;
  for (const std::string& result : spec.table->results) {
    bytes += static_cast<double>(spec.table->shows.size()) * (sizeof(std::string) + result.size());
  }
  for (const DiscreteVariable& variable : spec.table->variables) {
    for (const std::string& value : variable.values) {
      bytes += (value.size() + 1.0) * spec.table->state_count / variable.values.size();
    }
  }
  return bytes;
}

bool StatesRatings(const DiscreteSpec& spec) {
  return !spec.ratings.empty() || !spec.initial.empty() || !spec.cost.empty() ||
         !spec.reward.empty() || spec.failure || !spec.actions.empty() ||
         !spec.inspections.empty() || spec.rules.inspect || !spec.rules.only_every.empty() ||
         !spec.rules.lead_time.empty() || !spec.rules.max_failure_chance.empty();
}

// A rule may leave the planner just one action, which must then be possible wherever the asset is.
absl::Status RefuseTraps(const DiscreteModel& model) {
  for (int state = 0; model.rules.keep_time() && state < model.states; ++state) {
    if (model.FailedIn(state)) continue;
    bool open = false;
    for (int action = 0; action < model.actions.size(); ++action) {
      const bool allowed = model.actions[action].AllowedIn(state);
      open |= allowed && IsAlwaysOpen(model.rules.actions[action]);
      if (allowed || model.rules.actions[action].lead_time == 0) continue;
      return FieldError("rules.lead_time." + model.actions[action].name,
                        fmt::format("an order may fall due in '{}', so give the action a row there",
                                    model.state_names[state]));
    }
    if (open) continue;
    return FieldError("rules", fmt::format("leave no action that is possible in '{}' at every step",
                                           model.state_names[state]));
  }
  return absl::OkStatus();
}

absl::Status AddRules(const DiscreteSpec& spec, DiscreteModel& model) {
  RuleSubjects subjects = {.parameters = spec.parameters,
                           .idle = model.idle,
                           .forced_action = model.forced_action,
                           .horizon = model.horizon,
                           .can_fail = !model.failed.empty()};
  for (const DiscreteAction& action : model.actions) subjects.actions.push_back(action.name);
  for (const DiscreteInspection& inspection : model.inspections) {
    subjects.inspections.push_back(inspection.name);
    subjects.sees.push_back(!inspection.results.empty());
  }
  FETTLE_ASSIGN_OR_RETURN(CompiledRules compiled, CompileRules(spec.rules, subjects));
  model.rules = std::move(compiled.rules);
  for (const std::string& order : compiled.orders) {
    model.actions.push_back(model.actions[model.idle.value_or(0)]);
    model.actions.back().name = order;
  }
  return RefuseTraps(model);
}

absl::Status AddTable(DiscreteTableSpec table, const std::string& idle, DiscreteModel& model) {
  FETTLE_RETURN_IF_ERROR(WithinField("table", CompileTable(std::move(table), model)));
  std::vector<std::string> names;
  for (const DiscreteAction& action : model.actions) names.push_back(action.name);
  const auto is_free = [&](int action) {
    return std::ranges::all_of(model.actions[action].costs, [](double cost) { return cost == 0; });
  };
  FETTLE_ASSIGN_OR_RETURN(model.idle, FindIdle(idle, names, is_free));
  return absl::OkStatus();
}

}  // namespace

absl::Status ValidateAmount(double amount) {
  if (std::abs(amount) <= kMaxDiscreteAmount) return absl::OkStatus();
  return absl::InvalidArgumentError(
      fmt::format("a cost or reward is at most {} in size, not {}", kMaxDiscreteAmount, amount));
}

absl::StatusOr<std::shared_ptr<const DiscreteModel>> CompileModel(DiscreteSpec spec,
                                                                  std::size_t memory_bytes) {
  if (const double bytes = BytesAdded(spec); bytes > static_cast<double>(memory_bytes)) {
    return FieldError(spec.table ? "table" : "ratings",
                      fmt::format("the model needs {:.0f} MB, past the memory limit of {:.0f} MB",
                                  std::ceil(bytes / 1e6), static_cast<double>(memory_bytes) / 1e6));
  }
  for (const auto& parameter : spec.parameters) {
    FETTLE_RETURN_IF_ERROR(
        WithinField("parameters." + parameter.first, ValidateSymbol(parameter.first)));
  }
  auto model = std::make_shared<DiscreteModel>();
  model->discount = spec.discount.value_or(1);
  model->horizon = spec.horizon;
  if (!spec.table) {
    FETTLE_RETURN_IF_ERROR(CompileRatings(spec, *model));
  } else if (StatesRatings(spec)) {
    return FieldError("table",
                      "holds the whole model, so only `discount`, `horizon` and `idle` go with it");
  } else {
    FETTLE_RETURN_IF_ERROR(AddTable(*std::move(spec.table), spec.idle, *model));
  }
  FETTLE_RETURN_IF_ERROR(RefuseDeadEnds(*model));
  FETTLE_RETURN_IF_ERROR(ValidateTiming(*model));
  if (!spec.table) FETTLE_RETURN_IF_ERROR(AddRules(spec, *model));
  return model;
}

}  // namespace fettle
