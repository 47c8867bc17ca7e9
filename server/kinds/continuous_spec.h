// A continuous POMDP from the API's message to the core's spec.

#pragma once

#include "core/continuous/spec.h"
#include "fettle/v1/model.pb.h"

namespace fettle::server {

ContinuousSpec ToContinuousSpec(const v1::Model& model);

}  // namespace fettle::server
