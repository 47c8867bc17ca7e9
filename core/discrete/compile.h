// From a spec to a checked model.

#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "core/base/worker_pool.h"
#include "core/discrete/model.h"
#include "core/discrete/spec.h"

namespace fettle {

// Joins the values of a factored state's variables into its name.
inline constexpr char kValueSeparator = '/';

// An error is a `FieldError` whose path starts inside the spec. A model that would outgrow its spec
// by more than `memory_bytes` is refused before it is built.
absl::StatusOr<std::shared_ptr<const DiscreteModel>> CompileModel(
    DiscreteSpec spec, std::size_t memory_bytes = kUnlimitedBytes);

absl::Status ValidateAmount(double amount);

// The two forms. Each fills in all but the discount and the horizon.
absl::Status CompileRatings(const DiscreteSpec& spec, DiscreteModel& model);
absl::Status CompileTable(DiscreteTableSpec table, DiscreteModel& model);

}  // namespace fettle
