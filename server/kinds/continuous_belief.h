// Beliefs and reports of a continuous POMDP, between the API's names and the core's positions.

#pragma once

#include "absl/status/statusor.h"
#include "core/continuous/filter.h"
#include "fettle/v1/belief.pb.h"

namespace fettle::server {

// The result has passed `AdmitBelief`.
absl::StatusOr<Belief> FromProto(const ContinuousModel& model, const v1::Belief& belief);

// The result has passed `ValidateReport`.
absl::StatusOr<StepReport> FromProto(const ContinuousModel& model, const v1::StepReport& report);

void ToProto(const ContinuousModel& model, const UpdatedBelief& updated,
             v1::UpdatedBelief& message);

}  // namespace fettle::server
