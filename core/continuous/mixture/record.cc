#include "core/continuous/mixture/record.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace fettle::mixture {
namespace {

constexpr std::size_t kFinalists = 3;

// The final's audits go on until their standard error is this share of the value's scale.
constexpr double kFinalError = 0.002;
constexpr int kFewestFinalSteps = 2000;
constexpr int kMostFinalSteps = 16'000;

// A short audit misses the rare beliefs at which a fit is far out. Those are the likelier the
// rougher the values are where it did look.
double Score(const Checkpoint& checkpoint) {
  constexpr double kRoughnessShare = 0.1;
  const Audit& audit = checkpoint.audit;
  const double score = audit.cost + audit.standard_error + kRoughnessShare * audit.roughness;
  return std::isnan(score) ? std::numeric_limits<double>::infinity() : score;
}

}  // namespace

void Record::Enter(Checkpoint checkpoint, double least_gain) {
  const bool progress = !audited_ || Score(checkpoint) < Score(best()) - least_gain;
  idle_rounds_ = progress ? 0 : idle_rounds_ + 1;
  if (!std::exchange(audited_, true)) finalists_.clear();
  const auto place = std::ranges::lower_bound(finalists_, Score(checkpoint), {}, Score);
  finalists_.insert(place, std::move(checkpoint));
  if (finalists_.size() > kFinalists) finalists_.pop_back();
}

void Record::HoldFinal(const Auditor& auditor, std::uint64_t seed, Budget& budget) {
  std::vector<Checkpoint> finalists = finalists_;
  for (Checkpoint& finalist : finalists) {
    Audit& audit = finalist.audit;
    int steps = kFewestFinalSteps;
    audit = auditor.Run(finalist.table, steps, seed, budget).audit;
    const double shortfall = std::pow(audit.standard_error / (kFinalError * audit.scale), 2);
    if (shortfall > 1) {
      steps = static_cast<int>(std::min<double>(2 * shortfall * steps, kMostFinalSteps));
      audit = auditor.Run(finalist.table, steps, seed + 1, budget).audit;
    }
    if (budget.Spent()) return;
  }
  finalists_ = {std::ranges::min(finalists, {}, Score)};
}

void Record::Correct(double cost) {
  Audit& audit = finalists_.front().audit;
  const double change = cost - std::exchange(audit.cost, cost);
  const auto steps = static_cast<double>(audit.offsets.size());
  for (int step = 0; step < steps; ++step) audit.offsets[step] += change * (1 - step / steps);
}

std::size_t Record::bytes() const {
  std::size_t total = 0;
  for (const Checkpoint& finalist : finalists_) total += finalist.table->bytes();
  return total;
}

}  // namespace fettle::mixture
