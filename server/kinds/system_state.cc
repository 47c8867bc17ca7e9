#include "server/kinds/system_state.h"

#include <fmt/format.h>

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/base/errors.h"
#include "server/formats/scalars.h"

namespace fettle::server {
namespace {

constexpr double kSurpriseSds = 4.417;  // The two tails beyond hold 1e-5.
constexpr double kRounding = 1e-3;      // Of the range: what a reported state may be off by.

absl::StatusOr<v1::Point> ParsePoint(const std::string& text) {
  v1::Point point;
  for (const absl::string_view item : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    const std::vector<absl::string_view> sides = absl::StrSplit(item, '=');
    if (sides.size() != 2) {
      return absl::InvalidArgumentError(fmt::format(
          "expected NAME=X for each variable, with a point for decimals, not '{:.60}'", text));
    }
    const std::string name(absl::StripAsciiWhitespace(sides[0]));
    const absl::StatusOr<double> value =
        ParseNumber(std::string(absl::StripAsciiWhitespace(sides[1])));
    if (!value.ok()) return WithinField(name, value.status());
    if (!point.mutable_variables()->insert({name, *value}).second) {
      return FieldError(name, "is given twice");
    }
  }
  return point;
}

}  // namespace

SystemStates::SystemStates(const SystemModel& model) : model_(model) {
  for (const SystemModel::Variable& variable : model.variables) names_.push_back(variable.name);
  for (const SystemModel::Control& control : model.controls) controls_.push_back(control.name);
}

absl::StatusOr<SystemState> SystemStates::Of(const v1::Belief& belief) const {
  if (belief.failed()) return FieldError("failed", "a stochastic system announces no failures");
  if (belief.distribution_case() == v1::Belief::DISTRIBUTION_NOT_SET) return model_.start;
  if (!belief.has_point() && !belief.has_state()) {
    return FieldError("state", fmt::format("a stochastic system needs the state itself: {}=X",
                                           fmt::join(names_, "=X,")));
  }
  const absl::StatusOr<SystemState> state =
      belief.has_point() ? StateAt(belief.point()) : StateIn(belief.state());
  return state.ok() ? state : WithinField(belief.has_point() ? "point" : "state", state.status());
}

absl::StatusOr<SystemState> SystemStates::StateIn(const std::string& text) const {
  FETTLE_ASSIGN_OR_RETURN(const v1::Point point, ParsePoint(text));
  return StateAt(point);
}

absl::StatusOr<SystemState> SystemStates::StateAt(const v1::Point& point) const {
  SystemState state{};
  for (const auto& [name, value] : point.variables()) {
    FETTLE_ASSIGN_OR_RETURN(const int i, FindName("variable", name, names_));
    if (!std::isfinite(value)) return FieldError(name, "must be finite");
    state[i] = value;
  }
  for (const std::string& name : names_) {
    if (!point.variables().contains(name)) return FieldError(name, "is missing");
  }
  return state;
}

void SystemStates::Write(const State& state, v1::Belief& belief) const {
  auto& variables = *belief.mutable_point()->mutable_variables();
  for (int i = 0; i < model_.size(); ++i) variables[names_[i]] = state[i];
}

void SystemStates::Summarise(const State& state, v1::UpdatedBelief& summary) const {
  for (int i = 0; i < model_.size(); ++i) {
    (*summary.mutable_mean())[names_[i]] = state[i];
    (*summary.mutable_sd())[names_[i]] = 0;
  }
}

absl::Status SystemStates::CheckMove(const Happening& happening) const {
  if (happening.moves && !happening.action.empty()) {
    return FieldError("action", "a stochastic system has controls in place of actions");
  }
  return CheckControls(happening, controls_);
}

bool SystemStates::RulesOut(const State& from, const Happening& move, const State& to) const {
  if ((move.controls != nullptr ? move.controls->size() : 0) < controls_.size()) return false;
  std::array<double, kMaxSystemVariables + kMaxSystemControls> inputs{};
  std::ranges::copy(from, inputs.begin());
  for (int k = 0; k < controls_.size(); ++k) {
    inputs[model_.size() + k] = move.controls->at(controls_[k]);
  }
  for (int i = 0; i < model_.size(); ++i) {
    const SystemModel::Variable& variable = model_.variables[i];
    const double miss = std::abs(to[i] - variable.mean.expression.Evaluate(inputs.data()));
    const double sd = std::abs(variable.sd.expression.Evaluate(inputs.data()));
    if (miss > std::max(kSurpriseSds * sd, kRounding * variable.range.width())) return true;
  }
  return false;
}

}  // namespace fettle::server
