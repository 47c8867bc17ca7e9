// The chances of an inspection's outcomes, from likelihoods that need not sum to 1.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/continuous/state_function.h"

namespace fettle {

inline constexpr int kMaxResults = 256;  // Outcomes or grades of one inspection.

// Immutable and thread-safe.
class OutcomeChances {
 public:
  // In the range no likelihood may be negative, and their sum must be positive.
  OutcomeChances(std::vector<StateFunction> likelihoods, const Range& range);

  int count() const { return static_cast<int>(likelihoods_.size()); }

  // Exact. Outside the range a negative likelihood counts as 0, and where all are 0 the chances
  // are those at the nearest point of the range.
  void Evaluate(const Vector& state, std::span<double> chances) const;

  // The same, read from a fine table where the chances vary along one direction only.
  void Interpolate(const Vector& state, std::span<double> chances) const;
  double Interpolate(const Vector& state, int outcome) const;

  // A basis of the directions along which the chances vary.
  const std::vector<Vector>& directions() const { return directions_; }

  // With one direction, the distance along it over which a chance can change greatly.
  double feature_length() const { return feature_length_; }

 private:
  struct Place {
    const double* row;  // The table's node below; the one above follows it.
    double share;       // Of the way to the node above.

    double Read(int outcome, int outcomes) const {
      return row[outcome] + share * (row[outcome + outcomes] - row[outcome]);
    }
  };

  void Tabulate();
  std::optional<Place> Locate(const Vector& state) const;

  std::vector<StateFunction> likelihoods_;
  Range range_;
  std::vector<Vector> directions_;
  double table_start_ = 0;
  double table_density_ = 0;   // Nodes per unit along the direction.
  std::vector<double> table_;  // By node, then by outcome.
  double feature_length_ = 0;
};

}  // namespace fettle
