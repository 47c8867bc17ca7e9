#include "core/continuous/mixture/mixture_policy.h"

#include <algorithm>
#include <cmath>

#include "core/base/numbers.h"
#include "core/continuous/filter.h"
#include "core/continuous/moments.h"

namespace fettle::mixture {

class MixturePolicy::MixturePilot : public Pilot {
 public:
  explicit MixturePilot(const MixturePolicy& policy) : policy_(policy) {}

  Choice Choose(const Belief& belief) override {
    const Decision decision = policy_.Decide(belief, scratch_);
    belief_ = belief;
    chosen_ = decision.alpha;
    sequels_.clear();
    return {chosen_->action, chosen_->inspection,
            decision.value + ExpectedFailureCost(policy_.model(), belief)};
  }

  // The alpha-function that the policy will really choose after this news, at the true state.
  double GuessCostToGo(const Vector& next, bool failed, const Observation& seen) override {
    auto sequel = std::ranges::find_if(sequels_, [&](const Sequel& known) {
      return known.failed == failed && known.seen.reading == seen.reading &&
             known.seen.result == seen.result;
    });
    if (sequel == sequels_.end()) {
      const StepReport report = {chosen_->action, chosen_->inspection, seen, failed};
      const Belief after = UpdateBelief(policy_.model(), belief_, report).belief;
      sequel = sequels_.insert(sequel, {failed, seen, policy_.Decide(after, scratch_).alpha});
    }
    return policy_.parts_.main->ValueAt(*sequel->alpha, next, scratch_) +
           policy_.parts_.offsets[StepOf(policy_.model(), belief_.step + 1)];
  }

 private:
  struct Sequel {
    bool failed;
    Observation seen;
    const Alpha* alpha;
  };

  const MixturePolicy& policy_;
  ValueTable::Scratch scratch_;
  Belief belief_;
  const Alpha* chosen_ = nullptr;
  std::vector<Sequel> sequels_;
};

std::unique_ptr<Pilot> MixturePolicy::NewPilot() const {
  return std::make_unique<MixturePilot>(*this);
}

std::size_t MixturePolicy::bytes() const {
  return parts_.main->bytes() + parts_.alternatives->bytes() +
         parts_.offsets.size() * sizeof(double);
}

MixturePolicy::Decision MixturePolicy::Decide(const Belief& belief,
                                              ValueTable::Scratch& scratch) const {
  const int stage = calendar_.StageOf(belief);
  const Gate gate = calendar_.GateOf(stage, belief.failed);
  const std::vector<Alpha>& alphas = parts_.main->alphas(stage);
  const std::span<const float> values = parts_.main->Values(stage, belief.mixture, scratch);
  Decision best;
  for (std::size_t j = 0; j < alphas.size(); ++j) {
    if ((best.alpha == nullptr || values[j] < best.value) &&
        gate.Opens(alphas[j].action, alphas[j].inspection)) {
      best = {&alphas[j], values[j]};
    }
  }
  best.value += parts_.offsets[StepOf(model(), belief.step)];
  return best;
}

void MixturePolicy::Appraise(const Belief& belief, std::vector<Choice>& choices) const {
  thread_local ValueTable::Scratch scratch;
  const Decision decision = Decide(belief, scratch);
  const double best = decision.value + ExpectedFailureCost(model(), belief);

  const int stage = calendar_.StageOf(belief);
  const Gate gate = calendar_.GateOf(stage, belief.failed);
  const std::size_t first = choices.size();
  const int inspections = static_cast<int>(model().inspections.size());
  for (int index = 0; index < CountChoices(model()); ++index) {
    choices.push_back({index / inspections, index % inspections, kInfinity});
  }
  const auto choice_of = [&](const Alpha& alpha) -> Choice& {
    return choices[first + ChoiceIndex(model(), alpha.action, alpha.inspection)];
  };
  const std::vector<Alpha>& alphas = parts_.alternatives->alphas(stage);
  const std::span<const float> values = parts_.alternatives->Values(stage, belief.mixture, scratch);
  for (std::size_t j = 0; j < alphas.size(); ++j) {
    double& value = choice_of(alphas[j]).value;
    value = std::min<double>(value, values[j]);
  }

  // The alternatives are fitted more loosely, so they may not overturn the decision.
  const double shift = best - choice_of(*decision.alpha).value;
  const double just_worse = std::nextafter(best, kInfinity);
  for (Choice& choice : std::span(choices).subspan(first)) {
    choice.value = std::max(choice.value + shift, just_worse);
  }
  choice_of(*decision.alpha).value = best;
  std::erase_if(choices, [&](const Choice& c) { return !gate.Opens(c.action, c.inspection); });
}

}  // namespace fettle::mixture
