// What a user should know before acting on an answer, in whole sentences.

#pragma once

#include <string>
#include <vector>

#include "fettle/v1/asset.pb.h"
#include "fettle/v1/job.pb.h"
#include "fettle/v1/model.pb.h"
#include "fettle/v1/policy.pb.h"

namespace fettle::cli {

using Warnings = std::vector<std::string>;

Warnings WarningsOf(const v1::SolveResult& result);
Warnings WarningsOf(const v1::Answer& answer);
Warnings WarningsOf(const v1::UpdatedBelief& updated);
Warnings WarningsOf(const v1::Policy& policy);
Warnings WarningsOf(const v1::Job& job);
Warnings WarningsOf(const v1::Asset& asset);
Warnings WarningsOf(const v1::Event& event);
Warnings WarningsOf(const v1::ListAssetsResponse& list);
// Of any other answer: its field `warnings`, if it has one.
Warnings WarningsOf(const google::protobuf::Message& answer);

}  // namespace fettle::cli
