// Small random interval MDPs, and their values by trying every strategy of planner and nature. It
// shares no code with the solver.

#pragma once

#include <optional>
#include <vector>

#include "core/base/random.h"
#include "core/imdp/property.h"
#include "core/imdp/spec.h"

namespace fettle {

struct TinyOptions {
  int open_states = 4;  // Then come the state labelled "goal" and the one labelled "lost".
  double least_reward = 0;
  double most_reward = 3;
  double leak = 1;  // Scales the chance of leaving the open states.
};

// Has many lower bounds of 0, loops, ties and steps that are free.
TableSpec RandomTinyTable(const TinyOptions& options, Random& random);

// The goal, where the form has one, is "goal"; a chance must also keep clear of "lost".
struct TinyQuestion {
  Property::Form form;
  Direction planner;
  Direction nature;
  double discount = 1;
  std::optional<int> steps;

  Property AsProperty() const;
};

// By state, like the rest.
using Values = std::vector<double>;

Values BruteOptimum(const TableSpec& table, const TinyQuestion& question);

// Against every reply of nature. `rows` gives the planner's rows for each step, or once for all.
Values BruteValueOfStrategy(const TableSpec& table, const TinyQuestion& question,
                            const std::vector<std::vector<RowIndex>>& rows);

// With no bound on the steps, where nature too has chosen: `chances` are those of each row's
// entries.
Values ValueOfChain(const TableSpec& table, const TinyQuestion& question,
                    const std::vector<RowIndex>& rows,
                    const std::vector<std::vector<double>>& chances);

}  // namespace fettle
