// Follows an asset by the filter of a continuous POMDP.

#pragma once

#include <memory>

#include "core/continuous/model.h"
#include "server/kinds/tracker.h"

namespace fettle::server {

std::unique_ptr<Tracker> NewTracker(const ContinuousModel& model, Belief belief);

}  // namespace fettle::server
