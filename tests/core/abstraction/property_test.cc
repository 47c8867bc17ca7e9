// Random small systems, by both methods, against optima found in other ways.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <tuple>

#include "core/abstraction/simulate.h"
#include "core/abstraction/solve.h"
#include "core/base/random.h"
#include "tests/core/abstraction/fine_optimum.h"
#include "tests/core/controls/seed.h"

namespace fettle {
namespace {

// The boxes lie on the edges of the fine grids, and not on those of the solver's first grid.
constexpr int kBoxEdges = 36;

// Every variable ranges from -1 to 1. The seed picks the size and the goal in turn.
class RandomSystem {
 public:
  explicit RandomSystem(int seed) : random_(seed + 1000 * TestSeed()), size_(1 + seed % 2) {
    for (int i = 0; i < size_; ++i) {
      spec_.variables.push_back({Name(i), "-1", "1", 5 + random_.Below(size_ == 1 ? 60 : 10)});
    }
    AddControls();
    for (int i = 0; i < size_; ++i) {
      if (i == 0 || random_.Below(4) > 0) spec_.next[Name(i)] = {Mean(i), Sd()};
    }
    AddGoal(seed / 2 % 4);
  }

  SystemSpec& spec() { return spec_; }
  Random& random() { return random_; }

 private:
  static std::string Name(int i) { return i == 0 ? "x" : "y"; }
  std::string AnyName() { return Name(random_.Below(size_)); }
  std::string Number(double low, double high) {
    return fmt::format("({:.3f})", std::lerp(low, high, random_.Uniform()));
  }

  void AddControls() {
    const int kind = random_.Below(4);
    if (kind >= 2) {
      spec_.controls.push_back({"u", -1, 1});
    } else if (kind == 1) {
      spec_.controls.push_back({.name = "u", .values = {-1, 0.2, 1}});
    } else {
      spec_.parameters["u"] = 0.3;
    }
    if (kind == 3 && size_ == 1) {
      spec_.controls.push_back({.name = "v", .values = {0.5, 1}});
    } else {
      spec_.parameters["v"] = 1;
    }
  }

  std::string Mean(int i) {
    const std::string z = AnyName();
    const std::array<std::string, 5> drifts = {z, "sin(3 * " + z + ")", "abs(" + z + ")",
                                               "x * " + z, "tanh(2 * " + z + ")"};
    const std::array<std::string, 4> pushes = {"u", "u * v", "u * cos(" + z + ")", "(u^2 - v)"};
    std::string mean = Number(0.3, 1) + " * " + Name(i);
    mean += " + " + Number(-0.3, 0.3);
    mean += " * " + drifts[random_.Below(5)];
    mean += " - " + Number(0.1, 0.3);
    return mean + " * " + pushes[random_.Below(4)];
  }

  std::string Sd() {
    const std::string least = size_ == 1 ? Number(0.12, 0.3) : Number(0.25, 0.4);
    const std::array<std::string, 4> extras = {"0", "0", AnyName() + "^2", "u^2"};
    return least + " + 0.1 * " + extras[random_.Below(4)];
  }

  SystemSpec::Box Box() {
    SystemSpec::Box box;
    for (int i = 0; i < size_; ++i) {
      const int low = random_.Below(kBoxEdges - 4);
      const auto edge = [](int k) { return fmt::format("2 * {} / {} - 1", k, kBoxEdges); };
      box[Name(i)] = {edge(low), edge(low + 4 + random_.Below(8))};
    }
    return box;
  }

  void AddGoal(int goal) {
    if (goal < 3) spec_.horizon = 1 + random_.Below(3);
    if (goal == 0) spec_.reach = {Box(), Box()};
    if (goal < 2) {
      spec_.avoid = {Box()};
      return;
    }
    spec_.discount = size_ == 1 ? 0.7 : 0.3;
    const std::string centre = Number(-0.5, 0.5);
    (random_.Below(2) == 0 ? spec_.cost : spec_.reward) =
        "0.3 * (" + AnyName() + " - " + centre + ")^2";
    spec_.control_cost = Number(0, 0.2) + " * (u - 0.5)^2";
    spec_.exit_cost = Number(-0.2, 1);
  }

  Random random_;
  int size_;
  SystemSpec spec_;
};

class RandomSystems : public testing::TestWithParam<std::tuple<std::string, int>> {
 protected:
  void SetUp() override {
    // The middle of a cell of both fine grids.
    for (const SystemSpec::Variable& variable : system_.spec().variables) {
      system_.spec().start[variable.name] =
          fmt::format("{} / {} - 1", 1 + 2 * system_.random().Below(kBoxEdges), kBoxEdges);
    }
  }

  // Stops after the first grid, or the second if the first leaves the gap open.
  SystemSolution SolveIt() {
    const auto model = CompileModel(system_.spec());
    EXPECT_TRUE(model.ok()) << model.status();
    std::stop_source stop;
    return Solve(model.value(), {.method = std::get<0>(GetParam()), .gap = 0.02}, stop.get_token(),
                 [&](const Progress& progress) {
                   if (progress.round == 2) stop.request_stop();
                 })
        .value();
  }

  // The controller's true value lies between its guarantee and the bound on the optimum.
  void ExpectSimulationsWithinBounds(const SystemPolicy& policy) {
    constexpr int kEpisodes = 2000;
    SystemState state = policy.model().start;
    for (int trial = 0; trial < 4; ++trial) {
      const SystemAdvice advice = policy.Advise(state, 0);
      const Simulation run = Simulate(policy, state, {.episodes = kEpisodes}, {}, {}).value();
      const double noise = 4.5 * run.standard_error + 8.0 / kEpisodes;
      EXPECT_GE(run.mean, advice.lower - noise) << state[0] << ", " << state[1];
      EXPECT_LE(run.mean, advice.upper + noise) << state[0] << ", " << state[1];
      for (int i = 0; i < policy.model().size(); ++i) state[i] = 2 * system_.random().Uniform() - 1;
    }
  }

  RandomSystem system_{std::get<1>(GetParam())};
};

TEST_P(RandomSystems, BoundsEncloseAFineOptimumInEveryCellAndTheControllerAchievesItsOwn) {
  const SystemSolution solution = SolveIt();
  const SystemPolicy& policy = *solution.policy;
  const SystemModel& model = policy.model();
  const bool plane = model.size() == 2;
  const FineOptimum optimum(model, plane ? kBoxEdges : 5 * kBoxEdges, plane ? 11 : 31);
  const double error = plane ? 4e-3 : 5e-4;  // The fine grid's own.
  for (int step = 0; step < model.horizon.value_or(1); ++step) {
    for (int cell = 0; cell < optimum.cell_count(); ++cell) {
      SystemState state = optimum.centre(cell);
      const bool at_start = std::hypot(state[0] - model.start[0], state[1] - model.start[1]) < 1e-9;
      const SystemAdvice advice = policy.Advise(at_start ? model.start : state, step);
      ASSERT_LE(advice.lower, optimum.At(cell, step) + error) << step << ", " << cell;
      ASSERT_GE(advice.upper, optimum.At(cell, step) - error) << step << ", " << cell;
    }
  }
  if (solution.method == "convolution") {
    const bool of_start = model.goal == SystemModel::Goal::kCost;
    EXPECT_LT(of_start ? solution.upper - solution.lower : solution.mean_gap, plane ? 0.2 : 0.05);
  }
  ExpectSimulationsWithinBounds(policy);
}

TEST_P(RandomSystems, SimulationsLieWithinTheBoundsWhereNoiseVanishes) {
  const std::array<std::string, 4> sds = {"0", "0.001", "0.2 * abs(x)", "0.2 * max(0, x * u)"};
  system_.spec().next["x"].sd = sds[system_.random().Below(4)];
  ExpectSimulationsWithinBounds(*SolveIt().policy);
}

// The least cost over all sequences of the one control's values.
double TrySequences(const SystemModel& model, const SystemState& state, int steps) {
  const Place place = model.PlaceOf(state);
  if (place != Place::kOpen || steps == 0) return model.FinalCost(place);
  double least = 1e9;
  for (const double control : model.controls[0].values) {
    std::array point = {state[0], state[1], 0.0};
    point[model.size()] = control;
    SystemState next{};
    for (int i = 0; i < model.size(); ++i) {
      next[i] = model.variables[i].mean.expression.Evaluate(point.data());
    }
    least = std::min(least, model.cost.expression.Evaluate(point.data()) +
                                model.discount * TrySequences(model, next, steps - 1));
  }
  return least;
}

TEST_P(RandomSystems, WithoutNoiseTheBoundsEncloseTheBestSequenceEvenOnEdges) {
  SystemSpec& spec = system_.spec();
  spec.horizon = 3;
  spec.parameters = {{"v", 1}};
  spec.controls = {{.name = "u", .values = {-1, 0, 1}}};
  for (auto& [name, normal] : spec.next) normal.sd = "0";
  const SystemSolution solution = SolveIt();
  const SystemPolicy& policy = *solution.policy;
  const SystemModel& model = policy.model();
  for (int trial = 0; trial < 400; ++trial) {
    SystemState state{};
    for (int i = 0; i < model.size(); ++i) {
      const std::array choices = {2 * system_.random().Uniform() - 1,
                                  2.0 * system_.random().Below(kBoxEdges + 1) / kBoxEdges - 1};
      state[i] = choices[system_.random().Below(2)];
    }
    const SystemAdvice advice = policy.Advise(state, 0);
    const double achieved = Simulate(policy, state, {.episodes = 2}, {}, {})->mean;
    for (const double value : {model.InOwnTerms(TrySequences(model, state, 3)), achieved}) {
      ASSERT_LE(advice.lower, value + 1e-14) << state[0] << ", " << state[1];
      ASSERT_GE(advice.upper, value - 1e-14) << state[0] << ", " << state[1];
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Convolution, RandomSystems,
                         testing::Combine(testing::Values("convolution"), testing::Range(0, 16)));
INSTANTIATE_TEST_SUITE_P(Intervals, RandomSystems,
                         testing::Combine(testing::Values("intervals"), testing::Range(0, 8)));

}  // namespace
}  // namespace fettle
