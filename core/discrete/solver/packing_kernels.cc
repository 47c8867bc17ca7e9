#include "core/discrete/solver/packing_kernels.h"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/discrete/solver/packing_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fettle::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, kBlock>;
using Vec = hn::Vec<Tag>;

// Several vectors at once hide the latency of each one's chain of steps.
template <int kCount>
HWY_INLINE void FindRoomFrom(const Rows& rows, std::span<const Entry> factors, int column,
                             float* room) {
  const Tag tag;
  const int lanes = static_cast<int>(hn::Lanes(tag));
  for (; column + kCount * lanes <= WholeBlocks(rows.columns); column += kCount * lanes) {
    Vec loads[kCount];
    Vec sums[kCount];
#pragma GCC unroll 8
    for (int k = 0; k < kCount; ++k) loads[k] = sums[k] = hn::Zero(tag);
    for (const Entry& factor : factors) {
      const float* const row = rows.data + factor.index * rows.stride + column;
#pragma GCC unroll 8
      for (int k = 0; k < kCount; ++k) {
        const Vec entries = hn::Load(tag, row + k * lanes);
        loads[k] = hn::Max(loads[k], hn::Mul(hn::Set(tag, factor.weight), entries));
        sums[k] = hn::Add(sums[k], entries);
      }
    }
#pragma GCC unroll 8
    for (int k = 0; k < kCount; ++k) {
      const auto whole = hn::Gt(sums[k], hn::Set(tag, 1 - 2e-6F));
      hn::Store(hn::IfThenElseZero(whole, hn::Div(hn::Set(tag, 1), loads[k])), tag,
                room + column + k * lanes);
    }
  }
  if constexpr (kCount > 1) FindRoomFrom<kCount / 2>(rows, factors, column, room);
}

void FindRoomKernel(const Rows& rows, std::span<const Entry> factors, float* room) {
  FindRoomFrom<8>(rows, factors, 0, room);
}

void FindLeadersKernel(const float* gains, const float* prices, const float* room, int columns,
                       std::span<Entry> leaders) {
  const Tag tag;
  const int lanes = static_cast<int>(hn::Lanes(tag));
  const int groups = static_cast<int>(leaders.size());
  for (int first = 0; first < groups; first += lanes) {
    Vec best = hn::Zero(tag);
    Vec best_column = hn::Zero(tag);  // As floats, which are exact at these sizes.
    for (int column = first; column < WholeBlocks(columns); column += groups) {
      const Vec price = hn::Load(tag, prices + column);
      const Vec score =
          hn::Mul(hn::Sub(hn::Load(tag, gains + column), price), hn::Load(tag, room + column));
      const auto better = hn::Gt(score, best);
      best = hn::IfThenElse(better, score, best);
      best_column = hn::IfThenElse(better, hn::Set(tag, static_cast<float>(column)), best_column);
    }
    HWY_ALIGN float scores[kBlock];
    HWY_ALIGN float starts[kBlock];
    hn::Store(best, tag, scores);
    hn::Store(best_column, tag, starts);
    for (int lane = 0; lane < lanes; ++lane)
      leaders[first + lane] = {static_cast<int>(starts[lane]) + lane, scores[lane]};
  }
}

struct Steepest {
  Vec slope;
  Vec column;
};

template <int kCount>
HWY_INLINE void ExchangeFrom(const Tableau& tableau, int row, int entering, const float* column,
                             float least_gain, int first, Steepest& steepest) {
  const Tag tag;
  const int lanes = static_cast<int>(hn::Lanes(tag));
  const Vec inverse = hn::Set(tag, row < 0 ? 0 : 1 / column[row]);
  for (; first + kCount * lanes <= tableau.columns; first += kCount * lanes) {
    Vec numbers[kCount];
    Vec pivots[kCount];
    Vec keep[kCount];  // The entering column starts again from 0.
    Vec squares[kCount];
#pragma GCC unroll 4
    for (int k = 0; k < kCount; ++k) {
      numbers[k] = hn::Iota(tag, static_cast<float>(first + k * lanes));
      const auto enters = hn::Eq(numbers[k], hn::Set(tag, static_cast<float>(entering)));
      const Vec old = hn::Load(tag, tableau[row < 0 ? 0 : row] + first + k * lanes);
      pivots[k] = hn::IfThenElse(enters, inverse, hn::Mul(old, inverse));
      keep[k] = hn::IfThenZeroElse(enters, hn::Set(tag, 1));
      squares[k] = hn::Set(tag, 1e-6F);
    }
    const auto update = [&](int i, int k) HWY_ATTR {
      float* const at = tableau[i] + first + k * lanes;
      const Vec kept = hn::Mul(keep[k], hn::Load(tag, at));
      const Vec value =
          i == row ? pivots[k] : hn::NegMulAdd(hn::Set(tag, column[i]), pivots[k], kept);
      hn::Store(value, tag, at);
      return value;
    };
    for (int i = 0; i < tableau.rows; ++i) {
#pragma GCC unroll 4
      for (int k = 0; k < kCount; ++k) {
        const Vec value = update(i, k);
        squares[k] = hn::MulAdd(value, value, squares[k]);
      }
    }
#pragma GCC unroll 4
    for (int k = 0; k < kCount; ++k) {
      const Vec gain = update(tableau.rows, k);
      const Vec slope = hn::Div(hn::Mul(gain, gain), squares[k]);
      const auto better =
          hn::And(hn::Gt(gain, hn::Set(tag, least_gain)), hn::Gt(slope, steepest.slope));
      steepest.slope = hn::IfThenElse(better, slope, steepest.slope);
      steepest.column = hn::IfThenElse(better, numbers[k], steepest.column);
    }
  }
  if constexpr (kCount > 1)
    ExchangeFrom<kCount - 1>(tableau, row, entering, column, least_gain, first, steepest);
}

int ExchangeKernel(const Tableau& tableau, int row, int entering, const float* column,
                   float least_gain) {
  const Tag tag;
  Steepest steepest = {hn::Zero(tag), hn::Set(tag, -1)};
  ExchangeFrom<4>(tableau, row, entering, column, least_gain, 0, steepest);
  const auto is_best = hn::Eq(steepest.slope, hn::MaxOfLanes(tag, steepest.slope));
  const Vec columns = hn::IfThenElse(is_best, steepest.column, hn::Set(tag, -1));
  return static_cast<int>(hn::GetLane(hn::MaxOfLanes(tag, columns)));
}

}  // namespace fettle::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fettle {

HWY_EXPORT(FindRoomKernel);
HWY_EXPORT(FindLeadersKernel);
HWY_EXPORT(ExchangeKernel);

void FindRoom(const Rows& rows, std::span<const Entry> factors, float* room) {
  HWY_DYNAMIC_DISPATCH(FindRoomKernel)(rows, factors, room);
}

void FindLeaders(const float* gains, const float* prices, const float* room, int columns,
                 std::span<Entry> leaders) {
  HWY_DYNAMIC_DISPATCH(FindLeadersKernel)(gains, prices, room, columns, leaders);
}

int Exchange(const Tableau& tableau, int row, int entering, const float* column, float least_gain) {
  return HWY_DYNAMIC_DISPATCH(ExchangeKernel)(tableau, row, entering, column, least_gain);
}

}  // namespace fettle
#endif
