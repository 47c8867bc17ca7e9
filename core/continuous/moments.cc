#include "core/continuous/moments.h"

#include <cmath>
#include <limits>

#include "core/gaussian/normal.h"

namespace fettle {
namespace {

// In sd of the margin.
constexpr double kOutOfReach = 9;
constexpr double kInDoubt = 3.5;

constexpr double kCurvedShare = 3e-3;
constexpr int kMaxSplits = 4;

// The expectation of `amount` where the asset has failed, and of 0 elsewhere.
double WeighFailure(const Failure& failure, const StateFunction& amount, const Gaussian& gaussian,
                    int splits_left) {
  Lineariser linearise(gaussian);
  const Linearisation margin = linearise(failure.margin);
  const double sd = std::sqrt(linearise.Variance(margin));
  if (sd == 0) return failure.Holds(gaussian.mean) ? linearise(amount).mean : 0;
  const double limit = -margin.mean / sd;
  if (!(limit < kOutOfReach)) return 0;
  // A curved limit, such as the larger of two wears, is followed piece by piece.
  if (splits_left > 0 && std::abs(limit) < kInDoubt && margin.residual > kCurvedShare * sd * sd) {
    double cost = 0;
    for (const Gaussian& part : Split(gaussian, linearise.CurvedAxis(margin))) {
      cost += part.weight / gaussian.weight * WeighFailure(failure, amount, part, splits_left - 1);
    }
    return cost;
  }
  if (const auto cost = amount.constant()) return *cost * NormalCdf(-limit);
  const TruncatedNormal tail = Truncate(limit, std::numeric_limits<double>::infinity());
  Gaussian failed = gaussian;
  ShiftAlong(Scaled(CovarianceWith(gaussian, margin.slope), 1 / sd), tail.mean, tail.variance - 1,
             failed);
  return std::exp(tail.log_mass) * Lineariser(failed)(amount).mean;
}

// The same, at the belief's own step.
double WeighFailure(const ContinuousModel& model, const StateFunction& amount,
                    const Belief& belief) {
  // After a move, silence says that an announced failure has not happened.
  const bool known = model.announces_failure() && (belief.failed || belief.step > 0);
  if (known && !belief.failed) return 0;
  double sum = 0;
  for (const Gaussian& component : belief.mixture) {
    sum += component.weight * (known ? Lineariser(component)(amount).mean
                                     : WeighFailure(*model.failure, amount, component, kMaxSplits));
  }
  return sum;
}

const StateFunction& One() {
  static const StateFunction one(Expression(1.0), Range());
  return one;
}

}  // namespace

const SquareRoot& Lineariser::root() {
  if (!root_) root_ = FindSquareRoot(gaussian_);
  return *root_;
}

Linearisation Lineariser::operator()(const StateFunction& function) {
  if (function.affine()) return {.mean = function(gaussian_.mean), .slope = function.shape().slope};
  return Linearise(function, gaussian_.mean, root());
}

Vector Lineariser::SteepAxis(const Linearisation& line) {
  const double explained = Variance(line) - line.residual;
  if (explained <= line.residual) return CurvedAxis(line);
  return Scaled(CovarianceWith(gaussian_, line.slope), 1 / std::sqrt(explained));
}

Gaussian AsGaussian(const Landing& landing, int size) {
  Gaussian gaussian = {.size = size, .mean = landing.mean};
  for (int i = 0; i < size; ++i) gaussian.covariance[i][i] = landing.sd[i] * landing.sd[i];
  return gaussian;
}

double FailureChance(const Failure& failure, const Gaussian& gaussian) {
  return WeighFailure(failure, One(), gaussian, kMaxSplits);
}

double ExpectedFailureCost(const Failure& failure, const Gaussian& gaussian) {
  return WeighFailure(failure, failure.cost, gaussian, kMaxSplits);
}

double ExpectedFailureCost(const ContinuousModel& model, const Belief& belief) {
  return model.failure ? WeighFailure(model, model.failure->cost, belief) : 0;
}

double FailedChance(const ContinuousModel& model, const Belief& belief) {
  return model.failure ? WeighFailure(model, One(), belief) : 0;
}

}  // namespace fettle
