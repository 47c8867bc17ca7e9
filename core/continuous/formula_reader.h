// Turns the formulas of a continuous model into functions that are safe to evaluate in its range.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/continuous/state_function.h"
#include "core/expression/parse.h"

namespace fettle {

// Each error is a `FieldError` for `field`.
class FormulaReader {
 public:
  FormulaReader(Symbols symbols, const Range& range);

  // A formula of the parameters alone.
  absl::StatusOr<double> ReadNumber(std::string_view field, const std::string& text) const;

  absl::StatusOr<StateFunction> ReadFunction(std::string_view field, const std::string& text) const;
  absl::StatusOr<StateFunction> ReadNonNegative(std::string_view field,
                                                const std::string& text) const;

  // Refuses an expression that is not finite somewhere in the range.
  absl::StatusOr<StateFunction> Admit(std::string_view field, Expression expression) const;

  // Where in the range the expression is not finite, as " at loss = 0.5", or as nothing at all for
  // a constant.
  std::optional<std::string> FindFault(const Expression& expression) const;

  const Symbols& symbols() const { return symbols_; }
  const Range& range() const { return range_; }

 private:
  absl::StatusOr<Expression> Parse(std::string_view field, const std::string& text) const;

  Symbols symbols_;
  Range range_;
};

}  // namespace fettle
