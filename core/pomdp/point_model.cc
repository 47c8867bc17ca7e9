#include "core/pomdp/point_model.h"

#include <algorithm>

namespace fettle {
namespace {

// `entry(i)` gives each of `count` entries. `kept` may be where they are stored.
template <typename GetEntry>
void KeepSignificant(const PointModel& model, int count, const GetEntry& entry,
                     SparseBelief& kept) {
  // Two chains, since a single maximum would wait on itself at every entry.
  float even_peak = 0;
  float odd_peak = count > 0 ? entry(count - 1).weight : 0;
  for (int i = 0; i + 1 < count; i += 2) {
    even_peak = std::max(even_peak, entry(i).weight);
    odd_peak = std::max(odd_peak, entry(i + 1).weight);
  }
  const float peak = std::max(even_peak, odd_peak);
  kept.resize(count);
  Entry* const out = kept.data();
  const float* const negligible = model.negligible.data();
  int size = 0;
  for (int i = 0; i < count; ++i) {
    const Entry candidate = entry(i);
    out[size] = candidate;
    size += static_cast<int>(candidate.weight > peak * negligible[candidate.index]);
  }
  kept.resize(size);
  float total = 0;
  for (const Entry& each : kept) total += each.weight;
  const float scale = 1 / total;
  for (Entry& each : kept) each.weight *= scale;
}

}  // namespace

std::size_t PointModel::bytes() const {
  std::size_t total =
      states * sizeof(float) * (1 + 2 * actions.size() + views.size() + sensors.size());
  for (const PointAction& action : actions) total += action.transition->bytes();
  for (const Sensor& sensor : sensors) total += sensor.by_class.bytes() + sensor.by_outcome.bytes();
  return total;
}

void Trim(const PointModel& model, SparseBelief& belief) {
  KeepSignificant(model, static_cast<int>(belief.size()), [&](int i) { return belief[i]; }, belief);
}

void Predict(const PointModel& model, std::span<const Entry> belief, int action,
             Transition::Scratch& scratch, SparseBelief& predicted) {
  const Transition::Window window = model.actions[action].transition->Push(belief, scratch);
  const auto entry = [&](int i) { return Entry{window.first_state + i, window.chances[i]}; };
  KeepSignificant(model, static_cast<int>(window.chances.size()), entry, predicted);
}

SparseBelief Observe(const PointModel& model, const SparseBelief& predicted, int inspection,
                     int outcome) {
  const Sensor& sensor = model.sensors[inspection];
  const View& view = model.views[sensor.view];
  std::vector<float> chances(view.classes);
  for (const Entry& entry : sensor.by_outcome[outcome]) chances[entry.index] = entry.weight;
  SparseBelief posterior = predicted;
  for (Entry& entry : posterior) entry.weight *= chances[view.class_of[entry.index]];
  Trim(model, posterior);
  return posterior;
}

float Expect(std::span<const Entry> belief, const Floats& values) {
  float even = 0;
  float odd = belief.size() % 2 == 1 ? belief.back().weight * values[belief.back().index] : 0;
  for (std::size_t i = 0; i + 1 < belief.size(); i += 2) {
    even += belief[i].weight * values[belief[i].index];
    odd += belief[i + 1].weight * values[belief[i + 1].index];
  }
  return even + odd;
}

}  // namespace fettle
