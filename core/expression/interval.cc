#include "core/expression/interval.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/base/numbers.h"

namespace fettle {
namespace {

constexpr Interval kEverything = {-kInfinity, kInfinity};

Interval Magnitude(Interval a) {
  return {std::max({a.low, -a.high, 0.0}), std::max(-a.low, a.high)};
}

Interval NonNegativePart(Interval a) { return {std::max(a.low, 0.0), std::max(a.high, 0.0)}; }

// For an operation that is monotone in each operand, the extremes lie at corners.
Interval AtCorners(Operation operation, Interval a, Interval b = {}) {
  Interval result = {kInfinity, -kInfinity};
  for (const double x : {a.low, a.high}) {
    for (const double y : {b.low, b.high}) {
      const double value = Apply(operation, std::array{x, y}.data());
      if (std::isnan(value)) return kEverything;
      result = {std::min(result.low, value), std::max(result.high, value)};
      if (b.low == b.high) break;
    }
  }
  return result;
}

Interval Wave(Operation operation, Interval a) {
  constexpr double kPi = std::numbers::pi;
  const auto reaches = [&](double phase) {
    return std::floor((a.high - phase) / (2 * kPi)) >= std::ceil((a.low - phase) / (2 * kPi));
  };
  const double crest = operation == Operation::kSin ? kPi / 2 : 0;
  const Interval ends = AtCorners(operation, a);
  return {reaches(crest + kPi) ? -1 : ends.low, reaches(crest) ? 1 : ends.high};
}

Image Power(Interval base, Interval exponent) {
  const double n = exponent.low;
  if (exponent.high != n || n != std::floor(n)) {
    return {AtCorners(Operation::kPower, NonNegativePart(base), exponent), base.low >= 0};
  }
  if (std::fmod(n, 2) == 0) return {AtCorners(Operation::kPower, Magnitude(base), exponent)};
  if (n < 0 && base.Contains(0)) return {kEverything};
  return {AtCorners(Operation::kPower, base, exponent)};
}

Image Density(Interval x, Interval mean, Interval sd) {
  if (sd.low <= 0) return {{0, kInfinity}, false};
  const Interval distance = Magnitude(AtCorners(Operation::kSubtract, x, mean));
  const auto at = [](double offset, double spread) {
    return Apply(Operation::kNormal, std::array{offset, 0.0, spread}.data());
  };
  // At a fixed distance the density rises with the sd until the two are equal, and then falls.
  return {{std::min(at(distance.high, sd.low), at(distance.high, sd.high)),
           at(distance.low, std::clamp(distance.low, sd.low, sd.high))}};
}

Image EncloseOperation(Operation operation, std::span<const Image> operands) {
  const Interval a = operands[0].values;
  const Interval b = operands.size() > 1 ? operands[1].values : Interval();
  switch (operation) {
    case Operation::kLog:
    case Operation::kSqrt:
      return {AtCorners(operation, NonNegativePart(a)), a.low >= 0};
    case Operation::kAbs:
      return {Magnitude(a)};
    case Operation::kSin:
    case Operation::kCos:
      return {Wave(operation, a), std::isfinite(a.width())};
    case Operation::kDivide:
      if (b.Contains(0)) return {kEverything, !a.Contains(0)};
      return {AtCorners(operation, a, b)};
    case Operation::kPower:
      return Power(a, b);
    case Operation::kNormal:
      return Density(a, b, operands[2].values);
    default:
      return {AtCorners(operation, a, b)};
  }
}

}  // namespace

Interval Apply(Operation operation, const Interval* operands) {
  std::array<Image, 3> enclosures;
  for (int i = 0; i < Arity(operation); ++i) enclosures[i].values = operands[i];
  return EncloseOperation(operation, enclosures).values;
}

Image Enclose(const Expression& expression, std::span<const Interval> box) {
  return expression.Fold<Image>(
      [&](const Expression::Node& node, std::span<const Image> operands) -> Image {
        if (node.operation == Operation::kNumber) {
          if (std::isnan(node.number)) return {kEverything, false};
          return {{node.number, node.number}};
        }
        if (node.operation == Operation::kVariable) return {box[node.variable]};
        Image result = EncloseOperation(node.operation, operands);
        result.surely_defined &= std::ranges::all_of(operands, &Image::surely_defined);
        return result;
      });
}

}  // namespace fettle
