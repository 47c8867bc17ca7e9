#include "core/continuous/state_function.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fettle {
namespace {

bool IsConstant(const Shape& shape) {
  return shape.slope == Vector{} && shape.curved_directions.empty();
}

Shape Times(Shape shape, double factor) {
  shape.offset *= factor;
  shape.slope = Scaled(shape.slope, factor);
  return shape;
}

Shape Plus(Shape a, double sign, const Shape& b) {
  a.offset += sign * b.offset;
  a.slope = Moved(a.slope, sign, b.slope);
  for (const Vector& direction : b.curved_directions) {
    if (std::ranges::count(a.curved_directions, direction) == 0) {
      a.curved_directions.push_back(direction);
    }
  }
  return a;
}

Shape ShapeOf(const Expression::Node& node, std::span<Shape> operands) {
  switch (node.operation) {
    case Operation::kNumber:
      return {.offset = node.number};
    case Operation::kVariable:
      return {.slope = kIdentity[node.variable]};
    case Operation::kNegate:
      return Times(std::move(operands[0]), -1);
    case Operation::kAdd:
      return Plus(std::move(operands[0]), 1, operands[1]);
    case Operation::kSubtract:
      return Plus(std::move(operands[0]), -1, operands[1]);
    case Operation::kMultiply:
      if (IsConstant(operands[0])) return Times(std::move(operands[1]), operands[0].offset);
      if (IsConstant(operands[1])) return Times(std::move(operands[0]), operands[1].offset);
      break;
    case Operation::kDivide:
      if (IsConstant(operands[1])) return Times(std::move(operands[0]), 1 / operands[1].offset);
      break;
    default:
      break;
  }
  Shape curved;
  std::array<double, 3> offsets{};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    Shape& operand = operands[i];
    offsets[i] = operand.offset;
    if (operand.slope != Vector{}) operand.curved_directions.push_back(operand.slope);
    curved = Plus(std::move(curved), 0, {.curved_directions = operand.curved_directions});
  }
  // Operands such as `0 * x` turn out constant only here.
  if (IsConstant(curved)) curved.offset = Apply(node.operation, offsets.data());
  return curved;
}

}  // namespace

Vector Range::Nearest(const Vector& state) const {
  Vector nearest{};
  for (int i = 0; i < size; ++i) nearest[i] = std::clamp(state[i], min[i], max[i]);
  return nearest;
}

Interval Range::Along(const Vector& direction) const {
  Interval span;
  for (int i = 0; i < size; ++i) {
    span.low += direction[i] * (direction[i] > 0 ? min[i] : max[i]);
    span.high += direction[i] * (direction[i] > 0 ? max[i] : min[i]);
  }
  return span;
}

Vector Range::PointAlong(const Vector& direction, double share, Vector others) const {
  for (int i = 0; i < size; ++i) {
    if (direction[i] != 0) others[i] = min[i] + (direction[i] > 0 ? share : 1 - share) * width(i);
  }
  return others;
}

StateFunction::StateFunction(Expression expression, const Range& range)
    : expression_(std::move(expression)), range_(range), shape_(expression_.Fold<Shape>(ShapeOf)) {
  shape_.curved_directions = ReduceToBasis(std::move(shape_.curved_directions), range);
}

std::optional<double> StateFunction::constant() const {
  return IsConstant(shape_) ? std::optional(shape_.offset) : std::nullopt;
}

std::vector<Vector> StateFunction::Directions() const {
  std::vector<Vector> directions = shape_.curved_directions;
  if (shape_.slope != Vector{}) directions.push_back(shape_.slope);
  return directions;
}

double StateFunction::EvaluateCurved(const Vector& state) const {
  const double value = expression_.Evaluate(state.data());
  if (std::isfinite(value)) return value;
  const double nearest = expression_.Evaluate(range_.Nearest(state).data());
  // Within the range only rounding can still fail, by taking a root's argument just below 0.
  return std::isfinite(nearest) ? nearest : 0;
}

std::vector<Vector> ReduceToBasis(std::vector<Vector> directions, const Range& range) {
  constexpr double kNegligible = 1e-9;
  const auto effect = [&](const Vector& row, int i) { return std::abs(row[i]) * range.width(i); };
  for (Vector& row : directions) {
    if (row != Vector{}) row = Scaled(row, 1 / range.Along(row).width());
  }
  std::vector<Vector> basis;
  for (int i = 0; i < range.size && !directions.empty(); ++i) {
    const auto strongest =
        std::ranges::max_element(directions, {}, [&](const Vector& row) { return effect(row, i); });
    if (effect(*strongest, i) <= kNegligible) continue;
    Vector pivot = Scaled(*strongest, 1 / (*strongest)[i]);
    pivot[i] = 1;
    directions.erase(strongest);
    for (Vector& row : directions) row = Moved(row, -row[i], pivot);
    for (Vector& row : basis) row = Moved(row, -row[i], pivot);
    basis.push_back(pivot);
  }
  for (Vector& row : basis) {
    const double whole = range.Along(row).width();
    for (int i = 0; i < range.size; ++i) {
      if (effect(row, i) <= kNegligible * whole) row[i] = 0;
    }
  }
  return basis;
}

}  // namespace fettle
