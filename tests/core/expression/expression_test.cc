#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "core/base/random.h"
#include "core/expression/finiteness.h"
#include "core/expression/parse.h"

namespace fettle {
namespace {

using testing::HasSubstr;

const Symbols kSymbols = {{"x", "y"}, {{"rate", 0.5}}};

Expression Parse(const std::string& text) { return ParseExpression(text, kSymbols).value(); }
double At(const std::string& text, double x, double y = 0) {
  return Parse(text).Evaluate(std::array{x, y}.data());
}
std::string Refusal(const std::string& text) {
  return std::string(ParseExpression(text, kSymbols).status().message());
}

TEST(Expression, OperatorsBindAsInArithmetic) {
  EXPECT_EQ(At("-x^2", 3), -9);
  EXPECT_EQ(At("2^x^2", 3), 512);
  EXPECT_EQ(At("2^-x", 1), 0.5);
  EXPECT_EQ(At("8 - x - 2", 3), 3);
  EXPECT_EQ(At("12 / x / 2", 3), 2);
  EXPECT_EQ(At("1 + x * (y - .5e1) * rate", 3, 7), 4);
  EXPECT_EQ(At("max(1, x, 2) + min(x, y)", 3, -1), 2);
  EXPECT_NEAR(At("normal(x, 1, 2)", 3), 0.12098536226, 1e-10);
}

TEST(Expression, AConditionsMarginIsPositiveWhereItHolds) {
  const Condition condition = ParseCondition("x + 1 <= y", kSymbols).value();
  EXPECT_EQ(condition.margin.Evaluate(std::array{1.0, 5.0}.data()), 3);
  EXPECT_TRUE(condition.inclusive);
  EXPECT_FALSE(ParseCondition("x", kSymbols).ok());
  EXPECT_FALSE(ParseCondition("0 < x < 1", kSymbols).ok());
}

TEST(Expression, ARefusalNamesTheCause) {
  EXPECT_THAT(Refusal("x * rat"), HasSubstr("did you mean 'rate'"));
  EXPECT_THAT(Refusal("sqr(x)"), HasSubstr("did you mean 'sqrt'"));
  EXPECT_THAT(Refusal("x ** 2"), HasSubstr("^"));
  EXPECT_THAT(Refusal("0,5"), HasSubstr("decimals with a point"));
  EXPECT_THAT(Refusal("2 x"), HasSubstr("expected an operator"));
  EXPECT_THAT(Refusal("(x"), HasSubstr("expected ')'"));
  EXPECT_THAT(Refusal("normal(x, 1)"), HasSubstr("3 arguments"));
  EXPECT_THAT(Refusal("x * dt"), HasSubstr("reserved"));
  EXPECT_THAT(Refusal("1e999"), HasSubstr("not a finite number"));
  EXPECT_THAT(Refusal(std::string(5000, '(')), HasSubstr("limit of 100"));
}

TEST(Expression, AWordProcessorsSignsMeanWhatTheyLookLike) {
  EXPECT_EQ(Parse("x\u00a0\u2013 2 \u00d7 y \u00f7 3\u00b7x \u2212 1e\u22123"),
            Parse("x - 2 * y / 3*x - 1e-3"));
  EXPECT_TRUE(ParseCondition("x \u2265 1", kSymbols).value().inclusive);
  EXPECT_THAT(Refusal("10\u201320"), HasSubstr("a range or a minus"));
  EXPECT_THAT(Refusal("2\u00b75"), HasSubstr("a decimal point or a product"));
  EXPECT_THAT(Refusal("1\u202f000"), HasSubstr("without separators"));
  EXPECT_THAT(Refusal("x\u00b2"), HasSubstr("write a power with ^"));
  EXPECT_THAT(Refusal("\u201cx\u201d"), HasSubstr("curly quote"));
  EXPECT_EQ(ParseExpression("m\u00b2", {{"m\u00b2"}}).value(), Parse("x"));
}

TEST(Expression, TheDeepestAllowedNestingFitsTheStack) {
  std::string text = "x";
  for (int depth = 1; depth < kMaxExpressionNesting; ++depth)
    text = fmt::format("x + x * normal(x, x, {})", text);
  EXPECT_GT(At(text, 1), 1);
}

std::string RandomText(Random& random, int depth) {
  constexpr std::array kLeaves = {"x", "y", "2", "0.3", "3", "-1"};
  constexpr std::array kForms = {"({} + {})", "({} - {})",   "({} * {})",         "({} / {})",
                                 "({})^({})", "min({}, {})", "max({}, {})",       "exp({})",
                                 "log({})",   "sqrt({})",    "abs({})",           "sin({})",
                                 "cos({})",   "tanh({})",    "normal({}, 1, {})", "(-{})"};
  if (depth == 0) return kLeaves[random.Below(kLeaves.size())];
  const std::string left = RandomText(random, depth - 1);
  const std::string right = RandomText(random, random.Below(depth));
  return fmt::format(fmt::runtime(kForms[random.Below(kForms.size())]), left, right);
}

TEST(Enclose, HoldsEveryValueOfRandomExpressions) {
  Random random(1);
  int checked = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const std::string text = RandomText(random, 3);
    const Expression expression = Parse(text);
    std::array<Interval, 2> box;
    for (Interval& side : box) {
      side.low = 2 * random.Normal();
      side.high = side.low + 3 * random.Uniform();
    }
    const Image enclosure = Enclose(expression, box);
    if (!enclosure.surely_defined || !std::isfinite(enclosure.values.width())) continue;
    for (int sample = 0; sample < 10; ++sample, ++checked) {
      const std::array point = {box[0].low + random.Uniform() * box[0].width(),
                                box[1].low + random.Uniform() * box[1].width()};
      ASSERT_TRUE(enclosure.values.Contains(expression.Evaluate(point.data()))) << text;
    }
  }
  EXPECT_GT(checked, 5000);
}

TEST(FindNonFinitePoint, FindsPolesThatSamplingWouldMiss) {
  const std::array<Interval, 2> box = {{{0, 1}, {0, 1}}};
  EXPECT_NEAR(FindNonFinitePoint(Parse("1 / (x - 0.3137)"), box).value()[0], 0.3137, 1e-9);
  const std::vector<double> point = FindNonFinitePoint(Parse("1 / (x + 2 * y - 1.1)"), box).value();
  EXPECT_NEAR(point[0] + 2 * point[1], 1.1, 1e-9);
  EXPECT_NEAR(FindNonFinitePoint(Parse("sqrt(abs(x - 0.71) - 0.001)"), box).value()[0], 0.71,
              0.001);
  EXPECT_EQ(FindNonFinitePoint(Parse("log(y)"), box).value()[1], 0);
}

TEST(FindNonFinitePoint, AcceptsWhatOnlyLooksDangerous) {
  const std::array<Interval, 2> box = {{{0, 1}, {0, 1}}};
  for (const char* text : {"sqrt(x - x^2)", "sqrt(1 - x)", "1 / (1 + exp(2000 * (x - 0.5)))",
                           "1 / (x * x - x + 0.26)", "x^0.5 * y^1.5"}) {
    EXPECT_EQ(FindNonFinitePoint(Parse(text), box), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace fettle
