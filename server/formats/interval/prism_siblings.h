// The labels and rewards that PRISM keeps in files beside a .tra.

#pragma once

#include "absl/status/status.h"
#include "fettle/v1/model.pb.h"

namespace fettle::server {

// Adds to `table` what the .lab, .srew and .trew among `files` say. A .srew and a .trew of the same
// stem are one reward structure. `declared_choices` is the count in the .tra's header.
absl::Status ReadPrismSiblings(const v1::FileSet& files, int declared_choices,
                               v1::IntervalTable& table);

}  // namespace fettle::server
