// Turns one unit's history into the events of its asset.
//
// An event's id is "import:TIME:WHAT" with the time as the table has it, so the log itself says
// what has been imported and at which step each life began.

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "server/fleet/sheet.h"
#include "server/fleet/vocabulary.h"

namespace fettle::server {

inline constexpr char kImportPrefix[] = "import:";

struct TimelineEvent {
  int row = 0;
  absl::StatusOr<v1::RecordEventRequest> request;
  bool repeated = false;  // The log has it.
  bool instant = false;
  bool past_limit = false;  // It is a failure by its reading.
  bool widened = false;     // Its sd allows for lying between steps.
};

struct Timeline {
  absl::Status conflict;  // The table says that the unit was new at another time.
  std::vector<TimelineEvent> events;
  int unlogged_failures = 0;  // In a model that does not announce them.
};

// `start` is the time of the asset's step 0, unless its log has another. `logged` has the places of
// the events that earlier imports made, by id.
Timeline MakeTimeline(const Sheet& sheet, int unit, const Vocabulary& vocabulary, double start,
                      const std::map<std::string, std::int64_t>& logged);

}  // namespace fettle::server
