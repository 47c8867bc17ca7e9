// The closed forms of the mixture backup, against quadrature and simulation.

#include <gtest/gtest.h>

#include <cmath>

#include "core/base/tally.h"
#include "core/continuous/episode.h"
#include "core/continuous/mixture/bank.h"
#include "core/continuous/mixture/decompose.h"
#include "core/continuous/mixture/probes.h"
#include "core/gaussian/normal.h"
#include "tests/core/support/example_specs.h"

namespace fettle::mixture {
namespace {

Gaussian Independent(const std::vector<std::pair<double, double>>& means_and_sds) {
  Gaussian gaussian;
  for (const auto& [mean, sd] : means_and_sds) {
    gaussian.mean[gaussian.size] = mean;
    gaussian.covariance[gaussian.size][gaussian.size] = sd * sd;
    ++gaussian.size;
  }
  return gaussian;
}

Vector DrawVector(int size, double sd, Random& random) {
  Vector vector{};
  for (int i = 0; i < size; ++i) vector[i] = sd * random.Normal();
  return vector;
}

// Two variables, in a model that is there for its expressions.
std::shared_ptr<const ContinuousModel> Plane(const std::string& cost, const std::string& failure) {
  return MustCompile({.discount = 0.9,
                      .variables = {{"a", "-2", "2"}, {"b", "-2", "2"}},
                      .initial = {{"a", {"0.5", "0.3"}}, {"b", {"0.6", "0.2"}}},
                      .cost = cost,
                      .failure = {{.when = failure, .cost = "1"}},
                      .actions = {{"wait"}}});
}

double Chance(const Mixture& part) {
  double chance = 0;
  for (const Gaussian& piece : part) chance += piece.weight;
  return chance;
}

TEST(MixtureBank, MassesOfEveryRankMatchSimulationUnderASingularBelief) {
  Random random(1);
  Range domain = {.size = kMaxVariables};
  domain.min.fill(-5);
  domain.max.fill(7);
  std::vector<Component> components(2 * (kMaxRank + 1));
  for (int k = 0; k < std::ssize(components); ++k) {
    components[k].rank = k / 2;
    for (int r = 0; r < components[k].rank; ++r) {
      components[k].rows[r] = DrawVector(kMaxVariables, 0.6, random);
      components[k].centres[r] = random.Normal();
    }
  }
  Gaussian belief = {.size = kMaxVariables, .mean = DrawVector(kMaxVariables, 0.3, random)};
  for (int axis = 0; axis < 4; ++axis)
    ShiftAlong(DrawVector(kMaxVariables, 0.5, random), 0, 1, belief);

  const Bank bank(components, domain);
  Floats masses(bank.size());
  bank.FindMasses({&belief, 1}, masses.data());
  std::vector<Tally> tallies(components.size());
  for (int draw = 0; draw < 20'000; ++draw) {
    const Vector state = DrawState({belief}, random);
    for (std::size_t k = 0; k < components.size(); ++k) tallies[k].Add(components[k](state));
  }
  for (std::size_t k = 0; k < components.size(); ++k) {
    EXPECT_NEAR(masses[k], tallies[k].mean(), 4 * tallies[k].standard_error() + 1e-6) << k;
  }
}

TEST(MixtureBank, ABeliefPastTheDomainIsValuedAtItsEdge) {
  const Component bump = Ridge({1}, 1.1e6, 2e5);
  const Bank bank({&bump, 1}, {1, {0}, {1e6}});
  Floats masses(bank.size());
  const Gaussian far = Independent({{1e40, 0}});
  bank.FindMasses({&far, 1}, masses.data());
  EXPECT_NEAR(masses[0], bump({1e6}), 1e-5);
}

TEST(MixtureComponent, AProductIsProportionalToItsFactorsAndMergesADirection) {
  const Range range = {2, {-2, -2}, {2, 2}};
  const Component first = Multiply(Ridge({1, 1}, 0.5, 0.7), Ridge({1, -2}, 0, 1.5), range);
  const Component second = Ridge({2, 2}, -1, 2);
  const Component product = Multiply(first, second, range);
  EXPECT_EQ(product.rank, 2);
  const auto ratio = [&](const Vector& s) { return product(s) / (first(s) * second(s)); };
  EXPECT_NEAR(ratio({0.7, -0.4}) / ratio({-1, 0.2}), 1, 1e-9);
}

TEST(MixtureComponent, APullBackThroughALinearMoveMatchesQuadrature) {
  const auto pipe = MustCompile(PipeSpec());
  const Component bump = Multiply(Ridge({1, 3}, 0.8, 0.06), Ridge({0, 1}, 0.06, 0.01), pipe->range);
  const Component back = PullBack(bump, pipe->actions[0], pipe->initial[0], pipe->range);
  const auto ratio = [&](const Vector& state) {
    const Landing landing = pipe->Land(state, 0);
    double sum = 0;
    for (double x = -6; x <= 6; x += 0.25) {
      for (double y = -6; y <= 6; y += 0.25) {
        sum += NormalDensity(x) * NormalDensity(y) *
               bump({landing.mean[0] + x * landing.sd[0], landing.mean[1] + y * landing.sd[1]});
      }
    }
    return sum / back(state);
  };
  EXPECT_NEAR(ratio({0.5, 0.05}) / ratio({0.62, 0.07}), 1, 1e-6);
  EXPECT_NEAR(ratio({0.5, 0.05}) / ratio({0.45, 0.08}), 1, 1e-6);
  // Replacement forgets the state.
  EXPECT_EQ(PullBack(bump, pipe->actions[2], pipe->initial[0], pipe->range).rank, 0);
}

TEST(MixtureComponent, APullBackThroughACurvedMovePeaksWhereTheMoveHitsThePeak) {
  const auto bridge = MustCompile(BridgeSpec());
  const Component back =
      PullBack(Ridge({1}, 0.9, 0.05), bridge->actions[0], Independent({{0.2, 0.3}}), bridge->range);
  ASSERT_EQ(back.rank, 1);
  EXPECT_NEAR(bridge->Land({back.centres[0] / back.rows[0][0]}, 0).mean[0], 0.9, 0.003);
}

TEST(MixtureDecompose, ThePartsJoinToTheWhole) {
  const auto model = Plane("a^2 - 3 * (b^2 + a * b) / 2", "1 - 2 * min(a, min(b, a * b)) > 0");
  const auto terms = Decompose(model->cost, Join::kSum, model->range);
  const auto margins = Decompose(model->failure->margin, Join::kGreatest, model->range);
  EXPECT_GE(terms.size(), 3);
  EXPECT_EQ(margins.size(), 3);
  EXPECT_EQ(Decompose(model->failure->margin, Join::kLeast, model->range).size(), 1);
  Random random(2);
  for (int draw = 0; draw < 20; ++draw) {
    const Vector state = DrawVector(2, 1, random);
    double sum = 0;
    double greatest = -1e9;
    for (const StateFunction& term : terms) sum += term(state);
    for (const StateFunction& margin : margins) greatest = std::max(greatest, margin(state));
    EXPECT_NEAR(sum, model->cost(state), 1e-12);
    EXPECT_NEAR(greatest, model->failure->margin(state), 1e-12);
  }
}

TEST(MixtureExpectations, ACostIsIntegratedThroughNarrowBumpsAndProducts) {
  const auto model = Plane("normal(a, 0.8, 0.05) + a * b + b^4", "a > 1");
  const double sd = std::hypot(0.3, 0.05);
  const double fourth = std::pow(0.6, 4) + 6 * 0.36 * 0.04 + 3 * 0.0016;
  EXPECT_NEAR(CostIntegral(model->cost, model->range)(model->initial),
              NormalDensity(0.3 / sd) / sd + 0.3 + fourth, 1e-5);
}

TEST(MixtureExpectations, FailureOfEitherPartAndOfBothHaveTheirExactChances) {
  const double a = NormalCdf(-0.5 / 0.3);
  const double b = NormalCdf(-0.4 / 0.2);
  for (const auto& [condition, chance] :
       {std::pair("max(a, b) > 1", a + b - a * b), std::pair("min(a, b) > 1", a * b)}) {
    const auto model = Plane("", condition);
    const FailureLimit limit(*model->failure, model->range);
    EXPECT_NEAR(Chance(limit.Part(model->initial, /*failed=*/true)), chance, 1e-9) << condition;
    EXPECT_NEAR(Chance(limit.Part(model->initial, /*failed=*/false)), 1 - chance, 1e-9)
        << condition;
  }
}

// The bridge, with a curved move, grades and a reading, and also outcomes and an announced failure.
class MixtureBackup : public testing::TestWithParam<int> {
 protected:
  static std::shared_ptr<const ContinuousModel> MakeModel() {
    ContinuousSpec spec = BridgeSpec();
    spec.failure->then = "replace";
    spec.inspections.push_back(
        {.name = "tap", .outcomes = {{"ring", "1"}, {"thud", "exp(6 * (loss - 0.6))"}}});
    return MustCompile(spec);
  }

  // What the plan costs, by drawing states and news from the model as written.
  Tally Simulate(const Plan& plan, const Mixture& belief) const {
    Random random(3);
    Tally tally;
    for (int draw = 0; draw < 30'000; ++draw) {
      const Vector state = DrawState(belief, random);
      const Arrival arrival =
          Arrive(*model_, model_->Land(state, plan.action), plan.inspection, DrawNoise(1, random));
      double ahead = model_->FailureCost(arrival.state);
      for (const Entry& term : alphas_[Successor(plan, arrival)].terms) {
        ahead += term.weight * components_[term.index](arrival.state);
      }
      tally.Add(model_->RunningCost(state, plan.action, plan.inspection) +
                model_->discount * ahead);
    }
    return tally;
  }

  int Successor(const Plan& plan, const Arrival& arrival) const {
    if (arrival.failed) return plan.after_failure;
    if (plan.edges.empty()) return plan.successors[arrival.seen.result];
    const Inspection& gauge = model_->inspections[plan.inspection];
    const bool graded = gauge.kind == Inspection::Kind::kGrades;
    const double reading = graded ? gauge.grade_edges[arrival.seen.result] : arrival.seen.reading;
    return plan.successors[std::ranges::upper_bound(plan.edges, reading) - plan.edges.begin() - 1];
  }

  std::shared_ptr<const ContinuousModel> model_ = MakeModel();
  std::vector<Component> components_ = {{}, Ridge({1}, 1, 0.25), Ridge({1}, 0.1, 0.3)};
  std::vector<Alpha> alphas_ = {{0, 0, {{0, 20}, {1, 400}}}, {3, 0, {{0, 90}, {2, 60}}}};
};

TEST_P(MixtureBackup, APlansValueMatchesSimulationAtItsBeliefAndAtAProbe) {
  const Forecaster forecaster(*model_);
  const Bank bank(components_, model_->range);
  const Calendar calendar(*model_);
  const Future future = {forecaster, calendar, bank,
                         [&](int /*stage*/) { return std::span<const Alpha>(alphas_); }};
  const Belief belief = {.mixture = {Independent({{0.45, 0.12}})}};
  const Plan plan = PlanEachChoice(future, 0, belief)[GetParam()];
  EXPECT_EQ(plan.successors.size() > 1, GetParam() > 0);
  const Tally here = Simulate(plan, belief.mixture);
  EXPECT_NEAR(plan.value, here.mean(), 4 * here.standard_error());

  Probe probe = {{{.mixture = {Independent({{0.3, 0.05}}), Independent({{0.8, 0.08}})}}}};
  Normalise(probe.point.belief.mixture);
  for (int action = 0; action < std::ssize(model_->actions); ++action) {
    probe.forecasts.push_back(forecaster(probe.point.belief.mixture, action));
  }
  Budget budget({.threads = 1}, {});
  ProbeTables tables;
  tables.Fill(*model_, std::vector(kBlock, probe), bank, budget);
  const Tally there = Simulate(plan, probe.point.belief.mixture);
  EXPECT_NEAR(tables.Values(plan, future).back(), there.mean(), 4 * there.standard_error());
}

INSTANTIATE_TEST_SUITE_P(EachInspection, MixtureBackup, testing::Range(0, 4));

}  // namespace
}  // namespace fettle::mixture
