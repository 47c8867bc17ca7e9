// The beliefs that can follow a choice, in doubles and with no chance dropped.

#pragma once

#include <span>
#include <vector>

#include "core/pomdp/stages.h"

namespace fettle {

struct Outcome {
  double chance = 0;
  Situation situation;
  std::vector<Chance> belief;
};

// Scratch space for one thread.
class OutcomeFinder {
 public:
  // Always in the same order, and none after the last step. The model's transitions must be listed
  // ones. Valid until the next call.
  std::span<const Outcome> Find(const PointModel& model, const Situation& situation,
                                std::span<const Chance> belief, const PointChoice& choice);

  double work() const { return work_; }

 private:
  void Observe(const PointPart& part, const Sensor& sensor, const Situation& situation);

  std::vector<double> predicted_;  // By state; all 0 between calls.
  std::vector<int> reached_;
  std::vector<Outcome> outcomes_;
  std::size_t count_ = 0;
  double work_ = 0;
};

}  // namespace fettle
