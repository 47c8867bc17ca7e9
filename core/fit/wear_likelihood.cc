#include "core/fit/wear_likelihood.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/fit/log_product.h"
#include "core/gaussian/normal.h"

namespace fettle::fit {

WearLikelihood::WearLikelihood(const Lives& lives, double least_variance, Budget& budget)
    : lives_(lives),
      least_variance_(least_variance),
      budget_(budget),
      batches_(lives),
      straightened_(lives.reading_count()),
      products_(lives.size()) {}

void WearLikelihood::StraightenAt(const Wear& wear) {
  if (wear.reference == 0) return;
  anchors_.resize(lives_.reading_count());
  batches_.Run(budget_, [&](int /*batch*/, int first, int end) {
    for (const Life& life : lives_.all().subspan(first, end - first)) {
      Track track(wear, life);
      for (int i = life.first; i < life.first + life.count && !SpentAt(i, budget_); ++i) {
        const Reading& reading = lives_.readings()[i];
        const Track::Seen seen =
            wear.gauge_sd > 0 ? track.See(reading) : Track::Seen{.condition = reading.value};
        // The tangent misses the curve by a third of this on average. The rest is because the
        // anchor, and so the reading's weight, moves with its error.
        const double bias = 1.5 * wear.exponent * seen.variance / seen.condition;
        anchors_[i] = {.log = std::log(seen.condition / wear.reference),
                       .inverse = 1 / seen.condition,
                       .reading = reading.value - std::clamp(bias, -wear.gauge_sd, wear.gauge_sd)};
      }
    }
  });
  anchor_logs_ = 0;
  for (const Life& life : lives_.all()) {
    for (int i = life.age_known ? 0 : 1; i < life.count; ++i) {
      anchor_logs_ += anchors_[life.first + i].log;
    }
  }
  whitened_for_.reset();
}

void WearLikelihood::Straighten(const Wear& wear) {
  if (anchors_.empty()) StraightenAt({.start = wear.start, .reference = wear.reference});
  log_slopes_ = -wear.exponent * anchor_logs_;
  batches_.Run(budget_, [&](int /*batch*/, int first, int end) {
    const Life& last = lives_.all()[end - 1];
    for (int i = lives_.all()[first].first; i < last.first + last.count; ++i) {
      if (wear.reference == 0) {
        straightened_[i] = {.value = lives_.readings()[i].value, .slope_squared = 1};
        continue;
      }
      if (SpentAt(i, budget_)) return;
      const double linear = wear.LinearOfLog(anchors_[i].log);
      // The slope times the condition, without another power.
      const double stretch = wear.reference + (1 - wear.exponent) * (linear - wear.reference);
      const double slope = stretch * anchors_[i].inverse;
      straightened_[i] = {.value = linear + slope * anchors_[i].reading - stretch,
                          .slope_squared = slope * slope};
    }
  });
}

WearLikelihood::Products WearLikelihood::Whiten(const Life& life, const Wear& wear) const {
  const std::span<const Reading> readings = lives_.of(life);
  const Straightened* points = &straightened_[life.first];
  const double gauge = wear.gauge_sd * wear.gauge_sd + least_variance_;
  const double diffusion = wear.diffusion * wear.diffusion;

  Products sums;
  const double span = readings.back().age - readings.front().age;
  if (span > 0.01 * readings.back().age) {
    sums.line_rate = (points[life.count - 1].value - points[0].value) / span;
  }
  sums.line_start = points[0].value - sums.line_rate * readings.front().age;

  // What the filter has yet to explain of each of the three columns.
  double one = 1;
  double age = 0;
  double residual = 0;
  double variance = 0;
  double last_age = 0;
  double last_value = sums.line_start;
  int first = 0;
  if (!life.age_known) {  // Its first reading only says where it is.
    one = 0;
    variance = gauge * points[0].slope_squared;
    last_age = readings.front().age;
    last_value = points[0].value;
    first = 1;
  }
  LogProduct variances;
  for (int i = first; i < life.count && !SpentAt(i, budget_); ++i) {
    const double gap = readings[i].age - last_age;
    age += gap;
    residual += points[i].value - last_value - sums.line_rate * gap;
    variance += diffusion * gap;
    const double noise = gauge * points[i].slope_squared;
    const double weight = 1 / (variance + noise);
    variances.Multiply(variance + noise);
    sums.one_one += weight * one * one;
    sums.one_age += weight * one * age;
    sums.age_age += weight * age * age;
    sums.one_residual += weight * one * residual;
    sums.age_residual += weight * age * residual;
    sums.loss += weight * residual * residual;
    const double kept = noise * weight;
    one = one < 1e-40 ? 0 : one * kept;  // Denormal numbers are slow.
    age *= kept;
    residual *= kept;
    variance *= kept;
    last_age = readings[i].age;
    last_value = points[i].value;
  }
  sums.loss += variances.log() + 2 * kLogRootTwoPi * (life.count - first);
  return sums;
}

MeanSurface WearLikelihood::Around(const Wear& wear) {
  const bool straight = whitened_for_ && whitened_for_->exponent == wear.exponent;
  const bool white = straight && whitened_for_->diffusion == wear.diffusion &&
                     whitened_for_->gauge_sd == wear.gauge_sd;
  if (!straight) Straighten(wear);
  whitened_for_ = wear;

  const double start = wear.Linear(wear.start);
  const double start_variance = wear.start_sd * wear.start_sd;
  const double rate_variance = wear.rate_sd * wear.rate_sd;
  std::vector<MeanSurface> parts(batches_.size());
  batches_.Run(budget_, [&](int batch, int first, int end) {
    MeanSurface part;
    LogProduct determinants;
    for (int i = first; i < end; ++i) {
      if (!white) products_[i] = Whiten(lives_.all()[i], wear);
      // With A and h the products and D the two variances, `pull` is (I + AD)^-1 h, and the
      // information is (I + AD)^-1 A.
      const Products& p = products_[i];
      const double own = std::max(0.0, p.one_one * p.age_age - p.one_age * p.one_age);
      const double determinant = 1 + p.one_one * start_variance + p.age_age * rate_variance +
                                 own * start_variance * rate_variance;
      determinants.Multiply(determinant);
      const double inverse = 1 / determinant;
      const double cross = p.age_age * p.one_residual - p.one_age * p.age_residual;
      const double start_pull = inverse * (p.one_residual + rate_variance * cross);
      const double rate_pull =
          inverse * (p.age_residual +
                     start_variance * (p.one_one * p.age_residual - p.one_age * p.one_residual));
      const MeanSurface life = {.loss = (p.loss - start_variance * p.one_residual * start_pull -
                                         rate_variance * p.age_residual * rate_pull) /
                                        2,
                                .score = {start_pull, rate_pull},
                                .start_information = inverse * (p.one_one + rate_variance * own),
                                .shared_information = inverse * p.one_age,
                                .rate_information = inverse * (p.age_age + start_variance * own)};
      part += life.MovedBy(start - p.line_start, wear.rate - p.line_rate);
    }
    part.loss += determinants.log() / 2;
    parts[batch] = part;
  });

  MeanSurface surface = {.loss = -log_slopes_};
  for (const MeanSurface& part : parts) surface += part;
  if (budget_.Spent()) surface.loss = std::numeric_limits<double>::quiet_NaN();
  return surface;
}

}  // namespace fettle::fit
