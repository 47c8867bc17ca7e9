#include "core/continuous/formula_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/errors.h"
#include "core/expression/finiteness.h"

namespace fettle {

FormulaReader::FormulaReader(Symbols symbols, const Range& range)
    : symbols_(std::move(symbols)), range_(range) {}

absl::StatusOr<Expression> FormulaReader::Parse(std::string_view field,
                                                const std::string& text) const {
  if (text.empty()) return FieldError(field, "is missing");
  absl::StatusOr<Expression> expression = ParseExpression(text, symbols_);
  FETTLE_RETURN_IF_ERROR(WithinField(field, expression.status()));
  return expression;
}

absl::StatusOr<double> FormulaReader::ReadNumber(std::string_view field,
                                                 const std::string& text) const {
  FETTLE_ASSIGN_OR_RETURN(const Expression expression, Parse(field, text));
  const std::optional<double> number = expression.constant();
  if (!number) return FieldError(field, "may use numbers and parameters, but no variable");
  if (!std::isfinite(*number * *number)) return FieldError(field, "is too large or not finite");
  return *number;
}

absl::StatusOr<StateFunction> FormulaReader::ReadFunction(std::string_view field,
                                                          const std::string& text) const {
  FETTLE_ASSIGN_OR_RETURN(Expression expression, Parse(field, text));
  return Admit(field, std::move(expression));
}

absl::StatusOr<StateFunction> FormulaReader::ReadNonNegative(std::string_view field,
                                                             const std::string& text) const {
  FETTLE_ASSIGN_OR_RETURN(StateFunction function, ReadFunction(field, text));
  if (const auto place = FindFault(Combine(Operation::kSqrt, function.expression()))) {
    return FieldError(field, "is negative" + *place);
  }
  return function;
}

absl::StatusOr<StateFunction> FormulaReader::Admit(std::string_view field,
                                                   Expression expression) const {
  if (const auto place = FindFault(expression)) return FieldError(field, "is not finite" + *place);
  return StateFunction(std::move(expression), range_);
}

std::optional<std::string> FormulaReader::FindFault(const Expression& expression) const {
  std::vector<Interval> box(range_.size);
  for (int i = 0; i < range_.size; ++i) box[i] = {range_.min[i], range_.max[i]};
  const std::optional<std::vector<double>> point = FindNonFinitePoint(expression, box);
  if (!point) return std::nullopt;
  std::string place;
  for (int i = 0; i < range_.size; ++i) {
    const auto is_it = [&](const Expression::Node& node) {
      return node.operation == Operation::kVariable && node.variable == i;
    };
    if (std::ranges::none_of(expression.nodes(), is_it)) continue;
    const double value = std::abs((*point)[i]) < 1e-11 * range_.width(i) ? 0 : (*point)[i];
    place +=
        fmt::format("{} {} = {:.6g}", place.empty() ? " at" : ",", symbols_.variables[i], value);
  }
  return place;
}

}  // namespace fettle
