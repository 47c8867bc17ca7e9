// Arithmetic in named variables, as model files write it.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace fettle {

// In order of their number of operands.
enum class Operation : std::uint8_t {
  kNumber,
  kVariable,
  kNegate,
  kExp,
  kLog,
  kSqrt,
  kAbs,
  kSin,
  kCos,
  kTanh,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kPower,
  kMin,
  kMax,
  kNormal,  // The density normal(x, mean, sd).
};

// How many operands the operation takes.
constexpr int Arity(Operation operation) {
  if (operation < Operation::kNegate) return 0;
  if (operation < Operation::kAdd) return 1;
  return operation < Operation::kNormal ? 2 : 3;
}

// The operation's result on its `Arity` operands.
double Apply(Operation operation, const double* operands);

// A tree, stored with each node after its operands. Immutable.
class Expression {
 public:
  struct Node {
    Operation operation = Operation::kNumber;
    int variable = 0;
    double number = 0;

    bool operator==(const Node&) const = default;
  };

  // No tree needs more values than this on the stack at once; the limit on nesting sees to it.
  static constexpr int kMaxStack = 512;

  explicit Expression(double number = 0) : nodes_{{.number = number}} {}
  explicit Expression(std::vector<Node> nodes) : nodes_(std::move(nodes)) {}

  // `variables` is indexed as the names were when the text was parsed. May be infinite or NaN.
  double Evaluate(const double* variables) const;

  // The value, if no variable occurs.
  std::optional<double> constant() const;

  // Evaluates the tree in another arithmetic, from the leaves up: `visit(node, operands)` gives
  // each node's value from those of its operands.
  template <typename Value, typename Visit>
  Value Fold(const Visit& visit) const {
    std::vector<Value> stack;
    for (const Node& node : nodes_) {
      const std::size_t first = stack.size() - Arity(node.operation);
      Value value = visit(node, std::span<Value>(stack).subspan(first));
      stack.resize(first);
      stack.push_back(std::move(value));
    }
    return std::move(stack.back());
  }

  std::span<const Node> nodes() const { return nodes_; }

  // The subtrees that the root combines.
  std::vector<Expression> Operands() const;

  bool operator==(const Expression&) const = default;

 private:
  std::vector<Node> nodes_;
};

// An operation of one operand, or of two, applied to whole expressions.
Expression Combine(Operation operation, const Expression& operand);
Expression Combine(Operation operation, const Expression& left, const Expression& right);

}  // namespace fettle
