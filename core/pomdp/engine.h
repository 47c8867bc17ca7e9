// Point-based value iteration from the pessimistic side.
//
// Each alpha is the cost of a real plan, so the value only overstates the optimum, and falls
// towards it. A walk samples beliefs under the policy so far; backups along it, last belief first,
// carry the gains back to the start; pruning drops the alphas that no longer win anywhere.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "core/base/budget.h"
#include "core/base/random.h"
#include "core/pomdp/lookahead.h"
#include "core/pomdp/walk.h"

namespace fettle {

// Used by one thread. Its results follow from the model and the options alone.
class PointEngine {
 public:
  struct Options {
    double gap = 1e-3;  // Gains far below this share of the value are not worth an alpha.
    std::uint64_t seed = 0;
    double least_scale = 0;  // A smaller value is judged as if it were this large.
    // Past this many alphas a stage is pruned ever more coarsely, which keeps queries quick.
    int usual_alphas = 56;
    std::size_t other_bytes = 0;  // What the job holds besides the engine's own alphas.
    // Draws a belief that users might ask about, though the policy need not lead there.
    std::function<SparseBelief(Random&)> draw_belief;
  };

  // The model must outlive the engine.
  PointEngine(const PointModel& model, Options options);

  // What the engine needs before its first walk.
  static std::size_t InitialBytes(int states, std::optional<int> horizon);

  // Makes this many more walks, unless the budget is spent first.
  void Improve(int walks, Budget& budget);

  // The expected cost at the start.
  double value() const { return value_; }

  // The size against which gains are judged: the value's, unless that is near 0.
  double scale() const { return scale_; }

  // The stages as they are now; later walks leave them alone.
  std::shared_ptr<const Stages> Snapshot();

  int walks() const { return walks_; }
  std::int64_t backups() const { return backups_; }

 private:
  // What the engine remembers of a stage, beyond what a policy needs.
  struct Ledger {
    std::vector<Visit> witnesses;  // For each alpha, a belief at which it won.
    int size_when_pruned = 0;
    int added_since_renewal = 0;
    float coarseness = 1;  // Grows with the set, and lets pruning lose more.
  };

  void StartPessimistic();
  std::vector<Visit> SampleWalk(Budget& budget);
  void BackUp(const Visit& visit, Budget& budget);
  void Add(std::span<const float> alpha, const Rating& rating, const Visit& witness);
  void Renew(int stage);
  void Prune(int stage, const std::vector<Visit>& recent, Budget& budget);
  void UpdateValue();
  float tolerance() const;
  double effective_horizon() const;

  const PointModel& model_;
  Options options_;
  std::shared_ptr<Stages> stages_;
  std::vector<Ledger> ledgers_;
  Lookahead lookahead_;
  std::size_t held_bytes_ = 0;
  double value_ = 0;
  double scale_ = 0;
  int walks_ = 0;
  std::int64_t backups_ = 0;
};

}  // namespace fettle
