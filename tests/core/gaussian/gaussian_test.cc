#include "core/gaussian/gaussian.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "core/base/numbers.h"
#include "core/base/random.h"
#include "core/gaussian/condense.h"
#include "core/gaussian/line_fit.h"
#include "core/gaussian/normal.h"
#include "core/gaussian/unscented.h"

namespace fettle {
namespace {

Gaussian RandomGaussian(int size, int rank, Random& random) {
  Gaussian gaussian = {.size = size, .weight = random.Uniform()};
  for (int i = 0; i < size; ++i) gaussian.mean[i] = 3 * random.Normal();
  for (int k = 0; k < rank; ++k) {
    Vector axis{};
    for (int i = 0; i < size; ++i) axis[i] = random.Normal();
    for (int i = 0; i < size; ++i)
      gaussian.covariance[i] = Moved(gaussian.covariance[i], axis[i], axis);
  }
  return gaussian;
}

void ExpectSameMoments(const Gaussian& a, const Gaussian& b) {
  EXPECT_NEAR(a.weight, b.weight, 1e-12);
  for (int i = 0; i < a.size; ++i) {
    EXPECT_NEAR(a.mean[i], b.mean[i], 1e-9);
    for (int j = 0; j < a.size; ++j) EXPECT_NEAR(a.covariance[i][j], b.covariance[i][j], 1e-8);
  }
}

TEST(Truncate, AgreesWithQuadratureFarIntoTheTails) {
  for (const auto& [low, high] : std::vector<std::pair<double, double>>{{-1, 2},
                                                                        {-kInfinity, 0.5},
                                                                        {6, kInfinity},
                                                                        {-12, -11.9},
                                                                        {80, kInfinity},
                                                                        {0.3, 0.30001}}) {
    const double from = std::max(low, -9.0);
    const double start = high < from ? low : from;
    const double width = (std::min(high, start + 9 + std::max(-start, 0.0)) - start) / 40000;
    const double nearest = std::clamp(0.0, low, high);
    double mass = 0;
    double first = 0;
    double second = 0;
    for (int i = 0; i < 40000; ++i) {
      const double offset = start + (i + 0.5) * width - nearest;
      const double density = std::exp(-offset * (nearest + offset / 2)) * width;
      mass += density;
      first += density * offset;
      second += density * offset * offset;
    }
    const double variance = second / mass - std::pow(first / mass, 2);
    const TruncatedNormal found = Truncate(low, high);
    EXPECT_NEAR(found.log_mass, std::log(mass) - nearest * nearest / 2 - kLogRootTwoPi, 1e-3)
        << low;
    EXPECT_NEAR(found.mean, nearest + first / mass, 1e-3 * std::sqrt(variance)) << low;
    EXPECT_NEAR(found.variance, variance, 2e-3 * variance) << low;
  }
}

TEST(SquareRoot, RebuildsASingularCovariance) {
  Random random(1);
  for (int rank = 0; rank <= kMaxVariables; ++rank) {
    const Gaussian gaussian = RandomGaussian(kMaxVariables, rank, random);
    const SquareRoot root = FindSquareRoot(gaussian);
    EXPECT_EQ(root.rank, rank);
    Gaussian rebuilt = {gaussian.size, gaussian.weight, gaussian.mean};
    for (int k = 0; k < root.rank; ++k) ShiftAlong(root.axes[k], 0, 1, rebuilt);
    ExpectSameMoments(rebuilt, gaussian);
    EXPECT_TRUE(HasValidCovariance(gaussian));
  }
}

TEST(HasValidCovariance, RefusesCorrelationsThatCannotAllHold) {
  EXPECT_FALSE(HasValidCovariance(
      {.size = 3, .covariance = {{{1, 0.9, -0.9}, {0.9, 1, 0.9}, {-0.9, 0.9, 1}}}}));
  EXPECT_FALSE(HasValidCovariance({.size = 2, .covariance = {{{1, 0.5}, {0.1, 1}}}}));
}

// For x and y of means 1 and 2, variances 4 and 9 and covariance 3, Isserlis's theorem gives the
// moments of their product.
TEST(Linearise, IsExactForAProduct) {
  const Gaussian gaussian = {.size = 2, .mean = {1, 2}, .covariance = {{{4, 3}, {3, 9}}}};
  const Linearisation line = Linearise([](const Vector& s) { return s[0] * s[1]; }, gaussian.mean,
                                       FindSquareRoot(gaussian));
  EXPECT_NEAR(line.mean, 1 * 2 + 3, 1e-12);
  EXPECT_NEAR(line.slope[0], 2, 1e-12);
  EXPECT_NEAR(line.slope[1], 1, 1e-12);
  EXPECT_NEAR(line.residual, 4 * 9 + 3 * 3, 1e-10);
}

TEST(Split, KeepsTheMoments) {
  Random random(2);
  const Gaussian gaussian = RandomGaussian(3, 3, random);
  const std::array<Gaussian, 3> parts = Split(gaussian, FindSquareRoot(gaussian).axes[1]);
  ExpectSameMoments(Moments({parts.begin(), parts.end()}), gaussian);
}

TEST(Condense, KeepsTheMomentsOfRandomMixtures) {
  Random random(3);
  for (int trial = 0; trial < 30; ++trial) {
    const int size = 1 + random.Below(kMaxVariables);
    Mixture mixture(2 + random.Below(130));
    for (Gaussian& component : mixture)
      component = RandomGaussian(size, random.Below(size + 1), random);
    Normalise(mixture);
    const Gaussian before = Moments(mixture);
    const int limit = 1 + random.Below(8);
    Condense(limit, 0, mixture);
    EXPECT_LE(mixture.size(), limit);
    ExpectSameMoments(Moments(mixture), before);
  }
}

TEST(Condense, MergesWithinClustersAndNotAcross) {
  Mixture mixture;
  for (const double mean : {0.0, 10.0, 20.2, 0.2, 20.0, 10.2})
    mixture.push_back({1, 1.0 / 6, {mean}, {{{1}}}});
  Condense(3, 0, mixture);
  ASSERT_EQ(mixture.size(), 3);
  for (int i = 0; i < 3; ++i) EXPECT_NEAR(mixture[i].mean[0], 10 * i + 0.1, 1e-12);
}

TEST(CutIntoBells, LeavesABellWholeAndCutsInAValley) {
  std::vector<double> one;
  std::vector<double> two;
  for (int node = 0; node < 41; ++node) {
    one.push_back(NormalDensity((node - 20) / 3.0));
    two.push_back(NormalDensity((node - 10) / 2.0) + NormalDensity((node - 30) / 2.0));
  }
  std::vector<int> ends;
  CutIntoBells(one, ends);
  EXPECT_EQ(ends, std::vector({41}));
  CutIntoBells(two, ends);
  EXPECT_EQ(ends, std::vector({21, 41}));
}

}  // namespace
}  // namespace fettle
