#include "core/abstraction/convolution/knots.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "core/abstraction/convolution/chunks.h"

namespace fettle::abstraction {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::size_t kKnotsPerChunk = 1 << 14;

// Noise smooths the value over a cell only if it is about as wide.
bool JumpsAnywhere(const SystemModel::Variable& variable, int wanted) {
  return variable.sd.values.low < 0.5 * variable.range.width() / wanted;
}

}  // namespace

double Knots::CountAlong(const SystemModel& model, int axis, int wanted) {
  const double cells = abstraction::CountAlong(model, axis, wanted);
  const bool jumps = JumpsAnywhere(model.variables[axis], wanted);
  return 2 + cells + (jumps ? cells : abstraction::CountAlong(model, axis, 1));
}

double Knots::Count(const SystemModel& model, const CellCounts& wanted) {
  double count = 1;
  for (int axis = 0; axis < model.size(); ++axis) count *= CountAlong(model, axis, wanted[axis]);
  return count;
}

Knots::Knots(const SystemModel& model, const Grid& grid, const CellCounts& wanted)
    : model_(model), grid_(grid), axes_(model.size()) {
  for (int i = model.size() - 1; i >= 0; --i) {
    Axis& axis = axes_[i];
    const std::span<const double> edges = grid.edges(i);
    const bool jumps = JumpsAnywhere(model.variables[i], wanted[i]);
    const auto add = [&](double position, int cell) {
      axis.positions.push_back(position);
      axis.cells.push_back(cell);
    };
    add(std::nextafter(edges.front(), -kInfinity), -1);
    for (int cell = 0; cell < grid.count(i); ++cell) {
      if (jumps || std::ranges::binary_search(grid.borders(i), cell)) add(edges[cell], cell);
      axis.firsts.push_back(static_cast<int>(axis.positions.size()) - 1);
      add(edges[cell + 1], cell);
    }
    add(std::nextafter(edges.back(), kInfinity), -1);
    axis.stride = count_;
    count_ *= axis.positions.size();
  }
  for (const Axis& axis : axes_) {
    for (std::size_t c = 0, known = corner_offsets_.size(); c < known; ++c) {
      corner_offsets_.push_back(corner_offsets_[c] + axis.stride);
    }
  }
}

bool Knots::FindPlaces(Budget& budget) {
  return GrowTo(count_, places_, budget) &&
         ForEachChunk(count_, kKnotsPerChunk, budget, [&](std::size_t first, std::size_t last) {
           for (std::size_t knot = first; knot < last; ++knot) {
             const CellPosition cell = CellOf(knot);
             places_[knot] = std::ranges::min(cell) < 0 ? Place::kOutside : grid_.PlaceOf(cell);
           }
         });
}

SystemState Knots::Near(std::size_t knot) const { return MiddleOf(grid_.BoxOf(CellOf(knot))); }

bool Knots::Reset(double sign, double open_value, Surface& surface, Budget& budget) const {
  std::array<double, 4> values;
  for (const Place place : {Place::kOpen, Place::kReach, Place::kAvoid, Place::kOutside}) {
    values[static_cast<int>(place)] =
        place == Place::kOpen ? open_value : sign * model_.FinalCost(place);
  }
  return GrowTo(count_, surface, budget) &&
         ForEachChunk(count_, 8 * kKnotsPerChunk, budget, [&](std::size_t first, std::size_t last) {
           for (std::size_t k = first; k < last; ++k) {
             surface[k] = values[static_cast<int>(places_[k])];
           }
         });
}

void Knots::Lower(const CellPosition& position, const Corners& values, Surface& surface) const {
  std::size_t first = 0;
  for (std::size_t i = 0; i < axes_.size(); ++i) first += axes_[i].stride * FirstOf(i, position[i]);
  for (std::size_t c = 0; c < corner_offsets_.size(); ++c) {
    const std::atomic_ref<double> knot(surface[first + corner_offsets_[c]]);
    double known = knot.load(std::memory_order_relaxed);
    while (values[c] < known &&
           !knot.compare_exchange_weak(known, values[c], std::memory_order_relaxed)) {
    }
  }
}

CellPosition Knots::CellOf(std::size_t knot) const {
  CellPosition cell{};
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    cell[i] = axes_[i].cells[knot / axes_[i].stride];
    knot %= axes_[i].stride;
  }
  return cell;
}

}  // namespace fettle::abstraction
