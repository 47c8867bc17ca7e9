#include <algorithm>
#include <map>

#include "tests/server/fleet/depot.h"

namespace fettle::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Fleet : public ::testing::Test {
 protected:
  // An asset whose wear is about known.
  void Create(const std::string& id, const std::string& policy, double mean, double sd = 0.1,
              const std::string& more = "") const {
    ValueOf(depot_.Create(
        id, policy,
        "first_belief {normals {variables {key: 'wear' value {mean: " + std::to_string(mean) +
            " sd: " + std::to_string(sd) + "}}}" + more + "}"));
  }

  const Depot depot_{{"--store", ":memory:"}};
};

TEST_F(Fleet, SolvesEachSetOnceAndNotAgain) {
  const std::string table = "Tag;Drift (mm);Site\na;0,1;north\nb;0,2;south\nc;0,10;south\n";
  const v1::FleetResult first = ValueOf(depot_.Fleet(table));
  EXPECT_EQ(first.solved(), 2);
  EXPECT_EQ(first.created_assets(), 3);
  EXPECT_EQ(depot_.Show("a").policy(), depot_.Show("c").policy());
  EXPECT_EQ(depot_.Show("b").labels().at("site"), "south");
  EXPECT_EQ(ModelOf(depot_.Show("b").policy()),
            ModelOf(depot_.Solve(WearModelWith("drift: 0.1", "drift: 0.2"))));
  EXPECT_GT(first.groups(1).value(), first.groups(0).value());

  const v1::FleetResult again = ValueOf(depot_.Fleet(table));
  EXPECT_EQ(again.solved() + again.created_assets() + again.moved_assets(), 0);
  EXPECT_EQ(depot_.Show("a").event_count(), 0);

  EXPECT_EQ(ValueOf(depot_.Fleet("tag,drift,site\na,0.2,east\n")).moved_assets(), 1);
  EXPECT_EQ(depot_.Show("a").policy(), depot_.Show("b").policy());
  EXPECT_EQ(depot_.Show("a").labels().at("site"), "east");
}

TEST_F(Fleet, RefusesWhatWouldGiveAMemberTheWrongModel) {
  EXPECT_THAT(depot_.Fleet("tag,drfit\na,0.2\n"), IsRefused("nearly the parameter 'drift'"));
  EXPECT_THAT(depot_.Fleet("tag,speed\na,0.2\n"), IsRefused("rename 'speed'"));
  for (const char* table : {"tag,drift (in.)\na,0.004\n", "tag,drift (cm)\na,0.04\nb,0.01\n",
                            "tag,drift\na,0.004 in\n"}) {
    EXPECT_THAT(depot_.Fleet(table), IsRefused("count it in mm"));
  }
  const v1::FleetResult result = ValueOf(depot_.Fleet(
      "tag,drift,installed\na,,2020-01-01\nb,0.1,2020-01-01\nb,0.2,2020-01-01\nc,-1,2020-01-01\n"
      "d,0.1,1970-01-02\n",
      "", WearModelWith("drift, sd: 0.1", "drift, sd: drift")));
  EXPECT_THAT(LinesOf(result.refused()), ElementsAre(2, 3, 4, 5));
  EXPECT_EQ(result.created_assets(), 1);
  EXPECT_EQ(depot_.Show("d").start_time().seconds(), 86'400);
}

TEST_F(Fleet, KeepsNoSolveThatWasCancelled) {
  std::string table = "tag,drift\n";
  for (int i = 0; i < 5'000; ++i) table += std::to_string(i) + ",0.1" + std::to_string(i) + "1\n";
  v1::Task task;
  task.mutable_fleet()->set_records(depot_.Upload(table));
  task.mutable_fleet()->set_model(
      ValueOf(depot_.client.CreateModel(FileRequest(kWearModel))).name());
  const std::string job = ValueOf(depot_.client.CreateJob(task)).name();
  AwaitCondition([&] { return ValueOf(depot_.client.GetJob(job)).progress().fraction() > 0; });
  const v1::FleetResult result = ValueOf(depot_.client.CancelJob(job)).result().fleet();
  EXPECT_EQ(result.stop_reason(), v1::STOP_REASON_CANCELLED);
  EXPECT_GT(result.solved(), 0);
  for (const v1::FleetResult::Group& group : result.groups()) {
    EXPECT_NE(group.stop_reason(), v1::STOP_REASON_CANCELLED);
  }
}

TEST_F(Fleet, APlanSavesWhatTheBestOfAllChoicesDoes) {
  const std::string policy = depot_.Solve();
  const std::map<std::string, double> prices = {
      {"run", 0}, {"renew", 10}, {"none", 0}, {"gauge", 0.2}, {"look", 0.1}};
  std::vector<std::pair<double, double>> totals = {{0, 0}};  // Prices and savings.
  for (const double mean : {0.2, 0.6, 0.8, 0.9, 1.0}) {
    Create(std::to_string(mean), policy, mean, 0.2);
    const v1::Answer advice = depot_.Show(std::to_string(mean)).recommendation();
    const auto idle = std::ranges::find_if(advice.alternatives(), [](const auto& choice) {
      return choice.action() == "run" && choice.inspection() == "none";
    });
    for (const auto& [price, saving] : std::exchange(totals, {})) {
      for (const v1::Answer::Alternative& choice : advice.alternatives()) {
        totals.emplace_back(price + prices.at(choice.action()) + prices.at(choice.inspection()),
                            saving + idle->value() - choice.value());
      }
    }
  }
  const v1::Plan all = depot_.Plan("");
  EXPECT_EQ(all.deferred_count(), 0);
  EXPECT_GT(all.spend(), 20);
  for (const double budget : {0.0, 0.25, 10.0, 10.35, 20.1}) {
    double best = 0;
    for (const auto& [price, saving] : totals)
      best = price <= budget + 1e-9 ? std::max(best, saving) : best;
    const v1::Plan plan = depot_.Plan("budget: " + std::to_string(budget));
    EXPECT_NEAR(plan.saving(), best, 1e-4) << budget;
    EXPECT_LE(plan.spend(), budget + 1e-9);
    EXPECT_EQ(plan.gap(), 0);
    EXPECT_NEAR(plan.saving() + plan.deferral_cost(), all.saving(), 1e-9);
    EXPECT_TRUE(std::ranges::is_sorted(plan.work(), std::greater(), [](const v1::Plan::Item& item) {
      return item.saving() / item.price();
    }));
  }
}

TEST_F(Fleet, ForcedWorkComesFirstAndAssetsWithoutAdviceAreListed) {
  const std::string announced = depot_.Solve(WearModelWith("cost: 50}", "cost: 50, then: renew}"));
  Create("=failed", announced, 1.1, 0.05, "failed: true");
  Create("worn", announced, 0.9, 0.03);
  Create("due", depot_.Solve(std::string(kWearModel) + "  rules: {inspect: {at_least_every: 2}}\n"),
         0.1, 0.1, "steps_since_inspection: 1");
  Create("ended", depot_.Solve(WearModelWith("discount: 0.8", "horizon: 1")), 0.1);
  ValueOf(depot_.Record("ended", "e", "step: 1"));

  const v1::Plan plan = depot_.Plan("budget: 5 with_csv: true");
  EXPECT_TRUE(plan.over_budget());
  EXPECT_THAT(plan.warnings(), Contains(HasSubstr("passes the budget by 5.1")));
  EXPECT_NEAR(plan.spend(), 10.1, 1e-9);
  EXPECT_THAT(plan.csv(), HasSubstr(",'=failed,forced,renew,none,10,0,"));
  EXPECT_THAT(plan.csv(), HasSubstr(",due,forced,run,look,0.1,0,"));
  EXPECT_THAT(plan.csv(), HasSubstr("\n,worn,deferred,run,none,0,0,renew,"));
  EXPECT_THAT(plan.csv(), HasSubstr("\n,ended,no advice,"));
  EXPECT_EQ(plan.unadvised(0).asset(), "assets/ended");
  EXPECT_EQ(depot_.Plan("budget: 21").work(2).asset(), "assets/worn");
  EXPECT_THAT(depot_.client.PlanWork(Parsed<v1::PlanWorkRequest>("budget: nan")),
              IsRefused("budget"));
}

TEST_F(Fleet, AnOrderTakesItsMoneyOnce) {
  const std::string policy =
      depot_.Solve(std::string(kWearModel) + "  rules: {lead_time: {renew: 2}}\n");
  Create("orders", policy, 0.9, 0.05);
  Create("receives", policy, 0.9, 0.05, "ordered: 'renew'");
  const v1::Plan plan = depot_.Plan("budget: 10");
  ASSERT_EQ(plan.work_size(), 2);
  EXPECT_EQ(plan.work(0).forced(), "its order is due");
  EXPECT_EQ(plan.work(0).price(), 0);
  EXPECT_EQ(plan.work(1).action(), "order-renew");
  EXPECT_NEAR(plan.work(1).price(), 10, 1e-9);
  EXPECT_EQ(depot_.Plan("budget: 9").deferred(0).advised_action(), "order-renew");
}

TEST_F(Fleet, RewardsAndDatesGiveTheSamePlanAsCostsAndSteps) {
  std::string rewards = kWearModel;
  for (std::size_t at = 0; (at = rewards.find("cost: ", at)) != rewards.npos;)
    rewards.replace(at, 6, "reward: -");
  const std::string policy = depot_.Solve();
  ValueOf(depot_.Create("costs", policy));
  ValueOf(depot_.Record("costs", "e", "step: 8"));
  ValueOf(depot_.Create("dated", policy, "start_time {}"));
  ValueOf(depot_.Record("dated", "later", "time {seconds: 30000000} action: 'renew'"));
  ValueOf(depot_.Create("rewards", depot_.Solve(rewards), "start_time {}"));
  const v1::Plan plan = depot_.Plan("as_of {seconds: 20736000}");
  ASSERT_EQ(plan.work_size(), 3);
  for (const v1::Plan::Item& item : plan.work()) {
    EXPECT_NEAR(item.price(), 10, 1e-9);
    EXPECT_NEAR(item.saving(), plan.saving() / 3, 1e-3);
  }
}

TEST_F(Fleet, ALargePlanArrivesWhole) {
  constexpr int kMembers = 3'000;
  std::string table = "tag,drift\n";
  for (int i = 0; i < kMembers; ++i) table += std::to_string(i) + std::string(190, 'x') + ",0.1\n";
  ValueOf(depot_.Fleet(table, "start: '1970-01-01'"));
  const v1::Plan plan = depot_.Plan("budget: 1005 with_csv: true as_of {seconds: 31104000}");
  EXPECT_EQ(plan.asset_count(), kMembers);
  EXPECT_EQ(plan.deferred_size(), kMembers - 100);
  EXPECT_EQ(std::ranges::count(plan.csv(), '\n'), kMembers + 1);
  EXPECT_EQ(depot_.Plan("max_items: 2 as_of {seconds: 31104000}").work_size(), 2);
}

}  // namespace
}  // namespace fettle::testing
