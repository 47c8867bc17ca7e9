#include "core/decision/continuous/process.h"

#include <algorithm>
#include <utility>

#include "core/continuous/moments.h"
#include "core/decision/continuous/asset.h"
#include "core/decision/continuous/seer.h"

namespace fettle::decision {
namespace {

// Two actions are compared at this many states across the range.
constexpr int kTrialStates = 16;

double Expect(const StateFunction& function, const Mixture& mixture) {
  if (const std::optional<double> constant = function.constant()) return *constant;
  double mean = 0;
  for (const Gaussian& component : mixture)
    mean += component.weight * Lineariser(component)(function).mean;
  return mean;
}

bool Renews(const Action& action) {
  return std::ranges::all_of(
      action.moves, [](const Move& move) { return move.mean.constant() && move.sd.constant(); });
}

bool MoveAlike(const ContinuousModel& model, int action, int other) {
  Random random(0);
  for (int trial = 0; trial < kTrialStates; ++trial) {
    Vector state = model.range.min;
    for (int i = 0; i < model.size(); ++i) state[i] += random.Uniform() * model.range.width(i);
    const Landing a = model.Land(state, action);
    const Landing b = model.Land(state, other);
    if (a.mean != b.mean || a.sd != b.sd) return false;
  }
  return true;
}

Outline OutlineOf(const ContinuousModel& model, const Belief& start, bool has_policy) {
  Outline outline = {.discount = model.discount,
                     .horizon = model.horizon,
                     .first_step = start.step,
                     .has_policy = has_policy,
                     .can_fail = model.failure.has_value(),
                     .failure_price = model.failure ? std::max(model.failure->cost(model.range.min),
                                                               model.failure->cost(model.range.max))
                                                    : 0,
                     .has_running_cost = model.cost.constant() != 0.0,
                     .idle = model.idle,
                     .forced_action = model.failure ? model.failure->forced_action : std::nullopt,
                     .rules = model.rules,
                     .variables = model.variable_names};
  for (int i = 0; i < model.inspections.size(); ++i) {
    const Inspection& inspection = model.inspections[i];
    const bool sees = inspection.kind != Inspection::Kind::kBlind;
    const std::string& name = model.inspection_names[i];
    outline.inspections.push_back({name, sees, Expect(inspection.cost, start.mixture)});
    if (!sees || !model.idle) continue;
    outline.probes.push_back({name,
                              {*model.idle, i},
                              inspection.result_names,
                              inspection.kind == Inspection::Kind::kGrades});
  }
  const auto cheapest = std::ranges::min_element(
      outline.inspections, {}, [](const auto& own) { return std::pair(own.price, own.sees); });
  for (int a = 0; a < model.actions.size(); ++a) {
    outline.actions.push_back(
        {.name = model.action_names[a],
         .mends = model.idle && !MoveAlike(model, a, *model.idle),
         .renews = Renews(model.actions[a]),
         .price = Expect(model.actions[a].cost, start.mixture),
         .plain_inspection = static_cast<int>(cheapest - outline.inspections.begin())});
  }
  return outline;
}

class ContinuousProcess final : public Process {
 public:
  ContinuousProcess(const ContinuousModel& model, const ContinuousPolicy* policy, Belief start)
      : Process(OutlineOf(model, start, policy != nullptr)),
        setting_{model, policy, outline(), std::move(start)} {
    const Belief& belief = setting_.start;
    setting_.starts_sound = model.announces_failure() && belief.step > 0 && !belief.failed &&
                            FailedShare(model, belief.mixture) < 1 - kLeastSound;
  }

  std::unique_ptr<Asset> NewAsset() const override {
    return std::make_unique<ContinuousAsset>(setting_);
  }

  std::unique_ptr<Seer> NewSeer(const Course& course, const Halted& halted) const override {
    return decision::NewSeer(setting_, course, halted);
  }

 private:
  ContinuousSetting setting_;
};

}  // namespace

std::unique_ptr<const Process> NewProcess(const ContinuousModel& model,
                                          const ContinuousPolicy* policy, Belief start) {
  return std::make_unique<ContinuousProcess>(model, policy, std::move(start));
}

Costs PriceAt(const ContinuousModel& model, const Belief& belief, Step step) {
  return {.inspection = Expect(model.inspections[step.inspection].cost, belief.mixture),
          .action = Expect(model.actions[step.action].cost, belief.mixture)};
}

}  // namespace fettle::decision
