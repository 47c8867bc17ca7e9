#include "core/continuous/solve.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/errors.h"
#include "core/continuous/capped_solve.h"
#include "core/continuous/check.h"
#include "core/continuous/lattice/lattice_method.h"
#include "core/continuous/method.h"
#include "core/continuous/mixture/mixture_method.h"

namespace fettle {
namespace {

constexpr double kDefaultGap = 1e-3;

// The check passes when the claim is within this share of the truth, by three standard errors.
constexpr double kTolerance = 0.015;
constexpr double kStandardErrors = 3;

// A policy that settles on a looser gap than this claims too roughly ever to pass the check.
constexpr double kLoosestGap = kTolerance / 3;

// No error matters that is this small beside the cheapest thing that the model prices.
constexpr double kPettyShare = 1e-3;

// A shorter time limit goes wholly to the policy. Of a longer one, a share is kept for the check.
constexpr double kTightSeconds = 1;
constexpr double kReservedShare = 0.2;

constexpr double kNoticeablyOutOfRange = 0.01;

double PettyCost(const ContinuousModel& model) {
  std::vector<double> prices;
  const auto list = [&](const StateFunction& price) {
    if (const double size = std::abs(price.constant().value_or(0)); size > 0)
      prices.push_back(size);
  };
  for (const Action& action : model.actions) list(action.cost);
  for (const Inspection& inspection : model.inspections) list(inspection.cost);
  // A failure may be far dearer than anything that the policy ever pays.
  if (prices.empty() && model.failure)
    prices.push_back(kPettyShare * kPettyShare * std::abs(model.failure->cost(model.range.max)));
  if (prices.empty()) return 0;
  return kPettyShare * std::ranges::min(prices);
}

// A policy, its own claim, and what simulation made of it. All in costs.
struct Candidate {
  std::shared_ptr<const ContinuousPolicy> policy;
  std::string resolution;
  double petty = 0;
  double claim = 0;
  Measurement measured;

  double tolerance() const {
    const double size = std::max(std::abs(measured.cost), kGrossShare * measured.gross_cost);
    return std::max(kTolerance * size, petty);
  }
  double noise() const { return kStandardErrors * measured.standard_error; }
  double miss() const { return std::abs(claim - measured.cost); }

  bool simulated() const { return measured.episodes > 0 && std::isfinite(noise()); }
  bool precise() const { return simulated() && noise() <= tolerance(); }
  bool confirmed() const { return simulated() && miss() + noise() <= tolerance(); }
  bool belied() const { return simulated() && miss() - noise() > tolerance() * 2 / 3; }
  // A claim near the edge of the tolerance would take endless episodes to confirm. Once the
  // simulation is this sharp, its own mean serves as the value.
  bool sharp() const { return simulated() && noise() <= tolerance() * 0.6; }
  bool decided() const { return confirmed() || belied() || sharp(); }
  bool passed() const { return confirmed() || (sharp() && miss() <= tolerance()); }
};

class Solver {
 public:
  Solver(std::shared_ptr<const ContinuousModel> model, const SolveOptions& options,
         std::stop_token stop, const OnProgress& on_progress)
      : model_(std::move(model)),
        options_(options),
        on_progress_(on_progress),
        budget_(options.limits, std::move(stop)) {}

  absl::StatusOr<ContinuousSolution> Run() {
    StartMethod();
    while (ImproveUntilSettled()) {
      budget_.ReleaseReserve();
      FETTLE_ASSIGN_OR_RETURN(Candidate candidate, TakeSnapshot());
      Check(candidate, &Candidate::decided);
      if (candidate.passed()) return Conclude(candidate, StopReason::kConverged);
      KeepIfBest(candidate);
      ReserveTimeForCheck();
      Report("refining", candidate.claim);
      if (budget_.Spent() || !candidate.simulated() ||
          !method_->Refine(candidate.measured, budget_)) {
        return Salvage(/*unchecked_work=*/false);
      }
    }
    return Salvage(/*unchecked_work=*/true);
  }

 private:
  void StartMethod() {
    ReserveTimeForCheck();
    const MethodOptions options = {std::min(options_.gap.value_or(kDefaultGap), kLoosestGap),
                                   options_.seed};
    method_name_ = options_.method;
    if (method_name_.empty()) method_name_ = LatticeSuits(*model_) ? "lattice" : "mixture";
    method_ =
        (method_name_ == "lattice" ? NewLatticeMethod : NewMixtureMethod)(model_, options, budget_);
  }

  void ReserveTimeForCheck() {
    const double seconds = options_.limits.seconds;
    if (seconds > kTightSeconds && std::isfinite(seconds)) {
      budget_.StopWithin((1 - kReservedShare) * seconds - budget_.elapsed_seconds());
    }
  }

  bool ImproveUntilSettled() {
    while (!budget_.Spent()) {
      const Method::Round round = method_->Improve(budget_);
      ++rounds_;
      Report("improving", round.cost);
      if (round.settled && !budget_.Spent()) return true;
    }
    return false;
  }

  absl::StatusOr<Candidate> TakeSnapshot() {
    Candidate candidate = {method_->Snapshot(), method_->Resolution(), PettyCost(*model_)};
    const auto choices = candidate.policy->Query(model_->InitialBelief());
    if (!choices.ok()) return absl::OutOfRangeError("the model's costs are too large to add up");
    candidate.claim = model_->InOwnTerms(choices->front().value);
    return candidate;
  }

  // Simulates until `done` holds of the candidate, or the budget is spent.
  void Check(Candidate& candidate, bool (Candidate::*done)() const) {
    if (budget_.Spent()) return;
    Report("checking", candidate.claim);
    // Fresh numbers each time: a method may have fitted itself to those of an earlier check.
    const std::uint64_t seed = ~options_.seed - static_cast<std::uint64_t>(checks_++);
    Candidate trial = candidate;
    trial.measured = Measure(*candidate.policy, seed, budget_, [&](const Measurement& so_far) {
      trial.measured = so_far;
      Report("checking", candidate.claim);
      return (trial.*done)();
    });
    if (trial.measured.episodes > candidate.measured.episodes) candidate = trial;
  }

  // A later candidate is a finer one, so it wins unless simulation says otherwise. An unsimulated
  // claim never displaces a measurement.
  void KeepIfBest(const Candidate& candidate) {
    if (best_ && best_->simulated()) {
      if (!candidate.simulated()) return;
      const double noise =
          std::hypot(candidate.measured.standard_error, best_->measured.standard_error);
      if (candidate.measured.cost > best_->measured.cost + noise) return;
    }
    best_ = candidate;
  }

  // Makes the most of a solve that a limit has stopped.
  absl::StatusOr<ContinuousSolution> Salvage(bool unchecked_work) {
    const StopReason reason = budget_.reason().value_or(StopReason::kResolutionLimit);
    budget_.ReleaseReserve();
    // A policy that memory cut short may be so poor that no simulation would pin its value soon.
    if (reason == StopReason::kMemoryLimit) {
      budget_.StopWithin(std::max(kTightSeconds, budget_.elapsed_seconds()));
    }
    if (unchecked_work) {
      FETTLE_ASSIGN_OR_RETURN(Candidate latest, TakeSnapshot());
      Check(latest, &Candidate::precise);
      KeepIfBest(latest);
    }
    Candidate candidate = best_.value_or(Candidate());
    if (candidate.simulated() && !candidate.precise()) Check(candidate, &Candidate::precise);
    return Conclude(candidate, reason);
  }

  ContinuousSolution Conclude(const Candidate& candidate, StopReason reason) const {
    const Measurement& measured = candidate.measured;
    const bool trust_claim = candidate.confirmed() || !(candidate.precise() || candidate.belied());
    ContinuousSolution solution = {
        .policy = candidate.policy,
        .value = model_->InOwnTerms(trust_claim ? candidate.claim : measured.cost),
        .value_checked = candidate.precise(),
        .stop_reason = reason,
        .method = method_name_,
        .resolution = candidate.resolution,
        .seconds = budget_.elapsed_seconds(),
        .backups = method_->backups()};
    if (!candidate.simulated()) return solution;
    solution.check = {model_->InOwnTerms(measured.cost), measured.standard_error, measured.episodes,
                      measured.out_of_range};
    if (!trust_claim && candidate.miss() > candidate.tolerance()) {
      solution.refuted_estimate = model_->InOwnTerms(candidate.claim);
      solution.warnings.push_back(fmt::format(
          "The value is the simulated one. The policy's own estimate is {:.4g}, so the values that "
          "queries give are off by about as much.",
          *solution.refuted_estimate));
    }
    if (measured.out_of_range > kNoticeablyOutOfRange)
      solution.warnings.push_back(RangeWarning(measured));
    return solution;
  }

  std::string RangeWarning(const Measurement& measured) const {
    std::vector<std::string> excursions;
    for (int i = 0; i < model_->size(); ++i) {
      const Range& visited = measured.visited;
      if (visited.min[i] >= model_->range.min[i] && visited.max[i] <= model_->range.max[i])
        continue;
      excursions.push_back(fmt::format("{} went from {:.4g} to {:.4g}", model_->variable_names[i],
                                       visited.min[i], visited.max[i]));
    }
    return fmt::format(
        "The policy spends {:.1f}% of its time outside the range ({}). Widen `min` and `max`.",
        100 * measured.out_of_range, fmt::join(excursions, "; "));
  }

  void Report(const char* phase, double cost) const {
    if (!on_progress_) return;
    on_progress_(
        {phase, budget_.elapsed_seconds(), model_->InOwnTerms(cost), rounds_, method_->backups()});
  }

  std::shared_ptr<const ContinuousModel> model_;
  const SolveOptions& options_;
  const OnProgress& on_progress_;
  Budget budget_;
  std::string method_name_;
  std::unique_ptr<Method> method_;
  std::optional<Candidate> best_;
  int rounds_ = 0;
  int checks_ = 0;
};

}  // namespace

absl::Status ValidateSolve(const ContinuousModel& model, const SolveOptions& options) {
  FETTLE_RETURN_IF_ERROR(options.Validate());
  if (options.method.empty()) return absl::OkStatus();
  const std::vector<std::string> methods = {"lattice", "mixture"};
  FETTLE_RETURN_IF_ERROR(
      WithinField("method", FindName("method", options.method, methods).status()));
  if (options.method == "lattice" && !LatticeIsPossible(model)) {
    return FieldError("method", "too many variables matter for a lattice; leave the method out");
  }
  return absl::OkStatus();
}

absl::StatusOr<ContinuousSolution> Solve(std::shared_ptr<const ContinuousModel> model,
                                         const SolveOptions& options, std::stop_token stop,
                                         const OnProgress& on_progress) {
  FETTLE_RETURN_IF_ERROR(ValidateSolve(*model, options));
  if (model->rules.max_failure_chance) return SolveUnderCap(model, options, stop, on_progress);
  return Solver(std::move(model), options, std::move(stop), on_progress).Run();
}

}  // namespace fettle
