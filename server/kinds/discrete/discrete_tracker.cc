#include "server/kinds/discrete/discrete_tracker.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "core/base/errors.h"
#include "server/kinds/happening.h"

namespace fettle::server {
namespace {

// A state that is reported, and had less chance than this, is a surprise.
constexpr double kRareState = 1e-5;

class DiscreteTracker final : public Tracker {
 public:
  DiscreteTracker(const DiscreteBeliefs& beliefs, DiscreteBelief belief)
      : beliefs_(beliefs), model_(beliefs.model()), belief_(std::move(belief)) {}

  absl::StatusOr<bool> Apply(const Happening& happening) override {
    FETTLE_ASSIGN_OR_RETURN(Step step, Read(happening));
    const bool fails = happening.failed || (step.state && model_.FailedIn(*step.state));
    if (fails && step.action && step.action != model_.idle && !CanFail(*step.action)) {
      return FailureAfterRepair(happening.action);
    }
    surprise_ = false;
    const bool moved = step.action && Move(*step.action);
    // A failure is announced once, so silence is news only after a move that could have ended one.
    if (model_.forced_action && !moved && !happening.failed) step.observed.reset();
    if (step.state) {
      Reveal(*step.state);
      step.observed.reset();
    }
    if (step.results.empty() && (moved || step.observed)) step.results.emplace_back();
    for (DiscreteNews& news : step.results) {
      news.observed = step.observed;
      DiscreteUpdate update = TakeIn(model_, belief_, moved ? step.action : std::nullopt, news);
      belief_ = std::move(update.belief);
      surprise_ |= update.surprise;
    }
    return surprise_;
  }

  void Write(v1::Belief& belief) const override { beliefs_.ToProto(belief_, belief); }

  void Summarise(v1::UpdatedBelief& summary) const override { beliefs_.ToProto(belief_, summary); }

 private:
  struct Step {
    std::optional<int> action;
    std::optional<int> observed;
    std::optional<int> state;
    std::vector<DiscreteNews> results;
  };

  absl::StatusOr<Step> Read(const Happening& happening) const {
    FETTLE_RETURN_IF_ERROR(
        RefuseUnused(happening, "a discrete POMDP", {.observed = true, .state = true}));
    std::optional<int> action = model_.idle;
    if (!happening.action.empty() && !IsNeedlessOrder(happening.action, beliefs_.action_names())) {
      FETTLE_ASSIGN_OR_RETURN(action, beliefs_.ActionOf(happening.action));
    }
    if (happening.moves && !action) return NoIdleAction();
    Step step = {.action = happening.moves ? action : std::nullopt};
    FETTLE_ASSIGN_OR_RETURN(step.observed,
                            beliefs_.ObservedOf(happening.failed, happening.observed));
    for (const Sighting& sighting : happening.readings) {
      const absl::StatusOr<DiscreteNews> news = beliefs_.ResultOf(sighting, action);
      if (!news.ok()) return WithinReading(step.results.size(), news.status());
      step.results.push_back(*news);
    }
    if (happening.state.empty()) return step;

    const absl::StatusOr<int> state = beliefs_.StateOf(happening.state);
    FETTLE_RETURN_IF_ERROR(WithinField("state", state.status()));
    const bool stated = step.observed && (happening.failed || !model_.forced_action);
    if (stated && model_.ObservedIn(*state) != *step.observed) {
      return FieldError("state", happening.failed ? "is not one in which the asset has failed"
                                                  : "disagrees with the observed variables");
    }
    step.state = *state;
    return step;
  }

  bool Allows(int state, int action) const { return !model_.actions[action].to[state].empty(); }

  // What was done may be what the model forbids, and is on record all the same. It is then taken to
  // have had no effect: the row is that of the idle action. Empty: the state stays as it is.
  std::span<const Chance> RowOf(int state, int action) const {
    const bool idles = !Allows(state, action) && model_.idle && !model_.FailedIn(state);
    return model_.actions[idles ? *model_.idle : action].to[state];
  }

  bool CanFail(int action) const {
    const auto failed = [&](const Chance& next) {
      return next.weight > 0 && model_.FailedIn(next.index);
    };
    for (int state = 0; state < model_.states; ++state) {
      if (std::ranges::any_of(RowOf(state, action), failed)) return true;
    }
    return false;
  }

  // Returns false for an asset that has failed, and that the action leaves as it is.
  bool Move(int action) {
    ++belief_.step;
    belief_.counters = model_.rules.AfterMove(belief_.counters, action);
    const auto allows = [&](const Chance& chance) { return Allows(chance.index, action); };
    if (std::ranges::all_of(belief_.chances, allows)) {
      belief_.chances = Predict(model_, belief_.chances, action);
      return true;
    }
    const bool failed = model_.FailedIn(belief_.chances.front().index);
    surprise_ = !failed || action != model_.idle;
    if (failed && std::ranges::none_of(belief_.chances, allows)) return false;

    std::map<int, double> moved;
    for (const Chance& from : std::exchange(belief_.chances, {})) {
      const std::span<const Chance> row = RowOf(from.index, action);
      if (row.empty()) moved[from.index] += from.weight;
      for (const Chance& next : row) moved[next.index] += from.weight * next.weight;
    }
    for (const auto& [state, chance] : moved) {
      if (chance > 0) belief_.chances.push_back({state, chance});
    }
    return true;
  }

  void Reveal(int state) {
    const auto found = std::ranges::find(belief_.chances, state, &Chance::index);
    surprise_ |= found == belief_.chances.end() || found->weight < kRareState;
    belief_.chances = {{state, 1}};
  }

  const DiscreteBeliefs& beliefs_;
  const DiscreteModel& model_;
  DiscreteBelief belief_;
  bool surprise_ = false;  // Of the happening at hand.
};

}  // namespace

std::unique_ptr<Tracker> NewTracker(const DiscreteBeliefs& beliefs, DiscreteBelief belief) {
  return std::make_unique<DiscreteTracker>(beliefs, std::move(belief));
}

}  // namespace fettle::server
