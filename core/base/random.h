// Seeded random numbers, in streams that do not depend on which thread draws them.

#pragma once

#include <boost/random/normal_distribution.hpp>
#include <cstdint>
#include <functional>
#include <iterator>
#include <limits>

namespace fettle {

// SplitMix64: starting a stream costs nothing, so each episode or walk can have its own.
class Random {
 public:
  using result_type = std::uint64_t;

  explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
      : state_(Mix(Mix(seed + kIncrement) ^ Mix(stream))) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
  result_type operator()() { return Mix(state_ += kIncrement); }

  // Strictly between 0 and 1.
  double Uniform() { return (static_cast<double>((*this)() >> 12) + 0.5) * 0x1p-52; }
  int Below(int count) { return static_cast<int>(Uniform() * count); }
  double Normal() { return boost::random::normal_distribution<double>()(*this); }

 private:
  static constexpr std::uint64_t kIncrement = 0x9e3779b97f4a7c15;

  static std::uint64_t Mix(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t state_;
};

// The position of the item on which `uniform`, a draw from 0 to 1, falls when the items' chances
// are laid end to end. What rounding leaves past the end goes to the last item that has a chance.
template <typename Items, typename ChanceOf = std::identity>
int DrawPosition(const Items& items, double uniform, ChanceOf chance_of = {}) {
  int drawn = 0;
  for (int i = 0; i < std::ssize(items) && uniform >= 0; ++i) {
    const double chance = std::invoke(chance_of, items[i]);
    if (chance > 0) drawn = i;
    uniform -= chance;
  }
  return drawn;
}

// The index of an entry drawn from a sparse row.
template <typename Row>
int DrawIndex(const Row& row, Random& random) {
  return row[DrawPosition(row, random.Uniform(), [](const auto& entry) { return entry.weight; })]
      .index;
}

}  // namespace fettle
