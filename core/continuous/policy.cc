#include "core/continuous/policy.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/base/errors.h"

namespace fettle {

absl::StatusOr<std::vector<Choice>> ContinuousPolicy::Query(const Belief& belief) const {
  if (model_->horizon && belief.step >= *model_->horizon) {
    return FieldError("belief.step",
                      fmt::format("is {}, and the horizon's last decision is at step {}",
                                  belief.step, *model_->horizon - 1));
  }
  std::vector<Choice> choices;
  choices.reserve(model_->actions.size() * model_->inspections.size());
  Appraise(belief, choices);
  if (!std::ranges::all_of(choices, [](const Choice& c) { return std::isfinite(c.value); })) {
    return FieldError("belief", "lies too far outside the model's range to be valued");
  }
  std::ranges::sort(choices, {}, [](const Choice& choice) {
    return std::tuple(choice.value, choice.action, choice.inspection);
  });
  for (Choice& choice : choices) choice.value = model_->InOwnTerms(choice.value);
  return choices;
}

}  // namespace fettle
