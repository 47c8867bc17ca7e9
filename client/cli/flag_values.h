// The flags whose values have a syntax of their own. Each function throws a `Failure`.

#pragma once

#include <google/protobuf/stubs/logging.h>

#include "client/cli/arguments.h"
#include "client/cli/failure.h"
#include "fettle/v1/job.pb.h"

namespace fettle::cli {

// From --belief, --state, --step and the counters of hard rules.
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

// From text with commas between them.
google::protobuf::RepeatedPtrField<std::string> ItemsOf(const std::optional<std::string>& text);

// A date, which is taken in UTC, or a time with its zone.
google::protobuf::Timestamp TimeOf(const std::string& flag, const std::string& text);

v1::AbstractOptions AbstractOptionsOf(const Arguments& arguments);
// Without its records.
v1::FitTask FitTaskOf(const Arguments& arguments);
v1::ForecastOptions ForecastOptionsOf(const Arguments& arguments);
v1::CompareOptions CompareOptionsOf(const Arguments& arguments);

// The daemon cannot even parse text in another encoding, so it could not say what is wrong.
template <typename Request>
Request InUtf8(Request request) {
  const google::protobuf::LogSilencer silence;
  if (!Request().ParseFromString(request.SerializeAsString())) Refuse("an argument is not UTF-8");
  return request;
}

}  // namespace fettle::cli
