// A way to compute policies, as the solve loop drives it: improve until settled, check by
// simulation, and refine if the check fails.

#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/base/budget.h"
#include "core/continuous/check.h"
#include "core/continuous/policy.h"

namespace fettle {

struct MethodOptions {
  double gap = 1e-3;
  std::uint64_t seed = 0;
};

// Used by one thread, which may spread the work through its budget. Until the budget is spent,
// every result follows from the model and the options alone, never from the clock or the threads.
class Method {
 public:
  struct Round {
    double cost = 0;       // What the policy so far claims at the start.
    bool settled = false;  // The round gained less than the gap.
  };

  virtual ~Method() = default;

  // One round of backups. Returns within a millisecond of the budget being spent.
  virtual Round Improve(Budget& budget) = 0;

  // The best policy so far. There is one from the start, and taking it is quick.
  virtual std::shared_ptr<const ContinuousPolicy> Snapshot() = 0;

  // Makes the approximation finer, after `measured` has belied the settled claim. False if it
  // cannot, or if the budget ran out first.
  virtual bool Refine(const Measurement& measured, Budget& budget) = 0;

  virtual std::int64_t backups() const = 0;

  // The size of the approximation, for people: "54 x 12 nodes, 80 alpha-functions".
  virtual std::string Resolution() const = 0;
};

}  // namespace fettle
