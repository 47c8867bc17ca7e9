#include "server/kinds/deciders.h"

#include <utility>

#include "core/base/errors.h"
#include "core/decision/continuous/process.h"
#include "core/decision/discrete/process.h"
#include "server/kinds/continuous_belief.h"
#include "server/kinds/discrete/discrete_belief.h"
#include "server/kinds/solver_messages.h"

namespace fettle::server {
namespace {

struct ContinuousKind {
  const ContinuousModel& model;
  const ContinuousPolicy* policy;

  absl::StatusOr<Belief> Read(const v1::Belief& sent) const { return FromProto(model, sent); }
  absl::StatusOr<std::vector<Choice>> Options(const Belief& belief) const {
    return policy->Query(belief);
  }
  std::string_view ActionName(int action) const { return model.action_names[action]; }
  std::string_view InspectionName(int i) const { return model.inspection_names[i]; }
};

struct DiscreteKind {
  const DiscreteModel& model;
  const DiscretePolicy* policy;
  const DiscreteBeliefs& beliefs;

  absl::StatusOr<DiscreteBelief> Read(const v1::Belief& sent) const {
    return beliefs.BeliefOf(sent);
  }
  absl::StatusOr<std::vector<DiscreteAdvice::Option>> Options(const DiscreteBelief& belief) const {
    FETTLE_RETURN_IF_ERROR(WithinField("belief", CheckStep(belief.step, model.horizon)));
    FETTLE_ASSIGN_OR_RETURN(DiscreteAdvice advice, policy->Query(belief));
    return std::move(advice.options);
  }
  std::string_view ActionName(int action) const { return model.actions[action].name; }
  std::string_view InspectionName(int i) const { return model.inspections[i].name; }
};

template <typename Kind>
class DeciderOf final : public Decider {
 public:
  explicit DeciderOf(const Kind& kind) : kind_(kind) {}

  absl::StatusOr<std::vector<PricedChoice>> Price(const v1::Belief& sent) const override {
    if (kind_.policy == nullptr) return absl::FailedPreconditionError("the model is not solved");
    const auto belief = kind_.Read(sent);
    if (!belief.ok()) return WithinField("belief", belief.status());
    FETTLE_ASSIGN_OR_RETURN(const auto options, kind_.Options(*belief));
    const Rules& rules = kind_.model.rules;
    std::vector<PricedChoice> choices;
    choices.reserve(options.size());
    for (const auto& [action, inspection, value] : options) {
      const auto price_with = [&, i = inspection](int taken) {
        return decision::PriceAt(kind_.model, *belief, {taken, i});
      };
      const decision::Costs price = price_with(action);
      const int ordered = rules.keep_time() ? rules.actions[action].orders : kNoOrder;
      choices.push_back({kind_.ActionName(action), kind_.InspectionName(inspection),
                         kind_.model.in_rewards ? 0 - value : value, price.action, price.inspection,
                         ordered == kNoOrder ? 0 : price_with(ordered).action});
    }
    return choices;
  }

  absl::StatusOr<std::unique_ptr<const decision::Process>> From(
      const v1::Belief& sent) const override {
    auto belief = kind_.Read(sent);
    if (!belief.ok()) return WithinField("belief", belief.status());
    return decision::NewProcess(kind_.model, kind_.policy, *std::move(belief));
  }

 private:
  Kind kind_;
};

}  // namespace

std::unique_ptr<const Decider> NewDecider(const ContinuousModel& model,
                                          const ContinuousPolicy* policy) {
  return std::make_unique<DeciderOf<ContinuousKind>>(ContinuousKind{model, policy});
}

std::unique_ptr<const Decider> NewDecider(const DiscreteBeliefs& beliefs,
                                          const DiscretePolicy* policy) {
  return std::make_unique<DeciderOf<DiscreteKind>>(DiscreteKind{beliefs.model(), policy, beliefs});
}

}  // namespace fettle::server
