// A POMDP over numbered states, in the form that the point-based engine needs.
//
// A step picks an action, which moves the state, and an inspection, which then gives an outcome.
// The states fall into parts, and the planner always knows the part, so a belief and an
// alpha-vector span only one. Everything is a cost, which the caller scales to suit floats.

#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/base/kernels.h"
#include "core/base/sparse_rows.h"
#include "core/rules/rules.h"

namespace fettle {

// Chances that sum to 1, in order of state.
using SparseBelief = std::vector<Entry>;

// The cost of a plan that may take an action where it is not allowed. It is finite, so that a
// chance of 0 times it is 0, and any chance of it above 1e-270 is still past `kLargestCost`.
inline constexpr double kBarred = 1e300;
inline constexpr double kLargestCost = 1e30;

inline float ToFloatCost(double cost) { return static_cast<float>(std::min(cost, kLargestCost)); }

template <typename Real>
double Expect(std::span<const Weighted<Real>> chances, const double* values) {
  // Two sums, since one would wait on itself at every entry.
  double even = 0;
  double odd = chances.size() % 2 == 1 ? chances.back().weight * values[chances.back().index] : 0;
  for (std::size_t i = 0; i + 1 < chances.size(); i += 2) {
    even += chances[i].weight * values[chances[i].index];
    odd += chances[i + 1].weight * values[chances[i + 1].index];
  }
  return even + odd;
}

template <typename Real>
double Expect(const std::vector<Weighted<Real>>& chances, const double* values) {
  return Expect(std::span(chances), values);
}

// Scales to a sum of 1. No state's chance becomes so small that it could hide a barred cost.
void ToBelief(std::span<const Chance> chances, SparseBelief& belief);

// Chances for whole blocks of states, from `first_state` on; all others are 0. So is any chance
// past the last state.
struct Window {
  int first_state;
  std::span<const float> chances;
};

// A number for each state. Most costs are the same in all, and then cost nothing to average.
class StateValues {
 public:
  explicit StateValues(double constant = 0) : constant_(constant) {}
  explicit StateValues(std::vector<double> values);

  double operator[](int state) const { return varying_.empty() ? constant_ : varying_[state]; }
  void AddTo(std::span<double> values) const;

  // The belief must sum to 1.
  template <typename Belief>
  double Expect(const Belief& belief) const {
    return varying_.empty() ? constant_ : fettle::Expect(belief, varying_.data());
  }

  std::size_t bytes() const { return varying_.size() * sizeof(double); }

 private:
  double constant_;
  std::vector<double> varying_;
};

// The chances of going from each state of one part to each of another, or of the same. Immutable
// and thread-safe.
class Transition {
 public:
  // Space for one call at a time, which each transition sizes and uses as it likes.
  struct Scratch {
    Floats first;
    Floats second;
  };

  virtual ~Transition() = default;

  // The chances of the next states, valid until the scratch space is used again.
  virtual Window Push(std::span<const Entry> belief, Scratch& scratch) const = 0;

  // Given a value for each next state, adds its expectation from each state to `sums`.
  virtual void Pull(std::span<const double> next, std::span<double> sums,
                    Scratch& scratch) const = 0;

  // Whether the next state is independent of the last, as after a replacement. Backups then reuse
  // a prospect in floats. A model that needs proofs says no, as does one that has several parts or
  // inspections that go with only some actions.
  virtual bool forgets() const = 0;

  virtual std::size_t bytes() const = 0;
};

// States that some inspections cannot tell apart form a class. Summing over each class once serves
// every outcome of all those inspections.
struct View {
  std::vector<int> class_of;  // By state.
  int classes = 0;
  bool in_order = false;  // Whether `class_of` never falls, so that each class is one run.
};

// An inspection, as far as it concerns one part.
struct Sensor {
  int view = 0;
  ChanceRows by_class;    // The chances of the outcomes on arrival, in order of outcome.
  SparseRows by_outcome;  // Its transpose.
  // By outcome: a belief that might follow it, which picks the plan after an outcome that the
  // belief at hand rules out. No rows if neighbouring outcomes are alike, as the bins of a reading.
  SparseRows typical;
  StateValues costs;  // By the state left.

  int outcomes() const { return by_outcome.rows(); }
};

struct PointMove {
  int part = 0;
  std::unique_ptr<const Transition> transition;
  StateValues chance{1};  // Of arriving in that part at all.
};

// An action, as taken in one part.
struct PointAction {
  std::vector<PointMove> moves;  // None if no state of the part allows it.
  StateValues costs;
  StateValues arrival_costs;  // Already discounted: due at the next step, if there is one.

  bool forgets() const { return moves.size() == 1 && moves[0].transition->forgets(); }
};

struct PointPart {
  int states = 0;
  std::vector<PointAction> actions;
  std::vector<View> views;
  std::vector<Sensor> sensors;
  // By state, in whole blocks: a chance below this share of a belief's greatest is dropped. It must
  // be lower where more is at stake.
  Floats negligible;

  std::size_t bytes() const;
};

struct PointChoice {
  int action = 0;
  int inspection = 0;

  auto operator<=>(const PointChoice&) const = default;
};

// One of the beliefs that a run may start from.
struct PointStart {
  int part = 0;
  double chance = 1;
  std::vector<Chance> belief;
};

struct PointModel {
  double discount = 1;
  std::optional<int> horizon;
  std::vector<PointPart> parts;
  std::vector<std::vector<int>> inspections;  // By action: those that go with it.
  std::vector<PointStart> starts;
  // If set, each sensor's last outcome is an alarm, after which only this action is allowed.
  std::optional<int> forced_action;
  Rules rules;  // Those that keep time, in a model of one part. The cap is not heeded.

  int actions() const { return static_cast<int>(inspections.size()); }
  bool IsAlarm(const Sensor& sensor, int outcome) const {
    return forced_action && outcome == sensor.outcomes() - 1;
  }
  bool Allows(int part, int action, bool alarmed) const {
    return alarmed ? action == forced_action : !parts[part].actions[action].moves.empty();
  }
  // The number of steps that count, in effect.
  double effective_horizon() const;
  // The most that rounding can change a cost in one step, as a share of the costs that it sums.
  double step_rounding() const;
  std::size_t bytes() const;
};

// Makes sparse beliefs, without the negligible states. Each lasts until the next call, and is empty
// if it has no chance that a float can hold.
class BeliefMaker {
 public:
  std::span<const Entry> FromWindow(const PointPart& part, const Window& window);

  // The belief after the move, before anything is seen.
  std::span<const Entry> Predict(const PointModel& model, std::span<const Entry> belief,
                                 const PointMove& move);

  // The belief once the inspection has given the outcome.
  std::span<const Entry> Observe(const PointPart& part, std::span<const Entry> predicted,
                                 int inspection, int outcome);

 private:
  Transition::Scratch scratch_;
  std::vector<Entry> entries_;
};

}  // namespace fettle
