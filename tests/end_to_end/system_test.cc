// Stochastic systems through the real programs.

#include <fettle/client.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <numbers>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "tests/support/command_line.h"
#include "tests/support/matchers.h"

namespace fettle {
namespace {

using testing::Answer;
using testing::Example;
using ::testing::HasSubstr;
using testing::Json;
using testing::kInput;
using testing::Printed;
using testing::Refusal;
using testing::ValueOf;
using testing::Words;

// One step, so that its optimum can be worked by hand. Tests rely on its line numbers.
constexpr char kThrow[] = R"(name: throw
parameters: {spread: 0.5}
stochastic_system:
  horizon: 1
  variables:
    - {name: x, min: -3, max: 3, cells: 30, unit: m}
  controls:
    - {name: push, min: -1, max: 1}
  start: {x: 0.37}
  next:
    x: {mean: x + push, sd: spread}
  reach: [{x: [0.75, 1.25]}]
)";

// At best the mean is in the middle of the box, which reaches half an sd to each side.
const double kBestThrow = std::erf(0.5 / std::numbers::sqrt2);

std::string ThrowWith(const std::string& from, const std::string& to) {
  std::string text = kThrow;
  return text.replace(text.find(from), from.size(), to);
}

class SystemTest : public ::testing::Test {
 protected:
  SystemTest() { std::filesystem::create_directories(folder_); }
  ~SystemTest() override { std::filesystem::remove_all(folder_); }

  std::string Path(const std::string& name) const { return folder_ / name; }

 private:
  const std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("fettle-systems-" + std::to_string(getpid()));
};

TEST_F(SystemTest, BothMethodsEncloseTheOptimumAndTheControllerAchievesItsGuarantee) {
  for (const char* method : {"convolution", "intervals"}) {
    const Json solved = Answer({"solve", kInput, "--method", method, "--gap", "0.01"}, kThrow);
    EXPECT_EQ(solved["stop_reason"].text(), "STOP_REASON_CONVERGED");
    EXPECT_EQ(solved["terms"].text(), "TERMS_CHANCES");
    EXPECT_LE(solved["mean_gap"].number(), 0.01);
    EXPECT_EQ(solved["value"].number(), solved["lower"].number());
    EXPECT_LE(solved["lower"].number(), kBestThrow);
    EXPECT_GE(solved["upper"].number(), kBestThrow);
    const Json simulated =
        Answer({"simulate", kInput, "--method", method, "--gap", "0.01"}, kThrow);
    EXPECT_NEAR(simulated["mean"].number(), kBestThrow, 4 * simulated["standard_error"].number());
  }
}

TEST_F(SystemTest, AQueryGivesTheControlOrSaysWhyTheRunHasEnded) {
  const auto at = [](const std::string& state) {
    return Answer({"query", kInput, "--gap", "0.01", "--state", state}, kThrow);
  };
  const Json open = at("x=1.6");
  EXPECT_EQ(open["place"].text(), "PLACE_OPEN");
  EXPECT_NEAR(open["control"]["push"].number(), -0.6, 0.15);
  EXPECT_LE(open["lower"].number(), kBestThrow);
  EXPECT_GE(open["upper"].number(), kBestThrow);
  EXPECT_EQ(at(" x = 1 ")["value"].number(), 1);
  const Json outside = at("x=3.001");
  EXPECT_EQ(outside["place"].text(), "PLACE_OUTSIDE");
  EXPECT_FALSE(outside["control"].Has("push"));
  EXPECT_EQ(outside["upper"].number(), 0);
  EXPECT_THAT(Printed({"query", kInput, "--state", "x=-4"}, kThrow),
              HasSubstr("outside the range"));
}

TEST_F(SystemTest, ABadQueryIsRefusedWithItsCause) {
  const auto refusal = [](const std::string& flag, const std::string& value) {
    return Refusal({"query", kInput, flag, value}, kThrow);
  };
  EXPECT_THAT(refusal("--state", "y=1"), HasSubstr("unknown variable 'y'"));
  EXPECT_THAT(refusal("--state", "x=1,5"), HasSubstr("point for decimals"));
  EXPECT_THAT(refusal("--state", "x=nan"), HasSubstr("state.x"));
  EXPECT_THAT(refusal("--belief", "x=1:0.1"), HasSubstr("needs the state itself"));
  EXPECT_THAT(refusal("--step", "1"), HasSubstr("below the horizon of 1"));
  EXPECT_THAT(refusal("--property", "P=?"), HasSubstr("only an interval MDP"));
}

TEST_F(SystemTest, ABadModelIsRefusedWithItsLine) {
  const auto refusal = [](const std::string& from, const std::string& to) {
    return Refusal({"solve", kInput, "--memory-limit", "100"}, ThrowWith(from, to));
  };
  using ::testing::ContainsRegex;
  EXPECT_THAT(refusal("0.37", "3.5"), ContainsRegex("line 9: .*outside"));
  EXPECT_THAT(refusal("0.75, 1.25", "1.25, 0.75"), ContainsRegex("line 12: .*empty"));
  EXPECT_THAT(refusal("x + push", "1 / x"), ContainsRegex("line 11: .*mean.*not finite"));
  EXPECT_THAT(refusal("sd: spread", "sd: sqrt(x)"), ContainsRegex("line 11: .*sd.*not finite"));
  EXPECT_THAT(refusal("sd: spread", "sd: 0.5 + push"), ContainsRegex("line 11: .*negative"));
  EXPECT_THAT(refusal("cells: 30", "cells: 9000000"), ContainsRegex("line .: .*needs .*[0-9] MB"));
}

TEST_F(SystemTest, ThePolicyExportsAsCsvWithTheAnswersOfQueries) {
  Printed({"policy", "export", kInput, Path("throw.csv")}, kThrow);
  std::ifstream file(Path("throw.csv"));
  std::string line;
  std::getline(file, line);
  EXPECT_EQ(line, "x.min,x.max,place,control.push,value,lower,upper");
  const Json answer = Answer({"query", kInput, "--state", "x=-0.123"}, kThrow);
  double edge = -3;
  while (std::getline(file, line)) {
    const Words fields = absl::StrSplit(line, ',');
    ASSERT_EQ(fields.size(), 7);
    EXPECT_EQ(std::stod(fields[0]), edge);
    EXPECT_EQ(fields[2], edge >= 0.75 && edge < 1.25 ? "reach" : "open");
    if (std::exchange(edge, std::stod(fields[1])) > -0.123 || edge < -0.123) continue;
    EXPECT_EQ(std::stod(fields[3]), answer["control"]["push"].number());
    EXPECT_EQ(std::stod(fields[6]), answer["upper"].number());
  }
  EXPECT_EQ(edge, 3);
  EXPECT_THAT(Refusal({"policy", "export", kInput, Path("throw.csv")}, kThrow),
              HasSubstr("exists"));
  EXPECT_THAT(Refusal({"policy", "export", kInput, Path("a.dot")}, kThrow), HasSubstr(".csv"));
}

TEST_F(SystemTest, AnAbstractionIsSoundAndReadsBackWithTheSameValues) {
  const testing::RunningDaemon daemon({"--job-priority", "normal"});
  const auto on_server = [&](Words words, const std::string& input = "") {
    words.insert(words.begin(), {"--server", daemon.address()});
    return Answer(words, input);
  };
  const std::string listed = ThrowWith("min: -1, max: 1", "values: [-1, 0.63]");
  for (const auto& [system, files] : {std::pair<std::string, Words>{kThrow, {"a.yaml"}},
                                      {listed, {"b.yaml", "c.tra", "d.drn"}}}) {
    const std::string model = on_server({"abstract", kInput}, system)["model"]["name"].text();
    const double robust = on_server({"solve", model})["value"].number();
    const double helped = on_server({"solve", model, "--optimistic"})["value"].number();
    EXPECT_THAT(kBestThrow - robust, ::testing::DoubleNear(0.01, 0.01));
    EXPECT_THAT(helped - kBestThrow, ::testing::DoubleNear(0.01, 0.01));
    for (const std::string& file : files) {
      Printed({"abstract", kInput, Path(file)}, system);
      EXPECT_NEAR(on_server({"solve", Path(file)})["value"].number(), robust, 1e-12) << file;
      EXPECT_NEAR(on_server({"solve", Path(file), "--optimistic"})["value"].number(), helped,
                  1e-12);
    }
  }
  EXPECT_THAT(Refusal({"abstract", kInput, Path("e.tra")}, kThrow), HasSubstr("only .yaml"));
  EXPECT_THAT(Refusal({"abstract", kInput}), HasSubstr("only a stochastic system"));
}

TEST_F(SystemTest, TheAbstractionOfACostEnclosesTheSystemsOwnBounds) {
  Printed({"abstract", Example("bearing.yaml"), Path("b.yaml"), "--cells", "heat=30", "--pieces",
           "load=8"});
  const Json system = Answer({"solve", Example("bearing.yaml")});
  EXPECT_GT(Answer({"solve", Path("b.yaml")})["value"].number(), system["upper"].number());
  EXPECT_LT(Answer({"solve", Path("b.yaml"), "--optimistic", "--gap", "0.001"})["value"].number(),
            system["lower"].number());
  EXPECT_TRUE(Answer({"query", Path("b.yaml"), "--state", "heat=0..0.05"})["control"].Has("load"));
}

TEST_F(SystemTest, TheTableFieldsThatAbstractionsUseAreChecked) {
  const auto refusal = [](const std::string& field) {
    return Refusal({"check", kInput},
                   "interval_mdp: {table: {choice_counts: [1, 1], successor_counts: [1, 1], "
                   "successors: [1, 1], action_names: [a], actions: [0, 0], " +
                       field + "}}");
  };
  EXPECT_THAT(refusal("state_names: [s, s]"), HasSubstr("state_names[1]"));
  EXPECT_THAT(refusal("optimistic_rewards: best"), HasSubstr("unknown reward structure"));
  EXPECT_THAT(refusal("action_controls: [{controls: [{name: u, min: 1, max: 0}]}]"),
              HasSubstr("action_controls[0].controls[0].max"));
  EXPECT_THAT(refusal("labels: {goal: }"), HasSubstr("labels.goal: has no value"));
}

TEST_F(SystemTest, AnExportLargerThanAMessageArrivesWhole) {
  const testing::RunningDaemon daemon({"--job-priority", "normal"});
  const Client client(daemon.address());
  const v1::StoredModel system = ValueOf(client.CreateModelFromFile(Example("parking.yaml")));
  v1::AbstractOptions options;
  options.mutable_cells()->insert({{"x", 20}, {"y", 20}});
  const v1::StoredModel model = ValueOf(client.Abstract(system.name(), options)).model();
  const v1::ExportModelResponse exported = ValueOf(client.ExportModel(model.name(), "p.tra"));
  const std::string& text = exported.files().files(0).content();
  EXPECT_GT(text.size(), 4 << 20);
  EXPECT_EQ(std::ranges::count(text, '\n'), 1 + model.outline().transition_count());
  EXPECT_EQ(exported.files().files().rbegin()->name(), "p.pctl");
}

TEST_F(SystemTest, TheSdkAsksAtAPoint) {
  const testing::RunningDaemon daemon({"--job-priority", "normal"});
  const Client client(daemon.address());
  const v1::StoredModel model = ValueOf(client.CreateModel(testing::FileRequest(kThrow)));
  EXPECT_EQ(model.outline().goal(), "reach");
  const std::string policy = ValueOf(client.Solve(model.name())).policy();
  v1::Query query;
  (*query.mutable_belief()->mutable_point()->mutable_variables())["x"] = -0.5;
  EXPECT_EQ(ValueOf(client.QueryPolicy(policy, query)).control().at("push"), 1);
  query.mutable_belief()->mutable_point()->clear_variables();
  EXPECT_THAT(client.QueryPolicy(policy, query), testing::IsRefused("belief.point.x: is missing"));
}

}  // namespace
}  // namespace fettle
