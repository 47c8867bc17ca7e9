// All that forecasts and comparisons know of a POMDP, whatever its kind: the model from one belief
// on, and perhaps a policy.

#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/base/random.h"
#include "core/decision/sketch.h"
#include "core/gaussian/gaussian.h"
#include "core/rules/rules.h"

namespace fettle::decision {

inline constexpr int kMaxSteps = 10'000;  // Of a forecast, and of a life that is searched for.
inline constexpr std::size_t kAssetBytes = 8'000'000;  // Of the beliefs that one asset remembers.

// Whether the work must stop.
using Halted = std::function<bool()>;

// The same for a loop of cheap steps, which asks only now and then.
inline bool HaltedAt(int step, const Halted& halted) { return step % 128 == 127 && halted(); }

// Prices are those expected at the start.
struct Outline {
  struct Action {
    std::string name;
    bool mends = false;          // It moves the state otherwise than the idle action does.
    bool renews = false;         // Where it leads does not depend on the state.
    bool always_allowed = true;  // Until a failure announces itself.
    double price = 0;
    int plain_inspection = 0;  // The cheapest that goes with it.
  };
  struct Inspection {
    std::string name;  // Empty where it is part of its action.
    bool sees = false;
    double price = 0;
  };
  // A step that wears the asset as an idle one does, and shows something.
  struct Probe {
    std::string name;
    Step step;
    std::vector<std::string> results;  // Empty for a gauge.
    bool ordered = false;              // The results are bands of one reading.
  };

  double discount = 1;
  std::optional<int> horizon;
  int first_step = 0;
  bool has_policy = false;
  bool can_fail = false;
  double failure_price = 0;  // About the greatest.
  bool has_running_cost = false;
  std::optional<int> idle;
  std::optional<int> forced_action;  // Set where failure announces itself.
  Rules rules;
  std::vector<Action> actions;
  std::vector<Inspection> inspections;
  std::vector<Probe> probes;
  std::vector<std::string> variables;  // Of a continuous state.
  std::vector<std::string> ratings;    // Of a discrete one. Empty if there are too many to follow.

  Step Plain(int action) const { return {action, actions[action].plain_inspection}; }
  double PriceOf(Step step) const {
    return actions[step.action].price + inspections[step.inspection].price;
  }
  bool IsOrder(int action) const {
    return rules.keep_time() && rules.actions[action].orders != kNoOrder;
  }
  int LeadTime(int action) const { return rules.keep_time() ? rules.actions[action].lead_time : 0; }
  int OnlyEvery(int action) const {
    return rules.keep_time() ? rules.actions[action].only_every : 1;
  }

  // Whether a failure is so dear that good strategies meet too few to count them.
  bool FailsTooRarely() const;

  // The cheapest inspection that resets the clock of `rules.inspect_every`, which must be set.
  int DueInspection() const;

  // The least step at which the same choices are open, and the same number of decisions is left.
  int PhaseOf(int step) const;

  // How many steps it takes the discount to fall to `weight`, and at most `most`.
  int StepsToWeigh(double weight, int most) const;
};

// A simulated asset: a true state, and the belief about it. For one thread at a time, and must not
// outlive its process.
class Asset {
 public:
  virtual ~Asset() = default;

  virtual void Start(Random& random) = 0;

  // The failure's part may be its mean over the last move, which varies less.
  virtual Costs Pay(Step step) const = 0;

  // Takes the same random numbers whatever the action, so that strategies can share them.
  virtual void Move(int action, Random& random) = 0;

  // The reading, or the number of the result, that an inspection shows after the last move.
  virtual double Look(int inspection) const = 0;

  virtual bool failed() const = 0;
  virtual bool alarmed() const = 0;  // The failure has announced itself.

  // Moves the belief on by the last move and what the inspection shows. The next three need it to
  // have been called after every move.
  virtual void Observe(Step step) = 0;
  virtual std::optional<Step> Choose() = 0;  // Nothing, if the policy has no answer.
  virtual double FailureChance(int action) const = 0;
  virtual double ExpectedFailureCost(int action) const = 0;  // After the move.

  // A count of the work so far, in about microseconds. Unlike a clock, it is the same on every run.
  virtual double effort() const = 0;
};

// What a forecast follows. Past `steps`, up to `search`, only the first failure is looked for.
struct Course {
  bool no_action = false;
  int steps = 0;
  int search = 0;
};

// Makes the episodes of one forecast. Must not outlive its process.
class Seer {
 public:
  virtual ~Seer() = default;

  // Adds an episode to the sketch, and appends the choices that the policy made.
  virtual absl::Status Foresee(Random& random, Sketch& sketch, std::vector<Step>& taken) = 0;

  // Whether one episode gives every figure exactly.
  virtual bool exact() const { return false; }

  // The distribution of a continuous state in the first rows, for which no points are drawn.
  virtual std::vector<Mixture> KnownStates() const { return {}; }

  virtual double effort() const = 0;
};

// Immutable and thread-safe.
class Process {
 public:
  explicit Process(Outline outline) : outline_(std::move(outline)) {}
  virtual ~Process() = default;

  const Outline& outline() const { return outline_; }

  virtual std::unique_ptr<Asset> NewAsset() const = 0;

  // `halted` must outlive the seer, whose episodes are CANCELLED once it is true.
  virtual std::unique_ptr<Seer> NewSeer(const Course& course, const Halted& halted) const = 0;

 private:
  Outline outline_;
};

// The errors of an episode.
absl::Status HaltedError();
absl::Status NoAnswerError();

}  // namespace fettle::decision
