// A move or a reading, `mean` plus N(0, `sd`^2), as a line under one Gaussian.

#pragma once

#include "core/continuous/moments.h"

namespace fettle {

// The line misses the curvature, `line.residual`, and the noise's `unevenness`. Splitting the
// Gaussian shrinks both.
struct NoisyLine {
  NoisyLine(Lineariser& linearise, const StateFunction& mean, const StateFunction& own_sd)
      : line(linearise(mean)),
        sd(linearise(own_sd)),
        unevenness(linearise.Variance(sd)),
        noise(sd.mean * sd.mean + unevenness),
        variance(linearise.Variance(line) + noise) {}

  // The axis along which a split most reduces the greater miss.
  Vector WorstAxis(Lineariser& linearise) const {
    return line.residual > unevenness ? linearise.CurvedAxis(line) : linearise.SteepAxis(sd);
  }

  Linearisation line;
  Linearisation sd;
  double unevenness;  // The variance of the sd.
  double noise;       // A variance, like the next.
  double variance;
};

}  // namespace fettle
