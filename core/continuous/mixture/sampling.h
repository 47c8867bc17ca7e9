// Where to back up and where to fit: beliefs that a policy meets, and others around them.

#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/base/random.h"
#include "core/continuous/mixture/probes.h"
#include "core/continuous/policy.h"

namespace fettle::mixture {

// The slack of a belief that no policy is known to come near.
inline constexpr float kRemoteSlack = 20;

// The slack of a belief that a policy does not meet, but might.
inline constexpr float kNearSlack = 2;

inline constexpr int kProbeKinds = 8;

template <typename List>
const auto& Pick(const List& list, Random& random) {
  return list[random.Below(static_cast<int>(list.size()))];
}

inline double LogUniform(double low, double high, Random& random) {
  return low * std::pow(high / low, random.Uniform());
}

struct Visit {
  Belief belief;
  Choice choice;        // The policy's, whatever the walk then did.
  double flattery = 0;  // If an audit has been: by how much the choice costs more than its value.
};

// The chance, at each step, of a random action and of a random inspection, if the rules allow it.
struct Exploration {
  double action = 0;
  double inspection = 0;
};

// Follows the policy from the first belief for `length` steps, or until the horizon or the end of
// the budget.
std::vector<Visit> Walk(const ContinuousPolicy& policy, int length, Exploration exploration,
                        Random& random, Budget& budget);

// Draws beliefs about some that were visited. Thread-safe; must not outlive its arguments.
class BeliefSampler {
 public:
  BeliefSampler(const ContinuousModel& model, const Range& domain, std::span<const Visit> visits)
      : model_(model), domain_(domain), visits_(visits) {}

  // The kinds of probe take turns by `index`, so that each has its share.
  Point DrawProbe(int index, Random& random) const;

  // Anywhere in the domain, or a visited belief with one variable put anywhere.
  Point DrawRemote(Random& random) const;

  // Just after a failure has announced itself.
  Point DrawFailed(Random& random) const;

 private:
  Belief DrawSuccessor(Random& random) const;
  Belief DrawDisplaced(Random& random) const;

  const ContinuousModel& model_;
  const Range& domain_;
  std::span<const Visit> visits_;
};

}  // namespace fettle::mixture
