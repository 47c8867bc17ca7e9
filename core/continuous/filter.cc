#include "core/continuous/filter.h"

#include <cmath>
#include <limits>

#include "core/base/errors.h"
#include "core/continuous/gauge_update.h"
#include "core/continuous/moments.h"
#include "core/continuous/outcome_update.h"
#include "core/gaussian/condense.h"

namespace fettle {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A component is split while more than this share of a variable's next variance comes from the
// move's curvature or from the unevenness of its noise.
constexpr double kCurvedShare = 0.01;
constexpr int kMaxMoveSplits = 3;

// What a merge may cost, in nats: after an exact step only twins merge.
constexpr double kExactTolerance = 1e-12;
constexpr double kApproximateTolerance = 3e-3;

// Appends what becomes of one component. Returns whether that is exact.
bool MoveComponent(const Gaussian& from, const Action& action, const Range& range, int depth,
                   Mixture& moved) {
  Lineariser linearise(from);
  std::array<Linearisation, kMaxVariables> lines;
  Gaussian to = {.size = from.size, .weight = from.weight};
  bool exact = true;
  for (int i = 0; i < from.size; ++i) {
    const Linearisation& line = lines[i] = linearise(action.moves[i].mean);
    const Linearisation sd = linearise(action.moves[i].sd);
    const double sd_variance = linearise.Variance(sd);
    const Vector covariance = CovarianceWith(from, line.slope);
    to.mean[i] = line.mean;
    to.covariance[i][i] = linearise.Variance(line) + sd.mean * sd.mean + sd_variance;
    for (int j = 0; j < i; ++j) {
      to.covariance[i][j] = to.covariance[j][i] =
          Dot(lines[j].slope, covariance) + (exact ? 0 : ResidualCovariance(line, lines[j]));
    }
    const double misfit = std::max(line.residual, sd_variance);
    exact &= misfit == 0;
    if (depth < kMaxMoveSplits && misfit > kCurvedShare * to.covariance[i][i]) {
      const Vector axis =
          misfit > sd_variance ? linearise.CurvedAxis(line) : linearise.SteepAxis(sd);
      for (const Gaussian& part : Split(from, axis)) {
        MoveComponent(part, action, range, depth + 1, moved);
      }
      return false;
    }
  }
  // A runaway model can overflow. The edge of the range is then the most that can be said.
  if (!IsFinite(to))
    to = {.size = from.size, .weight = from.weight, .mean = range.Nearest(from.mean)};
  moved.push_back(to);
  return exact;
}

// One step's way from prior to posterior.
class Filter {
 public:
  Filter(const ContinuousModel& model, const Mixture& prior, int action) : model_(model) {
    mixture_.reserve(prior.size());
    for (const Gaussian& component : prior) {
      exact_ &= MoveComponent(component, model.actions[action], model.range, 0, mixture_);
    }
  }

  void HearOfFailure(bool failed) {
    const StateFunction no_noise;
    const Interval side = failed ? Interval{0, kInfinity} : Interval{-kInfinity, 0};
    Read({model_.failure->margin, no_noise, side});
  }

  void Inspect(const Inspection& inspection, const Observation& seen) {
    const std::vector<double>& edges = inspection.grade_edges;
    switch (inspection.kind) {
      case Inspection::Kind::kBlind:
        break;
      case Inspection::Kind::kReading:
        Read({inspection.reads, inspection.sd, {seen.reading, seen.reading}});
        break;
      case Inspection::Kind::kGrades:
        Read({inspection.reads, inspection.sd, {edges[seen.result], edges[seen.result + 1]}});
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
    Shrink(kMaxBeliefComponents);
    return std::move(mixture_);
  }

 private:
  void Shrink(int components) {
    Condense(components, exact_ ? kExactTolerance : kApproximateTolerance, mixture_);
  }

  void Read(const GaugeNews& news) {
    Learn([&](const Gaussian& prior, Posterior& posterior) {
      UpdateByGauge(prior, news, model_.range, posterior);
    });
  }

  template <typename UpdateComponent>
  void Learn(const UpdateComponent& update) {
    // Splits would otherwise multiply from one item of news to the next.
    if (!exact_ && mixture_.size() > 2 * kMaxBeliefComponents) Shrink(2 * kMaxBeliefComponents);
    Posterior posterior;
    for (const Gaussian& component : mixture_) update(component, posterior);
    surprised_ |= posterior.MoveInto(mixture_) < kSurpriseChance;
    exact_ &= !posterior.approximate();
  }

  const ContinuousModel& model_;
  Mixture mixture_;
  bool exact_ = true;
  bool surprised_ = false;
};

}  // namespace

UpdatedBelief UpdateBelief(const ContinuousModel& model, const Belief& belief,
                           const StepReport& report) {
  Filter filter(model, belief.mixture, report.action);
  if (model.announces_failure()) filter.HearOfFailure(report.failed);
  if (report.inspection) filter.Inspect(model.inspections[*report.inspection], report.observation);
  return {{filter.Finish(), belief.step + 1, report.failed}, filter.surprised()};
}

absl::Status ValidateReport(const ContinuousModel& model, const StepReport& report) {
  if (!std::isfinite(report.observation.reading)) return FieldError("reading", "is not finite");
  if (report.failed && !model.announces_failure()) {
    return FieldError("failed", "failure does not announce itself in this model");
  }
  return absl::OkStatus();
}

Mixture Predict(const ContinuousModel& model, const Mixture& mixture, int action) {
  return Filter(model, mixture, action).Finish();
}

}  // namespace fettle
