#include "core/continuous/filter.h"

#include <algorithm>
#include <cmath>

#include "core/base/errors.h"
#include "core/base/numbers.h"
#include "core/continuous/gauge_update.h"
#include "core/continuous/moments.h"
#include "core/continuous/noisy_line.h"
#include "core/continuous/outcome_update.h"
#include "core/gaussian/condense.h"

namespace fettle {
namespace {

// One Gaussian cannot carry the skew that a curved move or uneven noise adds, and over many steps
// that skew makes the tail in which failures happen. So components are split, and merged again.
struct Care {
  // A component is split while it would lose more than this of the whole belief's skewness, or more
  // than this share of its variance would be curvature.
  double lost_skew;
  double curved_share;
  int most_splits;
  double moved_variance;
  double merge_cost;  // In nats.
  Merging merging;
};

constexpr Care kForTheBulk = {0.02, 0.01, 3, 0.5, 5e-3, Merging::kByWeight};

// Every split thins the far tail, and so does merging a light component into its neighbour. Here a
// light one counts as much as any, and each is split once a step, widely, so that they creep out
// along the tail.
constexpr Care kForTheTails = {0.008, 0.004, 1, 0.8, 0.05, Merging::kPerWeight};

// After an exact step only twins merge.
constexpr double kExactMergeCost = 1e-12;

// A policy keeps failure to chances far out in the tail if it is dear, or if a rule says so.
bool TailsMatter(const ContinuousModel& model) {
  constexpr double kDear = 30;  // Times the dearest action.
  constexpr double kLowCap = 1e-3;
  if (!model.failure) return false;
  if (model.rules.max_failure_chance.value_or(1) < kLowCap) return true;
  const Vector middle = Scaled(Moved(model.range.min, 1, model.range.max), 0.5);
  const double failure = model.failure->cost(middle);
  return std::ranges::all_of(model.actions, [&](const Action& action) {
    return failure > kDear * std::abs(action.cost(middle));
  });
}

Care CareFor(const ContinuousModel& model, double tolerance) {
  if (TailsMatter(model)) return kForTheTails;
  Care care = kForTheBulk;
  care.lost_skew *= tolerance;
  care.curved_share *= tolerance;
  care.merge_cost *= tolerance * tolerance;
  return care;
}

// Moves the components of one belief.
class Mover {
 public:
  Mover(const Action& action, const Range& range, const Mixture& prior, const Care& care)
      : action_(action), range_(range), prior_(prior), care_(care) {}

  // Appends what becomes of one component. Returns whether that is exact.
  bool Move(const Gaussian& from, int depth, Mixture& moved) {
    Lineariser linearise(from);
    std::array<Linearisation, kMaxVariables> lines;
    Gaussian to = {.size = from.size, .weight = from.weight};
    bool exact = true;
    for (int i = 0; i < from.size; ++i) {
      const NoisyLine fit(linearise, action_.moves[i].mean, action_.moves[i].sd);
      const Linearisation& line = lines[i] = fit.line;
      const Vector covariance = CovarianceWith(from, line.slope);
      to.mean[i] = line.mean;
      to.covariance[i][i] = fit.variance;
      for (int j = 0; j < i; ++j) {
        to.covariance[i][j] = to.covariance[j][i] =
            Dot(lines[j].slope, covariance) + (exact ? 0 : ResidualCovariance(line, lines[j]));
      }
      const double misfit = std::max(line.residual, fit.unevenness);
      exact &= misfit == 0;
      if (misfit == 0 || depth == care_.most_splits) continue;

      const double curved_third = 3 * Dot(line.slope, covariance) * std::sqrt(2 * line.residual);
      const double uneven_third = 6 * std::abs(fit.sd.mean * Dot(fit.sd.slope, covariance));
      const double whole = to.covariance[i][i] + SpreadBetweenComponents(i);
      // The root gives the light components of the tail more than their weight's due.
      const double due = care_.merging == Merging::kByWeight ? std::sqrt(from.weight) : 1;
      if (due * (curved_third + uneven_third) > care_.lost_skew * whole * std::sqrt(whole) ||
          from.weight * misfit > care_.curved_share * whole) {
        for (const Gaussian& part : Split(from, fit.WorstAxis(linearise), care_.moved_variance))
          Move(part, depth + 1, moved);
        return false;
      }
    }
    // A runaway model can overflow. The edge of the range is then the most that can be said.
    if (!IsFinite(to))
      to = {.size = from.size, .weight = from.weight, .mean = range_.Nearest(from.mean)};
    moved.push_back(to);
    return exact;
  }

 private:
  // The variance of a variable's next mean from one of the prior's components to another.
  double SpreadBetweenComponents(int variable) {
    std::optional<double>& spread = spreads_[variable];
    if (!spread) {
      Gaussian means = {.size = 1, .weight = 0};
      for (const Gaussian& component : prior_) {
        means = Merge(means, {1, component.weight, {action_.moves[variable].mean(component.mean)}});
      }
      spread = means.covariance[0][0];
    }
    return *spread;
  }

  const Action& action_;
  const Range& range_;
  const Mixture& prior_;
  const Care& care_;
  std::array<std::optional<double>, kMaxVariables> spreads_;
};

// One step's way from prior to posterior.
class Filter {
 public:
  Filter(const ContinuousModel& model, const Mixture& prior, std::optional<int> action,
         double tolerance = 1)
      : model_(model), care_(CareFor(model, tolerance)) {
    if (!action) {
      mixture_ = prior;
      return;
    }
    mixture_.reserve(prior.size());
    Mover mover(model.actions[*action], model.range, prior, care_);
    for (const Gaussian& component : prior) exact_ &= mover.Move(component, 0, mixture_);
  }

  void HearOfFailure(bool failed) {
    const StateFunction no_noise;
    const Interval side = failed ? Interval{0, kInfinity} : Interval{-kInfinity, 0};
    Read({model_.failure->margin, no_noise, side});
  }

  void Inspect(const Finding& finding) {
    const Inspection& inspection = model_.inspections[finding.inspection];
    const Observation& seen = finding.observation;
    std::optional<StateFunction> own_sd;
    const StateFunction& sd =
        finding.sd ? own_sd.emplace(Expression(*finding.sd), model_.range) : inspection.sd;
    const std::vector<double>& edges = inspection.grade_edges;
    switch (inspection.kind) {
      case Inspection::Kind::kBlind:
        break;
      case Inspection::Kind::kReading:
        Read({inspection.reads, sd, {seen.reading, seen.reading}});
        break;
      case Inspection::Kind::kGrades:
        Read({inspection.reads, sd, {edges[seen.result], edges[seen.result + 1]}});
        break;
      case Inspection::Kind::kOutcomes:
        Learn([&](const Gaussian& prior, Posterior& posterior) {
          UpdateByOutcome(prior, *inspection.outcomes, seen.result, posterior);
        });
        break;
    }
  }

  bool surprised() const { return surprised_; }

  Mixture Finish() {
    Shrink();
    return std::move(mixture_);
  }

 private:
  void Shrink() {
    if (exact_) {
      Condense(kMaxBeliefComponents, kExactMergeCost, mixture_);
    } else {
      Condense(kMaxBeliefComponents, care_.merge_cost, mixture_, care_.merging);
    }
  }

  void Read(const GaugeNews& news) {
    Learn([&](const Gaussian& prior, Posterior& posterior) {
      UpdateByGauge(prior, news, model_.range, posterior);
    });
  }

  template <typename UpdateComponent>
  void Learn(const UpdateComponent& update) {
    // Splits would otherwise multiply from one item of news to the next.
    if (!exact_ && mixture_.size() > kMaxBeliefComponents) Shrink();
    Posterior posterior(2 * mixture_.size());
    for (const Gaussian& component : mixture_) update(component, posterior);
    surprised_ |= posterior.MoveInto(mixture_) < kSurpriseChance;
    exact_ &= !posterior.approximate();
  }

  const ContinuousModel& model_;
  Care care_;
  Mixture mixture_;
  bool exact_ = true;
  bool surprised_ = false;
};

}  // namespace

UpdatedBelief UpdateBelief(const ContinuousModel& model, const Belief& belief,
                           const StepReport& report) {
  const Finding finding = {report.inspection.value_or(0), report.observation};
  return Weigh(
      model, belief,
      {report.action, model.announces_failure() ? std::optional(report.failed) : std::nullopt,
       std::span(&finding, report.inspection ? 1 : 0)});
}

UpdatedBelief Weigh(const ContinuousModel& model, const Belief& belief, const Evidence& evidence) {
  Filter filter(model, belief.mixture, evidence.action);
  if (evidence.failed) filter.HearOfFailure(*evidence.failed);
  Counters counters = belief.counters;
  if (evidence.action) counters = model.rules.AfterMove(counters, *evidence.action);
  for (const Finding& finding : evidence.findings) {
    filter.Inspect(finding);
    counters = model.rules.AfterInspection(counters, finding.inspection);
  }
  return {{filter.Finish(), belief.step + (evidence.action ? 1 : 0),
           evidence.failed.value_or(belief.failed), counters},
          filter.surprised()};
}

absl::Status ValidateReport(const ContinuousModel& model, const StepReport& report) {
  if (!std::isfinite(report.observation.reading)) return FieldError("reading", "is not finite");
  if (report.failed && !model.announces_failure()) {
    return FieldError("failed", "failure does not announce itself in this model");
  }
  return absl::OkStatus();
}

Mixture Predict(const ContinuousModel& model, const Mixture& mixture, int action,
                double tolerance) {
  return Filter(model, mixture, action, tolerance).Finish();
}

double FailureChance(const ContinuousModel& model, const Mixture& mixture, int action) {
  double chance = 0;
  for (const Gaussian& component : Predict(model, mixture, action))
    chance += component.weight * FailureChance(*model.failure, component);
  return chance;
}

}  // namespace fettle
