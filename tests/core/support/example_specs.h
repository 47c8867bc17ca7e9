// The models of `examples/`, as specs, for tests that do not link the file readers.

#pragma once

#include <memory>

#include "core/continuous/model.h"

namespace fettle {

ContinuousSpec BridgeSpec();
ContinuousSpec LaserSpec();
ContinuousSpec PipeSpec();

// `parts` worn parts of which only the sum matters. The optimum is the same for any number.
ContinuousSpec StackSpec(int parts);

// Throws if the spec is refused, which fails the test with the reason.
std::shared_ptr<const ContinuousModel> MustCompile(const ContinuousSpec& spec);

}  // namespace fettle
