#include "core/decision/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/errors.h"
#include "core/decision/meter.h"
#include "core/decision/own_rule.h"

namespace fettle::decision {
namespace {

constexpr int kMaxEpisodes = 10'000'000;
constexpr int kFewestBatches = 8;
constexpr int kEnoughBatches = 32;  // For an interval that can be trusted.

// The default work. The policy's is in the units of `Asset::effort`, and is done up to `kMostTimes`
// over while its interval reaches further than `kGoodEnough` of its cost.
constexpr double kPolicyEffort = 600'000;
constexpr int kMostTimes = 2;
constexpr double kGoodEnough = 0.01;
constexpr double kRuleSteps = 2'000'000;
constexpr double kEffortOfStep = 0.15;
constexpr int kTrialSteps = 1'000;
constexpr int kMostBatches = 20'000;

constexpr double kStepsUnderCap = 30'000;
constexpr int kMostPerRound = 256;
constexpr double kLeastNetShare = 0.5;

enum Stream : std::uint64_t { kTuning, kMeasuring };

struct Entrant {
  Strategy strategy;
  std::size_t row = 0;
  std::vector<Batch> batches;

  std::vector<double> Totals() const {
    std::vector<double> totals;
    for (const Batch& batch : batches) totals.push_back(batch.costs.total());
    return totals;
  }
  Spend Cost() const {
    std::vector<Costs> costs;
    for (const Batch& batch : batches) costs.push_back(batch.costs);
    return Estimator(static_cast<int>(costs.size())).Ratio(costs, std::vector(costs.size(), 1.0));
  }
};

// How many batches measure a policy and a rule.
struct Plan {
  Meter meter;
  int policy_batches;
  int rule_batches;
};

double EffortPerStep(const Process& process, Budget& budget) {
  const std::unique_ptr<Asset> asset = process.NewAsset();
  Random random(0);
  for (int step = 0; step < kTrialSteps && !budget.Spent(); ++step) {
    if (step % process.outline().horizon.value_or(kTrialSteps) == 0) asset->Start(random);
    const std::optional<Step> choice = asset->Choose();
    if (!choice) break;
    asset->Move(choice->action, random);
    asset->Observe(*choice);
  }
  return kEffortOfStep + asset->effort() / kTrialSteps;
}

// The widest batches of which there are enough.
Plan MakePlan(const Process& process, const Process* without_rules, const CompareOptions& options,
              std::optional<int> life, Budget& budget) {
  // Both policies get the same batches, so the slower sets their number.
  double effort = kEffortOfStep;
  for (const Process* each : {&process, without_rules}) {
    if (each != nullptr && !options.episodes)
      effort = std::max(effort, EffortPerStep(*each, budget));
  }
  const double steps = kPolicyEffort / effort;
  for (int width = Meter::kWidest;; width /= 2) {
    const Meter meter(process.outline(), life, width);
    const auto within_bounds = [](double batches) {
      return static_cast<int>(std::clamp<double>(batches, kFewestBatches, kMostBatches));
    };
    const int count = options.episodes ? static_cast<int>(*options.episodes / width)
                                       : within_bounds(steps / meter.steps_per_batch());
    if (width > 1 && (count < kEnoughBatches || options.episodes.value_or(0) % width != 0))
      continue;
    return {meter, count,
            options.episodes
                ? count
                : std::max(count, within_bounds(kRuleSteps / meter.rule_work_per_batch()))};
  }
}

absl::Status StoppedError(const Budget& budget) {
  if (!budget.reason()) return NoAnswerError();
  if (budget.reason() == StopReason::kCancelled) return absl::CancelledError("it was cancelled");
  if (budget.reason() == StopReason::kMemoryLimit)
    return absl::ResourceExhaustedError("the daemon's memory limit is too low for a comparison");
  return absl::DeadlineExceededError("the time limit passed before every strategy was measured");
}

// In rounds that grow, so that all have been measured when time runs out. False if any was cut
// short.
bool Measure(std::vector<Entrant>& entrants, const Plan& plan, std::uint64_t seed, Budget& budget,
             const OnCompareProgress& on_progress) {
  for (auto reached = std::ssize(entrants.front().batches); reached < plan.policy_batches;) {
    reached += std::clamp<std::int64_t>(reached, kFewestBatches, kMostPerRound);
    reached = std::min<std::int64_t>(reached, plan.policy_batches);
    for (Entrant& entrant : entrants) {
      const int all = entrant.strategy.rule ? plan.rule_batches : plan.policy_batches;
      const auto done = std::ssize(entrant.batches);
      const auto count = static_cast<int>(all * reached / plan.policy_batches - done);
      if (count <= 0) continue;
      const std::vector<Batch> more =
          plan.meter.RunMany(entrant.strategy, seed, done, count, budget);
      entrant.batches.insert(entrant.batches.end(), more.begin(), more.end());
      if (more.size() < count) return false;
    }
    if (on_progress) on_progress("measuring", static_cast<double>(reached) / plan.policy_batches);
  }
  return true;
}

double ShareOverCap(const Strategy& strategy, const Meter& meter, double cap, std::uint64_t seed,
                    Budget& budget) {
  const int count = 1 + static_cast<int>(kStepsUnderCap / meter.steps_per_batch());
  double over = 0;
  double steps = 0;
  for (const Batch& batch : meter.RunMany(strategy, seed, 0, count, budget, cap)) {
    over += batch.steps_over_cap;
    steps += batch.steps;
  }
  return over == 0 ? 0 : over / steps;
}

// Not what is left when rewards have cancelled most of the costs.
bool CanBeShared(const Spend& cost) {
  double paid = 0;
  for (const Estimate& part : {cost.inspection, cost.action, cost.failure, cost.running})
    paid += std::max(0.0, part.mean);
  return cost.total.low > 0 && cost.total.mean >= kLeastNetShare * paid;
}

void Summarise(const Entrant& entrant, const Entrant& policy, Comparison::Row& row) {
  row.cost = entrant.Cost();
  const Estimate& total = row.cost.total;
  row.cost_per_step = total.mean / entrant.batches.front().steps;
  if (&entrant == &policy) return;
  std::vector<double> totals = entrant.Totals();
  const std::vector<double> policy_totals = policy.Totals();
  row.extra_cost = Difference(totals, policy_totals);
  if (!CanBeShared(row.cost) || policy.Cost().total.mean < 0) return;
  const double saving = row.extra_cost->mean / total.mean;
  for (double& cost : totals) cost *= 1 - saving;
  const Estimate miss = Difference(totals, policy_totals);
  const double reach = (miss.high - miss.mean) / total.mean;
  row.saving = {saving, miss.standard_error / total.mean, saving - reach, saving + reach};
}

std::vector<Entrant> ListEntrants(const Process& process, const Process* without_rules,
                                  const Baselines& baselines, Comparison& comparison) {
  std::vector<Entrant> entrants = {{{&process}}};
  comparison.rows.emplace_back();
  for (const auto& [kind, rule, not_applicable] : baselines.entries) {
    Comparison::Row& row = comparison.rows.emplace_back(Comparison::Row{kind, not_applicable});
    if (!not_applicable.empty()) continue;
    row.rule = SpecOf(process.outline(), rule);
    entrants.push_back({{&process, rule}, comparison.rows.size() - 1});
  }
  if (without_rules != nullptr) {
    entrants.push_back({{without_rules}, comparison.rows.size()});
    comparison.rows.push_back({Kind::kWithoutRules});
  }
  return entrants;
}

}  // namespace

absl::Status ValidateCompare(const Outline& outline, const CompareOptions& options) {
  if (options.episodes && (*options.episodes < kFewestBatches || *options.episodes > kMaxEpisodes))
    return FieldError("episodes",
                      fmt::format("must be from {} to {}", kFewestBatches, kMaxEpisodes));
  if (!options.own_rule) return absl::OkStatus();
  return WithinField("own_rule", ReadOwnRule(outline, *options.own_rule).status());
}

absl::StatusOr<Comparison> Compare(const Process& process, const Process* without_rules,
                                   const CompareOptions& options, std::stop_token stop,
                                   const OnCompareProgress& on_progress) {
  const Outline& outline = process.outline();
  FETTLE_RETURN_IF_ERROR(ValidateCompare(outline, options));
  Budget budget(options.limits, std::move(stop));
  if (on_progress) on_progress("tuning", 0);
  const Lives lives(process, [&] { return budget.Spent(); });
  FETTLE_ASSIGN_OR_RETURN(
      const Baselines baselines,
      FindBaselines(process, options.own_rule, lives, Random(options.seed, kTuning)(), budget));
  if (budget.Spent()) return StoppedError(budget);
  Comparison comparison = {.warnings = baselines.warnings};
  std::vector<Entrant> entrants = ListEntrants(process, without_rules, baselines, comparison);

  Plan plan = MakePlan(process, without_rules, options, lives.Quantile(0.5), budget);
  const WorkerPool& pool =
      options.limits.pool != nullptr ? *options.limits.pool : WorkerPool::Default();
  const std::size_t kept =
      (options.episodes ? 1 : kMostTimes) * plan.rule_batches * entrants.size();
  budget.Hold(std::min(pool.threads(), Meter::kMostTasks) * kAssetBytes + 2 * kept * sizeof(Batch));
  const std::uint64_t seed = Random(options.seed, kMeasuring)();
  if (const std::optional<double> cap = outline.rules.max_failure_chance) {
    for (const Entrant& entrant : entrants) {
      comparison.rows[entrant.row].share_over_cap =
          ShareOverCap(entrant.strategy, plan.meter, *cap, seed, budget);
    }
  }
  bool whole = Measure(entrants, plan, seed, budget, on_progress);
  const int first_batches = plan.policy_batches;
  for (int times = 2; whole && !options.episodes && times <= kMostTimes; ++times) {
    const Estimate cost = entrants.front().Cost().total;
    if (cost.high - cost.mean <= kGoodEnough * std::abs(cost.mean)) break;
    plan.policy_batches = times * first_batches;
    plan.rule_batches = std::max(plan.rule_batches, plan.policy_batches);
    whole = Measure(entrants, plan, seed, budget, nullptr);
  }

  for (const Entrant& entrant : entrants) {
    if (entrant.batches.size() < kFewestBatches || (!whole && !budget.reason()))
      return StoppedError(budget);
    Comparison::Row& row = comparison.rows[entrant.row];
    Summarise(entrant, entrants.front(), row);
    if (std::isfinite(row.cost.total.standard_error)) continue;
    if (row.kind == Kind::kPolicy)
      return absl::OutOfRangeError("the simulated cost grew past any finite number");
    row = {row.kind, "its cost grows past any finite number"};
  }
  comparison.episodes = std::ssize(entrants.front().batches) * plan.meter.width();
  comparison.stop_reason = whole ? StopReason::kConverged : *budget.reason();
  return comparison;
}

}  // namespace fettle::decision
