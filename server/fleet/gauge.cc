#include "server/fleet/gauge.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <string_view>

namespace fettle::server {
namespace {

constexpr std::size_t kMostVariables = 8;
constexpr std::string_view kUnitPrefix = "readings_in_";

std::set<int> VariablesIn(const Expression& expression) {
  std::set<int> variables;
  for (const Expression::Node& node : expression.nodes()) {
    if (node.operation == Operation::kVariable) variables.insert(node.variable);
  }
  return variables;
}

}  // namespace

std::optional<Gauge> Gauge::Of(const ModelEntry& model, const std::string& inspection) {
  const v1::ContinuousPomdp& pomdp = model.definition.continuous_pomdp();
  const auto written =
      std::ranges::find(pomdp.inspections(), inspection, &v1::ContinuousPomdp::Inspection::name);
  if (written == pomdp.inspections().end() || !written->grades().empty()) return std::nullopt;
  const auto& parameters = model.definition.parameters();
  Symbols symbols{.parameters = {parameters.begin(), parameters.end()}};
  for (const auto& variable : pomdp.variables()) symbols.variables.push_back(variable.name());
  const absl::StatusOr<Expression> reads = ParseExpression(written->reads(), symbols);
  const absl::StatusOr<Expression> sd = ParseExpression(written->sd(), symbols);
  const auto tracker = model.compiled->Track({});
  if (!reads.ok() || !sd.ok() || !tracker.ok() || VariablesIn(*reads).size() != 1 ||
      symbols.variables.size() > kMostVariables) {
    return std::nullopt;
  }

  Gauge gauge;
  gauge.outline_ = &model.record.outline();
  gauge.variable_ = *VariablesIn(*reads).begin();
  gauge.reads_ = *reads;
  gauge.sd_ = *sd;
  for (const auto& [name, value] : symbols.parameters) {
    if (name.starts_with(kUnitPrefix)) gauge.stated_unit_ = name.substr(kUnitPrefix.size());
  }
  (*tracker)->Summarise(gauge.first_);
  for (const std::string& name : symbols.variables) {
    gauge.means_.push_back(gauge.first_.mean().at(name));
  }
  const absl::StatusOr<Condition> failure = ParseCondition(pomdp.failure().when(), symbols);
  if (failure.ok() && !pomdp.failure().then().empty() &&
      VariablesIn(failure->margin) == VariablesIn(*reads)) {
    gauge.failure_ = *failure;
  }
  return gauge;
}

double Gauge::SdAt(double reading) const {
  const std::optional<double> constant = sd_.constant();
  return constant ? *constant : At(sd_, ValueFor(reading));
}

bool Gauge::ShowsFailure(double reading) const {
  if (!failure_) return false;
  const double margin = At(failure_->margin, ValueFor(reading));
  return margin > 0 || (margin == 0 && failure_->inclusive);
}

std::optional<v1::Belief> Gauge::BeliefFor(double reading) const {
  const v1::ModelOutline::Variable& variable = outline_->variables(variable_);
  const double value = ValueFor(reading);
  const double error = std::abs(ValueFor(reading + SdAt(reading)) - value);
  const double spread = std::hypot(error, first_.sd().at(variable.name()));
  const double width = variable.max() - variable.min();
  if (!(std::abs(value - means_[variable_]) > kExplainedSds * spread + 1e-9 * width)) {
    return std::nullopt;
  }
  v1::Belief belief;
  auto& normals = *belief.mutable_normals()->mutable_variables();
  for (const auto& [name, mean] : first_.mean()) {
    normals[name].set_mean(mean);
    normals[name].set_sd(first_.sd().at(name));
  }
  // Wide enough to say nothing beside the reading, and narrow enough for a curved gauge.
  normals[variable.name()].set_mean(value);
  normals[variable.name()].set_sd(std::max(10 * error, 1e-3 * width));
  return belief;
}

std::string Gauge::unit() const {
  const v1::ModelOutline::Variable& variable = outline_->variables(variable_);
  if (variable.unit().empty()) return stated_unit_;
  const double span = std::abs(At(reads_, variable.max()) - At(reads_, variable.min()));
  return std::abs(span / (variable.max() - variable.min()) - 1) < 1e-6 ? variable.unit() : "";
}

double Gauge::At(const Expression& expression, double value) const {
  std::array<double, kMostVariables> state{};
  std::ranges::copy(means_, state.begin());
  state[variable_] = value;
  return expression.Evaluate(state.data());
}

// By bisection within the range, and along the chord beyond it.
double Gauge::ValueFor(double reading) const {
  if (reads_.nodes().size() == 1) return reading;
  double low = outline_->variables(variable_).min();
  double high = outline_->variables(variable_).max();
  const double at_low = At(reads_, low);
  const double at_high = At(reads_, high);
  const double share = (reading - at_low) / (at_high - at_low);
  if (!(share > 0 && share < 1)) return low + share * (high - low);
  for (int i = 0; i < 32; ++i) {
    const double middle = (low + high) / 2;
    ((At(reads_, middle) < reading) == (at_low < at_high) ? low : high) = middle;
  }
  return (low + high) / 2;
}

}  // namespace fettle::server
