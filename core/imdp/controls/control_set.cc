#include "core/imdp/controls/control_set.h"

#include "core/base/errors.h"
#include "core/imdp/controls/basis.h"
#include "core/imdp/controls/constraints.h"
#include "core/imdp/controls/search.h"

namespace fettle {

absl::StatusOr<std::shared_ptr<const ControlSet>> ControlSet::Compile(
    const ControlSetSpec& spec, const std::map<std::string, double>& parameters) {
  FETTLE_ASSIGN_OR_RETURN(controls::ControlSpace space,
                          controls::ControlSpace::Compile(spec.controls, parameters));
  ControlSet set(std::move(space));
  FETTLE_ASSIGN_OR_RETURN(set.domain_, controls::CutDomain(set.space_, spec.constraints));
  FETTLE_RETURN_IF_ERROR(WithinField("constraints", set.FindDefaultControl()));
  FETTLE_RETURN_IF_ERROR(WithinField("control_cost", set.ReadCost(spec.control_cost)));
  return std::make_shared<const ControlSet>(std::move(set));
}

absl::Status ControlSet::ReadCost(const std::string& text) {
  cost_ = controls::FunctionList(size(), 2, std::vector<double>(MonomialCount(size())));
  if (text.empty()) return absl::OkStatus();
  FETTLE_ASSIGN_OR_RETURN(const Form form, space_.Read(text));
  cost_curvature_ = cost_.Assign(0, form, space_.box());
  has_cost_ = !form.terms.empty() || form.quadratic != Quadratic(form.quadratic.size());
  return absl::OkStatus();
}

absl::Status ControlSet::FindDefaultControl() {
  const Coordinates middle = Middle(space_.box());
  Coefficients closeness{};
  for (int i = 0; i < size(); ++i) {
    closeness[1 + i] = 2 * middle[i];
    closeness[ProductIndex(size(), i, i)] = -1;
  }
  const controls::Envelope envelope = {.table = closeness.data(),
                                       .count = 1,
                                       .width = MonomialCount(size()),
                                       .curvature = {.convex = false}};
  std::vector<double> multipliers(domain_.constraint_count);
  const controls::Maximum nearest =
      controls::FindMaximum(domain_, envelope, {.tolerance = 0.01}, middle, multipliers);
  if (nearest.value == -kInfinity) {
    return absl::InvalidArgumentError(
        nearest.bound == -kInfinity
            ? "the control set is empty: no control meets them all"
            : "the control set may be empty: no control was found that meets them all");
  }
  default_point_ = nearest.point;
  default_control_.resize(size());
  space_.ToControl(default_point_, default_control_);
  return absl::OkStatus();
}

double ControlSet::CostAt(std::span<const double> control) const {
  thread_local controls::Basis basis;
  basis.Reset(size(), cost_.terms());
  basis.MoveTo(space_.ToPoint(control).data());
  return cost_.Evaluate(0, basis.values());
}

}  // namespace fettle
