// The value functions of a whole policy: one for each part of the states, and for each node of the
// schedule, which is a step where there is a horizon.

#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/pomdp/alpha_set.h"
#include "core/pomdp/point_model.h"
#include "core/rules/schedule.h"

namespace fettle {

// All that is known before a choice, but for the belief.
struct Situation {
  int step = 0;
  int part = 0;
  bool alarmed = false;
  Counters counters;

  Standing standing() const { return {step, counters, alarmed}; }
};

inline Alpha MakeAlpha(const PointModel& model, const Situation& at, PointChoice choice,
                       std::shared_ptr<const double[]> values) {
  return {
      choice, choice.action == model.forced_action, std::move(values),
      model.horizon != at.step && !model.rules.AllowAction({at.step, at.counters}, choice.action)};
}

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
      : parts_(static_cast<int>(model.parts.size())), schedule_(model.rules, model.horizon) {}

  int size() const { return parts_ * schedule_.size(); }
  int operator()(int step, int part, const Counters& counters = {}) const {
    return schedule_.size() == 1 ? part : schedule_.NodeOf(step, counters) * parts_ + part;
  }
  int operator()(const Situation& at) const { return (*this)(at.step, at.part, at.counters); }

  // The stage to which a choice leads, by a move into `part`.
  int After(const Situation& from, PointChoice choice, int part) const {
    return (*this)(
        from.step + 1, part,
        fettle::After(schedule_.rules(), from.counters, choice.action, choice.inspection));
  }

  Situation SituationOf(int stage) const {
    const Standing standing = schedule_.StandingOf(stage / parts_);
    return {standing.step, stage % parts_, false, standing.counters};
  }

  const Schedule& schedule() const { return schedule_; }

 private:
  int parts_;
  Schedule schedule_;
};

class Stages : public std::vector<Stage> {
 public:
  explicit Stages(const PointModel& model) : index(model) {
    for (int stage = 0; stage < index.size(); ++stage)
      emplace_back(model.parts[index.SituationOf(stage).part].states);
  }

  const Stage& At(int step, int part) const { return (*this)[index(step, part)]; }
  const Stage& At(const Situation& situation) const { return (*this)[index(situation)]; }
  const Stage& After(const Situation& from, PointChoice choice, int part) const {
    return (*this)[index.After(from, choice, part)];
  }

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
