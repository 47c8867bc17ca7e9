// The controls that a planner may choose among, and what they cost.

#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "core/imdp/controls/spec.h"

namespace fettle {

// Convex but for its listed controls, and never empty. Immutable; rows share it.
class ControlSet {
 public:
  // Errors name a field such as `controls[1].min`, `constraints[0]` or `control_cost`.
  static absl::StatusOr<std::shared_ptr<const ControlSet>> Compile(
      const ControlSetSpec& spec, const std::map<std::string, double>& parameters);

  int size() const;
  std::span<const std::string> names() const;

  // Some control of the set.
  std::span<const double> default_control() const;

  bool has_cost() const;
  double CostAt(std::span<const double> control) const;
};

}  // namespace fettle
