// What value iteration needs of a model: one step of the game between planner and nature.
//
// Values are costs, which the planner minimises; a model in rewards negates them.

#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "core/imdp/rows.h"

namespace fettle {

// Stands for an infinite value while iterating, so that a chance of 0 times it is still 0.
inline constexpr double kHuge = 1e300;

// No finite value comes near this, and any real chance of `kHuge` exceeds it.
inline constexpr double kLargestFinite = 1e60;

inline bool IsHuge(double value) { return std::abs(value) > kLargestFinite; }

// Holds the exact value of a step. The decision that was made for it achieves `upper`.
struct Enclosure {
  double lower;
  double upper;

  double width() const { return upper - lower; }
};

// How wide an enclosure may be, where narrowing it takes work.
struct Tolerance {
  double absolute = 0;
  double relative = 0;

  double At(double value) const { return std::max(absolute, relative * std::abs(value)); }
};

// What the planner does in each state.
struct Decisions {
  Decisions() = default;
  Decisions(int state_count, int controls_per_state)
      : rows(state_count),
        stride(controls_per_state),
        controls(static_cast<std::size_t>(state_count) * stride) {}

  std::span<double> ControlOf(StateIndex state) {
    return std::span(controls).subspan(state * stride, stride);
  }
  std::span<const double> ControlOf(StateIndex state) const {
    return std::span(controls).subspan(state * stride, stride);
  }

  void Copy(StateIndex state, const Decisions& from) {
    rows[state] = from.rows[state];
    std::ranges::copy(from.ControlOf(state), ControlOf(state).begin());
  }

  std::size_t bytes() const {
    return rows.size() * sizeof(RowIndex) + controls.size() * sizeof(double);
  }

  std::vector<RowIndex> rows;
  std::size_t stride = 0;  // The most controls that any row has.
  std::vector<double> controls;
};

// Calls about different states may run at the same time.
class Backup {
 public:
  virtual ~Backup() = default;

  // `IterateValues` calls this before each pass over the states, for work that they share.
  virtual void Prepare(const double* /*values*/) {}

  // Encloses, for each of `states`, the least cost of one step followed by `values`.
  virtual void Apply(std::span<const StateIndex> states, const double* values,
                     const Tolerance& tolerance, Enclosure* results) = 0;

  // The decisions of the last `Apply` at each state; before that, any that are allowed.
  virtual const Decisions& decisions() const = 0;

  // The next two only speed iteration up: no bound rests on them.

  // The cost of the state's last decision, to which nature replies anew.
  virtual Enclosure Reconsider(StateIndex state, const double* values) = 0;

  // Appends where that decision leads under nature's last reply, given the same `values`.
  virtual void AppendMoves(StateIndex state, const double* values,
                           std::vector<Hop>& moves) const = 0;

  // About how long `Apply` takes for the state, in nanoseconds.
  virtual int Work(StateIndex state) const = 0;
};

}  // namespace fettle
