#include "core/expression/affine.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "core/base/numbers.h"

namespace fettle {
namespace {

constexpr Interval kEverything = {-kInfinity, kInfinity};

// Relative to the sizes involved, more than one step here can lose: a sum over all sides, or a
// function of the C library.
constexpr double kRounding = 0x1p-48;

// Has no branch, since `inexact` is as good as random.
double Below(double x, bool inexact = true) {
  return x * (1 - std::copysign(kRounding * static_cast<int>(inexact), x));
}
double Above(double x) { return -Below(-x); }

// Knuth's two-sum tells on which side of the exact sum the rounded one fell.
double SumDown(double a, double b) {
  const double sum = a + b;
  const double part = sum - a;
  return Below(sum, (a - (sum - part)) + (b - part) < 0);
}

double ProductDown(double a, double b) {
  if (a == 0 || b == 0) return 0;
  const double product = a * b;
  return Below(product, std::fma(a, b, -product) < 0);
}

Interval Times(double factor, Interval a) {
  if (factor < 0) std::swap(a.low, a.high);
  return {ProductDown(factor, a.low), -ProductDown(-factor, a.high)};
}

// The result of an operation on intervals, rounded outwards.
Interval Outward(Operation operation, Interval a, Interval b = {}) {
  const bool at_point = a.low == a.high && b.low == b.high;
  const double value = at_point ? Apply(operation, std::array{a.low, b.low}.data()) : 0;
  const Interval near =
      at_point ? Interval{value, value} : Apply(operation, std::array{a, b}.data());
  return near.low <= near.high ? Interval{Below(near.low), Above(near.high)} : kEverything;
}

// Field by field: g++ clears a whole struct with a string instruction that is slow to start.
void SetFlat(Interval range, double centre, double error, AffineForm& form) {
  form.range = range;
  form.centre = centre;
  form.error = error;
#pragma GCC unroll 12
  for (double& rise : form.rises) rise = 0;
}

// Each operation leaves its result in the first operand.
class Arithmetic {
 public:
  explicit Arithmetic(int sides) : sides_(sides) {}

  void Run(Operation operation, AffineForm* operands) const {
    AffineForm& a = operands[0];
    switch (operation) {
      case Operation::kNegate:
        return Scale(a, -1);
      case Operation::kAdd:
        return Add(a, operands[1]);
      case Operation::kSubtract:
        return Subtract(a, operands[1]);
      case Operation::kMultiply:
        return Multiply(a, operands[1]);
      case Operation::kDivide:
        Raise(operands[1], -1);
        return Multiply(a, operands[1]);
      case Operation::kPower:
        return Power(a, operands[1]);
      case Operation::kAbs: {
        AffineForm negated = a;
        Scale(negated, -1);
        Choose(Operation::kMax, a, negated);
        return a.Restrict({0, kInfinity});
      }
      case Operation::kMin:
      case Operation::kMax:
        return Choose(operation, a, operands[1]);
      case Operation::kNormal:
        return Density(a, operands[1], operands[2]);
      default:
        return ApplyFunction(operation, a);
    }
  }

  void Add(AffineForm& a, const AffineForm& b) const {
    a.centre += b.centre;
    a.error += b.error;
    for (int j = 0; j < sides_; ++j) a.rises[j] += b.rises[j];
    Finish(a, {SumDown(a.range.low, b.range.low), -SumDown(-a.range.high, -b.range.high)}, 0);
  }

 private:
  double Radius(const AffineForm& a) const {
    double radius = a.error;
    for (int j = 0; j < sides_; ++j) radius += std::abs(a.rises[j]);
    return radius;
  }

  // Pays for rounding in the result and in `cancelled`, the size of what went into it.
  void Finish(AffineForm& a, Interval range, double cancelled) const {
    const double radius = Radius(a);
    const double rounding = kRounding * (std::abs(a.centre) + radius + cancelled);
    a.error += rounding;
    a.range = range.low <= range.high ? range : kEverything;
    a.Restrict({a.centre - radius - 2 * rounding, a.centre + radius + 2 * rounding});
  }

  void ScaleForm(AffineForm& a, double factor) const {
    a.centre *= factor;
    a.error *= std::abs(factor);
    for (int j = 0; j < sides_; ++j) a.rises[j] *= factor;
  }

  void Scale(AffineForm& a, double factor) const {
    ScaleForm(a, factor);
    Finish(a, Times(factor, a.range), 0);
  }

  void Subtract(AffineForm& a, AffineForm b) const {
    ScaleForm(b, -1);
    b.range = {-b.range.high, -b.range.low};
    Add(a, b);
  }

  void Multiply(AffineForm& a, const AffineForm& b) const {
    if (b.range.low == b.range.high) return Scale(a, b.range.low);
    if (const double factor = a.range.low; factor == a.range.high) {
      a = b;
      return Scale(a, factor);
    }
    const double radius_a = Radius(a);
    const double radius_b = Radius(b);
    const double size = (std::abs(a.centre) + radius_a) * (std::abs(b.centre) + radius_b);
    a.error = radius_a * radius_b + std::abs(a.centre) * b.error + std::abs(b.centre) * a.error;
    double squares = 0;  // The square of a t[j] lies within a half of a half.
    for (int j = 0; j < sides_; ++j) {
      squares += a.rises[j] * b.rises[j] / 2;
      a.error -= std::abs(a.rises[j] * b.rises[j]) / 2;
      a.rises[j] = a.centre * b.rises[j] + b.centre * a.rises[j];
    }
    a.centre = a.centre * b.centre + squares;
    Finish(a, Hull(Times(a.range.low, b.range), Times(a.range.high, b.range)), size);
  }

  // Applies a function that has these values at the ends of the operand's range, and lies within
  // `off_chord` of the line between them.
  void FollowChord(AffineForm& a, double first, double last, Interval off_chord,
                   Interval range) const {
    const double slope = (last - first) / a.range.width();
    const double size = std::abs(slope) * (std::abs(a.centre) + std::abs(a.range.low)) +
                        std::abs(first) + std::abs(last);
    a.centre -= a.range.low;
    ScaleForm(a, slope);
    a.centre += first + off_chord.middle();
    a.error += off_chord.width() / 2;
    Finish(a, range, size);
  }

  // The same, given bounds on the second derivative.
  void Bend(AffineForm& a, Operation operation, double other, Interval second,
            Interval range) const {
    if (a.range.low == a.range.high) {
      a.error = kInfinity;
      return Finish(a, range, 0);
    }
    const auto at = [&](double x) { return Apply(operation, std::array{x, other}.data()); };
    const double reach = a.range.width() * a.range.width() / 8 * (1 + 1e-9);
    FollowChord(a, at(a.range.low), at(a.range.high), Hull({}, -reach * second), range);
  }

  void Raise(AffineForm& a, double exponent) const {
    const auto power = [&](double n) { return Outward(Operation::kPower, a.range, {n, n}); };
    const Interval second =
        exponent == 2 ? Interval{2, 2} : exponent * (exponent - 1) * power(exponent - 2);
    Bend(a, Operation::kPower, exponent, second, power(exponent));
  }

  void Power(AffineForm& a, const AffineForm& b) const {
    if (b.range.low == b.range.high) return Raise(a, b.range.low);
    if (a.range.low < 0) {
      // A negative base is defined at whole exponents, with either sign.
      const Interval sizes = {0, std::max(-a.range.low, a.range.high)};
      const double most = Outward(Operation::kPower, sizes, b.range).high;
      a.error = kInfinity;
      return Finish(a, {-most, most}, 0);
    }
    const Interval range = Outward(Operation::kPower, a.range, b.range);
    ApplyFunction(Operation::kLog, a);
    Multiply(a, b);
    ApplyFunction(Operation::kExp, a);
    a.Restrict(range);
  }

  void ApplyFunction(Operation operation, AffineForm& a) const {
    const Interval x = a.range;
    Interval y = Outward(operation, x);
    Interval second = y;
    if (operation == Operation::kLog) {
      second = -1 * Outward(Operation::kPower, x, {-2, -2});
    } else if (operation == Operation::kSqrt) {
      second = -0.25 * Outward(Operation::kPower, x, {-1.5, -1.5});
    } else if (operation != Operation::kExp) {
      second = operation == Operation::kTanh ? 2 * (y * (y * y + Interval{-1, -1})) : -1 * y;
      y = {std::max(y.low, -1.0), std::min(y.high, 1.0)};
    }
    Bend(a, operation, 0, second, y);
  }

  // The maximum is b plus the positive part of a - b, and the minimum is a less that part.
  void Choose(Operation operation, AffineForm& a, const AffineForm& b) const {
    const bool greatest = operation == Operation::kMax;
    const Interval range = Apply(operation, std::array{a.range, b.range}.data());
    AffineForm lead = a;
    Subtract(lead, b);
    const auto [low, high] = lead.range;
    if (low >= 0 || high <= 0) {
      if ((low >= 0) != greatest) a = b;
    } else {
      FollowChord(lead, 0, high, {low * high / (high - low), 0}, {0, high});
      if (greatest) a = b;
      Scale(lead, greatest ? 1 : -1);
      Add(a, lead);
    }
    a.Restrict(range);
  }

  void Density(AffineForm& x, const AffineForm& mean, AffineForm& sd) const {
    Subtract(x, mean);
    Raise(sd, -1);
    Multiply(x, sd);
    Raise(x, 2);
    Scale(x, -0.5);
    ApplyFunction(Operation::kExp, x);
    Multiply(x, sd);
    constexpr double kPeak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    Multiply(x, {{Below(kPeak), Above(kPeak)}, kPeak, kRounding});
  }

  int sides_;
};

}  // namespace

void AffineForm::Restrict(Interval known) {
  // Written so that a NaN, which is what an infinite form leaves, changes nothing.
  if (known.low > range.low) range.low = std::min(known.low, range.high);
  if (known.high < range.high) range.high = std::max(known.high, range.low);
  const double half = range.width() / 2;
  if (error < half) return;
  const bool bounded = std::isfinite(half);
  const double middle = bounded ? range.middle() : 0;
  SetFlat(range, middle, bounded ? half + kRounding * (std::abs(middle) + half) : kInfinity, *this);
}

AffineForm EncloseAffine(const Expression& expression, std::span<const Interval> box) {
  thread_local std::vector<AffineForm> stack;
  if (stack.size() < expression.nodes().size()) stack.resize(expression.nodes().size());
  const Arithmetic arithmetic(static_cast<int>(box.size()));
  AffineForm* top = stack.data();
  for (const Expression::Node& node : expression.nodes()) {
    top -= Arity(node.operation);
    if (node.operation == Operation::kNumber) {
      SetFlat({node.number, node.number}, node.number, 0, *top);
    } else if (node.operation == Operation::kVariable) {
      const Interval side = box[node.variable];
      SetFlat(side, side.middle(), kRounding * std::max(-side.low, side.high), *top);
      top->rises[node.variable] = side.width() / 2;
    } else {
      arithmetic.Run(node.operation, top);
    }
    ++top;
  }
  return stack[0];
}

void AddAffine(const AffineForm& term, int sides, AffineForm& sum) {
  Arithmetic(sides).Add(sum, term);
}

}  // namespace fettle
