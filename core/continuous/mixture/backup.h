// Point-based backups of the alpha-functions of one step's stages.

#pragma once

#include <functional>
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
  const Calendar& calendar;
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
// budget is spent, each call leaves stages that are usable but out of date.
class StepBackup {
 public:
  // The next step's stages must have been backed up. Without a horizon they are this step's own.
  StepBackup(Workspace& workspace, std::span<Stage> stages, int step);

  // Replaces every alpha-function by the backup at its witness. None may outlive a round: wherever
  // its error flattered the planner, no later one could displace it.
  void Renew();

  // Backs up at the points, which are listed by stage, and keeps what gains.
  void Extend(std::span<const std::vector<Point>> points);

  // Alpha-functions that value the choices that lose at these points. Has every choice that is open
  // at any of them.
  std::vector<Alpha> FitAlternatives(int stage, std::span<const Point> points);

 private:
  // A place in one of the stage's lists.
  struct Task {
    int stage = 0;
    int position = 0;
    int step = 0;
  };
  struct Fitted {
    Alpha alpha;
    Floats values;              // At the probes.
    std::vector<float> errors;  // There too, in tolerances.
  };
  // A belief, and what the stage makes of it so far.
  struct Assessment {
    int stage = 0;
    const Point& point;
    std::vector<float> masses;
    int best = 0;
    double value = 0;
  };

  // Later beliefs first, so that values travel back along a whole walk in one round.
  std::vector<Task> OrderTasks(const std::function<std::span<const Point>(int)>& points_of) const;
  Assessment Assess(int stage, const Point& point) const;
  Fitted Fit(const Plan& plan, const Assessment& known, double best_value) const;
  void Admit(int stage, const Fitted& fitted);
  void LowerEnvelope(int stage, int action, std::span<const float> values);

  Workspace& workspace_;
  const ContinuousModel& model_;
  std::span<Stage> stages_;
  int first_stage_;
  Future future_;
  std::vector<std::vector<float>> envelopes_;  // Each stage's least value at each probe.
};

}  // namespace fettle::mixture
