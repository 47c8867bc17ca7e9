#include "core/continuous/episode.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/continuous/filter.h"
#include "core/continuous/outcome_chances.h"
#include "core/gaussian/normal.h"
#include "core/gaussian/unscented.h"

namespace fettle {
namespace {

int PickOutcome(const OutcomeChances& outcomes, const Vector& state, double uniform, Chances how) {
  std::array<double, kMaxResults> chances;
  if (how == Chances::kExact) {
    outcomes.Evaluate(state, chances);
  } else {
    outcomes.Interpolate(state, chances);
  }
  return DrawPosition(std::span(chances).first(outcomes.count()), uniform);
}

const Gaussian& PickComponent(const Mixture& mixture, double uniform) {
  return mixture[DrawPosition(mixture, uniform, &Gaussian::weight)];
}

}  // namespace

Vector DrawState(const Mixture& mixture, Random& random) {
  const Gaussian& component = PickComponent(mixture, random.Uniform());
  const SquareRoot root = FindSquareRoot(component);
  Vector state = component.mean;
  for (int k = 0; k < root.rank; ++k) state = Moved(state, random.Normal(), root.axes[k]);
  return state;
}

Noise DrawNoise(int size, Random& random) {
  Noise noise;
  for (int i = 0; i < size; ++i) noise.move[i] = random.Normal();
  noise.inspection = random.Normal();
  return noise;
}

Arrival Arrive(const ContinuousModel& model, const Landing& landing, int inspection,
               const Noise& noise, Chances chances) {
  Arrival arrival;
  Vector& state = arrival.state;
  for (int i = 0; i < kMaxVariables; ++i)
    state[i] = landing.mean[i] + landing.sd[i] * noise.move[i];
  arrival.failed = model.announces_failure() && model.failure->Holds(state);
  const Inspection& look = model.inspections[inspection];
  if (look.kind == Inspection::Kind::kOutcomes) {
    arrival.seen.result = PickOutcome(*look.outcomes, state, NormalCdf(noise.inspection), chances);
  } else if (look.kind != Inspection::Kind::kBlind) {
    arrival.seen.reading = look.reads(state) + look.sd(state) * noise.inspection;
  }
  if (look.kind == Inspection::Kind::kGrades) {
    const auto inner = std::span(look.grade_edges).subspan(1, look.grade_edges.size() - 2);
    const auto above = std::ranges::upper_bound(inner, arrival.seen.reading);
    arrival.seen = {.result = static_cast<int>(above - inner.begin())};
  }
  return arrival;
}

Episode::Episode(const ContinuousModel& model, Belief start, Random& random)
    : model_(model), belief_(std::move(start)), arrival_{DrawState(belief_.mixture, random)} {}

Episode::Episode(const ContinuousModel& model, Belief start, const Vector& state)
    : model_(model), belief_(std::move(start)), arrival_{state} {}

const Arrival& Episode::Step(int action, int inspection, Random& random) {
  const Noise noise = DrawNoise(model_.size(), random);
  Advance(action, inspection,
          Arrive(model_, model_.Land(arrival_.state, action), inspection, noise));
  return arrival_;
}

void Episode::Advance(int action, int inspection, const Arrival& arrival) {
  arrival_ = arrival;
  belief_ =
      UpdateBelief(model_, belief_, {action, inspection, arrival.seen, arrival.failed}).belief;
}

}  // namespace fettle
