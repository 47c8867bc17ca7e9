// A row of an interval MDP whose bounds depend on the controls.

#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/imdp/controls/control_set.h"
#include "core/imdp/controls/function_list.h"
#include "core/imdp/controls/spec.h"

namespace fettle {

// What makes a row's robust backup tractable, if anything, with the control cost counted.
enum class ControlCase {
  kListed,   // Every control is listed: each combination is tried.
  kLinear,   // Linear bounds on a polytope: the vertices suffice.
  kConvex,   // Lower bounds convex and upper concave, on a polytope: the vertices suffice.
  kConcave,  // Lower bounds concave and upper convex: each pivot is a convex program.
  kGeneral,  // Branch and bound.
};

// "listed", "linear", "convex", "concave" or "general".
std::string_view NameOf(ControlCase control_case);

// For messages.
struct RowNames {
  std::string_view state;
  std::function<std::string(int)> successor;  // By position in the row.
};

// At every control of its set, the bounds admit a distribution to within 1e-9. Immutable.
class ControlledRow {
 public:
  // Errors name the field `to.SUCCESSOR`, or `to` for a fault of the whole row, with the state and
  // a control in the message. Takes over the spec's coefficients without a copy. Thread-safe.
  static absl::StatusOr<ControlledRow> Compile(std::shared_ptr<const ControlSet> controls,
                                               BoundsSpec spec, const RowNames& names);

  int size() const { return bounds_.size() / 2; }  // Successors.
  const ControlSet& controls() const { return *controls_; }
  ControlCase control_case() const;
  std::size_t memory_bytes() const { return sizeof(*this) + bounds_.memory_bytes(); }

  // The constant bounds at one control, clipped to 0 <= lower <= upper <= 1.
  void BoundsAt(std::span<const double> control, std::span<double> lower,
                std::span<double> upper) const;

  // Numbered as in `BoundsSpec`, in scaled coordinates. Their terms start with the cost's.
  const controls::FunctionList& bounds() const { return bounds_; }

  // The curvature of each lower bound, and of minus each upper bound.
  Curvature curvature() const { return curvature_; }

 private:
  ControlledRow() = default;

  std::shared_ptr<const ControlSet> controls_;
  controls::FunctionList bounds_;
  Curvature curvature_;
};

}  // namespace fettle
