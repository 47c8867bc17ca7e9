// Other tools' files of interval MDPs. Each error is a `LineError`. Bounds are checked later, with
// those of any other model.

#pragma once

#include "absl/status/statusor.h"
#include "fettle/v1/model.pb.h"
#include "server/formats/interval/table_builder.h"

namespace fettle::server {

// Each takes the main file first.

// PRISM's explicit files: .tra, and any .lab, .srew and .trew.
absl::StatusOr<TableDraft> ReadPrism(const v1::FileSet& files);

// Storm's .drn.
absl::StatusOr<TableDraft> ReadDrn(const v1::FileSet& files);

// bmdp-tool's text. Its terminal states are never left, and carry the labels "goal" and "reach".
absl::StatusOr<TableDraft> ReadBmdp(const v1::FileSet& files);

}  // namespace fettle::server
