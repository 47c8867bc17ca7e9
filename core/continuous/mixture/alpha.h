// An alpha-function: what a plan costs from each state on, apart from the failure cost due in that
// state itself. No choice changes that cost, and leaving its step out keeps the function smooth.

#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/base/horizon.h"
#include "core/base/kernels.h"
#include "core/continuous/model.h"

namespace fettle::mixture {

// Weighted components of a dictionary. The first is component 0, the constant.
using Terms = std::vector<Entry>;

// A cost past this is as bad as any, and sums of such still fit a float.
inline float ToFloat(double cost) { return static_cast<float>(std::clamp(cost, -1e30, 1e30)); }

// The integral against a belief, given its masses: the integral of each component against it.
inline double Integrate(const Terms& terms, std::span<const float> masses) {
  double value = 0;
  for (const Entry& term : terms) value += static_cast<double>(term.weight) * masses[term.index];
  return value;
}

// A row for each component, and a column for each of many beliefs. Rows are whole blocks.
struct MassTable {
  int columns = 0;
  Floats entries;

  const float* row(int component) const { return &entries[std::size_t{1} * component * columns]; }
  float* row(int component) { return &entries[std::size_t{1} * component * columns]; }

  // Adds the integral against each column's belief to `values`.
  void AddIntegrals(const Terms& terms, Floats& values) const {
    SumRows({entries.data(), std::size_t{1} * columns, columns}, terms, true, values.data());
  }
  Floats Integrals(const Terms& terms) const {
    Floats values(columns);
    AddIntegrals(terms, values);
    return values;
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

inline double EffectiveLength(const ContinuousModel& model) {
  return EffectiveHorizon(model.discount, model.horizon);
}

}  // namespace fettle::mixture
