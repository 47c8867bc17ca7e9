// Derivatives, forms and curvature of expressions.

#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "core/base/random.h"
#include "core/expression/curvature.h"
#include "core/expression/derivatives.h"
#include "core/expression/finiteness.h"
#include "core/expression/form.h"
#include "core/expression/parse.h"
#include "tests/core/controls/seed.h"
#include "tests/support/matchers.h"

namespace fettle {
namespace {

using Pair = std::array<double, 2>;

constexpr std::array<Interval, 2> kBox = {{{0, 1}, {0.5, 2}}};
constexpr VariableSet kBoth = 0b11;

Expression Parse(const std::string& text) {
  return testing::ValueOf(ParseExpression(text, {{"a", "b"}}));
}

Pair PointIn(std::span<const Interval> box, Random& random) {
  return {std::lerp(box[0].low, box[0].high, random.Uniform()),
          std::lerp(box[1].low, box[1].high, random.Uniform())};
}

const std::vector<std::string> kEveryOperation = {"-exp(a * b) + 3 / b",
                                                  "log(a + b^2) / (1 + a)",
                                                  "sqrt(b + a^3) * tanh(a - b)",
                                                  "sin(a * b) - cos(3*a)",
                                                  "b^a + 2^(a * b) + b^-1.5",
                                                  "normal(a, b^2, 0.5 + a * b)",
                                                  "abs(a^2 - b) * a",
                                                  "min(a * b, 1 - a^2) + max(exp(a), b, 1.5)"};

TEST(Derivatives, MatchCentralDifferences) {
  constexpr double kStep = 1e-4;
  Random random(1);
  Differentiator<double> differentiator;
  for (const std::string& text : kEveryOperation) {
    const Expression expression = Parse(text);
    for (int trial = 0; trial < 10; ++trial) {
      const Pair point = PointIn(kBox, random);
      const auto at = [&](int i, int j) {
        return expression.Evaluate(Pair{point[0] + i * kStep, point[1] + j * kStep}.data());
      };
      const double squared = kStep * kStep;
      const std::vector expected = {at(0, 0),
                                    (at(1, 0) - at(-1, 0)) / (2 * kStep),
                                    (at(0, 1) - at(0, -1)) / (2 * kStep),
                                    (at(1, 0) - 2 * at(0, 0) + at(-1, 0)) / (2 * squared),
                                    (at(1, 1) - at(1, -1) - at(-1, 1) + at(-1, -1)) / (4 * squared),
                                    (at(0, 1) - 2 * at(0, 0) + at(0, -1)) / (2 * squared)};
      const std::span taylor = differentiator.Expand(expression, point, kBoth);
      EXPECT_THAT(std::vector(taylor.begin(), taylor.end()),
                  ::testing::Pointwise(::testing::DoubleNear(1e-5), expected))
          << text;
    }
  }
}

TEST(Derivatives, OverABoxEncloseThoseAtItsPoints) {
  Random random(2);
  Differentiator<double> at_point;
  Differentiator<Interval> over_box;
  for (const std::string& text : kEveryOperation) {
    const Expression expression = Parse(text);
    for (int trial = 0; trial < 100; ++trial) {
      const auto [a, b] = PointIn(kBox, random);
      const double width = std::pow(0.01, random.Uniform());
      const std::array<Interval, 2> box = {{{a, a + width}, {b, b + width}}};
      const std::span bounds = over_box.Expand(expression, box, kBoth);
      const std::span taylor = at_point.Expand(expression, PointIn(box, random), kBoth);
      for (int k = 0; k < taylor.size(); ++k) EXPECT_TRUE(bounds[k].Contains(taylor[k])) << text;
    }
  }
}

TEST(Form, MultipliesOutQuadraticsAndJoinsEqualTerms) {
  const Form form = ToForm(Parse("(a - 2*b + 1)^2 / 2 + 3*(exp(a) - a*b) - exp(a) + 0*sin(b)"), 2);
  EXPECT_THAT(form.quadratic, ::testing::ElementsAre(0.5, 1, -2, 0.5, -5, 2));
  ASSERT_EQ(form.terms.size(), 1);
  EXPECT_EQ(form.terms[0].weight, 2);
  EXPECT_EQ(form.terms[0].expression, Parse("exp(a)"));
}

TEST(Curvature, IsRecognisedHoweverItIsWritten) {
  for (const char* convex : {"a*a - 2*a*b + b*b",
                             "3*a^2 - (a - b)^2 + 2*b^2",
                             "(0.3*a - 0.7*b + 0.1)^2",
                             "a*a*a",
                             "exp(a^2 + b)",
                             "(a - b)^4",
                             "1 / (a + b)",
                             "sqrt((a - 0.5)^2 + (b - 1)^2)",
                             "a^2 / b",
                             "log(exp(a) + exp(2*b))",
                             "exp(a) * exp(-b)",
                             "max(0, a - b)^2",
                             "abs(a - b)",
                             "2^a",
                             "b * log(b)",
                             "a^2 + 0.1*sin(3*a)",
                             "a^1.5",
                             "-sqrt(a * b)",
                             "-a^0.3 * b^0.7",
                             "-(a + b) / (1 + a + b)",
                             "-a * exp(-a)",
                             "-tanh(a + b)",
                             "-sin(3*a)",
                             "-log(1 + a)",
                             "-min(a, log(b))",
                             "-normal(a, 0.5, 1)",
                             "1 / (b * (1 + a))"}) {
    EXPECT_TRUE(FindCurvature(Parse(convex), kBox).convex) << convex;
  }
}

TEST(Curvature, IsNotClaimedForAKinkOrASaddle) {
  for (const char* neither : {"a * b", "a^2 - 1e-9 * b^2", "(a - 0.5)^3", "abs(a - 0.5) - a^2",
                              "sqrt(abs(a - 0.5))", "min(a^2, 0.25)", "a^0.6 * b^0.6"}) {
    EXPECT_FALSE(FindCurvature(Parse(neither), kBox).known()) << neither;
  }
}

std::string RandomText(int depth, Random& random) {
  const std::array leaves = {"a", "b", "a", "b", "0.5", "2", "-1", "(a - 0.5)", "(b - a)"};
  if (depth == 0) return leaves[random.Below(leaves.size())];
  const std::string x = "(" + RandomText(depth - 1, random) + ")";
  const std::string y = "(" + RandomText(random.Below(depth), random) + ")";
  const std::array choices = {x + "+" + y,
                              x + "-" + y,
                              x + "*" + y,
                              x + "/" + y,
                              y + "/" + x,
                              x + "^" + y,
                              x + "^2",
                              x + "^3",
                              x + "^0.5",
                              "exp" + x,
                              "log" + x,
                              "sqrt" + x,
                              "abs" + x,
                              "tanh" + x,
                              "sin" + x,
                              "min(" + x + "," + y + ")",
                              "max(" + x + "," + y + ")"};
  return choices[random.Below(choices.size())];
}

TEST(Curvature, ClaimedForRandomExpressionsHoldsOnChords) {
  Random random(TestSeed());
  int claims = 0;
  for (int trial = 0; trial < 400; ++trial) {
    const std::string text = RandomText(1 + trial % 3, random);
    const Expression expression = Parse(text);
    if (FindNonFinitePoint(expression, kBox)) continue;
    const Curvature curvature = FindCurvature(expression, kBox);
    claims += curvature.known();
    const Expression rewritten = ToExpression(ToForm(expression, 2), 2);
    for (int chord = 0; chord < 50; ++chord) {
      const Pair p = PointIn(kBox, random);
      const Pair q = PointIn(kBox, random);
      const Pair middle = {(p[0] + q[0]) / 2, (p[1] + q[1]) / 2};
      const double value = expression.Evaluate(middle.data());
      const double sag =
          (expression.Evaluate(p.data()) + expression.Evaluate(q.data())) / 2 - value;
      const double rounding = 1e-10 * (1 + std::abs(value));
      ASSERT_FALSE(curvature.convex && sag < -rounding) << text;
      ASSERT_FALSE(curvature.concave && sag > rounding) << text;
      ASSERT_NEAR(rewritten.Evaluate(middle.data()), value, rounding) << text;
    }
  }
  EXPECT_GT(claims, 100);
}

}  // namespace
}  // namespace fettle
