#include "core/imdp/controls/pivots.h"

#include <algorithm>

namespace fettle::controls {

// Dense rows share their successors, so the last row's order often holds.
void Pivots::Sort(std::span<const double> values, double sign) {
  if (sorted_.size() != values.size()) {
    sorted_.resize(values.size());
    for (int i = 0; i < values.size(); ++i) sorted_[i].position = i;
  }
  for (Successor& successor : sorted_) successor.value = sign * values[successor.position];
  if (!std::ranges::is_sorted(sorted_)) std::ranges::sort(sorted_);
}

// Neighbouring pivots differ by a running sum of bounds. The successors above a pivot and those
// below are summed apart, each from its own end, so that no large value has to cancel.
Envelope Pivots::Build(const ControlledRow& row, std::span<const double> values,
                       const ControlBackupOptions& options) {
  const FunctionList& bounds = row.bounds();
  bounds.Prefetch();
  Sort(values, options.maximise ? 1 : -1);
  const int width = bounds.width();
  const int side_above = options.nature_helps ? 1 : 0;
  const int size = sorted_.size();
  if (table_.size() < size * width) table_.resize(size * width);

  // From the bottom up, leaving in each pivot's place what is lost to those below it.
  double* pivot = table_.data();
  std::fill_n(pivot, width, 0.0);
  if (options.pay_control_cost) row.controls().cost().AddTo(0, -1, pivot);
  mass_.assign(width, 0);
  for (int i = 0; i + 1 < size; ++i) {
    bounds.AddTo(2 * sorted_[i].position + 1 - side_above, 1, mass_.data());
    const double gap = sorted_[i + 1].value - sorted_[i].value;
    if (gap == 0) continue;
    for (int k = 0; k < width; ++k) pivot[width + k] = pivot[k] - gap * mass_[k];
    pivot += width;
  }
  const int count = 1 + (pivot - table_.data()) / width;

  // From the top down, adding its own value and what is gained from those above it.
  pivot[0] += sorted_.back().value;
  mass_.assign(width, 0);
  above_.assign(width, 0);
  for (int i = size - 1; i > 0; --i) {
    bounds.AddTo(2 * sorted_[i].position + side_above, 1, mass_.data());
    const double gap = sorted_[i].value - sorted_[i - 1].value;
    if (gap == 0) continue;
    pivot -= width;
    for (int k = 0; k < width; ++k) pivot[k] += above_[k] += gap * mass_[k];
    pivot[0] += sorted_[i - 1].value;
  }

  Curvature curvature = (count == 1 ? 0 : options.nature_helps ? -1 : 1) * row.curvature();
  if (options.pay_control_cost) curvature = curvature + -1 * row.controls().cost_curvature();
  return {table_.data(), count, width, bounds.terms(), curvature, options.nature_helps};
}

}  // namespace fettle::controls
