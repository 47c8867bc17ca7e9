#include "core/pomdp/point_model.h"

#include <functional>
#include <limits>
#include <utility>

#include "core/base/horizon.h"

namespace fettle {

void ToBelief(std::span<const Chance> chances, SparseBelief& belief) {
  constexpr double kLeastChance = 1e-18;
  double total = 0;
  for (const Chance& chance : chances) total += chance.weight;
  const double scale = 1 / total;
  belief.resize(chances.size());
  for (std::size_t i = 0; i < chances.size(); ++i) {
    belief[i] = {chances[i].index,
                 static_cast<float>(std::max(scale * chances[i].weight, kLeastChance))};
  }
}

StateValues::StateValues(std::vector<double> values) : constant_(values.front()) {
  if (std::ranges::count(values, constant_) < std::ssize(values)) varying_ = std::move(values);
}

void StateValues::AddTo(std::span<double> values) const {
  if (!varying_.empty()) {
    std::ranges::transform(values, varying_, values.begin(), std::plus());
  } else if (constant_ != 0) {
    for (double& value : values) value += constant_;
  }
}

std::size_t PointPart::bytes() const {
  std::size_t total = sizeof(*this) + states * sizeof(float) * (1 + views.size());
  for (const PointAction& action : actions) {
    total += sizeof(action) + action.costs.bytes() + action.arrival_costs.bytes();
    for (const PointMove& move : action.moves)
      total += sizeof(move) + move.transition->bytes() + move.chance.bytes();
  }
  for (const Sensor& sensor : sensors) {
    total += sizeof(sensor) + sensor.by_class.bytes() + sensor.by_outcome.bytes() +
             sensor.typical.bytes() + sensor.costs.bytes();
  }
  return total;
}

double PointModel::effective_horizon() const { return EffectiveHorizon(discount, horizon); }

double PointModel::step_rounding() const {
  const int largest = std::ranges::max_element(parts, {}, &PointPart::states)->states;
  return std::numeric_limits<double>::epsilon() * (64 + 8.0 * largest);
}

std::size_t PointModel::bytes() const {
  std::size_t total = 0;
  for (const PointPart& part : parts) total += part.bytes();
  return total;
}

std::span<const Entry> BeliefMaker::FromWindow(const PointPart& part, const Window& window) {
  if (entries_.size() < window.chances.size()) entries_.resize(window.chances.size());
  const int count = SelectSignificant(window.chances, &part.negligible[window.first_state],
                                      window.first_state, entries_.data());
  return std::span(entries_).first(count);
}

std::span<const Entry> BeliefMaker::Predict(const PointModel& model, std::span<const Entry> belief,
                                            const PointMove& move) {
  return FromWindow(model.parts[move.part], move.transition->Push(belief, scratch_));
}

std::span<const Entry> BeliefMaker::Observe(const PointPart& part, std::span<const Entry> predicted,
                                            int inspection, int outcome) {
  const Sensor& sensor = part.sensors[inspection];
  const View& view = part.views[sensor.view];
  Floats& likelihoods = scratch_.first;
  likelihoods.assign(view.classes, 0);
  for (const Entry& entry : sensor.by_outcome[outcome]) likelihoods[entry.index] = entry.weight;
  const int first = predicted.front().index / kBlock * kBlock;
  Floats& posterior = scratch_.second;
  posterior.assign(WholeBlocks(predicted.back().index + 1) - first, 0);
  for (const Entry& entry : predicted) {
    posterior[entry.index - first] = entry.weight * likelihoods[view.class_of[entry.index]];
  }
  return FromWindow(part, {first, posterior});
}

}  // namespace fettle
