// Finds what a planner always knows about the state, though the model may not say so.
//
// An age that every action changes in a known way is one such thing, and a position that every
// observation names is another. The states that one belief can mix form an atom. Beliefs and
// alpha-vectors need span only an atom, which is often a small share of the states.

#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "core/discrete/model.h"

namespace fettle {

// From a belief within an atom, every choice and outcome leads to a belief within an atom, and the
// start lies within atoms once `DiscreteModel::observed` is known. A part is one atom, or several
// where they are too small or too many to keep apart. Some action is allowed throughout each part.
struct Partition {
  std::vector<int> atom_of;  // By state, like the next two.
  std::vector<int> part_of;
  std::vector<int> place_in_part;
  std::vector<std::vector<int>> members;  // By part, in order.
};

enum class Atoms {
  kFinest,
  // By `DiscreteModel::observed` alone, where that leaves an action for each. Then every belief
  // that is sure of it has a guarantee, even one that no policy leads to.
  kAsDeclared,
};

// Refuses a model with an atom in which no one action is allowed throughout.
absl::StatusOr<Partition> FindPartition(const DiscreteModel& model, Atoms wanted = Atoms::kFinest);

}  // namespace fettle
