#include "core/continuous/mixture/decompose.h"

#include <array>
#include <optional>
#include <utility>

namespace fettle::mixture {
namespace {

// Parts multiply in a sum of extremes, and each costs an integral.
constexpr std::size_t kMaxParts = 32;

using Parts = std::vector<Expression>;

Join Mirrored(Join join) {
  if (join == Join::kSum) return join;
  return join == Join::kGreatest ? Join::kLeast : Join::kGreatest;
}

// An expression, and its parts under each join.
struct Forms {
  Expression whole;
  std::array<Parts, 3> parts;

  const Parts& under(Join join) const { return parts[static_cast<int>(join)]; }
};

Parts Concatenated(Parts first, const Parts& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Parts Paired(Operation operation, const Parts& lefts, const Parts& rights) {
  Parts pairs;
  for (const Expression& left : lefts) {
    for (const Expression& right : rights) pairs.push_back(Combine(operation, left, right));
  }
  return pairs;
}

// Empty if the operation hides its operands' parts.
Parts FindParts(Operation operation, std::span<const Forms> operands, Join join) {
  const auto scaled = [join](const Forms& forms, double factor) {
    return Paired(Operation::kMultiply, {Expression(factor)},
                  forms.under(factor < 0 ? Mirrored(join) : join));
  };
  const auto added = [join](const Parts& left, const Parts& right) {
    return join == Join::kSum ? Concatenated(left, right) : Paired(Operation::kAdd, left, right);
  };
  if (operation == Operation::kNegate) return scaled(operands[0], -1);
  if (operands.size() != 2) return {};
  const Forms& left = operands[0];
  const Forms& right = operands[1];
  if (operation == Operation::kAdd) return added(left.under(join), right.under(join));
  if (operation == Operation::kSubtract) return added(left.under(join), scaled(right, -1));
  if ((operation == Operation::kMax && join == Join::kGreatest) ||
      (operation == Operation::kMin && join == Join::kLeast)) {
    return Concatenated(left.under(join), right.under(join));
  }
  if (const std::optional<double> number = right.whole.constant()) {
    if (operation == Operation::kMultiply) return scaled(left, *number);
    if (operation == Operation::kDivide) return scaled(left, 1 / *number);
  }
  const std::optional<double> number = left.whole.constant();
  return number && operation == Operation::kMultiply ? scaled(right, *number) : Parts();
}

Forms FormsOf(const Expression::Node& node, std::span<const Forms> operands) {
  std::vector<Expression::Node> nodes;
  for (const Forms& operand : operands) {
    nodes.insert(nodes.end(), operand.whole.nodes().begin(), operand.whole.nodes().end());
  }
  nodes.push_back(node);
  Forms forms = {.whole = Expression(std::move(nodes))};
  for (const Join join : {Join::kSum, Join::kGreatest, Join::kLeast}) {
    Parts parts = FindParts(node.operation, operands, join);
    if (parts.size() < 2 || parts.size() > kMaxParts) parts = {forms.whole};
    forms.parts[static_cast<int>(join)] = std::move(parts);
  }
  return forms;
}

}  // namespace

std::vector<StateFunction> Decompose(const StateFunction& function, Join join, const Range& range) {
  const auto forms = function.expression().Fold<Forms>(FormsOf);
  std::vector<StateFunction> parts;
  for (const Expression& part : forms.under(join)) parts.emplace_back(part, range);
  return parts;
}

}  // namespace fettle::mixture
