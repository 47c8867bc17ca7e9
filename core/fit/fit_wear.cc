#include "core/fit/fit_wear.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/errors.h"
#include "core/fit/wear_intervals.h"
#include "core/gaussian/normal.h"

namespace fettle::fit {
namespace {

constexpr int kLeastReadings = 3;
// Squares of ratios of such sizes still fit in a double.
constexpr double kGreatestSize = 1e20;
// Of a forecast over a life, by the greatest spread of rates that the records allow.
constexpr double kHarmlessWidening = 1.5;

absl::Status CheckSizes(const Lives& lives, std::optional<double> start) {
  const auto [least, most] = std::ranges::minmax(lives.readings(), {}, &Reading::value);
  const double size =
      std::max({std::abs(least.value), std::abs(most.value), std::abs(start.value_or(0))});
  if (least.value == most.value) {
    return absl::InvalidArgumentError(
        fmt::format("every reading is {}, so there is no wear to fit", least.value));
  }
  const double age = lives.greatest_age();
  if (std::max(size, age) > kGreatestSize || size < 1 / kGreatestSize ||
      (age > 0 && age < 1 / kGreatestSize)) {
    return absl::InvalidArgumentError(
        "the values and the ages must be of a size from 1e-20 to 1e20; give them in other units");
  }
  return absl::OkStatus();
}

absl::Status CheckEnough(const Started& started) {
  const Lives& lives = started.lives;
  const int placed = static_cast<int>(std::ranges::count(lives.all(), false, &Life::age_known));
  if (lives.reading_count() - placed < kLeastReadings) {
    return absl::InvalidArgumentError(
        fmt::format("a fit needs at least {} readings besides those that say where units start, "
                    "and there are {}",
                    kLeastReadings, lives.reading_count() - placed));
  }
  const auto [first, last] = std::ranges::minmax(lives.readings(), {}, &Reading::age);
  if (last.age == 0) {
    return absl::InvalidArgumentError("no unit was read after its start, so no wear shows");
  }
  if (first.age == last.age && !started.start) {
    return FieldError("start", "is needed, since all readings are at one age");
  }
  return absl::OkStatus();
}

// An exact gauge cannot give two values for one condition.
absl::Status CheckExactGauge(const Started& started) {
  for (const Life& life : started.lives.all()) {
    std::optional<Reading> last;
    if (started.start && life.age_known) last = {.age = 0, .value = *started.start};
    for (const Reading& reading : started.lives.of(life)) {
      if (last && last->age == reading.age && last->value != reading.value) {
        return FieldError(
            "gauge_sd", fmt::format("cannot be 0, since line {} has {} for a unit that is {} then",
                                    reading.line, reading.value, last->value));
      }
      last = reading;
    }
  }
  return absl::OkStatus();
}

// Scores the forms on a sample, so that the choice takes no longer for large records.
absl::Status ScoreForms(const WearOptions& options, Givens givens, Budget& budget, WearFit& fit) {
  const Lives& lives = fit.started.lives;
  const bool all = lives.reading_count() <= kFewReadings;
  const Lives sample =
      all ? lives : lives.Sample(kFewReadings / 2, std::max(25, kFewReadings / 2 / lives.size()));
  for (const Form form : {Form::kDrift, Form::kRandomRate, Form::kPowerLaw}) {
    if (options.form.value_or(form) != form) continue;
    givens.form = form;
    const std::string obstacle = Obstacle(lives, givens);
    if (!obstacle.empty() && options.form) return FieldError("form", obstacle);
    // A sample may miss the few lives that show a start.
    const bool shows_start = givens.start || std::ranges::any_of(sample.all(), &Life::age_known);
    fit.scores.push_back(obstacle.empty() ? ScoreForm(shows_start ? sample : lives, givens, budget)
                                          : FormScore{.form = form, .skipped = obstacle});
    FETTLE_RETURN_IF_ERROR(CheckBudget(budget));
  }
  fit.form = options.form ? *options.form : ChooseForm(fit.scores, lives.size());
  return absl::OkStatus();
}

std::vector<WearEstimate> FindEstimates(WearSearch& search, const Optima& optima,
                                        double confidence) {
  const Givens& givens = search.givens();
  std::vector<WearEstimate> estimates;
  const auto add = [&](Parameter parameter, bool fixed) {
    Estimate estimate = {
        .value = optima.likeliest.wear.*parameter, .fixed = fixed, .identified = fixed};
    const bool searched = parameter == &Wear::rate || parameter == &Wear::start ||
                          std::ranges::count(search.axes(), parameter, &Axis::parameter) > 0;
    if (!fixed && searched) estimate = Profile(search, optima, parameter, confidence);
    estimates.push_back({estimate, parameter});
  };
  add(&Wear::rate, false);
  if (givens.form != Form::kDrift) add(&Wear::rate_sd, false);
  if (givens.form == Form::kPowerLaw) add(&Wear::exponent, false);
  add(&Wear::diffusion, false);
  add(&Wear::gauge_sd, givens.gauge_sd.has_value());
  add(&Wear::start, givens.start.has_value());
  if (!givens.start) add(&Wear::start_sd, false);
  return estimates;
}

// Sets which way is worse, and how long a life is.
absl::Status FaceLimit(std::optional<double> limit, double rate_error, WearFit& fit) {
  const Wear& wear = fit.wear;
  fit.rises = wear.rate >= 0;
  fit.life = fit.started.lives.greatest_age();
  if (!limit) return absl::OkStatus();
  if (*limit == wear.start) return FieldError("limit", "is where new units start");
  if (fit.rises != (*limit > wear.start)) {
    return FieldError(
        "limit",
        fit.estimates.front().identified
            ? fmt::format("{} is never reached, since the values {} from {:.4g}", *limit,
                          fit.rises ? "rise" : "fall", wear.start)
            : fmt::format("{} is never reached, since the values show no wear towards it from "
                          "{:.4g}; check the times, and that renewals are marked",
                          *limit, wear.start));
  }
  const double distance = wear.Linear(*limit) - wear.Linear(wear.start);
  if (!std::isfinite(distance)) return FieldError("limit", "must be above 0 under a power law");
  fit.life = std::abs(distance) / std::max(std::abs(wear.rate), rate_error);
  return absl::OkStatus();
}

std::vector<Outlier> FindOutliers(const Lives& lives, const Wear& wear, Budget& budget) {
  // Once in a thousand fits, luck gives one.
  const double bar = -NormalQuantile(0.0005 / lives.reading_count());
  const Batches batches(lives);
  std::vector<std::vector<Outlier>> found(batches.size());
  batches.Run(budget, [&](int batch, int first, int end) {
    for (const Life& life : lives.all().subspan(first, end - first)) {
      Track track(wear, life);
      for (int i = 0; i < life.count && !SpentAt(i, budget); ++i) {
        const double error = track.See(lives.of(life)[i]).error;
        if (std::abs(error) > bar) found[batch].push_back({lives.of(life)[i], error});
      }
    }
  });
  std::vector<Outlier> outliers;
  for (const auto& some : found) outliers.insert(outliers.end(), some.begin(), some.end());
  std::ranges::sort(outliers, {}, [](const Outlier& outlier) { return -std::abs(outlier.error); });
  return outliers;
}

Optima FindOptima(WearSearch& search) {
  const Candidate likeliest = search.FindLikeliest();
  const double tolerance = search.lives().reading_count() <= kFewReadings ? 1e-6 : 1e-3;
  return {.likeliest = likeliest,
          .restricted =
              search.Improve(likeliest.wear, Criterion::kRestricted, search.all_axes(), tolerance)};
}

// A spread that cannot be told from none may still be there.
double Plausible(const Estimate& sd) {
  return sd.identified ? sd.value : std::max(sd.value, sd.upper.value_or(0) / 2);
}

const FormScore& ScoreOfForm(const WearFit& fit) {
  return *std::ranges::find(fit.scores, fit.form, &FormScore::form);
}

// Fits `fit.form` to all the lives.
absl::Status FitForm(const WearOptions& options, Givens givens, Budget& budget, WearFit& fit) {
  givens.form = fit.form;
  WearSearch search(fit.started.lives, givens, ScoreOfForm(fit).wear, budget);
  const Optima optima = FindOptima(search);
  FETTLE_RETURN_IF_ERROR(CheckBudget(budget));
  if (!std::isfinite(optima.likeliest.loss + optima.restricted.loss)) {
    return absl::InvalidArgumentError("the readings are too few or too alike to be fitted");
  }
  // Luck may favour a power law on a sample, but all the readings then show that it is straight.
  if (!options.form && fit.form == Form::kPowerLaw) {
    const Estimate exponent = Profile(search, optima, &Wear::exponent, 0.95);
    if (exponent.lower.value_or(-1) < 0 && exponent.upper.value_or(1) > 0) {
      fit.form = ChooseStraightForm(fit.scores, fit.started.lives.size());
      return FitForm(options, givens, budget, fit);
    }
  }
  fit.wear = optima.likeliest.wear;
  fit.log_likelihood = -optima.likeliest.loss;
  fit.estimates = FindEstimates(search, optima, options.confidence);
  fit.outliers = FindOutliers(fit.started.lives, optima.restricted.wear, budget);
  FETTLE_RETURN_IF_ERROR(CheckBudget(budget));
  FETTLE_RETURN_IF_ERROR(FaceLimit(options.limit, std::sqrt(optima.restricted.rate_variance), fit));
  fit.widened = Widen(search, optima.restricted, fit.life);
  for (const WearEstimate& estimate : fit.estimates) {
    const Parameter sd = estimate.parameter;
    if (sd != &Wear::gauge_sd && sd != &Wear::diffusion && sd != &Wear::rate_sd) continue;
    fit.widened.*sd = std::max(fit.widened.*sd, Plausible(estimate));
  }
  return absl::OkStatus();
}

// A drift that is wrong understates the risk, so it stands only where the records rule out a spread
// of rates that would matter over a life. Its diffusion then takes what spread there may be, for
// the time past the records.
absl::Status DoubtDrift(const WearOptions& options, Givens givens, Budget& budget, WearFit& fit) {
  if (fit.started.lives.size() < 2) return absl::OkStatus();
  givens.form = Form::kRandomRate;
  WearSearch search(fit.started.lives, givens, fit.wear, budget);
  const Estimate rate_sd = Profile(search, FindOptima(search), &Wear::rate_sd, 0.95);
  const double sd = std::hypot(std::sqrt(fit.widened.VarianceAt(fit.life)), fit.widened.gauge_sd);
  if (!rate_sd.upper || std::hypot(sd, *rate_sd.upper * fit.life) > kHarmlessWidening * sd) {
    fit.form = Form::kRandomRate;
    fit.drift_in_doubt = true;
    return FitForm(options, givens, budget, fit);
  }
  const double unseen = std::max(0.0, fit.life - fit.started.lives.greatest_age());
  fit.widened.diffusion = std::hypot(fit.widened.diffusion, Plausible(rate_sd) * std::sqrt(unseen));
  return absl::OkStatus();
}

absl::Status RefuseMisfit(const WearFit& fit) {
  const std::string& obstacle = fit.scores.back().skipped;
  return absl::InvalidArgumentError(fmt::format(
      "no form of wear suits these records, so a model would misstate the risk. The best is {0}, "
      "and {1}{2}. Look for unlike units, unmarked repairs or a change of pace; --form {0} fits it "
      "all the same",
      NameOf(fit.form), fit.misfit, fit.scores.back().wear ? "" : fmt::format(" ({})", obstacle)));
}

}  // namespace

absl::StatusOr<WearFit> FitWear(const Lives& lives, const WearOptions& options, Budget& budget) {
  if (lives.size() == 0) return absl::InvalidArgumentError("there are no readings");
  FETTLE_RETURN_IF_ERROR(CheckSizes(lives, options.start));
  FETTLE_RETURN_IF_ERROR(CheckBudget(budget));
  WearFit fit = {.started = SettleStart(lives, options.start)};
  FETTLE_RETURN_IF_ERROR(CheckBudget(budget));
  FETTLE_RETURN_IF_ERROR(CheckEnough(fit.started));
  if (options.gauge_sd == 0) FETTLE_RETURN_IF_ERROR(CheckExactGauge(fit.started));

  const Givens givens = {.start = fit.started.start, .gauge_sd = options.gauge_sd};
  FETTLE_RETURN_IF_ERROR(ScoreForms(options, givens, budget, fit));
  FETTLE_RETURN_IF_ERROR(FitForm(options, givens, budget, fit));
  if (!options.form && fit.form == Form::kDrift) {
    FETTLE_RETURN_IF_ERROR(DoubtDrift(options, givens, budget, fit));
  }
  FETTLE_RETURN_IF_ERROR(CheckBudget(budget));
  fit.misfit = Misfit(ScoreOfForm(fit));
  if (!options.form && !fit.misfit.empty()) return RefuseMisfit(fit);
  return fit;
}

}  // namespace fettle::fit
