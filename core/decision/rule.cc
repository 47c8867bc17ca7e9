#include "core/decision/rule.h"

#include <algorithm>

namespace fettle::decision {

RuleSpec SpecOf(const Outline& outline, const Rule& rule) {
  RuleSpec spec = {.action = rule.action ? outline.actions[*rule.action].name : "",
                   .age = rule.age,
                   .waits = rule.action && outline.OnlyEvery(*rule.action) > 1};
  if (!rule.watch) return spec;
  const WearScale& scale = *rule.watch->scale;
  spec.inspection = scale.probe->name;
  spec.first = rule.watch->first;
  spec.period = rule.watch->period;
  if (scale.ranks.empty()) {
    spec.reading = scale.sign * rule.watch->threshold + 0.0;  // Never -0.
    spec.falling = scale.sign < 0;
  } else {
    for (int rank = static_cast<int>(rule.watch->threshold); rank < scale.ranks.size(); ++rank) {
      const auto result = std::ranges::find(scale.ranks, rank);
      spec.triggers.push_back(scale.probe->results[result - scale.ranks.begin()]);
    }
    spec.result = spec.triggers.front();
  }
  return spec;
}

int Follower::ChooseAction(const Asset& asset) {
  if (standing_.failed) return *outline_.forced_action;
  const int idle = *outline_.idle;
  if (!rule_.action) return idle;
  const int action = *rule_.action;
  wanted_ |= (rule_.age && age_ + outline_.LeadTime(action) >= *rule_.age) ||
             (rule_.notices_failure && asset.failed());
  const Rules& rules = outline_.rules;
  if (!rules.keep_time()) return wanted_ ? action : idle;
  if (!rules.AllowAction(standing_, idle)) return action;  // Its order has come due.
  if (!wanted_) return idle;
  const int next = rules.OrderFor(action).value_or(action);
  return rules.AllowAction(standing_, next) ? next : idle;
}

Step Follower::Choose(const Asset& asset) {
  standing_.failed = asset.alarmed();
  Step step = outline_.Plain(ChooseAction(asset));
  restarts_ = standing_.failed || step.action == rule_.action;
  const Rule::Watch* const watch = rule_.watch && !restarts_ && !wanted_ ? &*rule_.watch : nullptr;
  reads_ = watch != nullptr && age_ + 1 >= watch->first &&
           (age_ + 1 - watch->first) % watch->period == 0;
  if (reads_) step = watch->scale->probe->step;
  if (!outline_.rules.AllowInspection(standing_.counters, step.action, step.inspection)) {
    step.inspection = outline_.DueInspection();
    reads_ = watch != nullptr && step == watch->scale->probe->step;
  }
  return step;
}

void Follower::Learn(Step step, const Asset& asset) {
  const Rules& rules = outline_.rules;
  ++standing_.step;
  if (rules.keep_time()) {
    standing_.counters =
        rules.AfterInspection(rules.AfterMove(standing_.counters, step.action), step.inspection);
  }
  age_ = restarts_ ? 1 : age_ + 1;
  if (restarts_) wanted_ = false;
  if (reads_)
    wanted_ = rule_.watch->scale->Wear(asset.Look(step.inspection)) >= rule_.watch->threshold;
}

}  // namespace fettle::decision
