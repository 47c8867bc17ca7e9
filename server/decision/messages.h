// What forecasts and comparisons share in reading requests and writing replies.

#pragma once

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "core/decision/estimate.h"
#include "core/decision/process.h"
#include "fettle/v1/estimate.pb.h"
#include "server/registry/entries.h"

namespace fettle::server {

// Refuses a model that is fully observed. `policy` may be null.
absl::StatusOr<std::unique_ptr<const decision::Process>> ProcessOf(const ModelEntry& model,
                                                                   const CompiledPolicy* policy,
                                                                   const v1::Belief& belief);

// A length of time in the model's steps, not rounded. Refuses if the model has no step length.
absl::StatusOr<double> StepsIn(const google::protobuf::Duration& duration, const ModelEntry& model);

// Nothing if the model has no step length, or the message cannot hold so long a time.
std::optional<google::protobuf::Duration> LengthOf(int steps, const ModelEntry& model);

void ToProto(const decision::Estimate& estimate, v1::Estimate& message);
void ToProto(const decision::Spend& spend, const decision::Outline& outline, v1::Spend& message);

}  // namespace fettle::server
