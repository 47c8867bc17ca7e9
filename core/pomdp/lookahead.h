// The point-based backup: the value of each choice at a belief, given the next step's alphas, and
// the alpha-vector of the best.
//
//   Q(b, a, i) = b . cost(a, i) + discount * sum over o of min over alphas of
//                sum over s' of alpha(s') p(o | s', i) p(s' | b, a)

#pragma once

#include <span>
#include <vector>

#include "core/pomdp/point_model.h"
#include "core/pomdp/stages.h"

namespace fettle {

struct Rating : PointChoice {
  double cost = 0;
  int first_prospect = 0;
};

// A first step, and for each of its moves and outcomes the alpha to follow.
struct Plan : PointChoice {
  int stage = 0;
  int part = 0;  // The stage's.
  std::vector<std::vector<int>> successors;

  auto operator<=>(const Plan&) const = default;
};

// Scratch space for one thread. It can serve one model after another.
class Lookahead {
 public:
  // Rates each allowed choice, by action and then by inspection; or only those of `actions`, if any
  // are given. The model and the stages must last while the ratings are in use.
  const std::vector<Rating>& Rate(const PointModel& model, const Stages& stages,
                                  const Situation& situation, std::span<const Entry> belief,
                                  std::span<const int> actions = {});

  // Of the last ratings, the first that is least.
  const Rating& best() const;

  // One for each of the action's moves.
  std::span<const Prospect> prospects(const Rating& rating) const;

  // The plan behind one of the last ratings, and its alpha-vector.
  Plan PlanOf(const Rating& rating);
  Alpha BuildAlpha(const Rating& rating) { return BuildAlpha(*model_, *stages_, PlanOf(rating)); }

  Alpha BuildAlpha(const PointModel& model, const Stages& stages, const Plan& plan);

  // Brings a stage's fresh starts up to date. Ends the use of the last ratings.
  void RenewFreshStarts(const PointModel& model, Stage& stage);

  double work() const { return work_; }

 private:
  // A class that the predicted belief reaches.
  struct Reached {
    int row = -1;      // Of `class_rows_`; -1 if not reached.
    float factor = 0;  // The row times this is the class's sum.
  };

  void RateAction(std::span<const Entry> belief, int action);
  template <typename NextAlphas>
  void Foresee(const NextAlphas& next_after, std::span<const Entry> belief, int action,
               const PointMove& move, Prospect* prospects, int stride);
  void SumClasses(const AlphaSet& next, const View& view);
  std::span<const Entry> GroupByClass(const View& view);
  void ScoreOutcomes(const AlphaSet& next, const Sensor& sensor, Prospect& prospect);
  void MixSuccessors(const PointPart& part, const Sensor& sensor, const AlphaSet& next,
                     std::span<const int> successors, double discount);

  const PointModel* model_ = nullptr;
  const Stages* stages_ = nullptr;
  Situation situation_;
  bool last_step_ = false;
  std::vector<Rating> ratings_;
  std::vector<Prospect> prospects_;  // By action, inspection and move.
  int used_prospects_ = 0;
  double work_ = 0;

  Transition::Scratch scratch_;
  BeliefMaker maker_;
  std::span<const Entry> predicted_;
  std::vector<Reached> reached_;  // By class.
  std::vector<int> reached_classes_;
  Floats class_sums_;
  Rows class_rows_{};
  std::vector<Entry> entries_;
  std::vector<int> entry_starts_;

  std::vector<std::pair<const double*, double>> terms_;
  std::vector<double> arrival_values_;
};

}  // namespace fettle
