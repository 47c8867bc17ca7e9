// Checks a model that is written as named states, with expressions for its numbers.

#pragma once

#include <memory>

#include "absl/status/status.h"
#include "core/imdp/compile_row.h"

namespace fettle {

// `controls` are the model's, and may be null.
absl::Status CompileStates(const IntervalSpec& spec,
                           const std::shared_ptr<const ControlSet>& controls, IntervalModel& model);

}  // namespace fettle
