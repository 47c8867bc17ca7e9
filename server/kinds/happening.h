// What the trackers share in reading a `Happening`.

#pragma once

#include <cstddef>
#include <string_view>

#include "server/kinds/tracker.h"

namespace fettle::server {

// Which of the parts that only some kinds take this one does.
struct PartsTaken {
  bool controls = false;
  bool observed = false;
  bool state = false;
  bool point = false;
};

// `kind` is for the message, as "an interval MDP".
absl::Status RefuseUnused(const Happening& happening, std::string_view kind, PartsTaken taken);

absl::Status WithinReading(std::size_t index, const absl::Status& error);

// Whether it is the order of one of `actions` that has no lead time, as a log may hold from an
// earlier model. It then counts as the idle action.
bool IsNeedlessOrder(std::string_view name, std::span<const std::string> actions);

// Refuses a move that names no action, in a model that has no idle one.
absl::Status NoIdleAction();

// For a failure that is reported with an action that cannot lead to one.
absl::Status FailureAfterRepair(std::string_view action);

// Refuses a control that is not finite, or not among `names`. One past its range is on record too.
absl::Status CheckControls(const Happening& happening, std::span<const std::string> names);

// It views the report.
Sighting SightingOf(const v1::StepReport& report);

}  // namespace fettle::server
