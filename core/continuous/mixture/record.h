// The best policies of a solve. A round refits every alpha-function, so the next may be worse.

#pragma once

#include <memory>
#include <vector>

#include "core/continuous/mixture/audit.h"

namespace fettle::mixture {

struct Checkpoint {
  std::shared_ptr<const ValueTable> table;
  Audit audit;
};

class Record {
 public:
  // The first policy has no audit, and yields to any that has.
  explicit Record(Checkpoint first) : finalists_{std::move(first)} {}

  const Checkpoint& best() const { return finalists_.front(); }

  // A policy counts as progress if it beats the best by more than `least_gain`.
  void Enter(Checkpoint checkpoint, double least_gain);

  int rounds_without_progress() const { return idle_rounds_; }

  // Audits the few best again, and more closely, since the luckiest audit is the likeliest to lead.
  // Only the winner stays. Changes nothing if the budget is spent.
  void HoldFinal(const Auditor& auditor, std::uint64_t seed, Budget& budget);

  // Lets the search go on.
  void Reopen() { idle_rounds_ = 0; }

  // The policies so far yield to the next, whatever their audits said.
  void Annul() {
    audited_ = false;
    Reopen();
  }

  // Moves the best policy's values by one amount, so that the first belief's is `cost`. At later
  // steps the amount shrinks with those that remain.
  void Correct(double cost);

  std::size_t bytes() const;

 private:
  std::vector<Checkpoint> finalists_;  // The best first.
  bool audited_ = false;
  int idle_rounds_ = 0;
};

}  // namespace fettle::mixture
