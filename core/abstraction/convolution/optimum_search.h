// What no control can beat from a cell: best-first branch and bound over the control set.
//
// Each piece gives a plane. The least of those planes is concave, so the interpolant of its values
// at the cell's corners lies below it. That holds wherever the search stops.

#pragma once

#include <deque>
#include <vector>

#include "core/abstraction/convolution/cell_view.h"

namespace fettle::abstraction {

// Each thread needs its own. The view must outlive it.
class OptimumSearch {
 public:
  OptimumSearch(CellView& view, Budget& budget) : view_(view), budget_(budget) {}

  // Begins on the view's cell with a good control, and returns its bound at the centre.
  double Begin(const Piece& control);

  // Splits pieces until none may beat a tried control by more than `tolerance` at any corner.
  void Run(double tolerance, int most_splits);

  const Corners& corners() const { return corners_; }
  double least() const { return least_; }

  // The best control tried, if it is not the first. Valid until the next `Begin`.
  const Piece* better_control() const { return better_; }

 private:
  struct Open {
    bool operator<(const Open& other) const { return lead < other.lead; }

    double lead;  // By how much it may beat the tried controls, when that was last worked out.
    const Piece* piece;
    StepBound bound;
  };

  void Note(const Piece& control, const StepBound& bound);
  void Try(const Piece& control);
  void Consider(const Piece& piece, double tolerance);
  bool Settle(Open& open, double tolerance);

  CellView& view_;
  Budget& budget_;
  int variables_ = view_.context().model.size();
  Corners tried_;  // The least bounds of single controls.
  double best_centre_ = 0;
  const Piece* better_ = nullptr;
  JointBox first_;
  const JointBox* last_tried_ = nullptr;
  StepBound first_bound_;
  Corners corners_;
  double least_ = 0;
  std::vector<Open> heap_;
  std::deque<Family> spares_;
};

}  // namespace fettle::abstraction
