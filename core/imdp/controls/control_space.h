// The controls' names and ranges, and the scaled coordinates in which searches work.
//
// Each control is `offset + scale * x`, with x's range between 1 and 2 wide and no further from 0
// than 2, so that no tolerance depends on the user's units. Scales are powers of two, and offsets
// are taken only where subtracting them is exact: ends and listed values survive the round trip.

#pragma once

#include <cmath>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/expression/parse.h"
#include "core/imdp/controls/domain.h"
#include "core/imdp/controls/spec.h"

namespace fettle::controls {

// Sums and products of a few numbers of this size do not overflow.
inline constexpr double kLargest = 1e60;

inline bool IsModest(double x) { return std::abs(x) <= kLargest; }

// Immutable.
class ControlSpace {
 public:
  // Errors name a field such as `controls[1].min`.
  static absl::StatusOr<ControlSpace> Compile(std::span<const ControlSpec> controls,
                                              const std::map<std::string, double>& parameters);

  std::span<const std::string> names() const { return symbols_.variables; }
  const Symbols& symbols() const { return symbols_; }

  // Every combination of the controls, with no constraint.
  const Domain& whole() const { return whole_; }
  std::span<const Interval> box() const { return whole_.box.span(); }

  // The nearest point of the box.
  Coordinates ToPoint(std::span<const double> control) const;
  void ToControl(const Coordinates& point, std::span<double> control) const;

  // Such as "load = 0.5, effort = 1".
  std::string Describe(const Coordinates& point, VariableSet variables = VariableSet().set()) const;

  // The same function of the scaled coordinates. Refused if it is not finite somewhere in the box.
  absl::StatusOr<Form> Admit(const Expression& expression) const;
  absl::StatusOr<Form> Read(const std::string& text) const;

  // The same for polynomials of this degree, one after another, in place.
  void Rescale(int degree, std::span<double> polynomials) const;

 private:
  absl::Status Add(const ControlSpec& control);

  Symbols symbols_;
  Domain whole_;
  Coordinates offsets_{};
  Coordinates scales_{};
};

}  // namespace fettle::controls
