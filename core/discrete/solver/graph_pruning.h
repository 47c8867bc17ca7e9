// Keeps a belief graph small. Every bound that it has reached stays as it is.

#pragma once

#include <cstddef>

#include "core/discrete/solver/belief_graph.h"

namespace fettle {

// Frees about `bytes`, or what can be spared, from what has lain longest without flow: the edges of
// such branches, all the branches of such nodes, and then the nodes that `start` no longer rests
// on.
void PruneGraph(BeliefGraph& graph, const Blend& start, std::size_t bytes);

}  // namespace fettle
