#include "core/abstraction/intervals/abstract.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "core/abstraction/intervals/cell_moves.h"
#include "core/abstraction/intervals/control_axes.h"
#include "core/abstraction/intervals/linear_row.h"
#include "core/abstraction/intervals/method.h"
#include "core/abstraction/simulate.h"
#include "core/base/random.h"
#include "core/gaussian/normal.h"
#include "core/imdp/solve.h"
#include "tests/support/matchers.h"

namespace fettle::abstraction {
namespace {

using testing::IsRefused;
using testing::ValueOf;

constexpr int kSeeds = 12;

// Two variables and two controls. The seed picks the goal, the noise and whether all are listed.
SystemSpec RandomSpec(int seed) {
  Random random(seed);
  const auto near = [&](double x) { return x * (0.8 + 0.4 * random.Uniform()); };
  SystemSpec spec = {
      .horizon = 3,
      .variables = {{"x", "-2", "2", 8}, {"y", "-1", "1", 4}},
      .controls = {{"u", -0.5, 1}, {.name = "w", .values = {0, 1}}},
      .start = {{"x", fmt::to_string(near(-0.6))}, {"y", "0.1"}},
      .next = {{"x",
                {fmt::format("{} * x + 0.3 * y * w + sin(u) * {}", near(0.7), near(0.9)),
                 seed % 2 == 0 ? "0.4" : "0.3 + 0.1 * abs(x) + 0.1 * u^2"}},
               {"y", {fmt::format("{} * y + 0.2 * u", near(0.4)), seed % 5 == 1 ? "0" : "0.3"}}}};
  if (seed % 4 == 3) spec.controls[0] = {.name = "u", .values = {-0.5, 0.2, 1}};
  if (seed % 3 == 0) spec.reach = {{{"x", {fmt::to_string(near(0.7)), "1.7"}}}};
  if (seed % 3 < 2) spec.avoid = {{{"x", {"-2", fmt::to_string(near(-1.3))}}, {"y", {"0", "1"}}}};
  if (seed % 3 == 2) {
    (seed % 2 == 0 ? spec.cost : spec.reward) = "(x - 0.5)^2 + y";
    spec.control_cost = "0.5 * u^2 - u";
    spec.exit_cost = "4";
    spec.discount = 0.6;
    if (seed > 5) spec.horizon.reset();
  }
  return spec;
}

double Within(const Interval& range, Random& random) {
  return range.low + std::clamp(1.4 * random.Uniform() - 0.2, 0.0, 1.0) * range.width();
}

// By the numbers of `StateNumbers`, from the equations at one state and control.
std::map<StateIndex, double> TrueChances(const SystemModel& model, const Grid& grid,
                                         const StateNumbers& numbers, const double* point) {
  std::map<StateIndex, double> chances = {{numbers.failed, 1}};
  for (int cell = 0; cell < grid.cell_count(); ++cell) {
    const StateBox box = grid.BoxOf(grid.PositionOf(cell));
    double chance = 1;
    for (int i = 0; i < model.size(); ++i) {
      const double mean = model.variables[i].mean.expression.Evaluate(point);
      const double sd = std::max(model.variables[i].sd.expression.Evaluate(point), 1e-100);
      chance *= NormalCdf((box[i].high - mean) / sd) - NormalCdf((box[i].low - mean) / sd);
    }
    const Place place = grid.PlaceOf(grid.PositionOf(cell));
    if (place == Place::kAvoid) continue;
    chances[place == Place::kOpen ? cell : numbers.reached] += chance;
    chances[numbers.failed] -= chance;
  }
  return chances;
}

TEST(LinearRow, HoldsTheTrueChancesAtEveryStateAndControl) {
  int sloped = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    const auto model = ValueOf(CompileModel(RandomSpec(seed)));
    const Grid grid(*model, {16, 8});
    const int count = grid.cell_count();
    StateNumbers numbers = {{}, count, count + 1, count + 2, count + 3};
    for (int cell = 0; cell < count; ++cell) numbers.cells.push_back(cell);
    Random random(seed);
    for (int trial = 0; trial < 30; ++trial) {
      const StateBox cell = grid.BoxOf(grid.PositionOf(random.Below(count)));
      const std::vector<Interval> cut = CutControl(model->controls[0], 2 + random.Below(20));
      const std::vector<Interval> piece = {cut[random.Below(cut.size())], {1, 1}};
      LinearRows row;
      RowMaker(*model, grid, numbers, true).Append(cell, piece, row);
      const double point[] = {Within(cell[0], random), Within(cell[1], random),
                              Within(piece[0], random), 1};
      std::map<StateIndex, double> chances = TrueChances(*model, grid, numbers, point);
      const auto bound = [&](std::size_t i) {
        return row.coefficients[3 * i] + row.coefficients[3 * i + 1] * point[2];
      };
      double unlisted = 1;
      for (const StateIndex state : row.successors) unlisted -= chances[state];
      chances[numbers.best] = chances[numbers.worst] = std::max(unlisted, 0.0);
      for (std::size_t i = 0; i < row.successors.size(); ++i) {
        EXPECT_LE(bound(2 * i), chances[row.successors[i]] + 1e-12) << seed;
        EXPECT_GE(bound(2 * i + 1), chances[row.successors[i]] - 1e-12) << seed;
        sloped += static_cast<int>(row.coefficients[6 * i + 1] != 0);
      }
    }
  }
  EXPECT_GT(sloped, 1000);
}

SystemPolicy SolveOnGrid(const std::shared_ptr<const SystemModel>& model, CellCounts cells,
                         int threads = 1) {
  const Grid grid(*model, cells);
  Budget budget({.threads = threads}, {});
  const std::optional<RoundResult> result = ValueOf(IntervalsMethod().Solve(
      {*model, grid, {.cells = cells}, 0.1, SystemPolicy(model, grid, {}), 0}, budget));
  return {model, grid, result ? result->plan : Plan()};
}

// Between the values against nature and with its help.
Interval SolveAbstraction(const SystemModel& model, int x_cells, int y_cells) {
  const Abstraction made =
      ValueOf(Abstract(model, {.cells = {{"x", x_cells}, {"y", y_cells}}}, {}));
  IntervalSolveOptions options = {{.gap = 1e-3}};
  if (model.goal != SystemModel::Goal::kCost) {
    const bool reach = model.goal == SystemModel::Goal::kReach;
    const StateFormula label = {StateFormula::Kind::kLabel, reach ? "goal" : "failed"};
    options.property = {.form = reach ? Property::Form::kUntil : Property::Form::kAlways,
                        .directions = {Direction::kMax, Direction::kMin},
                        .goal = reach ? label : StateFormula{StateFormula::Kind::kNot, "", {label}},
                        .steps = model.horizon};
  }
  const auto mdp = std::make_shared<const IntervalModel>(ValueOf(Compile(made.spec)));
  const double robust = ValueOf(Solve(mdp, options, {}, {})).value;
  options.optimistic = true;
  const IntervalSolution helped = ValueOf(Solve(mdp, options, {}, {}));
  return model.negated() ? Interval{robust, helped.upper} : Interval{helped.lower, robust};
}

class RandomSystem : public ::testing::TestWithParam<int> {};

// The simulated controller of a much finer grid is all but optimal.
TEST_P(RandomSystem, BothFormsEncloseWhatAFineControllerAchieves) {
  const auto model = ValueOf(CompileModel(RandomSpec(GetParam())));
  const SystemPolicy fine = SolveOnGrid(model, {32, 12});
  const Simulation achieved = ValueOf(Simulate(fine, model->start, {.episodes = 4000}, {}, {}));
  const double noise = 4 * achieved.standard_error;
  const SystemAdvice close = fine.Advise(model->start, 0);
  EXPECT_LE(close.lower, achieved.mean + noise);
  EXPECT_GE(close.upper, achieved.mean - noise);

  const SystemAdvice coarse = SolveOnGrid(model, FirstCounts(*model)).Advise(model->start, 0);
  EXPECT_LT(close.upper - close.lower, 0.5 * (coarse.upper - coarse.lower));
  const Interval stored = SolveAbstraction(*model, 12, 6);
  EXPECT_LE(stored.low, achieved.mean + noise);
  EXPECT_GE(stored.high, achieved.mean - noise);
  EXPECT_LT(stored.width(), 0.7 * SolveAbstraction(*model, 4, 2).width());
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomSystem, ::testing::Range(0, kSeeds));

TEST(IntervalsMethod, GivesTheSamePlanOnAnyNumberOfThreads) {
  const auto model = ValueOf(CompileModel(RandomSpec(8)));
  const Stage one = SolveOnGrid(model, {16, 8}, 1).plan().stages.at(0);
  const Stage two = SolveOnGrid(model, {16, 8}, 2).plan().stages.at(0);
  EXPECT_EQ(one.lower, two.lower);
  EXPECT_EQ(one.upper, two.upper);
  EXPECT_EQ(one.controls, two.controls);
}

TEST(Abstract, RefusesBadOptionsAndATableTooLarge) {
  const auto model = ValueOf(CompileModel(RandomSpec(0)));
  EXPECT_THAT(ValidateAbstract(*model, {.cells = {{"z", 3}}}), IsRefused("unknown variable 'z'"));
  EXPECT_THAT(ValidateAbstract(*model, {.cells = {{"x", 0}}}), IsRefused("cells.x: must be from"));
  EXPECT_THAT(ValidateAbstract(*model, {.pieces = {{"w", 2}}}), IsRefused("listed control"));
  EXPECT_THAT(ValidateAbstract(*model, {.cells = {{"x", 20'000}, {"y", 20'000}}}),
              IsRefused("transitions and needs"));
  EXPECT_THAT(ValidateAbstract(*model, {.limits = {.memory_bytes = 10'000}}),
              IsRefused("past the limit of 0.01 MB"));
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_TRUE(absl::IsCancelled(Abstract(*model, {}, stop.get_token()).status()));
}

}  // namespace
}  // namespace fettle::abstraction
