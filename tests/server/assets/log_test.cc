// What a log means.

#include <map>

#include "tests/server/assets/two_assets.h"

namespace fettle::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum absl::StatusCode;

using Log = TwoAssets;

TEST_F(Log, BaselinesIdleStepsAndOwnSdsFollowTheKalmanFilter) {
  EXPECT_THAT(Show("a"), Believes(Kalman()));
  ValueOf(Record("a", "base", "step: 0" + Gauge(0.2)));
  const v1::Event reply = ValueOf(Record(
      "a", "e3", "step: 3 readings {inspection: 'gauge' reading: 0.5 sd: 0.02}" + Gauge(0.4)));
  const Kalman at_3 = Kalman().See(0.2).Run(3).See(0.5, 0.02).See(0.4);
  EXPECT_THAT(reply, Believes(at_3));
  EXPECT_FALSE(reply.surprise());
  EXPECT_EQ(reply.policy(), policy);
  v1::Query query;
  *query.mutable_belief() = reply.belief();
  EXPECT_THAT(reply.recommendation(), EqualsMessage(ValueOf(client.QueryPolicy(policy, query))));

  EXPECT_THAT(Show("a", "as_of_step: 2"), Believes(Kalman().See(0.2).Run(2)));
  EXPECT_THAT(Show("a", "as_of_step: 5"), Believes(at_3.Run(2)));
  EXPECT_TRUE(ValueOf(Record("a", "wild", "step: 4" + Gauge(1.9))).surprise());

  ValueOf(
      Create("b", policy, "first_belief {normals {variables {key: 'wear' value {mean: 0.7}}}}"));
  EXPECT_THAT(ValueOf(Record("b", "e", "step: 1")), Believes(Kalman{0.7, 0}.Run()));
}

TEST_F(Log, ARepeatChangesNothingAndOtherContentIsRefused) {
  v1::Event first = ValueOf(Record("a", "e", "step: 1" + Gauge(0.3)));
  first.set_repeated(true);
  EXPECT_THAT(ValueOf(Record("a", "e", "step: 1" + Gauge(0.3))), EqualsMessage(first));
  EXPECT_THAT(Record("a", "e", "step: 1" + Gauge(0.31)), FailsWith(kAlreadyExists, "corrects"));
  EXPECT_EQ(ValueOf(Create("a", policy, "labels {key: 'site' value: 'north'}")).event_count(), 1);
  EXPECT_THAT(Create("a", policy), FailsWith(kAlreadyExists, "other content"));
  EXPECT_THAT(Create("dated", policy, Day("start_time", 1)), FailsWith(kAlreadyExists, "other"));
  EXPECT_THAT(Show("a"), Believes(Kalman().Run().See(0.3)));
}

TEST_F(Log, AmendmentsCountInEitherOrderAndTheLogKeepsBoth) {
  const v1::Event early = ValueOf(Record("a", "fix", "step: 1 corrects: 'slip'" + Gauge(0.3)));
  EXPECT_THAT(early.warnings(), ElementsAre(HasSubstr("'slip', which has not arrived")));
  const v1::Event slip = ValueOf(Record("a", "slip", "step: 9" + Gauge(3)));
  EXPECT_EQ(slip.amended_by(), "fix");
  EXPECT_THAT(slip, Believes(Kalman().Run().See(0.3)));
  EXPECT_THAT(Record("a", "x", "step: 1 corrects: 'slip'"),
              FailsWith(kFailedPrecondition, "correct 'fix' instead"));

  EXPECT_THAT(ValueOf(Record("a", "gone", "retracts: 'fix'")), Believes(Kalman()));
  EXPECT_THAT(Record("a", "x", "retracts: 'gone'"), FailsWith(kFailedPrecondition, "a retraction"));
  ValueOf(Record("a", "p", "step: 1 corrects: 'q'"));
  EXPECT_THAT(Record("a", "q", "step: 1 corrects: 'p'"),
              FailsWith(kFailedPrecondition, "each other"));

  const v1::ListEventsResponse history = History("a");
  ASSERT_EQ(history.events_size(), 5);
  EXPECT_EQ(history.events(1).amended_by(), "gone");
  EXPECT_THAT(history.events(1), Believes(Kalman().Run().See(0.3)));
  v1::ListEventsRequest then;
  *then.mutable_known_at() = slip.receive_time();
  const v1::ListEventsResponse known = History("a", then);
  ASSERT_EQ(known.events_size(), 3);
  EXPECT_EQ(known.events(1).amended_by(), "");
  EXPECT_THAT(ValueOf(client.GetEvent(slip.name())), EqualsMessage(slip));
}

TEST_F(Log, WhatCannotBeReadIsRefusedAndLeavesNoTrace) {
  ValueOf(Record("a", "done", "step: 2 action: 'renew'"));
  const v1::Asset before = Show("a");
  EXPECT_THAT(Record("a", "e", "step: 2 action: 'run'"), FailsWith(kFailedPrecondition, "'done'"));
  EXPECT_THAT(Record("a", "e", "step: 1 action: 'renwe'"), IsRefused("did you mean 'renew'"));
  EXPECT_THAT(Record("a", "e", "step: 1 action: 'x' corrects: 'done'"), IsRefused("action"));
  EXPECT_THAT(Record("a", "e", "step: 0 action: 'run'"), IsRefused("baseline"));
  EXPECT_THAT(Record("a", "e", "step: 20240301"), IsRefused("past the asset's last step"));
  EXPECT_THAT(Record("a", "e", "step: -1"), IsRefused("at least 0"));
  EXPECT_THAT(Record("a", "e", "action: 'run'"), IsRefused("step: is needed"));
  EXPECT_THAT(Record("a", "e", Day("time", 1)), IsRefused("needs a step"));
  EXPECT_THAT(Record("a", "e", "step: 3 readings {inspection: 'gauge' reading: nan}"),
              IsRefused("reading"));
  EXPECT_THAT(Record("a", "e", "retracts: 'done' failed: true"), IsRefused("reports nothing"));
  EXPECT_THAT(Record("a", "e\r", "step: 3"), IsRefused("control character"));
  EXPECT_THAT(Record("a ", "e", "step: 3"), IsRefused("space"));
  EXPECT_THAT(Record("nobody", "e", "step: 3"), FailsWith(kNotFound, "assets/nobody"));
  EXPECT_THAT(Create("x", policy + "0"), FailsWith(kNotFound, "policy"));
  EXPECT_THAT(Create("x/events", policy), IsRefused("/events/"));
  EXPECT_THAT(Show("a"), EqualsMessage(before));

  ValueOf(Create("busy", Solve(WearModelWith("- name: run", "- name: run\n      cost: 1"))));
  ValueOf(Record("busy", "e1", "step: 1 action: 'run'"));
  EXPECT_THAT(Record("busy", "e2", "step: 2"), IsRefused("idle"));
  EXPECT_THAT(Record("busy", "e3", "step: 3 action: 'run'"),
              FailsWith(kFailedPrecondition, "step 2"));
}

TEST_F(Log, PastTheHorizonEventsAreKeptWithoutAdvice) {
  ValueOf(Create("b", Solve(WearModelWith("discount: 0.8", "discount: 0.8\n  horizon: 2"))));
  EXPECT_TRUE(ValueOf(Record("b", "e1", "step: 1")).has_recommendation());
  const v1::Event late = ValueOf(Record("b", "e4", "step: 4" + Gauge(0.5)));
  EXPECT_THAT(late, Believes(Kalman().Run(4).See(0.5)));
  EXPECT_FALSE(late.has_recommendation());
  EXPECT_THAT(late.warnings(), Contains(HasSubstr("horizon")));
}

TEST_F(Log, AnAnnouncedFailureForcesItsActionUntilThatIsDone) {
  const std::string announcing = Solve(WearModelWith("cost: 50}", "cost: 50, then: renew}"));
  ValueOf(Create("b", announcing));
  EXPECT_EQ(ValueOf(Record("b", "e", "step: 8 failed: true")).recommendation().action(), "renew");
  EXPECT_TRUE(Show("b", "as_of_step: 10").belief().failed());
  EXPECT_FALSE(ValueOf(Record("b", "f", "step: 11 action: 'renew'")).belief().failed());

  ValueOf(Create("c", announcing, Day("start_time", 0)));
  ValueOf(Record("c", "seen", Day("time", 235) + Gauge(0.9)));
  EXPECT_FALSE(ValueOf(Record("c", "broke", Day("time", 238) + "failed: true")).surprise());
  ValueOf(Record("c", "mended", Day("time", 240) + "action: 'renew'"));
  EXPECT_TRUE(Show("c", Day("as_of", 239)).belief().failed());
  EXPECT_THAT(Show("c", Day("as_of", 241)), ::testing::Truly([](const v1::Asset& asset) {
                return !asset.belief().failed() && asset.belief().step() == 9 &&
                       std::abs(asset.mean().at("wear") - 0.1) < 1e-3;
              }));
}

TEST_F(Log, TimeDecidesTheOrderEvenWithinAStep) {
  ValueOf(Record("dated", "friday", Day("time", 92) + "action: 'renew'"));
  ValueOf(Record("dated", "monday", Day("time", 88) + Gauge(0.6)));
  EXPECT_THAT(Show("dated", Day("as_of", 87)), Believes(Kalman().Run(3)));
  EXPECT_THAT(Show("dated", Day("as_of", 89)), Believes(Kalman().Run(3).See(0.6)));
  EXPECT_THAT(Show("dated", Day("as_of", 93)), Believes(Kalman()));
  ValueOf(Record("dated", "saturday", Day("time", 93) + Gauge(0.15)));
  EXPECT_THAT(Show("dated", Day("as_of", 180)), Believes(Kalman().See(0.15).Run(2)));

  const v1::Asset now = Show("dated");
  const int step = std::lround((now.as_of().seconds() - kStart) / (30.0 * kDay));
  EXPECT_GE(now.as_of().seconds(), now.update_time().seconds());
  EXPECT_THAT(now, Believes(Kalman().See(0.15).Run(step - 4)));

  EXPECT_THAT(Record("dated", "e", Day("time", 92) + Gauge(0.6)),
              FailsWith(kFailedPrecondition, "before or after"));
  EXPECT_THAT(Record("dated", "e", Day("time", 94) + "action: 'renew'"),
              FailsWith(kFailedPrecondition, "faster than"));
  EXPECT_THAT(Record("dated", "e", Day("time", -1)), IsRefused("before the asset's start"));
  EXPECT_THAT(Record("dated", "e", Day("time", 1e5)), IsRefused("ahead of the daemon's clock"));
  EXPECT_THAT(Record("dated", "e", "step: 1"), IsRefused("needs a time"));
}

TEST_F(Log, LeadTimesAndTurnaroundsGoByTheCalendar) {
  const std::string ruled = Solve(WearModelWith(
      "  actions:", "  rules: {lead_time: {renew: 60d}, only_every: {renew: 4}}\n  actions:"));
  for (const std::string id : {"read", "unread"}) {
    ValueOf(Create(id, ruled, Day("start_time", 0)));
    if (id == "read") ValueOf(Record(id, "reading", Day("time", 59) + Gauge(0.3)));
    ValueOf(Record(id, "order", Day("time", 61) + "action: 'order-renew'"));
    EXPECT_EQ(Show(id, Day("as_of", 62)).belief().due_in(), 2);
    EXPECT_EQ(Show(id, Day("as_of", 90)).recommendation().action(), "run");
    const v1::Answer due = Show(id, Day("as_of", 120)).recommendation();
    for (const auto& alternative : due.alternatives()) EXPECT_EQ(alternative.action(), "renew");
    EXPECT_EQ(due.action(), "renew");
  }

  v1::MoveAssetsRequest move;
  move.set_name("assets/unread");
  move.set_policy(Solve());
  move.set_event_id("no-more-rules");
  ValueOf(client.MoveAssets(move));
  EXPECT_THAT(Show("unread", Day("as_of", 90)), Believes(Kalman().Run(3)));
}

TEST_F(Log, AFailureAndItsRepairCannotShareAMove) {
  const std::string announcing = Solve(WearModelWith("cost: 50}", "cost: 50, then: renew}"));
  const auto refused = IsRefused("'renew' at a later step or time");
  ValueOf(Create("b", announcing));
  ValueOf(Record("b", "broke", "step: 6 failed: true"));
  EXPECT_THAT(Record("b", "mended", "step: 6 action: 'renew'"), refused);
  EXPECT_THAT(ValueOf(Record("b", "mended", "step: 7 action: 'renew'")).belief().failed(), false);
  EXPECT_THAT(Record("b", "again", "step: 7 failed: true"), refused);
  ValueOf(Create("c", announcing, Day("start_time", 0)));
  EXPECT_THAT(Record("c", "e", Day("time", 180) + "failed: true action: 'renew'"), refused);
}

TEST_F(Log, TheSameActionTwiceInAStepIsRefusedWhetherOrNotAReadingCameFirst) {
  const auto too_fast = FailsWith(kFailedPrecondition, "faster than");
  ValueOf(Record("dated", "first", Day("time", 88) + "action: 'renew'"));
  EXPECT_THAT(Record("dated", "second", Day("time", 89) + "action: 'renew'"), too_fast);
  ValueOf(Record("dated", "late", Day("time", 87) + Gauge(0.4)));
  EXPECT_THAT(Record("dated", "second", Day("time", 89) + "action: 'renew'"), too_fast);
  ValueOf(Record("dated", "next", Day("time", 110) + "action: 'renew'"));
}

constexpr char kDatedSystem[] = R"(name: drift
step_length: 30d
stochastic_system:
  discount: 0.5
  variables:
    - {name: x, min: -5, max: 5, cells: 4}
    - {name: y, min: -5, max: 5, cells: 4}
  controls:
    - {name: u, min: 0, max: 1}
  start: {x: 1, y: 1}
  next:
    x: {mean: 0.5 * x + u, sd: 1}
    y: {mean: 0.5 * y, sd: 1}
  cost: x^2
  exit_cost: 50
)";

TEST_F(Log, OtherControlsAreAnotherActionAndAStepTakesFour) {
  ValueOf(Create("b", Solve(kDatedSystem), Day("start_time", 0)));
  const auto set = [&](int day, double u) {
    return Record("b", std::to_string(day),
                  Day("time", day) + "control {key: 'u' value: " + std::to_string(u) + "}");
  };
  const auto too_fast = FailsWith(kFailedPrecondition, "faster than");
  ValueOf(set(88, 0.1));
  EXPECT_THAT(set(89, 0.1), too_fast);
  ValueOf(set(89, 0.2));
  EXPECT_THAT(ValueOf(set(90, 0.3)).warnings(), Contains(HasSubstr("takes no time")));
  ValueOf(set(91, 0.4));
  EXPECT_THAT(set(92, 0.5), too_fast);
  ValueOf(Record("b", "late", Day("time", 87) + "state: 'x=1,y=1'"));
  EXPECT_THAT(set(92, 0.5), too_fast);
}

TEST_F(Log, EqualValuesAreTheSameHoweverTheyAreWritten) {
  const auto seen = [](const std::string& inspection, const std::string& text) {
    return "step: 1 readings {inspection: '" + inspection + "' result: '" + text + "'}";
  };
  ValueOf(Record("a", "e", seen("gauge", "0.4")));
  EXPECT_TRUE(ValueOf(Record("a", "e", seen("gauge", "0.40"))).repeated());
  EXPECT_TRUE(ValueOf(Record("a", "e", "step: 1" + Gauge(0.4))).repeated());
  ValueOf(Record("a", "grade", seen("look", "1")));
  EXPECT_THAT(Record("a", "grade", seen("look", "1.0")), FailsWith(kAlreadyExists, "other"));

  const std::string system = Solve(kDatedSystem);
  ValueOf(Create("b", system, "first_belief {state: 'x=1,y=2'}"));
  ValueOf(Create("b", system, "first_belief {state: 'y=2,x=1.0'}"));
  EXPECT_THAT(Create("b", system, "first_belief {state: 'y=1,x=2'}"),
              FailsWith(kAlreadyExists, "other"));
  ValueOf(Record("b", "e", "step: 1 state: 'x=1,y=1'"));
  EXPECT_TRUE(ValueOf(Record("b", "e", "step: 1 state: 'y=1.0,x=1'")).repeated());
  EXPECT_THAT(Record("b", "e", "step: 1"), FailsWith(kAlreadyExists, "other"));
  ValueOf(Record("b", "f", "step: 1 state: 'y=1, x=1.0'"));
  ValueOf(Record("b", "g",
                 "step: 1 point {variables {key: 'x' value: 1} variables {key: 'y' value: 1}}"));
  EXPECT_THAT(Record("b", "h", "step: 1 state: 'x=1,y=2'"),
              FailsWith(kFailedPrecondition, "different states"));
}

TEST_F(Log, AnEventRetractedTwiceComesBackOnlyOnce) {
  const std::map<char, std::string> reports = {{'e', "step: 1" + Gauge(0.3)},
                                               {'r', "retracts: 'e'"},
                                               {'s', "retracts: 'e'"},
                                               {'R', "step: 1 corrects: 'r'" + Gauge(0.3)},
                                               {'S', "step: 1 corrects: 's'" + Gauge(0.3)}};
  std::string order = "RSers";
  do {
    ValueOf(Create(order, policy));
    for (const char id : order) {
      const absl::StatusOr<v1::Event> reply = Record(order, {id}, reports.at(id));
      if (id == order[order.find_last_of("RSrs")] && std::isupper(id) != 0) {
        EXPECT_THAT(reply, FailsWith(kFailedPrecondition, "already undone")) << order;
      } else {
        EXPECT_TRUE(reply.ok()) << order << id;
      }
    }
    EXPECT_THAT(Show(order), Believes(Kalman().Run().See(0.3))) << order;
  } while (std::ranges::next_permutation(order).found);

  // What has come of the second correction goes too.
  for (const char id : {'e', 'r', 'R', 'S'}) ValueOf(Record("a", {id}, reports.at(id)));
  ValueOf(Record("a", "T", "step: 1 corrects: 'S'" + Gauge(0.4)));
  EXPECT_THAT(ValueOf(Record("a", "s", reports.at('s'))).warnings(),
              ::testing::Contains(::testing::HasSubstr("'T' no longer counts")));
  EXPECT_THAT(Show("a"), Believes(Kalman().Run().See(0.3)));
}

TEST_F(Log, ARefusalInABatchThatQuotesHalfACharacterCanBeRead) {
  v1::BatchRecordEventsRequest request;
  v1::RecordEventRequest& event = *request.add_requests();
  event.set_asset("assets/a");
  event.set_event_id("e");
  event.mutable_report()->set_step(1);
  event.mutable_report()->set_action(std::string(59, 'x') + "\u00e4");
  const auto reply = ValueOf(client.BatchRecordEvents(request));
  EXPECT_THAT(reply.outcomes(0).refusal().message(), ::testing::HasSubstr("x?'"));
}

TEST_F(Log, ABatchReportsEachOutcomeAndGoesOnAfterARefusal) {
  v1::BatchRecordEventsRequest batch;
  for (const auto& request :
       {EventOf("a", "e2", "step: 2" + Gauge(0.3)), EventOf("a", "bad", "step: 1 action: 'x'"),
        EventOf("nobody", "e", "step: 1"), EventOf("a", "e1", "step: 1" + Gauge(0.25)),
        EventOf("a", "e2", "step: 2" + Gauge(0.3)), EventOf("a", "", "step: 1")}) {
    *batch.add_requests() = request;
  }
  const auto reply = ValueOf(client.BatchRecordEvents(batch));
  std::vector<absl::StatusCode> codes;
  for (const auto& one : reply.outcomes()) codes.push_back(absl::StatusCode{one.refusal().code()});
  EXPECT_THAT(codes, ElementsAre(kOk, kInvalidArgument, kNotFound, kOk, kOk, kInvalidArgument));
  EXPECT_TRUE(reply.outcomes(4).event().repeated());
  EXPECT_EQ(Show("a").event_count(), 2);
  EXPECT_THAT(Show("a"), Believes(Kalman().Run().See(0.25).Run().See(0.3)));
}

}  // namespace
}  // namespace fettle::testing
