#include <gtest/gtest.h>

#include <cmath>

#include "core/base/random.h"
#include "core/continuous/mixture/sparse_fit.h"
#include "core/continuous/mixture/stepwise.h"
#include "core/gaussian/normal.h"

namespace fettle::mixture {
namespace {

double Product(const std::vector<double>& a, const std::vector<double>& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

TEST(MixtureStepwise, NoUnchosenColumnCouldHelpAndNoWeightCouldBeBetter) {
  constexpr int kRows = 30;
  constexpr int kColumns = 12;
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed);
    std::vector<std::vector<double>> columns(kColumns + 1, std::vector<double>(kRows));
    for (std::vector<double>& column : columns) {
      for (double& entry : column) entry = 100 * (0.5 + random.Normal());
    }
    std::vector<double> residual = columns.back();
    NormalEquations equations = {.target_square = Product(residual, residual)};
    for (int i = 0; i < kColumns; ++i) {
      equations.with_target.push_back(Product(columns[i], residual));
      equations.products.emplace_back();
      for (int j = 0; j <= i; ++j) equations.products[i].push_back(Product(columns[i], columns[j]));
    }

    const Selection selection = SelectStepwise(equations, {}, kColumns);
    for (std::size_t j = 0; j < selection.columns.size(); ++j) {
      EXPECT_GT(selection.weights[j], 0);
      for (int i = 0; i < kRows; ++i)
        residual[i] -= selection.weights[j] * columns[selection.columns[j]][i];
    }
    const double error = Product(residual, residual);
    EXPECT_NEAR(selection.error, error, 1e-9 * error);
    for (int j = 0; j < kColumns; ++j) {
      const double cosine =
          Product(columns[j], residual) / std::sqrt(Product(columns[j], columns[j]) * error);
      EXPECT_LT(cosine, 0.06) << seed;
      if (std::ranges::count(selection.columns, j) > 0) {
        EXPECT_NEAR(cosine, 0, 1e-9) << seed;
      }
    }
    EXPECT_LE(SelectStepwise(equations, {}, 2).columns.size(), 2);
  }
}

TEST(MixtureFit, ASmoothStepIsMatchedWithFewPositiveTermsInAnyUnit) {
  constexpr int kProbes = 8 * kBlock;
  constexpr int kComponents = 8 * kBlock;
  const auto place = [](int probe) { return static_cast<double>(probe) / kProbes; };
  MassTable masses = {kProbes, Floats(kComponents * kProbes, 1)};
  Floats anchor(kComponents, 1);
  Random random(1);
  for (int k = 1; k < kComponents; ++k) {
    const double centre = 1.4 * random.Uniform() - 0.2;
    const double sd = 0.05 + 0.15 * random.Uniform();
    for (int p = 0; p < kProbes; ++p)
      masses.row(k)[p] = std::exp(-std::pow((place(p) - centre) / sd, 2) / 2);
    anchor[k] = masses.row(k)[kProbes / 2];
  }
  for (const double unit : {1e-9, 1.0, 1e12}) {
    Floats targets(kProbes);
    for (int p = 0; p < kProbes; ++p) targets[p] = unit * (NormalCdf((place(p) - 0.6) / 0.1) - 3);
    const Floats inverses(kProbes, 1e3 / unit);
    const Terms terms = FitSparse({.masses = masses,
                                   .targets = targets,
                                   .inverse_tolerances = inverses,
                                   .anchor_masses = anchor,
                                   .anchor_target = targets[kProbes / 2],
                                   .anchor_inverse_tolerance = ToFloat(1e4 / unit),
                                   .floor = ToFloat(-3.05 * unit),
                                   .selectable = kComponents - 3,
                                   .max_terms = 16});
    EXPECT_LE(terms.size(), 17);
    for (const Entry& term : std::span(terms).subspan(1)) {
      EXPECT_GT(term.weight, 0);
      EXPECT_LT(term.index, kComponents - 3);
    }
    const Floats values = masses.Integrals(terms);
    for (int p = 0; p < kProbes; ++p) EXPECT_NEAR(values[p], targets[p], 0.02 * unit) << p;
    EXPECT_NEAR(Integrate(terms, anchor), targets[kProbes / 2], 0.002 * unit);
  }
}

}  // namespace
}  // namespace fettle::mixture
