// The value functions of a whole policy: one for each part of the states, and for each step where
// there is a horizon.

#pragma once

#include <span>
#include <vector>

#include "core/pomdp/alpha_set.h"
#include "core/pomdp/point_model.h"

namespace fettle {

// All that is known before a choice, but for the belief.
struct Situation {
  int step = 0;
  int part = 0;
  bool alarmed = false;
};

// What lies beyond one move and inspection.
struct Prospect {
  static constexpr int kUnreached = -1;

  double cost = 0;              // From the next step on, not yet discounted.
  std::vector<int> successors;  // For each outcome, the alpha to follow.
};

struct Stage {
  explicit Stage(int states) : alphas(states) {}

  AlphaSet alphas;
  // By action and inspection, for actions that forget: the prospect of arriving at this stage,
  // which is the same from every belief. Its cost stays achievable when it is out of date.
  std::vector<std::vector<Prospect>> fresh_starts;
};

// Numbers the stages. With a horizon, those of the step past the last hold zeros.
class StageIndex {
 public:
  explicit StageIndex(const PointModel& model)
      : parts_(static_cast<int>(model.parts.size())), steps_(model.horizon.value_or(0) + 1) {}

  int size() const { return parts_ * steps_; }
  int operator()(int step, int part) const { return steps_ == 1 ? part : step * parts_ + part; }
  Situation SituationOf(int stage) const { return {stage / parts_, stage % parts_}; }

 private:
  int parts_;
  int steps_;
};

class Stages : public std::vector<Stage> {
 public:
  explicit Stages(const PointModel& model) : index(model) {
    for (int stage = 0; stage < index.size(); ++stage)
      emplace_back(model.parts[index.SituationOf(stage).part].states);
  }

  const Stage& At(int step, int part) const { return (*this)[index(step, part)]; }

  int alphas() const {
    int total = 0;
    for (const Stage& stage : *this) total += stage.alphas.size();
    return total;
  }

  std::size_t bytes() const {
    std::size_t total = 0;
    for (const Stage& stage : *this) total += sizeof(stage) + stage.alphas.bytes();
    return total;
  }

  StageIndex index;
};

}  // namespace fettle
