#include "core/continuous/mixture/bank.h"

#include <algorithm>
#include <cmath>

namespace fettle::mixture {
namespace {

constexpr double kWidestSd = 0.5;  // In widths of the domain.

}  // namespace

Bank::Bank(std::span<const Component> components, const Range& domain)
    : domain_(domain), blocks_(WholeBlocks(static_cast<int>(components.size())) / kBlock) {
  const Vector middle = Scaled(Moved(domain.min, 1, domain.max), 0.5);
  for (std::size_t k = 0; k < components.size(); ++k) {
    const Component& component = components[k];
    ComponentBlock& block = blocks_[k / kBlock];
    block.rank = std::max(block.rank, component.rank);
    for (int r = 0; r < component.rank; ++r) {
      for (int i = 0; i < domain.size; ++i) {
        block.rows[r][i][k % kBlock] = static_cast<float>(component.rows[r][i] * domain.width(i));
      }
      block.centres[r][k % kBlock] =
          static_cast<float>(component.centres[r] - Dot(component.rows[r], middle));
    }
  }
}

Vector Bank::FindScales(const Gaussian& gaussian) const {
  Vector scales{};
  for (int i = 0; i < domain_.size; ++i) {
    scales[i] = 1 / std::max(domain_.width(i), std::sqrt(gaussian.covariance[i][i]) / kWidestSd);
  }
  return scales;
}

FloatGaussian Bank::ToFloats(const Gaussian& gaussian) const {
  const Vector scales = FindScales(gaussian);
  FloatGaussian floats = {.size = domain_.size, .weight = static_cast<float>(gaussian.weight)};
  for (int i = 0; i < domain_.size; ++i) {
    const double share = (gaussian.mean[i] - domain_.min[i]) / domain_.width(i);
    floats.mean[i] = static_cast<float>(std::clamp(share, 0.0, 1.0) - 0.5);
    for (int j = 0; j < domain_.size; ++j) {
      floats.covariance[i][j] =
          static_cast<float>(gaussian.covariance[i][j] * scales[i] * scales[j]);
    }
  }
  return floats;
}

void Bank::FindMasses(std::span<const Gaussian> mixture, float* masses) const {
  std::fill_n(masses, size(), 0.0F);
  for (const Gaussian& gaussian : mixture) AddMasses(blocks_, ToFloats(gaussian), masses);
}

void Bank::Tilt(const Gaussian& gaussian, const Vector& covariance, float* means,
                float* inverse_sds) const {
  const Vector scales = FindScales(gaussian);
  FloatGaussian::Row scaled{};
  for (int i = 0; i < domain_.size; ++i) scaled[i] = static_cast<float>(covariance[i] * scales[i]);
  TiltReading(blocks_, ToFloats(gaussian), scaled, means, inverse_sds);
}

}  // namespace fettle::mixture
