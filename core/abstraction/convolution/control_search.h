// The control of a cell: a local search for the best guarantee, from the guesses that it is given.
// No bound rests on how good that control is.

#pragma once

#include <array>
#include <span>

#include "core/abstraction/convolution/cell_view.h"

namespace fettle::abstraction {

// Each thread needs its own. The view must outlive it.
class ControlSearch {
 public:
  explicit ControlSearch(CellView& view) : view_(view) {}

  // Begins on the view's cell.
  void Begin(std::span<const double> control);

  // Each keeps the control if it gains more than `margin`, and returns what it would gain.
  double Try(std::span<const double> control, double margin);
  double Try(const JointBox& point, double margin);

  // Moves one control at a time, until less than about `tolerance` is left to gain. `steps` are
  // shares of the controls' ranges, and are left as a good start for the cell's next search.
  void Descend(double tolerance, std::span<float> steps);

  const Piece& control() const { return pieces_[best_]; }
  const StepBound& bound() const { return bound_; }

  // The guarantee at the cell's centre, as a cost.
  double cost() const { return -bound_.best().centre; }

 private:
  double TryValue(int control, double value, double tolerance);
  void Slide(int control, double tolerance, float& step);
  void Hop(int control, double tolerance);

  CellView& view_;
  const SystemModel& model_ = view_.context().model;
  std::array<Piece, 2> pieces_;
  int best_ = 0;
  StepBound bound_;
};

}  // namespace fettle::abstraction
