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

struct Move {
  StateIndex to;
  double chance;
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

  // Encloses, for each of `states`, the least cost of one step followed by `values`.
  virtual void Apply(std::span<const StateIndex> states, const double* values,
                     const Tolerance& tolerance, Enclosure* results) = 0;

  // The decisions of the last `Apply` at each state; before that, any that are allowed.
  virtual const Decisions& decisions() const = 0;

  // Appends where the state's last decision leads under nature's reply, given the same `values`.
  // This only speeds iteration up: no bound rests on it.
  virtual void AppendMoves(StateIndex state, const double* values,
                           std::vector<Move>& moves) const = 0;

  // About how long `Apply` takes for the state, in nanoseconds.
  virtual int Work(StateIndex state) const = 0;
};

}  // namespace fettle
