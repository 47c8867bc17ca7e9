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

}  // namespace fettle
