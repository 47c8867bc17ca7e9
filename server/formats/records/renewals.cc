#include "server/formats/records/renewals.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/numbers.h"

namespace fettle::records {
namespace {

bool Sees(const Line& line) { return line.reads() || line.worded; }
bool Does(const Line& line) { return line.renews || line.acts; }

// Calls `visit(now)` for each run of lines with the same time.
template <typename Visit>
void ForEachTime(std::span<const Line> unit, const Visit& visit) {
  while (!unit.empty()) {
    const auto later = [&](const Line& line) { return line.time != unit.front().time; };
    const std::span<const Line> now(unit.begin(), std::ranges::find_if(unit, later));
    unit = unit.subspan(now.size());
    visit(now);
  }
}

// NaN if there is none.
template <typename Holds>
double ReadingWhere(std::span<const Line> lines, const Holds& holds) {
  const auto found =
      std::ranges::find_if(lines, [&](const Line& line) { return line.reads() && holds(line); });
  return found == lines.end() ? kNan : found->value;
}

double OrZero(double number) { return std::isnan(number) ? 0 : number; }
int Sign(double number) { return (number > 0) - (number < 0); }

}  // namespace

Renewals::Renewals(const std::vector<std::span<Line>>& units, bool ratings)
    : units_(units), ratings_(ratings) {
  std::vector<double> firsts;
  for (const std::span<const Line> unit : units) {
    const auto first = std::ranges::find_if(unit, &Line::reads);
    if (first != unit.end()) firsts.push_back(first->value);
  }
  if (firsts.empty()) return;
  std::ranges::nth_element(firsts, firsts.begin() + std::ssize(firsts) / 2);
  fresh_ = firsts[firsts.size() / 2];
  if (!ratings) return;
  std::map<double, int> counts;
  for (const double first : firsts) ++counts[first];
  fresh_ =
      std::ranges::max_element(counts, {}, [](const auto& item) { return item.second; })->first;
}

std::optional<bool> Renewals::ReadingsComeBefore() const {
  bool any = false;
  int trend = 0;    // Which way the readings go between renewals.
  double wear = 0;  // Likewise, for records too short to show that.
  double lead = 0;  // By how much the changes into marked rows exceed those out of them.
  int votes = 0;    // For ratings.
  for (const std::span<const Line> unit : units_) {
    double last = kNan;
    double marked = kNan;  // The reading of a renewal that no other has followed yet.
    ForEachTime(unit, [&](std::span<const Line> now) {
      const double plain = ReadingWhere(now, [](const Line& line) { return !line.renews; });
      if (!std::isnan(plain)) {
        lead -= OrZero(plain - marked);
        votes -= plain == marked;
        trend += Sign(plain - last);
        wear += plain - fresh_;
        last = plain;
        marked = kNan;
      }
      if (std::ranges::none_of(now, &Line::renews)) return;
      marked = ReadingWhere(now, [](const Line& line) { return line.renews; });
      if (!std::isnan(marked)) {
        any = true;
        lead += OrZero(marked - last);
        votes += (marked == last) + (marked == fresh_ ? -1 : 1);
        wear += marked - fresh_;
      }
      last = kNan;
    });
  }
  if (!any) return std::nullopt;
  return ratings_ ? votes > 0 : (trend != 0 ? Sign(trend) : Sign(wear)) * lead > 0;
}

double Renewals::Distance(double a, double b) const {
  if (std::isnan(b)) return kInfinity;
  return ratings_ ? a != b : std::abs(a - b);
}

void Renewals::AddEntries(std::span<const Line> unit, bool readings_before,
                          std::vector<Entry>& entries) const {
  using enum Entry::Kind;
  double last = kNan;
  const auto add = [&](const Line& line, Entry::Kind kind) {
    entries.push_back({line.time, kind == kReading ? line.value : kNan, line.row, kind});
    if (kind == kReading || kind == kRenewal) last = entries.back().value;
  };
  ForEachTime(unit, [&](std::span<const Line> now) {
    // A reading in a row of its own goes with the old part or the new, whichever it is nearer.
    const auto renewal = std::ranges::find_if(now, &Line::renews);
    const bool marked = renewal != now.end() && renewal->reads();
    const double old_level = marked && readings_before ? renewal->value : last;
    const double new_level = marked && !readings_before ? renewal->value : fresh_;
    const auto comes_after = [&](const Line& line) {
      if (renewal != now.end() && line.of_new_part) return *line.of_new_part;
      if (Does(line)) return !readings_before && !line.failed;
      return renewal != now.end() && !line.failed &&
             (std::isnan(old_level) && marked
                  ? line.value == new_level
                  : Distance(line.value, new_level) < Distance(line.value, old_level));
    };
    for (const Line& line : now) {
      if (Sees(line) && !comes_after(line)) add(line, kReading);
      if (!Sees(line) && !Does(line) && !line.failed) add(line, kMissing);
    }
    if (const auto failure = std::ranges::find_if(now, &Line::failed); failure != now.end()) {
      add(*failure, kFailure);
    }
    for (const Line& line : now) {
      if (line.acts) add(line, kAction);
    }
    if (renewal != now.end()) add(*renewal, kRenewal);
    for (const Line& line : now) {
      if (Sees(line) && comes_after(line)) add(line, kReading);
    }
  });
}

}  // namespace fettle::records
