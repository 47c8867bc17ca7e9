#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "core/fit/chain_logits.h"
#include "core/fit/rating_order.h"
#include "tests/core/fit/simulated.h"

namespace fettle::fit {
namespace {

RatingFit Fit(const Lives& lives, const RatingOptions& options, int threads = 1) {
  Budget budget({.threads = threads}, {});
  return FitRatings(lives, options, budget).value();
}

// Sums over every path of the true rating, one tick at a time.
double ChanceOfRest(const Chain& chain, std::span<const Reading> readings, int tick, int rating) {
  if (readings.empty()) return 1;
  if (readings.front().age == tick) {
    return chain.shows[rating][static_cast<int>(readings.front().value)] *
           ChanceOfRest(chain, readings.subspan(1), tick, rating);
  }
  double chance = 0;
  for (int next = rating; next < std::ssize(chain.moves); ++next) {
    chance += chain.moves[rating][next] * ChanceOfRest(chain, readings, tick + 1, next);
  }
  return chance;
}

TEST(RatingLikelihood, IsTheSumOverAllPaths) {
  const Lives lives = Simulate(RatingStudy{Ladder(4, 0.3, 0.1), 6, 4, 1, 3}, 1);
  const Chain chain = ChainLogits(4, true, true).Guess(0.3);
  double expected = 0;
  for (const Life& life : lives.all()) {
    double chance = 0;
    for (int rating = 0; rating < 4; ++rating) {
      chance += chain.starts[life.renewed ? 1 : 0][rating] *
                ChanceOfRest(chain, lives.of(life), 0, rating);
    }
    expected += std::log(chance);
  }
  Budget budget({}, {});
  Chain derivatives;
  EXPECT_NEAR(RatingLikelihood(lives, 1, budget).Evaluate(chain, derivatives), expected, 1e-10);
}

TEST(RatingLikelihood, HasTheGradientThatDifferencesGive) {
  const Lives lives = Simulate(RatingStudy{Ladder(4, 0.0005, 0.1), 3, 600, 10, 30}, 2);
  Budget budget({}, {});
  const RatingLikelihood likelihood(lives, 1, budget);
  const ChainLogits logits(4, true, true);
  const Chain chain = logits.Guess(0.3);
  Chain derivatives;
  const double middle = likelihood.Evaluate(chain, derivatives);
  const Point gradient = logits.Gradient(chain, derivatives);
  for (int i = 0; i < logits.size(); ++i) {
    Point moved = logits.ToLogits(chain);
    moved[i] += 1e-6;
    EXPECT_NEAR((likelihood.Evaluate(logits.ToChain(moved), derivatives) - middle) / 1e-6,
                gradient[i], 2e-3);
  }
}

TEST(FitRatings, RecoversAChainFromUnevenGapsOnAnyNumberOfThreads) {
  const RatingStudy study = {Ladder(4, 0.02, 0.1), 3'000, 8, 10, 30};
  const Lives lives = Simulate(study, 3);
  const RatingFit fit = Fit(lives, {.ratings = 4, .step = 2});
  const Table moves = Power(study.truth.moves, 20);
  for (int i = 0; i < 4; ++i) {
    EXPECT_THAT(fit.chain.moves[i], testing::Pointwise(testing::DoubleNear(0.025), moves[i]));
    EXPECT_THAT(fit.chain.shows[i],
                testing::Pointwise(testing::DoubleNear(0.025), study.truth.shows[i]));
  }
  EXPECT_NEAR(fit.chain.starts[0][1], 0.3, 0.04);
  EXPECT_NEAR(fit.chain.starts[1][0], 1, 0.02);
  EXPECT_GT(fit.improvements, 0);
  EXPECT_EQ(Fit(lives, {.ratings = 4, .step = 2}, 2).log_likelihood, fit.log_likelihood);
}

TEST(FitRatings, TakesItsTickFromGapsThatShareAGrid) {
  // A finer tick would let a unit skip more ratings in a step than this chain can.
  const RatingFit fit = Fit(Simulate(RatingStudy{Ladder(4, 0.3, 0.05), 1'000, 6, 1, 3}, 7),
                            {.ratings = 4, .step = 2});
  EXPECT_THAT(fit.chain.moves[0],
              testing::Pointwise(testing::DoubleNear(0.025), {0.49, 0.42, 0.09, 0.0}));
  EXPECT_LT(fit.chain.moves[0][3], 0.005);
}

TEST(FitRatings, HasIntervalsThatCover) {
  const RatingCoverage erring = Coverage(RatingStudy{Ladder(4, 0.2, 0.08), 40, 12}, 25);
  EXPECT_NEAR(erring.moves, 0.94, 0.06);
  EXPECT_NEAR(erring.shows, 0.94, 0.06);
  EXPECT_NEAR(Coverage(RatingStudy{Ladder(4, 0.2, 0), 20, 12}, 50, true).moves, 0.95, 0.045);
}

TEST(FitRatings, CountsTheMovesOfReportsThatAreTrusted) {
  const Lives lives = Simulate(RatingStudy{Ladder(3, 0.2, 0), 300, 10}, 4);
  double stays = 0;
  double visits = 0;
  for (const Life& life : lives.all()) {
    for (int i = 1; i < life.count; ++i) {
      if (lives.of(life)[i - 1].value != 1) continue;
      ++visits;
      stays += lives.of(life)[i].value == 1 ? 1 : 0;
    }
  }
  const RatingFit fit = Fit(lives, {.ratings = 3, .trusts_reports = true});
  const double chance = stays / visits;
  EXPECT_FALSE(fit.errors);
  EXPECT_NEAR(fit.moves[1][1].value, chance, 1e-3);
  EXPECT_NEAR(*fit.moves[1][1].upper - *fit.moves[1][1].lower,
              2 * 1.96 * std::sqrt(chance * (1 - chance) / visits), 1e-3);
}

TEST(FitRatings, SaysThatARatingNeverReachedIsNotIdentified) {
  const RatingFit fit =
      Fit(Simulate(RatingStudy{Ladder(3, 0.2, 0.05), 100, 10}, 5), {.ratings = 5});
  EXPECT_TRUE(fit.moves[0][0].identified);
  EXPECT_FALSE(fit.moves[3][3].identified);
}

TEST(InferOrder, FindsTheOrderOfWordsAndTheDirectionOfNumbers) {
  const Lives ranked = Simulate(RatingStudy{Ladder(5, 0.25, 0.1), 60, 12}, 6);
  const auto labelled = [&](const std::vector<int>& labels) {
    Lives lives;
    for (const Life& life : ranked.all()) {
      std::vector<Reading> readings(ranked.of(life).begin(), ranked.of(life).end());
      for (Reading& reading : readings) reading.value = labels[static_cast<int>(reading.value)];
      lives.Add(life, readings);
    }
    return lives;
  };
  for (const auto& [labels, numbers] :
       {std::pair{std::vector{2, 0, 4, 1, 3}, false}, {{4, 3, 2, 1, 0}, true}}) {
    const RatingOrder order = InferOrder(labelled(labels), 5, numbers);
    EXPECT_EQ(order.best_first, labels);
    EXPECT_EQ(order.doubtful, -1);
  }
  EXPECT_GE(InferOrder(ranked, 6, false).doubtful, 0);
}

}  // namespace
}  // namespace fettle::fit
