#include "core/continuous/mixture/dictionary.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/continuous/episode.h"
#include "core/continuous/mixture/sampling.h"
#include "core/continuous/moments.h"
#include "core/continuous/outcome_chances.h"

namespace fettle::mixture {
namespace {

constexpr double kKeptShare = 0.7;

// Where each kind of candidate ends, in a draw from 0 to 1. The rest are variants.
constexpr double kShapes = 0.35;
constexpr double kPullBacks = 0.55;
constexpr double kProducts = 0.67;

// Sd of a new shape, as shares of the domain along its direction.
constexpr double kNarrowest = 0.01;
constexpr double kWidest = 1;

constexpr double kMostStepsBack = 24;

// In sd: a component that far from the whole range is as good as 0 there.
constexpr double kOutOfReach = 5;

// Sharper than this, in sd across the range, floats would lose the component's place.
constexpr double kSharpest = 2000;

bool IsUseful(const Component& component, const Range& range) {
  for (int r = 0; r < component.rank; ++r) {
    const Interval span = range.Along(component.rows[r]);
    if (!(component.centres[r] > span.low - kOutOfReach &&
          component.centres[r] < span.high + kOutOfReach && span.width() < kSharpest)) {
      return false;
    }
  }
  return component.rank > 0;
}

}  // namespace

class Dictionary::Breeder {
 public:
  Breeder(const Dictionary& dictionary, const Range& domain, std::span<const int> uses,
          std::span<const Gaussian> sites, Random& random)
      : dictionary_(dictionary),
        domain_(domain),
        model_(dictionary.forecaster_.model()),
        limit_(dictionary.forecaster_.limit()),
        sites_(sites),
        random_(random) {
    for (int k = 1; k < std::ssize(uses); ++k) {
      parents_.insert(parents_.end(), static_cast<int>(std::ceil(std::sqrt(uses[k]))), k);
    }
  }

  Component Draw() {
    site_ = &Pick(sites_, random_);
    const double kind = random_.Uniform();
    if (parents_.empty() || kind < kShapes) {
      if (limit_ && random_.Uniform() < 0.5) return StepBack(FailureShape(), kMostStepsBack);
      return random_.Uniform() < 0.5 ? PlainShape() : StepBack(PlainShape(), kMostStepsBack);
    }
    if (kind < kPullBacks) return StepBack(Parent(), 2);
    if (kind < kProducts) {
      const Component factor = random_.Uniform() < 0.5 ? Parent() : PlainShape();
      return Multiply(Parent(), factor, domain_);
    }
    return Vary(Parent());
  }

 private:
  const Component& Parent() { return dictionary_.components_[Pick(parents_, random_)]; }

  double DrawSd(const Vector& direction) {
    return LogUniform(kNarrowest, kWidest, random_) * domain_.Along(direction).width();
  }

  Component PlainShape() {
    if (dictionary_.directions_.empty()) return {};
    const Vector& direction = Pick(dictionary_.directions_, random_);
    const double sd = DrawSd(direction);
    return Ridge(direction,
                 Dot(direction, DrawState({*site_}, random_)) + 1.5 * sd * random_.Normal(), sd);
  }

  // A step is the sum of ever wider bumps, ever further past its limit.
  Component Rung(const StateFunction& margin) {
    constexpr int kNewtonSteps = 3;
    Gaussian around = Window(0.05);
    Linearisation line;
    for (int step = 0; step < kNewtonSteps; ++step) {
      line = Lineariser(around)(margin);
      const Vector towards = CovarianceWith(around, line.slope);
      const double effect = Dot(towards, line.slope);
      if (!(effect > 0)) return {};
      if (step + 1 == kNewtonSteps) break;
      around.mean = domain_.Nearest(Moved(around.mean, -line.mean / effect, towards));
    }
    const double sd = DrawSd(line.slope) / 2;
    const double limit = Dot(line.slope, around.mean) - line.mean;
    return Ridge(line.slope, limit + 3 * random_.Uniform() * sd, sd);
  }

  Component FailureShape() {
    if (!limit_->needs_all()) return Rung(Pick(limit_->margins(), random_));
    Component shape;
    for (const StateFunction& margin : limit_->margins()) {
      shape = Multiply(shape, Rung(margin), domain_);
    }
    return shape;
  }

  Gaussian Window(double share) const {
    Gaussian window = {.size = model_.size(), .mean = domain_.Nearest(site_->mean)};
    for (int i = 0; i < window.size; ++i) {
      window.covariance[i][i] = std::pow(share * domain_.width(i), 2);
    }
    return window;
  }

  // Plans mostly repeat an action. One that forgets the state leaves nothing to pull further back.
  Component StepBack(Component component, double most_steps) {
    constexpr double kChangeOfAction = 0.2;
    const Gaussian window = Window(0.15);
    const Action* action = &Pick(model_.actions, random_);
    for (int steps = static_cast<int>(LogUniform(1, most_steps + 1, random_)); steps > 0; --steps) {
      const Component earlier = PullBack(component, *action, window, domain_);
      const bool useful = IsUseful(earlier, domain_);
      if (useful) component = earlier;
      if (!useful || random_.Uniform() < kChangeOfAction) action = &Pick(model_.actions, random_);
    }
    return component;
  }

  // Shifts, stretches and turns the component about the site.
  Component Vary(Component component) {
    constexpr double kTurn = 0.15;
    const double size = LogUniform(0.3, 1.5, random_);
    const Component& other = random_.Uniform() < 0.5 ? Parent() : component;
    const Vector turn = random_.Uniform() < 0.5 && !dictionary_.directions_.empty()
                            ? Pick(dictionary_.directions_, random_)
                            : other.rows[0];
    for (int r = 0; r < component.rank; ++r) {
      Vector& row = component.rows[r];
      const double distance = component.centres[r] - Dot(row, site_->mean);
      const double stretch = std::exp(0.3 * size * random_.Normal());
      const double ratio = domain_.Along(row).width() / domain_.Along(turn).width();
      row = Scaled(Moved(row, kTurn * size * ratio * random_.Normal(), turn), stretch);
      component.centres[r] =
          Dot(row, site_->mean) + stretch * distance + 0.7 * size * random_.Normal();
    }
    return component;
  }

  const Dictionary& dictionary_;
  const Range& domain_;
  const ContinuousModel& model_;
  const std::optional<FailureLimit>& limit_;
  std::span<const Gaussian> sites_;
  Random& random_;
  std::vector<int> parents_;  // The more used, the more often.
  const Gaussian* site_ = nullptr;
};

Dictionary::Dictionary(const Forecaster& forecaster) : forecaster_(forecaster), components_(1) {
  const ContinuousModel& model = forecaster.model();
  const auto add = [&](const std::vector<Vector>& directions) {
    for (const Vector& direction : directions) {
      if (std::ranges::count(directions_, direction) == 0) directions_.push_back(direction);
    }
  };
  for (const StateFunction& term : forecaster.CostTerms()) add(term.Directions());
  if (const std::optional<FailureLimit>& limit = forecaster.limit()) {
    for (const StateFunction& margin : limit->margins()) add(margin.Directions());
  }
  for (const Inspection& inspection : model.inspections) {
    add(inspection.reads.Directions());
    add(inspection.sd.Directions());
    if (inspection.outcomes) add(inspection.outcomes->directions());
  }
  for (const Action& action : model.actions) {
    for (const Move& move : action.moves) {
      add(move.mean.shape().curved_directions);
      add(move.sd.Directions());
    }
  }
}

std::vector<int> Dictionary::Evolve(int size, const Range& domain, std::span<const int> uses,
                                    std::span<const Gaussian> sites, Random& random,
                                    Budget& budget) {
  struct Member {
    Component component;
    int was = -1;
  };
  std::vector<Member> used;
  for (int k = 1; k < std::ssize(uses); ++k) {
    if (uses[k] > 0) used.push_back({components_[k], k});
  }
  std::ranges::stable_sort(used, std::greater(),
                           [&](const Member& member) { return uses[member.was]; });
  const auto leaving =
      used.begin() + std::min<std::ptrdiff_t>(std::ssize(used), std::lround(kKeptShare * size));

  std::vector<Member> members = {{.was = 0}};
  members.insert(members.end(), used.begin(), leaving);
  Breeder breeder(*this, domain, uses, sites, random);
  for (int tries = 0; tries < 4 * size && std::ssize(members) < size; ++tries) {
    if (budget.Spent()) return {};
    const Component candidate = breeder.Draw();
    if (IsUseful(candidate, domain)) members.push_back({candidate});
  }
  std::ranges::stable_sort(members, {}, [](const Member& member) { return member.component.rank; });
  selectable_ = static_cast<int>(members.size());
  members.insert(members.end(), leaving, used.end());

  std::vector<int> positions(components_.size());
  components_.clear();
  for (const Member& member : members) {
    if (member.was >= 0) positions[member.was] = static_cast<int>(components_.size());
    components_.push_back(member.component);
  }
  return positions;
}

}  // namespace fettle::mixture
