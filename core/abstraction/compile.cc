// From a spec to a checked model.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/abstraction/model.h"
#include "core/abstraction/survey.h"
#include "core/base/errors.h"
#include "core/expression/parse.h"
#include "core/imdp/controls/control_space.h"

namespace fettle {
namespace {

using Function = SystemModel::Function;
using Goal = SystemModel::Goal;

// Along each variable, by the number of variables.
constexpr std::array<int, kMaxSystemVariables> kDefaultCells = {100, 32, 12, 6};

absl::Status RefuseMoreThan(std::string_view field, std::size_t count, int limit) {
  if (count <= limit) return absl::OkStatus();
  return FieldError(field, fmt::format("there are {}, and the limit is {}", count, limit));
}

class Compiler {
 public:
  explicit Compiler(const SystemSpec& spec)
      : spec_(spec), symbols_{.parameters = spec.parameters} {}

  absl::StatusOr<SystemModel> Run() {
    FETTLE_RETURN_IF_ERROR(ReadGoal());
    FETTLE_RETURN_IF_ERROR(ReadNames());
    for (int i = 0; i < model_.size(); ++i) {
      FETTLE_RETURN_IF_ERROR(WithinField(fmt::format("variables[{}]", i), ReadVariable(i)));
    }
    FETTLE_RETURN_IF_ERROR(ReadStart());
    FETTLE_RETURN_IF_ERROR(ReadByVariable(
        "next", spec_.next, [&](int i, const auto& normal) { return ReadMove(i, normal); }));
    FETTLE_RETURN_IF_ERROR(RefuseMoreThan(spec_.avoid.empty() ? "reach" : "avoid",
                                          spec_.reach.size() + spec_.avoid.size(),
                                          kMaxSystemBoxes));
    FETTLE_RETURN_IF_ERROR(ReadBoxes("reach", spec_.reach, model_.reach));
    FETTLE_RETURN_IF_ERROR(ReadBoxes("avoid", spec_.avoid, model_.avoid));
    FETTLE_RETURN_IF_ERROR(ReadCosts());
    return std::move(model_);
  }

 private:
  absl::Status ReadGoal() {
    model_.discount = spec_.discount.value_or(1);
    model_.horizon = spec_.horizon;
    model_.in_rewards = !spec_.reward.empty();
    if (!(model_.discount > 0 && model_.discount <= 1)) {
      return FieldError("discount", "must be above 0 and at most 1");
    }
    if (spec_.horizon && (*spec_.horizon < 1 || *spec_.horizon > kMaxSystemHorizon)) {
      return FieldError("horizon", fmt::format("must be from 1 to {}", kMaxSystemHorizon));
    }
    if ((spec_.cost + spec_.reward + spec_.control_cost + spec_.exit_cost).empty()) {
      model_.goal = spec_.reach.empty() ? Goal::kStaySafe : Goal::kReach;
      if (model_.discount < 1) {
        return FieldError("discount", "applies to a cost, and this system's goal is a chance");
      }
      return spec_.horizon ? absl::OkStatus()
                           : FieldError("horizon", "is missing: a chance needs a number of steps");
    }
    model_.goal = Goal::kCost;
    if (!spec_.reach.empty() || !spec_.avoid.empty()) {
      return FieldError(
          spec_.reach.empty() ? "avoid" : "reach",
          "the goal is either a chance, with `reach` and `avoid`, or a cost, not both");
    }
    if (model_.in_rewards && !spec_.cost.empty()) {
      return FieldError("reward", "give `cost` or `reward`, not both");
    }
    if (model_.discount == 1 && !spec_.horizon) {
      return FieldError("discount", "a cost needs a discount below 1, or a `horizon`");
    }
    return absl::OkStatus();
  }

  absl::Status ReadNames() {
    for (const auto& [name, value] : spec_.parameters) {
      FETTLE_RETURN_IF_ERROR(
          WithinField("parameters." + name, std::isfinite(value)
                                                ? ValidateSymbol(name)
                                                : absl::InvalidArgumentError("is not finite")));
    }
    if (spec_.variables.empty()) return FieldError("variables", "at least one is needed");
    FETTLE_RETURN_IF_ERROR(
        RefuseMoreThan("variables", spec_.variables.size(), kMaxSystemVariables));
    FETTLE_RETURN_IF_ERROR(RefuseMoreThan("controls", spec_.controls.size(), kMaxSystemControls));
    for (const SystemSpec::Variable& variable : spec_.variables) {
      FETTLE_RETURN_IF_ERROR(Declare(fmt::format("variables[{}]", model_.size()), variable.name));
      model_.variables.push_back({.name = variable.name, .unit = variable.unit});
    }
    if (spec_.controls.empty()) return absl::OkStatus();
    FETTLE_RETURN_IF_ERROR(
        controls::ControlSpace::Compile(spec_.controls, spec_.parameters).status());
    for (const ControlSpec& control : spec_.controls) {
      FETTLE_RETURN_IF_ERROR(
          Declare(fmt::format("controls[{}]", model_.control_count()), control.name));
      std::vector<double> values = control.values;
      std::ranges::sort(values);
      values.erase(std::ranges::unique(values).begin(), values.end());
      const Interval range = values.empty() ? Interval{*control.min, *control.max}
                                            : Interval{values.front(), values.back()};
      model_.controls.push_back({control.name, range, std::move(values)});
    }
    return absl::OkStatus();
  }

  absl::Status Declare(const std::string& item, const std::string& name) {
    const std::string field = item + ".name";
    if (name.empty()) return FieldError(field, "is missing");
    FETTLE_RETURN_IF_ERROR(WithinField(field, ValidateSymbol(name)));
    if (std::ranges::count(symbols_.variables, name) > 0 || spec_.parameters.contains(name)) {
      return FieldError(field, fmt::format("'{}' is already a variable or a parameter", name));
    }
    symbols_.variables.push_back(name);
    return absl::OkStatus();
  }

  absl::Status ReadVariable(int i) {
    const SystemSpec::Variable& spec = spec_.variables[i];
    SystemModel::Variable& variable = model_.variables[i];
    Interval& range = variable.range;
    FETTLE_ASSIGN_OR_RETURN(range.low, ReadNumber("min", spec.min));
    FETTLE_ASSIGN_OR_RETURN(range.high, ReadNumber("max", spec.max));
    if (!(range.width() > 1 / controls::kLargest)) return FieldError("max", "must be above `min`");
    if (range.width() < 1e-7 * std::abs(range.high)) {
      return FieldError("max", "is too close to `min` for their size: shift the variable's origin");
    }
    variable.cells = spec.cells.value_or(kDefaultCells[model_.size() - 1]);
    if (variable.cells < 1) return FieldError("cells", "must be at least 1");
    variable.mean = {Expression({{.operation = Operation::kVariable, .variable = i}}), range};
    variable.stays = true;
    return absl::OkStatus();
  }

  // Calls `read(variable, entry)` for each entry.
  template <typename Entry, typename Read>
  absl::Status ReadByVariable(const std::string& field, const std::map<std::string, Entry>& entries,
                              const Read& read) const {
    const auto names = std::span(symbols_.variables).first(model_.size());
    for (const auto& [name, entry] : entries) {
      const absl::StatusOr<int> i = FindName("variable", name, names);
      FETTLE_RETURN_IF_ERROR(
          WithinField(fmt::format("{}.{}", field, name), i.ok() ? read(*i, entry) : i.status()));
    }
    return absl::OkStatus();
  }

  absl::Status ReadStart() {
    FETTLE_RETURN_IF_ERROR(
        ReadByVariable("start", spec_.start, [&](int i, const std::string& text) -> absl::Status {
          FETTLE_ASSIGN_OR_RETURN(model_.start[i], ToNumber(text));
          const Interval range = model_.variables[i].range;
          if (range.Contains(model_.start[i])) return absl::OkStatus();
          return absl::InvalidArgumentError(fmt::format("{} is outside the range, from {} to {}",
                                                        model_.start[i], range.low, range.high));
        }));
    for (const SystemModel::Variable& variable : model_.variables) {
      if (spec_.start.contains(variable.name)) continue;
      return FieldError("start", fmt::format("gives no value for '{}'", variable.name));
    }
    return absl::OkStatus();
  }

  absl::Status ReadMove(int i, const SystemSpec::Normal& normal) {
    FETTLE_ASSIGN_OR_RETURN(Function mean, ReadFunction("mean", normal.mean));
    FETTLE_ASSIGN_OR_RETURN(Function sd, ReadFunction("sd", normal.sd));
    if (sd.values.low < 0) {
      const Expression root = Combine(Operation::kSqrt, sd.expression);
      if (const auto place = abstraction::FindFault(model_, root)) {
        return FieldError("sd", "is negative" + *place);
      }
      // No search is complete, and a Gaussian depends only on the size of its sd.
      sd = {Combine(Operation::kAbs, sd.expression), {0, std::max(-sd.values.low, sd.values.high)}};
    }
    SystemModel::Variable& variable = model_.variables[i];
    variable.stays = sd.values.high == 0 && mean.expression == variable.mean.expression;
    variable.mean = std::move(mean);
    variable.sd = std::move(sd);
    return absl::OkStatus();
  }

  absl::Status ReadBoxes(std::string_view list, const std::vector<SystemSpec::Box>& specs,
                         std::vector<StateBox>& boxes) const {
    for (const SystemSpec::Box& spec : specs) {
      const std::string field = fmt::format("{}[{}]", list, boxes.size());
      if (spec.empty()) return FieldError(field, "the box is empty: it names no variable");
      StateBox& box = boxes.emplace_back();
      for (int i = 0; i < model_.size(); ++i) box[i] = model_.variables[i].range;
      FETTLE_RETURN_IF_ERROR(ReadByVariable(
          field, spec, [&](int i, const SystemSpec::Side& side) { return CutSide(side, box[i]); }));
    }
    return absl::OkStatus();
  }

  absl::Status CutSide(const SystemSpec::Side& spec, Interval& range) const {
    Interval side = range;
    if (!spec.min.empty()) {
      FETTLE_ASSIGN_OR_RETURN(side.low, ReadNumber("min", spec.min));
    }
    if (!spec.max.empty()) {
      FETTLE_ASSIGN_OR_RETURN(side.high, ReadNumber("max", spec.max));
    }
    if (side.low >= side.high) {
      return absl::InvalidArgumentError(
          fmt::format("the box is empty: {} is not below {}", side.low, side.high));
    }
    if (side.low >= range.high || side.high <= range.low) {
      return absl::InvalidArgumentError(fmt::format(
          "the box is empty: it lies outside the range, from {} to {}", range.low, range.high));
    }
    range = {std::max(side.low, range.low), std::min(side.high, range.high)};
    return absl::OkStatus();
  }

  absl::Status ReadCosts() {
    Expression total;
    for (const auto& [field, text] : {std::pair("cost", spec_.cost),
                                      {"reward", spec_.reward},
                                      {"control_cost", spec_.control_cost}}) {
      if (text.empty()) continue;
      FETTLE_ASSIGN_OR_RETURN(const Function part, ReadFunction(field, text));
      const bool gain = field == std::string_view("reward");
      total = Combine(gain ? Operation::kSubtract : Operation::kAdd, total, part.expression);
    }
    model_.cost = {total, abstraction::Extent(model_, total)};
    if (!spec_.exit_cost.empty()) {
      FETTLE_ASSIGN_OR_RETURN(model_.exit_cost, ReadNumber("exit_cost", spec_.exit_cost));
    } else if (model_.cost.values.high > 0) {
      model_.warnings.emplace_back(
          "There is no `exit_cost`, so leaving the range ends all costs for free, and the "
          "controller may steer out of it.");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Expression> Parse(const std::string& text) const {
    if (text.empty()) return absl::InvalidArgumentError("is missing");
    return ParseExpression(text, symbols_);
  }

  absl::StatusOr<double> ToNumber(const std::string& text) const {
    FETTLE_ASSIGN_OR_RETURN(const Expression expression, Parse(text));
    const std::optional<double> number = expression.constant();
    if (number && controls::IsModest(*number)) return *number;
    return absl::InvalidArgumentError(
        number ? "is too large or not finite"
               : "may use numbers and parameters, but no variable or control");
  }

  absl::StatusOr<double> ReadNumber(std::string_view field, const std::string& text) const {
    absl::StatusOr<double> number = ToNumber(text);
    FETTLE_RETURN_IF_ERROR(WithinField(field, number.status()));
    return number;
  }

  absl::StatusOr<Function> ReadFunction(std::string_view field, const std::string& text) const {
    absl::StatusOr<Expression> expression = Parse(text);
    FETTLE_RETURN_IF_ERROR(WithinField(field, expression.status()));
    if (const auto place = abstraction::FindFault(model_, *expression)) {
      return FieldError(field, "is not finite" + *place);
    }
    const Interval values = abstraction::Extent(model_, *expression);
    if (!controls::IsModest(values.low) || !controls::IsModest(values.high)) {
      return FieldError(field, "is too large, or cannot be shown to be finite in the range");
    }
    return Function{*std::move(expression), values};
  }

  const SystemSpec& spec_;
  Symbols symbols_;  // The variables, followed by the controls.
  SystemModel model_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const SystemModel>> CompileModel(const SystemSpec& spec) {
  FETTLE_ASSIGN_OR_RETURN(SystemModel model, Compiler(spec).Run());
  return std::make_shared<const SystemModel>(std::move(model));
}

}  // namespace fettle
