// Text to expression.
//
// Numbers, names, `+ - * / ^`, brackets, and `exp log sqrt abs min max sin cos tanh normal`. `^`
// binds tighter than a leading minus, and to the right.

#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/expression/expression.h"

namespace fettle {

inline constexpr int kMaxExpressionBytes = 20'000;
inline constexpr int kMaxExpressionNesting = 100;

// The names that an expression may use. Parameters become numbers as they are read.
struct Symbols {
  std::vector<std::string> variables;
  std::map<std::string, double> parameters;
};

// A comparison, as the amount by which it holds: `a > b` is `a - b`, and `a < b` is `b - a`.
struct Condition {
  Expression margin;
  bool inclusive = false;  // `>=` or `<=`.
};

// An error is INVALID_ARGUMENT, with the cause and the place in the text.
absl::StatusOr<Expression> ParseExpression(std::string_view text, const Symbols& symbols);
absl::StatusOr<Condition> ParseCondition(std::string_view text, const Symbols& symbols);

// Refuses a name for a variable or a parameter that an expression could not use: a malformed one,
// a function's, or a reserved one.
absl::Status ValidateSymbol(std::string_view name);

}  // namespace fettle
