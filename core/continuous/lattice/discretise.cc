#include "core/continuous/lattice/discretise.h"

#include <fmt/core.h>

#include <numeric>

#include "core/continuous/lattice/lattice_method.h"
#include "core/continuous/lattice/spacing.h"

namespace fettle {
namespace {

constexpr double kLeastChance = 1e-12;

// Drops what is negligible, and scales the rest to a sum of 1.
std::vector<Chance> Normalised(std::vector<Chance> row) {
  std::erase_if(row, [](const Chance& entry) { return entry.weight < kLeastChance; });
  double total = 0;
  for (const Chance& entry : row) total += entry.weight;
  for (Chance& entry : row) entry.weight /= total;
  return row;
}

void AddRow(std::vector<Chance> row, ChanceRows& rows) {
  for (const Chance& entry : Normalised(std::move(row))) rows.Add(entry.index, entry.weight);
  rows.EndRow();
}

std::vector<Chance> RowFrom(const PointAction& action, int node) {
  thread_local Transition::Scratch scratch;
  const Entry sure = {node, 1};
  const Window window = action.moves[0].transition->Push({&sure, 1}, scratch);
  std::vector<Chance> row;
  for (int i = 0; i < window.chances.size(); ++i) {
    if (window.chances[i] >= kLeastChance)
      row.push_back({window.first_state + i, window.chances[i]});
  }
  return row;
}

class Discretiser {
 public:
  explicit Discretiser(const Lattice& lattice)
      : lattice_(lattice),
        points_(lattice.point_model),
        part_(lattice.part()),
        node_of_(part_.states),
        failed_twin_(part_.states, -1) {
    std::iota(node_of_.begin(), node_of_.end(), 0);
    for (int node = 0; node < part_.states; ++node) {
      if (AlarmChance(node) == 0) continue;
      failed_twin_[node] = static_cast<int>(node_of_.size());
      node_of_.push_back(node);
    }
  }

  DiscreteModel Run() const {
    const ContinuousModel& source = lattice_.reduction.model();
    DiscreteModel model = {.states = static_cast<int>(node_of_.size()),
                           .in_rewards = source.in_rewards,
                           .discount = points_.discount,
                           .horizon = points_.horizon,
                           .start = Normalised(points_.starts[0].belief),
                           .forced_action = points_.forced_action};
    if (points_.forced_action) {
      model.observed.assign(part_.states, 0);
      model.observed.resize(model.states, 1);
    }
    for (int a = 0; a < points_.actions(); ++a) {
      model.actions.push_back(MakeAction(a));
      model.actions.back().name = source.action_names[a];
    }
    for (std::size_t i = 0; i < part_.sensors.size(); ++i) {
      model.inspections.push_back(MakeInspection(part_.sensors[i]));
      model.inspections.back().name = source.inspection_names[i];
    }
    return model;
  }

 private:
  std::span<const Chance> Outcomes(const Sensor& sensor, int node) const {
    return sensor.by_class[part_.views[sensor.view].class_of[node]];
  }

  double AlarmChance(int node) const {
    const Chance& last = Outcomes(part_.sensors[0], node).back();
    return points_.IsAlarm(part_.sensors[0], last.index) ? last.weight : 0;
  }

  DiscreteAction MakeAction(int a) const {
    const PointAction& action = part_.actions[a];
    DiscreteAction made = {.inspections = points_.inspections[a]};
    for (int state = 0; state < node_of_.size(); ++state) {
      const int node = node_of_[state];
      made.costs.push_back(lattice_.cost_unit * (action.costs[node] + action.arrival_costs[node]));
      std::vector<Chance> row;
      if (state == node || a == points_.forced_action) row = RowFrom(action, node);
      for (std::size_t i = 0, sound = row.size(); i < sound; ++i) {
        const auto [to, chance] = row[i];
        if (failed_twin_[to] < 0) continue;
        row[i].weight *= 1 - AlarmChance(to);
        row.push_back({failed_twin_[to], chance * AlarmChance(to)});
      }
      AddRow(std::move(row), made.to);
    }
    return made;
  }

  // A failed state shows the first result, which tells nothing more.
  DiscreteInspection MakeInspection(const Sensor& sensor) const {
    DiscreteInspection made = {.result_count = sensor.outcomes() - (points_.forced_action ? 1 : 0)};
    for (int state = 0; state < node_of_.size(); ++state) {
      const int node = node_of_[state];
      made.costs.push_back(lattice_.cost_unit * sensor.costs[node]);
      std::vector<Chance> row;
      for (const Chance& outcome : Outcomes(sensor, node)) {
        if (state == node && !points_.IsAlarm(sensor, outcome.index)) row.push_back(outcome);
      }
      if (row.empty()) row.push_back({0, 1});
      AddRow(std::move(row), made.shows);
    }
    return made;
  }

  const Lattice& lattice_;
  const PointModel& points_;
  const PointPart& part_;
  std::vector<int> node_of_;      // By state.
  std::vector<int> failed_twin_;  // By node: its state once failed, or -1.
};

}  // namespace

DiscreteModel Discretise(const Lattice& lattice) { return Discretiser(lattice).Run(); }

absl::StatusOr<DiscreteModel> Discretise(const ContinuousModel& model, std::size_t most_bytes) {
  if (!LatticeSuits(model)) {
    return absl::InvalidArgumentError(
        "too many of the model's variables matter for it to be laid onto a lattice");
  }
  const Reduction reduction(model);
  const auto lattice =
      BuildLattice(reduction, PlaceNodes(reduction, FirstFullLayout(reduction)), {}, nullptr, 0);
  const PointPart& part = lattice->part();
  std::size_t bytes = 0;
  for (const PointAction& action : part.actions)
    bytes += 2 * sizeof(Chance) * part.states * RowFrom(action, part.states / 2).size();
  if (bytes > most_bytes) {
    return absl::ResourceExhaustedError(fmt::format(
        "the lattice's tables need about {:.3g} MB, which is past the limit", 1e-6 * bytes));
  }
  return Discretise(*lattice);
}

}  // namespace fettle
