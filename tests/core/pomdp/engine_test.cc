#include "core/pomdp/engine.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/pomdp/first_plans.h"

namespace fettle {
namespace {

using Table = std::vector<std::vector<float>>;

constexpr int kStates = 3;
constexpr int kChoices = 2;  // Actions, inspections and outcomes alike.

class DenseTransition final : public Transition {
 public:
  explicit DenseTransition(Table chances) : chances_(std::move(chances)) {}

  Window Push(std::span<const Entry> belief, Scratch& scratch) const override {
    scratch.first.assign(kBlock, 0);
    for (const Entry& entry : belief) {
      for (int to = 0; to < kStates; ++to)
        scratch.first[to] += entry.weight * chances_[entry.index][to];
    }
    return {0, scratch.first};
  }

  void Pull(std::span<const double> next, std::span<double> sums,
            Scratch& /*scratch*/) const override {
    for (int from = 0; from < kStates; ++from) {
      for (int to = 0; to < kStates; ++to) sums[from] += chances_[from][to] * next[to];
    }
  }

  bool forgets() const override { return std::ranges::count(chances_, chances_[0]) == kStates; }
  std::size_t bytes() const override { return 0; }

 private:
  Table chances_;
};

Table RandomChances(int columns, Random& random) {
  Table table(kStates);
  for (std::vector<float>& row : table) {
    float total = 0;
    for (int i = 0; i < columns; ++i)
      total += row.emplace_back(0.02 + std::pow(random.Uniform(), 3));
    for (float& chance : row) chance /= total;
  }
  return table;
}

struct RandomPomdp {
  RandomPomdp(Random random, int horizon) {
    model = {.discount = 0.9,
             .horizon = horizon,
             .inspections = {{0, 1}, {0, 1}},
             .starts = {{.belief = {{0, 0.5}, {2, 0.5}}}}};
    PointPart& part = model.parts.emplace_back(PointPart{
        .states = kStates, .views = {{{0, 1, 2}, kStates}}, .negligible = Floats(kBlock, 0)});
    const auto costs = [&](double size) {
      std::vector<double> values(kStates);
      for (double& value : values) value = size * random.Normal();
      return StateValues(values);
    };
    for (int choice = 0; choice < kChoices; ++choice) {
      Table& move = moves.emplace_back(RandomChances(kStates, random));
      if (choice == 1 && random.Below(2) == 0) move = Table(kStates, move[0]);
      part.actions.push_back({{}, costs(1), costs(0.3)});
      part.actions.back().moves.push_back({0, std::make_unique<DenseTransition>(move)});
      Sensor& sensor = part.sensors.emplace_back();
      for (const std::vector<float>& row : shows.emplace_back(RandomChances(kChoices, random))) {
        for (int outcome = 0; outcome < kChoices; ++outcome)
          sensor.by_class.Add(outcome, row[outcome]);
        sensor.by_class.EndRow();
      }
      sensor.by_outcome = sensor.by_class.Transposed<float>(kChoices);
      sensor.costs = costs(0.05);
    }
    if (random.Below(2) == 0) model.forced_action = 1;
  }

  // Over the whole tree of choices and outcomes. The belief need not sum to 1.
  double Optimum(const std::array<double, kStates>& belief, int steps, bool alarmed) const {
    const PointPart& part = model.parts[0];
    double least = steps == 0 ? 0 : std::numeric_limits<double>::infinity();
    for (int choice = 0; steps > 0 && choice < kChoices * kChoices; ++choice) {
      const int a = choice / kChoices;
      const int i = choice % kChoices;
      if (alarmed && a != 1) continue;
      double cost = 0;
      for (int s = 0; s < kStates; ++s) {
        cost += belief[s] * (part.actions[a].costs[s] + part.sensors[i].costs[s] +
                             (steps > 1 ? part.actions[a].arrival_costs[s] : 0));
      }
      for (int outcome = 0; outcome < kChoices; ++outcome) {
        std::array<double, kStates> next{};
        for (int pair = 0; pair < kStates * kStates; ++pair) {
          const int to = pair % kStates;
          next[to] += belief[pair / kStates] * moves[a][pair / kStates][to] * shows[i][to][outcome];
        }
        cost += model.discount * Optimum(next, steps - 1, model.forced_action && outcome == 1);
      }
      least = std::min(least, cost);
    }
    return least;
  }

  PointModel model;
  std::vector<Table> moves;
  std::vector<Table> shows;
};

TEST(PointEngine, ReachesTheBruteForceOptimumFromAbove) {
  for (int seed = 0; seed < 20; ++seed) {
    const int horizon = 1 + seed % 4;
    const RandomPomdp pomdp(Random(seed), horizon);
    const double optimum = pomdp.Optimum({0.5, 0, 0.5}, horizon, false);
    PointEngine engine(pomdp.model, RepeatSafest(pomdp.model), {.gap = 1e-6});
    Budget budget({}, {});
    for (int round = 0; round < 10; ++round) {
      EXPECT_GE(engine.value(), optimum - 1e-5) << seed;
      engine.Improve(100, budget);
    }
    EXPECT_NEAR(engine.value(), optimum, 1e-3) << seed;
  }
}

TEST(PointEngine, ASnapshotIsUntouchedByLaterWalks) {
  const RandomPomdp pomdp(Random(1), 4);
  PointEngine engine(pomdp.model, RepeatSafest(pomdp.model), {});
  const double first_value = engine.value();
  const std::shared_ptr<const Stages> snapshot = engine.Snapshot();
  Budget budget({}, {});
  engine.Improve(20, budget);
  EXPECT_LT(engine.value(), first_value);
  EXPECT_NEAR(snapshot->front().alphas.Best(StartVisit(pomdp.model.starts[0]).belief).value,
              first_value, 1e-6);
}

}  // namespace
}  // namespace fettle
