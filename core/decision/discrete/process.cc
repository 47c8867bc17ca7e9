#include "core/decision/discrete/process.h"

#include <algorithm>
#include <utility>

#include "core/decision/discrete/asset.h"
#include "core/decision/discrete/seer.h"
#include "core/discrete/name_index.h"

namespace fettle::decision {
namespace {

constexpr std::size_t kMostRatings = 1'000;
constexpr int kMostResults = 256;  // Of an inspection that a rule may use.

// Whether all the rows that have any chances are the same.
bool AllAlike(const ChanceRows& rows) {
  std::span<const Chance> first;
  for (int state = 0; state < rows.rows(); ++state) {
    if (first.empty()) first = rows[state];
    if (!rows[state].empty() && !std::ranges::equal(rows[state], first)) return false;
  }
  return true;
}

// Whether `holds` is true of every state in which no failure has announced itself.
template <typename Holds>
bool UntilFailure(const DiscreteModel& model, const Holds& holds) {
  for (int state = 0; state < model.states; ++state) {
    if (!model.FailedIn(state) && !holds(state)) return false;
  }
  return true;
}

std::vector<std::string> RatingsOf(const DiscreteModel& model) {
  std::size_t count = model.variables.empty() ? model.states : 0;
  for (const DiscreteVariable& variable : model.variables) count += variable.values.size();
  std::vector<std::string> names;
  if (count > kMostRatings) return names;
  for (const DiscreteVariable& variable : model.variables) {
    for (const std::string& value : variable.values) names.push_back(variable.name + "=" + value);
  }
  while (names.size() < count)
    names.push_back(NameOrNumber(model.state_names, static_cast<int>(names.size())));
  return names;
}

bool HasRunningCost(const DiscreteModel& model) {
  const Step any = {0, model.actions[0].inspections[0]};
  for (int state = 0; state < model.states; ++state) {
    if (CostsIn(model, any, state).running != 0) return true;
  }
  return false;
}

void AddAction(const DiscreteModel& model, const DiscreteBelief& start, int a, Outline& outline) {
  const DiscreteAction& action = model.actions[a];
  const auto wears_as_idle = [&](int state) {
    return std::ranges::equal(action.to[state], model.actions[*model.idle].to[state]);
  };
  const int plain = std::ranges::min(action.inspections, {}, [&](int i) {
    return std::pair(outline.inspections[i].price, outline.inspections[i].sees);
  });
  const bool mends = model.idle && !UntilFailure(model, wears_as_idle);
  outline.actions.push_back(
      {.name = action.name,
       .mends = mends,
       .renews = AllAlike(action.to),
       .always_allowed = UntilFailure(model, [&](int state) { return action.AllowedIn(state); }),
       .price = PriceAt(model, start, {a, plain}).action,
       .plain_inspection = plain});

  for (const int i : action.inspections) {
    const DiscreteInspection& inspection = model.inspections[i];
    const bool own = inspection.name.empty();  // In a table, to look is an action.
    if (!model.idle || (own ? mends : a != model.idle) || outline.IsOrder(a) ||
        !outline.inspections[i].sees || inspection.result_count > kMostResults) {
      continue;
    }
    Outline::Probe& probe =
        outline.probes.emplace_back(Outline::Probe{own ? action.name : inspection.name, {a, i}});
    for (int result = 0; result < inspection.result_count; ++result)
      probe.results.push_back(NameOrNumber(inspection.results, result));
  }
}

Outline OutlineOf(const DiscreteModel& model, const DiscreteBelief& start, bool has_policy) {
  Outline outline = {
      .discount = model.discount,
      .horizon = model.horizon,
      .first_step = start.step,
      .has_policy = has_policy,
      .can_fail = !model.failed.empty(),
      .failure_price = model.failed.empty() ? 0 : std::ranges::max(model.failure_costs),
      .has_running_cost = HasRunningCost(model),
      .idle = model.idle,
      .forced_action = model.forced_action,
      .rules = model.rules,
      .ratings = RatingsOf(model)};
  for (int i = 0; i < model.inspections.size(); ++i) {
    const DiscreteInspection& inspection = model.inspections[i];
    outline.inspections.push_back(
        {inspection.name, !AllAlike(inspection.shows), PriceAt(model, start, {0, i}).inspection});
  }
  for (int a = 0; a < model.actions.size(); ++a) AddAction(model, start, a, outline);
  return outline;
}

class DiscreteProcess final : public Process {
 public:
  DiscreteProcess(const DiscreteModel& model, const DiscretePolicy* policy, DiscreteBelief start)
      : Process(OutlineOf(model, start, policy != nullptr)),
        setting_{model, policy, outline(), std::move(start)} {}

  std::unique_ptr<Asset> NewAsset() const override {
    return std::make_unique<DiscreteAsset>(setting_);
  }

  std::unique_ptr<Seer> NewSeer(const Course& course, const Halted& halted) const override {
    return decision::NewSeer(setting_, course, halted);
  }

 private:
  DiscreteSetting setting_;
};

}  // namespace

std::unique_ptr<const Process> NewProcess(const DiscreteModel& model, const DiscretePolicy* policy,
                                          DiscreteBelief start) {
  return std::make_unique<DiscreteProcess>(model, policy, std::move(start));
}

Costs PriceAt(const DiscreteModel& model, const DiscreteBelief& belief, Step step) {
  Costs price;
  for (const auto& [state, chance] : belief.chances) price.Add(CostsIn(model, step, state), chance);
  return price;
}

}  // namespace fettle::decision
