// The two bounds of a solve, improved side by side in rounds. More of the work goes to the one that
// gains more by it.

#pragma once

#include <cmath>
#include <cstdint>
#include <memory>

#include "core/base/budget.h"
#include "core/discrete/solver/optimist.h"
#include "core/pomdp/engine.h"

namespace fettle {

// Its results follow from the model, the seed and the number of rounds alone.
class Race {
 public:
  // The model must outlive it. `gap` is the relative one that is aimed for.
  Race(const PartedModel& model, CertainCosts corners, Stages first_plans, double gap,
       std::uint64_t seed);

  void RunRound(Budget& budget);

  // After a round that was cut short.
  void Settle(Budget& budget) { optimist_.Settle(budget); }

  // Bounds on the optimal cost, but for rounding.
  double least() const { return std::min(optimist_.value(), most()); }
  double most() const { return engine_.value(); }

  // Neither bound has moved for very long, as when floats cannot tell the remaining choices apart.
  bool stuck() const;

  std::int64_t backups() const { return engine_.effort().backups + optimist_.backups(); }
  std::shared_ptr<const Stages> plans() { return engine_.Snapshot(); }
  const BeliefGraph& graph() const { return optimist_.graph(); }

  CertainCosts TakeCorners() && { return std::move(optimist_).TakeCorners(); }

 private:
  struct Side {
    void Record(double new_gain, double new_work);
    // The root, so that a side on a plateau is not starved.
    double claim() const { return std::sqrt(gain / (1 + work)); }

    double gain = 0;  // Lately, like the next.
    double work = 0;
    double credit = 0;  // The work that it may yet do.
  };

  double work() const { return engine_.effort().work + optimist_.work(); }

  void ImprovePlans(std::vector<Visit> visits, double gap, Budget& budget);

  const PartedModel& model_;

  double gap_;
  PointEngine engine_;
  Optimist optimist_;
  Side plans_;
  Side graph_;
  double work_at_last_gain_ = 0;
};

}  // namespace fettle
