// The product of a banded matrix and a vector, on the widest instructions the CPU has.

#pragma once

#include <cstddef>
#include <span>

namespace fettle::abstraction {

inline constexpr int kBandBlock = 8;

// One row of the matrix.
struct Band {
  std::size_t first_weight;
  int first_input;
  int length;  // A multiple of `kBandBlock`.
};

// Writes each row's product, plus `offset`, to every `stride`th place of `output`.
void MultiplyBands(std::span<const Band> bands, const double* weights, const double* input,
                   double offset, double* output, std::size_t stride);

}  // namespace fettle::abstraction
