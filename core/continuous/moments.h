// What the model's functions come to under one Gaussian.

#pragma once

#include <algorithm>
#include <optional>

#include "core/continuous/model.h"
#include "core/gaussian/unscented.h"

namespace fettle {

// Finds the Gaussian's square root only if a function is not affine. Must not outlive the Gaussian.
class Lineariser {
 public:
  explicit Lineariser(const Gaussian& gaussian) : gaussian_(gaussian) {}

  // Exact for an affine function.
  Linearisation operator()(const StateFunction& function);

  // The function's variance, from its linearisation.
  double Variance(const Linearisation& line) const {
    return std::max(0.0, Dot(line.slope, CovarianceWith(gaussian_, line.slope))) + line.residual;
  }

  // The axis along which a split most reduces the linearisation's error.
  const Vector& CurvedAxis(const Linearisation& line) { return root().axes[line.most_curved_axis]; }

  // The axis along which a split most reduces the function's variance.
  Vector SteepAxis(const Linearisation& line);

 private:
  const SquareRoot& root();

  const Gaussian& gaussian_;
  std::optional<SquareRoot> root_;
};

Gaussian AsGaussian(const Landing& landing, int size);

// The chance of having failed, whatever the weight. Exact if `margin` is affine.
double FailureChance(const Failure& failure, const Gaussian& gaussian);

// The expected failure cost, whatever the weight. Exact if `margin` and `cost` are affine.
double ExpectedFailureCost(const Failure& failure, const Gaussian& gaussian);

// The failure cost that falls due at the belief's own step.
double ExpectedFailureCost(const ContinuousModel& model, const Belief& belief);

// The chance that it does.
double FailedChance(const ContinuousModel& model, const Belief& belief);

}  // namespace fettle
