// An expression of the hidden state that is finite everywhere.

#pragma once

#include <optional>
#include <vector>

#include "core/expression/expression.h"
#include "core/expression/interval.h"
#include "core/gaussian/gaussian.h"

namespace fettle {

// Where the solver must be accurate.
struct Range {
  int size = 0;
  Vector min{};
  Vector max{};

  double width(int variable) const { return max[variable] - min[variable]; }
  Vector Nearest(const Vector& state) const;

  // The values that `direction . s` takes.
  Interval Along(const Vector& direction) const;

  // A state at which `direction . s` is `share` of the way through those values. The variables that
  // the direction leaves out are taken from `others`.
  Vector PointAlong(const Vector& direction, double share, Vector others) const;
};

// The function is `offset + slope . s`, plus a rest that depends on the state only through
// `direction . s` for each of `curved_directions`.
struct Shape {
  double offset = 0;
  Vector slope{};
  std::vector<Vector> curved_directions;
};

// Immutable and thread-safe.
class StateFunction {
 public:
  StateFunction() = default;  // The constant 0.
  // The expression must be finite in the range.
  StateFunction(Expression expression, const Range& range);

  // Where the expression is not finite, its value at the nearest point of the range.
  double operator()(const Vector& state) const {
    return affine() ? shape_.offset + Dot(shape_.slope, state) : EvaluateCurved(state);
  }

  bool affine() const { return shape_.curved_directions.empty(); }
  std::optional<double> constant() const;
  const Shape& shape() const { return shape_; }
  const Expression& expression() const { return expression_; }

  // Directions, not always independent, such that the function depends on `direction . s` alone.
  std::vector<Vector> Directions() const;

 private:
  double EvaluateCurved(const Vector& state) const;

  Expression expression_;
  Range range_;
  Shape shape_;
};

// A basis of the directions' span, in reduced row echelon form. The range sets the scale below
// which an entry counts as 0.
std::vector<Vector> ReduceToBasis(std::vector<Vector> directions, const Range& range);

}  // namespace fettle
