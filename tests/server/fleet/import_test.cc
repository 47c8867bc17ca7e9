#include <cmath>

#include "tests/server/fleet/depot.h"
#include "tests/server/store/place.h"

namespace fettle::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Kalman's filter for `kWearModel`.
struct Wear {
  Wear Run(int steps) const { return {mean + 0.1 * steps, variance + 0.01 * steps}; }
  Wear Read(double reading, double error = 0.01) const {
    const double gain = variance / (variance + error);
    return {mean + gain * (reading - mean), (1 - gain) * variance};
  }

  double mean = 0.1;
  double variance = 0.01;
};

MATCHER_P(Believes, wear, "") {
  const double mean = arg.mean().at("wear");
  const double sd = arg.sd().at("wear");
  *result_listener << mean << " and " << sd << " for " << wear.mean << " and "
                   << std::sqrt(wear.variance);
  return std::abs(mean - wear.mean) < 1e-6 && std::abs(sd * sd - wear.variance) < 1e-6;
}

class Shelf : public ::testing::TestWithParam<Engine> {};

TEST_P(Shelf, KeepsAnUploadAcrossARestartUntilItExpires) {
  const Place place(GetParam());
  const std::string large = "unit,time\n" + std::string(5'000'000, 'x');
  std::string name;
  {
    const Depot depot({"--store", place.location()});
    name = depot.Upload(large);
    EXPECT_EQ(depot.Upload(large), name);
    const std::string other = depot.Upload("other");
    EXPECT_EQ(ValueOf(depot.client.ListRecords()).records_size(), 2);
    EXPECT_TRUE(depot.client.DeleteRecords(other).ok());
    EXPECT_THAT(depot.client.GetRecords(other), FailsWith(absl::StatusCode::kNotFound, other));
  }
  ASSERT_TRUE(Execute(*place.Open(), "UPDATE records SET expires = 1").ok());
  {
    const Depot depot({"--store", place.location()});
    EXPECT_TRUE(ValueOf(depot.client.DownloadRecords(name)).files().files(0).content() == large);
    depot.Upload("later");
    EXPECT_FALSE(depot.client.GetRecords(name).ok());
  }
  EXPECT_EQ(Count(*place.Open(), "pieces"), 1);
}

TEST_P(Shelf, AnImportIsSafeToRepeatAndToExtendAndCanBePlanned) {
  const Place place(GetParam());
  const Depot depot({"--store", place.location()});
  const std::string policy = depot.Solve();
  const std::string table = "Tag,Days,Wear,Site\nb,60,0.4,south\na,90,0.5,north\na,0,0.15,\n";
  const std::string labels = "label_columns: 'site' labels {key: 'class' value: 'x'}";
  EXPECT_EQ(ValueOf(depot.Import(table, policy, labels + "preview: true")).recorded_events(), 3);
  EXPECT_EQ(ValueOf(depot.Import(table, policy, labels)).created_assets(), 2);
  EXPECT_THAT(depot.Show("a"), Believes(Wear().Read(0.15).Run(3).Read(0.5)));
  EXPECT_EQ(depot.Show("a").labels().at("site"), "north");

  const v1::ImportResult longer =
      ValueOf(depot.Import(table + "a,150,0.6,\na,30,0.2,\n", "", labels));
  EXPECT_EQ(longer.repeated_events(), 3);
  EXPECT_EQ(longer.recorded_events(), 2);
  EXPECT_EQ(depot.Show("a").event_count(), 4);
  EXPECT_THAT(depot.Show("a"),
              Believes(Wear().Read(0.15).Run(1).Read(0.2).Run(2).Read(0.5).Run(2).Read(0.6)));
  EXPECT_EQ(depot.Plan("labels {key: 'site' value: 'south'} labels {key: 'class' value: 'x'}")
                .asset_count(),
            1);
}

FETTLE_ON_BOTH_ENGINES(Shelf);

class Import : public ::testing::Test {
 protected:
  const Depot depot_{{"--store", ":memory:"}};
};

TEST_F(Import, ANewPartHasItsTrueAgeAfterAReadingOfTheOld) {
  const std::string policy = depot_.Solve();
  const Wear expected = Wear().Run(2).Read(0.35);
  ValueOf(depot_.Import("unit,days,wear,renewed\na,0,0.1,\na,180,0.9,yes\n", policy));
  ValueOf(depot_.Import("unit,days,wear\na,240,0.35\n", policy));
  EXPECT_THAT(depot_.Show("a"), Believes(expected));

  const v1::ImportResult dated = ValueOf(depot_.Import(
      "unit,date,wear,renewed\nd,1970-01-01,0.1,\nd,1970-06-30,0.9,yes\nd,1970-08-29,0.35,\n",
      policy));
  EXPECT_EQ(dated.refused().count(), 0);
  const std::string day_240 = "as_of {seconds: 20736000}";
  EXPECT_THAT(depot_.Show("d", day_240), Believes(expected));
  // A replay of the stored log gives the same.
  ValueOf(depot_.Import("unit,date,wear\nd,1970-01-31,0.2\n", policy));
  EXPECT_THAT(depot_.Show("d", day_240), Believes(expected));
}

TEST_F(Import, ARenewalDoesNotShiftAHorizon) {
  const std::string policy = depot_.Solve(WearModelWith("discount: 0.8", "horizon: 9"));
  ValueOf(depot_.Import("unit,days,wear,renewed\na,0,0.1,\na,180,0.9,yes\na,240,0.35,\n", policy));
  EXPECT_EQ(depot_.Show("a").belief().step(), 8);
  EXPECT_THAT(depot_.Show("a"), Believes(Wear().Run(2).Read(0.35)));
}

TEST_F(Import, AUnitOfUnknownAgeStartsFromItsFirstReading) {
  const std::string policy = depot_.Solve();
  const std::string day_90 = "as_of {seconds: 7776000}";
  ValueOf(depot_.Import("unit,date,wear\nold,1970-04-01,0.8\n", policy));
  EXPECT_NEAR(depot_.Show("old", day_90).mean().at("wear"), 0.8, 1e-9);
  EXPECT_NEAR(depot_.Show("old", day_90).sd().at("wear"), 0.1, 1e-3);
  ValueOf(depot_.Import("unit,date,wear,installed\nknown,1970-04-01,0.8,1970-01-01\n", policy));
  EXPECT_THAT(depot_.Show("known", day_90), Believes(Wear().Run(3).Read(0.8)));

  ValueOf(depot_.Import("unit,days,wear\nmeter,9000,0.1\n", policy, "start: 'first'"));
  ValueOf(depot_.Import("unit,days,wear\nmeter,9060,0.4\n", policy, "start: 'first'"));
  EXPECT_THAT(depot_.Show("meter"), Believes(Wear().Read(0.1).Run(2).Read(0.4)));
}

TEST_F(Import, AReadingBetweenStepsAllowsForTheWearBetween) {
  const std::string policy =
      depot_.Solve(WearModelWith("reads: wear, sd: 0.1", "reads: wear, sd: 0.01"));
  ValueOf(depot_.Import("unit,days,wear\na,0,0.1\na,72,0.34\n", policy));
  // It lies 0.4 of a step off, and the wear is 0.1 a step.
  EXPECT_THAT(depot_.Show("a"), Believes(Wear().Read(0.1, 1e-4).Run(2).Read(0.34, 1e-4 + 0.0016)));
}

TEST_F(Import, TakesFailuresFromAColumnOrFromTheLimit) {
  const std::string policy = depot_.Solve(WearModelWith("cost: 50}", "cost: 50, then: renew}"));
  const v1::ImportResult result =
      ValueOf(depot_.Import("unit,step,wear\na,6,0.8\na,8,1.1\nb,6,0.8\n", policy));
  EXPECT_EQ(result.surprises(), 0);
  EXPECT_TRUE(depot_.Show("a").belief().failed());
  EXPECT_FALSE(depot_.Show("b").belief().failed());

  ValueOf(
      depot_.Import("unit,step,wear,event\nc,8,,failure\nd,8,,Failed\nd,8,,replaced\n", policy));
  EXPECT_TRUE(depot_.Show("c").belief().failed());
  EXPECT_FALSE(depot_.Show("d").belief().failed());
  EXPECT_NEAR(depot_.Show("d").mean().at("wear"), 0.1, 1e-6);

  ValueOf(depot_.Import("unit,step,wear\ne,7,1.02\ne,8,0.95\n", policy));
  EXPECT_FALSE(depot_.Show("e").belief().failed());
}

TEST_F(Import, RefusesAHiddenFailureThatNothingElseShows) {
  const std::string table = "unit,step,wear,failed\na,3,0.4,\na,8,,yes\nb,8,1.2,yes\n";
  EXPECT_THAT(LinesOf(ValueOf(depot_.Import(table, depot_.Solve())).refused()), ElementsAre(3));
}

TEST_F(Import, EachUnitsDeedsAreItsOwnAndAreTakenWhole) {
  const std::string policy = depot_.Solve(WearModelWith("cost: 50}", "cost: 50, then: renew}"));
  const std::string table =
      "unit,step,wear,action\na,4,0.5,\na,5,,Replaced insulation\nb,8,,\"Failed, replaced\"\n"
      "c,8,1.1,\n";
  EXPECT_THAT(LinesOf(ValueOf(depot_.Import(table, policy)).refused()), ElementsAre(3));
  EXPECT_NEAR(depot_.Show("a").mean().at("wear"), 0.5, 0.01);
  EXPECT_FALSE(depot_.Show("b").belief().failed());
  EXPECT_NEAR(depot_.Show("b").mean().at("wear"), 0.1, 1e-6);
  EXPECT_TRUE(depot_.Show("c").belief().failed());
  EXPECT_EQ(ValueOf(depot_.Import(table, policy, "action_column: 'none'")).refused().count(), 0);

  ValueOf(depot_.Import("unit,step,wear,failed\nd,8,1.05,no\ne,8,1.4,\n", policy));
  EXPECT_FALSE(depot_.Show("d").belief().failed());
  EXPECT_TRUE(depot_.Show("e").belief().failed());
}

TEST_F(Import, RefusesAnotherStartUnlessItIsARenewal) {
  const std::string policy = depot_.Solve();
  const auto refused = [&](const std::string& rows) {
    return LinesOf(
        ValueOf(depot_.Import("unit,installed,date,wear,renewed\n" + rows, policy)).refused());
  };
  EXPECT_THAT(refused("a,1970-01-01,1970-04-01,0.4,\n"), ElementsAre());
  EXPECT_THAT(refused("a,1970-05-01,1970-06-01,0.2,\n"), ElementsAre(2));
  EXPECT_THAT(refused("a,1970-05-01,1970-05-01,,x\n"), ElementsAre());
  EXPECT_THAT(refused("a,1970-05-01,1970-06-01,0.2,\n"), ElementsAre());
  EXPECT_THAT(refused("b,1970-01-01,1970-04-01,0.4,\nb,1970-05-01,1970-06-01,0.2,\n"),
              ElementsAre(2, 3));
}

TEST_F(Import, RefusesALaterTableWhoseAgesMayCountFromARenewal) {
  const std::string policy = depot_.Solve();
  const auto refused = [&](const std::string& rows) {
    return LinesOf(ValueOf(depot_.Import("unit,days,wear,renewed\n" + rows, policy)).refused());
  };
  const std::string old_life = "a,90,0.4,\na,180,0.9,\n";
  EXPECT_THAT(refused(old_life), ElementsAre());
  EXPECT_THAT(refused("a,0,,x\na,30,0.2,\n"), ElementsAre(2, 3));
  EXPECT_THAT(refused(old_life + "a,0,,x\na,30,0.2,\n"), ElementsAre());
  EXPECT_THAT(refused("a,60,0.35,\n"), ElementsAre(2));
  EXPECT_THAT(refused(old_life + "a,0,,x\na,30,0.2,\na,60,0.35,\n"), ElementsAre());
  EXPECT_THAT(depot_.Show("a"), Believes(Wear().Run(1).Read(0.2).Run(1).Read(0.35)));

  EXPECT_THAT(refused("b,0,0.1,\nb,180,0.9,x\n"), ElementsAre());
  EXPECT_THAT(refused("b,0,0.1,\nb,90,0.5,\n"), ElementsAre(2, 3));
  EXPECT_THAT(refused("c,90,0.4,\nc,180,0.2,\n"), ElementsAre());
  EXPECT_THAT(refused("c,150,,x\n"), ElementsAre());
}

TEST_F(Import, ItAndThePlanNameTheAssetsToCheck) {
  const std::string policy = depot_.Solve();
  const v1::ImportResult result = ValueOf(depot_.Import("tag,point,step,wear\na,1,1,0.2\na,2,1,9\n",
                                                        policy, "columns {unit: 'tag,point'}"));
  EXPECT_THAT(result.warnings(),
              ElementsAre(HasSubstr("Line 3 is a surprise: the belief of 'a/2'")));
  const v1::Plan plan = depot_.Plan("with_csv: true");
  EXPECT_THAT(plan.warnings(),
              ElementsAre(::testing::AllOf(HasSubstr("'a/2'. Its latest report was a surprise"),
                                           HasSubstr("outside the range"))));
  EXPECT_THAT(plan.csv(), HasSubstr("was a surprise"));
}

TEST_F(Import, TakesSeveralInspectionsAndActionsAsTheyWouldBeRecorded) {
  const std::string policy = depot_.Solve();
  const v1::ImportResult result = ValueOf(depot_.Import(
      "unit,step,value,inspection,action,sd\na,1,0.3,Gauge,run,0.2\na,2,,,renew,\na,4,2.0,look,,\n",
      policy));
  EXPECT_EQ(result.refused().count(), 0);
  ValueOf(depot_.Create("b", policy));
  ValueOf(depot_.Record("b", "1", "step: 2 action: 'renew'"));
  ValueOf(depot_.Record("b", "2", "step: 4 readings {inspection: 'look' result: '2'}"));
  EXPECT_THAT(depot_.Show("a").belief(), EqualsMessage(depot_.Show("b").belief()));
  EXPECT_THAT(depot_.Show("a", "as_of_step: 1"), Believes(Wear().Run(1).Read(0.3, 0.04)));
}

TEST_F(Import, TakesRatings) {
  const std::string policy = depot_.Solve(R"(step_length: 1y
discrete_pomdp:
  discount: 0.9
  ratings: [{name: good}, {name: poor, cost: 10}]
  initial: {good: 1}
  actions:
    - {name: run, to: {good: {good: 0.8, poor: 0.2}, poor: {poor: 1}}}
    - {name: mend, cost: 6, to: {good: {good: 1}, poor: {good: 1}}}
  inspections:
    - {name: look, shows: {good: {good: 0.9, poor: 0.1}, poor: {good: 0.3, poor: 0.7}}}
)");
  ValueOf(depot_.Import("unit,age (years),rating\na,1,POOR\n", policy));
  EXPECT_NEAR(depot_.Show("a").chances().at("poor"), 0.14 / (0.14 + 0.08), 1e-6);
  ValueOf(depot_.Import("unit,date,rating\nb,1970-01-01,poor\n", policy));
  EXPECT_NEAR(depot_.Show("b", "as_of {}").chances().at("poor"), 0.7 / 0.8, 1e-6);
}

TEST_F(Import, ReportsEveryRefusedRow) {
  const std::string policy = depot_.Solve();
  ValueOf(depot_.Import("unit,days,wear\na,30,0.2\n", policy));
  std::string table = "unit,days,wear\na,30,0.25\na,-5,0.1\na,60,0.3\na,90,oops\n";
  for (int i = 0; i < 150; ++i) table += "=new," + std::to_string(i) + ",0.1\n";
  const v1::ImportResult result = ValueOf(depot_.Import(table, ""));
  EXPECT_EQ(result.recorded_events(), 1);
  EXPECT_EQ(result.refused().count(), 153);
  EXPECT_THAT(result.refused().first(0).cause(), HasSubstr("another reading for this time"));
  const std::string all =
      ValueOf(depot_.client.DownloadRecords(result.refused().records())).files().files(0).content();
  EXPECT_THAT(all, HasSubstr("\n3,a,\"its time, -5, is before"));
  EXPECT_THAT(all, HasSubstr("\n5,a,\"'oops' under 'wear'"));
  EXPECT_THAT(all, HasSubstr("\n155,'=new,\"there is no such asset"));

  EXPECT_THAT(
      LinesOf(ValueOf(depot_.Import("unit,date,wear\na,2020-01-01,0.2\n", policy)).refused()),
      ElementsAre(2));
  const std::string other = depot_.Solve(WearModelWith("Shaft", "Seal"));
  EXPECT_THAT(
      ValueOf(depot_.Import("unit,days,wear\na,300,0.2\n", other)).refused().first(0).cause(),
      HasSubstr("exists under the model 'Shaft wear'"));
  EXPECT_THAT(depot_.Import("unit,cycles,wear\na,30,0.2\n", policy), IsRefused("give --step"));
  EXPECT_THAT(depot_.Import("unit,days,wear (in)\na,30,0.2\n", policy), IsRefused("reads in mm"));
}

}  // namespace
}  // namespace fettle::testing
