// The controls that a planner may choose among, and what they cost.

#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/imdp/controls/control_space.h"
#include "core/imdp/controls/domain.h"
#include "core/imdp/controls/spec.h"

namespace fettle {

// Convex but for its listed controls, and never empty. Immutable; rows share it.
class ControlSet {
 public:
  // Errors name a field such as `controls[1].min`, `constraints[0]` or `control_cost`.
  static absl::StatusOr<std::shared_ptr<const ControlSet>> Compile(
      const ControlSetSpec& spec, const std::map<std::string, double>& parameters);

  int size() const { return domain_.variables(); }
  std::span<const std::string> names() const { return space_.names(); }

  // The control of the set that is nearest to the middle of the box, or nearly so.
  std::span<const double> default_control() const { return default_control_; }

  bool has_cost() const { return has_cost_; }
  double CostAt(std::span<const double> control) const;

  // What backups work with, all in the space's scaled coordinates.
  const controls::ControlSpace& space() const { return space_; }
  const controls::Domain& domain() const { return domain_; }
  const controls::FunctionList& cost() const { return cost_; }  // One function.
  Curvature cost_curvature() const { return cost_curvature_; }
  const Coordinates& default_point() const { return default_point_; }

 private:
  explicit ControlSet(controls::ControlSpace space) : space_(std::move(space)) {}

  absl::Status ReadCost(const std::string& text);
  absl::Status FindDefaultControl();

  controls::ControlSpace space_;
  controls::Domain domain_;
  controls::FunctionList cost_;
  Curvature cost_curvature_;
  bool has_cost_ = false;
  Coordinates default_point_{};
  std::vector<double> default_control_;
};

}  // namespace fettle
