#include "core/decision/tune.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "core/decision/descent.h"

namespace fettle::decision {
namespace {

// The grid of first ages and periods is tried on a share of the lives, and its best on all.
constexpr double kFirstRatio = 1.12;
constexpr double kPeriodRatio = 1.25;
constexpr int kGridThinning = 8;
constexpr std::size_t kBestOfGrid = 32;

// Where the cycles only guess, the best few are improved by simulating whole episodes: roughly, and
// then finely if they are within a share of the best.
struct Stage {
  double steps;
  double stride_share;
  int candidates;
  double within;
};
constexpr Stage kRough = {20'000, 0.25, 3, 1};
constexpr Stage kFine = {150'000, 0.08, 2, 0.05};
constexpr double kRankingSteps = 100'000;
constexpr double kFinalSteps = 1'000'000;
constexpr double kFinalistsWithin = 0.1;
constexpr double kFewestBatches = 2;

// Rounds whose random numbers differ.
enum Round : std::uint64_t { kCycles, kRanking, kRoughRound, kFineRound, kFinal };

// Rising values from 1 to `most`, and beside each the nearest that is `phase` past a multiple of
// `every`.
std::set<int> Grid(int most, double ratio, int every, int phase) {
  std::set<int> values = {most};
  for (int value = 1; value < most; value = std::max(value + 1, static_cast<int>(value * ratio))) {
    values.insert(value);
    const int aligned = value / every * every + phase;
    if (aligned >= 1 && aligned <= most) values.insert(aligned);
  }
  return values;
}

int Stride(double value, double share) { return std::max(1, static_cast<int>(value * share)); }

}  // namespace

Tuner::Tuner(const Process& process, std::span<const int> actions,
             std::span<const WearScale> scales, const Lives& lives, std::uint64_t seed,
             Budget& budget)
    : process_(process),
      outline_(process.outline()),
      actions_(actions),
      scales_(scales),
      seed_(seed),
      budget_(budget),
      meter_(outline_, lives.Quantile(0.5), Meter::kWidest),
      fixed_ages_(1) {
  for (const int action : actions) {
    const Cycles cycles(process, action, scales, lives, Random(seed, kCycles)(), budget);
    if (budget.Spent()) return;
    const bool settled = outline_.actions[action].renews && !outline_.horizon &&
                         !outline_.rules.keep_time() && !outline_.FailsTooRarely() &&
                         outline_.forced_action.value_or(action) == action;
    fixed_ages_.push_back({{.action = action, .age = cycles.BestAge().setting}, settled});
    for (int scale = 0; scale < scales.size(); ++scale)
      periodics_.push_back({SeedPeriodic(cycles, action, scale), settled});
  }
}

void Tuner::Enter(const Rule& rule) {
  if (rule.age) fixed_ages_.push_back({{.action = rule.action, .age = rule.age}});
  if (rule.watch) periodics_.push_back({{.action = rule.action, .watch = rule.watch}});
}

// A longer gap would be filled by an inspection that the model's rules demand.
int Tuner::LongestGap(const WearScale& scale, int otherwise) const {
  const std::optional<int> every = outline_.rules.inspect_every;
  return every && outline_.DueInspection() == scale.probe->step.inspection
             ? std::min(*every, otherwise)
             : otherwise;
}

Rule Tuner::SeedPeriodic(const Cycles& cycles, int action, int scale) {
  const int most = LongestGap(scales_[scale], cycles.length());
  const auto terrain = [&](int thinning) {
    return Terrain{{1, 1, 0}, {most, most, 0}, [&cycles, scale, thinning](const Point& point) {
                     return cycles.BestThreshold(scale, point[0], point[1], thinning).cost;
                   }};
  };
  // An inspection serves best just in time for a turnaround.
  const int every = outline_.OnlyEvery(action);
  const int phase = (every - outline_.LeadTime(action) % every) % every;
  std::vector<Point> points;
  for (const int first : Grid(most, kFirstRatio, every, phase)) {
    for (const int period : Grid(most, kPeriodRatio, every, 0))
      points.push_back({first, period, 0});
  }
  decision::Rank(points, terrain(kGridThinning), budget_);
  points.resize(std::min(points.size(), kBestOfGrid));
  decision::Rank(points, terrain(1), budget_);
  const Point& from = points.front();
  const Point stride = {Stride(from[0], kFirstRatio - 1), Stride(from[1], kPeriodRatio - 1), 0};
  const auto [first, period, unused] = Descend(from, stride, {1, 1, 0}, terrain(1), budget_);
  const int rung = cycles.BestThreshold(scale, first, period, 1).setting;
  return {.action = action,
          .watch = Rule::Watch{&scales_[scale], first, period, scales_[scale].Threshold(rung)}};
}

double Tuner::Measure(const Rule& rule, double steps, std::uint64_t round) {
  const auto count =
      static_cast<int>(std::max(kFewestBatches, steps / meter_.rule_work_per_batch()));
  const Strategy strategy = {&process_, rule};
  const std::unique_ptr<Asset> asset = process_.NewAsset();
  double sum = 0;
  for (int i = 0; i < count; ++i) {
    const std::optional<Batch> batch =
        meter_.Run(strategy, *asset, Random(seed_, round)(), i, budget_);
    if (!batch || !std::isfinite(batch->costs.total())) return std::numeric_limits<double>::max();
    sum += batch->costs.total();
  }
  return sum / count;
}

void Tuner::Rank(std::vector<Candidate>& candidates, double steps, std::uint64_t round) {
  if (candidates.size() < 2) return;
  budget_.ParallelFor(static_cast<int>(candidates.size()), [&](int i) {
    candidates[i].cost = Measure(candidates[i].rule, steps, round);
  });
  std::ranges::stable_sort(candidates, {}, &Candidate::cost);
}

Rule Tuner::Polish(const Rule& rule, double stride_share, double steps, std::uint64_t round) {
  const auto rule_at = [&rule](const Point& point) {
    Rule moved = rule;
    if (!rule.watch) {
      moved.age = point[0];
    } else {
      const WearScale* const scale = rule.watch->scale;
      moved.watch = Rule::Watch{scale, point[0], point[1], scale->Threshold(point[2])};
    }
    return moved;
  };
  Terrain terrain = {{1, 1, 0}, {kMaxSteps, 1, 0}, [&](const Point& point) {
                       return Measure(rule_at(point), steps, round);
                     }};
  Point from = {rule.age.value_or(1), 1, 0};
  int rungs = 1;
  if (rule.watch) {
    const WearScale& scale = *rule.watch->scale;
    const int most = LongestGap(scale, kMaxSteps);
    rungs = scale.rungs;
    terrain.high = {most, most, rungs - 1};
    from = {rule.watch->first, rule.watch->period,
            static_cast<int>(
                std::lround(rule.watch->threshold * scale.rungs_per_unit - scale.first_rung))};
  }
  const auto strides = [&](double share) {
    return Point{Stride(from[0], share), Stride(from[1], share), Stride(rungs, share / 2)};
  };
  Point stride = strides(stride_share);
  // An age counts only by the turnaround that it meets.
  if (!rule.watch) stride[0] = std::max(stride[0], outline_.OnlyEvery(*rule.action));
  return rule_at(Descend(from, stride, strides(stride_share / 2), terrain, budget_));
}

Rule Tuner::Select(std::vector<Candidate> candidates) {
  if (candidates.empty()) return {};
  const auto is_within = [&](const Candidate& candidate, double share) {
    return candidate.cost - candidates.front().cost <= share * std::abs(candidates.front().cost);
  };
  Rank(candidates, kRankingSteps, kRanking);
  for (const auto& [stage, round] : {std::pair(kRough, kRoughRound), {kFine, kFineRound}}) {
    int left = stage.candidates;
    // Noise can lead a search astray, so what it started from stays in the running.
    for (std::size_t i = 0, count = candidates.size(); i < count && left > 0; ++i) {
      if (candidates[i].settled || !is_within(candidates[i], stage.within)) continue;
      const Rule polished = Polish(candidates[i].rule, stage.stride_share, stage.steps, round);
      const auto is_same = [&](const Candidate& known) { return known.rule == polished; };
      if (std::ranges::none_of(candidates, is_same)) candidates.push_back({polished, false});
      --left;
    }
    if (left < stage.candidates) Rank(candidates, kRankingSteps, kRanking);
  }
  candidates.erase(std::ranges::find_if_not(candidates,
                                            [&](const Candidate& candidate) {
                                              return is_within(candidate, kFinalistsWithin);
                                            }),
                   candidates.end());
  Rank(candidates, kFinalSteps, kFinal);
  return candidates.front().rule;
}

Rule Tuner::RunToFailure() {
  std::vector<Candidate> candidates;
  for (const int action : outline_.forced_action ? std::span<const int>() : actions_)
    candidates.push_back({{.action = action, .notices_failure = true}});
  return Select(std::move(candidates));
}

}  // namespace fettle::decision
