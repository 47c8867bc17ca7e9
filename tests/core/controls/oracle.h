// A row's backup by brute force: the formulas as written, nature's greedy primal reply, and a great
// many controls. It shares only the parser with the solver.

#pragma once

#include <span>
#include <vector>

#include "core/base/random.h"
#include "core/expression/expression.h"
#include "core/imdp/controls/backup.h"
#include "tests/core/controls/random_rows.h"

namespace fettle {

class Oracle {
 public:
  Oracle(const RowText& row, std::vector<double> values, const ControlBackupOptions& options);

  // Whether the control is in the set, but for `slack` in each constraint.
  bool Admits(std::span<const double> control, double slack) const;

  double ValueAt(std::span<const double> control) const;

  // The best value found among random controls, and by climbing from them and from `hint`.
  double Best(std::span<const double> hint, Random& random) const;

 private:
  std::vector<ControlSpec> controls_;
  std::vector<Expression> margins_;
  std::vector<Expression> bounds_;
  Expression cost_;
  std::vector<double> values_;
  std::vector<int> by_natures_liking_;
  double sign_;
};

}  // namespace fettle
