#include "core/expression/expression.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <ranges>

namespace fettle {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

double Density(double x, double mean, double sd) {
  if (!(sd > 0)) return kNan;
  const double z = (x - mean) / sd;
  return std::exp(-0.5 * z * z) * std::numbers::inv_sqrtpi / (std::numbers::sqrt2 * sd);
}

}  // namespace

double Apply(Operation operation, const double* operands) {
  const double a = operands[0];
  switch (operation) {
    case Operation::kNumber:
    case Operation::kVariable:
      break;
    case Operation::kNegate:
      return -a;
    case Operation::kExp:
      return std::exp(a);
    case Operation::kLog:
      return std::log(a);
    case Operation::kSqrt:
      return std::sqrt(a);
    case Operation::kAbs:
      return std::abs(a);
    case Operation::kSin:
      return std::sin(a);
    case Operation::kCos:
      return std::cos(a);
    case Operation::kTanh:
      return std::tanh(a);
    case Operation::kAdd:
      return a + operands[1];
    case Operation::kSubtract:
      return a - operands[1];
    case Operation::kMultiply:
      return a * operands[1];
    case Operation::kDivide:
      return a / operands[1];
    case Operation::kPower:
      return operands[1] == 2 ? a * a : std::pow(a, operands[1]);
    // The standard's min and max would hide a NaN in their second operand.
    case Operation::kMin:
      return std::isnan(operands[1]) ? kNan : std::min(a, operands[1]);
    case Operation::kMax:
      return std::isnan(operands[1]) ? kNan : std::max(a, operands[1]);
    case Operation::kNormal:
      return Density(a, operands[1], operands[2]);
  }
  return kNan;
}

double Expression::Evaluate(const double* variables) const {
  double stack[kMaxStack];
  stack[0] = kNan;
  int size = 0;
  for (const Node& node : nodes_) {
    size -= Arity(node.operation);
    stack[size] = node.operation == Operation::kNumber     ? node.number
                  : node.operation == Operation::kVariable ? variables[node.variable]
                                                           : Apply(node.operation, &stack[size]);
    ++size;
  }
  return stack[0];
}

std::optional<double> Expression::constant() const {
  const auto is_variable = [](const Node& node) { return node.operation == Operation::kVariable; };
  if (std::ranges::any_of(nodes_, is_variable)) return std::nullopt;
  const double unused = 0;
  return Evaluate(&unused);
}

std::vector<Expression> Expression::Operands() const {
  std::vector<Expression> operands(Arity(nodes_.back().operation));
  auto end = nodes_.end() - 1;
  for (Expression& operand : std::views::reverse(operands)) {
    auto begin = end;
    for (int missing = 1; missing > 0;) missing += Arity((--begin)->operation) - 1;
    operand.nodes_.assign(begin, end);
    end = begin;
  }
  return operands;
}

Expression Combine(Operation operation, const Expression& operand) {
  std::vector<Expression::Node> nodes(operand.nodes().begin(), operand.nodes().end());
  nodes.push_back({.operation = operation});
  return Expression(std::move(nodes));
}

Expression Combine(Operation operation, const Expression& left, const Expression& right) {
  std::vector<Expression::Node> nodes(left.nodes().begin(), left.nodes().end());
  nodes.insert(nodes.end(), right.nodes().begin(), right.nodes().end());
  nodes.push_back({.operation = operation});
  return Expression(std::move(nodes));
}

}  // namespace fettle
