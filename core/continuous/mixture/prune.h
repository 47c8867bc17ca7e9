// Drops the alpha-functions that a stage can best do without.

#pragma once

#include "core/continuous/mixture/backup.h"

namespace fettle::mixture {

// Keeps at most `most`, and none whose loss would raise the values at the probes and witnesses by
// much less than the resolution in all. Some choice stays open, with a failure and without.
void Prune(const Workspace& workspace, int most, int index, Stage& stage);

}  // namespace fettle::mixture
