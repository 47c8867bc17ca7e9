// Each kind's policy to and from the bytes of `saved_policy.proto`.

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace fettle {

class ContinuousPolicy;
class DiscretePolicy;
class IntervalPolicy;
class SystemPolicy;
struct ContinuousModel;
struct DiscreteModel;
struct IntervalModel;
struct IntervalPlan;
struct SystemModel;

namespace server {

absl::StatusOr<std::string> SavePolicy(const ContinuousPolicy& policy);
absl::StatusOr<std::shared_ptr<const ContinuousPolicy>> RestorePolicy(
    std::shared_ptr<const ContinuousModel> model, std::string_view bytes);

absl::StatusOr<std::string> SavePolicy(const DiscretePolicy& policy);
absl::StatusOr<std::shared_ptr<const DiscretePolicy>> RestorePolicy(
    std::shared_ptr<const DiscreteModel> model, std::string_view bytes);

absl::StatusOr<std::string> SavePolicy(const SystemPolicy& policy);
absl::StatusOr<std::shared_ptr<const SystemPolicy>> RestorePolicy(
    std::shared_ptr<const SystemModel> model, std::string_view bytes);

// The options of a solve from which an interval MDP's objective follows.
struct IntervalQuestion {
  std::string property;
  bool optimistic = false;
};

absl::StatusOr<std::string> SavePolicy(const IntervalPolicy& policy,
                                       const IntervalQuestion& question);
absl::StatusOr<IntervalPlan> RestorePlan(const IntervalModel& model, std::string_view bytes,
                                         IntervalQuestion& question);

}  // namespace server
}  // namespace fettle
