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
#include "core/pomdp/sparse_rows.h"

namespace fettle {

// Chances that sum to 1, in order of state.
using SparseBelief = std::vector<Entry>;

// The chances of an action's next state. Immutable and thread-safe.
class Transition {
 public:
  // Space for one call at a time, which each transition sizes and uses as it likes.
  struct Scratch {
    Floats first;
    Floats second;
  };

  // Chances for the states from `first_state` on; all others are 0.
  struct Window {
    int first_state;
    std::span<const float> chances;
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
};

struct Sensor {
  int view = 0;
  SparseRows by_class;    // The chances of the outcomes, in order of outcome.
  SparseRows by_outcome;  // Its transpose.
  Floats costs;           // By state.

  int outcomes() const { return by_outcome.rows(); }
};

struct PointAction {
  std::unique_ptr<const Transition> transition;
  Floats costs;          // By state.
  Floats arrival_costs;  // By state, already discounted: due at the next step, if there is one.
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
  // By state: a chance below this share of a belief's greatest is dropped. It must be lower where
  // more is at stake.
  Floats negligible;

  bool IsAlarm(int inspection, int outcome) const {
    return forced_action && outcome == sensors[inspection].outcomes() - 1;
  }
  bool Allows(int action, bool alarmed) const { return !alarmed || action == forced_action; }
  std::size_t bytes() const;
};

// Drops the negligible entries, and scales the rest to a sum of 1.
void Trim(const PointModel& model, SparseBelief& belief);

// The trimmed belief after the action, before anything is seen.
void Predict(const PointModel& model, std::span<const Entry> belief, int action,
             Transition::Scratch& scratch, SparseBelief& predicted);

// The belief once the inspection has given an outcome of positive chance.
SparseBelief Observe(const PointModel& model, const SparseBelief& predicted, int inspection,
                     int outcome);

float Expect(std::span<const Entry> belief, const Floats& values);

}  // namespace fettle
