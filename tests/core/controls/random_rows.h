// Valid random rows of each shape, in controls of assorted units.

#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/random.h"
#include "core/imdp/controls/controlled_row.h"

namespace fettle {

// Of the lower bounds. The upper ones bend the other way.
enum class BoundShape {
  kLinear,
  kConcaveQuadratic,
  kConcave,
  kKinked,
  kConvex,
  kIndefinite,
  kWavy
};

enum class SetShape { kBox, kPolytope, kSimplex, kBall, kCurved, kMixed, kListed };

struct RowText {
  ControlSetSpec set;
  std::vector<std::string> bounds;  // Lower and upper in turn.
};

RowText RandomRow(BoundShape bounds, SetShape set, int controls, int successors, Random& random);

// The state is "worn", and the successors "s0", "s1" and so on.
absl::StatusOr<ControlledRow> CompileRow(const ControlSetSpec& set, BoundsSpec bounds);
absl::StatusOr<ControlledRow> CompileRow(const RowText& text);

}  // namespace fettle
