#include "core/continuous/simulate.h"

#include <gtest/gtest.h>

#include <cmath>

#include "core/continuous/check.h"
#include "core/gaussian/normal.h"
#include "tests/core/support/example_specs.h"

namespace fettle {
namespace {

// Always takes the first action and inspection, and guesses nonsense of the future.
class IdlePolicy final : public ContinuousPolicy {
 public:
  using ContinuousPolicy::ContinuousPolicy;

  std::unique_ptr<Pilot> NewPilot() const override { return std::make_unique<IdlePilot>(); }
  std::size_t bytes() const override { return 0; }

 protected:
  void Appraise(const Belief& /*belief*/, std::vector<Choice>& choices) const override {
    choices.push_back({.value = 3});
  }

 private:
  class IdlePilot final : public Pilot {
    Choice Choose(const Belief& /*belief*/) override { return {.value = 3}; }
    double GuessCostToGo(const Vector& next, bool /*failed*/, const Observation& seen) override {
      return 2 * next[0] + std::sin(seen.reading);
    }
  };
};

// A random walk with drift, which pays for its square and for being past 1.
ContinuousSpec DriftSpec(std::optional<int> horizon) {
  return {.discount = 0.8,
          .horizon = horizon,
          .variables = {{"x", "-1", "2"}},
          .initial = {{"x", {"0.5", "0.3"}}},
          .cost = "x^2",
          .failure = {{.when = "x > 1", .cost = "2"}},
          .actions = {{.name = "drift", .next = {{"x", {"x + 0.1", "0.2"}}}}},
          .inspections = {{.name = "gauge", .cost = "0.5", .reads = "x", .sd = "1"}}};
}

double DriftCost(std::optional<int> horizon) {
  double total = 0;
  for (int step = 0; step < horizon.value_or(200); ++step) {
    const double mean = 0.5 + 0.1 * step;
    const double variance = 0.09 + 0.04 * step;
    total += std::pow(0.8, step) *
             (0.5 + mean * mean + variance + 2 * NormalCdf((mean - 1) / std::sqrt(variance)));
  }
  return total;
}

constexpr std::array<std::optional<int>, 3> kHorizons = {1, 4, std::nullopt};

TEST(Simulate, AgreesWithTheClosedFormOfARandomWalk) {
  for (const std::optional<int> horizon : kHorizons) {
    const Simulation found =
        Simulate(IdlePolicy(MustCompile(DriftSpec(horizon))), {.episodes = 8000}, {}, {}).value();
    EXPECT_EQ(found.episodes, 8000);
    EXPECT_LT(found.standard_error, 0.01 * found.mean);
    EXPECT_NEAR(found.mean, DriftCost(horizon), 3 * found.standard_error);
  }
}

TEST(Simulate, DependsOnTheSeedAndNotOnTheThreads) {
  const IdlePolicy policy(MustCompile(DriftSpec(5)));
  WorkerPool pool({.threads = 3});
  const auto mean = [&](std::uint64_t seed, int threads) {
    return Simulate(policy, {600, seed, {.threads = threads, .pool = &pool}}, {}, {}).value().mean;
  };
  EXPECT_EQ(mean(1, 1), mean(1, 3));
  EXPECT_NE(mean(1, 1), mean(2, 1));
}

TEST(Simulate, GivesTheEpisodesSoFarWhenCancelled) {
  std::stop_source stop;
  const auto cancel = [&](const Simulation& /*so_far*/) { stop.request_stop(); };
  const Simulation found = Simulate(IdlePolicy(MustCompile(DriftSpec(5))), {.episodes = 1'000'000},
                                    stop.get_token(), cancel)
                               .value();
  EXPECT_EQ(found.stop_reason, StopReason::kCancelled);
  EXPECT_LT(found.episodes, 1'000'000);
}

TEST(Measure, IsUnbiasedWhateverThePolicyGuesses) {
  for (const std::optional<int> horizon : kHorizons) {
    Budget budget({}, {});
    const auto sharp = [](const Measurement& so_far) {
      return so_far.standard_error < 0.01 * so_far.cost;
    };
    const Measurement found =
        Measure(IdlePolicy(MustCompile(DriftSpec(horizon))), 1, budget, sharp);
    EXPECT_NEAR(found.cost, DriftCost(horizon), 3 * found.standard_error);
  }
}

}  // namespace
}  // namespace fettle
