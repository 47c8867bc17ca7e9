#include "core/abstraction/convolution/control_search.h"

#include <algorithm>

namespace fettle::abstraction {
namespace {

constexpr int kPasses = 3;
constexpr int kTriesPerPass = 8;
constexpr std::size_t kShortList = 4;
constexpr float kLeastStep = 1e-6;
constexpr float kGreatestStep = 0.5;

// A smaller share of the tolerance is no reason to move.
constexpr double kLeastGain = 0.02;

JointBox PointOf(const SystemModel& model, std::span<const double> control) {
  JointBox point;
  std::ranges::transform(control, &point[model.size()], [](double x) { return Interval{x, x}; });
  return point;
}

}  // namespace

void ControlSearch::Begin(std::span<const double> control) {
  view_.context().tree.Assign(PointOf(model_, control), pieces_[best_]);
  bound_ = view_.Bound(kController, pieces_[best_]);
}

double ControlSearch::Try(std::span<const double> control, double margin) {
  return Try(PointOf(model_, control), margin);
}

double ControlSearch::Try(const JointBox& point, double margin) {
  const ControlTree& tree = view_.context().tree;
  if (tree.Same(point, control().box)) return 0;
  Piece& other = pieces_[1 - best_];
  tree.Assign(point, other);
  const StepBound bound = view_.Bound(kController, other);
  const double gain = bound.best().centre - bound_.best().centre;
  if (gain > margin) {
    best_ = 1 - best_;
    bound_ = bound;
  }
  return gain;
}

void ControlSearch::Descend(double tolerance, std::span<float> steps) {
  for (int pass = 0; pass < kPasses; ++pass) {
    const double before = cost();
    for (int j = 0; j < model_.control_count(); ++j) {
      if (model_.controls[j].values.empty()) {
        Slide(j, tolerance, steps[j]);
      } else {
        Hop(j, tolerance);
      }
    }
    if (before - cost() <= tolerance || model_.control_count() == 1) return;
  }
}

double ControlSearch::TryValue(int control, double value, double tolerance) {
  JointBox point = pieces_[best_].box;
  point[model_.size() + control] = {value, value};
  return Try(point, kLeastGain * tolerance);
}

void ControlSearch::Slide(int control, double tolerance, float& step) {
  const SystemModel::Control& range = model_.controls[control];
  double direction = 1;
  for (int tries = 0; tries < kTriesPerPass; ++tries) {
    const double value = pieces_[best_].box[model_.size() + control].low;
    double worst = 0;
    bool moved = false;
    for (int turn = 0; turn < 2 && !moved; ++turn) {
      const double gain = TryValue(
          control, range.Nearest(value + direction * step * range.range.width()), tolerance);
      moved = gain > kLeastGain * tolerance;
      worst = std::max(worst, -gain);
      if (!moved) direction = -direction;
    }
    // On a parabola, what is left to gain is at most an eighth of the worse neighbour's loss.
    const bool too_long = !moved && worst > 4 * tolerance;
    const float factor = too_long ? 0.3F : moved || worst < tolerance / 2 ? 2 : 1;
    step = std::clamp(factor * step, kLeastStep, kGreatestStep);
    if (!moved && !too_long) return;
  }
}

void ControlSearch::Hop(int control, double tolerance) {
  const std::vector<double>& values = model_.controls[control].values;
  const double first = pieces_[best_].box[model_.size() + control].low;
  const int count = static_cast<int>(values.size());
  for (const int direction : {1, -1}) {
    int k = std::ranges::lower_bound(values, first) - values.begin() + direction;
    for (; k >= 0 && k < count; k += direction) {
      const bool moved = TryValue(control, values[k], tolerance) > kLeastGain * tolerance;
      if (!moved && values.size() > kShortList) break;
    }
  }
}

}  // namespace fettle::abstraction
