#include "core/abstraction/solve.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/abstraction/convolution/method.h"
#include "core/abstraction/intervals/method.h"
#include "core/abstraction/refine.h"
#include "core/base/errors.h"

namespace fettle {
namespace {

using abstraction::Grid;
using abstraction::Method;
using abstraction::Resolution;

constexpr double kDefaultChanceGap = 0.1;
constexpr double kDefaultCostGap = 0.05;
constexpr double kClosedGap = 1e-12;  // Of the largest cost of one step.

// A first grid of more backups than this is led up to by coarser ones, so that a limit finds
// bounds.
constexpr double kQuickBackups = 2e5;
constexpr double kCellsPerPilotCell = 16;

const std::vector<std::string>& MethodNames() {
  static const std::vector<std::string> names = {"convolution", "intervals"};
  return names;
}

absl::StatusOr<const Method*> MethodOf(const std::string& name) {
  const std::array methods = {&abstraction::ConvolutionMethod(), &abstraction::IntervalsMethod()};
  const absl::StatusOr<int> index = name.empty() ? 0 : FindName("method", name, MethodNames());
  FETTLE_RETURN_IF_ERROR(WithinField("method", index.status()));
  return methods[*index];
}

bool IsChance(const SystemModel& model) { return model.goal != SystemModel::Goal::kCost; }

Resolution FirstResolution(const SystemModel& model, const SolveOptions& options) {
  Resolution resolution = abstraction::FirstResolution(model);
  resolution.gap = options.gap.value_or(IsChance(model) ? kDefaultChanceGap : kDefaultCostGap);
  return resolution;
}

class Refinement {
 public:
  Refinement(std::shared_ptr<const SystemModel> model, const Method& method, Resolution first,
             Budget& budget, const OnProgress& on_progress)
      : model_(std::move(model)),
        method_(method),
        first_(std::move(first)),
        budget_(budget),
        on_progress_(on_progress) {
    Keep(std::make_shared<SystemPolicy>(model_, Grid(*model_, {1, 1, 1, 1}), abstraction::Plan()));
  }

  absl::StatusOr<SystemSolution> Run() {
    for (const Resolution& pilot : Pilots())
      FETTLE_RETURN_IF_ERROR(SolveRound(pilot, false).status());
    std::optional<Resolution> next = first_;
    while (next) {
      FETTLE_ASSIGN_OR_RETURN(next, SolveRound(*next, true));
    }
    solution_.stop_reason = met_ ? StopReason::kConverged : budget_.reason().value_or(obstacle_);
    return std::move(solution_);
  }

 private:
  // The coarsest first.
  std::vector<Resolution> Pilots() const {
    std::vector<Resolution> pilots;
    // A pilot's policy must not crowd out the grid that was asked for.
    if (method_.Bytes(*model_, first_) > 0.8 * static_cast<double>(budget_.memory_bytes()))
      return {};
    const double shrink = std::pow(kCellsPerPilotCell, 1.0 / model_->size());
    for (Resolution pilot = first_;
         abstraction::CountCells(*model_, pilot.cells) * model_->TotalWeight() > kQuickBackups &&
         std::ranges::max(pilot.cells) > 2 * shrink;) {
      for (int& count : pilot.cells) count = static_cast<int>(std::ceil(count / shrink));
      pilots.insert(pilots.begin(), pilot);
    }
    return pilots;
  }

  // Returns the resolution to go on with, if any. Only a round that `counts` can end the solve.
  absl::StatusOr<std::optional<Resolution>> SolveRound(const Resolution& resolution, bool counts) {
    const std::size_t kept = solution_.policy->bytes();
    const auto bytes = static_cast<std::size_t>(method_.Bytes(*model_, resolution));
    if (budget_.Spent() || !budget_.Hold(kept + bytes)) return std::nullopt;
    Grid grid(*model_, resolution.cells);
    FETTLE_ASSIGN_OR_RETURN(std::optional<abstraction::RoundResult> result,
                            method_.Solve({*model_, grid, resolution, WantedGap(*solution_.policy),
                                           *solution_.policy, kept},
                                          budget_));
    if (!result) return std::nullopt;

    const auto policy =
        std::make_shared<const SystemPolicy>(model_, std::move(grid), std::move(result->plan));
    const double gap = GapOf(*policy);
    const double wanted = WantedGap(*policy);
    const double closed = kClosedGap * std::max(-model_->cost.values.low, model_->cost.values.high);
    // A round that a limit cut short depends on the clock, so it does not count as converged.
    met_ = counts && !budget_.reason() && gap <= std::max(wanted, closed);
    if (met_ || gap <= GapOf(*solution_.policy)) Keep(policy);
    ++solution_.rounds;
    solution_.backups += result->backups;
    if (on_progress_) {
      on_progress_({"refining", budget_.elapsed_seconds(), solution_.value, solution_.rounds,
                    solution_.backups, solution_.lower, solution_.upper});
    }
    if (met_ || !counts || budget_.Spent()) return std::nullopt;
    // Bounds that straddle 0 do not tell the value's size; their middle is the best guess.
    const SystemAdvice start = policy->Advise(model_->start, 0);
    const double aim =
        IsChance(*model_) ? wanted : first_.gap * std::abs(start.lower + start.upper) / 2;
    return refiner_.Next({resolution, *result, *policy, gap}, aim,
                         [&](const Resolution& next) { return Fits(next); });
  }

  bool Fits(const Resolution& resolution) {
    if (abstraction::CountCells(*model_, resolution.cells) > abstraction::kMaxCells) return false;
    const double bytes = solution_.policy->bytes() + method_.Bytes(*model_, resolution);
    if (bytes <= static_cast<double>(budget_.memory_bytes())) return true;
    obstacle_ = StopReason::kMemoryLimit;
    return false;
  }

  double GapOf(const SystemPolicy& policy) const {
    const SystemAdvice start = policy.Advise(model_->start, 0);
    return IsChance(*model_) ? policy.mean_gap() : start.upper - start.lower;
  }

  double WantedGap(const SystemPolicy& policy) const {
    const SystemAdvice start = policy.Advise(model_->start, 0);
    return first_.gap * (IsChance(*model_) ? 1 : std::max({start.lower, -start.upper, 0.0}));
  }

  void Keep(std::shared_ptr<const SystemPolicy> policy) {
    const SystemAdvice start = policy->Advise(model_->start, 0);
    solution_.value = start.value;
    solution_.lower = start.lower;
    solution_.upper = start.upper;
    solution_.mean_gap = policy->mean_gap();
    solution_.policy = std::move(policy);
  }

  const std::shared_ptr<const SystemModel> model_;
  const Method& method_;
  const Resolution first_;
  Budget& budget_;
  const OnProgress& on_progress_;
  abstraction::Refiner refiner_{method_.order()};
  SystemSolution solution_;
  bool met_ = false;
  StopReason obstacle_ = StopReason::kResolutionLimit;  // To a finer grid.
};

}  // namespace

absl::Status ValidateSolve(const SystemModel& model, const SolveOptions& options) {
  FETTLE_RETURN_IF_ERROR(options.Validate());
  FETTLE_ASSIGN_OR_RETURN(const Method* method, MethodOf(options.method));
  const Resolution first = FirstResolution(model, options);
  const double cells = abstraction::CountCells(model, first.cells);
  const double megabytes = method->Bytes(model, first) / 1e6;
  const double limit = static_cast<double>(options.limits.memory_bytes) / 1e6;
  if (megabytes <= limit && cells <= abstraction::kMaxCells) return absl::OkStatus();
  return FieldError(
      "variables",
      fmt::format("a grid of {:.0f} cells needs {:.0f} MB of memory, and {}: give fewer `cells`",
                  cells, std::ceil(megabytes),
                  megabytes > limit && options.limits.memory_bytes != kUnlimitedBytes
                      ? fmt::format("the memory limit is {:.0f} MB", limit)
                      : fmt::format("the limit is {:.0f} cells", abstraction::kMaxCells)));
}

absl::StatusOr<SystemSolution> Solve(std::shared_ptr<const SystemModel> model,
                                     const SolveOptions& options, std::stop_token stop,
                                     const OnProgress& on_progress) {
  FETTLE_RETURN_IF_ERROR(ValidateSolve(*model, options));
  Budget budget(options.limits, std::move(stop));
  Resolution first = FirstResolution(*model, options);
  Refinement refinement(std::move(model), **MethodOf(options.method), std::move(first), budget,
                        on_progress);
  FETTLE_ASSIGN_OR_RETURN(SystemSolution solution, refinement.Run());
  solution.method = options.method.empty() ? MethodNames()[0] : options.method;
  solution.warnings = solution.policy->model().warnings;
  solution.seconds = budget.elapsed_seconds();
  return solution;
}

}  // namespace fettle
