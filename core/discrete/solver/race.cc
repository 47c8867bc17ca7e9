#include "core/discrete/solver/race.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace fettle {
namespace {

constexpr double kFirstWork = 2e6;
constexpr double kFirstPlanGap = 1e-2;
constexpr int kGraphAccount = 1;

}  // namespace

Race::Race(const PartedModel& model, CertainCosts corners, Stages first_plans, double gap,
           std::uint64_t seed)
    : model_(model),
      gap_(gap),
      engine_(model.points, std::move(first_plans),
              {.gap = kFirstPlanGap,
               .seed = seed,
               .least_scale = PartedModel::kClosedGap,
               .usual_alphas = std::numeric_limits<int>::max(),
               .other_bytes = model.bytes()}),
      optimist_(model, std::move(corners), kGraphAccount) {}

void Race::Side::Record(double new_gain, double new_work) {
  if (new_work == 0) return;
  gain = 0.6 * gain + new_gain;
  work = 0.6 * work + new_work;
  credit = std::min(credit - new_work, 0.0);
}

void Race::RunRound(Budget& budget) {
  const double rates = plans_.rate() + graph_.rate();
  const double share = std::clamp(rates > 0 ? plans_.rate() / rates : 0.5, 0.2, 0.75);
  // Each round copies the plans, and lets at least one side work.
  const double quota =
      std::max(kFirstWork + 0.2 * work(), 16.0 * engine_.bytes()) +
      std::max(0.0, std::min(-plans_.credit / share, -graph_.credit / (1 - share)));
  plans_.credit += share * quota;
  graph_.credit += (1 - share) * quota;

  const double most_before = most();
  const double least_before = optimist_.value();
  const PointEngine::Effort plans_before = engine_.effort();
  const double graph_before = optimist_.work();
  const double backups = std::max(0.0, plans_.credit) * (1.0 + plans_before.backups) /
                         (kFirstWork + plans_before.work);
  std::vector<Visit> visits = optimist_.Visits(8 + static_cast<std::size_t>(backups * 0.3));
  const std::shared_ptr<const Stages> plans = engine_.Snapshot();
  budget.ParallelFor(2, [&](int side) {
    if (side == 0 && graph_.credit > 0) optimist_.Improve(*plans, graph_.credit, budget);
    if (side == 1 && plans_.credit > 0)
      ImprovePlans(std::move(visits), most_before - least_before, budget);
  });
  plans_.Record(std::max(0.0, most_before - most()), engine_.effort().work - plans_before.work);
  graph_.Record(optimist_.value() - least_before, optimist_.work() - graph_before);
  if (most() - optimist_.value() < (1 - 1e-6) * (most_before - least_before))
    work_at_last_gain_ = work();
}

// `gap` is that between the bounds.
void Race::ImprovePlans(std::vector<Visit> visits, double gap, Budget& budget) {
  const PointEngine::Effort before = engine_.effort();
  const PointEngine::Effort& now = engine_.effort();
  engine_.ImproveAt(std::move(visits), budget);
  const double last_work = before.work + plans_.credit;
  do {
    const double walks_left = (last_work - now.work) * now.walks / (1 + now.work);
    engine_.Improve(static_cast<int>(std::clamp(walks_left, 1.0, 1e6)), budget);
  } while (now.work < last_work && !budget.Spent());

  // Small gains are let in only once few backups make larger ones, which keeps the plans few.
  const double admitted =
      static_cast<double>(now.gains - before.gains) / (1.0 + now.backups - before.backups);
  double& tolerance = engine_.options().gap;
  tolerance *= std::clamp(admitted / 0.4, 0.2, 1.0);
  tolerance = std::min(tolerance, 0.005 * gap / engine_.scale());
  tolerance = std::max({tolerance, gap_ * 0.001, 1e-13});
}

bool Race::stuck() const { return work() > 30 * work_at_last_gain_ + 1e10; }

}  // namespace fettle
