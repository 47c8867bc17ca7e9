// Sparse non-negative least squares, by stepwise regression on the normal equations.

#pragma once

#include <span>
#include <vector>

namespace fettle::mixture {

struct NormalEquations {
  std::vector<std::vector<double>> products;  // Of each column with those up to itself.
  std::vector<double> with_target;
  double target_square = 0;

  // The equations of some of the columns, given in rising order.
  NormalEquations Among(std::span<const int> columns) const;
};

struct Selection {
  std::vector<int> columns;  // In rising order.
  std::vector<double> weights;
  double error = 0;  // The sum of squares.
};

// Gains are judged beside the error, or beside this if the error is greater. One target that no
// column can meet must not excuse the fit from meeting the rest.
inline constexpr double kGreatError = 1000;

// Chooses columns and positive weights for them. A column is chosen only if it takes a noticeable
// share off the error, of which 1 counts as little. `start` has positive weights for the first
// columns, from an earlier selection.
Selection SelectStepwise(const NormalEquations& equations, std::span<const double> start,
                         int max_columns);

}  // namespace fettle::mixture
