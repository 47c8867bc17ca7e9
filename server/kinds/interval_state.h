// The states and moves of an interval MDP, by the API's names.

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/imdp/model.h"
#include "server/kinds/happening.h"

namespace fettle::server {

absl::StatusOr<StateIndex> StateOf(const IntervalModel& model, const v1::Belief& belief);

// What a `StateTracker` needs. Immutable, and must not outlive the model.
class IntervalStates {
 public:
  using State = StateIndex;
  static constexpr char kKind[] = "an interval MDP";
  static constexpr PartsTaken kTaken = {.controls = true, .state = true};

  explicit IntervalStates(const IntervalModel& model);

  const std::vector<std::string>& controls() const { return controls_; }

  absl::StatusOr<State> Of(const v1::Belief& belief) const { return StateOf(model_, belief); }
  void Write(State state, v1::Belief& belief) const;
  void Summarise(State state, v1::UpdatedBelief& summary) const;

  // Refuses an action or a control that the model has nowhere.
  absl::Status CheckMove(const Happening& happening) const;

  // Whether the model says that this move cannot lead there.
  bool RulesOut(State from, const Happening& move, State to) const;

 private:
  const IntervalModel& model_;
  std::vector<std::string> actions_;   // The names, or the numbers of choices that have none.
  std::vector<std::string> controls_;  // The actions' own included.
};

}  // namespace fettle::server
