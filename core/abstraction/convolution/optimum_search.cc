#include "core/abstraction/convolution/optimum_search.h"

#include <algorithm>

#include "core/base/numbers.h"

namespace fettle::abstraction {
namespace {

// A piece may read this many times the nodes that a single control does.
constexpr int kNodesPerPiece = 3;
constexpr int kSplitsPerCheck = 8;

}  // namespace

double OptimumSearch::Begin(const Piece& control) {
  tried_.fill(kInfinity);
  corners_.fill(kInfinity);
  least_ = best_centre_ = kInfinity;
  first_ = control.box;
  first_bound_ = view_.Bound(kOptimum, control);
  Note(control, first_bound_);
  better_ = nullptr;
  last_tried_ = &first_;
  return best_centre_;
}

void OptimumSearch::Run(double tolerance, int most_splits) {
  ControlTree& tree = view_.context().tree;
  heap_.clear();
  for (const Piece& root : tree.roots()) Consider(root, tolerance);
  std::size_t spares_used = 0;
  for (int splits = 0; !heap_.empty();) {
    std::pop_heap(heap_.begin(), heap_.end());
    Open open = heap_.back();
    heap_.pop_back();
    if (Settle(open, splits < most_splits ? tolerance : kInfinity)) continue;
    if (++splits % kSplitsPerCheck == 0 && budget_.Spent()) most_splits = 0;
    if (spares_used == spares_.size()) spares_.emplace_back();
    const Family& family = tree.Split(*open.piece, spares_[spares_used]);
    spares_used += &family == &spares_[spares_used];
    Try(family.sample);
    for (const Piece& half : family.halves) Consider(half, tolerance);
  }
}

void OptimumSearch::Note(const Piece& control, const StepBound& bound) {
  const Corners corners = bound.best().AtCorners(variables_);
  for (int c = 0; c < 1 << variables_; ++c) tried_[c] = std::min(tried_[c], corners[c]);
  last_tried_ = &control.box;
  if (bound.best().centre < best_centre_) {
    best_centre_ = bound.best().centre;
    better_ = &control;
  }
}

void OptimumSearch::Try(const Piece& control) {
  const ControlTree& tree = view_.context().tree;
  if (tree.Same(control.box, first_) || tree.Same(control.box, *last_tried_)) return;
  Note(control, view_.Bound(kOptimum, control));
}

void OptimumSearch::Consider(const Piece& piece, double tolerance) {
  Open open = {0, &piece, first_bound_};
  if (!piece.is_point) {
    const int nodes = std::min(kNodesPerPiece * first_bound_.nodes, Table::kMostNodesRead);
    open.bound = view_.Bound(kOptimum, piece, nodes);
  } else if (!view_.context().tree.Same(piece.box, first_)) {
    open.bound = view_.Bound(kOptimum, piece);
    Note(piece, open.bound);
  }
  if (Settle(open, piece.is_point ? kInfinity : tolerance)) return;
  heap_.push_back(open);
  std::push_heap(heap_.begin(), heap_.end());
}

// Takes the piece into the result if its lead is within the tolerance, by the plane that has less.
bool OptimumSearch::Settle(Open& open, double tolerance) {
  const std::array planes = {open.bound.tilted.AtCorners(variables_),
                             open.bound.level.AtCorners(variables_)};
  std::array leads = {-kInfinity, -kInfinity};
  for (int c = 0; c < 1 << variables_; ++c) {
    for (int p = 0; p < 2; ++p) leads[p] = std::max(leads[p], tried_[c] - planes[p][c]);
  }
  open.lead = std::min(leads[0], leads[1]);
  if (open.lead > tolerance) return false;
  const Corners& chosen = planes[leads[0] < leads[1] ? 0 : 1];
  for (int c = 0; c < 1 << variables_; ++c) corners_[c] = std::min(corners_[c], chosen[c]);
  least_ = std::min(least_, open.bound.least);
  return true;
}

}  // namespace fettle::abstraction
