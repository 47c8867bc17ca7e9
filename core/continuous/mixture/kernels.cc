#include "core/continuous/mixture/kernels.h"

#include <algorithm>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/continuous/mixture/kernels.cc"
#include <hwy/foreach_target.h>
// The rest of Highway must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fettle::mixture::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, kBlock>;
using DoubleTag = hn::CappedTag<double, kBlock>;
using Vec = hn::Vec<Tag>;

// A smaller mass is 0, which keeps its products clear of the slow subnormal numbers.
constexpr float kLeastExponent = -40;

HWY_INLINE Vec All(float value) { return hn::Set(Tag(), value); }
HWY_INLINE Vec Read(const float* from) { return hn::LoadU(Tag(), from); }
HWY_INLINE void Write(Vec values, float* to) { hn::StoreU(values, Tag(), to); }
HWY_INLINE void AddTo(Vec values, float* to) { Write(hn::Add(values, Read(to)), to); }
HWY_INLINE float Total(Vec values) { return hn::GetLane(hn::SumOfLanes(Tag(), values)); }
HWY_INLINE int Step() { return static_cast<int>(hn::Lanes(Tag())); }

// The chance that a standard normal exceeds |z|, to 1.5e-7: Abramowitz and Stegun, 26.2.19.
HWY_INLINE Vec Tail(Vec z) {
  const Vec x = hn::Min(hn::Abs(z), All(9));
  Vec sum = hn::MulAdd(x, All(0.0000053830F), All(0.0000488906F));
  sum = hn::MulAdd(sum, x, All(0.0000380036F));
  sum = hn::MulAdd(sum, x, All(0.0032776263F));
  sum = hn::MulAdd(sum, x, All(0.0211410061F));
  sum = hn::MulAdd(sum, x, All(0.0498673470F));
  sum = hn::MulAdd(sum, x, All(1));
  sum = hn::Mul(sum, sum);
  sum = hn::Mul(sum, sum);
  sum = hn::Mul(sum, sum);
  return hn::Div(All(0.5F), hn::Mul(sum, sum));
}

// Worked from the tails, so that a band far out on either side does not drown in rounding.
HWY_INLINE Vec Band(Vec low, Vec high, Vec mean, Vec inverse_sd) {
  const Vec from = hn::Mul(hn::Sub(low, mean), inverse_sd);
  const Vec to = hn::Mul(hn::Sub(high, mean), inverse_sd);
  const Vec from_tail = Tail(from);
  const Vec to_tail = Tail(to);
  return hn::IfThenElse(hn::And(hn::Lt(from, All(0)), hn::Ge(to, All(0))),
                        hn::Sub(All(1), hn::Add(from_tail, to_tail)),
                        hn::Abs(hn::Sub(from_tail, to_tail)));
}

// One vector of a block's components.
struct Slice {
  const ComponentBlock& block;
  int lane;
  int size;

  HWY_INLINE Vec Entry(int row, int variable) const {
    return Read(&block.rows[row][variable][lane]);
  }
  HWY_INLINE Vec Times(int row, const FloatGaussian::Row& vector) const {
    Vec sum = All(0);
    for (int i = 0; i < size; ++i) sum = hn::MulAdd(Entry(row, i), All(vector[i]), sum);
    return sum;
  }
  HWY_INLINE Vec Covariance(int row, int other, const FloatGaussian& gaussian) const {
    Vec sum = All(0);
    for (int i = 0; i < size; ++i) {
      sum = hn::MulAdd(Entry(other, i), Times(row, gaussian.covariance[i]), sum);
    }
    return sum;
  }
};

// With C C' = I + L S L', calls `use(1 / C_rr, z_r, h_r)` for each row r, where z = C^-1 (m - L
// mean) and h = C^-1 L `vector`.
template <typename Use>
HWY_INLINE void Whiten(const Slice& slice, const FloatGaussian& gaussian,
                       const FloatGaussian::Row& vector, const Use& use) {
  static_assert(kMaxRank == 3);
  const auto miss = [&](int row) HWY_ATTR {
    return hn::Sub(Read(&slice.block.centres[row][slice.lane]), slice.Times(row, gaussian.mean));
  };
  const auto invert = [&](int row, Vec explained) HWY_ATTR {
    const Vec rest = hn::Max(hn::Sub(slice.Covariance(row, row, gaussian), explained), All(0));
    return hn::Div(All(1), hn::Sqrt(hn::Add(All(1), rest)));
  };
  const Vec inverse0 = invert(0, All(0));
  const Vec z0 = hn::Mul(miss(0), inverse0);
  const Vec h0 = hn::Mul(slice.Times(0, vector), inverse0);
  use(inverse0, z0, h0);
  if (slice.block.rank < 2) return;

  const Vec c10 = hn::Mul(slice.Covariance(1, 0, gaussian), inverse0);
  const Vec inverse1 = invert(1, hn::Mul(c10, c10));
  const Vec z1 = hn::Mul(hn::NegMulAdd(c10, z0, miss(1)), inverse1);
  const Vec h1 = hn::Mul(hn::NegMulAdd(c10, h0, slice.Times(1, vector)), inverse1);
  use(inverse1, z1, h1);
  if (slice.block.rank < 3) return;

  const Vec c20 = hn::Mul(slice.Covariance(2, 0, gaussian), inverse0);
  const Vec c21 = hn::Mul(hn::NegMulAdd(c20, c10, slice.Covariance(2, 1, gaussian)), inverse1);
  const Vec inverse2 = invert(2, hn::MulAdd(c20, c20, hn::Mul(c21, c21)));
  const Vec z2 = hn::NegMulAdd(c21, z1, hn::NegMulAdd(c20, z0, miss(2)));
  const Vec h2 = hn::NegMulAdd(c21, h1, hn::NegMulAdd(c20, h0, slice.Times(2, vector)));
  use(inverse2, hn::Mul(z2, inverse2), hn::Mul(h2, inverse2));
}

void AddMassesImpl(std::span<const ComponentBlock> blocks, const FloatGaussian& gaussian,
                   float* masses) {
  for (const ComponentBlock& block : blocks) {
    for (int lane = 0; lane < kBlock; lane += Step(), masses += Step()) {
      Vec height = All(gaussian.weight);
      Vec distance = All(0);
      Whiten({block, lane, gaussian.size}, gaussian, {},
             [&](Vec inverse, Vec z, Vec /*h*/) HWY_ATTR {
               height = hn::Mul(height, inverse);
               distance = hn::MulAdd(z, z, distance);
             });
      const Vec exponent = hn::Mul(distance, All(-0.5F));
      const auto near = hn::Gt(exponent, All(kLeastExponent));
      const Vec fall = hn::Exp(Tag(), hn::IfThenElseZero(near, exponent));
      AddTo(hn::IfThenElseZero(near, hn::Mul(height, fall)), masses);
    }
  }
}

void TiltReadingImpl(std::span<const ComponentBlock> blocks, const FloatGaussian& gaussian,
                     const FloatGaussian::Row& covariance, float* means, float* inverse_sds) {
  constexpr float kLeastVariance = 1e-6F;  // What rounding leaves of 1 - |h|^2.
  int at = 0;
  for (const ComponentBlock& block : blocks) {
    for (int lane = 0; lane < kBlock; lane += Step(), at += Step()) {
      Vec mean = All(0);
      Vec variance = All(1);
      Whiten({block, lane, gaussian.size}, gaussian, covariance,
             [&](Vec /*inverse*/, Vec z, Vec h) HWY_ATTR {
               mean = hn::MulAdd(h, z, mean);
               variance = hn::NegMulAdd(h, h, variance);
             });
      Write(mean, means + at);
      Write(hn::Div(All(1), hn::Sqrt(hn::Max(variance, All(kLeastVariance)))), inverse_sds + at);
    }
  }
}

void AddRowsInBandImpl(std::span<const Entry> terms, const TiltedMasses& tables, const float* low,
                       const float* high, int count, float* sums) {
  for (const Entry& term : terms) {
    const std::ptrdiff_t row = std::ptrdiff_t{term.index} * count;
    const Vec weight = All(term.weight);
    for (int at = 0; at < count; at += Step()) {
      const Vec share = Band(Read(low + at), Read(high + at), Read(tables.means + row + at),
                             Read(tables.inverse_sds + row + at));
      AddTo(hn::Mul(hn::Mul(weight, Read(tables.masses + row + at)), share), sums + at);
    }
  }
}

void AddToBinsImpl(const TiltedMasses& masses, int count, const float* edges, int bins, int stride,
                   float* table) {
  for (int k = 0; k < count; ++k, table += stride) {
    if (masses.masses[k] == 0) continue;
    for (int at = 0; at < bins; at += Step()) {
      const Vec share = Band(Read(edges + at), Read(edges + at + 1), All(masses.means[k]),
                             All(masses.inverse_sds[k]));
      AddTo(hn::Mul(All(masses.masses[k]), share), table + at);
    }
  }
}

void KeepLeastImpl(const float* values, int index, int count, float* least, int* indices) {
  const hn::RebindToSigned<Tag> integers;
  for (int at = 0; at < count; at += Step()) {
    const auto lower = hn::Lt(Read(values + at), Read(least + at));
    Write(hn::IfThenElse(lower, Read(values + at), Read(least + at)), least + at);
    hn::StoreU(hn::IfThenElse(hn::RebindMask(integers, lower), hn::Set(integers, index),
                              hn::LoadU(integers, indices + at)),
               integers, indices + at);
  }
}

void MultiplyEntriesImpl(const float* left, const float* right, int count, float* products) {
  for (int at = 0; at < count; at += Step())
    Write(hn::Mul(Read(left + at), Read(right + at)), products + at);
}

// Adds up `add(entries, factors, sum)` along each row, four rows at once.
template <typename Add>
HWY_INLINE void ReduceRows(const float* table, int rows, std::ptrdiff_t count, const float* factors,
                           float* sums, const Add& add) {
  for (int row = 0; row < rows; row += 4, table += 4 * count) {
    Vec first = All(0);
    Vec second = first;
    Vec third = first;
    Vec fourth = first;
    for (int at = 0; at < count; at += Step()) {
      const Vec factor = Read(factors + at);
      first = add(Read(table + at), factor, first);
      second = add(Read(table + count + at), factor, second);
      third = add(Read(table + 2 * count + at), factor, third);
      fourth = add(Read(table + 3 * count + at), factor, fourth);
    }
    sums[row] = Total(first);
    sums[row + 1] = Total(second);
    sums[row + 2] = Total(third);
    sums[row + 3] = Total(fourth);
  }
}

void ProjectRowsImpl(const float* table, int rows, int count, const float* linear, float* sums) {
  ReduceRows(table, rows, count, linear, sums, [](Vec entry, Vec factor, Vec sum) HWY_ATTR {
    return hn::MulAdd(entry, factor, sum);
  });
}

void SquareRowsImpl(const float* table, int rows, int count, const float* scales, float* sums) {
  ReduceRows(table, rows, count, scales, sums, [](Vec entry, Vec scale, Vec sum) HWY_ATTR {
    const Vec scaled = hn::Mul(entry, scale);
    return hn::MulAdd(scaled, scaled, sum);
  });
}

void DotInDoublesImpl(const float* row, std::span<const float* const> others, int count,
                      double* dots) {
  const DoubleTag tag;
  const auto read = [&](const float* from) HWY_ATTR {
    return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<float, DoubleTag>(), from));
  };
  const std::size_t last = others.size() - 1;
  for (std::size_t j = 0; j < others.size(); j += 4) {
    // Past the end, the last row is done again.
    const std::array<std::size_t, 4> which = {j, std::min(j + 1, last), std::min(j + 2, last),
                                              std::min(j + 3, last)};
    auto first = hn::Zero(tag);
    auto second = first;
    auto third = first;
    auto fourth = first;
    for (int at = 0; at < count; at += static_cast<int>(hn::Lanes(tag))) {
      const auto entry = read(row + at);
      first = hn::MulAdd(entry, read(others[which[0]] + at), first);
      second = hn::MulAdd(entry, read(others[which[1]] + at), second);
      third = hn::MulAdd(entry, read(others[which[2]] + at), third);
      fourth = hn::MulAdd(entry, read(others[which[3]] + at), fourth);
    }
    dots[which[0]] = hn::GetLane(hn::SumOfLanes(tag, first));
    dots[which[1]] = hn::GetLane(hn::SumOfLanes(tag, second));
    dots[which[2]] = hn::GetLane(hn::SumOfLanes(tag, third));
    dots[which[3]] = hn::GetLane(hn::SumOfLanes(tag, fourth));
  }
}

void SubtractOuterProductImpl(const double* left, const double* right, int rows, int count,
                              double* table) {
  const DoubleTag tag;
  for (int i = 0; i < rows; ++i, table += count) {
    const auto factor = hn::Set(tag, left[i]);
    for (int at = 0; at < count; at += static_cast<int>(hn::Lanes(tag))) {
      hn::StoreU(hn::NegMulAdd(factor, hn::LoadU(tag, right + at), hn::LoadU(tag, table + at)), tag,
                 table + at);
    }
  }
}

}  // namespace
}  // namespace fettle::mixture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fettle::mixture {

HWY_EXPORT(AddMassesImpl);
HWY_EXPORT(TiltReadingImpl);
HWY_EXPORT(AddRowsInBandImpl);
HWY_EXPORT(AddToBinsImpl);
HWY_EXPORT(KeepLeastImpl);
HWY_EXPORT(MultiplyEntriesImpl);
HWY_EXPORT(ProjectRowsImpl);
HWY_EXPORT(SquareRowsImpl);
HWY_EXPORT(DotInDoublesImpl);
HWY_EXPORT(SubtractOuterProductImpl);

void AddMasses(std::span<const ComponentBlock> blocks, const FloatGaussian& gaussian,
               float* masses) {
  HWY_DYNAMIC_DISPATCH(AddMassesImpl)(blocks, gaussian, masses);
}

void TiltReading(std::span<const ComponentBlock> blocks, const FloatGaussian& gaussian,
                 const FloatGaussian::Row& covariance, float* means, float* inverse_sds) {
  HWY_DYNAMIC_DISPATCH(TiltReadingImpl)(blocks, gaussian, covariance, means, inverse_sds);
}

void AddRowsInBand(std::span<const Entry> terms, const TiltedMasses& tables, const float* low,
                   const float* high, int count, float* sums) {
  HWY_DYNAMIC_DISPATCH(AddRowsInBandImpl)(terms, tables, low, high, count, sums);
}

void AddToBins(const TiltedMasses& masses, int count, const float* edges, int bins, int stride,
               float* table) {
  HWY_DYNAMIC_DISPATCH(AddToBinsImpl)(masses, count, edges, bins, stride, table);
}

void KeepLeast(const float* values, int index, int count, float* least, int* indices) {
  HWY_DYNAMIC_DISPATCH(KeepLeastImpl)(values, index, count, least, indices);
}

void MultiplyEntries(const float* left, const float* right, int count, float* products) {
  HWY_DYNAMIC_DISPATCH(MultiplyEntriesImpl)(left, right, count, products);
}

void ProjectRows(const float* table, int rows, int count, const float* linear, float* sums) {
  HWY_DYNAMIC_DISPATCH(ProjectRowsImpl)(table, rows, count, linear, sums);
}

void SquareRows(const float* table, int rows, int count, const float* scales, float* sums) {
  HWY_DYNAMIC_DISPATCH(SquareRowsImpl)(table, rows, count, scales, sums);
}

void DotInDoubles(const float* row, std::span<const float* const> others, int count, double* dots) {
  HWY_DYNAMIC_DISPATCH(DotInDoublesImpl)(row, others, count, dots);
}

void SubtractOuterProduct(const double* left, const double* right, int rows, int count,
                          double* table) {
  HWY_DYNAMIC_DISPATCH(SubtractOuterProductImpl)(left, right, rows, count, table);
}

}  // namespace fettle::mixture
#endif
