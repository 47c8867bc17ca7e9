#include "core/imdp/controls/control_space.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "core/base/errors.h"
#include "core/expression/curvature.h"
#include "core/expression/finiteness.h"
#include "core/imdp/controls/vertices.h"

namespace fettle::controls {
namespace {

absl::StatusOr<Interval> ReadRange(const ControlSpec& control) {
  const std::string too_large = fmt::format("must be finite and at most {} in size", kLargest);
  if (!control.values.empty()) {
    if (control.min || control.max) {
      return FieldError("values", "a control has either 'min' and 'max' or 'values', not both");
    }
    if (!std::ranges::all_of(control.values, IsModest)) return FieldError("values", too_large);
    return Interval{std::ranges::min(control.values), std::ranges::max(control.values)};
  }
  for (const auto& [field, end] : {std::pair("min", control.min), std::pair("max", control.max)}) {
    if (!end) return FieldError(field, "is missing: a control has 'min' and 'max', or 'values'");
    if (!IsModest(*end)) return FieldError(field, too_large);
  }
  if (*control.min > *control.max) {
    return FieldError("max", fmt::format("the control set is empty: '{}' has max {} below min {}",
                                         control.name, *control.max, *control.min));
  }
  return Interval{*control.min, *control.max};
}

}  // namespace

absl::StatusOr<ControlSpace> ControlSpace::Compile(
    std::span<const ControlSpec> controls, const std::map<std::string, double>& parameters) {
  if (controls.empty()) return FieldError("controls", "there are none");
  if (controls.size() > kMaxControls) {
    return FieldError("controls", fmt::format("there are {}, and the limit is {}", controls.size(),
                                              kMaxControls));
  }
  ControlSpace space;
  space.symbols_.parameters = parameters;
  for (std::size_t i = 0; i < controls.size(); ++i) {
    FETTLE_RETURN_IF_ERROR(WithinField(fmt::format("controls[{}]", i), space.Add(controls[i])));
  }
  ListVertices(space.whole_);
  return space;
}

absl::Status ControlSpace::Add(const ControlSpec& control) {
  FETTLE_RETURN_IF_ERROR(WithinField("name", ValidateSymbol(control.name)));
  if (std::ranges::count(names(), control.name) > 0 || symbols_.parameters.contains(control.name)) {
    return FieldError("name",
                      fmt::format("'{}' is already a control or a parameter", control.name));
  }
  FETTLE_ASSIGN_OR_RETURN(const Interval range, ReadRange(control));
  symbols_.variables.push_back(control.name);

  // Sterbenz's lemma: numbers within a factor of two subtract exactly.
  const int i = whole_.box.size++;
  const bool far_from_zero = range.width() <= std::min(std::abs(range.low), std::abs(range.high));
  offsets_[i] = far_from_zero ? range.low : 0;
  scales_[i] = range.width() > 0 ? std::ldexp(1.0, std::ilogb(range.width())) : 1;
  const auto scaled = [&](double value) { return (value - offsets_[i]) / scales_[i]; };
  whole_.box[i] = {scaled(range.low), scaled(range.high)};

  whole_.listed[i] = !control.values.empty();
  std::vector<double>& values = whole_.values.emplace_back(control.values);
  std::ranges::transform(values, values.begin(), scaled);
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return absl::OkStatus();
}

Coordinates ControlSpace::ToPoint(std::span<const double> control) const {
  Coordinates point{};
  for (int i = 0; i < whole_.variables(); ++i) point[i] = (control[i] - offsets_[i]) / scales_[i];
  whole_.box.Clamp(point);
  return point;
}

void ControlSpace::ToControl(const Coordinates& point, std::span<double> control) const {
  for (int i = 0; i < whole_.variables(); ++i) control[i] = offsets_[i] + scales_[i] * point[i];
}

std::string ControlSpace::Describe(const Coordinates& point, VariableSet variables) const {
  Coordinates control;
  ToControl(point, control);
  std::vector<std::string> settings;
  for (int i = 0; i < whole_.variables(); ++i) {
    if (variables[i]) settings.push_back(fmt::format("{} = {:.9g}", names()[i], control[i]));
  }
  return fmt::to_string(fmt::join(settings, ", "));
}

absl::StatusOr<Form> ControlSpace::Admit(const Expression& expression) const {
  std::vector<Expression::Node> nodes;
  for (const Expression::Node& node : expression.nodes()) {
    nodes.push_back(node);
    if (node.operation != Operation::kVariable) continue;
    if (const double scale = scales_[node.variable]; scale != 1) {
      nodes.insert(nodes.end(), {{.number = scale}, {Operation::kMultiply}});
    }
    if (const double offset = offsets_[node.variable]; offset != 0) {
      nodes.insert(nodes.end(), {{.number = offset}, {Operation::kAdd}});
    }
  }
  Form form = ToForm(Expression(std::move(nodes)), whole_.variables());
  for (const Form::Term& term : form.terms) {
    if (const auto fault = FindNonFinitePoint(term.expression, box())) {
      Coordinates point{};
      std::ranges::copy(*fault, point.begin());
      return absl::InvalidArgumentError("is not finite at " +
                                        Describe(point, VariablesOf(term.expression)));
    }
  }
  if (!std::ranges::all_of(form.quadratic, IsModest) ||
      !std::ranges::all_of(form.terms, IsModest, &Form::Term::weight)) {
    return absl::InvalidArgumentError("is too large or not finite");
  }
  return form;
}

absl::StatusOr<Form> ControlSpace::Read(const std::string& text) const {
  FETTLE_ASSIGN_OR_RETURN(const Expression expression, ParseExpression(text, symbols_));
  return Admit(expression);
}

void ControlSpace::Rescale(int degree, std::span<double> polynomials) const {
  const int size = whole_.variables();
  const auto is_plain = [&](int i) { return offsets_[i] == 0 && scales_[i] == 1; };
  if (std::ranges::all_of(std::views::iota(0, size), is_plain)) return;
  const int stride = MonomialCount(size, degree);
  Coefficients factors;
  EvaluateMonomials(size, scales_.data(), factors.data());
  Coefficients padded{};
  Coefficients moved;
  for (std::size_t first = 0; first < polynomials.size(); first += stride) {
    std::copy_n(&polynomials[first], stride, padded.begin());
    Recentre(size, padded.data(), offsets_.data(), moved.data());
    for (int k = 0; k < stride; ++k) polynomials[first + k] = moved[k] * factors[k];
  }
}

}  // namespace fettle::controls
