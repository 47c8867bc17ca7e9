#include "core/abstraction/convolution/knots.h"

#include <cmath>
#include <utility>

#include "core/abstraction/convolution/chunks.h"
#include "core/base/numbers.h"

namespace fettle::abstraction {

double Knots::CountAlong(const SystemModel& model, int axis, int wanted) {
  return 2 + 2 * abstraction::CountAlong(model, axis, wanted);
}

double Knots::Count(const SystemModel& model, const CellCounts& wanted) {
  double count = 1;
  for (int axis = 0; axis < model.size(); ++axis) count *= CountAlong(model, axis, wanted[axis]);
  return count;
}

Knots::Knots(const SystemModel& model, const Grid& grid)
    : model_(model), grid_(grid), positions_(model.size()) {
  for (int i = model.size() - 1; i >= 0; --i) {
    std::vector<double>& positions = positions_[i];
    for (const double edge : grid.edges(i)) positions.insert(positions.end(), 2, edge);
    // The ends of the range belong to it.
    positions.front() = std::nextafter(positions.front(), -kInfinity);
    positions.back() = std::nextafter(positions.back(), kInfinity);
    strides_[i] = std::exchange(count_, count_ * positions.size());
  }
  for (int i = 0; i < model.size(); ++i) {
    for (int c = 0; c < 1 << i; ++c) corner_offsets_.push_back(corner_offsets_[c] + strides_[i]);
  }
}

bool Knots::Fill(double sign, const std::function<double(const CellPosition&)>& open_cost,
                 Surface& surface, Budget& budget) const {
  constexpr std::size_t kCellsPerChunk = 2048;
  const auto fill = [&](std::size_t first, std::size_t last) {
    for (std::size_t cell = first; cell < last; ++cell) {
      const CellPosition position = grid_.PositionOf(static_cast<int>(cell));
      const Place place = grid_.PlaceOf(position);
      Corners corners;
      corners.fill(sign * (place == Place::kOpen ? open_cost(position) : model_.FinalCost(place)));
      Set(position, corners, surface);
    }
  };
  surface.clear();
  return GrowTo(count_, surface, budget, sign * model_.FinalCost(Place::kOutside)) &&
         ForEachChunk(grid_.cell_count(), kCellsPerChunk, budget, fill);
}

void Knots::Set(const CellPosition& position, const Corners& values, Surface& surface) const {
  std::size_t first = 0;
  for (int i = 0; i < model_.size(); ++i) first += strides_[i] * FirstOf(position[i]);
  for (std::size_t c = 0; c < corner_offsets_.size(); ++c) {
    surface[first + corner_offsets_[c]] = values[c];
  }
}

}  // namespace fettle::abstraction
