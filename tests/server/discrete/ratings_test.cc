// Models in YAML, and any model written as a .pomdp file.

#include <gmock/gmock.h>

#include "server/formats/discrete/writers.h"
#include "tests/server/discrete/support.h"
#include "tests/support/matchers.h"

namespace fettle::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(RatingsFile, AddsUpCostsAndForcesTheActionAfterAFailure) {
  const DiscreteModel model = ValueOf(ModelFile::OfExample("transformer.yaml").Read());
  EXPECT_THAT(model.actions[1].costs, ElementsAre(25, 27, 46, 925));
  EXPECT_THAT(Densely(model.actions[0].to[0], 4), ElementsAre(1 - 0.08, 0.08, 0, 0));
  EXPECT_THAT(model.observed, ElementsAre(0, 0, 0, 1));
  EXPECT_FALSE(model.actions[0].AllowedIn(3));
  EXPECT_TRUE(model.actions[2].AllowedIn(3));
  EXPECT_EQ(model.inspections[0].result_count, 1);
  EXPECT_THAT(model.inspections[1].results, ElementsAre("clear", "wet", "gassing"));
  EXPECT_EQ(model.CostOf(0, 1, 1), 3.5);
}

TEST(RatingsFile, NeedsNoInspectionsAndMayBeInRewards) {
  const DiscreteModel model = ValueOf(ModelFile{"m.yaml", R"(
discrete_pomdp:
  horizon: 3
  reward: 1
  ratings: [{name: 1, reward: 4}, {name: 2}]
  initial: {1: 1}
  failure: {when: [2], reward: -2}
  actions: [{name: run, to: {1: {1: 1/2, 2: 1/2}, 2: {2: 1}}}])"}
                                          .Read());
  EXPECT_TRUE(model.in_rewards);
  EXPECT_TRUE(model.observed.empty());
  EXPECT_EQ(model.inspections.at(0).name, "none");
  EXPECT_EQ(-BruteForceCost(model, 3), 5 + (2.5 - 0.5) + (1.25 - 0.75));
}

TEST(RatingsFile, NamesEachFault) {
  const ModelFile file = ModelFile::OfExample("rail.yaml");
  for (const auto& [from, to, words] : std::vector<std::array<std::string, 3>>{
           {"        cracked: {}\n", "", "there is no row for 'cracked'; give its chances, or"},
           {"cracked: {}",
            "cracked:", "line 25: discrete_pomdp.actions[1].to.cracked: has no value"},
           {"worn: 0.15", "worn: 0.65",
            "line 17: discrete_pomdp.actions[0].to.sound: the chances sum to 1.5"},
           {"worn: 0.15", "wron: 0.15", "unknown rating 'wron'; did you mean 'worn'?"},
           {"worn: 0.15", "worn: -0.15", "a chance is from 0 to 1"},
           {"worn: 0.15", "worn: rate", "'rate'"},
           {"broken: *new", "broken: {}", "failure forces this action here"},
           {"then: renew", "then: renwe", "did you mean 'renew'?"},
           {"[broken]", "[]", "must list some of the ratings"},
           {"cost: 60", "reward: 60", "costs are mixed with rewards"},
           {"name: grind", "name: run",
            "line 20: discrete_pomdp.actions[1].name: 'run' is used twice"},
           {"        broken: {marked: 1}\n", "", "shows: there is no row for 'broken'"},
           {"{marked: 1}", "{}", "the chances sum to 0"},
           {"cost: 0.2", "results: [smooth, scored]", "unknown result 'marked'"},
           {"  initial: {sound: 1}\n", "", "initial: is missing"},
           {"  discount: 0.97\n", "", "add a horizon"},
           {"  ratings:", "  table: {}\n  ratings:", "table: holds the whole model"}}) {
    EXPECT_THAT(file.With(from, to).Read(), IsRefused(words));
  }
  EXPECT_THAT(
      file.With("{cracked: 0.75, broken: 0.25}", "{}").With("cracked: *new", "cracked: {}").Read(),
      IsRefused("none is allowed in 'cracked'"));
  EXPECT_THAT(file.Read(500), IsRefused("past the memory limit"));
}

TEST(RatingsFile, ChecksATable) {
  const ModelFile file = {"m.yaml", R"(
discrete_pomdp:
  discount: 0.5
  table:
    state_count: 2
    result_count: 1
    start: {sizes: [1], columns: [0], chances: [1]}
    actions: [{name: go, to: {sizes: [2, 1], columns: [0, 1, 1], chances: [0.5, 0.5, 1]}, amounts: [8, 0]}]
    shows: [{sizes: [1, 1], columns: [0, 0], chances: [1, 1]}])"};
  EXPECT_EQ(-BruteForceCost(ValueOf(file.Read()), 2), 10);
  for (const auto& [from, to, words] : std::vector<std::array<std::string, 3>>{
           {"state_count: 2", "state_count: 90000000", "sizes: has 2 items, and needs 90000000"},
           {"[0, 1, 1]", "[1, 0, 1]", "the columns must rise"},
           {"[0, 1, 1]", "[0, 1, 2]", "from 0 to at most 1"},
           {"[2, 1]", "[4, -1]", "must not be negative"},
           {"[2, 1]", "[2, 2]", "columns: has 3 items, and needs 4"},
           {"0.5, 1]", "0.4, 1]", "the chances sum to 0.9"},
           {"[8, 0]", "[8]", "amounts: has 1 items"},
           {"name: go", "name: go, shows: 1", "is not a position"},
           {"    start", "    variables: [{name: x, values: [a]}]\n    start", "combinations"}}) {
    EXPECT_THAT(file.With(from, to).Read(), IsRefused(words));
  }
}

server::Written AsPomdp(const DiscreteModel& model) {
  return ValueOf(server::WritePomdp(model, 100'000'000));
}

TEST(PomdpExport, KeepsTheOptimumAndItsTerms) {
  // Without its rule this model would always grind, and it may start with a failure.
  const ModelFile rail = ModelFile::OfExample("rail.yaml").With("cost: 5\n", "cost: 0.1\n");
  const std::vector<std::pair<ModelFile, int>> cases = {
      {rail.With("{sound: 1}", "{worn: 0.7, cracked: 0.3}"), 0},
      {rail.With("{sound: 1}", "{worn: 0.7, cracked: 0.2, broken: 0.1}"), 1},
      {ModelFile::OfExample("transformer.yaml").With("good: 0.9", "degraded: 0.9"), 0},
      {ModelFile::OfExample("seal.pomdp"), 0},
      {ModelFile::OfExample("filter.pomdpx"), 1}};
  for (const auto& [file, added_steps] : cases) {
    const DiscreteModel model = ValueOf(file.Read());
    const DiscreteModel back = ValueOf(ModelFile{"m.pomdp", AsPomdp(model).text}.Read());
    EXPECT_EQ(back.in_rewards, model.in_rewards);
    EXPECT_NEAR(BruteForceCost(back, 3 + added_steps), BruteForceCost(model, 3), 1e-10)
        << file.name;
  }
}

TEST(PomdpExport, IsInRewardsForOtherToolsAndReadsBackExactly) {
  DiscreteModel model = ValueOf(ModelFile::OfExample("seal.pomdp").With(" 15", " 3e9").Read());
  model.horizon = 7;
  model.state_names = {"a: b", "a# b", "reset"};
  model.inspections[0].results = {"1", "é"};
  const server::Written written = AsPomdp(model);
  EXPECT_THAT(written.text, HasSubstr("values: reward\nstates: a__b a__b_1 reset_2\n"
                                      "actions: run reseal\nobservations: o1 o__\n"));
  EXPECT_THAT(written.text, HasSubstr("* : * -3000000000.0\n"));
  EXPECT_THAT(written.warnings, Contains(HasSubstr("a horizon of 7")));
  const DiscreteModel back = ValueOf(ModelFile{"m.pomdp", written.text}.Read());
  EXPECT_EQ(back.actions[0].to, model.actions[0].to);
  EXPECT_EQ(back.actions[1].costs, model.actions[1].costs);
  EXPECT_THAT(server::WritePomdp(model, 100), IsRefused("past the memory limit"));
}

}  // namespace
}  // namespace fettle::testing
