#include "core/abstraction/refine.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/random.h"

namespace fettle::abstraction {
namespace {

// Aiming a little under the gap costs less than another round.
constexpr double kAim = 0.85;

// Of the work, from one round to the next. A guess that reaches further is too often wrong.
constexpr double kLeastGrowth = 1.6;
constexpr double kMostGrowth = 10;
constexpr double kLeastWorthwhileGrowth = 1.15;
constexpr double kGrowthPerTurn = 1.04;

constexpr double kLeastDoubt = 0.02;
constexpr double kMostCount = 1e7;

// By variable: the mean change of the bounds from an open cell to the next, in stages up to `last`.
std::vector<double> Changes(const SystemPolicy& policy, int last) {
  constexpr int kSamples = 4000;
  const Grid& grid = policy.grid();
  std::vector<double> changes(grid.size());
  std::vector<int> counts(grid.size());
  Random random(0);
  for (int sample = 0; sample < std::min(kSamples / 4, grid.cell_count()) * 4; ++sample) {
    const int cell = random.Below(grid.cell_count());
    const int step = random.Below(last + 1);
    const SystemAdvice here = policy.AdviseCell(cell, step);
    for (int axis = 0; axis < grid.size() && here.place == Place::kOpen; ++axis) {
      if (grid.PositionOf(cell)[axis] + 1 == grid.count(axis)) continue;
      const SystemAdvice next = policy.AdviseCell(cell + grid.stride(axis), step);
      if (next.place != Place::kOpen) continue;
      changes[axis] += (std::abs(next.lower - here.lower) + std::abs(next.upper - here.upper)) / 2;
      ++counts[axis];
    }
  }
  for (int axis = 0; axis < grid.size(); ++axis) changes[axis] /= std::max(counts[axis], 1);
  return changes;
}

double Total(const std::vector<double>& parts) { return std::reduce(parts.begin(), parts.end()); }

}  // namespace

double Refiner::Dial::Gap(double at) const {
  return (linear + quadratic * count / at) * count / at;
}

// The variables' dials, followed by those of the controls if the method tells their shares.
std::vector<Refiner::Dial> Refiner::Blame(const Outcome& last) const {
  const SystemModel& model = last.policy.model();
  const int last_stage = model.horizon.value_or(1) - 1;
  const std::vector<double> losses =
      last.result.cell_losses.empty() ? Changes(last.policy, last_stage) : last.result.cell_losses;
  // A cell's bounds must span the value's own change across it, which the start's need not.
  const std::vector<double> spans = model.goal == SystemModel::Goal::kCost
                                        ? std::vector<double>(model.size())
                                        : Changes(last.policy, 0);
  const double of_cells = last.gap * std::max(1 - Total(last.result.piece_shares), 0.05);
  const double of_spans = std::min(Total(spans), 0.9 * of_cells);
  const auto share = [&](const std::vector<double>& parts, int i) {
    const double even = 1.0 / model.size();
    return Total(parts) > 0 ? std::lerp(parts[i] / Total(parts), even, doubt_) : even;
  };
  std::vector<Dial> dials;
  for (int i = 0; i < model.size(); ++i) {
    Dial dial = {static_cast<double>(last.resolution.cells[i]), of_spans * share(spans, i)};
    (order_ == 1 ? dial.linear : dial.quadratic) += (of_cells - of_spans) * share(losses, i);
    dials.push_back(dial);
  }
  for (std::size_t j = 0; j < last.result.piece_shares.size(); ++j) {
    dials.push_back(
        {static_cast<double>(last.resolution.pieces[j]), last.gap * last.result.piece_shares[j]});
  }
  return dials;
}

std::optional<Resolution> Refiner::Next(const Outcome& last, double wanted_gap,
                                        const std::function<bool(const Resolution&)>& fits) {
  // A round that gained less than half of what was expected had the wrong widths narrowed.
  const bool misled = last_gap_ > 0 && last.gap > std::sqrt(last_gap_ * expected_gap_);
  doubt_ = misled ? std::min(doubt_ + 0.4, 1.0) : std::max(doubt_ / 2, kLeastDoubt);
  const std::vector<Dial> dials = Blame(last);

  // The path of steepest gain for the work.
  struct Point {
    std::vector<double> counts;
    double growth;
    double gap;
  };
  std::vector<Point> path = {{{}, 1, 0}};
  for (const Dial& dial : dials) {
    path[0].counts.push_back(dial.count);
    path[0].gap += dial.Gap(dial.count);
  }
  while (path.back().growth < (path.back().gap > kAim * wanted_gap ? kMostGrowth * kMostGrowth
                                                                   : kLeastGrowth * (1 + doubt_))) {
    Point best = path.back();
    double best_rate = 0;
    for (std::size_t d = 0; d < dials.size(); ++d) {
      Point point = path.back();
      const double from = point.counts[d];
      const double to = point.counts[d] = std::ceil(from * kGrowthPerTurn);
      const double gain = dials[d].Gap(from) - dials[d].Gap(to);
      point.growth *= to / from;
      point.gap -= gain;
      if (const double rate = gain / std::log(to / from); rate > best_rate && to <= kMostCount) {
        best = point;
        best_rate = rate;
      }
    }
    if (best_rate == 0) break;
    path.push_back(best);
  }

  // Where the goal is more than a round away, the last round should do most of the work.
  const double needed = path.back().growth;
  const double growth = needed <= kMostGrowth ? needed : std::clamp(needed / 6, 3.0, kMostGrowth);
  const SystemModel& model = last.policy.model();
  for (; path.back().growth >= kLeastWorthwhileGrowth; path.pop_back()) {
    const Point& point = path.back();
    if (point.growth > growth) continue;
    Resolution next = last.resolution;
    next.gap *= 0.7;
    std::copy_n(point.counts.begin(), model.size(), next.cells.begin());
    for (std::size_t j = 0; j < next.pieces.size(); ++j) {
      if (next.pieces[j] == 1) continue;
      next.pieces[j] = static_cast<int>(
          last.result.piece_shares.empty()
              ? std::min(std::ceil(next.pieces[j] * std::pow(point.growth, 1.0 / model.size())),
                         kMostCount)
              : point.counts[model.size() + j]);
    }
    if (!fits(next)) continue;
    last_gap_ = last.gap;
    expected_gap_ = point.gap;
    return next;
  }
  return std::nullopt;
}

}  // namespace fettle::abstraction
