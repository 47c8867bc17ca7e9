// Beliefs and reports of a continuous POMDP, between the API's names and the core's positions.

#pragma once

#include "absl/status/statusor.h"
#include "core/continuous/filter.h"
#include "server/kinds/tracker.h"

namespace fettle::server {

// The result has passed `AdmitBelief`.
absl::StatusOr<Belief> FromProto(const ContinuousModel& model, const v1::Belief& belief);

// For a belief that `ToProto` wrote. Its weights are not scaled again, which would round them.
absl::StatusOr<Belief> FromOwnProto(const ContinuousModel& model, const v1::Belief& belief);

// The result has passed `ValidateReport`.
absl::StatusOr<StepReport> FromProto(const ContinuousModel& model, const v1::StepReport& report);

absl::StatusOr<Finding> FindingOf(const ContinuousModel& model, const Sighting& sighting);

void ToProto(const ContinuousModel& model, const Belief& belief, v1::Belief& message);

// All but the surprise.
void ToProto(const ContinuousModel& model, const Belief& belief, v1::UpdatedBelief& message);

}  // namespace fettle::server
