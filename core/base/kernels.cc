#include "core/base/kernels.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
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

// Calls `take(column, sum)` for each of `kCount` vectors of the sum, from `column` on. Several sums
// at once hide the latency of the additions, so few vectors are each summed in several strands,
// unless the sum must be `kInOrder`.
template <bool kInOrder, int kCount, typename Take>
HWY_INLINE void SumVectors(const Rows& rows, std::span<const Entry> entries, int column,
                           const Take& take) {
  constexpr int kStrands = kInOrder || kCount > 4 ? 1 : kCount > 2 ? 2 : 4;
  const Tag tag;
  const int lanes = static_cast<int>(hn::Lanes(tag));
  Vec sums[kStrands][kCount];
  const auto add = [&](const Entry& entry, Vec* strand) HWY_ATTR {
    const float* row = rows.data + entry.index * rows.stride + column;
    const Vec weight = hn::Set(tag, entry.weight);
#pragma GCC unroll 8
    for (int k = 0; k < kCount; ++k, row += lanes)
      strand[k] = hn::MulAdd(weight, hn::Load(tag, row), strand[k]);
  };
#pragma GCC unroll 8
  for (int k = 0; k < kStrands * kCount; ++k) sums[k / kCount][k % kCount] = hn::Zero(tag);
  std::size_t i = 0;
  for (; i + kStrands <= entries.size(); i += kStrands) {
#pragma GCC unroll 4
    for (int strand = 0; strand < kStrands; ++strand) add(entries[i + strand], sums[strand]);
  }
  for (; i < entries.size(); ++i) add(entries[i], sums[0]);
#pragma GCC unroll 8
  for (int k = 0; k < kCount; ++k) {
#pragma GCC unroll 4
    for (int strand = 1; strand < kStrands; ++strand)
      sums[0][k] = hn::Add(sums[0][k], sums[strand][k]);
    take(column + k * lanes, sums[0][k]);
  }
}

template <bool kInOrder, int kCount = 8, typename Take>
HWY_INLINE void SumFrom(const Rows& rows, std::span<const Entry> entries, int column,
                        const Take& take) {
  const int lanes = static_cast<int>(hn::Lanes(Tag()));
  const int end = WholeBlocks(rows.columns);
  for (; column + kCount * lanes <= end; column += kCount * lanes) {
    SumVectors<kInOrder, kCount>(rows, entries, column, take);
  }
  if constexpr (kCount > 1) {
    if (column < end) SumFrom<kInOrder, kCount - 1>(rows, entries, column, take);
  }
}

void SumRowsKernel(const Rows& rows, std::span<const Entry> entries, bool add, float* sum) {
  const Tag tag;
  SumFrom</*kInOrder=*/true>(rows, entries, 0, [&](int column, Vec part) HWY_ATTR {
    hn::Store(add ? hn::Add(part, hn::Load(tag, sum + column)) : part, tag, sum + column);
  });
}

void AddRowsKernel(const double* rows, std::span<const Chance> chances, int first_index,
                   double scale, std::span<double> sums) {
  const hn::CappedTag<double, 4> tag;
  const std::size_t lanes = hn::Lanes(tag);
  const auto row_of = [&](const Chance& chance) {
    return rows + (chance.index - first_index) * sums.size();
  };
  std::size_t i = 0;
  for (; i + 2 * lanes <= sums.size(); i += 2 * lanes) {
    auto low = hn::Zero(tag);
    auto high = hn::Zero(tag);
    for (const Chance& chance : chances) {
      low = hn::MulAdd(hn::Set(tag, chance.weight), hn::LoadU(tag, row_of(chance) + i), low);
      high =
          hn::MulAdd(hn::Set(tag, chance.weight), hn::LoadU(tag, row_of(chance) + i + lanes), high);
    }
    hn::StoreU(hn::MulAdd(hn::Set(tag, scale), low, hn::LoadU(tag, &sums[i])), tag, &sums[i]);
    hn::StoreU(hn::MulAdd(hn::Set(tag, scale), high, hn::LoadU(tag, &sums[i + lanes])), tag,
               &sums[i + lanes]);
  }
  for (const Chance& chance : chances) {
    for (std::size_t rest = i; rest < sums.size(); ++rest)
      sums[rest] += scale * chance.weight * row_of(chance)[rest];
  }
}

Least LeastOfSumKernel(const Rows& rows, std::span<const Entry> entries, const float* penalty) {
  const Tag tag;
  Vec least = hn::Set(tag, std::numeric_limits<float>::infinity());
  Vec first_column = hn::Zero(tag);  // As floats, which are exact at these sizes.
  SumFrom</*kInOrder=*/false>(rows, entries, 0, [&](int column, Vec part) HWY_ATTR {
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

void SelectAtMostKernel(std::span<const float> values, float limit, std::vector<int>& positions) {
  const Tag tag;
  const std::size_t lanes = hn::Lanes(tag);
  for (std::size_t first = 0; first < values.size(); first += lanes) {
    if (hn::AllFalse(tag, hn::Le(hn::LoadU(tag, &values[first]), hn::Set(tag, limit)))) continue;
    for (std::size_t i = first; i < std::min(first + lanes, values.size()); ++i) {
      if (values[i] <= limit) positions.push_back(static_cast<int>(i));
    }
  }
}

int SelectSignificantKernel(std::span<const float> values, const float* floors, int first_index,
                            Entry* entries) {
  const Tag tag;
  const hn::RebindToUnsigned<Tag> bits;
  const std::size_t lanes = hn::Lanes(tag);
  Vec peak = hn::Zero(tag);
  for (std::size_t i = 0; i < values.size(); i += lanes)
    peak = hn::Max(peak, hn::LoadU(tag, &values[i]));
  peak = hn::MaxOfLanes(tag, peak);
  if (hn::GetLane(peak) < std::numeric_limits<float>::min()) return 0;
  const auto significant = [&](std::size_t i) HWY_ATTR {
    return hn::Gt(hn::LoadU(tag, &values[i]), hn::Mul(peak, hn::LoadU(tag, floors + i)));
  };
  Vec total = hn::Zero(tag);
  for (std::size_t i = 0; i < values.size(); i += lanes) {
    total = hn::Add(total, hn::IfThenElseZero(significant(i), hn::LoadU(tag, &values[i])));
  }
  const Vec scale = hn::Div(hn::Set(tag, 1), hn::SumOfLanes(tag, total));
  std::size_t count = 0;
  for (std::size_t i = 0; i < values.size(); i += lanes) {
    const auto kept = significant(i);
    const Vec indices =
        hn::BitCast(tag, hn::Iota(bits, static_cast<std::uint32_t>(first_index + i)));
    const Vec weights = hn::Mul(scale, hn::LoadU(tag, &values[i]));
    HWY_ALIGN std::uint32_t pairs[2 * kBlock];
    hn::StoreInterleaved2(hn::BitCast(bits, hn::Compress(indices, kept)),
                          hn::BitCast(bits, hn::Compress(weights, kept)), bits, pairs);
    std::memcpy(entries + count, pairs, lanes * sizeof(Entry));
    count += hn::CountTrue(tag, kept);
  }
  return static_cast<int>(count);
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
HWY_EXPORT(AddRowsKernel);
HWY_EXPORT(LeastOfSumKernel);
HWY_EXPORT(SelectAtMostKernel);
HWY_EXPORT(SelectSignificantKernel);
HWY_EXPORT(ApplyDiagonalsKernel);

void SumRows(const Rows& rows, std::span<const Entry> entries, bool add, float* sum) {
  HWY_DYNAMIC_DISPATCH(SumRowsKernel)(rows, entries, add, sum);
}

void AddRows(const double* rows, std::span<const Chance> chances, int first_index, double scale,
             std::span<double> sums) {
  HWY_DYNAMIC_DISPATCH(AddRowsKernel)(rows, chances, first_index, scale, sums);
}

Least LeastOfSum(const Rows& rows, std::span<const Entry> entries, const float* penalty) {
  return HWY_DYNAMIC_DISPATCH(LeastOfSumKernel)(rows, entries, penalty);
}

void SelectAtMost(std::span<const float> values, float limit, std::vector<int>& positions) {
  HWY_DYNAMIC_DISPATCH(SelectAtMostKernel)(values, limit, positions);
}

int SelectSignificant(std::span<const float> values, const float* floors, int first_index,
                      Entry* entries) {
  return HWY_DYNAMIC_DISPATCH(SelectSignificantKernel)(values, floors, first_index, entries);
}

void ApplyDiagonals(const Diagonals& diagonals, int first, int last, const float* input,
                    float* output) {
  HWY_DYNAMIC_DISPATCH(ApplyDiagonalsKernel)(diagonals, first, last, input, output);
}

}  // namespace fettle
#endif
