#include "core/abstraction/intervals/control_search.h"

#include <algorithm>
#include <utility>

namespace fettle::abstraction {
namespace {

constexpr int kMaxSplits = 512;

}  // namespace

double ControlSearch::Improve(CostOf cost_of, double tolerance, Position& best) const {
  return Descend(cost_of, tolerance, Scan(cost_of, CostAt(cost_of, best), best), best);
}

Enclosure ControlSearch::Minimise(CostOf cost_of, double tolerance, Position& best) {
  double least = CostAt(cost_of, best);
  Box whole{};
  for (int k = 0; k < axes_.size(); ++k) whole.last[k] = axes_[k].size() - 1;
  if (WidestAxis(whole) < 0) return {least, least};
  whole.cost = CostBetween(cost_of, whole.first, whole.last);
  if (whole.cost < least - tolerance) least = Descend(cost_of, tolerance, least, best);

  // Among equals the smallest box comes first, so that a plateau soon yields a setting.
  const auto later = [](const Box& a, const Box& b) {
    return std::pair(a.cost, b.depth) > std::pair(b.cost, a.depth);
  };
  heap_.assign(1, whole);
  for (int splits = 0; !heap_.empty(); ++splits) {
    std::ranges::pop_heap(heap_, later);
    const Box box = heap_.back();
    heap_.pop_back();
    if (box.cost >= least - tolerance || splits == kMaxSplits) {
      return {std::min(box.cost, least), least};
    }
    const int k = WidestAxis(box);
    std::array halves = {box, box};
    halves[0].last[k] = (box.first[k] + box.last[k]) / 2;
    halves[1].first[k] = halves[0].last[k] + 1;
    for (Box& half : halves) {
      ++half.depth;
      half.cost = CostBetween(cost_of, half.first, half.last);
      if (half.cost >= least) continue;
      if (half.first == half.last) {
        least = half.cost;
        best = half.first;
      } else {
        heap_.push_back(half);
        std::ranges::push_heap(heap_, later);
      }
    }
  }
  return {least, least};
}

double ControlSearch::CostBetween(CostOf cost_of, const Position& first,
                                  const Position& last) const {
  std::array<Interval, kMaxSystemControls> box;
  for (int k = 0; k < axes_.size(); ++k) {
    box[k] = {axes_[k].settings[first[k]].low, axes_[k].settings[last[k]].high};
  }
  return cost_of(std::span(box).first(axes_.size()));
}

// Tries every stride along each control, and both its ends.
double ControlSearch::Scan(CostOf cost_of, double least, Position& best) const {
  const Position tried = best;
  for (Position at{};;) {
    if (const double cost = at == tried ? least : CostAt(cost_of, at); cost < least) {
      least = cost;
      best = at;
    }
    int k = 0;
    for (; k < axes_.size() && at[k] == axes_[k].size() - 1; ++k) at[k] = 0;
    if (k == axes_.size()) return least;
    at[k] = std::min(at[k] + axes_[k].stride, axes_[k].size() - 1);
  }
}

// Steps along one control at a time, by ever less. The longer steps carry it over the ripples that
// cell edges leave in the cost.
double ControlSearch::Descend(CostOf cost_of, double tolerance, double least,
                              Position& best) const {
  Position steps{};
  for (int k = 0; k < axes_.size(); ++k) steps[k] = axes_[k].stride / 2;
  while (steps != Position{}) {
    for (int k = 0; k < axes_.size(); ++k) {
      const double before = least;
      double most = least;
      for (const int step : {steps[k], -steps[k]}) {
        if (least < before) break;
        for (Position at = best;;) {
          at[k] = std::clamp(at[k] + step, 0, axes_[k].size() - 1);
          const double cost = at == best ? least : CostAt(cost_of, at);
          most = std::max(most, cost);
          if (!(cost < least)) break;
          least = cost;
          best = at;
        }
      }
      steps[k] = most - least > tolerance ? steps[k] / 2 : 0;
    }
  }
  return least;
}

int ControlSearch::WidestAxis(const Box& box) const {
  int widest = -1;
  double most = -1;
  for (int k = 0; k < axes_.size(); ++k) {
    const auto& [settings, effect, stride] = axes_[k];
    const double width = effect * (settings[box.last[k]].high - settings[box.first[k]].low);
    if (box.first[k] == box.last[k] || width <= most) continue;
    widest = k;
    most = width;
  }
  return widest;
}

}  // namespace fettle::abstraction
