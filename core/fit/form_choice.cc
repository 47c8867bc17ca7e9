#include "core/fit/form_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/fit/wear_intervals.h"
#include "core/gaussian/normal.h"

namespace fettle::fit {
namespace {

constexpr int kLeastLives = 3;
constexpr int kMostFolds = 20;

// What a power law must gain, summed over the lives: luck gives about the same whatever their
// number. A random rate has no such bar, since a drift that is wrong understates the risk.
constexpr double kPowerLawMargin = 1;
// With too few lives to leave one out: the gain in log-likelihood that luck gives once in 1,000.
constexpr double kPowerLawEvidence = 5.41;

struct Marks {
  double score = 0;  // Each life's mean, summed.
  double overrun = 0;
  int covered = 0;
  int forecasts = 0;
  int lives = 0;
};

// Forecasts a life's middle and last readings from its start, and its last from a quarter and from
// half of the way.
void Mark(const Wear& wear, const Life& life, std::span<const Reading> readings, Marks& marks) {
  const int first = life.age_known ? 0 : 1;
  const int count = life.count - first;
  if (count == 0) return;
  const int last = life.count - 1;
  std::vector<std::pair<int, int>> trials = {{first, first + (count - 1) / 2},
                                             {first, last},
                                             {first + count / 4, last},
                                             {first + count / 2, last}};
  trials.erase(std::unique(trials.begin(), trials.end()), trials.end());

  Track track(wear, life);
  int seen = 0;
  for (const auto& [known, target] : trials) {
    while (seen < known) track.See(readings[seen++]);
    const Track::Seen forecast = Track(track).See(readings[target]);
    marks.score += forecast.log_density / static_cast<double>(trials.size());
    marks.covered += std::abs(forecast.error) <= NormalQuantile(0.95) ? 1 : 0;
    ++marks.forecasts;
    if (std::pair(known, target) == trials.back()) {
      // Capped, so that one odd life cannot speak for all.
      marks.overrun += std::clamp(wear.rate < 0 ? -forecast.error : forecast.error, -2.0, 2.0);
    }
  }
  ++marks.lives;
}

bool AreScored(std::span<const FormScore> scores) {
  return std::ranges::all_of(scores, [](const FormScore& score) { return score.skipped.empty(); });
}

}  // namespace

std::string Obstacle(const Lives& lives, const Givens& givens) {
  if (givens.form != Form::kPowerLaw) return "";
  if (givens.start.value_or(0) < 0) return "a power law cannot start below 0";
  const Reading least = std::ranges::min(lives.readings(), {}, &Reading::value);
  if (least.value > 0) return "";
  return fmt::format("a power law needs readings above 0, and line {} has {}", least.line,
                     least.value);
}

FormScore ScoreForm(const Lives& lives, const Givens& givens, Budget& budget) {
  WearSearch whole(lives, givens, std::nullopt, budget);
  const Candidate best = whole.FindLikeliest();
  FormScore result = {.form = givens.form, .wear = best.wear, .log_likelihood = -best.loss};
  if (lives.size() < kLeastLives) {
    result.skipped = fmt::format("leaving a life out takes at least {}", kLeastLives);
    return result;
  }

  const int folds = lives.size() <= kMostFolds ? lives.size() : kMostFolds / 2;
  std::vector<Marks> marks(folds);
  budget.ParallelFor(folds, [&](int fold) {
    if (budget.Spent()) return;
    Lives kept;
    for (int i = 0; i < lives.size(); ++i) {
      if (i % folds != fold) kept.Add(lives.all()[i], lives.of(lives.all()[i]));
    }
    Givens known = givens;
    if (std::ranges::none_of(kept.all(), &Life::age_known)) known.start = best.wear.start;
    WearSearch search(kept, known, best.wear, budget);
    search.MeasureCurvature(best.wear);
    const Candidate fitted =
        search.Improve(best.wear, Criterion::kRestricted, search.all_axes(), 1e-4);
    for (int i = fold; i < lives.size(); i += folds) {
      const Life& life = lives.all()[i];
      Mark(Widen(search, fitted, lives.of(life).back().age), life, lives.of(life), marks[fold]);
    }
  });

  for (const Marks& fold : marks) {
    result.score += fold.score;
    result.coverage += fold.covered;
    result.overrun += fold.overrun;
    result.forecasts += fold.forecasts;
    result.lives += fold.lives;
  }
  result.score /= result.lives;
  result.overrun /= result.lives;
  result.coverage /= result.forecasts;
  if (std::isfinite(result.score)) return result;
  return {.form = result.form,
          .skipped = "it cannot be fitted with some lives left out",
          .wear = result.wear,
          .log_likelihood = result.log_likelihood};
}

std::string Misfit(const FormScore& score) {
  if (!score.skipped.empty()) return "";
  // A life's forecasts fail together, so luck goes by the lives. Many lives show up faults that are
  // too small to matter, hence the floors.
  const double luck = 1 / std::sqrt(score.lives);
  if (score.coverage < 0.9 - std::max(0.1, 0.9 * luck)) {
    return fmt::format("only {:.0f}% of its 90% forecasts of lives left out held",
                       100 * score.coverage);
  }
  if (score.overrun > std::max(1.0, 4 * luck)) {
    return fmt::format("lives left out wore further than it forecast, by {:.1f} sd on average",
                       score.overrun);
  }
  return "";
}

Form ChooseStraightForm(std::span<const FormScore> scores, int lives) {
  const bool varies = AreScored(scores.first(2)) ? scores[1].score > scores[0].score : lives > 1;
  return varies ? Form::kRandomRate : Form::kDrift;
}

Form ChooseForm(std::span<const FormScore> scores, int lives) {
  const FormScore& power = scores[2];
  const bool bends =
      AreScored(scores)
          ? (power.score - std::max(scores[0].score, scores[1].score)) * power.lives >
                kPowerLawMargin
          : power.wear && power.log_likelihood - scores[1].log_likelihood > kPowerLawEvidence;
  return bends ? Form::kPowerLaw : ChooseStraightForm(scores, lives);
}

}  // namespace fettle::fit
