#include "server/assets/checks.h"

#include <fmt/core.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "core/base/errors.h"

namespace fettle::server {
namespace {

using google::protobuf::util::TimeUtil;

constexpr std::size_t kMaxIdBytes = 200;
constexpr std::size_t kMaxLabels = 64;
constexpr std::size_t kMaxAnnotations = 64;
constexpr std::size_t kMaxAnnotationBytes = 16'000;
constexpr int kMaxReadings = 1'000;
constexpr std::size_t kMaxReportBytes = 256'000;

// Padding would make two ids of what a person reads as one.
absl::Status CheckText(std::string_view field, std::string_view text) {
  if (text.size() > kMaxIdBytes) {
    return FieldError(field, fmt::format("past the limit of {} bytes", kMaxIdBytes));
  }
  if (std::ranges::any_of(text, absl::ascii_iscntrl)) {
    return FieldError(field, "must not hold a control character, such as a tab or a line's end");
  }
  if (text.starts_with(' ') || text.ends_with(' ')) {
    return FieldError(field, fmt::format("'{}' must not start or end with a space", text));
  }
  if (text.starts_with("\xEF\xBB\xBF")) return FieldError(field, "starts with a byte-order mark");
  return absl::OkStatus();
}

absl::Status CheckId(std::string_view field, std::string_view id) {
  return id.empty() ? FieldError(field, "must not be empty") : CheckText(field, id);
}

absl::Status CheckAssetId(std::string_view field, std::string_view id) {
  // With the slashes, it also finds an id that would complete the infix in an event's name.
  if (id.starts_with(kAssetPrefix) || fmt::format("/{}/", id).find(kEventInfix, 1) != id.npos) {
    return FieldError(field, "an asset's id must not start with 'assets/' or hold '/events/'");
  }
  return CheckId(field, id);
}

absl::Status CheckAnnotations(const Labels& annotations) {
  std::size_t bytes = 0;
  for (const auto& [key, value] : annotations) bytes += key.size() + value.size();
  if (annotations.size() <= kMaxAnnotations && bytes <= kMaxAnnotationBytes)
    return absl::OkStatus();
  return FieldError("annotations", fmt::format("past the limit of {}, or of {} bytes together",
                                               kMaxAnnotations, kMaxAnnotationBytes));
}

// To store what a newer client has sent, and yet to ignore it, would misread the log.
absl::Status CheckUnderstood(std::string_view field, const google::protobuf::Message& message) {
  if (message.GetReflection()->GetUnknownFields(message).empty()) return absl::OkStatus();
  return FieldError(field, "has a field that this version of Fettle does not know");
}

bool ReportsAnything(const v1::Report& report) {
  return !report.action().empty() || !report.control().empty() || !report.readings().empty() ||
         report.failed() || !report.observed().empty() ||
         report.known_case() != v1::Report::KNOWN_NOT_SET;
}

absl::Status CheckReport(const v1::Report& report, const std::string& own_id) {
  FETTLE_RETURN_IF_ERROR(CheckUnderstood("report", report));
  if (report.readings_size() > kMaxReadings || report.ByteSizeLong() > kMaxReportBytes) {
    return FieldError("report", fmt::format("past the limit of {} readings, or of {} bytes",
                                            kMaxReadings, kMaxReportBytes));
  }
  for (const v1::Reading& reading : report.readings()) {
    FETTLE_RETURN_IF_ERROR(CheckUnderstood("readings", reading));
  }
  if (report.step() < 0) return FieldError("step", "must be at least 0");
  if (report.has_time()) FETTLE_RETURN_IF_ERROR(TimeOf("time", report.time()).status());
  if (report.has_state() && report.state().empty()) return FieldError("state", "must not be empty");
  if (report.amends_case() == v1::Report::AMENDS_NOT_SET) return absl::OkStatus();

  const char* field = report.has_corrects() ? "corrects" : "retracts";
  const std::string& target = report.has_corrects() ? report.corrects() : report.retracts();
  if (target == own_id) return FieldError(field, "names this very event, which needs a new id");
  if (report.has_retracts() && ReportsAnything(report)) {
    return FieldError(field, "a retraction reports nothing; to replace an event, correct it");
  }
  return CheckId(field, target);
}

}  // namespace

absl::StatusOr<std::string> AssetIdOf(std::string_view field, std::string_view name) {
  if (!name.starts_with(kAssetPrefix)) {
    return FieldError(field, fmt::format("expected assets/ID, not '{:.200}'", name));
  }
  name.remove_prefix(std::string_view(kAssetPrefix).size());
  FETTLE_RETURN_IF_ERROR(CheckAssetId(field, name));
  return std::string(name);
}

absl::Status CheckLabels(const Labels& labels) {
  if (labels.size() > kMaxLabels) {
    return FieldError("labels", fmt::format("past the limit of {}", kMaxLabels));
  }
  for (const auto& [key, value] : labels) {
    FETTLE_RETURN_IF_ERROR(CheckId("labels: a key", key));
    if (key.find('=') != key.npos) return FieldError("labels", "a key must not hold '='");
    FETTLE_RETURN_IF_ERROR(CheckText("labels." + key, value));
  }
  return absl::OkStatus();
}

bool HasAll(const Labels& labels, const Labels& wanted) {
  return std::all_of(wanted.begin(), wanted.end(), [&](const auto& label) {
    return labels.contains(label.first) && labels.at(label.first) == label.second;
  });
}

absl::StatusOr<absl::Time> TimeOf(std::string_view field, const google::protobuf::Timestamp& time) {
  if (time.seconds() < TimeUtil::kTimestampMinSeconds ||
      time.seconds() > TimeUtil::kTimestampMaxSeconds || time.nanos() < 0 || time.nanos() >= 1e9) {
    return FieldError(field, "must be a time in the years 1 to 9999");
  }
  return absl::FromUnixMicros(TimeUtil::TimestampToMicroseconds(time));
}

google::protobuf::Timestamp TimestampOf(absl::Time time) {
  return TimeUtil::MicrosecondsToTimestamp(absl::ToUnixMicros(time));
}

std::string TimeText(absl::Time time) { return TimeUtil::ToString(TimestampOf(time)); }

absl::StatusOr<std::int64_t> NumberIn(std::string_view field, const std::string& token) {
  std::int64_t number = 0;
  if (absl::SimpleAtoi(token, &number) && number >= 0 && number < std::int64_t{1} << 62)
    return number;
  return FieldError(field, "does not come from this method");
}

absl::Status Check(const v1::CreateAssetRequest& request) {
  FETTLE_RETURN_IF_ERROR(CheckAssetId("asset_id", request.asset_id()));
  FETTLE_RETURN_IF_ERROR(CheckId("policy", request.policy()));
  FETTLE_RETURN_IF_ERROR(CheckLabels(request.labels()));
  FETTLE_RETURN_IF_ERROR(TimeOf("start_time", request.start_time()).status());
  if (request.first_belief().step() != 0) {
    return FieldError("first_belief.step", "must be 0, where an asset's log starts");
  }
  return CheckAnnotations(request.annotations());
}

absl::Status Check(const v1::RecordEventRequest& request) {
  FETTLE_RETURN_IF_ERROR(CheckId("event_id", request.event_id()));
  FETTLE_RETURN_IF_ERROR(CheckReport(request.report(), request.event_id()));
  return CheckAnnotations(request.annotations());
}

absl::Status Check(const v1::LabelAssetRequest& request) {
  FETTLE_RETURN_IF_ERROR(CheckId("event_id", request.event_id()));
  FETTLE_RETURN_IF_ERROR(CheckLabels(request.labels()));
  if (request.labels().empty() && request.removed_labels().empty()) {
    return FieldError("labels", "give a label to set or to remove");
  }
  if (request.removed_labels().size() > kMaxLabels) {
    return FieldError("removed_labels", fmt::format("past the limit of {}", kMaxLabels));
  }
  for (const std::string& key : request.removed_labels()) {
    FETTLE_RETURN_IF_ERROR(CheckId("removed_labels", key));
    if (request.labels().contains(key)) {
      return FieldError("removed_labels", fmt::format("'{}' is also set", key));
    }
  }
  return CheckAnnotations(request.annotations());
}

absl::Status Check(const v1::MoveAssetsRequest& request) {
  if (request.name().empty() == request.labels().empty()) {
    return FieldError("name", "give either one asset or labels");
  }
  if (!request.preview()) FETTLE_RETURN_IF_ERROR(CheckId("event_id", request.event_id()));
  FETTLE_RETURN_IF_ERROR(CheckId("policy", request.policy()));
  FETTLE_RETURN_IF_ERROR(CheckLabels(request.labels()));
  return CheckAnnotations(request.annotations());
}

}  // namespace fettle::server
