#include "core/imdp/rows.h"

#include <algorithm>
#include <numeric>

namespace fettle {

double SettleBounds(std::span<double> lower, std::span<double> upper) {
  const double rounding = IntervalRow{.size = static_cast<int>(lower.size())}.mass_rounding();
  for (std::size_t i = 0; i < lower.size(); ++i) {
    lower[i] = std::clamp(lower[i], 0.0, 1.0);
    upper[i] = std::clamp(upper[i], lower[i], 1.0);
  }
  const double least = std::reduce(lower.begin(), lower.end());
  const double most = std::reduce(upper.begin(), upper.end());
  if (least < 1 - rounding && most > 1 + rounding) return 1 - least;

  // Only one distribution is left.
  const bool at_lower = least >= 1 - rounding;
  const double sum = at_lower ? least : most;
  const double scale = sum < 1 - rounding || sum > 1 + rounding ? 1 / sum : 1;
  for (std::size_t i = 0; i < lower.size(); ++i) {
    lower[i] = upper[i] = scale * (at_lower ? lower[i] : upper[i]);
  }
  return 0;
}

std::size_t RowTable::bytes() const {
  return (first_row.size() + first_entry.size() + successors.size()) * sizeof(int) +
         (slack.size() + lower.size() + upper.size()) * sizeof(double);
}

}  // namespace fettle
