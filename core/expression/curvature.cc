#include "core/expression/curvature.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "core/base/numbers.h"
#include "core/expression/derivatives.h"
#include "core/expression/form.h"

namespace fettle {
namespace {

constexpr Curvature kUnknown = {false, false};
constexpr int kMaxParts = 1000;
constexpr int kMaxHalvings = 10;  // Of each side.

// Whether `sign` times any function with Taylor coefficients within these bounds is convex. An
// uncertain product is paid for by the two squares, since 2|ab| <= a^2 + b^2.
bool SurelyConvex(int variables, std::span<const Interval> bounds, double sign) {
  Coefficients least{};
  for (int i = 0; i < variables; ++i) {
    const int square = ProductIndex(variables, i, i);
    least[square] += (sign * bounds[square]).low;
    for (int j = i + 1; j < variables; ++j) {
      const int product = ProductIndex(variables, i, j);
      least[product] = sign * bounds[product].middle();
      least[square] -= 0.25 * bounds[product].width();
      least[ProductIndex(variables, j, j)] -= 0.25 * bounds[product].width();
    }
  }
  return QuadraticCurvature(variables, least.data(), VariableSet().set()).convex;
}

Curvature CurvatureFromDerivatives(const Expression& expression, std::span<const Interval> box) {
  const int variables = box.size();
  const VariableSet moving = MovingVariables(box) & VariablesOf(expression);
  std::vector<int> sides;
  for (int i = 0; i < variables; ++i) {
    if (moving[i]) sides.push_back(i);
  }
  Differentiator<Interval> differentiator;
  std::vector<Interval> part(box.begin(), box.end());
  int parts = 0;
  const auto holds = [&](const auto& self, double sign, int depth) -> bool {
    if (SurelyConvex(variables, differentiator.Expand(expression, part, moving), sign)) return true;
    if (++parts > kMaxParts || depth == kMaxHalvings * sides.size()) return false;
    Interval& side = part[sides[depth % sides.size()]];
    const Interval whole = side;
    // The halves overlap, or a kink on the cut would be seen by neither.
    const double overlap = 1e-3 * whole.width();
    side = {whole.low, whole.middle() + overlap};
    bool both = self(self, sign, depth + 1);
    side = {whole.middle() - overlap, whole.high};
    both = both && self(self, sign, depth + 1);
    side = whole;
    return both;
  };
  return {.convex = holds(holds, 1, 0), .concave = holds(holds, -1, 0)};
}

// What is known of a subtree.
struct Shape {
  std::optional<Quadratic> quadratic;
  Interval range;
  Curvature curvature = kUnknown;
  // These two are of the value's size, and need it to keep its sign. It is a concave function
  // raised to this power; products add the powers.
  double concave_power = kInfinity;
  bool log_convex = false;

  bool constant() const { return range.low == range.high; }
  bool positive() const { return range.low >= 0; }
};

// An operation in which one operand varies is a function of one variable, applied to that operand.
Curvature Compose(Operation operation, std::span<const Shape> operands, const Shape& inner) {
  std::vector<Expression::Node> nodes;
  for (const Shape& operand : operands) {
    nodes.push_back(
        {&operand == &inner ? Operation::kVariable : Operation::kNumber, 0, operand.range.low});
  }
  nodes.push_back({operation});
  const Expression outer(std::move(nodes));
  std::array range = {inner.range};
  if (operation == Operation::kLog) range[0].low = std::max(range[0].low, 0.0);
  const Curvature bend = CurvatureFromDerivatives(outer, range);
  if (inner.curvature.affine()) return bend;
  const Interval slope = Differentiator<Interval>().Expand(outer, range, 1)[1];
  if (slope.low >= 0) return bend + inner.curvature;
  return slope.high <= 0 ? bend + -1 * inner.curvature : kUnknown;
}

// An affine numerator that is `k * denominator + rest` gives `k + rest / denominator`.
Curvature RatioCurvature(int variables, const Shape& numerator, const Shape& denominator) {
  if (!numerator.quadratic || !(denominator.range.low > 0)) return kUnknown;
  const Quadratic& top = *numerator.quadratic;
  if (denominator.curvature.concave && IsSumOfSquares(variables, top.data())) return {true, false};
  if (!denominator.quadratic || Degree(variables, *denominator.quadratic) != 1) return kUnknown;
  const Quadratic& bottom = *denominator.quadratic;
  int lead = 1;
  while (bottom[lead] == 0) ++lead;
  Form rest = {top};
  rest.Add(-top[lead] / bottom[lead], {bottom});
  if (Degree(variables, rest.quadratic) > 0) return kUnknown;
  return rest.quadratic[0] * Curvature{true, false};
}

Curvature CurvatureByRule(Operation operation, int variables, std::span<const Shape> operands) {
  const Shape& a = operands.front();
  const Shape& b = operands.back();
  switch (operation) {
    case Operation::kNegate:
      return -1 * a.curvature;
    case Operation::kAdd:
      return a.curvature + b.curvature;
    case Operation::kSubtract:
      return a.curvature + -1 * b.curvature;
    case Operation::kMax:
      return a.curvature + b.curvature + Curvature{true, false};
    case Operation::kMin:
      return a.curvature + b.curvature + Curvature{false, true};
    case Operation::kDivide:
      if (!a.constant() && !b.constant()) return RatioCurvature(variables, a, b);
      break;
    case Operation::kLog:
      if (a.log_convex) return {true, false};
      if (a.concave_power < kInfinity) return {false, true};
      break;
    default:
      break;
  }
  const bool root = operation == Operation::kSqrt ||
                    (operation == Operation::kPower && b.constant() && b.range.low >= 0.5);
  if (root && a.quadratic && IsSumOfSquares(variables, a.quadratic->data())) return {true, false};
  const auto varies = [](const Shape& operand) { return !operand.constant(); };
  if (std::ranges::count_if(operands, varies) != 1) return kUnknown;
  return Compose(operation, operands, *std::ranges::find_if(operands, varies));
}

// Carries up what makes geometric means concave, and sums of exponentials log-convex.
void FollowProducts(Operation operation, std::span<const Shape> operands, Shape& shape) {
  const Shape& a = operands.front();
  const Shape& b = operands.back();
  const auto raise = [&](double exponent) {
    if (exponent > 0) shape.concave_power = exponent * a.concave_power;
    shape.log_convex = exponent > 0 ? a.log_convex : a.concave_power < kInfinity;
  };
  if (operation == Operation::kSqrt) {
    raise(0.5);
  } else if (operation == Operation::kPower && b.constant()) {
    raise(b.range.low);
  } else if (operation == Operation::kExp) {
    shape.log_convex = a.curvature.convex;
  } else if (operation == Operation::kAdd) {
    shape.log_convex = a.log_convex && b.log_convex && a.positive() == b.positive();
  } else if (operation == Operation::kNegate) {
    raise(1);
  } else if (operation == Operation::kMultiply) {
    shape.concave_power = a.concave_power + b.concave_power;
    shape.log_convex = a.log_convex && b.log_convex;
  } else if (operation == Operation::kDivide) {
    if (b.constant()) shape.concave_power = a.concave_power;
    shape.log_convex = a.log_convex && b.concave_power < kInfinity;
  }
}

Shape ShapeOf(const Expression::Node& node, std::span<const Shape> operands,
              std::span<const Interval> box) {
  const int variables = box.size();
  Shape shape;
  std::array<Interval, 3> ranges;
  absl::InlinedVector<const Quadratic*, 3> quadratics;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    ranges[i] = operands[i].range;
    if (operands[i].quadratic) quadratics.push_back(&*operands[i].quadratic);
  }
  if (operands.empty()) {
    const bool is_number = node.operation == Operation::kNumber;
    shape.range = is_number ? Interval{node.number, node.number} : box[node.variable];
  } else {
    shape.range = Apply(node.operation, ranges.data());
    FollowProducts(node.operation, operands, shape);
  }
  if (quadratics.size() == operands.size()) {
    shape.quadratic = ApplyToQuadratics(node, variables, quadratics);
  }
  if (shape.constant()) {
    shape.curvature = {};
    shape.log_convex = shape.range.low != 0;
    shape.concave_power = 0;
    return shape;
  }
  shape.curvature =
      shape.quadratic ? QuadraticCurvature(variables, shape.quadratic->data(), MovingVariables(box))
                      : CurvatureByRule(node.operation, variables, operands);
  if (!shape.positive() && shape.range.high > 0) {
    shape.log_convex = false;
    shape.concave_power = kInfinity;
    return shape;
  }
  const double sign = shape.positive() ? 1 : -1;
  Curvature of_size = sign * shape.curvature;
  of_size.convex |= shape.log_convex;
  of_size.concave |= shape.concave_power <= 1;
  if (of_size.concave) shape.concave_power = std::min(shape.concave_power, 1.0);
  shape.curvature = sign * of_size;
  return shape;
}

}  // namespace

Curvature FindCurvature(const Expression& expression, std::span<const Interval> box) {
  const Shape shape =
      expression.Fold<Shape>([&](const Expression::Node& node, std::span<const Shape> operands) {
        return ShapeOf(node, operands, box);
      });
  if (shape.curvature.known() || shape.quadratic) return shape.curvature;
  return CurvatureFromDerivatives(expression, box);
}

VariableSet VariablesOf(const Expression& expression) {
  VariableSet variables;
  for (const Expression::Node& node : expression.nodes()) {
    if (node.operation == Operation::kVariable) variables.set(node.variable);
  }
  return variables;
}

}  // namespace fettle
