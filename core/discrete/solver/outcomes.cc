#include "core/discrete/solver/outcomes.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/discrete/solver/listed_transition.h"
#include "core/pomdp/work.h"

namespace fettle {

std::span<const Outcome> OutcomeFinder::Find(const PointModel& model, const Situation& situation,
                                             std::span<const Chance> belief,
                                             const PointChoice& choice) {
  const int step = model.horizon ? situation.step + 1 : 0;
  if (step == model.horizon) return {};
  count_ = 0;
  for (const PointMove& move : model.parts[situation.part].actions[choice.action].moves) {
    const PointPart& part = model.parts[move.part];
    const ChanceRows& rows = ListedTransition::RowsOf(move);
    if (predicted_.size() < part.states) predicted_.resize(part.states);
    std::size_t entries = 0;
    for (const Chance& from : belief) {
      for (const Chance& to : rows[from.index]) predicted_[to.index] += from.weight * to.weight;
      entries += rows[from.index].size();
    }
    reached_.clear();
    if (8 * entries < part.states) {
      for (const Chance& from : belief) {
        for (const Chance& to : rows[from.index]) reached_.push_back(to.index);
      }
      std::ranges::sort(reached_);
    } else {
      for (int state = 0; state < part.states; ++state) {
        if (predicted_[state] > 0) reached_.push_back(state);
      }
    }
    work_ += kScalarWork * (32.0 + entries + reached_.size());
    if (entries > 0) Observe(part, part.sensors[choice.inspection], {step, move.part});
  }
  return std::span(outcomes_).first(count_);
}

void OutcomeFinder::Observe(const PointPart& part, const Sensor& sensor,
                            const Situation& situation) {
  const std::vector<int>& class_of = part.views[sensor.view].class_of;
  if (outcomes_.size() < count_ + sensor.outcomes()) outcomes_.resize(count_ + sensor.outcomes());
  const std::span<Outcome> all = std::span(outcomes_).subspan(count_, sensor.outcomes());
  for (Outcome& outcome : all) outcome.belief.clear();
  for (const int state : reached_) {
    const double predicted = std::exchange(predicted_[state], 0);
    for (const Chance& seen : sensor.by_class[class_of[state]]) {
      const double chance = predicted * seen.weight;
      if (std::isnormal(chance)) all[seen.index].belief.push_back({state, chance});
    }
  }
  for (Outcome& outcome : all) {
    if (outcome.belief.empty()) continue;
    outcome.situation = situation;
    outcome.chance = 0;
    for (const Chance& state : outcome.belief) outcome.chance += state.weight;
    const double scale = 1 / outcome.chance;
    for (Chance& state : outcome.belief) state.weight *= scale;
    work_ += 4 * kScalarWork * static_cast<double>(outcome.belief.size());
    std::swap(outcome, outcomes_[count_++]);
  }
}

}  // namespace fettle
