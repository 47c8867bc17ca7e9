#include <cmath>

#include "tests/server/kinds/support.h"

namespace fettle::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct Ruled {
  CompiledModelPtr model;
  std::shared_ptr<const server::CompiledPolicy> policy;
};

// The stored policies were written by the first release with rules. Never write them again.
Ruled Open(const std::string& name) {
  const std::string stem = FETTLE_SAVED_DIR "/ruled-" + name;
  const CompiledModelPtr model = Compiled(DefinitionOf(BytesOfFile(stem + ".yaml")));
  return {model, ValueOf(model->Restore(BytesOfFile(stem + ".policy")))};
}

v1::Answer AnswerAt(const Ruled& ruled, const v1::Belief& belief) {
  v1::Query query;
  *query.mutable_belief() = belief;
  v1::Answer answer;
  EXPECT_EQ(ruled.policy->Query(query, answer), absl::OkStatus());
  return answer;
}

TEST(Rules, StoredPoliciesStillOpen) {
  EXPECT_NEAR(AnswerAt(Open("wear"), {}).value(), 18.25665, 1e-3);
  EXPECT_NEAR(AnswerAt(Open("rail"), {}).value(), 113.6097, 1e-2);
}

TEST(Rules, ALogKeepsTheCountersAndALateOrderStaysDue) {
  for (const char* name : {"wear", "rail"}) {
    const Ruled ruled = Open(name);
    auto tracker = ValueOf(ruled.model->Track({}));
    v1::Belief belief;
    for (const char* action : {"", "order-renew", "", ""}) {
      ValueOf(tracker->Apply({.moves = true, .action = action}));
      belief.Clear();
      tracker->Write(belief);
      tracker = ValueOf(ruled.model->Resume(belief));
    }
    EXPECT_EQ(belief.steps_since_inspection(), 4);
    EXPECT_EQ(belief.ordered(), "renew");
    const v1::Answer answer = AnswerAt(ruled, belief);
    ASSERT_EQ(answer.alternatives_size(), 1);
    EXPECT_EQ(answer.action(), "renew");
    EXPECT_THAT(answer.inspection(), ::testing::AnyOf("gauge", "ultrasonic"));

    ValueOf(tracker->Apply({.moves = true, .action = "renew"}));
    belief.Clear();
    tracker->Write(belief);
    EXPECT_EQ(belief.ordered(), "");
  }
}

TEST(Rules, WhereNoActionMeetsTheCapTheAnswerSaysSo) {
  const Ruled ruled = Open("wear");
  v1::Belief belief;
  (*belief.mutable_normals()->mutable_variables())["wear"].set_mean(0.65);
  belief.set_step(1);
  const v1::Answer answer = AnswerAt(ruled, belief);
  EXPECT_EQ(answer.action(), "order-renew");
  EXPECT_TRUE(answer.over_cap());
  EXPECT_NEAR(answer.failure_chance(), std::erfc(1 / std::sqrt(2.0)) / 2, 1e-6);
  EXPECT_THAT(answer.warnings(), ElementsAre(HasSubstr("safest")));
  EXPECT_FALSE(AnswerAt(ruled, {}).over_cap());
}

CompiledModelPtr TransformerWith(const std::string& rules) {
  return Compiled(DefinitionOf(BytesOfFile(Example("transformer.yaml")) + rules));
}

v1::Answer SolveAndAsk(const CompiledModelPtr& model, const std::string& state, int step) {
  WorkerPool pool({.threads = 1});
  const server::JobContext job = {pool, {}, [](const v1::Progress& /*progress*/) {}};
  v1::Belief belief;
  belief.set_state(state);
  belief.set_step(step);
  return AnswerAt({model, ValueOf(model->Solve({}, job)).policy}, belief);
}

TEST(Rules, AStopgapThatMissesTheCapDoesNotPutOffTheOrder) {
  const auto model =
      TransformerWith("  horizon: 12\n  rules: {lead_time: {replace: 1}, max_failure_chance: 2%}");
  const v1::Answer answer = SolveAndAsk(model, "degraded", 0);
  EXPECT_EQ(answer.action(), "order-replace");
  EXPECT_TRUE(answer.over_cap());
}

// Two steps from the end nothing can break, and a moist step costs 2.
TEST(Rules, WhereTheCapCannotBindAValueIsTheModelsOwn) {
  const auto model = TransformerWith("  horizon: 5\n  rules: {max_failure_chance: 1%}");
  EXPECT_NEAR(SolveAndAsk(model, "good", 3).value(), 0.95 * 0.08 * 2, 0.05);
}

TEST(Rules, ASecondOrderLeavesTheFirstStanding) {
  const auto model = TransformerWith("  rules: {lead_time: {replace: 3, dry-out: 1}}");
  const auto tracker = ValueOf(model->Track({}));
  for (const char* action : {"order-replace", "order-dry-out", "dry-out"})
    ValueOf(tracker->Apply({.moves = true, .action = action}));
  v1::Belief belief;
  tracker->Write(belief);
  EXPECT_EQ(belief.ordered(), "replace");
  EXPECT_EQ(belief.due_in(), 0);
}

TEST(Rules, AreListedAndAnImpossibleOrderIsRefused) {
  const Ruled ruled = Open("wear");
  EXPECT_THAT(ruled.model->Outline().rules(),
              ElementsAre("gauge at least once in 2 steps", "renew only every 2 steps",
                          "renew 1 step after its order",
                          "a chance of failure of at most 0.01 in each step"));
  v1::Belief belief;
  belief.set_ordered("run");
  EXPECT_THAT(ruled.model->Track(belief),
              FailsWith(absl::StatusCode::kInvalidArgument, "'run' has no lead time"));
}

TEST(Rules, AreNotDroppedByAFormatThatCannotHoldThem) {
  EXPECT_THAT(Open("wear").model->Export({.file_name = "wear.pomdp"}),
              FailsWith(absl::StatusCode::kInvalidArgument, "--without-rules"));
}

TEST(Rules, TakeLengthsOfTimeOnTheSafeSideAndPercentages) {
  const auto compile = [](const std::string& top, const std::string& rules) {
    const std::string text = top + BytesOfFile(FETTLE_SAVED_DIR "/wear.yaml") + "  rules: " + rules;
    return server::Compile(DefinitionOf(text), kUnlimitedBytes);
  };
  EXPECT_THAT(ValueOf(compile("step_length: 30d\n",
                              "{inspect: {at_least_every: 1y}, only_every: {renew: 90 days}, "
                              "lead_time: {renew: 5 weeks}, max_failure_chance: 0.5%}"))
                  ->Outline()
                  .rules(),
              ElementsAre(HasSubstr("12 steps"), HasSubstr("every 3 steps"),
                          HasSubstr("2 steps after"), HasSubstr("0.005")));
  const auto refused = [](const char* words) {
    return FailsWith(absl::StatusCode::kInvalidArgument, words);
  };
  EXPECT_THAT(compile("step_length: 30d\n", "{only_every: {renew: 1y}}"), refused("is 12.2 steps"));
  EXPECT_THAT(compile("", "{lead_time: {renew: 1y}}"), refused("needs the model's `step_length`"));
}

}  // namespace
}  // namespace fettle::testing
