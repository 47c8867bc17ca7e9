// Follows an asset by the filter of a continuous POMDP.

#pragma once

#include <memory>
#include <optional>

#include "core/continuous/model.h"
#include "server/kinds/tracker.h"

namespace fettle::server {

std::unique_ptr<Tracker> NewTracker(const ContinuousModel& model, std::optional<int> idle,
                                    Belief belief);

}  // namespace fettle::server
