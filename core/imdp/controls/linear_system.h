// Linear equations in a handful of unknowns, solved without allocation.

#pragma once

#include <array>
#include <cmath>
#include <utility>

#include "core/expression/quadratic.h"

namespace fettle::controls {

// Each row has `size` coefficients, none much larger than 1, and then its right-hand side.
struct LinearSystem {
  static constexpr int kMaxSize = 2 * kMaxQuadraticVariables;

  // Gaussian elimination with partial pivoting. Spoils the rows. False if they are dependent.
  bool Solve() {
    constexpr double kLeastPivot = 1e-14;
    for (int i = 0; i < size; ++i) {
      int best = i;
      for (int j = i + 1; j < size; ++j) {
        if (std::abs(rows[j][i]) > std::abs(rows[best][i])) best = j;
      }
      if (!(std::abs(rows[best][i]) > kLeastPivot)) return false;
      for (int k = i; best != i && k <= size; ++k) std::swap(rows[i][k], rows[best][k]);
      rows[i][i] = 1 / rows[i][i];
      for (int j = i + 1; j < size; ++j) {
        const double factor = rows[j][i] * rows[i][i];
        for (int k = i + 1; k <= size; ++k) rows[j][k] -= factor * rows[i][k];
      }
    }
    for (int i = size - 1; i >= 0; --i) {
      double rest = rows[i][size];
      for (int k = i + 1; k < size; ++k) rest -= rows[i][k] * solution[k];
      solution[i] = rest * rows[i][i];
    }
    return true;
  }

  int size;
  std::array<std::array<double, kMaxSize + 1>, kMaxSize> rows;
  std::array<double, kMaxSize> solution;
};

}  // namespace fettle::controls
