#include "core/decision/discrete/asset.h"

#include <algorithm>
#include <utility>

namespace fettle::decision {
namespace {

constexpr double kEffortOfBelief = 0.6;
constexpr double kEffortOfChoice = 0.12;  // For each that is weighed.
constexpr double kEffortOfState = 0.06;

std::size_t BytesOf(const DiscreteBelief& belief) {
  return belief.chances.capacity() * sizeof(Chance);
}

int Draw(std::span<const Chance> row, double uniform) {
  return row[DrawPosition(row, uniform, &Chance::weight)].index;
}

double FailureCostOf(const DiscreteModel& model, std::span<const Chance> chances) {
  double cost = 0;
  for (const auto& [state, chance] : chances) cost += chance * model.failure_costs[state];
  return cost;
}

}  // namespace

Costs CostsIn(const DiscreteModel& model, Step step, int state) {
  const double own = !model.state_costs.empty() ? model.state_costs[state]
                     : model.idle               ? model.actions[*model.idle].costs[state]
                                                : 0;
  const double failure = model.failure_costs.empty() ? 0 : model.failure_costs[state];
  const std::vector<double>& inspection = model.inspections[step.inspection].costs;
  return {.inspection = inspection.empty() ? 0 : inspection[state],
          .action = model.actions[step.action].costs[state] - own,
          .failure = failure,
          .running = own - failure};
}

DiscreteAsset::DiscreteAsset(const DiscreteSetting& setting)
    : setting_(setting),
      model_(setting.model),
      always_answers_(
          std::ranges::any_of(setting.outline.actions, &Outline::Action::always_allowed)),
      only_looks_(model_.actions.size()),
      tree_(BytesOf) {
  for (const Outline::Probe& probe : setting.outline.probes)
    only_looks_[probe.step.action] = probe.step.action != model_.idle;
}

void DiscreteAsset::Start(Random& random) {
  state_ = Draw(setting_.start.chances, random.Uniform());
  landing_ = {};
  const int observed = model_.ObservedIn(state_);
  place_ = tree_.Root(-1 - observed, {}, [&] {
    DiscreteBelief belief = setting_.start;
    belief.chances = Conditioned(model_, belief.chances, {.observed = observed});
    return belief;
  });
}

Costs DiscreteAsset::Attribute(Step step, Costs costs) const {
  if (only_looks_[step.action]) costs.inspection += std::exchange(costs.action, 0);
  return costs;
}

Costs DiscreteAsset::Pay(Step step) const {
  Costs costs = CostsIn(model_, step, state_);
  if (!landing_.empty() && !model_.failed.empty()) costs.failure = FailureCostOf(model_, landing_);
  return Attribute(step, costs);
}

void DiscreteAsset::Move(int action, Random& random) {
  const double uniform = random.Uniform();
  inspection_draw_ = random.Uniform();
  landing_ = model_.actions[action].to[state_];
  if (!landing_.empty()) state_ = Draw(landing_, uniform);
}

DiscreteNews DiscreteAsset::NewsOf(int inspection) const {
  return {inspection, Draw(model_.inspections[inspection].shows[state_], inspection_draw_),
          model_.ObservedIn(state_)};
}

void DiscreteAsset::Observe(Step step) {
  Tree::Place prior = place_;
  if (setting_.outline.actions[step.action].renews) {
    const int phase = setting_.outline.PhaseOf(belief().step);
    prior = tree_.Root(phase, belief().counters, [&] {
      return DiscreteBelief{.step = phase, .counters = belief().counters};
    });
  }
  const DiscreteNews news = NewsOf(step.inspection);
  place_ = tree_.Child(*prior, {step, *news.observed, news.result}, [&] {
    const DiscreteBelief& from = prior->belief;
    const std::vector<Chance> predicted = from.chances.empty()
                                              ? std::vector(landing_.begin(), landing_.end())
                                              : Predict(model_, from.chances, step.action);
    const Rules& rules = model_.rules;
    effort_ += kEffortOfBelief + kEffortOfState * predicted.size();
    return DiscreteBelief{
        Believe(model_, predicted, step.action, news), from.step + 1,
        rules.AfterInspection(rules.AfterMove(from.counters, step.action), step.inspection)};
  });
}

std::optional<Step> DiscreteAsset::Choose() {
  if (place_->choice) return place_->choice;
  if (!always_answers_ && !setting_.policy->Query(belief()).ok()) return std::nullopt;
  const DiscretePolicy::Step step = setting_.policy->Choose(belief());
  effort_ += kEffortOfChoice * model_.actions.size() * model_.actions[0].inspections.size();
  return place_->choice = Step{step.action, step.inspection};
}

double DiscreteAsset::ExpectedFailureCost(int action) const {
  return FailureCostOf(model_, Predict(model_, belief().chances, action));
}

double DiscreteAsset::FailureChance(int action) const {
  return fettle::FailureChance(model_, belief().chances, action);
}

}  // namespace fettle::decision
