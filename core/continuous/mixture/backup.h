// Point-based backups of one stage's alpha-functions.

#pragma once

#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/continuous/mixture/probes.h"

namespace fettle::mixture {

// Each alpha-function has a witness: the belief at which it is backed up again in every round.
struct Stage {
  std::vector<Alpha> alphas;
  std::vector<Point> witnesses;
};

// What all backups of a round share.
struct Workspace {
  const Forecaster& forecaster;
  const Bank& bank;
  std::span<const Probe> probes;
  const ProbeTables& tables;
  int selectable = 0;  // See `Dictionary`.
  int max_terms = 0;
  double scale = 0;       // See `Audit`.
  double resolution = 0;  // A difference in value that is worth an alpha-function. Positive.
  Budget& budget;

  std::vector<double> misfits;  // By probe: the sum of the fits' squared errors, in tolerances.
  std::int64_t backups = 0;
};

// Backups run in parallel batches of a fixed size, so that threads make no difference. If the
// budget is spent, each step leaves a stage that is usable but out of date.
class StageBackup {
 public:
  // `next` is null at the last step, and `&stage` for an endless horizon.
  StageBackup(Workspace& workspace, Stage& stage, const Stage* next);

  // Replaces every alpha-function by the backup at its witness. None may outlive a round: wherever
  // its error flattered the planner, no later one could displace it.
  void Renew();

  // Backs up at each point in turn, and keeps what gains.
  void Extend(std::span<const Point> points);

  // Alpha-functions that value the choices that lose at these points. Has every choice, provided
  // that some point has not failed.
  std::vector<Alpha> FitAlternatives(std::span<const Point> points);

 private:
  struct Fitted {
    Alpha alpha;
    Floats values;              // At the probes.
    std::vector<float> errors;  // There too, in tolerances.
  };
  // A belief, and what the stage makes of it so far.
  struct Standing {
    const Point& point;
    std::vector<float> masses;
    int best = 0;
    double value = 0;
  };

  Future future() const;
  Standing Assess(const Point& point) const;
  Fitted Fit(const Plan& plan, const Standing& standing, double best_value) const;
  void Admit(const Fitted& fitted);
  void LowerEnvelope(int action, std::span<const float> values);

  Workspace& workspace_;
  const ContinuousModel& model_;
  Stage& stage_;
  const Stage* next_;
  std::vector<float> envelope_;  // The stage's least value at each probe.
};

}  // namespace fettle::mixture
