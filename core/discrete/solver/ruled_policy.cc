#include "core/discrete/solver/ruled_policy.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <utility>

#include "core/base/errors.h"
#include "core/discrete/filter.h"
#include "core/rules/schedule.h"

namespace fettle {
namespace {

// The solver keeps a horizon's steps apart by itself.
Schedule ScheduleOf(const DiscreteModel& model) { return {model.rules, std::nullopt}; }

// An action of the plain model leads to one node, so it goes with only those inspections that
// restart the clock, or only the others.
struct PlainAction {
  int action = 0;
  std::vector<int> inspections;
};

std::vector<PlainAction> PlainActions(const DiscreteModel& model) {
  std::vector<PlainAction> actions;
  for (int action = 0; action < model.actions.size(); ++action) {
    for (const bool counts : {false, true}) {
      std::vector<int> inspections = model.actions[action].inspections;
      std::erase_if(inspections, [&](int inspection) {
        return counts != (model.rules.inspect_every && model.rules.counts[inspection]);
      });
      if (!inspections.empty()) actions.push_back({action, std::move(inspections)});
    }
  }
  return actions;
}

DiscreteAction Expand(const DiscreteModel& model, const Schedule& schedule,
                      const PlainAction& plain, double price) {
  const DiscreteAction& own = model.actions[plain.action];
  const int inspection = plain.inspections.front();
  DiscreteAction action = {.name = own.name, .inspections = plain.inspections};
  for (int node = 0; node < schedule.size(); ++node) {
    Standing standing = schedule.StandingOf(node);
    const int first_next = schedule.Next(node, plain.action, inspection) * model.states;
    for (int state = 0; state < model.states; ++state) {
      standing.failed = model.FailedIn(state);
      if (model.rules.Allow(standing, plain.action, inspection)) {
        for (const Chance& to : own.to[state]) action.to.Add(first_next + to.index, to.weight);
      }
      action.to.EndRow();
      action.costs.push_back(own.costs[state] + (price > 0 && model.failed[state] ? price : 0));
    }
  }
  return action;
}

DiscreteInspection Repeat(const DiscreteInspection& own, int nodes) {
  DiscreteInspection inspection = {own.name, own.result_count, own.results};
  for (int node = 0; node < nodes; ++node) {
    for (int state = 0; state < own.shows.rows(); ++state) {
      for (const Chance& shown : own.shows[state]) inspection.shows.Add(shown.index, shown.weight);
      inspection.shows.EndRow();
    }
    inspection.costs.insert(inspection.costs.end(), own.costs.begin(), own.costs.end());
  }
  return inspection;
}

// Ratings are coarse, so one step can take a belief from well under the cap to well over it, which
// no price tells apart. The cap is therefore foreseen exactly for a step, or two where that is
// quick.
int ForesightOf(const DiscreteModel& model) {
  constexpr int kFewBranches = 8;
  std::size_t results = 0;
  for (const DiscreteInspection& inspection : model.inspections) results += inspection.result_count;
  return model.actions.size() * results <= kFewBranches ? 2 : 1;
}

class RuledPolicy final : public DiscretePolicy {
 public:
  RuledPolicy(std::shared_ptr<const DiscreteModel> model,
              std::shared_ptr<const DiscretePolicy> plain, CapTerms terms)
      : model_(std::move(model)),
        plain_(std::move(plain)),
        schedule_(ScheduleOf(*model_)),
        actions_(PlainActions(*model_)),
        filter_(model_->rules, model_->discount, model_->horizon, terms) {}

  const DiscreteModel& model() const override { return *model_; }

  absl::StatusOr<DiscreteAdvice> Query(const DiscreteBelief& belief) const override {
    FETTLE_ASSIGN_OR_RETURN(DiscreteAdvice advice, QueryPlain(belief));
    if (model_->rules.max_failure_chance) ApplyCap(belief, advice);
    return advice;
  }

  Step Choose(const DiscreteBelief& belief) const override {
    if (model_->rules.max_failure_chance) {
      Options options = QueryPlain(belief)->options;
      TakePriceOut(belief, options);
      // A regret is never negative, so most options need none.
      DiscreteAdvice::Option best = {.value = std::numeric_limits<double>::infinity()};
      for (DiscreteAdvice::Option option : options) {
        if (option.value < best.value) option.value += NextRegret(belief, option, depth_);
        if (option.value < best.value) best = option;
      }
      return {best.action, best.inspection};
    }
    const Step step = plain_->Choose(Lift(belief));
    return {actions_[step.action].action, step.inspection};
  }

  std::size_t PlanAt(const DiscreteBelief& belief) const override {
    return plain_->PlanAt(Lift(belief));
  }

  void ForEachPlan(int /*step*/,
                   const std::function<void(const DiscretePlan&)>& /*take*/) const override {}

  std::size_t bytes() const override { return plain_->bytes() + plain_->model().bytes(); }

  RuledPolicyParts parts() const { return {*plain_, filter_.terms()}; }

 private:
  DiscreteBelief Lift(const DiscreteBelief& belief) const {
    DiscreteBelief lifted = {belief.chances, belief.step};
    const int first = schedule_.NodeOf(belief.step, belief.counters) * model_->states;
    for (Chance& chance : lifted.chances) chance.index += first;
    return lifted;
  }

  using Options = std::vector<DiscreteAdvice::Option>;

  absl::StatusOr<DiscreteAdvice> QueryPlain(const DiscreteBelief& belief) const {
    FETTLE_ASSIGN_OR_RETURN(DiscreteAdvice advice, plain_->Query(Lift(belief)));
    for (DiscreteAdvice::Option& option : advice.options)
      option.action = actions_[option.action].action;
    return advice;
  }

  void SwitchTerms(Options& options) const {
    for (DiscreteAdvice::Option& option : options)
      option.value = model_->in_rewards ? 0 - option.value : option.value;
  }

  auto ChanceOf(const DiscreteBelief& belief) const {
    return [&](int action) { return FailureChance(*model_, belief.chances, action); };
  }

  // What the cap adds to the priced cost at a belief, by what it forbids there and in the `depth`
  // steps that follow.
  double Regret(const DiscreteBelief& belief, int depth) const {
    const auto is_safe = [&](int action) {
      return ChanceOf(belief)(action) <= model_->rules.max_failure_chance;
    };
    const auto actions = std::views::iota(0, static_cast<int>(model_->actions.size()));
    if (depth == 0 && std::ranges::all_of(actions, is_safe)) return 0;
    absl::StatusOr<DiscreteAdvice> advice = QueryPlain(belief);
    if (!advice.ok()) return 0;
    const double best = advice->options.front().value;
    filter_.Admit(ChanceOf(belief), advice->options);
    double least = std::numeric_limits<double>::infinity();
    for (const DiscreteAdvice::Option& option : advice->options) {
      const double loss = std::abs(option.value - best);
      if (loss < least) least = std::min(least, loss + NextRegret(belief, option, depth));
    }
    return least;
  }

  double NextRegret(const DiscreteBelief& belief, const DiscreteAdvice::Option& option,
                    int depth) const {
    if (depth == 0 || model_->horizon == belief.step + 1) return 0;
    const std::vector<Chance> predicted = Predict(*model_, belief.chances, option.action);
    const Counters counters =
        After(model_->rules, belief.counters, option.action, option.inspection);
    double regret = 0;
    for (const DiscreteOutcome& seen : OutcomesOf(*model_, predicted, option.inspection)) {
      const DiscreteNews news = {option.inspection, seen.result, seen.observed};
      regret +=
          seen.chance *
          Regret({Conditioned(*model_, predicted, news), belief.step + 1, counters}, depth - 1);
    }
    return model_->discount * regret;
  }

  // Leaves costs.
  void TakePriceOut(const DiscreteBelief& belief, Options& options) const {
    SwitchTerms(options);
    filter_.Apply(belief.step, FailedChance(*model_, belief.chances), ChanceOf(belief), options);
  }

  void ApplyCap(const DiscreteBelief& belief, DiscreteAdvice& advice) const {
    TakePriceOut(belief, advice.options);
    for (DiscreteAdvice::Option& option : advice.options)
      option.value += NextRegret(belief, option, depth_);
    std::ranges::stable_sort(advice.options, {}, &DiscreteAdvice::Option::value);
    filter_.Shift(belief.step, advice.options);
    SwitchTerms(advice.options);
    advice.lower = -std::numeric_limits<double>::infinity();
    advice.upper = std::numeric_limits<double>::infinity();
  }

  std::shared_ptr<const DiscreteModel> model_;
  std::shared_ptr<const DiscretePolicy> plain_;
  Schedule schedule_;
  std::vector<PlainAction> actions_;
  CapFilter filter_;
  int depth_ = ForesightOf(*model_);
};

}  // namespace

double PlainModelBytes(const DiscreteModel& model) {
  return 2.0 * static_cast<double>(model.bytes()) * Schedule::CountNodes(model.rules, std::nullopt);
}

std::shared_ptr<const DiscreteModel> PlainModel(const DiscreteModel& model, double price) {
  const Schedule schedule = ScheduleOf(model);
  auto plain =
      std::make_shared<DiscreteModel>(DiscreteModel{.states = schedule.size() * model.states,
                                                    .in_rewards = model.in_rewards,
                                                    .discount = model.discount,
                                                    .horizon = model.horizon,
                                                    .start = model.start});
  for (const PlainAction& action : PlainActions(model))
    plain->actions.push_back(Expand(model, schedule, action, price));
  for (const DiscreteInspection& inspection : model.inspections)
    plain->inspections.push_back(Repeat(inspection, schedule.size()));
  const int observables = model.forced_action ? 2 : 1;
  for (int state = 0; state < plain->states; ++state) {
    plain->observed.push_back(state / model.states * observables +
                              model.ObservedIn(state % model.states));
    plain->state_names.push_back(model.state_names[state % model.states]);
  }
  return plain;
}

std::shared_ptr<const DiscretePolicy> NewRuledPolicy(std::shared_ptr<const DiscreteModel> model,
                                                     std::shared_ptr<const DiscretePolicy> plain,
                                                     CapTerms terms) {
  return std::make_shared<RuledPolicy>(std::move(model), std::move(plain), terms);
}

RuledPolicyParts RuledPartsOf(const DiscretePolicy& policy) {
  const auto* ruled = dynamic_cast<const RuledPolicy*>(&policy);
  return ruled != nullptr ? ruled->parts() : RuledPolicyParts{policy};
}

}  // namespace fettle
