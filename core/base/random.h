// Seeded random numbers, in streams that do not depend on which thread draws them.

#pragma once

#include <boost/random/normal_distribution.hpp>
#include <cstdint>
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

}  // namespace fettle
