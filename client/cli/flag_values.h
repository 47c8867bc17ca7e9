// The flags whose values have a syntax of their own. Each function throws a `Failure`.

#pragma once

#include "client/cli/arguments.h"
#include "fettle/v1/job.pb.h"

namespace fettle::cli {

// From --belief, --state and --step.
v1::Belief BeliefOf(const Arguments& arguments);

// From --set, --horizon and --discount.
v1::ModelOverrides OverridesOf(const Arguments& arguments);

// Nothing was done, if it has no action.
v1::StepReport ReportOf(const Arguments& arguments);

// From the flags of `asset record`.
v1::Report AssetReportOf(const Arguments& arguments);

// From items that are each KEY=VALUE, where the value may hold any character.
google::protobuf::Map<std::string, std::string> PairsOf(const std::string& flag,
                                                        const std::vector<std::string>& items);

// A date, which is taken in UTC, or a time with its zone.
google::protobuf::Timestamp TimeOf(const std::string& flag, const std::string& text);

v1::AbstractOptions AbstractOptionsOf(const Arguments& arguments);

}  // namespace fettle::cli
