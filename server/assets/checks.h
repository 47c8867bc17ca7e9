// The names of assets and events, and the limits on what a request may hold.

#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "fettle/v1/asset.pb.h"

namespace fettle::server {

using Labels = google::protobuf::Map<std::string, std::string>;

inline constexpr char kAssetPrefix[] = "assets/";
inline constexpr char kEventInfix[] = "/events/";

// `field` names the request's field in an error.
absl::StatusOr<std::string> AssetIdOf(std::string_view field, std::string_view name);

absl::Status CheckLabels(const Labels& labels);
bool HasAll(const Labels& labels, const Labels& wanted);

// To the microsecond.
absl::StatusOr<absl::Time> TimeOf(std::string_view field, const google::protobuf::Timestamp& time);
google::protobuf::Timestamp TimestampOf(absl::Time time);
std::string TimeText(absl::Time time);

// For a token that is a sequence number or a change number.
absl::StatusOr<std::int64_t> NumberIn(std::string_view field, const std::string& token);

// Each checks all that can be checked without the asset and its model.
absl::Status Check(const v1::CreateAssetRequest& request);
absl::Status Check(const v1::RecordEventRequest& request);
absl::Status Check(const v1::LabelAssetRequest& request);
absl::Status Check(const v1::MoveAssetsRequest& request);

}  // namespace fettle::server
