#include "server/decision/messages.h"

#include <google/protobuf/util/time_util.h>

#include "server/kinds/decider.h"

namespace fettle::server {
namespace {

using google::protobuf::Duration;

double SecondsIn(const Duration& duration) {
  return static_cast<double>(duration.seconds()) + 1e-9 * duration.nanos();
}

}  // namespace

absl::StatusOr<std::unique_ptr<const decision::Process>> ProcessOf(const ModelEntry& model,
                                                                   const CompiledPolicy* policy,
                                                                   const v1::Belief& belief) {
  const Decider* const decider = policy != nullptr ? policy->decider() : model.compiled->decider();
  if (decider != nullptr) return decider->From(belief);
  return absl::FailedPreconditionError(
      "forecasts and comparisons are for a `continuous_pomdp` or a `discrete_pomdp`, and this "
      "model "
      "is a fully observed `" +
      model.record.kind() + "`; `simulate` measures its policy");
}

absl::StatusOr<double> StepsIn(const Duration& duration, const ModelEntry& model) {
  if (!model.definition.has_step_length())
    return absl::InvalidArgumentError("the model has no `step_length`, so give it in steps");
  return SecondsIn(duration) / SecondsIn(model.definition.step_length());
}

std::optional<Duration> LengthOf(int steps, const ModelEntry& model) {
  using google::protobuf::util::TimeUtil;
  const Duration& length = model.definition.step_length();
  if (!model.definition.has_step_length() ||
      steps * SecondsIn(length) >= static_cast<double>(TimeUtil::kDurationMaxSeconds)) {
    return std::nullopt;
  }
  return length * steps;
}

void ToProto(const decision::Estimate& estimate, v1::Estimate& message) {
  message.set_mean(estimate.mean);
  message.set_standard_error(estimate.standard_error);
  message.set_low(estimate.low);
  message.set_high(estimate.high);
}

void ToProto(const decision::Spend& spend, const decision::Outline& outline, v1::Spend& message) {
  ToProto(spend.total, *message.mutable_total());
  ToProto(spend.inspection, *message.mutable_inspection());
  ToProto(spend.action, *message.mutable_action());
  ToProto(spend.failure, *message.mutable_failure());
  if (outline.has_running_cost) ToProto(spend.running, *message.mutable_running());
}

}  // namespace fettle::server
