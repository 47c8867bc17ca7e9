#include "core/imdp/compile_row.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "core/base/errors.h"

namespace fettle {
namespace {

struct NextRow {
  explicit NextRow(RowTable& rows)
      : index(static_cast<RowIndex>(rows.slack.size())),
        first(rows.first_entry[index]),
        lower(std::span(rows.lower).subspan(first, rows.first_entry[index + 1] - first)),
        upper(std::span(rows.upper).subspan(first, lower.size())) {}

  RowIndex index;
  int first;
  std::span<double> lower;
  std::span<double> upper;
};

std::string Origin(const IntervalModel& model, StateIndex state, RowIndex row) {
  const std::string origin = fmt::format("state '{}'", model.StateName(state));
  const std::string_view action = model.ActionName(row);
  if (!action.empty()) return fmt::format("{} under action '{}'", origin, action);
  const RowIndex first = model.rows.first_row[state];
  const bool alone = model.rows.first_row[state + 1] == first + 1;
  return alone ? origin : fmt::format("{} under choice {}", origin, row - first);
}

// Bounds that hold at every control. A lower bound that only rounding keeps from 0 counts as 0.
void FindHull(const ControlledRow& row, std::span<double> lower, std::span<double> upper) {
  std::vector<double> function(row.bounds().width());
  const auto range = [&](int bound) {
    std::ranges::fill(function, 0.0);
    row.bounds().AddTo(bound, 1, function.data());
    return controls::RangeOf(function.data(), row.bounds().terms(), row.controls().space().box());
  };
  for (int i = 0; i < row.size(); ++i) {
    const Interval least = range(2 * i);
    lower[i] = least.low > kBoundsTolerance * least.high ? least.low : 0;
    upper[i] = range(2 * i + 1).high;
  }
}

}  // namespace

absl::StatusOr<std::shared_ptr<const ControlSet>> CompileControls(
    const ControlSetSpec& spec, const std::map<std::string, double>& parameters) {
  if (!spec.controls.empty()) return ControlSet::Compile(spec, parameters);
  if (!spec.constraints.empty()) return FieldError("constraints", "there are no 'controls'");
  if (!spec.control_cost.empty()) return FieldError("control_cost", "there are no 'controls'");
  return nullptr;
}

std::optional<RowFault> AdmitConstantRow(StateIndex state, IntervalModel& model) {
  const NextRow row(model.rows);
  double least = 0;
  double most = 0;
  for (int i = 0; i < row.lower.size(); ++i) {
    const double lower = row.lower[i];
    const double upper = row.upper[i];
    const bool inside = std::abs(lower - 0.5) <= 0.5 + kBoundsTolerance &&
                        std::abs(upper - 0.5) <= 0.5 + kBoundsTolerance;
    if (!inside || lower > upper + kBoundsTolerance) {
      return RowFault{row.first + i,
                      fmt::format("the bounds [{}, {}] from {} to '{}' {}", lower, upper,
                                  Origin(model, state, row.index),
                                  model.StateName(model.rows.successors[row.first + i]),
                                  inside ? "cross" : "leave [0, 1]")};
    }
    least += lower;
    most += upper;
  }
  if (const bool over = least > 1 + kBoundsTolerance; over || most < 1 - kBoundsTolerance) {
    return RowFault{std::nullopt,
                    fmt::format("the bounds from {} admit no distribution: the {} bounds add up to "
                                "{:.12g}",
                                Origin(model, state, row.index), over ? "lower" : "upper",
                                over ? least : most)};
  }
  model.rows.slack.push_back(SettleBounds(row.lower, row.upper));
  return std::nullopt;
}

absl::Status AdmitControlledRow(StateIndex state, std::shared_ptr<const ControlSet> controls,
                                BoundsSpec bounds, IntervalModel& model) {
  const NextRow row(model.rows);
  const std::string name = model.StateName(state);
  const RowNames names = {
      name, [&](int i) { return model.StateName(model.rows.successors[row.first + i]); }};
  FETTLE_ASSIGN_OR_RETURN(ControlledRow compiled,
                          ControlledRow::Compile(std::move(controls), std::move(bounds), names));
  FindHull(compiled, row.lower, row.upper);
  model.rows.slack.push_back(SettleBounds(row.lower, row.upper));
  model.controlled_index.resize(model.rows.row_count(), IntervalModel::kConstantRow);
  model.controlled_index[row.index] = static_cast<int>(model.controlled.size());
  model.controlled.push_back(std::move(compiled));
  return absl::OkStatus();
}

std::optional<std::string> FaultOfAmount(double amount) {
  if (std::abs(amount) <= kMaxAmount) return std::nullopt;
  return fmt::format("must be finite and at most {} in size, not {}", kMaxAmount, amount);
}

}  // namespace fettle
