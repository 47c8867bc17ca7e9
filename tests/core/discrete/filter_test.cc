// The filter and the simulator, against sums over every path of hidden states.

#include "core/discrete/filter.h"

#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <utility>

#include "core/base/random.h"
#include "core/discrete/simulate.h"
#include "tests/support/matchers.h"

namespace fettle {
namespace {

using ::testing::ElementsAre;
using testing::IsRefused;
using testing::ValueOf;

ChanceRows Rows(const std::vector<std::vector<double>>& dense) {
  ChanceRows rows;
  for (const std::vector<double>& row : dense) {
    for (int i = 0; i < row.size(); ++i) {
      if (row[i] > 0) rows.Add(i, row[i]);
    }
    rows.EndRow();
  }
  return rows;
}

ChanceRows RandomRows(int count, int columns, Random& random) {
  std::vector dense(count, std::vector<double>(columns));
  for (std::vector<double>& row : dense) {
    for (const double share : {0.5, 0.3, 0.2}) row[random.Below(columns)] += share;
  }
  return Rows(dense);
}

DiscreteModel RandomModel(int states, Random& random) {
  DiscreteModel model = {.states = states, .discount = 0.8, .start = {{0, 0.25}, {1, 0.75}}};
  for (int i = 0; i < 2; ++i) {
    model.actions.push_back({.to = RandomRows(states, states, random), .inspections = {0, 1}});
    model.inspections.push_back({.result_count = 3, .shows = RandomRows(states, 3, random)});
    for (int state = 0; state < states; ++state) {
      model.actions[i].costs.push_back(random.Below(10));
      model.inspections[i].costs.push_back(random.Below(3));
    }
  }
  for (int state = 0; state < states; ++state) model.observed.push_back(random.Below(2));
  return model;
}

struct Event {
  int action;
  DiscreteNews news;
};

// Adds to `ends` the chance of each path from `state` that shows the events.
void SumPaths(const DiscreteModel& model, int state, double chance, std::span<const Event> events,
              std::map<int, double>& ends) {
  if (events.empty()) {
    ends[state] += chance;
    return;
  }
  const auto& [action, news] = events.front();
  for (const Chance& next : model.actions[action].to[state]) {
    for (const Chance& seen : model.inspections[*news.inspection].shows[next.index]) {
      if (seen.index != news.result || model.observed[next.index] != news.observed) continue;
      SumPaths(model, next.index, chance * next.weight * seen.weight, events.subspan(1), ends);
    }
  }
}

TEST(DiscreteFilter, AgreesWithTheSumOverPaths) {
  for (int seed = 0; seed < 60; ++seed) {
    Random random(seed);
    const DiscreteModel model = RandomModel(seed % 2 == 0 ? 5 : 400, random);
    DiscreteBelief belief = {model.start};
    int state = DrawIndex(model.start, random);
    std::vector<Event> events;
    for (int step = 0; step < 5; ++step) {
      const int action = random.Below(2);
      const int inspection = random.Below(2);
      state = DrawIndex(model.actions[action].to[state], random);
      const int result = DrawIndex(model.inspections[inspection].shows[state], random);
      events.push_back({action, {inspection, result, model.observed[state]}});
      belief = ValueOf(UpdateBelief(model, belief, action, events.back().news)).belief;
    }
    std::map<int, double> ends;
    for (const Chance& first : model.start)
      SumPaths(model, first.index, first.weight, events, ends);
    double total = 0;
    for (const auto& [end, chance] : ends) total += chance;
    ASSERT_EQ(belief.chances.size(), ends.size()) << seed;
    for (const Chance& own : belief.chances)
      EXPECT_NEAR(own.weight, ends[own.index] / total, 1e-13);
    EXPECT_EQ(belief.step, 5);
  }
}

// Patching is not allowed in the last state, and no state shows the last result.
DiscreteModel Ladder() {
  return {
      .states = 3,
      .state_names = {"good", "worn", "bad"},
      .actions = {{"run", Rows({{0.5, 0.5}, {0, 0.5, 0.5}, {0, 0, 1}})},
                  {"patch", Rows({{1}, {1}, {}})}},
      .inspections = {{.result_count = 4, .shows = Rows({{1 - 1e-7, 1e-7}, {0, 1}, {0, 0, 1}})}}};
}

TEST(DiscreteFilter, BelievesNewsThatHadNoChance) {
  const auto after = [](int action, int result) {
    const DiscreteUpdate update = ValueOf(UpdateBelief(Ladder(), {{{0, 1}}}, action, {0, result}));
    return std::pair(update.surprise, update.belief.chances);
  };
  using Chances = std::vector<Chance>;
  EXPECT_EQ(after(0, 0), std::pair(false, Chances{{0, 1}}));
  EXPECT_EQ(after(0, 2), std::pair(true, Chances{{2, 1}}));
  EXPECT_EQ(after(1, 1), std::pair(true, Chances{{0, 1}}));
  EXPECT_EQ(after(1, 2), std::pair(true, Chances{{2, 1}}));
  EXPECT_EQ(after(0, 3), std::pair(true, Chances{{0, 0.5}, {1, 0.5}}));
}

TEST(DiscreteFilter, TakingAnActionShowsThatItWasAllowed) {
  EXPECT_THAT(ValueOf(UpdateBelief(Ladder(), {{{1, 0.1}, {2, 0.9}}}, 1, {})).belief.chances,
              ElementsAre(Chance{0, 1}));
  EXPECT_THAT(UpdateBelief(Ladder(), {{{2, 1}}}, 1, {}),
              IsRefused("'patch' is not allowed in 'bad'"));
}

// Takes the action that is named by what is observed, and claims nothing.
class ReflexPolicy final : public DiscretePolicy {
 public:
  explicit ReflexPolicy(DiscreteModel model) : model_(std::move(model)) {}

  const DiscreteModel& model() const override { return model_; }
  absl::StatusOr<DiscreteAdvice> Query(const DiscreteBelief&) const override {
    return absl::InternalError("a simulation must not ask for values");
  }
  Step Choose(const DiscreteBelief& belief) const override {
    return {model_.observed[belief.chances.front().index], 1};
  }
  std::size_t PlanAt(const DiscreteBelief&) const override { return 0; }
  void ForEachPlan(int, const std::function<void(const DiscretePlan&)>&) const override {}
  std::size_t bytes() const override { return 0; }

  // Under this policy the state is a Markov chain.
  double Value() const {
    std::vector<double> values(model_.states);
    for (int step = 0; step < model_.horizon.value_or(200); ++step) {
      const std::vector<double> later = values;
      for (int state = 0; state < model_.states; ++state) {
        const DiscreteAction& action = model_.actions[model_.observed[state]];
        values[state] = action.costs[state] + model_.inspections[1].costs[state];
        for (const Chance& next : action.to[state]) {
          values[state] += model_.discount * next.weight * later[next.index];
        }
      }
    }
    const double cost = 0.25 * values[0] + 0.75 * values[1];
    return model_.in_rewards ? -cost : cost;
  }

 private:
  DiscreteModel model_;
};

TEST(DiscreteSimulate, FindsTheValueOfAChain) {
  for (int seed = 0; seed < 8; ++seed) {
    Random random(seed);
    DiscreteModel model = RandomModel(4, random);
    if (seed % 2 == 1) model.horizon = seed;
    model.in_rewards = seed % 3 == 0;
    const ReflexPolicy policy(model);
    const Simulation run = ValueOf(Simulate(policy, {.episodes = 1000}, {}, {}));
    EXPECT_NEAR(run.mean, policy.Value(), 4 * run.standard_error + 1e-8) << seed;
    EXPECT_LT(run.standard_error, 0.03 * std::abs(policy.Value()));
  }
}

TEST(DiscreteSimulate, DependsOnNeitherThreadsNorMemory) {
  Random random(3);
  const ReflexPolicy policy(RandomModel(6, random));
  WorkerPool roomy({.threads = 3});
  WorkerPool tight({.threads = 1, .memory_bytes = 5'000});
  const auto run = [&](WorkerPool& pool) {
    return ValueOf(Simulate(policy, {.episodes = 200, .limits = {.pool = &pool}}, {}, {}));
  };
  const Simulation forgetful = run(tight);
  EXPECT_EQ(forgetful.episodes, 200);
  EXPECT_EQ(forgetful.mean, run(roomy).mean);
}

}  // namespace
}  // namespace fettle
