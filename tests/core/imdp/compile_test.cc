#include <gmock/gmock.h>

#include <cmath>
#include <functional>

#include "tests/core/imdp/models.h"
#include "tests/support/matchers.h"

namespace fettle {
namespace {

using testing::IsRefused;

IntervalSpec Valve() {
  return {.parameters = {{"wear", 0.1}},
          .discount = 0.9,
          .states = {
              {.name = "good", .to = {{"good", "0.8", "1 - wear"}, {"stuck", "wear", "0.3"}}},
              {.name = "stuck",
               .amount = {.cost = "10"},
               .actions = {{.name = "run", .to = {{"stuck", "1"}}},
                           {.name = "overhaul", .amount = {.cost = "6"}, .to = {{"good", "1"}}}}}}};
}

absl::Status Changed(const std::function<void(IntervalSpec&)>& change) {
  IntervalSpec spec = Valve();
  change(spec);
  return Compile(spec).status();
}

absl::Status ChangedTable(const std::function<void(TableSpec&)>& change) {
  TableSpec table = TableOf({{{{{0, 0.4, 0.6}, {1, 0.4, 0.6}}}}, {{{{1, 1}}}}});
  change(table);
  return Compile({.table = table}).status();
}

TEST(CompileTest, NamedStatesGiveTheValueWorkedByHand) {
  // good = 0.9 (0.8 good + 0.2 stuck), and stuck = 16 + 0.9 good.
  const IntervalSolution solution = Solved(Valve());
  EXPECT_NEAR(solution.value, 0.18 * 16 / (0.28 - 0.18 * 0.9), 1e-4);
  EXPECT_EQ(solution.value, solution.upper);
  EXPECT_EQ(solution.policy->model().ActionName(solution.policy->Advise(1, 0).row), "overhaul");
}

TEST(CompileTest, BadBoundsAreRefusedWithTheirStateAndSuccessor) {
  EXPECT_THAT(
      Changed([](auto& s) { s.states[0].to[1].lower = "0.35"; }),
      IsRefused("states[0].to.stuck: the bounds [0.35, 0.3] from state 'good' to 'stuck' cross"));
  EXPECT_THAT(Changed([](auto& s) { s.states[1].actions[0].to[0].upper = "1.1"; }),
              IsRefused("under action 'run' to 'stuck' leave [0, 1]"));
  EXPECT_THAT(Changed([](auto& s) { s.states[0].to[1].lower = "0/0"; }),
              IsRefused("states[0].to.stuck"));
  EXPECT_THAT(Changed([](auto& s) { s.states[0].to[1].lower = "0.25"; }),
              IsRefused("lower bounds add up to 1.05"));
  EXPECT_THAT(Changed([](auto& s) { s.states[0].to.pop_back(); }),
              IsRefused("upper bounds add up to 0.9"));
}

TEST(CompileTest, BadNamesAndAmountsAreRefused) {
  EXPECT_THAT(Changed([](auto& s) { s.states[0].to[1].successor = "stick"; }),
              IsRefused("did you mean 'stuck'?"));
  EXPECT_THAT(Changed([](auto& s) { s.states[1].name = "good"; }),
              IsRefused("states[1].name: 'good' is used twice"));
  EXPECT_THAT(Changed([](auto& s) { s.states[1].actions[1].name = "run"; }),
              IsRefused("used twice"));
  EXPECT_THAT(Changed([](auto& s) { s.states[1].actions.clear(); }),
              IsRefused("states[1].to: is missing"));
  EXPECT_THAT(Changed([](auto& s) { s.states[0].amount.reward = "1"; }), IsRefused("never both"));
  EXPECT_THAT(Changed([](auto& s) { s.states[0].amount.cost = "1e31"; }),
              IsRefused("at most 1e+30"));
  EXPECT_THAT(Changed([](auto& s) { s.discount = 1.5; }), IsRefused("discount"));
  EXPECT_THAT(Changed([](auto& s) { s.controls.control_cost = "1"; }),
              IsRefused("there are no 'controls'"));
}

TEST(CompileTest, ATableMustAgreeWithItself) {
  EXPECT_THAT(ChangedTable([](auto& t) { t.choice_counts[0] = 2; }),
              IsRefused("add up to 3, but 2 are listed"));
  EXPECT_THAT(ChangedTable([](auto& t) { t.successor_counts = {4, -1}; }),
              IsRefused("must be at least 1"));
  EXPECT_THAT(ChangedTable([](auto& t) { t.successors[1] = 2; }),
              IsRefused("table.successors[1]: there is no state 2"));
  EXPECT_THAT(ChangedTable([](auto& t) { t.successors[1] = 0; }), IsRefused("listed twice"));
  EXPECT_THAT(ChangedTable([](auto& t) { t.upper.pop_back(); }),
              IsRefused("table.upper: has 2 entries"));
  EXPECT_THAT(ChangedTable([](auto& t) { t.lower[0] = NAN; }), IsRefused("leave [0, 1]"));
  EXPECT_THAT(ChangedTable([](auto& t) { t.start = -1; }), IsRefused("table.start"));
  EXPECT_THAT(ChangedTable([](auto& t) { t.labels["far"] = {7}; }), IsRefused("table.labels.far"));
  EXPECT_THAT(ChangedTable([](auto& t) { t.actions = {0, 0}; }), IsRefused("table.actions[0]"));
  EXPECT_THAT(ChangedTable([](auto& t) { t.rewards[0].states = {1}; }),
              IsRefused("table.rewards[0].states"));
}

TEST(CompileTest, ChancesThatMissOneByTheirLastDigitLeakNothing) {
  const std::vector<Edge> thirds = {{0, 0.3333333333}, {1, 0.3333333333}, {2, 0.3333333333}};
  const TableSpec table = TableOf({{{thirds, 1}}, {{thirds, 1}}, {{{{2, 1}}}}});
  const IntervalSolution solution =
      Solved({.table = table}, Asking(Property::Form::kRewardToGoal, "minmax"));
  EXPECT_LE(solution.lower, 3);
  EXPECT_GE(solution.upper, 3);
}

}  // namespace
}  // namespace fettle
