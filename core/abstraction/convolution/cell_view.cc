#include "core/abstraction/convolution/cell_view.h"

#include <algorithm>

namespace fettle::abstraction {
namespace {

// Relative to the cost's size, more than a bound's arithmetic loses. The table pays for its own.
constexpr double kRounding = 1e-14;

}  // namespace

Corners Plane::AtCorners(int variables) const {
  Corners corners;
  corners[0] = centre;
  for (int j = 0; j < variables; ++j) {
    for (int c = 0; c < 1 << j; ++c) {
      corners[c + (1 << j)] = corners[c] + rises[j];
      corners[c] -= rises[j];
    }
  }
  return corners;
}

void CellView::MoveTo(const CellPosition& position, const StateBox& box) {
  std::copy_n(box.begin(), context_.model.size(), box_.begin());
  context_.dynamics.EncloseStateTerms(box_, state_terms_);
  for (std::size_t a = 0; a < context_.lattice.size(); ++a) {
    const int i = context_.lattice[a].variable;
    window_.pinned[a] = context_.model.variables[i].stays ? Knots::FirstOf(position[i]) : -1;
  }
}

StepBound CellView::Bound(Side side, const Piece& piece, int wanted_nodes) {
  const int variables = context_.model.size();
  const int sides = variables + context_.model.control_count();
  const int axes = static_cast<int>(context_.lattice.size());
  for (int j = variables; j < sides; ++j) box_[j] = piece.box[j];
  context_.dynamics.Enclose(box_, state_terms_, piece.terms, forms_);
  for (int a = 0; a < axes; ++a) window_.sides[a] = forms_[a].range;
  const Floor floor = context_.tables[side].FloorOver(window_, wanted_nodes, side == kOptimum);

  const double sign = SignOf(side);
  const double discount = context_.model.discount;
  const AffineForm& cost = forms_[axes];
  const double rounding = kRounding * (std::abs(cost.centre) + cost.range.width());
  const double paid = sign * cost.centre - cost.error - rounding;
  double next = floor.base;
  for (int a = 0; a < axes; ++a) {
    next += floor.slopes[a] * (forms_[a].centre - forms_[a].range.middle()) -
            std::abs(floor.slopes[a]) * forms_[a].error;
  }
  StepBound bound = {{paid + discount * next},
                     {paid + discount * floor.least},
                     0,
                     floor.bend + 2 * cost.error,
                     floor.nodes};
  double fall = 0;
  for (int j = 0; j < sides; ++j) {
    double rise = 0;
    for (int a = 0; a < axes; ++a) rise += floor.slopes[a] * forms_[a].rises[j];
    rise = sign * cost.rises[j] + discount * rise;
    if (j < variables) {
      bound.tilted.rises[j] = rise;
      bound.level.rises[j] = sign * cost.rises[j];
      fall += std::abs(rise);
    } else {
      bound.tilted.centre -= std::abs(rise);
      bound.level.centre -= std::abs(cost.rises[j]);
    }
  }
  bound.least = std::max(bound.tilted.centre - fall,
                         (sign * cost.range).low - rounding + discount * floor.least);
  return bound;
}

}  // namespace fettle::abstraction
