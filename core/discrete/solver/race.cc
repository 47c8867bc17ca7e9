#include "core/discrete/solver/race.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace fettle {
namespace {

// Each round adds this share to the work so far, of which the plans get between these shares.
constexpr double kGrowth = 0.2;
constexpr double kLeastPlanShare = 0.1;
constexpr double kMostPlanShare = 0.65;

// Of the plans' backups, twice this share is at the graph's beliefs. Where the discount is near 1,
// this share of their work goes to a controller.
constexpr double kGraphVisits = 0.3;
constexpr double kControllerShare = 0.5;

// The plans' tolerance falls, by at most this factor a round, while under this share of the backups
// meet it. It stays between these shares of the gap aimed for and of the gap so far.
constexpr double kFastestFall = 0.2;
constexpr double kAdmitted = 0.4;
constexpr double kFinestTolerance = 0.001;
constexpr double kCoarsestTolerance = 0.005;

constexpr double kFirstWork = 2e6;
constexpr double kFirstPlanGap = 1e-2;

Guide GuideOf(const PartedModel& model, const CertainCosts& corners) {
  const StageIndex index(model.points);
  Guide guide;
  for (int stage = 0; stage < index.size(); ++stage) {
    const Situation at = index.SituationOf(stage);
    if (at.step == model.points.horizon) break;
    std::vector<PointChoice>& choices = guide.choices.emplace_back();
    std::vector<double>& costs = guide.costs.emplace_back();
    for (int state = 0; state < model.points.parts[at.part].states; ++state) {
      const std::span<const double> all = corners[corners.CornerOf(at, state)];
      const auto least = std::ranges::min_element(all);
      choices.push_back(model.choices[least - all.begin()]);
      costs.push_back(*least);
    }
  }
  return guide;
}

}  // namespace

Race::Race(const PartedModel& model, CertainCosts corners, Stages first_plans, double gap,
           std::uint64_t seed)
    : model_(model),
      gap_(gap),
      engine_(model.points, std::move(first_plans),
              {.gap = kFirstPlanGap,
               .seed = seed,
               .least_scale = model.closed_gap,
               .usual_alphas = std::numeric_limits<int>::max(),
               .spare_witnesses = 3,
               .other_bytes = model.bytes(),
               .guide = GuideOf(model, corners)}),
      optimist_(model, std::move(corners), {.account = 1}) {}

void Race::Side::Record(double new_gain, double new_work) {
  if (new_work == 0) return;
  gain = 0.6 * gain + new_gain;
  work = 0.6 * work + new_work;
  credit = std::min(credit - new_work, 0.0) / 2;  // A long rest would leave a thread idle.
}

void Race::RunRound(Budget& budget) {
  const double claims = plans_.claim() + graph_.claim();
  const double share =
      std::clamp(claims > 0 ? plans_.claim() / claims : 0.5, kLeastPlanShare, kMostPlanShare);
  // Each round copies the plans, and has room for a whole walk. At least one side works.
  const double walk_work = engine_.effort().work / (1 + engine_.effort().walks);
  const double quota =
      std::max({kFirstWork + kGrowth * work(), 16.0 * engine_.bytes(), walk_work}) +
      std::max(0.0, std::min(-plans_.credit / share, -graph_.credit / (1 - share)));
  plans_.credit += share * quota;
  graph_.credit += (1 - share) * quota;

  const double most_before = most();
  const double least_before = optimist_.value();
  const PointEngine::Effort plans_before = engine_.effort();
  const double graph_before = optimist_.work();
  const double backups = std::max(0.0, plans_.credit) * (1.0 + plans_before.backups) /
                         (kFirstWork + plans_before.work);
  std::vector<Visit> visits =
      optimist_.Visits(8 + static_cast<std::size_t>(backups * kGraphVisits));
  const std::shared_ptr<const Stages> plans = engine_.Snapshot();
  budget.ParallelFor(2, [&](int side) {
    if (side == 0 && graph_.credit > 0) optimist_.Improve(*plans, graph_.credit, budget);
    if (side == 1 && plans_.credit > 0)
      ImprovePlans(std::move(visits), most_before - least_before, budget);
  });
  plans_.Record(std::max(0.0, most_before - most()), engine_.effort().work - plans_before.work);
  graph_.Record(std::max(0.0, optimist_.value() - least_before), optimist_.work() - graph_before);
  if (most() - optimist_.value() < (1 - 1e-6) * (most_before - least_before))
    work_at_last_gain_ = work();
}

// `gap` is that between the bounds.
void Race::ImprovePlans(std::vector<Visit> visits, double gap, Budget& budget) {
  const PointEngine::Effort before = engine_.effort();
  const PointEngine::Effort& now = engine_.effort();
  engine_.ImproveAt(visits, budget);
  if (model_.IsFarSighted() && now.walks > 0)
    engine_.ImproveLevel(std::move(visits), plans_.credit * kControllerShare, budget);
  const double last_work = before.work + plans_.credit;
  do {
    const double walks_left = (last_work - now.work) * now.walks / (1 + now.work);
    engine_.Improve(static_cast<int>(std::clamp(walks_left, 1.0, 1e6)), budget);
  } while (now.work < last_work && !budget.Spent());

  // Small gains are let in only once few backups make larger ones, which keeps the plans few.
  const double admitted =
      static_cast<double>(now.gains - before.gains) / (1.0 + now.backups - before.backups);
  double& tolerance = engine_.options().gap;
  tolerance *= std::clamp(admitted / kAdmitted, kFastestFall, 1.0);
  tolerance = std::min(tolerance, kCoarsestTolerance * gap / engine_.scale());
  tolerance = std::max({tolerance, gap_ * kFinestTolerance, 1e-13});
}

bool Race::stuck() const { return work() > 30 * work_at_last_gain_ + 1e10; }

}  // namespace fettle
