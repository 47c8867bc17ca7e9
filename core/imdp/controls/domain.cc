#include "core/imdp/controls/domain.h"

#include <algorithm>

namespace fettle::controls {

void Domain::Snap(Coordinates& point) const {
  if (listed.none()) return;
  for (int i = 0; i < variables(); ++i) {
    if (!listed[i]) continue;
    auto above = std::lower_bound(values[i].begin(), values[i].end() - 1, point[i]);
    if (above != values[i].begin() && point[i] - above[-1] < *above - point[i]) --above;
    point[i] = *above;
  }
}

bool Domain::Admits(const double* point, Basis& basis) const {
  if (constraint_count > 0) basis.MoveTo(point);
  for (int i = 0; i < constraint_count; ++i) {
    if (!(basis.Evaluate(constraint(i)) <= kFeasibility)) return false;
  }
  return true;
}

}  // namespace fettle::controls
