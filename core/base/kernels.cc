#include "core/base/kernels.h"

#include <limits>

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/base/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fettle::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, kBlock>;
using Vec = hn::Vec<Tag>;

// Calls `take(column, sum)` for each of `kCount` vectors of the sum, from `column` on. Several at
// once hide the latency of the additions.
template <int kCount, typename Take>
HWY_INLINE void SumVectors(const Rows& rows, std::span<const Entry> entries, int column,
                           const Take& take) {
  const Tag tag;
  const int lanes = static_cast<int>(hn::Lanes(tag));
  Vec sums[kCount];
#pragma GCC unroll 8
  for (int k = 0; k < kCount; ++k) sums[k] = hn::Zero(tag);
  for (const Entry& entry : entries) {
    const float* row = rows.data + entry.index * rows.stride + column;
    const Vec weight = hn::Set(tag, entry.weight);
#pragma GCC unroll 8
    for (int k = 0; k < kCount; ++k, row += lanes)
      sums[k] = hn::MulAdd(weight, hn::Load(tag, row), sums[k]);
  }
#pragma GCC unroll 8
  for (int k = 0; k < kCount; ++k) take(column + k * lanes, sums[k]);
}

template <int kCount = 8, typename Take>
HWY_INLINE void SumFrom(const Rows& rows, std::span<const Entry> entries, int column,
                        const Take& take) {
  const int lanes = static_cast<int>(hn::Lanes(Tag()));
  const int end = WholeBlocks(rows.columns);
  for (; column + kCount * lanes <= end; column += kCount * lanes) {
    SumVectors<kCount>(rows, entries, column, take);
  }
  if constexpr (kCount > 1) {
    if (column < end) SumFrom<kCount - 1>(rows, entries, column, take);
  }
}

void SumRowsKernel(const Rows& rows, std::span<const Entry> entries, bool add, float* sum) {
  const Tag tag;
  SumFrom(rows, entries, 0, [&](int column, Vec part) HWY_ATTR {
    hn::Store(add ? hn::Add(part, hn::Load(tag, sum + column)) : part, tag, sum + column);
  });
}

Least LeastOfSumKernel(const Rows& rows, std::span<const Entry> entries, const float* penalty) {
  const Tag tag;
  Vec least = hn::Set(tag, std::numeric_limits<float>::infinity());
  Vec first_column = hn::Zero(tag);  // As floats, which are exact at these sizes.
  SumFrom(rows, entries, 0, [&](int column, Vec part) HWY_ATTR {
    const Vec value = hn::Add(part, hn::Load(tag, penalty + column));
    const auto better = hn::Lt(value, least);
    least = hn::IfThenElse(better, value, least);
    first_column = hn::IfThenElse(better, hn::Set(tag, static_cast<float>(column)), first_column);
  });
  const Vec overall = hn::MinOfLanes(tag, least);
  const int lane = static_cast<int>(hn::FindFirstTrue(tag, hn::Eq(least, overall)));
  HWY_ALIGN float columns[kBlock];
  hn::Store(first_column, tag, columns);
  return {hn::GetLane(overall), static_cast<int>(columns[lane]) + lane};
}

void ApplyDiagonalsKernel(const Diagonals& diagonals, int first, int last, const float* input,
                          float* output) {
  const Tag tag;
  for (std::size_t block = first; block < last; ++block) {
    for (std::size_t lane = 0; lane < kBlock; lane += hn::Lanes(tag)) {
      Vec sum = hn::Zero(tag);
      for (std::size_t d = diagonals.starts[block]; d < diagonals.starts[block + 1]; ++d) {
        sum = hn::MulAdd(hn::Load(tag, diagonals.weights + d * kBlock + lane),
                         hn::LoadU(tag, input + diagonals.sources[d] + lane), sum);
      }
      hn::Store(sum, tag, output + block * kBlock + lane);
    }
  }
}

}  // namespace fettle::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fettle {

HWY_EXPORT(SumRowsKernel);
HWY_EXPORT(LeastOfSumKernel);
HWY_EXPORT(ApplyDiagonalsKernel);

void SumRows(const Rows& rows, std::span<const Entry> entries, bool add, float* sum) {
  HWY_DYNAMIC_DISPATCH(SumRowsKernel)(rows, entries, add, sum);
}

Least LeastOfSum(const Rows& rows, std::span<const Entry> entries, const float* penalty) {
  return HWY_DYNAMIC_DISPATCH(LeastOfSumKernel)(rows, entries, penalty);
}

void ApplyDiagonals(const Diagonals& diagonals, int first, int last, const float* input,
                    float* output) {
  HWY_DYNAMIC_DISPATCH(ApplyDiagonalsKernel)(diagonals, first, last, input, output);
}

}  // namespace fettle
#endif
