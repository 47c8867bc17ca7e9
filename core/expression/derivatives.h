// Exact first and second derivatives of an expression, at a point or over a box.

#pragma once

#include <span>
#include <vector>

#include "core/expression/expression.h"
#include "core/expression/interval.h"
#include "core/expression/quadratic.h"

namespace fettle {

// `Number` is `double` or `Interval`. Keeps its working memory between calls, so each thread needs
// its own.
template <typename Number>
class Differentiator {
 public:
  // The Taylor coefficients up to degree two, in the order of quadratic.h, valid until the next
  // call. Variables that are not `moving` count as constants.
  //
  // At a point on a kink the result is that of one side; where a derivative does not exist, as for
  // sqrt at 0, it is not finite. Over a box it encloses the coefficients at every point, and a kink
  // leaves the second derivatives unbounded.
  std::span<const Number> Expand(const Expression& expression, std::span<const Number> at,
                                 VariableSet moving);

 private:
  // A value on the stack.
  struct Jet {
    Number* coefficients;
    bool varies;
  };

  void Propagate(Operation operation, Jet* operands);
  void Chain(Jet& jet, Number value, Number first, Number second) const;
  void ApplyFunction(Operation operation, Jet& jet) const;
  void Raise(Jet& jet, double exponent) const;
  void Scale(Jet& jet, Number factor) const;
  void Add(Jet& jet, double sign, const Jet& other) const;
  void Multiply(Jet& jet, const Jet& other) const;
  void Choose(Operation operation, Jet& jet, const Jet& other) const;

  int variables_ = 0;
  int width_ = 0;
  std::vector<Number> storage_;
  std::vector<Jet> stack_;
};

extern template class Differentiator<double>;
extern template class Differentiator<Interval>;

}  // namespace fettle
