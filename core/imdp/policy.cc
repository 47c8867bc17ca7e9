#include "core/imdp/policy.h"

#include <algorithm>

#include "core/imdp/model_backup.h"
#include "core/imdp/nature.h"

namespace fettle {

Advice IntervalPolicy::Advise(StateIndex state, int step) const {
  const Decisions& decisions = plan_.StageFor(StepsLeft(step)).decisions;
  const RowIndex row = decisions.rows[state];
  const ControlledRow* controlled = model_->ControlsOf(row);
  const Enclosure costs = plan_.Bounds(objective_, state, StepsLeft(step));
  const double guaranteed = objective_.InOwnTerms(costs.upper);
  const double unbeatable = objective_.InOwnTerms(costs.lower);
  return {
      row,
      decisions.ControlOf(state).first(controlled != nullptr ? controlled->controls().size() : 0),
      guaranteed, std::min(guaranteed, unbeatable), std::max(guaranteed, unbeatable)};
}

std::vector<Hop> IntervalPolicy::NaturesReply(StateIndex state, int step) const {
  const Advice advice = Advise(state, step);
  const RowAtControl row(*model_, advice.row, advice.control);
  const std::vector<double>& values = plan_.natures_values.empty()
                                          ? plan_.StageFor(StepsLeft(step + 1)).upper
                                          : plan_.natures_values;
  return BestReply(row.bounds(), StakesOf(*model_, objective_, advice.row, values.data()),
                   plan_.natures_tie_breaks);
}

std::optional<int> IntervalPolicy::StepsLeft(int step) const {
  if (!objective_.horizon) return std::nullopt;
  return std::max(0, *objective_.horizon - step);
}

}  // namespace fettle
