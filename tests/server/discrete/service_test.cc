// Discrete POMDPs through the real daemon and the command line.

#include <fettle/client.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <limits>
#include <map>
#include <sstream>

#include "tests/server/discrete/support.h"
#include "tests/support/matchers.h"
#include "tests/support/models.h"
#include "tests/support/process.h"

namespace fettle::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using ::testing::Property;
using ::testing::UnorderedElementsAre;

v1::Belief BeliefOf(const std::map<std::string, double>& chances) {
  v1::Belief belief;
  belief.mutable_chances()->mutable_by_name()->insert(chances.begin(), chances.end());
  return belief;
}

v1::Update Step(const std::string& action, const std::string& inspection,
                const std::string& result) {
  v1::Update update;
  update.mutable_report()->set_action(action);
  update.mutable_report()->set_inspection(inspection);
  if (!result.empty()) update.mutable_report()->set_result(result);
  return update;
}

class DiscreteService : public ::testing::Test {
 protected:
  std::string Create(const ModelFile& file, int horizon = 0) {
    v1::CreateModelRequest request;
    v1::File& sent = *request.mutable_files()->add_files();
    sent.set_name(file.name);
    sent.set_content(file.text);
    if (horizon > 0) request.mutable_overrides()->set_horizon(horizon);
    return ValueOf(client_.CreateModel(request)).name();
  }

  std::string Create(const std::string& example) { return Create(ModelFile::OfExample(example)); }

  v1::SolveResult Solve(const std::string& model, double gap = 0.02) {
    v1::SolveOptions options;
    options.set_gap(gap);
    return ValueOf(client_.Solve(model, options));
  }

  absl::StatusOr<v1::Answer> Ask(const std::string& policy, const v1::Belief& belief) {
    v1::Query query;
    *query.mutable_belief() = belief;
    return client_.QueryPolicy(policy, query);
  }

  std::string Export(const std::string& policy, const std::string& name) {
    return ValueOf(client_.ExportPolicy(policy, name)).files().files(0).content();
  }

  RunningDaemon daemon_{{"--threads", "1", "--job-priority", "normal"}};
  const Client client_{daemon_.address()};
};

TEST_F(DiscreteService, SolvesAndSimulatesEachExampleAsBruteForceDoes) {
  for (const char* name : {"rail.yaml", "transformer.yaml", "seal.pomdp", "filter.pomdpx"}) {
    const ModelFile file = ModelFile::OfExample(name);
    const DiscreteModel model = ValueOf(file.Read());
    const double optimum = BruteForceCost(model, 4) * (model.in_rewards ? -1 : 1);
    const v1::SolveResult result = Solve(Create(file, 4), 1e-6);
    EXPECT_NEAR(result.lower(), optimum, 1e-5 * optimum) << name;
    EXPECT_NEAR(result.upper(), optimum, 1e-5 * optimum) << name;
    const v1::SimulateResult run = ValueOf(client_.Simulate(result.policy()));
    EXPECT_NEAR(run.mean(), optimum, 4 * run.standard_error() + 1e-5 * optimum) << name;
  }
}

TEST_F(DiscreteService, UpdatesRatingsByHand) {
  const std::string model = Create("transformer.yaml");
  v1::Update update = Step("run", "oil-sample", "gassing");
  *update.mutable_belief() = BeliefOf({{"good", 0.5}, {"moist", 0.5}});
  const double moist = (0.04 + 0.4) * 0.1;
  const double degraded = 0.095 * 0.7;
  const v1::UpdatedBelief seen = ValueOf(client_.UpdateBelief(model, update));
  EXPECT_THAT(
      seen.chances(),
      UnorderedElementsAre(Pair("good", 0), Pair("broken", 0),
                           Pair("moist", DoubleNear(moist / (moist + degraded), 1e-12)),
                           Pair("degraded", DoubleNear(degraded / (moist + degraded), 1e-12))));
  EXPECT_FALSE(seen.surprise());

  update.mutable_report()->set_failed(true);
  *update.mutable_belief() = BeliefOf({{"good", 1}});
  const v1::UpdatedBelief failed = ValueOf(client_.UpdateBelief(model, update));
  EXPECT_TRUE(failed.surprise() && failed.belief().failed());
  EXPECT_EQ(failed.chances().at("broken"), 1);
  *update.mutable_belief() = failed.belief();
  EXPECT_THAT(client_.UpdateBelief(model, update), IsRefused("which forces 'replace'"));
  EXPECT_THAT(client_.UpdateBelief(model, Step("run", "oil-sample", "")),
              IsRefused("shows one of clear, wet, gassing"));
  EXPECT_THAT(client_.UpdateBelief(model, Step("run", "none", "wet")), IsRefused("sees nothing"));
}

TEST_F(DiscreteService, AdvisesOnlyWhatIsAllowed) {
  const std::string policy = Solve(Create("rail.yaml")).policy();
  const auto action = [](const auto& matcher) {
    return Property(&v1::Answer::Alternative::action, matcher);
  };
  const v1::Answer worn = ValueOf(Ask(policy, BeliefOf({{"worn", 1}})));
  EXPECT_EQ(worn.action(), "grind");
  EXPECT_EQ(worn.alternatives_size(), 9);
  EXPECT_TRUE(worn.value_checked());
  EXPECT_LE(worn.lower(), worn.upper());
  EXPECT_THAT(ValueOf(Ask(policy, BeliefOf({{"worn", 0.999}, {"cracked", 0.001}}))).alternatives(),
              Each(action(::testing::Ne("grind"))));
  v1::Belief failed;
  failed.set_failed(true);
  EXPECT_THAT(ValueOf(Ask(policy, failed)).alternatives(), Each(action("renew")));
  EXPECT_THAT(Ask(policy, BeliefOf({{"worn", 0.5}, {"broken", 0.5}})), IsRefused("announces"));
  EXPECT_THAT(Ask(policy, BeliefOf({{"worn", 0.5}})), IsRefused("sum to 0.5"));
  EXPECT_THAT(Ask(policy, BeliefOf({{"wron", 1}})), IsRefused("did you mean 'worn'?"));
}

TEST_F(DiscreteService, SpeaksOfAFactoredStateByItsVariables) {
  const std::string model = Create("filter.pomdpx");
  v1::Update update = Step("run", "", "high");
  *update.mutable_belief() =
      BeliefOf({{"season.wet", 1}, {"mesh.clean", 0.5}, {"mesh.clogged", 0.5}});
  EXPECT_THAT(client_.UpdateBelief(model, update), IsRefused("leaves the value of season open"));
  (*update.mutable_report()->mutable_observed())["season"] = "dry";
  const v1::UpdatedBelief seen = ValueOf(client_.UpdateBelief(model, update));
  EXPECT_NEAR(seen.chances().at("dry/clogged"), 0.49 / 0.55, 1e-12);
  EXPECT_NEAR(seen.marginals().at("season").by_name().at("dry"), 1, 1e-12);

  const std::string policy = Solve(model).policy();
  EXPECT_TRUE(ValueOf(Ask(policy, seen.belief())).value_checked());
  v1::Belief sure;
  sure.set_state("mesh=clogged,season=dry");
  EXPECT_EQ(ValueOf(Ask(policy, sure)).action(), "flush");
  EXPECT_THAT(Ask(policy, BeliefOf({{"season.wet", 1}})), IsRefused("mesh: is missing"));
}

TEST_F(DiscreteService, DoesNotVouchForABeliefThatIsUnsureOfAnAge) {
  // Each age has two hidden conditions, and it pays to say whether the age is odd.
  constexpr int kStates = 400;
  std::string text =
      "discount: 0.5 values: reward states: 400 actions: 2 observations: 1 start: 0 O: * uniform";
  for (int state = 0; state < kStates; ++state) {
    const int next = (state / 2 * 2 + 2) % kStates;
    text += fmt::format(" T: * : {0} : {1} 0.5 T: * : {0} : {2} 0.5 R: {3} : {0} : * : * 1", state,
                        next, next + 1, state / 2 % 2);
  }
  const std::string policy = Solve(Create(ModelFile{"m.pomdp", text})).policy();
  EXPECT_TRUE(ValueOf(Ask(policy, BeliefOf({{"2", 0.5}, {"3", 0.5}}))).value_checked());
  const v1::Answer unsure = ValueOf(Ask(policy, BeliefOf({{"2", 0.5}, {"204", 0.5}})));
  EXPECT_FALSE(unsure.value_checked());
  EXPECT_THAT(unsure.warnings(), ElementsAre(HasSubstr("unsure")));
  EXPECT_LE(unsure.lower(), 1);
  EXPECT_GE(unsure.upper(), 1);
}

TEST_F(DiscreteService, ExportedModelsReadBackToTheSameBounds) {
  for (const char* example : {"rail.yaml", "seal.pomdp", "filter.pomdpx"}) {
    const std::string model = Create(example);
    const v1::SolveResult own = Solve(model);
    for (const char* name : {"back.yaml", "back.pomdp"}) {
      const std::string text = ValueOf(client_.ExportModel(model, name)).files().files(0).content();
      const v1::SolveResult back = Solve(Create(ModelFile{name, text}));
      EXPECT_LE(back.lower(), own.upper()) << example << name;
      EXPECT_GE(back.upper(), own.lower()) << example << name;
    }
  }
}

TEST_F(DiscreteService, AnExportedLatticeHasAboutTheContinuousOptimum) {
  for (const std::string& text :
       {std::string(kWearModel), WearModelWith("50}", "50, then: renew}")}) {
    const std::string model = Create(ModelFile{"m.yaml", text});
    const v1::ExportModelResponse lattice = ValueOf(client_.ExportModel(model, "m.pomdp"));
    const double value = Solve(model, 1e-3).value();
    EXPECT_NEAR(Solve(Create(ModelFile{"m.pomdp", lattice.files().files(0).content()})).value(),
                value, 0.03 * value);
  }
}

TEST_F(DiscreteService, ExportedVectorsHoldThePolicysValue) {
  const v1::SolveResult result = Solve(Create("transformer.yaml"));
  std::istringstream alphas(Export(result.policy(), "p.alpha"));
  double best = -std::numeric_limits<double>::infinity();
  int count = 0;
  std::array<double, 4> values{};
  for (int choice = 0; alphas >> choice >> values[0] >> values[1] >> values[2] >> values[3];
       ++count) {
    EXPECT_LT(choice, 6);
    best = std::max(best, 0.9 * values[0] + 0.1 * values[1]);
  }
  EXPECT_TRUE(alphas.eof());
  EXPECT_NEAR(-best, result.value(), 1e-4 * result.value());
  EXPECT_THAT(
      Export(result.policy(), "p.policy"),
      HasSubstr("vectorLength=\"4\" numObsValue=\"1\" numVectors=\"" + std::to_string(count)));
  EXPECT_THAT(Export(Solve(Create("filter.pomdpx")).policy(), "p.xml"),
              ContainsRegex("vectorLength=\"2\" numObsValue=\"2\".*obsValue=\"1\">[^ ]+ [^ ]+ <"));
  EXPECT_THAT(client_.ExportPolicy(result.policy(), "p.csv"), IsRefused("must end in .policy"));
}

TEST_F(DiscreteService, AGraphFollowsThePolicyAndKeepsNamesAsText) {
  const std::string model = Create(ModelFile{"m.yaml", R"(
discrete_pomdp:
  discount: 0.9
  ratings: [{name: good}, {name: stuck, cost: 10}]
  initial: {good: 1}
  actions:
    - {name: run, to: {good: {good: 0.8, stuck: 0.2}, stuck: {stuck: 1}}}
    - {name: 'fix"]&\', cost: 6, to: {good: {good: 1}, stuck: {good: 1}}}
  inspections: [{name: test, shows: {good: {pass: 1}, stuck: {fail: 1}}}])"});
  EXPECT_EQ(Export(Solve(model, 1e-6).policy(), "p.dot"), R"(digraph policy {
  node [shape=box, style=rounded];
  start [shape=point];
  n0 [label="run, test\ngood 100%"];
  n1 [label="fix\"]&amp;\\, test\nstuck 100%"];
  n0 -> n0 [label="pass\n80%"];
  n0 -> n1 [label="fail\n20%"];
  n1 -> n0 [label="pass"];
  start -> n0 [label=""];
}
)");
}

TEST(DiscreteCommandLine, TakesBeliefsByRatingAndRefusesWithStatusTwo) {
  Process update("fettle", {"update", Example("seal.pomdp"), "--belief", "tight=0.5,leaking=0.5",
                            "--action", "run", "--reading", "damp", "--json"});
  EXPECT_EQ(update.Wait(), 0);
  EXPECT_THAT(update.Output(), ContainsRegex("\"leaking\": ?0.8955"));  // 0.45 / 0.5025.
  Process endless("fettle", {"solve", Example("seal.pomdp"), "--discount", "1"});
  EXPECT_EQ(endless.Wait(), 2);
  EXPECT_THAT(endless.Errors(), HasSubstr("--horizon N"));
}

}  // namespace
}  // namespace fettle::testing
