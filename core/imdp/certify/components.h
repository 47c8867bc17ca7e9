// Strongly connected components, and end components, of part of a model.

#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/imdp/certify/attractor.h"
#include "core/imdp/rows.h"

namespace fettle {

// Sets of states, end to end.
struct Components {
  int count() const { return static_cast<int>(starts.size()) - 1; }
  std::span<const StateIndex> operator[](int index) const {
    return {states.data() + starts[index], states.data() + starts[index + 1]};
  }

  std::vector<StateIndex> states;
  std::vector<int> starts = {0};
};

// Each search takes time for the states that it is given, not for the whole model. If the budget
// runs out, its result means nothing.
class ComponentFinder {
 public:
  ComponentFinder(const RowTable& rows, Attractor& attractor);

  // The components of the graph on `states`, each after those that it leads to and each ascending.
  using Successors = std::function<std::span<const StateIndex>(StateIndex)>;
  Components Strong(std::span<const StateIndex> states, const Successors& successors);

  // The greatest sets within `states` in which a run can go on for ever and visit every state.
  // `append_stays` appends the successors of the state's options that keep to its set, which it
  // tells by `Together`.
  using AppendStays = std::function<void(StateIndex, std::vector<StateIndex>&)>;
  Components Ends(std::span<const StateIndex> states, const AppendStays& append_stays);

  // During `Ends`, and after it for its result: whether `other` is in the same set as `state`.
  bool Together(StateIndex state, StateIndex other) const { return sets_[state] == sets_[other]; }

 private:
  Attractor& attractor_;
  std::vector<int> orders_;  // Of visit. Greater than any order, outside a search.
  std::vector<int> sets_;
  int last_set_ = 0;
  std::vector<int> positions_;
};

}  // namespace fettle
