// The transitions of an interval MDP. Each state has one row for each of its actions, and a row
// bounds the chance of each successor.

#pragma once

#include <cstddef>
#include <limits>
#include <ranges>
#include <span>
#include <vector>

namespace fettle {

using StateIndex = int;
using RowIndex = int;

struct Hop {
  StateIndex to;
  double chance;
};

struct IntervalRow {
  const StateIndex* successors;
  const double* lower;
  const double* upper;
  int size;
  // What nature may place once every lower bound is met. Where it is 0, `upper` equals `lower`.
  double slack;

  // Mass this small is the rounding of the row's sums, and counts as none.
  double mass_rounding() const { return (size + 4) * std::numeric_limits<double>::epsilon(); }
};

// Makes bounds that admit a distribution, to within the tolerance of a model, admit one exactly.
// Returns the row's slack.
double SettleBounds(std::span<double> lower, std::span<double> upper);

// All rows end to end. An entry is one successor of one row.
struct RowTable {
  std::vector<RowIndex> first_row = {0};  // By state, and one past the last.
  std::vector<int> first_entry = {0};     // By row, and one past the last.
  std::vector<double> slack;              // By row.
  std::vector<StateIndex> successors;     // By entry, like the next two.
  std::vector<double> lower;
  std::vector<double> upper;

  int state_count() const { return static_cast<int>(first_row.size()) - 1; }
  int row_count() const { return static_cast<int>(first_entry.size()) - 1; }
  int entry_count() const { return static_cast<int>(successors.size()); }

  auto RowsOf(StateIndex state) const {
    return std::views::iota(first_row[state], first_row[state + 1]);
  }

  IntervalRow Row(RowIndex row) const {
    const int first = first_entry[row];
    return {&successors[first], &lower[first], &upper[first], first_entry[row + 1] - first,
            slack[row]};
  }

  // Under all of the state's actions, with repeats.
  std::span<const StateIndex> SuccessorsOf(StateIndex state) const {
    return {successors.data() + first_entry[first_row[state]],
            successors.data() + first_entry[first_row[state + 1]]};
  }

  std::size_t bytes() const;
};

}  // namespace fettle
