// The states and moves of a stochastic system, by the API's names.

#pragma once

#include <string>
#include <vector>

#include "core/abstraction/model.h"
#include "server/kinds/happening.h"

namespace fettle::server {

// What queries and a `StateTracker` need. Immutable, and must not outlive the model.
class SystemStates {
 public:
  using State = SystemState;
  static constexpr char kKind[] = "a stochastic system";
  static constexpr PartsTaken kTaken = {.controls = true, .state = true, .point = true};

  explicit SystemStates(const SystemModel& model);

  absl::StatusOr<State> Of(const v1::Belief& belief) const;
  void Write(const State& state, v1::Belief& belief) const;
  void Summarise(const State& state, v1::UpdatedBelief& summary) const;

  // Refuses an action, and a control that the model does not have.
  absl::Status CheckMove(const Happening& happening) const;

  // Whether a variable is far out in the tail of its move. Never, unless every control is given.
  bool RulesOut(const State& from, const Happening& move, const State& to) const;

 private:
  absl::StatusOr<State> StateIn(const std::string& text) const;
  absl::StatusOr<State> StateAt(const v1::Point& point) const;

  const SystemModel& model_;
  std::vector<std::string> names_;
  std::vector<std::string> controls_;
};

}  // namespace fettle::server
