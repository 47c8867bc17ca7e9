// The likelihood of measured wear, in time linear in the readings.
//
// Given a life's start and rate, its readings are a Wiener process plus noise, which a scalar
// Kalman filter whitens. That leaves a quadratic in the start and the rate, so their spread over
// the fleet is integrated in closed form, without another pass over the readings.

#pragma once

#include <array>
#include <optional>
#include <vector>

#include "core/fit/lives.h"
#include "core/fit/wear.h"

namespace fettle::fit {

// Minus the log-likelihood, as the quadratic that it is in two changes: 0 of the start on the
// linear scale, and 1 of the rate.
struct MeanSurface {
  double loss = 0;
  std::array<double, 2> score{};  // Minus the gradient.
  double start_information = 0;
  double shared_information = 0;
  double rate_information = 0;

  // The same surface around another point.
  MeanSurface MovedBy(double start, double rate) const {
    MeanSurface moved = *this;
    moved.score[0] -= start_information * start + shared_information * rate;
    moved.score[1] -= shared_information * start + rate_information * rate;
    moved.loss -= (start * (score[0] + moved.score[0]) + rate * (score[1] + moved.score[1])) / 2;
    return moved;
  }

  void operator+=(const MeanSurface& other) {
    loss += other.loss;
    score[0] += other.score[0];
    score[1] += other.score[1];
    start_information += other.start_information;
    shared_information += other.shared_information;
    rate_information += other.rate_information;
  }
};

// Not thread-safe. The lives and the budget must outlive it.
class WearLikelihood {
 public:
  // `least_variance` is added to the gauge's, so that no reading is infinitely likely.
  WearLikelihood(const Lives& lives, double least_variance, Budget& budget);

  // Quickest if the exponent, the diffusion and the gauge are those of the last call. The loss is
  // NaN once the budget is spent.
  MeanSurface Around(const Wear& wear);

  // Under a power law the gauge's error is not normal on the linear scale, which is therefore taken
  // as straight near each reading. This moves those points from the readings to the likeliest
  // conditions under `wear`, which makes it Laplace's approximation.
  void StraightenAt(const Wear& wear);

  // The mean over the readings of the logarithm of the scale's slope, at the last call.
  double mean_log_slope() const { return log_slopes_ / lives_.reading_count(); }

 private:
  // The whitened products of 1, the age and the residual from a line of the life's own. Taking that
  // line out first keeps the sums from cancelling.
  struct Products {
    double line_start = 0;
    double line_rate = 0;
    double one_one = 0;
    double one_age = 0;
    double age_age = 0;
    double one_residual = 0;
    double age_residual = 0;
    double loss = 0;  // Twice the loss of the residual alone.
  };
  struct Straightened {
    double value;
    double slope_squared;
  };
  struct Anchor {
    double log;      // Of the condition over the reference.
    double inverse;  // Of the condition.
    double reading;  // Less the bias of straightening there.
  };

  void Straighten(const Wear& wear);
  Products Whiten(const Life& life, const Wear& wear) const;

  const Lives& lives_;
  double least_variance_;
  Budget& budget_;
  Batches batches_;
  std::vector<Anchor> anchors_;
  double anchor_logs_ = 0;  // Summed over the readings that have a density.
  std::vector<Straightened> straightened_;
  double log_slopes_ = 0;
  std::vector<Products> products_;
  std::optional<Wear> whitened_for_;
};

}  // namespace fettle::fit
