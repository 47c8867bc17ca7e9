// `fettle` as a user or a script sees it.

#include "tests/support/command_line.h"

#include <gmock/gmock.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "tests/support/models.h"
#include "tests/support/process.h"

namespace fettle {
namespace {

using testing::Answer;
using testing::AwaitCondition;
using testing::Example;
using ::testing::HasSubstr;
using testing::Json;
using testing::kInput;
using testing::kWearModel;
using ::testing::Not;
using testing::Printed;
using testing::Process;
using testing::Refusal;
using testing::Words;

// A simulation on a private daemon, which has got as far as drawing its progress.
class EndlessRun : public Process {
 public:
  EndlessRun()
      : Process(
            "fettle",
            {"simulate", kInput, "--json", "--episodes", std::to_string(testing::kEndlessEpisodes)},
            {.input = kWearModel, .errors_to_terminal = true}) {
    AwaitCondition([&] { return Errors().find("simulating") != std::string::npos; });
  }
};

TEST(CommandLine, SolveAndSimulateAgreeAndPrintTheKeysThatScriptsRead) {
  const Json solved = Answer({"solve", kInput});
  EXPECT_EQ(solved["stop_reason"].text(), "STOP_REASON_CONVERGED");
  EXPECT_THAT(solved["policy"].text(), HasSubstr("/policies/"));
  EXPECT_GT(solved["seconds"].number(), 0);
  EXPECT_FALSE(solved.Has("lower"));
  const Json simulated = Answer({"simulate", kInput, "--episodes", "5000"});
  EXPECT_EQ(simulated["episodes"].number(), 5000);
  EXPECT_NEAR(simulated["mean"].number(), solved["value"].number(),
              0.015 * solved["value"].number() + 4 * simulated["standard_error"].number());
}

TEST(CommandLine, AValueThatALimitLeftUncheckedSaysSo) {
  Process fettle("fettle", {"solve", Example("laser.yaml"), "--time-limit", "0.000001"});
  EXPECT_EQ(fettle.Wait(), 0);
  EXPECT_THAT(fettle.Output(), HasSubstr("UNCHECKED"));
  EXPECT_THAT(fettle.Output(), HasSubstr("time limit"));
  EXPECT_THAT(fettle.Errors(), HasSubstr("warning: "));
}

TEST(CommandLine, UpdatePrintsMomentsAndZeros) {
  const Json updated = Answer({"update", kInput, "--belief", "wear=0:0", "--set", "drift=0.3",
                               "--action", "run", "--inspection", "gauge", "--reading", "-0.1"});
  EXPECT_NEAR(updated["mean"]["wear"].number(), 0.1, 1e-12);
  EXPECT_NEAR(updated["sd"]["wear"].number(), std::sqrt(0.005), 1e-12);
  EXPECT_TRUE(updated["surprise"].is_false());
}

TEST(CommandLine, ALeadingZeroDoesNotMeanOctal) {
  EXPECT_EQ(
      Answer({"update", kInput, "--step", "010", "--action", "run"})["belief"]["step"].number(),
      11);
}

TEST(CommandLine, AGradeMayBeNamedLikeANumber) {
  const auto mean_after = [](const std::string& grade) {
    return Answer({"update", kInput, "--action", "run", "--inspection", "look", "--reading",
                   grade})["mean"]["wear"]
        .number();
  };
  EXPECT_LT(mean_after("1"), 0.2);
  EXPECT_GT(mean_after("2"), 0.3);
}

TEST(CommandLine, AnUpdatesAnswerCarriesItsCorrelationsIntoTheNext) {
  const std::string pipe = Example("pipe.yaml");
  const std::string first = Printed({"update", pipe, "--action", "wait", "--json"});
  const Json second = Answer({"update", pipe, "--belief", "-", "--action", "wait"}, first);
  // Two steps add 1.95 times the first rate, the rate's noise once and the loss's twice.
  const double variance = 0.03 * 0.03 * 3 + std::pow(1.95 * 0.02, 2) + 0.006 * 0.006;
  EXPECT_NEAR(second["sd"]["loss"].number(), std::sqrt(variance), 1e-12);
  EXPECT_EQ(second["belief"]["step"].number(), 2);
}

TEST(CommandLine, AnAnnouncedFailureForcesItsAction) {
  const Json answer = Answer({"query", Example("laser.yaml"), "--time-limit", "0.05", "--belief",
                              "increase=9:0.5,rate=2:0.1", "--action", "run", "--failed"});
  EXPECT_EQ(answer["action"].text(), "replace");
  EXPECT_GT(answer["update"]["mean"]["increase"].number(), 10);
}

TEST(CommandLine, BadInputExitsWith2AndNamesTheCause) {
  EXPECT_THAT(Refusal({"check", kInput, "--json"}, testing::WearModelWith("+ drift", "+ drfit")),
              ::testing::ContainsRegex("stdin, line 14: .*mean: .*did you mean 'drift'"));
  EXPECT_THAT(Refusal({"solve", Example("missing.yaml")}), HasSubstr("No such file"));
  EXPECT_THAT(Refusal({"solve", Example("")}), HasSubstr("Is a directory"));
  EXPECT_THAT(Refusal({"solve", kInput, "--time-limit", "0"}), HasSubstr("time_limit"));
  EXPECT_THAT(Refusal({"solve", kInput, "--seed", "-1"}), HasSubstr("--seed"));
  EXPECT_THAT(Refusal({"solve", kInput, "--set", "drift"}), HasSubstr("NAME=X"));
  EXPECT_THAT(Refusal({"query", kInput, "--belief", "wear=1"}), HasSubstr("MEAN:SD"));
  EXPECT_THAT(Refusal({"query", kInput, "--horizon", "1", "--step", "1"}), HasSubstr("horizon"));
  EXPECT_THAT(Refusal({"query", kInput, "--belief", "-"}, R"({"value": 1})"), HasSubstr("value"));
  EXPECT_THAT(Refusal({"model", "list"}), HasSubstr("--server"));
  EXPECT_THAT(Refusal({}), HasSubstr("Examples:"));
}

TEST(CommandLine, AModelsTextCannotDriveTheTerminal) {
  const std::string hostile = R"("\e[2J\u009b")";
  EXPECT_THAT(Printed({"check", kInput}, testing::WearModelWith("mm", hostile)),
              HasSubstr(R"(\x1b[2J\x9b)"));
  EXPECT_THAT(Refusal({"check", kInput}, hostile + ": 1"), Not(HasSubstr("\x1b")));
}

TEST(CommandLine, ResourcesOnAServerOutliveTheCommand) {
  const testing::RunningDaemon daemon({"--job-priority", "normal"});
  const auto on_server = [&](Words words) {
    words.insert(words.begin(), {"--server", daemon.address()});
    return words;
  };
  const std::string model = Answer(on_server({"model", "create", kInput}))["name"].text();
  const std::string job = Answer(on_server({"solve", model, "--detach"}))["name"].text();
  const std::string policy =
      Answer(on_server({"job", "watch", job}))["result"]["solve"]["policy"].text();
  EXPECT_EQ(Answer(on_server({"query", policy, "--belief", "wear=1.2:0"}))["action"].text(),
            "renew");
  EXPECT_THAT(Refusal(on_server({"query", policy, "--gap", "0.1"})), HasSubstr("already solved"));

  for (const auto& [kind, name] : {std::pair("job", job), {"policy", policy}, {"model", model}}) {
    EXPECT_THAT(Printed(on_server({kind, "list"})), HasSubstr(name));
    EXPECT_THAT(Printed(on_server({kind, "show", name})), HasSubstr(name));
    Printed(on_server({kind, "delete", name}));
    EXPECT_THAT(Refusal(on_server({kind, "show", name})), HasSubstr("there is no"));
  }
  EXPECT_EQ(Answer(on_server({"model", "list"}))["models"].size(), 0);
}

TEST(CommandLine, ADaemonThatHasGoneExitsWith1) {
  testing::RunningDaemon daemon;
  daemon.Signal(SIGTERM);
  daemon.Wait();
  Process fettle("fettle", {"job", "list", "--server", daemon.address()});
  EXPECT_EQ(fettle.Wait(), 1);
  EXPECT_THAT(fettle.Errors(), HasSubstr("no answer from " + daemon.address()));
}

TEST(CommandLine, CtrlCCancelsTheJobAndPrintsItsResultSoFar) {
  EndlessRun fettle;
  fettle.Signal(SIGINT);
  EXPECT_EQ(fettle.Wait(), 1);
  EXPECT_EQ(Json(fettle.Output())["stop_reason"].text(), "STOP_REASON_CANCELLED");
}

TEST(CommandLine, ThePrivateDaemonDiesWithAParentThatIsKilled) {
  // The orphan then becomes a child of this test, which can wait for it.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  EndlessRun fettle;
  fettle.Signal(SIGKILL);
  fettle.Wait();
  int status = 0;
  AwaitCondition([&] { return waitpid(-1, &status, WNOHANG) > 0; });
  EXPECT_EQ(WTERMSIG(status), SIGKILL);
}

TEST(CommandLine, AnIntervalMdpIsSolvedQueriedAndSimulated) {
  const std::string valve = Example("valve.yaml");
  const double optimum = 0.18 * 16 / (0.28 - 0.18 * 0.9);
  const Json solved = Answer({"solve", valve});
  EXPECT_LE(solved["lower"].number(), optimum);
  EXPECT_GE(solved["value"].number(), optimum);
  EXPECT_NEAR(solved["upper"].number(), solved["lower"].number(), 1e-6 * optimum);
  EXPECT_NEAR(Answer({"solve", valve, "--optimistic"})["value"].number(),
              0.09 * 16 / (0.19 - 0.09 * 0.9), 1e-4);

  EXPECT_EQ(Answer({"query", valve, "--state", "stuck"})["action"].text(), "overhaul");
  const Json last = Answer({"query", valve, "--state", "stuck", "--horizon", "9", "--step", "8"});
  EXPECT_NEAR(last["value"].number(), 16, 1e-9);
  EXPECT_NEAR(Answer({"query", valve, "--distribution"})["distribution"]["stuck"].number(), 0.2,
              1e-12);
  EXPECT_THAT(Refusal({"query", valve, "--state", "stack"}), HasSubstr("did you mean 'stuck'?"));
  EXPECT_THAT(Refusal({"query", valve, "--horizon", "9", "--step", "9"}),
              HasSubstr("below the horizon"));

  const Json worst = Answer({"simulate", valve});
  EXPECT_NEAR(worst["mean"].number(), optimum, 4 * worst["standard_error"].number());
  EXPECT_LT(Answer({"simulate", valve, "--random-nature"})["mean"].number(), 0.9 * optimum);
}

TEST(CommandLine, AnInfiniteTotalIsValidJson) {
  EXPECT_EQ(Answer({"solve", Example("valve.yaml"), "--discount", "1"})["value"].text(),
            "Infinity");
}

TEST(CommandLine, AQueryGivesTheControlAndASolveItsCase) {
  // The chance is greatest at an effort of 0.6, whether it is written as text or as coefficients.
  for (const std::string model : {R"(
  states:
    - {name: start, to: {won: [1.2 * effort - effort^2, 1], start: [0, 1]}}
    - {name: won, reward: 1, to: {won: [1]}})",
                                  R"(
  table:
    choice_counts: [1, 1]
    successor_counts: [2, 1]
    successors: [1, 0, 1]
    degree: 2
    coefficients: [0, 1.2, -1, 1, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0]
    rewards: [{states: [0, 1]}])"}) {
    const std::string file =
        "interval_mdp:\n  horizon: 1\n  controls: [{name: effort, min: 0, max: 1}]" + model;
    const Json solved = Answer({"solve", kInput}, file);
    EXPECT_NEAR(solved["value"].number(), 0.36, 1e-6);
    EXPECT_EQ(solved["control_case"].text(), "concave");
    EXPECT_NEAR(Answer({"query", kInput}, file)["control"]["effort"].number(), 0.6, 1e-3);
  }
}

TEST(CommandLine, AnExportIsReadBackWithItsSiblingsAndReplacesNothingUnasked) {
  const std::filesystem::path folder =
      ::testing::TempDir() + "fettle-export-" + std::to_string(getpid());
  std::filesystem::create_directory(folder);
  const std::string file = folder / "valve.tra";
  Printed({"export", Example("valve.yaml"), file});
  EXPECT_THAT(Refusal({"export", Example("valve.yaml"), file}), HasSubstr("exists already"));
  const double cost = Answer({"solve", Example("valve.yaml")})["value"].number();
  EXPECT_NEAR(Answer({"solve", file, "--discount", "0.9", "--property", "Rminmax=? [ C ]"})["value"]
                  .number(),
              cost, 1e-4);
  const std::string second_hand = folder / "copy.drn";
  Printed({"export", Example("valve.yaml"), second_hand});
  for (const std::string& copy : {file, second_hand}) {
    EXPECT_NEAR(Answer({"solve", copy, "--discount", "0.9"})["value"].number(), cost, 1e-4);
  }
  std::ofstream(folder / "valve.pctl") << R"(Pminmax=? [ F<=2 "stuck" ])";
  EXPECT_NEAR(Answer({"solve", file})["value"].number(), 1 - 0.8 * 0.8, 1e-12);
  std::filesystem::remove_all(folder);
}

TEST(CommandLine, FlagsForIntervalMdpsAreRefusedForOtherKinds) {
  EXPECT_THAT(Refusal({"solve", kInput, "--optimistic"}), HasSubstr("only an interval MDP"));
  EXPECT_THAT(Refusal({"query", kInput, "--state", "new"}), HasSubstr("a mean and an sd"));
}

TEST(CommandLine, AQueryAfterAFailureGivesTheForcedAction) {
  const Json answer =
      Answer({"query", Example("laser.yaml"), "--belief", "increase=2:0.1,rate=2:0.1", "--failed"});
  EXPECT_EQ(answer["action"].text(), "replace");
}

}  // namespace
}  // namespace fettle
