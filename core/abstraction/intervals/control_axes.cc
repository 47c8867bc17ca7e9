#include "core/abstraction/intervals/control_axes.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/base/random.h"

namespace fettle::abstraction {
namespace {

constexpr int kLines = 24;
constexpr int kStepsAlongLine = 16;

constexpr double kPiecesPerCell = 4;
constexpr double kMaxPieces = 16'384;
constexpr double kSpreadsPerStride = 1.5;
constexpr double kMaxScanned = 256;

double Between(const Interval& range, double share) {
  return std::min(range.low + share * range.width(), range.high);
}

// Along one control, with the state and the other controls held at `point`.
void MeasureLine(const SystemModel& model, const Grid& grid, int k, std::vector<double> point,
                 ControlEffect& effect) {
  const SystemModel::Control& control = model.controls[k];
  const auto travel = [&](const SystemModel::Function& function) {
    double sum = 0;
    double last = 0;
    for (int step = 0; step <= kStepsAlongLine; ++step) {
      point[model.size() + k] =
          control.Nearest(Between(control.range, 1.0 * step / kStepsAlongLine));
      const double value = function.expression.Evaluate(point.data());
      if (step > 0) sum += std::abs(value - last);
      last = value;
    }
    return sum;
  };
  for (int axis = 0; axis < model.size(); ++axis) {
    const SystemModel::Variable& variable = model.variables[axis];
    const double cell = variable.range.width() / grid.count(axis);
    const double spread = std::max(cell, variable.sd.expression.Evaluate(point.data()));
    const double push = travel(variable.mean) + travel(variable.sd);
    effect.cells = std::max(effect.cells, push / cell);
    effect.spreads = std::max(effect.spreads, push / spread);
  }
  effect.costs |= travel(model.cost) > 0;
}

// How many settings of each control to try in every combination.
std::vector<double> CountScanned(const SystemModel& model, std::span<const ControlEffect> effects) {
  std::vector<double> counts;
  for (int k = 0; k < model.control_count(); ++k) {
    const double listed = model.controls[k].values.size();
    const double wanted = 1 + std::ceil(std::max(effects[k].spreads / kSpreadsPerStride, 2.0));
    counts.push_back(std::min(listed > 0 ? listed : wanted, kMaxScanned));
  }
  while (std::reduce(counts.begin(), counts.end(), 1.0, std::multiplies()) > kMaxScanned) {
    --*std::ranges::max_element(counts);
  }
  return counts;
}

}  // namespace

std::vector<ControlEffect> MeasureControls(const SystemModel& model, const Grid& grid) {
  std::vector<ControlEffect> effects(model.control_count());
  Random random(0, 0);
  for (int line = 0; line < kLines; ++line) {
    std::vector<double> point;
    for (const auto& variable : model.variables) {
      point.push_back(Between(variable.range, random.Uniform()));
    }
    for (const auto& control : model.controls) {
      point.push_back(control.Nearest(Between(control.range, random.Uniform())));
    }
    for (int k = 0; k < model.control_count(); ++k) MeasureLine(model, grid, k, point, effects[k]);
  }
  return effects;
}

std::vector<Interval> CutControl(const SystemModel::Control& control, int count) {
  std::vector<Interval> pieces;
  for (const double value : control.values) pieces.push_back({value, value});
  if (!pieces.empty()) return pieces;
  if (control.range.width() == 0) return {control.range};
  for (int i = 0; i < count; ++i) {
    pieces.push_back(
        {Between(control.range, 1.0 * i / count), Between(control.range, (i + 1.0) / count)});
  }
  pieces.back().high = control.range.high;
  return pieces;
}

std::vector<Interval> EndsOf(const std::vector<Interval>& pieces) {
  std::vector<Interval> ends = pieces;
  for (Interval& end : ends) end.high = end.low;
  if (pieces.back().width() > 0) ends.push_back({pieces.back().high, pieces.back().high});
  return ends;
}

ControlAxes MakeControlAxes(const SystemModel& model, const Grid& grid) {
  const std::vector<ControlEffect> effects = MeasureControls(model, grid);
  const std::vector<double> scanned = CountScanned(model, effects);
  double most_cells = 1;
  for (int axis = 0; axis < grid.size(); ++axis) {
    most_cells = std::max<double>(most_cells, grid.count(axis));
  }
  ControlAxes axes;
  for (int k = 0; k < model.control_count(); ++k) {
    const SystemModel::Control& control = model.controls[k];
    const double cells = std::max(effects[k].cells, effects[k].costs ? most_cells : 1);
    // An even number, so that the middle of the range is one of the points.
    const int count = 2 * static_cast<int>(std::min(kPiecesPerCell * cells + 1, kMaxPieces) / 2);
    ControlAxis pieces = {CutControl(control, count),
                          control.range.width() > 0 ? count / control.range.width() : 0};
    ControlAxis points = {EndsOf(pieces.settings), pieces.effect};
    const double stride = std::ceil((points.size() - 1) / std::max(scanned[k] - 1, 1.0));
    pieces.stride = points.stride = std::max(1, static_cast<int>(stride));
    axes.pieces.push_back(std::move(pieces));
    axes.points.push_back(std::move(points));
  }
  return axes;
}

}  // namespace fettle::abstraction
