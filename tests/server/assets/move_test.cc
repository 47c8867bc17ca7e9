// Moving assets to another policy.

#include "tests/server/assets/two_assets.h"

namespace fettle::testing {
namespace {

using enum absl::StatusCode;

using Moving = TwoAssets;

TEST_F(Moving, AModelThatStatesNoUnitsIsNoBridgeToOthers) {
  const std::string a = "name: 'assets/a'";
  ValueOf(Record("a", "e", "step: 1" + Gauge(0.2)));
  ValueOf(Move(Solve(WearModelWith(", unit: mm", "")), a));
  EXPECT_THAT(Move(Solve(WearModelWith("unit: mm", "unit: in")), a),
              FailsWith(kFailedPrecondition, "in mm"));
  ValueOf(Move(Solve(WearModelWith("step_length: 30d\n", "")), a));
  EXPECT_THAT(Move(Solve(WearModelWith("30d", "365d")), a),
              FailsWith(kFailedPrecondition, "step_length"));
  EXPECT_TRUE(ValueOf(Move(policy, a)).outcomes(0).moved());
}

TEST_F(Moving, AMoveReplaysTheLogAndPinsBothPolicies) {
  const std::string faster = Solve(WearModelWith("drift: 0.1", "drift: 0.4"));
  ValueOf(Record("a", "e", "step: 2 readings {inspection: 'none'}"));
  const std::string north = "labels {key: 'site' value: 'north'} event_id: 'm' ";
  const auto preview = ValueOf(Move(faster, north + "preview: true"));
  ASSERT_EQ(preview.outcomes_size(), 1);
  EXPECT_TRUE(preview.outcomes(0).changed());
  EXPECT_EQ(preview.outcomes(0).after().action(), "renew");
  EXPECT_THAT(Show("a"), Believes(Kalman().Run(2)));

  for (int repeat = 0; repeat < 2; ++repeat)
    EXPECT_TRUE(ValueOf(Move(faster, north)).outcomes(0).moved());
  EXPECT_EQ(Show("a").event_count(), 2);
  EXPECT_THAT(Show("a"), Believes(Kalman{0.9, 0.03}));
  EXPECT_THAT(ValueOf(Record("a", "late", "step: 1" + Gauge(0.5))),
              Believes(Kalman{0.9, 0.01 + 0.02 / 3}));
  EXPECT_EQ(History("a").events(1).policy(), policy);
  EXPECT_EQ(History("a").events(2).previous_policy(), policy);

  ASSERT_TRUE(client.DeleteAsset("assets/dated").ok());
  EXPECT_THAT(client.DeletePolicy(policy), FailsWith(kFailedPrecondition, "assets/a"));
  EXPECT_THAT(client.DeleteModel(ModelOf(faster), true),
              FailsWith(kFailedPrecondition, "assets/a"));
  ASSERT_TRUE(client.DeleteAsset("assets/a").ok());
  EXPECT_TRUE(client.DeletePolicy(policy).ok());
  EXPECT_EQ(ValueOf(Create("a", faster)).event_count(), 0);
}

TEST_F(Moving, AMoveIsRefusedForAMissingNameOrOtherUnits) {
  ValueOf(Record("a", "e", "step: 1" + Gauge(0.2)));
  const v1::Asset before = Show("a");
  const std::string shorter = Solve(WearModelWith("30d", "15d"));
  EXPECT_THAT(Move(Solve(WearModelWith("name: gauge", "name: probe")), "name: 'assets/a'"),
              FailsWith(kFailedPrecondition, "'gauge'"));
  EXPECT_THAT(Move(Solve(WearModelWith("unit: mm", "unit: in")), "name: 'assets/a'"),
              FailsWith(kFailedPrecondition, "units differ"));
  EXPECT_THAT(Move(shorter, "name: 'assets/a'"), FailsWith(kFailedPrecondition, "step_length"));
  EXPECT_THAT(Show("a"), EqualsMessage(before));

  ValueOf(Record("dated", "e", Day("time", 60) + Gauge(0.4)));
  ValueOf(Move(shorter, "name: 'assets/dated'"));
  EXPECT_THAT(Show("dated", Day("as_of", 60)), Believes(Kalman().Run(4).See(0.4)));
}

}  // namespace
}  // namespace fettle::testing
