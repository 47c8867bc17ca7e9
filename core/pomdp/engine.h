// Point-based value iteration from the pessimistic side.
//
// Each alpha is the cost of a real plan, so the value only overstates the optimum, and falls
// towards it. A walk samples beliefs under the policy so far; backups along it, last belief first,
// carry the gains back to the start; pruning drops the alphas that no longer win anywhere.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/base/random.h"
#include "core/pomdp/lookahead.h"
#include "core/pomdp/walk.h"

namespace fettle {

// Used by one thread, which spreads the work through its budget. Its results follow from the model
// and the calls alone, whatever the number of threads.
class PointEngine {
 public:
  struct Options {
    double gap = 1e-3;  // Gains far below this share of the value are not worth an alpha.
    std::uint64_t seed = 0;
    double least_scale = 0;  // A smaller value is judged as if it were this large.
    // Past this many alphas a stage is pruned ever more coarsely, which keeps queries quick.
    int usual_alphas = 56;
    // For each alpha, pruning heeds this many beliefs besides, so that it seldom undoes a gain.
    int spare_witnesses = 0;
    std::size_t other_bytes = 0;  // What the job holds besides the engine's own alphas.
    // Draws a belief that users might ask about, though the policy need not lead there.
    std::function<Visit(Random&)> draw_visit;
    std::optional<Guide> guide;
  };

  // What the engine has done so far.
  struct Effort {
    int walks = 0;
    std::int64_t backups = 0;
    std::int64_t gains = 0;  // The backups that gave an alpha.
    double work = 0;
  };

  // The model must outlive the engine. Each stage of `first_plans` needs an alpha, and one that
  // answers an alarm if there are any.
  PointEngine(const PointModel& model, Stages first_plans, Options options);

  // What the engine needs before its first walk.
  static std::size_t InitialBytes(int states, int stages);

  // Makes this many more walks, unless the budget is spent first.
  void Improve(int walks, Budget& budget);

  // Backs up beliefs that the caller has found, the last first.
  void ImproveAt(std::vector<Visit> visits, Budget& budget);

  // Spends about this much work on a controller for some of these beliefs and those of the policy,
  // which pays where the discount is near 1. The model must suit `FindController`.
  void ImproveLevel(std::vector<Visit> visits, double work, Budget& budget);

  // The expected cost at the start.
  double value() const { return value_; }

  // The size against which gains are judged: the value's, unless that is near 0.
  double scale() const { return scale_; }

  // The stages as they are now, until the next improvement.
  const Stages& stages() const { return *stages_; }

  // The stages as they are now; later walks leave them alone.
  std::shared_ptr<const Stages> Snapshot();

  Options& options() { return options_; }
  const Effort& effort() const { return effort_; }
  std::size_t bytes() const { return own_bytes_; }

 private:
  // What the engine remembers of a stage, beyond what a policy needs.
  struct Ledger {
    std::vector<Visit> witnesses;  // Beliefs at which alphas have won, the newest last.
    std::size_t witness_bytes = 0;
    int size_when_pruned = 0;
    int added_since_renewal = 0;
    float coarseness = 1;  // Grows with the set, and lets pruning lose more.
  };
  using Walks = std::vector<std::vector<Visit>>;

  bool OwnStages(Budget& budget);
  int BatchSize() const;
  Visit Anywhere(int stage) const;
  std::vector<Visit> SampleWalk(int number, Budget& budget) const;
  void BackUpWalks(const Walks& walks, double growth_between_prunings, Budget& budget);
  void BackUpTogether(std::span<const Visit* const> visits, Budget& budget);
  std::optional<Alpha> BackUp(const Visit& visit, std::int64_t number, Lookahead& lookahead) const;
  bool Gains(const Alpha& alpha, const Visit& visit) const;
  void Add(Alpha alpha, const Visit& witness, Budget& budget);
  void Share(const Alpha& alpha, const Visit& witness, Budget& budget);
  void Renew(int stage);
  void Prune(int stage, std::span<const Visit* const> recent, Budget& budget);
  void UpdateValue();
  double tolerance() const;
  double LeastGain(const Visit& visit) const;

  const PointModel& model_;
  Options options_;
  std::shared_ptr<Stages> stages_;
  std::vector<Ledger> ledgers_;
  std::vector<Visit> starts_;
  std::vector<PointChoice> fresh_choices_;  // Those whose action forgets.
  Lookahead lookahead_;
  std::size_t own_bytes_ = 0;
  std::size_t walk_bytes_ = 0;
  double backup_work_ = 0;  // Of a recent backup, on average.
  double value_ = 0;
  double scale_ = 0;
  Effort effort_;
};

}  // namespace fettle
