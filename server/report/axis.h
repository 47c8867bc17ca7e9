// An axis of a chart: its range, and ticks at round numbers.

#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

namespace fettle::report {

// The least and the greatest of the finite numbers that it has been shown.
struct Extent {
  void Add(double value) {
    if (!std::isfinite(value)) return;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  double width() const { return high - low; }
  double At(double share) const { return low + share * width(); }

  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
};

class Axis {
 public:
  enum class Scale { kLinear, kWhole, kPercent, kLog };
  enum class Ends { kRound, kExact };

  struct Tick {
    double share;  // Of the way along the axis.
    std::string label;
  };

  // Any extent will do: one that is empty or has no width is widened.
  Axis(std::string title, Extent extent, Scale scale = Scale::kLinear, Ends ends = Ends::kRound);

  // From 0 to 1 within the range.
  double ShareOf(double value) const;

  // So few that their labels, side by side, take at most about so many characters.
  std::vector<Tick> Ticks(int characters = std::numeric_limits<int>::max()) const;

  const std::string& title() const { return title_; }
  const Extent& range() const { return range_; }

 private:
  double Spacing(int most_gaps) const;
  std::vector<Tick> TicksEvery(double spacing) const;

  std::string title_;
  Scale scale_;
  Extent range_;  // Of the exponents, on a logarithmic scale.
  double spacing_;
};

}  // namespace fettle::report
