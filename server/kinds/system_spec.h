// The API's stochastic system as the core takes it.

#pragma once

#include "core/abstraction/spec.h"
#include "fettle/v1/model.pb.h"

namespace fettle::server {

SystemSpec ToSystemSpec(const v1::Model& model);

}  // namespace fettle::server
