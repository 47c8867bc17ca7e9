// Arithmetic in named variables, as model files write it.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace fettle {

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
int Arity(Operation operation);

// The operation's result on its `Arity` operands.
double Apply(Operation operation, const double* operands);

// A tree, stored with each node after its operands. Immutable.
class Expression {
 public:
  struct Node {
    Operation operation = Operation::kNumber;
    int variable = 0;
    double number = 0;
  };

  // No tree needs more values than this on the stack at once; the parser sees to it.
  static constexpr int kMaxStack = 256;

  explicit Expression(double number = 0) : nodes_{{.number = number}} {}
  explicit Expression(std::vector<Node> nodes) : nodes_(std::move(nodes)) {}

  // `variables` is indexed as the names were when the text was parsed. May be infinite or NaN.
  double Evaluate(const double* variables) const;

  // The value, if no variable occurs.
  std::optional<double> constant() const;

  std::span<const Node> nodes() const { return nodes_; }

 private:
  std::vector<Node> nodes_;
};

// `left` and `right` joined by an operation of two operands.
Expression Combine(Operation operation, const Expression& left, const Expression& right);

}  // namespace fettle
