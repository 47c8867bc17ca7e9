#include "core/abstraction/grid.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fettle::abstraction {
namespace {

// Where each box begins and ends along the axis, those to avoid first.
std::vector<Interval> SidesAlong(const SystemModel& model, int axis) {
  const SystemModel::Variable& variable = model.variables[axis];
  std::vector<Interval> sides;
  for (const auto* boxes : {&model.avoid, &model.reach}) {
    for (const StateBox& box : *boxes) sides.push_back(box[axis]);
  }
  // A variable that stays on a box's upper face stays in line with the box, so its cell must be
  // too.
  if (variable.stays) {
    for (Interval& side : sides) side.high = std::nextafter(side.high, variable.range.high);
  }
  return sides;
}

std::vector<double> Borders(const SystemModel& model, int axis) {
  const Interval range = model.variables[axis].range;
  std::vector<double> borders = {range.low, range.high};
  for (const Interval side : SidesAlong(model, axis)) {
    borders.insert(borders.end(), {side.low, side.high});
  }
  std::ranges::sort(borders);
  borders.erase(std::ranges::unique(borders).begin(), borders.end());
  return borders;
}

int CountBetween(std::span<const double> borders, std::size_t stretch, int wanted) {
  const double share =
      (borders[stretch + 1] - borders[stretch]) / (borders.back() - borders.front());
  return std::max(1, static_cast<int>(std::lround(share * wanted)));
}

}  // namespace

SystemState MiddleOf(const StateBox& box) {
  SystemState middle;
  std::ranges::transform(box, middle.begin(), &Interval::middle);
  return middle;
}

CellCounts FirstCounts(const SystemModel& model) {
  CellCounts counts{};
  std::ranges::transform(model.variables, counts.begin(), &SystemModel::Variable::cells);
  return counts;
}

double CountAlong(const SystemModel& model, int axis, int wanted) {
  const std::vector<double> borders = Borders(model, axis);
  double count = 0;
  for (std::size_t i = 0; i + 1 < borders.size(); ++i) count += CountBetween(borders, i, wanted);
  return count;
}

double CountCells(const SystemModel& model, const CellCounts& wanted) {
  double count = 1;
  for (int axis = 0; axis < model.size(); ++axis) count *= CountAlong(model, axis, wanted[axis]);
  return count;
}

Grid::Grid(const SystemModel& model, const CellCounts& wanted) {
  std::vector<std::vector<double>> edges(model.size());
  for (int i = 0; i < model.size(); ++i) {
    const std::vector<double> borders = Borders(model, i);
    for (int stretch = 0; stretch + 1 < borders.size(); ++stretch) {
      const double low = borders[stretch];
      const double high = borders[stretch + 1];
      const int cells = CountBetween(borders, stretch, wanted[i]);
      for (int k = 0; k < cells; ++k) edges[i].push_back(low + (high - low) * k / cells);
    }
    edges[i].push_back(borders.back());
  }
  SetEdges(model, std::move(edges));
}

std::optional<Grid> Grid::WithEdges(const SystemModel& model,
                                    std::vector<std::vector<double>> edges) {
  if (std::ssize(edges) != model.size()) return std::nullopt;
  double cells = 1;
  for (int i = 0; i < model.size(); ++i) {
    const std::vector<double> borders = Borders(model, i);
    const auto in_range = [&](double edge) { return model.variables[i].range.Contains(edge); };
    if (!std::ranges::all_of(edges[i], in_range) || !std::ranges::is_sorted(edges[i]) ||
        !std::ranges::includes(edges[i], borders)) {
      return std::nullopt;
    }
    cells *= static_cast<double>(edges[i].size() - 1);
  }
  if (cells > kMaxCells) return std::nullopt;
  Grid grid;
  grid.SetEdges(model, std::move(edges));
  return grid;
}

void Grid::SetEdges(const SystemModel& model, std::vector<std::vector<double>> edges) {
  axes_.resize(model.size());
  for (std::size_t box = 0; box < model.avoid.size(); ++box) avoided_.set(box);
  for (int i = size() - 1; i >= 0; --i) {
    Axis& axis = axes_[i];
    axis.edges = std::move(edges[i]);
    const std::vector<double> borders = Borders(model, i);
    const std::vector<Interval> sides = SidesAlong(model, i);
    axis.borders.push_back(0);
    for (int stretch = 0; stretch + 1 < borders.size(); ++stretch) {
      const double low = borders[stretch];
      const double high = borders[stretch + 1];
      const auto end = std::ranges::upper_bound(axis.edges, high) - 1;
      axis.borders.push_back(static_cast<int>(end - axis.edges.begin()));
      axis.stretches.resize(axis.borders.back(), stretch);
      BoxSet& boxes = axis.boxes.emplace_back();
      for (std::size_t box = 0; box < sides.size(); ++box) {
        boxes[box] = sides[box].low <= low && high <= sides[box].high;
      }
    }
    axis.stride = cell_count_;
    cell_count_ *= count(i);
  }
}

CellPosition Grid::PositionOf(int cell) const {
  CellPosition position{};
  for (int axis = 0; axis < size(); ++axis) {
    position[axis] = cell / stride(axis);
    cell %= stride(axis);
  }
  return position;
}

StateBox Grid::BoxOf(const CellPosition& position) const {
  StateBox box;
  for (int axis = 0; axis < size(); ++axis) {
    box[axis] = {edges(axis)[position[axis]], edges(axis)[position[axis] + 1]};
  }
  return box;
}

double Grid::ShareOfVolume(const CellPosition& position) const {
  const StateBox box = BoxOf(position);
  double share = 1;
  for (int axis = 0; axis < size(); ++axis) {
    share *= box[axis].width() / (edges(axis).back() - edges(axis).front());
  }
  return share;
}

Place Grid::PlaceOf(const CellPosition& position) const {
  BoxSet boxes = ~BoxSet();
  for (int i = 0; i < size(); ++i) boxes &= axes_[i].boxes[axes_[i].stretches[position[i]]];
  if (boxes.none()) return Place::kOpen;
  return (boxes & avoided_).any() ? Place::kAvoid : Place::kReach;
}

int Grid::Locate(const SystemState& state) const {
  int cell = 0;
  for (int axis = 0; axis < size(); ++axis) {
    const auto inner = edges(axis).subspan(1, count(axis) - 1);
    cell += stride(axis) * (std::ranges::upper_bound(inner, state[axis]) - inner.begin());
  }
  return cell;
}

std::size_t Grid::bytes() const {
  std::size_t bytes = 0;
  for (const Axis& axis : axes_) {
    bytes +=
        axis.edges.size() * (sizeof(double) + sizeof(int)) + axis.boxes.size() * sizeof(BoxSet);
  }
  return bytes;
}

}  // namespace fettle::abstraction
