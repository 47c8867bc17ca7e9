// The readers of other tools' POMDP files. Each fills in the model's discount and table, and
// returns the line that gives the discount.

#pragma once

#include <cstddef>

#include "absl/status/statusor.h"
#include "fettle/v1/discrete_pomdp.pb.h"
#include "server/formats/discrete/source.h"

namespace fettle::server {

absl::StatusOr<std::size_t> ReadPomdp(Source& source, v1::DiscretePomdp& model);
absl::StatusOr<std::size_t> ReadPomdpx(Source& source, v1::DiscretePomdp& model);

}  // namespace fettle::server
