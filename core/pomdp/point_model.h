// A POMDP over numbered states, in the form that the point-based engine needs.
//
// A step picks an action, which moves the state, and an inspection, which then gives an outcome.
// Everything is a cost, in floats, so the caller scales costs to a moderate size.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/base/kernels.h"
#include "core/base/sparse_rows.h"

namespace fettle {

// Chances that sum to 1, in order of state.
using SparseBelief = std::vector<Entry>;

// Chances for whole blocks of states, from `first_state` on; all others are 0. So is any chance
// past the last state.
struct Window {
  int first_state;
  std::span<const float> chances;
};

// A number for each state. Most costs are the same in all, and then cost nothing to average.
class StateValues {
 public:
  StateValues() = default;
  explicit StateValues(Floats values);

  float operator[](int state) const { return varying_.empty() ? constant_ : varying_[state]; }
  float Expect(std::span<const Entry> belief) const;
  void AddTo(std::span<float> values) const;

 private:
  float constant_ = 0;
  Floats varying_;
};

// The chances of an action's next state. Immutable and thread-safe.
class Transition {
 public:
  // Space for one call at a time, which each transition sizes and uses as it likes.
  struct Scratch {
    Floats first;
    Floats second;
  };

  virtual ~Transition() = default;

  // The distribution of the next state, valid until the scratch space is used again.
  virtual Window Push(std::span<const Entry> belief, Scratch& scratch) const = 0;

  // Replaces a value for each next state by its expectation from each state.
  virtual void Pull(std::span<float> values, Scratch& scratch) const = 0;

  // Whether the next state is independent of the last, as after a replacement.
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

struct Sensor {
  int view = 0;
  SparseRows by_class;    // The chances of the outcomes, in order of outcome.
  SparseRows by_outcome;  // Its transpose.
  StateValues costs;

  int outcomes() const { return by_outcome.rows(); }
};

struct PointAction {
  std::unique_ptr<const Transition> transition;
  StateValues costs;
  StateValues arrival_costs;  // Already discounted: due at the next step, if there is one.
};

struct PointModel {
  int states = 0;
  double discount = 1;
  std::optional<int> horizon;
  SparseBelief start;
  std::vector<PointAction> actions;
  std::vector<View> views;
  std::vector<Sensor> sensors;
  // If set, each sensor's last outcome is an alarm, after which only this action is allowed.
  std::optional<int> forced_action;
  // By state, in whole blocks: a chance below this share of a belief's greatest is dropped. It must
  // be lower where more is at stake.
  Floats negligible;

  bool IsAlarm(int inspection, int outcome) const {
    return forced_action && outcome == sensors[inspection].outcomes() - 1;
  }
  bool Allows(int action, bool alarmed) const { return !alarmed || action == forced_action; }
  std::size_t bytes() const;
};

// Makes sparse beliefs, without the negligible states. Each lasts until the next call.
class BeliefMaker {
 public:
  std::span<const Entry> FromWindow(const PointModel& model, const Window& window);

  // The belief after the action, before anything is seen.
  std::span<const Entry> Predict(const PointModel& model, std::span<const Entry> belief,
                                 int action);

  // The belief once the inspection has given an outcome of positive chance.
  std::span<const Entry> Observe(const PointModel& model, std::span<const Entry> predicted,
                                 int inspection, int outcome);

 private:
  Transition::Scratch scratch_;
  std::vector<Entry> entries_;
};

}  // namespace fettle
