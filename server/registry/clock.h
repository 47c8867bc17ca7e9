// The time for records.

#pragma once

#include <google/protobuf/util/time_util.h>

#include "absl/time/clock.h"

namespace fettle::server {

// Protobuf's own `GetCurrentTime` has whole seconds only.
inline google::protobuf::Timestamp Now() {
  return google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(absl::ToUnixMicros(absl::Now()));
}

}  // namespace fettle::server
