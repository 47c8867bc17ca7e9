#include <google/protobuf/util/message_differencer.h>

#include <random>
#include <vector>

#include "server/kinds/saved/envelope.h"
#include "server/registry/entries.h"
#include "tests/server/kinds/support.h"

namespace fettle::testing {
namespace {

using google::protobuf::util::MessageDifferencer;
using server::CompiledPolicy;

struct Case {
  std::string name;
  std::string file;    // In saved/, or else in examples/.
  std::string method;  // Naming one also widens the gap.
  int horizon = 0;
  std::string property;
  bool optimistic = false;
  bool stopped = false;  // Before it starts.
};

std::string SavedFile(const std::string& name) { return FETTLE_SAVED_DIR "/" + name; }

CompiledModelPtr ModelOf(const Case& of) {
  const std::string text = BytesOfFile(SavedFile(of.file));
  v1::Model model = text.empty() ? ExampleDefinition(of.file) : DefinitionOf(text);
  if (of.horizon > 0) {
    if (model.has_continuous_pomdp()) model.mutable_continuous_pomdp()->set_horizon(of.horizon);
    if (model.has_discrete_pomdp()) model.mutable_discrete_pomdp()->set_horizon(of.horizon);
    if (model.has_interval_mdp()) model.mutable_interval_mdp()->set_horizon(of.horizon);
  }
  return Compiled(model);
}

server::JobContext Job(std::stop_token stop = {}) {
  static WorkerPool pool({.threads = 1});
  return {pool, std::move(stop), [](const v1::Progress& /*progress*/) {}};
}

server::Solution Solved(const server::CompiledModel& model, const Case& of) {
  v1::SolveOptions options;
  options.set_method(of.method);
  if (!of.method.empty()) options.set_gap(0.2);
  options.set_property(of.property);
  options.set_optimistic(of.optimistic);
  std::stop_source stop;
  if (of.stopped) stop.request_stop();
  return ValueOf(model.Solve(options, Job(stop.get_token())));
}

// At the start, and at beliefs all over the model.
std::vector<v1::Query> QueriesFor(const v1::ModelOutline& outline) {
  std::mt19937 random(3);
  const auto share = [&] { return std::uniform_real_distribution<>()(random); };
  std::vector<v1::Query> queries(40);
  for (v1::Query& query : std::span(queries).subspan(1)) {
    v1::Belief& belief = *query.mutable_belief();
    belief.set_step(random() % (outline.has_horizon() ? outline.horizon() : 1));
    query.set_with_distribution(outline.choice_count() > 0);
    for (const auto& variable : outline.variables()) {
      const double value = std::lerp(variable.min(), variable.max(), share());
      if (!outline.goal().empty()) {
        (*belief.mutable_point()->mutable_variables())[variable.name()] = value;
        continue;
      }
      auto& normal = (*belief.mutable_normals()->mutable_variables())[variable.name()];
      normal.set_mean(value);
      normal.set_sd(0.1 * share() * (variable.max() - variable.min()));
    }
    if (!outline.ratings().empty()) {
      const double first = share();
      (*belief.mutable_chances()->mutable_by_name())[outline.ratings(0)] = first;
      (*belief.mutable_chances()->mutable_by_name())[outline.ratings(1)] = 1 - first;
    }
  }
  return queries;
}

v1::Answer AnswerOf(const CompiledPolicy& policy, const v1::Query& query) {
  v1::Answer answer;
  EXPECT_EQ(policy.Query(query, answer), absl::OkStatus());
  return answer;
}

class SavedPolicy : public ::testing::TestWithParam<Case> {};

TEST_P(SavedPolicy, AnswersSimulatesAndExportsAsBefore) {
  const server::Solution solution = Solved(*ModelOf(GetParam()), GetParam());
  EXPECT_NE(solution.result.stop_reason(), v1::STOP_REASON_TIME_LIMIT);
  const std::string bytes = ValueOf(solution.policy->Save());
  const CompiledModelPtr model = ModelOf(GetParam());
  const auto restored = ValueOf(model->Restore(bytes));

  EXPECT_TRUE(ValueOf(restored->Save()) == bytes);
  for (const v1::Query& query : QueriesFor(model->Outline())) {
    EXPECT_TRUE(
        MessageDifferencer::Equals(AnswerOf(*restored, query), AnswerOf(*solution.policy, query)));
  }
  v1::SimulateOptions options;
  options.set_episodes(50);
  EXPECT_EQ(ValueOf(restored->Simulate(options, Job())).mean(),
            ValueOf(solution.policy->Simulate(options, Job())).mean());
  for (const char* file : {"p.csv", "p.alpha", "p.dot"}) {
    const auto exported = solution.policy->Export({file});
    if (!exported.ok()) continue;
    EXPECT_TRUE(MessageDifferencer::Equals(ValueOf(restored->Export({file})), *exported));
  }
}

INSTANTIATE_TEST_SUITE_P(
    , SavedPolicy,
    ::testing::Values(
        Case{"Lattice", "wear.yaml"}, Case{"RefinedLattice", "wear.yaml", "lattice"},
        Case{"LatticeOfTwoAxes", "laser.yaml"}, Case{"LatticeOfASum", "stack-4.yaml"},
        Case{"LatticeWithHorizon", "wear.yaml", "", 4},
        Case{.name = "StoppedLattice", .file = "wear.yaml", .stopped = true},
        Case{"Mixture", "wear.yaml", "mixture"},
        Case{"MixtureWithHorizon", "wear.yaml", "mixture", 3},
        Case{.name = "StoppedMixture", .file = "wear.yaml", .method = "mixture", .stopped = true},
        Case{"Ratings", "rail.yaml"}, Case{"RatingsWithHorizon", "rail.yaml", "", 5},
        Case{"RuledLattice", "ruled-wear.yaml"},
        Case{"RuledLatticeWithHorizon", "ruled-wear.yaml", "", 5},
        Case{"RuledMixture", "timed-wear.yaml", "mixture"},
        Case{"RuledMixtureWithHorizon", "timed-wear.yaml", "mixture", 4},
        Case{"RuledRatings", "ruled-rail.yaml"},
        Case{.name = "StoppedRuledLattice", .file = "ruled-wear.yaml", .stopped = true},
        Case{.name = "StoppedRuledRatings", .file = "ruled-rail.yaml", .stopped = true},
        Case{"Factored", "filter.pomdpx"},
        Case{.name = "StoppedRatings", .file = "rail.yaml", .stopped = true},
        Case{"Interval", "valve.yaml"}, Case{"IntervalWithHorizon", "valve.yaml", "", 500},
        Case{"Property", "valve.yaml", "", 0, R"(Pmin=? [ F<=3 "stuck" ])", true},
        Case{"EndlessProperty", "valve.yaml", "", 0, R"(Pmax=? [ F "stuck" ])"},
        Case{.name = "StoppedInterval", .file = "pump-8.yaml", .stopped = true},
        Case{"Controls", "pump-8.yaml"}, Case{"Convolution", "heat.yaml"},
        Case{"EndlessSystem", "bearing.yaml"}, Case{"Intervals", "heat.yaml", "intervals"},
        Case{.name = "StoppedSystem", .file = "heat.yaml", .stopped = true}),
    [](const auto& test) { return test.param.name; });

// The .policy files were written by the first release that stored policies. Never write them again.
TEST(SavedPolicies, OfEarlierReleasesStillOpen) {
  for (const auto& [of, value] :
       std::vector<std::pair<Case, double>>{{{"lattice", "wear.yaml"}, 11.15153},
                                            {{"mixture", "wear.yaml", "mixture"}, 11.11631},
                                            {{"discrete", "rail.yaml"}, 105.2495},
                                            {{"interval", "valve.yaml"}, 24.40678},
                                            {{"system", "heat.yaml"}, 0.7513095}}) {
    const CompiledModelPtr model = ModelOf(of);
    const auto policy = ValueOf(model->Restore(BytesOfFile(SavedFile(of.name + ".policy"))));
    EXPECT_NEAR(AnswerOf(*policy, {}).value(), value, 1e-4 * value) << of.name;
  }
}

TEST(SavedPolicies, AreRefusedWhenDamagedOrOfAnotherModel) {
  const auto lost = [](const std::string& words) {
    return FailsWith(absl::StatusCode::kDataLoss, words);
  };
  const CompiledModelPtr model = ModelOf({.file = "rail.yaml"});
  const std::string bytes = BytesOfFile(SavedFile("discrete.policy"));
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    std::string flipped = bytes;
    flipped[i] ^= 1 << i % 8;
    EXPECT_THAT(model->Restore(flipped), lost("damaged"));
    EXPECT_THAT(model->Restore(bytes.substr(0, i)), lost("damaged"));
  }
  for (const char* other : {"laser.yaml", "transformer.yaml", "pump-8.yaml", "parking.yaml"}) {
    const CompiledModelPtr stranger = ModelOf({.file = other});
    for (const std::string form : {"lattice", "mixture", "discrete", "interval", "system"}) {
      EXPECT_THAT(stranger->Restore(BytesOfFile(SavedFile(form + ".policy"))), lost("not suit"));
    }
  }
  saved::Policy policy = ValueOf(server::Unseal(bytes));
  policy.mutable_discrete()->mutable_stages(0)->set_actions(0, 3);
  EXPECT_THAT(model->Restore(ValueOf(server::Seal(policy))), lost("alpha-vectors"));
}

TEST(Advice, OfAPolicyWhoseEstimateWasRefutedIsUnchecked) {
  server::PolicyEntry entry = {
      .compiled = ValueOf(
          ModelOf({"lattice", "wear.yaml"})->Restore(BytesOfFile(SavedFile("lattice.policy"))))};
  entry.record.mutable_result()->set_value_checked(true);
  for (const bool refuted : {false, true}) {
    if (refuted) entry.record.mutable_result()->set_refuted_estimate(0);
    v1::Answer answer;
    ASSERT_EQ(entry.Query({}, answer), absl::OkStatus());
    EXPECT_EQ(answer.value_checked(), !refuted);
  }
}

TEST(Advice, ForAStateThatIsOutOfDateIsMarked) {
  for (const Case& of : {Case{"interval", "valve.yaml"}, Case{"system", "heat.yaml"}}) {
    const auto policy = ValueOf(ModelOf(of)->Restore(BytesOfFile(SavedFile(of.name + ".policy"))));
    v1::Query query;
    query.mutable_belief()->set_unseen_steps(2);
    EXPECT_THAT(AnswerOf(*policy, query).warnings(),
                ::testing::ElementsAre(::testing::HasSubstr("2 steps ago")));
  }
}

}  // namespace
}  // namespace fettle::testing
