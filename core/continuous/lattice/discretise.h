// A continuous POMDP's lattice as a discrete model of its own, for other tools.

#pragma once

#include "absl/status/statusor.h"
#include "core/continuous/lattice/lattice.h"
#include "core/discrete/model.h"

namespace fettle {

// A state is a node, numbered as in the grid. Where failure announces itself, the nodes that can
// have failed follow once more, as failed. A failure's cost is part of the move that leads to it,
// even of a horizon's last.
DiscreteModel Discretise(const Lattice& lattice);

// The same for the lattice with which a solve would start in earnest. Refuses a model that no
// lattice suits, or whose tables would need more than `most_bytes`.
absl::StatusOr<DiscreteModel> Discretise(const ContinuousModel& model, std::size_t most_bytes);

}  // namespace fettle
