#include "core/continuous/model.h"

#include <fmt/format.h>

#include <cmath>

#include "core/base/errors.h"
#include "core/gaussian/unscented.h"

namespace fettle {
namespace {

absl::Status ValidateComponent(const Gaussian& component, int size) {
  if (component.size != size) {
    return absl::InvalidArgumentError(
        fmt::format("has {} variables, and the model has {}", component.size, size));
  }
  if (!IsFinite(component))
    return absl::InvalidArgumentError("a number is too large or not finite");
  if (component.weight < 0) return absl::InvalidArgumentError("a weight is negative");
  if (!HasValidCovariance(component)) {
    return absl::InvalidArgumentError("a covariance is not symmetric and positive semi-definite");
  }
  return absl::OkStatus();
}

}  // namespace

Landing ContinuousModel::Land(const Vector& state, int action) const {
  Landing landing;
  for (int i = 0; i < size(); ++i) {
    const Move& move = actions[action].moves[i];
    landing.mean[i] = move.mean(state);
    landing.sd[i] = std::abs(move.sd(state));
  }
  return landing;
}

absl::Status AdmitBelief(const ContinuousModel& model, Belief& belief) {
  if (belief.mixture.size() > kMaxGivenComponents) {
    return absl::InvalidArgumentError(fmt::format("has {} components, and the limit is {}",
                                                  belief.mixture.size(), kMaxGivenComponents));
  }
  double total = 0;
  for (const Gaussian& component : belief.mixture) {
    FETTLE_RETURN_IF_ERROR(ValidateComponent(component, model.size()));
    total += component.weight;
  }
  if (!std::isnormal(total))
    return absl::InvalidArgumentError("the weights must have a positive sum");
  if (belief.step < 0 || belief.step > kMaxStep) {
    return FieldError("step", fmt::format("must be from 0 to {}", kMaxStep));
  }
  if (belief.failed && !model.announces_failure()) {
    return FieldError("failed", "failure does not announce itself in this model");
  }
  std::erase_if(belief.mixture, [](const Gaussian& component) { return component.weight == 0; });
  Normalise(belief.mixture);
  return absl::OkStatus();
}

}  // namespace fettle
