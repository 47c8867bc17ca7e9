// What to draw of a continuous POMDP's state: the number that tells most, and where it fails.

#pragma once

#include <optional>

#include "core/continuous/model.h"

namespace fettle::report {

inline Vector DirectionOf(int variable) { return kIdentity[variable]; }

// The variable that a direction follows, if it is just one.
std::optional<int> VariableOf(const Vector& direction);

// The sum of variables on which failure depends, or else the one that it depends on most.
Vector ConditionOf(const ContinuousModel& model);

// The value of `direction . s` at which the asset fails, if nothing else bears on that.
std::optional<double> FailureLimit(const ContinuousModel& model, const Vector& direction);

// A variable that is only ever read through a curve, as in a fitted power law, is known to people
// by that reading. The curve never turns back, so it keeps quantiles. Must not outlive the model.
class GaugeScale {
 public:
  static std::optional<GaugeScale> Find(const ContinuousModel& model, int variable);

  double Reading(double value) const;
  double Value(double reading) const;

  const std::string& inspection() const { return model_->inspection_names[inspection_]; }

 private:
  GaugeScale(const ContinuousModel& model, int variable, int inspection);

  const ContinuousModel* model_;
  int variable_;
  int inspection_;
  Interval values_;  // Over which the curve has been checked.
};

}  // namespace fettle::report
