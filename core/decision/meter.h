// Measures the discounted cost of a policy or a rule, on random numbers that they can share.
//
// Late steps weigh little, so few episodes need them. Episodes run in batches, and each time the
// discount halves, half of a batch's episodes end and the others count double. Each renewal starts
// a new stream of random numbers, so the Nth unit is the same one under every strategy.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/budget.h"
#include "core/decision/rule.h"

namespace fettle::decision {

struct Strategy {
  const Process* process = nullptr;
  std::optional<Rule> rule;  // Left out: the process's policy.
};

// The means of a batch's episodes.
struct Batch {
  Costs costs;
  double steps = 0;  // Discounted, like the next.
  double steps_over_cap = 0;
};

// Immutable and thread-safe.
class Meter {
 public:
  static constexpr int kWidest = 16;
  static constexpr int kMostTasks = 8;  // Of `RunMany`, each with an asset of its own.

  // A batch has `width` episodes, a power of 2. None ends within `life`, the median with no
  // action, if there is one.
  Meter(const Outline& outline, std::optional<int> life, int width);

  int width() const { return width_; }
  double steps_per_batch() const;
  // In plain steps, of which a rule's are dearer where it needs beliefs.
  double rule_work_per_batch() const { return rule_weight_ * steps_per_batch(); }

  // Nothing, if the budget ran out or the policy had no answer. Given a cap on the chance of
  // failure, it counts the steps that pass it.
  std::optional<Batch> Run(const Strategy& strategy, Asset& asset, std::uint64_t seed,
                           std::int64_t batch, Budget& budget,
                           std::optional<double> cap = std::nullopt) const;

  // Batches from `first` on, side by side. It gives fewer than `count` where `Run` gives nothing.
  std::vector<Batch> RunMany(const Strategy& strategy, std::uint64_t seed, std::int64_t first,
                             int count, Budget& budget,
                             std::optional<double> cap = std::nullopt) const;

 private:
  struct Stretch {
    int steps;
    int episodes;
    double scale;
  };

  double discount_;
  int width_;
  double rule_weight_;
  bool outlasts_life_;  // Most episodes meet a failure, unless something forestalls it.
  std::vector<Stretch> stretches_;
};

}  // namespace fettle::decision
