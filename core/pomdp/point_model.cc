#include "core/pomdp/point_model.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace fettle {

StateValues::StateValues(Floats values) : constant_(values.front()) {
  if (std::ranges::count(values, constant_) < std::ssize(values)) varying_ = std::move(values);
}

float StateValues::Expect(std::span<const Entry> belief) const {
  if (varying_.empty()) return constant_;
  // Two sums, since one would wait on itself at every entry.
  float even = 0;
  float odd = belief.size() % 2 == 1 ? belief.back().weight * varying_[belief.back().index] : 0;
  for (std::size_t i = 0; i + 1 < belief.size(); i += 2) {
    even += belief[i].weight * varying_[belief[i].index];
    odd += belief[i + 1].weight * varying_[belief[i + 1].index];
  }
  return even + odd;
}

void StateValues::AddTo(std::span<float> values) const {
  if (!varying_.empty()) {
    std::ranges::transform(values, varying_, values.begin(), std::plus());
  } else if (constant_ != 0) {
    for (float& value : values) value += constant_;
  }
}

std::size_t PointModel::bytes() const {
  std::size_t total =
      states * sizeof(float) * (1 + 2 * actions.size() + views.size() + sensors.size());
  for (const PointAction& action : actions) total += action.transition->bytes();
  for (const Sensor& sensor : sensors) total += sensor.by_class.bytes() + sensor.by_outcome.bytes();
  return total;
}

std::span<const Entry> BeliefMaker::FromWindow(const PointModel& model, const Window& window) {
  if (entries_.size() < window.chances.size()) entries_.resize(window.chances.size());
  const int count = SelectSignificant(window.chances, &model.negligible[window.first_state],
                                      window.first_state, entries_.data());
  return std::span(entries_).first(count);
}

std::span<const Entry> BeliefMaker::Predict(const PointModel& model, std::span<const Entry> belief,
                                            int action) {
  return FromWindow(model, model.actions[action].transition->Push(belief, scratch_));
}

std::span<const Entry> BeliefMaker::Observe(const PointModel& model,
                                            std::span<const Entry> predicted, int inspection,
                                            int outcome) {
  const Sensor& sensor = model.sensors[inspection];
  const View& view = model.views[sensor.view];
  Floats& likelihoods = scratch_.first;
  likelihoods.assign(view.classes, 0);
  for (const Entry& entry : sensor.by_outcome[outcome]) likelihoods[entry.index] = entry.weight;
  const int first = predicted.front().index / kBlock * kBlock;
  Floats& posterior = scratch_.second;
  posterior.assign(WholeBlocks(predicted.back().index + 1) - first, 0);
  for (const Entry& entry : predicted) {
    posterior[entry.index - first] = entry.weight * likelihoods[view.class_of[entry.index]];
  }
  return FromWindow(model, {first, posterior});
}

}  // namespace fettle
