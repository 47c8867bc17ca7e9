// The objective of a search: at each point, the greatest or the least of a table of functions.

#pragma once

#include <cstddef>
#include <span>

#include "core/imdp/controls/function_list.h"

namespace fettle::controls {

struct Envelope {
  const double* function(int index) const {
    return table + static_cast<std::size_t>(index) * width;
  }

  const double* table;  // Vectors of coefficients, one after another.
  int count;
  int width;
  std::span<const Term> terms;
  Curvature curvature;  // Of every function.

  // For the least, the functions must be ordered so that at any point their values first fall and
  // then rise.
  bool least = false;
};

}  // namespace fettle::controls
