// The cells and the actions of a stored abstraction, chosen before any row is made.

#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "core/abstraction/grid.h"
#include "core/abstraction/intervals/abstract.h"

namespace fettle::abstraction {

// A part of the controls: an interval of each.
using Piece = std::vector<Interval>;

struct Layout {
  // What a table of so many transitions takes, with the copies that storing it needs.
  double Bytes(double transitions) const;

  // INVALID_ARGUMENT, with the size that it needs, if such a table is past a limit.
  absl::Status CheckSize(double transitions, std::size_t memory_bytes) const;

  Grid grid;
  int slope_count = 0;        // Of each bound: one for each control, or none if all are listed.
  std::vector<Piece> pieces;  // The actions. Together they cover all controls.
};

absl::StatusOr<Layout> ChooseLayout(const SystemModel& model, const AbstractOptions& options);

}  // namespace fettle::abstraction
