// The inner loops that only the mixture backup needs, on the widest vectors that the processor has.
//
// Every length and stride is a multiple of `kBlock`. No pointer needs to be aligned.

#pragma once

#include <span>

#include "core/base/kernels.h"
#include "core/gaussian/gaussian.h"

namespace fettle::mixture {

// The most directions along which one component may vary.
inline constexpr int kMaxRank = 3;

// `kBlock` components exp(-|L s - m|^2 / 2), side by side. Unused rows of L and m are 0.
struct alignas(64) ComponentBlock {
  using Lanes = std::array<float, kBlock>;
  std::array<std::array<Lanes, kMaxVariables>, kMaxRank> rows{};
  std::array<Lanes, kMaxRank> centres{};
  int rank = 0;  // The highest in the block.
};

struct FloatGaussian {
  using Row = std::array<float, kMaxVariables>;
  int size = 0;
  float weight = 0;
  Row mean{};
  std::array<Row, kMaxVariables> covariance{};
};

// Adds each component's integral against the Gaussian to `masses`.
void AddMasses(std::span<const ComponentBlock> blocks, const FloatGaussian& gaussian,
               float* masses);

// Takes a standard normal reading with this covariance with the state, and writes the mean and the
// inverse sd that it has under the product of the Gaussian with each component.
void TiltReading(std::span<const ComponentBlock> blocks, const FloatGaussian& gaussian,
                 const FloatGaussian::Row& covariance, float* means, float* inverse_sds);

// Three arrays of one shape: masses, and the distribution of a reading under each.
struct TiltedMasses {
  const float* masses = nullptr;
  const float* means = nullptr;
  const float* inverse_sds = nullptr;
};

// In tables of `count` columns, takes the part of each mass whose reading lies between its column's
// `low` and `high`, and adds the weighted sum of the rows that `terms` name to `sums`.
void AddRowsInBand(std::span<const Entry> terms, const TiltedMasses& tables, const float* low,
                   const float* high, int count, float* sums);

// Shares each of `count` masses among `bins` bins, whose `bins + 1` edges rise, and adds the shares
// to that mass's row of `table`.
void AddToBins(const TiltedMasses& masses, int count, const float* edges, int bins, int stride,
               float* table);

// Where `values` is below `least`, replaces it and notes `index` in `indices`.
void KeepLeast(const float* values, int index, int count, float* least, int* indices);

void MultiplyEntries(const float* left, const float* right, int count, float* products);

// For each of `rows` rows x of `table`, the sum of x * `linear`.
void ProjectRows(const float* table, int rows, int count, const float* linear, float* sums);

// For each of `rows` rows x of `table`, the sum of (x * `scales`)^2.
void SquareRows(const float* table, int rows, int count, const float* scales, float* sums);

// The products of `row` with each of `others`, summed in doubles.
void DotInDoubles(const float* row, std::span<const float* const> others, int count, double* dots);

// Subtracts `left[i] * right[j]` from entry (i, j) of a table of `rows` rows of `count` entries.
void SubtractOuterProduct(const double* left, const double* right, int rows, int count,
                          double* table);

}  // namespace fettle::mixture
