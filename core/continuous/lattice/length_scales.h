// The distances along one axis over which a model changes, from samples of its expressions.

#pragma once

#include <optional>

#include "core/continuous/lattice/reduction.h"

namespace fettle {

// Each distance is infinite where nothing sets it. Must not outlive its arguments.
class LengthScales {
 public:
  LengthScales(const Reduction& reduction, const Range& box, int axis);

  // The sd of the quietest action that moves the axis on from where it was: at one coordinate, or
  // typically.
  double StepNoise(std::optional<double> coordinate = std::nullopt) const;

  // Whether that depends on the coordinate.
  bool NoiseVaries() const;

  // The least positive sd that the axis starts with, at first or after a renewal.
  double StartingSpread() const;

  // The least distance that makes a difference to another axis's move or to an inspection.
  double FeltDistance() const;

 private:
  template <typename Measure>
  double Typical(const Measure& measure) const;
  double FeltByMove(int action, int other, bool still) const;
  double FinestGauge(int axis) const;

  const Reduction& reduction_;
  const ContinuousModel& model_;
  const Range& box_;
  int axis_;
};

}  // namespace fettle
