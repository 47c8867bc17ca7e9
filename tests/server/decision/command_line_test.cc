#include "tests/support/command_line.h"

#include "tests/server/assets/plant.h"

namespace fettle::testing {
namespace {

using ::testing::HasSubstr;

class DecisionCommands : public ::testing::Test, public Plant {
 protected:
  Words Served(Words words) const {
    words.insert(words.begin(), {"--server", daemon.address()});
    return words;
  }
};

TEST_F(DecisionCommands, ForecastADatedAssetFromItsLog) {
  Printed(Served({"asset", "create", "P-1", "--policy", Solve(), "--start-time", "2020-01-01"}));
  const Json forecast = Answer(Served(
      {"forecast", "--asset", "P-1", "--as-of", "2020-02-05", "--no-action", "--for", "80d"}));
  ASSERT_EQ(forecast["rows"].size(), 4);
  const Json last = forecast["rows"][3];
  EXPECT_EQ(last["at"]["step"].number(), 4);
  EXPECT_EQ(last["at"]["time"].text(), "2020-04-30T00:00:00Z");
  EXPECT_NEAR(last["variables"]["wear"]["quantiles"][4].number(), 0.5 + 1.644854 * std::sqrt(0.05),
              1e-6);
  EXPECT_EQ(forecast["units"]["wear"].text(), "mm");
}

TEST_F(DecisionCommands, DoubtABeliefOutsideTheSolvedRange) {
  const std::string policy = Solve();
  EXPECT_FALSE(
      Answer(Served({"query", policy, "--belief", "wear=0.5:0.1"}))["value_checked"].is_false());
  EXPECT_TRUE(
      Answer(Served({"query", policy, "--belief", "wear=3:0.1"}))["value_checked"].is_false());
  Printed(Served({"asset", "create", "P-1", "--policy", policy, "--belief", "wear=3:0.1"}));
  EXPECT_THAT(Answer(Served({"forecast", "--asset", "P-1"}))["warnings"][0].text(),
              HasSubstr("outside the range"));
}

TEST_F(DecisionCommands, DateAnActionByTheStartOfItsStep) {
  const Json due = Answer(Served({"forecast", Solve(), "--belief", "wear=0.99:0.01", "--as-of",
                                  "2020-01-01"}))["next_action"]["median"];
  EXPECT_EQ(due["step"].number(), 1);
  EXPECT_EQ(due["time"].text(), "2020-01-01T00:00:00Z");
}

TEST_F(DecisionCommands, ForecastAModelThatIsNotSolved) {
  const Json forecast = Answer(Served({"forecast", kInput, "--no-action"}),
                               WearModelWith("drift: 0.1", "drift: -0.1"));
  EXPECT_FALSE(forecast["remaining_life"].Has("median"));
  EXPECT_FALSE(forecast.Has("next_inspection"));
}

TEST_F(DecisionCommands, CompareAnOwnRuleInDurationsAndPriceTheHardRules) {
  const std::string policy = Solve(std::string(kWearModel) + "  rules: {only_every: {renew: 5}}\n");
  const Json result = Answer(
      Served({"compare", policy, "--every", "61d", "--threshold", "0.7", "--episodes", "2048"}));
  const Json own = result["strategies"][4];
  EXPECT_EQ(own["rule"]["period"]["steps"].number(), 2);
  EXPECT_EQ(own["rule"]["inspection"].text(), "gauge");
  EXPECT_THAT(own["description"].text(), HasSubstr("0.7 or more, in the first turnaround"));
  EXPECT_GT(own["extra_cost"]["low"].number(), 0);
  EXPECT_GT(result["cost_of_rules"]["low"].number(), 0);
  EXPECT_THAT(Refusal(Served({"compare", policy, "--every", "2", "--threshold", "2"})),
              HasSubstr("any of: gauge, look"));
}

TEST_F(DecisionCommands, SayThatAnAssetHasFailed) {
  const std::string text = Printed(Served({"forecast", Solve(), "--belief", "wear=1.2:0.01"}));
  EXPECT_THAT(text, HasSubstr("it has already failed"));
  EXPECT_THAT(text, HasSubstr("Chance of another failure"));
}

TEST_F(DecisionCommands, RefuseAModelThatIsFullyObserved) {
  const std::string policy = Solve(
      "interval_mdp: {discount: 0.9, states: [{name: a, cost: 1, "
      "actions: [{name: b, to: {a: [1, 1]}}]}]}");
  for (const char* command : {"forecast", "compare"}) {
    Process fettle("fettle", Served({command, policy}), {});
    EXPECT_NE(fettle.Wait(), 0);
    EXPECT_THAT(fettle.Errors(), HasSubstr("fully observed"));
  }
}

}  // namespace
}  // namespace fettle::testing
