// A checked continuous POMDP. Inside the core everything is a cost: rewards are negated on the way
// in, and `InOwnTerms` turns a result back.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/continuous/spec.h"
#include "core/continuous/state_function.h"
#include "core/gaussian/gaussian.h"
#include "core/rules/rules.h"

namespace fettle {

class OutcomeChances;

inline constexpr int kMaxActions = 64;
inline constexpr int kMaxInspections = 32;
inline constexpr int kMaxHorizon = 10'000;
inline constexpr int kMaxStep = 2'000'000'000;
// Of a first belief, or of one in a request: the filter's work grows quickly with it.
inline constexpr int kMaxGivenComponents = 256;

// One variable's move, to N(mean, sd^2). Outside the range `sd` may be negative: take its size.
struct Move {
  StateFunction mean;
  StateFunction sd;
};

struct Action {
  StateFunction cost;
  std::vector<Move> moves;  // One for each variable, those that stay included.
};

struct Inspection {
  enum class Kind { kBlind, kReading, kGrades, kOutcomes };

  Kind kind = Kind::kBlind;
  StateFunction cost;
  StateFunction reads;  // For a reading and for grades, like `sd`.
  StateFunction sd;
  std::vector<std::string> result_names;  // Of the grades or the outcomes.
  std::vector<double> grade_edges;  // Grade g spans [edge g, edge g + 1); the ends are infinite.
  std::shared_ptr<const OutcomeChances> outcomes;
};

struct Failure {
  StateFunction margin;    // Positive where the asset has failed.
  bool inclusive = false;  // Whether a margin of 0 is a failure too.
  StateFunction cost;
  std::optional<int> forced_action;  // Set where failure announces itself.

  bool Holds(const Vector& state) const {
    const double value = margin(state);
    return inclusive ? value >= 0 : value > 0;
  }
};

// What an inspection showed: `reading` for a reading, `result` for a grade or an outcome.
struct Observation {
  double reading = 0;
  int result = 0;
};

// Independent Gaussians, one for each variable: where a move from a known state lands.
struct Landing {
  Vector mean{};
  Vector sd{};
};

struct Belief {
  Mixture mixture;      // The weights sum to 1.
  int step = 0;         // How many moves lie behind.
  bool failed = false;  // A failure has announced itself, so the next action is forced.
  Counters counters;

  Standing standing() const { return {step, counters, failed}; }
};

// Shared as `shared_ptr<const ContinuousModel>`, and then thread-safe.
struct ContinuousModel {
  bool in_rewards = false;
  double discount = 1;
  std::optional<int> horizon;
  Range range;
  Mixture initial;
  StateFunction cost;
  std::optional<Failure> failure;
  std::vector<Action> actions;
  std::vector<Inspection> inspections;
  std::vector<std::string> variable_names;
  std::vector<std::string> action_names;
  std::vector<std::string> inspection_names;
  std::optional<int> idle;  // The action of a step for which none is named.
  Rules rules;

  int size() const { return range.size; }
  bool announces_failure() const { return failure && failure->forced_action; }
  Belief InitialBelief() const { return {.mixture = initial}; }
  double InOwnTerms(double as_cost) const { return in_rewards ? 0 - as_cost : as_cost; }

  Landing Land(const Vector& state, int action) const;

  // What a step pays at `state`, apart from failure.
  double RunningCost(const Vector& state, int action, int inspection) const {
    return cost(state) + actions[action].cost(state) + inspections[inspection].cost(state);
  }
  double FailureCost(const Vector& state) const {
    return failure && failure->Holds(state) ? failure->cost(state) : 0;
  }
};

// Checks the whole spec. An error is a `FieldError` whose path starts inside `continuous_pomdp`.
absl::StatusOr<std::shared_ptr<const ContinuousModel>> CompileModel(const ContinuousSpec& spec);

// Refuses a belief from outside that does not fit the model: sizes, numbers that are not finite,
// weights, covariances that are not positive semi-definite, or a failure that cannot be announced.
// Scales the weights to a sum of 1.
absl::Status AdmitBelief(const ContinuousModel& model, Belief& belief);

}  // namespace fettle
