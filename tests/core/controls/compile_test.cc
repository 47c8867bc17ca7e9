// Control sets and rows: their cases, and what is refused.

#include <gmock/gmock.h>

#include <cmath>
#include <string>
#include <vector>

#include "core/base/errors.h"
#include "tests/core/controls/random_rows.h"
#include "tests/support/matchers.h"

namespace fettle {
namespace {

using ::testing::AllOf;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using testing::IsRefused;
using testing::ValueOf;

const ControlSpec kA = {"a", 0, 1};
const ControlSpec kB = {"b", 0, 1};
const ControlSpec kGear = {.name = "gear", .values = {0, 1}};
const ControlSetSpec kSquare = {{kA, kB}};

ControlCase CaseOf(const ControlSetSpec& set, const std::string& lower, const std::string& upper) {
  return ValueOf(CompileRow({set, {lower, upper, "0", "1"}})).control_case();
}

TEST(ControlCase, FollowsFromTheBoundsTheSetAndTheCost) {
  const ControlSetSpec diamond = {{kA, kB}, {"abs(a - 0.5) + abs(b - 0.5) <= 0.5"}};
  const ControlSetSpec disc = {{kA, kB}, {"a^2 + b^2 <= 1"}};
  const ControlSetSpec convex_cost = {{kA, kB}, {}, "a^2"};
  const ControlSetSpec concave_cost = {{kA, kB}, {}, "sqrt(a)"};
  EXPECT_EQ(CaseOf(diamond, "(a + b) / 4", "1 - a / 2"), ControlCase::kLinear);
  EXPECT_EQ(CaseOf(disc, "(a + b) / 4", "1"), ControlCase::kConcave);
  EXPECT_EQ(CaseOf(disc, "a * (1 - a)", "0.5 + 0.5 * exp(-b)"), ControlCase::kConcave);
  EXPECT_EQ(CaseOf(diamond, "a^2 / 2", "1 - b^2 / 2"), ControlCase::kConvex);
  EXPECT_EQ(CaseOf(disc, "a^2", "1"), ControlCase::kGeneral);
  EXPECT_EQ(CaseOf(kSquare, "a * b", "1"), ControlCase::kGeneral);
  EXPECT_EQ(CaseOf(convex_cost, "a", "1"), ControlCase::kConcave);
  EXPECT_EQ(CaseOf(convex_cost, "a^2", "1"), ControlCase::kGeneral);
  EXPECT_EQ(CaseOf(concave_cost, "a", "1"), ControlCase::kConvex);
  EXPECT_EQ(CaseOf(concave_cost, "sqrt(a)", "1"), ControlCase::kGeneral);
  EXPECT_EQ(CaseOf({{kGear}}, "sin(gear)^2", "1"), ControlCase::kListed);
}

TEST(ControlledRow, CoefficientsAreInTheUsersUnits) {
  const ControlSetSpec set = {{{"t", 300, 400}, {"p", -8, 8}}, {}, "t / 100 + exp(p)"};
  BoundsSpec bounds = {.formulas = {"", "", "0", "1"}, .degree = 2};
  bounds.coefficients = {0.1, 1e-4, 1e-3, 1e-7, 1e-5, 1e-3, 0.5, 1e-3, 0, 0, 0, 0};
  bounds.coefficients.resize(24);
  const ControlledRow row = ValueOf(CompileRow(set, bounds));
  const std::vector<double> control = {350, 2};
  std::vector<double> lower(2);
  std::vector<double> upper(2);
  row.BoundsAt(control, lower, upper);
  EXPECT_THAT(lower,
              ElementsAre(DoubleNear(0.1 + 0.035 + 0.002 + 0.01225 + 0.007 + 0.004, 1e-14), 0));
  EXPECT_THAT(upper, ElementsAre(DoubleNear(0.85, 1e-14), 1));
  EXPECT_NEAR(row.controls().CostAt(control), 3.5 + std::exp(2), 1e-13);
}

TEST(ControlledRow, RefusesBadBoundsWithTheStateTheSuccessorAndAControl) {
  const auto crossing = CompileRow({{{kA}}, {"0", "1", "0.8 * a", "0.4"}});
  EXPECT_THAT(crossing,
              AllOf(IsRefused("'worn'"), IsRefused("'s1' is above the upper bound at a = 1")));
  EXPECT_EQ(FieldOf(crossing.status()), "to.s1");
  EXPECT_THAT(CompileRow({{{kA}}, {"(a - 0.25)^2 - 1e-8", "1"}}), IsRefused("below 0 at a = 0.25"));
  EXPECT_THAT(CompileRow({{{kA}}, {"0", "1 + 1e-8 * a"}}), IsRefused("above 1 at a = 1"));
  EXPECT_THAT(CompileRow({kSquare, {"0.6 * a", "1", "0.6 * b", "1"}}),
              IsRefused("no distribution, at a = 1, b = 1, where it is 1.2"));
  EXPECT_THAT(CompileRow({kSquare, {"0", "a", "0", "1 - b / 2"}}),
              IsRefused("no distribution, at a = 0, b = 1, where it is 0.5"));
  EXPECT_THAT(CompileRow({{{kA}}, {"0", "log(a)"}}), IsRefused("is not finite at a = 0"));
  EXPECT_THAT(CompileRow({{{kA}}, {"0", "c"}}), IsRefused("upper bound for 's0': unknown name"));
  EXPECT_THAT(CompileRow({{kA}}, {.coefficients = {0, 0, 1, NAN}, .degree = 1}),
              IsRefused("not finite"));
  EXPECT_THAT(CompileRow({{kA}}, {.coefficients = {0, 0, 1}, .degree = 1}), IsRefused("needs"));
}

TEST(ControlledRow, FindsAFaultInANarrowSpike) {
  const std::string spike = "0.4 + 0.2 * exp(-1e6 * ((a - 0.123)^2 + (b - 0.789)^2))";
  EXPECT_THAT(CompileRow({kSquare, {spike, "0.5", "0", "1"}}),
              IsRefused("upper bound at a = 0.12"));
}

TEST(ControlledRow, BoundsNeedOnlyBeValidWithinTheSet) {
  EXPECT_TRUE(CompileRow({{{kA, kB}, {"a + b <= 1"}}, {"a", "1", "b", "1"}}).ok());
  EXPECT_TRUE(CompileRow({{{kA, kB}, {"a^2 + b^2 <= 1"}}, {"0.7 * a", "1", "0.7 * b", "1"}}).ok());
  EXPECT_TRUE(CompileRow({{{kGear}}, {"9 * gear * (1 - gear)", "1"}}).ok());
  EXPECT_TRUE(CompileRow({{{kA}}, {"-1e-10", "1 + 1e-10 * a"}}).ok());
}

// Each chance is known exactly, so the sums touch 1 at every control.
TEST(ControlledRow, AcceptsChancesThatAddUpToOneHoweverTheyAreWritten) {
  const ControlSetSpec cube = {{kA, kB, {"c", 0, 1}}};
  for (const std::vector<std::string>& chances : std::vector<std::vector<std::string>>{
           {"a * b * c", "1 - a * b * c"},
           {"a * (1 - a + b) / 2", "1 - a * (1 - a + b) / 2"},
           {"a * b * c", "a * b * (1 - c)", "a * (1 - b)", "1 - a"},
           {"exp(-a) * sqrt(b)", "(1 - exp(-a)) * sqrt(b)", "1 - sqrt(b)"},
           {"(1 - a*c)^2", "2 * a*c * (1 - a*c)", "(a*c)^2"},
           {"a / (1 + a + b*c)", "b*c / (1 + a + b*c)", "1 / (1 + b*c + a)"},
           {"exp(a) / (exp(a) + exp(b * c))", "exp(b * c) / (exp(a) + exp(b * c))"}}) {
    RowText row = {cube};
    for (const std::string& chance : chances) row.bounds.insert(row.bounds.end(), 2, chance);
    EXPECT_EQ(CompileRow(row).status(), absl::OkStatus());
  }
}

TEST(ControlledRow, SaysWhenItCanNeitherProveNorRefute) {
  EXPECT_THAT(CompileRow({kSquare, {"0", "sin(9 * a * b)^2 + cos(9 * a * b)^2"}}),
              IsRefused("neither proved nor refuted"));
}

absl::Status StatusOf(const ControlSetSpec& spec) {
  return ControlSet::Compile(spec, {{"k", 1}}).status();
}

TEST(ControlSet, RefusesOneThatIsEmpty) {
  EXPECT_THAT(StatusOf({{{"a", 1, 0}}}), IsRefused("controls[0].max: the control set is empty"));
  for (const ControlSetSpec& spec :
       std::vector<ControlSetSpec>{{{kA}, {"k >= 2"}},
                                   {{kA, kB}, {"a + b <= 1", "a + b >= 1.000001"}},
                                   {{kA, kB}, {"a^2 + b^2 <= 1", "a + b >= 1.415"}},
                                   {{kA, kB}, {"exp(a) + exp(b) <= 3", "sqrt(a * b) >= 0.41"}},
                                   {{kGear, kA}, {"gear + a / 10 >= 0.3", "gear <= 0.7"}}}) {
    EXPECT_THAT(StatusOf(spec), IsRefused("constraints: the control set is empty"));
  }
}

TEST(ControlSet, MayBeASinglePoint) {
  const auto touching =
      ValueOf(ControlSet::Compile({{kA, kB}, {"a^2 + b^2 <= 1", "3*a + 4*b >= 5"}}, {}));
  EXPECT_NEAR(touching->default_control()[0], 0.6, 1e-4);
  EXPECT_EQ(ValueOf(ControlSet::Compile({{{"a", 0.3, 0.3}}}, {}))->default_control()[0], 0.3);
}

TEST(ControlSet, RefusesAConstraintThatIsNotConvex) {
  EXPECT_THAT(StatusOf({{kA, kB}, {"a <= 1", "a^2 + b^2 >= 0.5"}}),
              IsRefused("constraints[1]: is not convex"));
}

TEST(ControlSet, RefusesMalformedControls) {
  EXPECT_THAT(StatusOf({}), IsRefused("there are none"));
  EXPECT_THAT(StatusOf({{kA, kA}}), IsRefused("controls[1].name"));
  EXPECT_THAT(StatusOf({{{"k", 0, 1}}}), IsRefused("already a control or a parameter"));
  EXPECT_THAT(StatusOf({{{"a", 0}}}), IsRefused("controls[0].max: is missing"));
  EXPECT_THAT(StatusOf({{{"a", 0, INFINITY}}}), IsRefused("must be finite"));
  EXPECT_THAT(StatusOf({{{"a", 0, 1, {0.5}}}}), IsRefused("not both"));
  EXPECT_THAT(StatusOf({std::vector(kMaxControls + 1, kA)}), IsRefused("the limit is 12"));
  EXPECT_THAT(StatusOf({{kA}, {}, "1 / a"}), IsRefused("control_cost: is not finite at a = 0"));
}

}  // namespace
}  // namespace fettle
