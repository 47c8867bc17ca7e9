// The point-based backup: the value of each choice at a belief, given the next step's alphas, and
// the alpha-vector of the best.
//
//   Q(b, a, i) = b . cost(a, i) + discount * sum over o of min over alphas of
//                sum over s' of alpha(s') p(o | s', i) p(s' | b, a)

#pragma once

#include <span>
#include <vector>

#include "core/pomdp/alpha_set.h"
#include "core/pomdp/point_model.h"

namespace fettle {

// What lies beyond one action and inspection.
struct Prospect {
  float cost = 0;               // From the next step on, not yet discounted.
  std::vector<int> successors;  // For each outcome, the alpha to follow.
};

// The value function of one step.
struct Stage {
  explicit Stage(int states) : alphas(states) {}

  AlphaSet alphas;
  // By action and inspection, for actions that forget: the prospect of arriving at this stage,
  // which is the same from every belief. Its cost stays achievable when it is out of date.
  std::vector<std::vector<Prospect>> fresh_starts;
};

// One stage that follows itself, or one for each step of the horizon and a last one of zeros.
class Stages : public std::vector<Stage> {
 public:
  int IndexAt(int step) const { return size() == 1 ? 0 : step; }
  std::size_t bytes() const;
};

struct Rating {
  int action;
  int inspection;
  float cost;
};

// Scratch space for one thread. It can serve one model after another.
class Lookahead {
 public:
  // Rates each allowed choice at `step`, by action and then by inspection. The model and the stages
  // must last while the ratings are in use.
  const std::vector<Rating>& Rate(const PointModel& model, const Stages& stages, int step,
                                  std::span<const Entry> belief, bool alarmed);

  // Of the last ratings, the first that is least.
  const Rating& best() const;

  const Prospect& prospect(const Rating& rating) const;

  // The alpha-vector of one of the last ratings. Valid until the next call.
  std::span<const float> BuildAlpha(const Rating& rating);

  // Brings a stage's fresh starts up to date. Ends the use of the last ratings.
  void RenewFreshStarts(const PointModel& model, Stage& stage);

 private:
  // A class that the predicted belief reaches.
  struct Reached {
    int row = -1;      // Of `class_rows_`; -1 if not reached.
    float factor = 0;  // The row times this is the class's sum.
  };

  void Foresee(const AlphaSet& next, std::span<const Entry> belief, int action,
               std::vector<Prospect>& prospects);
  void SumClasses(const AlphaSet& next, const View& view);
  std::span<const Entry> GroupByClass(const View& view);
  void ScoreOutcomes(const AlphaSet& next, int inspection, Prospect& prospect);
  void MixSuccessors(const Sensor& sensor, const Prospect& prospect);

  const PointModel* model_ = nullptr;
  const Stage* next_ = nullptr;
  bool last_step_ = false;
  std::vector<Rating> ratings_;
  std::vector<std::vector<Prospect>> prospects_;  // By action and inspection.

  Transition::Scratch scratch_;
  BeliefMaker maker_;
  std::span<const Entry> predicted_;
  std::vector<Reached> reached_;  // By class.
  std::vector<int> reached_classes_;
  Floats class_sums_;
  Rows class_rows_{};
  std::vector<Entry> entries_;
  std::vector<int> entry_starts_;
  std::vector<float> inspection_costs_;
  Floats alpha_;
};

}  // namespace fettle
