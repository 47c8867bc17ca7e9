// A way to solve a system on one grid. One refinement loop, policy and simulator serve them all.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/abstraction/policy.h"
#include "core/base/budget.h"

namespace fettle::abstraction {

struct Resolution {
  CellCounts cells{};       // As `Grid` takes them.
  std::vector<int> pieces;  // By control: the equal parts of its range. 1 for a listed one.
  double gap = 0.1;         // As in the options, but less in later rounds.
};

struct Round {
  const SystemModel& model;
  const Grid& grid;
  const Resolution& resolution;
  // The gap that would end the solve, as a difference of costs. 0 while a cost's size is unknown.
  double tolerance;
  const SystemPolicy& previous;  // The best so far, on another grid. It may know nothing.
  std::size_t other_bytes;       // What the job holds beside the method's `Bytes`.
};

struct RoundResult {
  Plan plan;
  std::int64_t backups = 0;
  // By control: about what share of the gap is due to the width of its pieces. Empty: they are to
  // shrink with the cells.
  std::vector<double> piece_shares;
  // By variable, in any unit: what the steps lose to the cells' width. Empty: that is to be judged
  // by how the bounds change from cell to cell.
  std::vector<double> cell_losses;
};

// Stateless and thread-safe.
class Method {
 public:
  virtual ~Method() = default;

  // The power of the cells' width with which the error of one step shrinks: 1 or 2.
  virtual int order() const = 0;

  // The most that a round holds, its plan included. Must be quick and allocate nothing large, even
  // for more than `kMaxCells`.
  virtual double Bytes(const SystemModel& model, const Resolution& resolution) const = 0;

  // The budget already holds `other_bytes` plus `Bytes`. If it runs out, the result is nothing, or
  // a whole plan whose bounds still hold.
  virtual absl::StatusOr<std::optional<RoundResult>> Solve(const Round& round,
                                                           Budget& budget) const = 0;
};

// The resolution of the model's file.
Resolution FirstResolution(const SystemModel& model);

}  // namespace fettle::abstraction
