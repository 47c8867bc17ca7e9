#include "core/abstraction/intervals/method.h"

#include <algorithm>
#include <cmath>
#include <thread>
#include <utility>

#include "core/abstraction/intervals/cell_moves.h"
#include "core/abstraction/intervals/control_axes.h"
#include "core/abstraction/intervals/grid_backup.h"
#include "core/imdp/iteration/accelerator.h"
#include "core/imdp/iteration/value_iteration.h"

namespace fettle::abstraction {
namespace {

// The shares of the gap that each bound may lose to stopping early, and to the tails.
constexpr double kIterationShare = 0.15;
constexpr double kTailShare = 0.003;

// All but the stages that the iteration makes, which it declares itself.
double BytesBesideStages(const SystemModel& model, const CellCounts& counts) {
  constexpr double kBytesPerCell = 96;
  constexpr double kBytesPerControl = 24;
  constexpr double kSpreadsInRow = 12;
  const double cells = CountCells(model, counts);
  double slots = 1;
  for (int i = 0; i < model.size(); ++i) slots *= CountAlong(model, i, counts[i]) + 2;
  const double threads = std::max(1U, std::thread::hardware_concurrency());
  const double bytes = PlanBytes(model, cells) + slots * sizeof(double) +
                       cells * (kBytesPerCell + kBytesPerControl * model.control_count()) +
                       threads * FactoredNature::kBytes;
  if (model.horizon || cells > kMaxCells) return bytes;
  const SystemModel::Variable& first = model.variables[0];
  const double share = std::min(1.0, kSpreadsInRow * first.sd.values.high / first.range.width());
  const double moves = model.size() == 1 ? share * cells + 8 : GridBackup::kSampledMoves;
  return bytes + Accelerator::Bytes(cells, cells * moves);
}

// Solves the MDP for one of the two bounds.
class BoundSolver {
 public:
  BoundSolver(const Round& round, bool nature_helps, std::span<const ControlAxis> controls,
              Budget& budget)
      : round_(round),
        model_(round.model),
        nature_helps_(nature_helps),
        budget_(budget),
        task_(MakeTask()),
        backup_(model_, round.grid, {nature_helps, controls, Tail()}, budget) {}

  // False if the budget ran out.
  bool Solve(RoundResult& result) {
    const double held = round_.other_bytes + BytesBesideStages(model_, round_.resolution.cells);
    const IterationOptions options = {
        .gap = round_.tolerance > 0 ? 0 : kIterationShare * round_.resolution.gap,
        .held_bytes = static_cast<std::size_t>(held),
        .on_bounds = [](const Enclosure&, std::int64_t) {}};
    const IntervalPlan solved = IterateValues(task_, backup_, options, budget_);
    result.backups += solved.backups;
    for (int step = 0; step < model_.horizon.value_or(1) && !budget_.Spent(); ++step) {
      if (step == result.plan.stages.size()) {
        result.plan.stages.emplace_back(round_.grid.cell_count(), model_.control_count());
      }
      Record(solved, StepsLeft(step), result.plan.stages[step]);
    }
    if (!budget_.Spent()) RecordStart(solved, result.plan);
    return !budget_.Spent();
  }

 private:
  std::optional<int> StepsLeft(int step) const {
    return model_.horizon ? std::optional(*model_.horizon - step) : std::nullopt;
  }

  double End(const Enclosure& bounds) const { return nature_helps_ ? bounds.lower : bounds.upper; }

  // While a cost's size is unknown, a small part of its range stands for it.
  double Tolerance() const {
    const double size = 0.01 * model_.CostRange(model_.horizon).width();
    return round_.tolerance > 0 ? round_.tolerance : round_.resolution.gap * size;
  }

  double Tail() const {
    const double range = task_.range.width() * model_.TotalWeight();
    return range > 0 ? std::clamp(kTailShare * Tolerance() / range, 1e-12, 1e-4) : 1e-4;
  }

  Task MakeTask() const {
    const Grid& grid = round_.grid;
    const double exit = model_.FinalCost(Place::kOutside);
    const Interval range = RangeOfAllValues(model_);
    Task task = {.start = grid.Locate(model_.start),
                 .discount = model_.discount,
                 .horizon = model_.horizon,
                 .ends = std::vector<char>(grid.cell_count() + 1, 1),
                 .final_costs = std::vector(grid.cell_count() + 1, exit),
                 .range = {range.low, range.high},
                 .scale = std::max(-range.low, range.high) / model_.TotalWeight(),
                 .absolute_gap = kIterationShare * Tolerance()};
    for (int cell = 0; cell < grid.cell_count(); ++cell) {
      const CellPosition position = grid.PositionOf(cell);
      const Place place = grid.PlaceOf(position);
      task.ends[cell] = static_cast<char>(place != Place::kOpen);
      task.final_costs[cell] =
          task.ends[cell] || model_.horizon ? model_.FinalCost(place) : Guess(grid.BoxOf(position));
    }
    return task;
  }

  // Without a horizon any first values will do, and the last round's are near.
  double Guess(const StateBox& cell) const {
    if (round_.previous.plan().stages.empty()) return 0;
    SystemState middle;
    std::ranges::transform(cell, middle.begin(), &Interval::middle);
    const SystemAdvice advice = round_.previous.Advise(middle, 0);
    const Interval costs = model_.InOwnTerms(Interval{advice.lower, advice.upper});
    return End({costs.low, costs.high});
  }

  void Record(const IntervalPlan& solved, std::optional<int> steps_left, Stage& stage) const {
    std::vector<double>& ends = nature_helps_ ? stage.lower : stage.upper;
    for (int cell = 0; cell < ends.size(); ++cell) {
      ends[cell] = End(solved.Bounds(task_, cell, steps_left));
    }
    if (nature_helps_) return;
    std::copy_n(solved.StageFor(steps_left).decisions.controls.begin(), stage.controls.size(),
                stage.controls.begin());
  }

  // The first step is from a point, and need not pay for the width of a cell.
  void RecordStart(const IntervalPlan& solved, Plan& plan) {
    std::vector<double> values(task_.ends.size());
    for (StateIndex state = 0; state < values.size(); ++state) {
      values[state] = End(solved.Bounds(task_, state, StepsLeft(1)));
    }
    backup_.Prepare(values.data());
    const std::size_t count = model_.control_count();
    const auto control = std::span(plan.stages[0].controls).subspan(task_.start * count, count);
    if (!plan.start) plan.start.emplace();
    (nature_helps_ ? plan.start->low : plan.start->high) =
        backup_.BoundAt(model_.start, control, 0);
  }

  const Round& round_;
  const SystemModel& model_;
  const bool nature_helps_;
  Budget& budget_;
  const Task task_;
  GridBackup backup_;
};

class Intervals final : public Method {
 public:
  int order() const override { return 1; }

  double Bytes(const SystemModel& model, const Resolution& resolution) const override {
    const double stage = CountCells(model, resolution.cells) *
                         (sizeof(RowIndex) + (2 + model.control_count()) * sizeof(double));
    return BytesBesideStages(model, resolution.cells) + (model.horizon.value_or(0) + 2) * stage;
  }

  absl::StatusOr<std::optional<RoundResult>> Solve(const Round& round,
                                                   Budget& budget) const override {
    const ControlAxes axes = MakeControlAxes(round.model, round.grid);
    RoundResult result;
    if (!BoundSolver(round, true, axes.pieces, budget).Solve(result) ||
        !BoundSolver(round, false, axes.points, budget).Solve(result)) {
      return std::nullopt;
    }
    return result;
  }
};

}  // namespace

const Method& IntervalsMethod() {
  static const Intervals method;
  return method;
}

}  // namespace fettle::abstraction
