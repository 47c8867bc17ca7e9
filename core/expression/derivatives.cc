#include "core/expression/derivatives.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <type_traits>

#include "core/base/numbers.h"

namespace fettle {
namespace {

template <typename Number>
Number Exactly(double x) {
  if constexpr (std::is_same_v<Number, Interval>) {
    return {x, x};
  } else {
    return x;
  }
}

Interval AsInterval(double x) { return {x, x}; }
Interval AsInterval(Interval x) { return x; }

double Power(double x, double exponent) {
  if (exponent == 0) return 1;
  if (exponent == 1) return x;
  if (exponent == 2) return x * x;
  return exponent == -1 ? 1 / x : std::pow(x, exponent);
}

// Unlike the bounds on a value, these keep their sign next to a pole at 0.
Interval Power(Interval x, double exponent) {
  if (exponent != std::floor(exponent)) x = {std::max(x.low, 0.0), std::max(x.high, 0.0)};
  if (x.low >= 0 || x.high < 0 || exponent == 0 || exponent == 1) {
    // Adding 0 turns -0 into 0, whose reciprocal is positive.
    return Hull(AsInterval(Power(x.low + 0.0, exponent)), AsInterval(Power(x.high, exponent)));
  }
  return Apply(Operation::kPower, std::array{x, AsInterval(exponent)}.data());
}

// The first and second derivatives of abs.
std::array<double, 2> AbsSlopes(double x) { return {x < 0 ? -1.0 : 1.0, 0}; }
std::array<Interval, 2> AbsSlopes(Interval x) {
  if (x.low >= 0) return {{{1, 1}, {}}};
  if (x.high <= 0) return {{{-1, -1}, {}}};
  return {{{-1, 1}, {0, kInfinity}}};
}

}  // namespace

template <typename Number>
std::span<const Number> Differentiator<Number>::Expand(const Expression& expression,
                                                       std::span<const Number> at,
                                                       VariableSet moving) {
  variables_ = at.size();
  width_ = MonomialCount(variables_);
  const std::size_t depth = std::min<std::size_t>(expression.nodes().size(), Expression::kMaxStack);
  if (storage_.size() < depth * width_) storage_.resize(depth * width_);
  stack_.clear();
  for (const Expression::Node& node : expression.nodes()) {
    if (const int arity = Arity(node.operation); arity > 0) {
      Propagate(node.operation, &stack_[stack_.size() - arity]);
      stack_.resize(stack_.size() - arity + 1);
      continue;
    }
    const bool is_variable = node.operation == Operation::kVariable;
    const Jet leaf = {&storage_[stack_.size() * width_], is_variable && moving[node.variable]};
    std::fill_n(leaf.coefficients, width_, Number());
    leaf.coefficients[0] = is_variable ? at[node.variable] : Exactly<Number>(node.number);
    if (leaf.varies) leaf.coefficients[1 + node.variable] = Exactly<Number>(1);
    stack_.push_back(leaf);
  }
  return std::span(storage_).first(width_);
}

// Leaves the result in the first operand.
template <typename Number>
void Differentiator<Number>::Propagate(Operation operation, Jet* operands) {
  std::array<Number, 3> values{};
  bool varies = false;
  for (int i = 0; i < Arity(operation); ++i) {
    values[i] = operands[i].coefficients[0];
    varies |= operands[i].varies;
  }
  Jet& jet = operands[0];
  switch (varies ? operation : Operation::kNumber) {
    case Operation::kNumber:
      break;
    case Operation::kNegate:
      return Scale(jet, Exactly<Number>(-1));
    case Operation::kAdd:
      return Add(jet, 1, operands[1]);
    case Operation::kSubtract:
      return Add(jet, -1, operands[1]);
    case Operation::kMultiply:
      return Multiply(jet, operands[1]);
    case Operation::kDivide:
      Raise(operands[1], -1);
      Multiply(jet, operands[1]);
      break;
    case Operation::kPower:
      if (!operands[1].varies) return Raise(jet, AsInterval(values[1]).low);
      ApplyFunction(Operation::kLog, jet);
      Multiply(jet, operands[1]);
      ApplyFunction(Operation::kExp, jet);
      break;
    case Operation::kMin:
    case Operation::kMax:
      Choose(operation, jet, operands[1]);
      break;
    case Operation::kNormal:
      Add(jet, -1, operands[1]);
      Raise(operands[2], -1);
      Multiply(jet, operands[2]);
      Raise(jet, 2);
      Scale(jet, Exactly<Number>(-0.5));
      ApplyFunction(Operation::kExp, jet);
      Multiply(jet, operands[2]);
      Scale(jet, Exactly<Number>(std::numbers::inv_sqrtpi / std::numbers::sqrt2));
      break;
    default:
      return ApplyFunction(operation, jet);
  }
  jet.coefficients[0] = Apply(operation, values.data());
}

// The chain rule, for an outer function with this value and these derivatives.
template <typename Number>
void Differentiator<Number>::Chain(Jet& jet, Number value, Number first, Number second) const {
  jet.coefficients[0] = value;
  if (!jet.varies) return;
  Number* const slopes = jet.coefficients + 1;
  Number* product = slopes + variables_;
  for (int i = 0; i < variables_; ++i) {
    *product = first * *product + 0.5 * (second * Power(slopes[i], 2));
    ++product;
    for (int j = i + 1; j < variables_; ++j, ++product) {
      *product = first * *product + second * (slopes[i] * slopes[j]);
    }
    slopes[i] = first * slopes[i];
  }
}

template <typename Number>
void Differentiator<Number>::ApplyFunction(Operation operation, Jet& jet) const {
  const Number x = jet.coefficients[0];
  const Number y = Apply(operation, &x);
  switch (operation) {
    case Operation::kExp:
      return Chain(jet, y, y, y);
    case Operation::kLog:
      return Chain(jet, y, Power(x, -1), -1 * Power(Power(x, -1), 2));
    case Operation::kSqrt:
      return Chain(jet, y, 0.5 * Power(y, -1), -0.25 * Power(y, -3));
    case Operation::kSin:
      return Chain(jet, y, Apply(Operation::kCos, &x), -1 * y);
    case Operation::kCos:
      return Chain(jet, y, -1 * Apply(Operation::kSin, &x), -1 * y);
    case Operation::kTanh: {
      const Number slope = Exactly<Number>(1) + -1 * Power(y, 2);
      return Chain(jet, y, slope, -2 * (y * slope));
    }
    default: {
      const auto [first, second] = AbsSlopes(x);
      return Chain(jet, y, first, second);
    }
  }
}

template <typename Number>
void Differentiator<Number>::Raise(Jet& jet, double exponent) const {
  const Number x = jet.coefficients[0];
  const auto times_power = [&](double factor, double n) {
    return factor == 0 || !jet.varies ? Number() : factor * Power(x, n);
  };
  Chain(jet, Power(x, exponent), times_power(exponent, exponent - 1),
        times_power(exponent * (exponent - 1), exponent - 2));
}

template <typename Number>
void Differentiator<Number>::Scale(Jet& jet, Number factor) const {
  for (int k = 0; k < width_; ++k) jet.coefficients[k] = factor * jet.coefficients[k];
}

template <typename Number>
void Differentiator<Number>::Add(Jet& jet, double sign, const Jet& other) const {
  for (int k = 0; k < (other.varies ? width_ : 1); ++k) {
    jet.coefficients[k] = jet.coefficients[k] + sign * other.coefficients[k];
  }
  jet.varies |= other.varies;
}

template <typename Number>
void Differentiator<Number>::Multiply(Jet& jet, const Jet& other) const {
  Number* const a = jet.coefficients;
  const Number* const b = other.coefficients;
  if (!other.varies) return Scale(jet, b[0]);
  if (!jet.varies) {
    const Number factor = a[0];
    for (int k = 0; k < width_; ++k) a[k] = factor * b[k];
    jet.varies = true;
    return;
  }
  for (int i = 1, k = 1 + variables_; i <= variables_; ++i) {
    for (int j = i; j <= variables_; ++j, ++k) {
      a[k] = a[0] * b[k] + b[0] * a[k] + a[i] * b[j];
      if (j > i) a[k] = a[k] + a[j] * b[i];
    }
    a[i] = a[0] * b[i] + b[0] * a[i];
  }
  a[0] = a[0] * b[0];
}

template <typename Number>
void Differentiator<Number>::Choose(Operation operation, Jet& jet, const Jet& other) const {
  const double sign = operation == Operation::kMax ? 1 : -1;
  const Interval lead = AsInterval(sign * (jet.coefficients[0] + -1 * other.coefficients[0]));
  jet.varies = true;
  if (lead.low >= 0) return;
  if (lead.high <= 0) {
    std::copy_n(other.coefficients, width_, jet.coefficients);
  } else if constexpr (std::is_same_v<Number, Interval>) {
    for (int k = 1; k <= variables_; ++k) {
      jet.coefficients[k] = Hull(jet.coefficients[k], other.coefficients[k]);
    }
    std::fill(jet.coefficients + 1 + variables_, jet.coefficients + width_,
              Interval{-kInfinity, kInfinity});
  }
}

template class Differentiator<double>;
template class Differentiator<Interval>;

}  // namespace fettle
