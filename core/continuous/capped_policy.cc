#include "core/continuous/capped_policy.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "core/continuous/filter.h"
#include "core/continuous/moments.h"

namespace fettle {
namespace {

class CappedPilot final : public Pilot {
 public:
  explicit CappedPilot(const CappedPolicy& policy)
      : policy_(policy), priced_(policy.priced().NewPilot()) {}

  Choice Choose(const Belief& belief) override {
    belief_ = belief;
    agrees_.reset();
    choices_.clear();
    policy_.Appraise(belief, choices_);
    choice_ = std::ranges::min(choices_, {}, [](const Choice& choice) {
      return std::tuple(choice.value, choice.action, choice.inspection);
    });
    return choice_;
  }

  // The priced policy can guess only what follows its own choice.
  double GuessCostToGo(const Vector& next, bool failed, const Observation& seen) override {
    if (!agrees_) {
      const Choice own = priced_->Choose(belief_);
      agrees_ = own.action == choice_.action && own.inspection == choice_.inspection;
    }
    if (!*agrees_) return choice_.value;
    return priced_->GuessCostToGo(next, failed, seen) - policy_.filter().terms().shift;
  }

 private:
  const CappedPolicy& policy_;
  std::unique_ptr<Pilot> priced_;
  Belief belief_;
  std::vector<Choice> choices_;
  Choice choice_;
  std::optional<bool> agrees_;
};

}  // namespace

std::shared_ptr<const ContinuousModel> PricedModel(const ContinuousModel& model, double price) {
  auto priced = std::make_shared<ContinuousModel>(model);
  priced->rules.max_failure_chance.reset();
  StateFunction& cost = priced->failure->cost;
  cost = StateFunction(Combine(Operation::kAdd, cost.expression(), Expression(price)), model.range);
  return priced;
}

CappedPolicy::CappedPolicy(std::shared_ptr<const ContinuousModel> model,
                           std::shared_ptr<const ContinuousPolicy> priced, CapTerms terms)
    : ContinuousPolicy(std::move(model)),
      priced_(std::move(priced)),
      filter_(this->model().rules, this->model().discount, this->model().horizon, terms) {}

std::unique_ptr<Pilot> CappedPolicy::NewPilot() const {
  return std::make_unique<CappedPilot>(*this);
}

void CappedPolicy::Appraise(const Belief& belief, std::vector<Choice>& choices) const {
  absl::StatusOr<std::vector<Choice>> priced = priced_->Query(belief);
  if (!priced.ok()) {
    choices.push_back({.value = NAN});
    return;
  }
  for (Choice& choice : *priced) choice.value = model().InOwnTerms(choice.value);
  const auto chance_of = [&](int action) { return FailureChance(model(), belief.mixture, action); };
  filter_.Apply(belief.step, FailedChance(model(), belief), chance_of, *priced);
  filter_.Shift(belief.step, *priced);
  choices.insert(choices.end(), priced->begin(), priced->end());
}

}  // namespace fettle
