// Proof that an expression is zero everywhere, by multiplying it out.
//
// Bounds over boxes cannot show this: they close in on zero without ever reaching it.

#pragma once

#include "core/expression/expression.h"

namespace fettle {

// Whether the expression, brought over one denominator, has a numerator that cancels but for
// rounding. Functions such as exp count as unknowns of their own, so false proves nothing.
bool IsIdenticallyZero(const Expression& expression);

}  // namespace fettle
