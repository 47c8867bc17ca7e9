#include "core/discrete/chances.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace fettle {
namespace {

// pomdp-solve forgives this much in any row, so files in use rely on it.
constexpr double kAlwaysForgiven = 1e-5;
constexpr double kMostForgiven = 0.025;  // Six times 0.17.
constexpr double kResidue = 1e-12;

// By the number of decimals. At two it is just under half, so that 0.85 with 0.14 is refused.
constexpr std::array<double, 10> kRounding = {0,    0,    4.9e-3, 5e-4, 5e-5,
                                              5e-6, 5e-7, 5e-8,   5e-9, 5e-10};

}  // namespace

double RoundingOf(std::string_view text) {
  const char* const end = text.data() + text.size();
  const auto skip_digits = [end](const char* from) {
    return std::find_if(from, end, [](char c) { return c < '0' || c > '9'; });
  };
  const char* next = skip_digits(text.data());
  std::ptrdiff_t decimals = 0;
  if (next != end && *next == '.') {
    const char* const first = next + 1;
    next = skip_digits(first);
    decimals = next - first;
  }
  if (next != end && (*next == 'e' || *next == 'E')) {
    int exponent = 0;
    next = std::from_chars(next + 1, end, exponent).ptr;
    decimals -= exponent;
  }
  return next == end && decimals >= 0 && decimals < kRounding.size() ? kRounding[decimals] : 0;
}

absl::Status ValidateChance(double chance) {
  if (chance >= -kResidue && std::isfinite(chance)) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format("a chance is from 0 to 1, not {:.10g}", chance));
}

absl::Status NormaliseRow(std::vector<Chance>& row, double rounding) {
  std::erase_if(row, [](const Chance& chance) { return chance.weight <= 0; });
  double sum = 0;
  for (const Chance& chance : row) sum += chance.weight;
  const double miss = std::abs(sum - 1);
  if (!(miss <= std::clamp(rounding, kAlwaysForgiven, kMostForgiven) * (1 + 1e-6))) {
    return absl::InvalidArgumentError(fmt::format("the chances sum to {:.10g}, not 1", sum));
  }
  // A row that was scaled before stays as it is, so a model that is written out reads back the
  // same.
  if (miss > 2e-15) {
    for (Chance& chance : row) chance.weight /= sum;
  }
  return absl::OkStatus();
}

}  // namespace fettle
