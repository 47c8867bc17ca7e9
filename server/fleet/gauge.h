// What a gauge's readings mean, where it reads one variable of a continuous POMDP.

#pragma once

#include <optional>
#include <string>

#include "core/expression/parse.h"
#include "server/registry/entries.h"

namespace fettle::server {

// How far a reading may lie from the truth, by the gauge's error.
inline constexpr double kExplainedSds = 3;

// It must not outlive its model.
class Gauge {
 public:
  // Nothing for an inspection of any other sort.
  static std::optional<Gauge> Of(const ModelEntry& model, const std::string& inspection);

  // Its own error, at about that reading.
  double SdAt(double reading) const;

  // Whether the reading lies where a failure would have announced itself.
  bool ShowsFailure(double reading) const;

  // For a unit of unknown age: a first belief that leaves the variable to this reading. Nothing if
  // the model's own explains it.
  std::optional<v1::Belief> BeliefFor(double reading) const;

  // That of the variable, if the gauge keeps its scale, as `wall` and `nominal - loss` do. For a
  // variable with none, that which a parameter such as `readings_in_mm` states.
  std::string unit() const;

 private:
  Gauge() = default;

  // With the other variables at their first means.
  double At(const Expression& expression, double value) const;
  double ValueFor(double reading) const;

  const v1::ModelOutline* outline_ = nullptr;
  int variable_ = 0;
  Expression reads_;
  Expression sd_;
  std::string stated_unit_;
  std::optional<Condition> failure_;  // Only if it is announced, and is of this variable alone.
  v1::UpdatedBelief first_;
  std::vector<double> means_;
};

}  // namespace fettle::server
