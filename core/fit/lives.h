// What a fit is made from: readings by age, for each life of each unit.

#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/base/budget.h"

namespace fettle::fit {

struct Reading {
  double age;
  double value;  // For ratings: the rank, from 0 for the best.
  int line = 0;  // Where it came from, for messages.
};

// The time between two renewals of a unit.
struct Life {
  int unit = 0;
  bool renewed = false;   // It began with a renewal, and not with the unit's records.
  bool age_known = true;  // Otherwise its ages count from when it was first seen.
  int first = 0;
  int count = 0;
};

class Lives {
 public:
  // The readings are in order of age. A life with none is left out.
  void Add(Life life, std::span<const Reading> readings);

  int size() const { return static_cast<int>(lives_.size()); }
  int reading_count() const { return static_cast<int>(readings_.size()); }
  std::span<const Life> all() const { return lives_; }
  std::span<const Reading> readings() const { return readings_; }
  std::span<const Reading> of(const Life& life) const {
    return readings().subspan(life.first, life.count);
  }
  double greatest_age() const { return greatest_age_; }

  // About `readings` of the readings, from lives picked at random but always alike. A life with
  // more than `longest` is thinned evenly, and keeps its first and its last.
  Lives Sample(int readings, int longest) const;

 private:
  std::vector<Life> lives_;
  std::vector<Reading> readings_;
  double greatest_age_ = 0;
};

// Runs of lives, each worth a task of its own. They depend on the lives alone, so that sums over
// them do not depend on the threads.
class Batches {
 public:
  // There are at most about `most`.
  explicit Batches(const Lives& lives, int most = 128);

  int size() const { return static_cast<int>(starts_.size()) - 1; }

  // Calls `task(batch, first life, end life)` for each, until the budget is spent.
  void Run(Budget& budget, const std::function<void(int, int, int)>& task) const;

 private:
  std::vector<int> starts_ = {0};
};

// Whether a loop over one long life must stop at its reading `index`.
inline bool SpentAt(int index, Budget& budget) { return index % 8'192 == 8'191 && budget.Spent(); }

// The middle of some numbers, or 0 of none.
double Median(std::vector<double> numbers);

// The times between successive readings of a life, where they differ.
std::vector<double> Gaps(const Lives& lives);

// The fewest parts, up to `most`, into which `step` can be cut so that all but a few of the gaps
// are close to whole numbers of them.
std::optional<int> PartsToGrid(std::span<const double> gaps, double step, int most);

// OK, or the error of a fit that its budget cut short.
absl::Status CheckBudget(Budget& budget);

}  // namespace fettle::fit
