// The pivot decomposition: nature's reply as the greatest, or the least, of functions of the
// controls.
//
// For each value v_j that some successor has, an opposing nature leaves the planner at least
//
//   g_j(a) = v_j + sum over v_i > v_j of (v_i - v_j) lower_i(a)
//                - sum over v_i < v_j of (v_j - v_i) upper_i(a)
//
// and by the duality of linear programs, exactly the greatest of these. If nature helps, lower and
// upper change places, and the planner gets the least.

#pragma once

#include <span>
#include <vector>

#include "core/imdp/controls/backup.h"
#include "core/imdp/controls/envelope.h"

namespace fettle::controls {

// Keeps its working memory between uses, so each thread needs its own.
class Pivots {
 public:
  // What the planner maximises, with the control cost taken off: for a planner that minimises,
  // minus its total. Valid until the next call.
  Envelope Build(const ControlledRow& row, std::span<const double> values,
                 const ControlBackupOptions& options);

 private:
  void Sort(std::span<const double> values, double sign);

  struct Successor {
    double value;
    int position;

    auto operator<=>(const Successor&) const = default;
  };

  std::vector<Successor> sorted_;
  std::vector<double> table_;
  std::vector<double> mass_;
  std::vector<double> above_;
};

}  // namespace fettle::controls
