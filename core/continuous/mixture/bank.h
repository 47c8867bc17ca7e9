// Many components, laid out so that all are integrated against a Gaussian at once.

#pragma once

#include <span>
#include <vector>

#include "core/continuous/mixture/component.h"
#include "core/continuous/mixture/kernels.h"

namespace fettle::mixture {

// Immutable and thread-safe. It is quickest when components of one rank are neighbours.
//
// Past the probes that they were fitted at, sums of components fall away to their constant, and a
// ruined asset would look new. So a Gaussian is first moved into `domain` and narrowed to fit it.
class Bank {
 public:
  Bank() = default;
  Bank(std::span<const Component> components, const Range& domain);

  // The length of every array below: the number of components, padded with constants.
  int size() const { return static_cast<int>(blocks_.size()) * kBlock; }
  std::size_t bytes() const { return blocks_.size() * sizeof(ComponentBlock); }

  // Each component's mass: its integral against the Gaussians, with their weights.
  void FindMasses(std::span<const Gaussian> mixture, float* masses) const;

  // See `TiltReading`.
  void Tilt(const Gaussian& gaussian, const Vector& covariance, float* means,
            float* inverse_sds) const;

 private:
  Vector FindScales(const Gaussian& gaussian) const;
  // Floats suffice once each variable is measured from the domain's middle, in its widths.
  FloatGaussian ToFloats(const Gaussian& gaussian) const;

  Range domain_;
  std::vector<ComponentBlock> blocks_;
};

}  // namespace fettle::mixture
