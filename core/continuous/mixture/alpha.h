// An alpha-function: what a plan costs from each state on, apart from the failure cost due in that
// state itself. No choice changes that cost, and leaving its step out keeps the function smooth.

#pragma once

#include <span>
#include <vector>

#include "core/continuous/mixture/kernels.h"
#include "core/continuous/model.h"

namespace fettle::mixture {

// Weighted components of a dictionary. The first is component 0, the constant.
struct Terms {
  std::vector<int> components;
  std::vector<float> weights;

  static Terms Constant(double value) { return {{0}, {static_cast<float>(value)}}; }

  // The integral against a belief, given each component's.
  double Value(std::span<const float> masses) const {
    double value = 0;
    for (std::size_t j = 0; j < components.size(); ++j) {
      value += static_cast<double>(weights[j]) * masses[components[j]];
    }
    return value;
  }

  // Adds the integrals against `count` beliefs, given a table of masses by component.
  void AddValues(const float* masses, int count, float* values) const {
    AddRows({components, weights, count}, masses, count, values);
  }
};

struct Alpha {
  int action = 0;
  int inspection = 0;
  Terms terms;
};

// The pairs of action and inspection are numbered by action, then by inspection.
inline int CountChoices(const ContinuousModel& model) {
  return static_cast<int>(model.actions.size() * model.inspections.size());
}
inline int ChoiceIndex(const ContinuousModel& model, int action, int inspection) {
  return action * static_cast<int>(model.inspections.size()) + inspection;
}

inline bool Allows(const ContinuousModel& model, bool failed, int action) {
  return !failed || (model.failure && model.failure->forced_action == action);
}

// A finite horizon has alpha-functions for each step, and an endless one a single stage of them.
inline int CountStages(const ContinuousModel& model) { return model.horizon.value_or(1); }
inline int StageOf(const ContinuousModel& model, int step) { return model.horizon ? step : 0; }

}  // namespace fettle::mixture
