// Follows an asset whose model is fully observed, so that its events carry the state.

#pragma once

#include <string_view>
#include <utility>

#include "core/base/errors.h"
#include "fettle/v1/policy.pb.h"
#include "server/kinds/happening.h"

namespace fettle::server {

// Refuses readings and a failure.
absl::Status RefuseHiddenNews(const Happening& happening, std::string_view kind);

// Refuses a number of steps that no asset can have made.
absl::Status CheckCounts(const v1::Belief& belief);

// For a query: a state that was seen some moves ago is no ground for advice.
void WarnIfOutOfDate(const v1::Belief& belief, v1::Answer& answer);

// `States` knows a kind's states: see `IntervalStates`. It must outlive the tracker.
template <typename States>
class StateTracker final : public Tracker {
 public:
  static absl::StatusOr<std::unique_ptr<Tracker>> From(const States& states,
                                                       const v1::Belief& belief) {
    FETTLE_RETURN_IF_ERROR(CheckCounts(belief));
    FETTLE_ASSIGN_OR_RETURN(const State state, states.Of(belief));
    return std::unique_ptr<Tracker>(new StateTracker(states, state, belief));
  }

  absl::StatusOr<bool> Apply(const Happening& happening) override {
    FETTLE_RETURN_IF_ERROR(RefuseHiddenNews(happening, States::kKind));
    FETTLE_RETURN_IF_ERROR(RefuseUnused(happening, States::kKind, States::kTaken));
    FETTLE_RETURN_IF_ERROR(states_.CheckMove(happening));
    const int moves = happening.moves ? 1 : 0;
    if (happening.state.empty() && happening.point == nullptr) {
      step_ += moves;
      unseen_steps_ += moves;
      return false;
    }
    v1::Belief reported;
    if (happening.point != nullptr) *reported.mutable_point() = *happening.point;
    if (happening.point == nullptr) reported.set_state(std::string(happening.state));
    FETTLE_ASSIGN_OR_RETURN(const State next, states_.Of(reported));
    const bool surprise =
        happening.moves && unseen_steps_ == 0 && states_.RulesOut(state_, happening, next);
    state_ = next;
    step_ += moves;
    unseen_steps_ = 0;
    return surprise;
  }

  void Write(v1::Belief& belief) const override {
    states_.Write(state_, belief);
    belief.set_step(step_);
    belief.set_unseen_steps(unseen_steps_);
  }

  void Summarise(v1::UpdatedBelief& summary) const override {
    Write(*summary.mutable_belief());
    if (unseen_steps_ == 0) states_.Summarise(state_, summary);
  }

 private:
  using State = typename States::State;

  StateTracker(const States& states, const State& state, const v1::Belief& belief)
      : states_(states),
        state_(state),
        step_(belief.step()),
        unseen_steps_(belief.unseen_steps()) {}

  const States& states_;
  State state_;
  int step_;
  int unseen_steps_;
};

}  // namespace fettle::server
