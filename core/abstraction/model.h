// A checked stochastic system. Inside the core every goal is a cost to minimise: a reward or a
// chance is negated on the way in, and `InOwnTerms` turns a result back.

#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/abstraction/spec.h"
#include "core/expression/affine.h"

namespace fettle {

inline constexpr int kMaxSystemVariables = 4;
inline constexpr int kMaxSystemControls = kMaxQuadraticVariables - kMaxSystemVariables;
inline constexpr int kMaxSystemBoxes = 256;
inline constexpr int kMaxSystemHorizon = 10'000;

// Entries past the number of variables are 0.
using SystemState = std::array<double, kMaxSystemVariables>;
using StateBox = std::array<Interval, kMaxSystemVariables>;

// A run goes on only in the open. The range and the boxes hold their faces, and where boxes
// overlap, `avoid` wins.
enum class Place : std::uint8_t { kOpen, kReach, kAvoid, kOutside };

// Shared as `shared_ptr<const SystemModel>`, and then thread-safe.
struct SystemModel {
  enum class Goal { kReach, kStaySafe, kCost };

  // Of the variables, followed by the controls.
  struct Function {
    // Bounds over a box of those, with rounding paid for. They are finite.
    AffineForm Enclose(std::span<const Interval> box) const;

    Expression expression = Expression(0);
    Interval values;  // Holds all that it takes in the range, under any control.
  };

  struct Variable {
    std::string name;
    std::string unit;
    Interval range;
    int cells = 1;
    Function mean;
    Function sd;
    bool stays = false;  // It never moves, and so keeps its cell even on that cell's edge.
  };

  struct Control {
    // The two halves of a part of the range. Those of a list end at listed values.
    std::array<Interval, 2> Halve(Interval part) const;

    // The allowed value that is nearest to `wanted`.
    double Nearest(double wanted) const;

    std::string name;
    Interval range;
    std::vector<double> values;  // Rising. Empty: any in the range.
  };

  int size() const { return static_cast<int>(variables.size()); }
  int control_count() const { return static_cast<int>(controls.size()); }
  bool negated() const { return in_rewards || goal != Goal::kCost; }
  double InOwnTerms(double as_cost) const { return negated() ? 0 - as_cost : as_cost; }
  Interval InOwnTerms(Interval as_cost) const;

  // The ranges of the variables, followed by those of the controls.
  std::vector<Interval> WholeBox() const;

  Place PlaceOf(const SystemState& state) const;

  // What a run pays when it ends there. One ends in the open only at the horizon.
  double FinalCost(Place place) const;

  // Holds the cost from any open state under any controller, with so many steps left or no end.
  Interval CostRange(std::optional<int> steps_left) const;

  // The sum of the discounts of all steps.
  double TotalWeight() const;

  Goal goal = Goal::kStaySafe;
  bool in_rewards = false;
  double discount = 1;
  std::optional<int> horizon;
  std::vector<Variable> variables;
  std::vector<Control> controls;  // There may be none.
  SystemState start{};
  std::vector<StateBox> reach;  // Cut to the range, like the next.
  std::vector<StateBox> avoid;
  Function cost;  // Of one step, the control's included. 0 where the goal is a chance.
  double exit_cost = 0;
  std::vector<std::string> warnings;  // Whole sentences for the user.
};

// Checks the whole spec. An error is a `FieldError` whose path starts inside `stochastic_system`.
absl::StatusOr<std::shared_ptr<const SystemModel>> CompileModel(const SystemSpec& spec);

}  // namespace fettle
