#include "core/continuous/lattice/lattice.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/continuous/lattice/lattice_sensors.h"
#include "core/continuous/lattice/lattice_transition.h"
#include "core/continuous/moments.h"

namespace fettle {
namespace {

constexpr double kSmallestChance = 1e-12;

// In sd. A move's lost tails would shrink the noise at every step, so it is followed further.
constexpr double kExtraReach = 0.3;

// In the unit of cost.
constexpr double kOrdinaryStake = 20;

// Floats hold costs up to this many times the usual ones, and their sums.
constexpr double kLargestNodeCost = 1e25;

// Roughly what the builder needs for each node besides the transitions.
constexpr std::size_t kBuildBytesPerNode = 256;

class LatticeBuilder {
 public:
  LatticeBuilder(Lattice& lattice, Budget* budget, std::size_t held_bytes)
      : lattice_(lattice),
        model_(lattice.reduction.model()),
        point_model_(lattice.point_model),
        part_(point_model_.parts.emplace_back()),
        nodes_(lattice.grid.nodes()),
        detail_(lattice.detail),
        budget_(budget),
        held_bytes_(held_bytes + kBuildBytesPerNode * nodes_) {}

  bool Run() {
    if (budget_ != nullptr && !budget_->Hold(held_bytes_)) return false;
    part_.states = nodes_;
    point_model_.discount = model_.discount;
    point_model_.horizon = model_.horizon;
    point_model_.rules = model_.rules;
    if (model_.failure) point_model_.forced_action = model_.failure->forced_action;
    for (int node = 0; node < nodes_; ++node)
      states_.push_back(lattice_.reduction.Lift(lattice_.grid.Point(node)));
    LocateFailure();
    if (budget_ != nullptr && budget_->Spent()) return false;
    if (lattice_.reach == 0) ChooseScales();
    for (int action = 0; action < model_.actions.size(); ++action) {
      if (!AddAction(action)) return false;
    }
    const std::vector<float> no_alarms;
    AddSensors(lattice_.reduction, lattice_.grid,
               model_.announces_failure() ? failed_shares_ : no_alarms, lattice_.reach,
               detail_.bin_width, lattice_.bin_edges, part_);
    std::vector<int> inspections(model_.inspections.size());
    std::iota(inspections.begin(), inspections.end(), 0);
    point_model_.inspections.assign(model_.actions.size(), inspections);
    for (std::size_t i = 0; i < model_.inspections.size(); ++i) {
      part_.sensors[i].costs = StateValues(
          Tabulate([&](int node) { return model_.inspections[i].cost(states_[node]); }));
    }
    WeighStakes();
    Lattice::Scratch scratch;
    PointStart& start = point_model_.starts.emplace_back();
    for (const Entry& entry : lattice_.Project(model_.initial, scratch))
      start.belief.push_back({entry.index, entry.weight});
    return true;
  }

 private:
  template <typename Cost>
  std::vector<double> Tabulate(const Cost& cost) const {
    std::vector<double> costs(nodes_);
    for (int node = 0; node < nodes_; ++node) {
      costs[node] =
          std::clamp(cost(node) / lattice_.cost_unit, -kLargestNodeCost, kLargestNodeCost);
    }
    return costs;
  }

  // The share of each cell that has failed, in eighths, so that the cells fall into few classes.
  void LocateFailure() {
    if (!model_.failure) return;
    const StateFunction& margin = model_.failure->margin;
    const AxisSet axes = lattice_.reduction.AxesOf(margin.Directions());
    for (int node = 0; node < nodes_; ++node) {
      const CellValue cell = EvaluateCell(lattice_.reduction, lattice_.grid, margin, axes, node);
      const double share = cell.change > 0
                               ? std::clamp(0.5 + cell.value / cell.change, 0.0, 1.0)
                               : static_cast<double>(model_.failure->Holds(states_[node]));
      failed_shares_.push_back(static_cast<float>(std::round(8 * share) / 8));
      margin_changes_.push_back(cell.change);
    }
  }

  // The unit is the cost of the dearest action that could pay off: about what is paid to avoid
  // worse. The dearer failure is beside that, the further into their tails the Gaussians must be
  // followed.
  void ChooseScales() {
    const Vector start = Moments(model_.initial).mean;
    double unit = 0;
    double worst = 0;

    for (int node = 0; node < nodes_; node += 1 + nodes_ / 101) {
      worst = std::max(worst, std::abs(model_.cost(states_[node])));
      for (const Action& action : model_.actions) {
        if (!action.cost.constant()) worst = std::max(worst, std::abs(action.cost(states_[node])));
      }
      if (model_.failure) worst = std::max(worst, std::abs(model_.failure->cost(states_[node])));
    }
    for (const Action& action : model_.actions) {
      const double cost = std::abs(action.cost(start));
      if (cost <= worst / (1 - std::min(model_.discount, 0.99))) unit = std::max(unit, cost);
    }
    if (!(unit > 1e-9 * worst)) unit = worst * 1e-3;
    lattice_.cost_unit = std::isnormal(unit) ? unit : 1;
    const double stake = std::max(1.0, worst / lattice_.cost_unit);
    lattice_.reach =
        std::sqrt(-2 * std::log(std::max(detail_.negligible / stake, kSmallestChance)));
    // A node's own stake is that of its next step. The nodes that lead to a ruinous one look
    // harmless by that measure, and a policy that dropped them would never see the ruin coming.
    detail_.negligible *= std::min(1.0, kOrdinaryStake / stake);
    lattice_.detail = detail_;
  }

  bool AddAction(int action) {
    std::vector<Landing> landings;
    landings.reserve(nodes_);
    const bool forgets = lattice_.reduction.Forgets(action);
    for (int node = 0; node < (forgets ? 1 : nodes_); ++node) {
      landings.push_back(lattice_.reduction.Land(states_[node], action));
      if (budget_ != nullptr && node % 1024 == 0 && budget_->Spent()) return false;
    }
    PointAction& added = part_.actions.emplace_back();
    std::unique_ptr<const Transition>& transition = added.moves.emplace_back().transition;
    transition = BuildTransition(lattice_.reduction, lattice_.grid, action, landings,
                                 lattice_.reach + kExtraReach, budget_, held_bytes_);
    if (!transition) return false;
    held_bytes_ += transition->bytes();
    added.costs = StateValues(Tabulate([&](int node) {
      return model_.cost(states_[node]) + model_.actions[action].cost(states_[node]);
    }));
    added.arrival_costs = StateValues(FailureCosts(action, *transition));
    return true;
  }

  std::vector<double> FailureCosts(int action, const Transition& transition) const {
    std::vector<double> costs(nodes_);
    if (!model_.failure) return costs;
    const Failure& failure = *model_.failure;
    const std::vector<double> on_arrival = Tabulate([&](int node) {
      return model_.discount * failed_shares_[node] * failure.cost(states_[node]);
    });
    Transition::Scratch scratch;
    transition.Pull(on_arrival, costs, scratch);

    if (transition.forgets() || !failure.margin.affine()) return costs;
    // Where the noise spans a cell, the normal's own tail is more exact than a sum over nodes.
    return Tabulate([&](int node) {
      const Gaussian landing = AsGaussian(model_.Land(states_[node], action), model_.size());
      const Vector& slope = failure.margin.shape().slope;
      const bool smooth =
          Dot(slope, CovarianceWith(landing, slope)) > std::pow(0.5 * margin_changes_[node], 2);
      return smooth ? model_.discount * ExpectedFailureCost(failure, landing)
                    : costs[node] * lattice_.cost_unit;
    });
  }

  void WeighStakes() {
    part_.negligible.resize(WholeBlocks(nodes_));
    for (int node = 0; node < nodes_; ++node) {
      double stake = 1;
      for (const PointAction& action : part_.actions) {
        stake =
            std::max(stake, std::abs(action.costs[node]) + std::abs(action.arrival_costs[node]));
      }
      part_.negligible[node] =
          static_cast<float>(std::max(detail_.negligible / stake, kSmallestChance));
    }
  }

  Lattice& lattice_;
  const ContinuousModel& model_;
  PointModel& point_model_;
  PointPart& part_;
  int nodes_;
  Detail detail_;
  Budget* budget_;
  std::size_t held_bytes_;
  std::vector<Vector> states_;  // By node, like the next two.
  std::vector<float> failed_shares_;
  std::vector<double> margin_changes_;
};

}  // namespace

std::span<const Entry> Lattice::Project(const Mixture& mixture, Scratch& scratch) const {
  scratch.reduced.clear();
  for (const Gaussian& component : mixture) scratch.reduced.push_back(reduction.Project(component));
  return scratch.maker.FromWindow(part(), grid.Project(scratch.reduced, reach, scratch.dense));
}

Lattice::Outcome Lattice::OutcomeOf(int inspection, bool failed, const Observation& seen) const {
  if (failed) return {part().sensors[inspection].outcomes() - 1};
  if (reduction.model().inspections[inspection].kind != Inspection::Kind::kReading)
    return {seen.result};
  const std::vector<double>& edges = bin_edges[inspection];
  const int bin = static_cast<int>(std::ranges::upper_bound(edges, seen.reading) - edges.begin());
  if (bin == 0 || bin == edges.size()) return {bin};
  const double off = (seen.reading - edges[bin - 1]) / (edges[bin] - edges[bin - 1]) - 0.5;
  return {bin, off < 0 ? bin - 1 : bin + 1, std::abs(off)};
}

std::shared_ptr<const Lattice> BuildLattice(const Reduction& reduction, Grid grid,
                                            const Detail& detail, Budget* budget,
                                            std::size_t held_bytes) {
  auto lattice = std::make_shared<Lattice>(Lattice{reduction, std::move(grid), detail});
  return LatticeBuilder(*lattice, budget, held_bytes).Run() ? lattice : nullptr;
}

std::shared_ptr<const Lattice> RebuildLattice(Lattice chosen) {
  auto lattice = std::make_shared<Lattice>(std::move(chosen));
  LatticeBuilder(*lattice, nullptr, 0).Run();
  return lattice;
}

}  // namespace fettle
