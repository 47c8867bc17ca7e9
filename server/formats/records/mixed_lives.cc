#include "server/formats/records/mixed_lives.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

#include "core/base/numbers.h"

namespace fettle::records {
namespace {

constexpr double kLuck = 1e-3;
constexpr double kFewestRenewals = 6;

// How many of some cases show a sign.
struct Signs {
  void Add(bool shown, int row) {
    ++cases;
    count += shown;
    if (shown && !first_row) first_row = row;
  }
  double share() const { return count / cases; }

  double cases = 0;
  double count = 0;
  std::optional<int> first_row;
};

// A sign that a noisy gauge or a habit of reading twice would leave everywhere, and mixed lives
// only where there may be several.
struct Contrast {
  bool Shows(double least_share) const {
    if (!(suspect.share() >= least_share && 4 * clear.share() <= suspect.share())) return false;
    // Chernoff's bound on the chance of so uneven a split, were the signs spread evenly.
    const double even = (suspect.count + clear.count) / (suspect.cases + clear.cases);
    const auto excess = [&](const Signs& signs) {
      return signs.count == 0 ? 0 : signs.count * std::log(signs.share() / even);
    };
    return std::exp(-excess(suspect) - excess(clear)) < kLuck;
  }

  Signs suspect;
  Signs clear;
};

// Calls `visit(before, line)` for each two readings in a row with no renewal at or between them.
template <typename Visit>
void ForEachPair(std::span<const Line> unit, const Visit& visit) {
  const Line* before = nullptr;
  std::optional<double> renewed_at;
  for (const Line& line : unit) {
    if (line.renews) renewed_at = line.time;
    if (line.acts || line.time == renewed_at) {
      before = nullptr;
    } else if (line.reads()) {
      if (before != nullptr) visit(*before, line);
      before = &line;
    }
  }
}

// The usual range of a unit's readings, with the sign of the way that they go.
double UsualWear(const std::vector<std::span<Line>>& units) {
  std::vector<double> ranges;
  double trend = 0;
  for (const std::span<const Line> unit : units) {
    double low = kNan;
    double high = kNan;
    ForEachPair(unit, [&](const Line& before, const Line& line) {
      if (line.time > before.time) trend += line.value - before.value;
      low = std::fmin(low, std::min(before.value, line.value));
      high = std::fmax(high, std::max(before.value, line.value));
    });
    if (high > low) ranges.push_back(high - low);
  }
  if (ranges.empty()) return 0;
  std::ranges::nth_element(ranges, ranges.begin() + std::ssize(ranges) / 2);
  return std::copysign(ranges[ranges.size() / 2], trend);
}

// Up to this time, readings of several lives would lie among each other.
double SuspectUntil(std::span<const Line> unit) {
  const auto last = std::find_if(unit.rbegin(), unit.rend(), std::mem_fn(&Line::renews));
  if (last == unit.rend()) return -kInfinity;
  return last->time == 0 ? kInfinity : last->time;
}

// A part that outlives the one before has readings just past that one's last age, and they are as
// worn as that one's.
void AddFirstRenewal(std::span<const Line> unit, bool ratings, Signs& stays_worn) {
  const auto marked =
      std::ranges::find_if(unit, [](const Line& line) { return line.renews && line.time != 0; });
  if (marked == unit.end()) return;
  const double renewal = marked->time;
  const Line* first = nullptr;
  const Line* old = nullptr;
  for (const Line& line : unit) {
    if (!line.reads() || line.time == renewal) continue;
    if (line.time < renewal) {
      if (first == nullptr) first = &line;
      old = &line;
      continue;
    }
    if (old != nullptr && 3 * (line.time - renewal) < old->time - first->time) {
      stays_worn.Add(ratings
                         ? line.value != first->value
                         : std::abs(line.value - old->value) < std::abs(line.value - first->value),
                     line.row);
    }
    return;
  }
}

}  // namespace

absl::Status CheckLivesApart(const Table& table, const std::vector<std::span<Line>>& units,
                             bool ratings) {
  const auto renewed = [](std::span<const Line> unit) { return SuspectUntil(unit) > 0; };
  if (std::ranges::none_of(units, renewed)) return absl::OkStatus();
  const double wear = ratings ? 0 : UsualWear(units);
  Contrast twins;
  Contrast falls;
  Signs stays_worn;
  for (const std::span<const Line> unit : units) {
    const double until = SuspectUntil(unit);
    std::optional<double> fresh;
    ForEachPair(unit, [&](const Line& before, const Line& line) {
      const auto side = line.time < until ? &Contrast::suspect : &Contrast::clear;
      const bool same_time = line.time == before.time;
      (twins.*side).Add(same_time, line.row);
      if (same_time || wear == 0) return;
      if (!fresh) fresh = before.value;
      // Partly in proportion to the wear so far, as a gauge's error may be.
      const double large = 0.02 + 0.05 * std::abs((before.value - *fresh) / wear);
      (falls.*side).Add((before.value - line.value) / wear > large, line.row);
    });
    AddFirstRenewal(unit, ratings, stays_worn);
  }
  // Then the other signs come of something else, such as a gauge that was changed.
  if (stays_worn.share() < 0.5) return absl::OkStatus();
  const Signs* shown =
      twins.Shows(0.2)    ? &twins.suspect
      : falls.Shows(0.04) ? &falls.suspect
      : !ratings && stays_worn.count >= kFewestRenewals && stays_worn.share() >= 0.8 ? &stays_worn
                                                                                     : nullptr;
  if (shown == nullptr) return absl::OkStatus();
  return table.Error(
      {shown->first_row.value_or(0),
       "readings of different lives seem to be mixed, as when ages start again at each renewal and "
       "the table is sorted by age; put each unit's rows in the order in which they happened, or "
       "if the times do run on through renewals, give --clock to a fit, or --start to an import"});
}

}  // namespace fettle::records
