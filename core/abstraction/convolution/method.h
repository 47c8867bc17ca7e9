// The default method, in which nature may only move the mean and the sd within a cell's image. See
// docs/stochastic-systems-method.md.

#pragma once

#include "core/abstraction/method.h"

namespace fettle::abstraction {

const Method& ConvolutionMethod();

}  // namespace fettle::abstraction
