// The beliefs that a policy leads to, worked out when they are first reached and then remembered.
// Maintenance keeps returning to a few of them, so most steps of a simulation are one look-up.

#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/random.h"
#include "core/discrete/policy.h"
#include "core/rules/schedule.h"

namespace fettle {

// For one thread at a time. What it remembers changes no result.
class BeliefCache {
 public:
  struct Node {
    DiscreteBelief belief;  // Its step is the first that the schedule takes for the same.
    DiscretePolicy::Step choice;
    double cost = 0;  // Of that choice, as expected under the belief.
    std::vector<Chance> predicted;
    bool absorbing = false;  // It surely leads to itself.
  };

  // Past `memory_bytes` it forgets everything and starts again.
  BeliefCache(const DiscretePolicy& policy, std::size_t memory_bytes)
      : policy_(policy),
        model_(policy.model()),
        schedule_(model_.rules, model_.horizon),
        memory_bytes_(memory_bytes) {}

  // Each draws what is seen, and gives the belief that follows. That lasts until the next call.
  const Node& Start(Random& random);
  const Node& Next(const Node& from, Random& random);

 private:
  using Edge = std::tuple<const Node*, int, int>;  // From where, what is observed, and the result.

  const Node& Follow(const Edge& edge);
  const Node& Add(DiscreteBelief belief, std::size_t hash);

  const DiscretePolicy& policy_;
  const DiscreteModel& model_;
  Schedule schedule_;
  std::size_t memory_bytes_;
  std::size_t bytes_ = 0;
  std::deque<Node> nodes_;
  absl::flat_hash_map<std::size_t, const Node*> by_hash_;
  absl::flat_hash_map<Edge, const Node*> edges_;
};

}  // namespace fettle
