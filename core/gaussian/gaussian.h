// Weighted Gaussians of up to six variables, and mixtures of them.
//
// Entries past `size` are 0. Covariances are symmetric and may be singular.

#pragma once

#include <array>
#include <vector>

namespace fettle {

inline constexpr int kMaxVariables = 6;

using Vector = std::array<double, kMaxVariables>;
using Matrix = std::array<Vector, kMaxVariables>;  // By rows.

inline constexpr Matrix kIdentity = [] {
  Matrix identity{};
  for (int i = 0; i < kMaxVariables; ++i) identity[i][i] = 1;
  return identity;
}();

inline double Dot(const Vector& a, const Vector& b) {
  double sum = 0;
  for (int i = 0; i < kMaxVariables; ++i) sum += a[i] * b[i];
  return sum;
}

struct Gaussian {
  int size = 0;
  double weight = 1;
  Vector mean{};
  Matrix covariance{};
};

using Mixture = std::vector<Gaussian>;

inline Vector Scaled(Vector vector, double factor) {
  for (double& entry : vector) entry *= factor;
  return vector;
}

// `base + factor * step`.
inline Vector Moved(Vector base, double factor, const Vector& step) {
  for (int i = 0; i < kMaxVariables; ++i) base[i] += factor * step[i];
  return base;
}

// The covariance of each variable with `direction` . s.
inline Vector CovarianceWith(const Gaussian& gaussian, const Vector& direction) {
  Vector result{};
  for (int i = 0; i < gaussian.size; ++i) result[i] = Dot(gaussian.covariance[i], direction);
  return result;
}

// The one Gaussian with the weight, mean and covariance of both.
Gaussian Merge(const Gaussian& a, const Gaussian& b);

// The one Gaussian with the weight, mean and covariance of a mixture that is not empty.
Gaussian Moments(const Mixture& mixture);

// Scales the weights to a sum of 1.
void Normalise(Mixture& mixture);

// Whether all numbers are finite, and the mean small enough to be squared.
bool IsFinite(const Gaussian& gaussian);

// Takes in news of one scalar, whose regression coefficients on the variables are `gain`: the
// scalar's mean has moved by `shift`, and its variance by `variance_change`. Every update of the
// filter has this form, the Kalman filter's included.
void ShiftAlong(const Vector& gain, double shift, double variance_change, Gaussian& gaussian);

}  // namespace fettle
