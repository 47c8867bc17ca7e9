#include "core/gaussian/gaussian.h"

#include <algorithm>
#include <cmath>

namespace fettle {

Gaussian Merge(const Gaussian& a, const Gaussian& b) {
  Gaussian merged = {.size = a.size, .weight = a.weight + b.weight};
  const double share = merged.weight > 0 ? b.weight / merged.weight : 0;
  for (int i = 0; i < a.size; ++i) {
    const double gap = b.mean[i] - a.mean[i];
    merged.mean[i] = a.mean[i] + share * gap;
    for (int j = 0; j <= i; ++j) {
      merged.covariance[i][j] = merged.covariance[j][i] =
          a.covariance[i][j] + share * (b.covariance[i][j] - a.covariance[i][j]) +
          share * (1 - share) * gap * (b.mean[j] - a.mean[j]);
    }
  }
  return merged;
}

Gaussian Moments(const Mixture& mixture) {
  Gaussian merged = mixture.front();
  for (std::size_t i = 1; i < mixture.size(); ++i) merged = Merge(merged, mixture[i]);
  return merged;
}

void Normalise(Mixture& mixture) {
  double total = 0;
  for (const Gaussian& component : mixture) total += component.weight;
  for (Gaussian& component : mixture) component.weight /= total;
}

bool IsFinite(const Gaussian& gaussian) {
  double sum = gaussian.weight;
  for (int i = 0; i < gaussian.size; ++i) {
    sum += gaussian.mean[i] * gaussian.mean[i];
    for (int j = 0; j < gaussian.size; ++j) sum += std::abs(gaussian.covariance[i][j]);
  }
  return std::isfinite(sum);
}

void ShiftAlong(const Vector& gain, double shift, double variance_change, Gaussian& gaussian) {
  // What is left of a variance after an exact reading is rounding error, of either sign.
  constexpr double kCancellation = 1e-14;
  Matrix& covariance = gaussian.covariance;
  for (int i = 0; i < gaussian.size; ++i) {
    gaussian.mean[i] += gain[i] * shift;
    const double variance = covariance[i][i] + variance_change * gain[i] * gain[i];
    covariance[i][i] = variance <= kCancellation * covariance[i][i] ? 0 : variance;
    for (int j = 0; j < i; ++j) {
      const double limit = std::sqrt(covariance[i][i]) * std::sqrt(covariance[j][j]);
      covariance[i][j] = covariance[j][i] =
          std::clamp(covariance[i][j] + variance_change * gain[i] * gain[j], -limit, limit);
    }
  }
}

}  // namespace fettle
