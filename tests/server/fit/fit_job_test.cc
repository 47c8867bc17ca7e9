#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>

#include "core/base/random.h"
#include "core/base/tally.h"
#include "tests/core/fit/simulated.h"
#include "tests/support/command_line.h"

namespace fettle::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

const Words kCosts = {"--inspection-cost", "0.02", "--renewal-cost", "1", "--failure-cost", "9"};

Words Joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// `join` gives the time at which each unit was new, and `names` those of ratings.
Words Rows(const fit::Lives& lives, double (*join)(int) = nullptr, const Words& names = {}) {
  Words rows;
  for (const fit::Life& life : lives.all()) {
    for (const fit::Reading& reading : lives.of(life)) {
      rows.push_back(fmt::format("u{},{},{}", life.unit, reading.age + (join ? join(life.unit) : 0),
                                 names.empty() ? fmt::format("{}", reading.value)
                                               : names[static_cast<int>(reading.value)]));
    }
  }
  return rows;
}

Words RatingRows(const Words& names) {
  return Rows(Simulate(fit::RatingStudy{fit::Ladder(4, 0.2, 0.08), 80, 10}, 1), nullptr, names);
}

std::map<std::string, double> Written(const Json& fit) {
  std::map<std::string, double> written;
  for (int i = 0; i < fit["estimates"].size(); ++i) {
    written[fit["estimates"][i]["name"].text()] = fit["estimates"][i]["written"].number();
  }
  return written;
}

class FitJob : public ::testing::Test {
 protected:
  Words Command(const Words& rows, const Words& flags,
                const std::string& header = "unit,time,value") {
    std::ofstream(records_) << fmt::format("{}\n{}\n", header, fmt::join(rows, "\n"));
    return Joined({"fit", records_, "--force", "-o", model_}, flags);
  }

  void ExpectSolved(const Words& flags = {}) {
    const Json solved = Answer(Joined({"solve", model_}, flags));
    EXPECT_FALSE(solved["value_checked"].is_false());
    EXPECT_EQ(solved["stop_reason"].text(), "STOP_REASON_CONVERGED");
    EXPECT_EQ(solved["warnings"].size(), 0);
  }

  TemporaryFolder folder_;
  std::string records_ = folder_ / "records.csv";
  std::string model_ = folder_ / "model.yaml";
};

TEST_F(FitJob, TakesDatedRecordsWithRenewalsToAModelThatSolves) {
  const Json fit = Answer(Joined({"fit", Example("simulated-spools.csv"), "--unit", "Spool",
                                  "--value", "Wall", "--limit", "5", "-o", model_},
                                 kCosts));
  EXPECT_EQ(fit["form"].text(), "random-rate");
  EXPECT_EQ(fit["unit_count"].number(), 30);
  EXPECT_EQ(fit["life_count"].number(), 34);
  EXPECT_NEAR(Written(fit)["rate"], -0.2, 0.03);
  EXPECT_NEAR(Written(fit)["start"], 9.5, 0.05);
  EXPECT_THAT(fit["model_file"].text(),
              ::testing::AllOf(HasSubstr("step_length: 1y"), HasSubstr("wall < limit"),
                               HasSubstr("\"mm/year\"")));
  EXPECT_THAT(fit["model"]["name"].text(), HasSubstr("models/simulated-spools-"));
  EXPECT_EQ(fit["plot"]["observed"].size(), 34);
  ExpectSolved();
}

TEST_F(FitJob, WritesModelsIntoWhichTheSameRecordsImport) {
  const RunningDaemon daemon({"--job-priority", "normal"});
  const auto expect_imported = [&](const Words& rows, const std::string& prefix,
                                   const Words& flags) {
    Words renamed;
    for (const std::string& row : rows) renamed.push_back(prefix + row);
    Answer(Command(renamed, Joined(flags, kCosts)));
    const Words on_daemon = {"--server", daemon.address(), "asset"};
    EXPECT_THAT(Printed(Joined(on_daemon, {"import", records_, "--policy", model_})),
                Not(HasSubstr("Surprises")));
    return Answer(Joined(on_daemon, {"show", prefix + "u3"}));
  };
  const fit::Lives lives = Simulate(fit::RandomRateStudy(), 10);
  const Json worn =
      expect_imported(Rows(lives, [](int unit) { return 500.0 + unit; }), "a", {"--limit", "3"});
  EXPECT_NEAR(worn["mean"]["value"].number(), lives.of(lives.all()[3]).back().value, 0.3);
  EXPECT_TRUE(expect_imported(RatingRows({"9", "8", "7", "6"}), "b", {})["chances"].Has("6"));
}

TEST_F(FitJob, CountsAgesFromTheInstallation) {
  Random random(11);
  Words dated;
  Words numbered;
  for (int unit = 0; unit < 20; ++unit) {
    const int installed = 2000 + unit % 14;
    const double rate = 0.2 + 0.02 * random.Normal();
    for (int year = 2016; year < 2026; year += 2) {
      const double wall = 10 - rate * (year - installed) + 0.05 * random.Normal();
      dated.push_back(fmt::format("u{},{}-06-01,{}-06-01,{:.2f}", unit, installed, year, wall));
      numbered.push_back(
          fmt::format("u{},{},{},{:.2f}", unit, installed - 2000, year - 2000, wall));
    }
  }
  const std::string header = "Tag,Installed,Date,Wall (mm)";
  EXPECT_NEAR(Written(Answer(Command(dated, {}, header)))["start"], 10, 0.1);
  EXPECT_NEAR(Written(Answer(Command(numbered, {}, "Tag,Start time,Time,Wall (mm)")))["start"], 10,
              0.1);
  const std::string no_births = "Tag,Remark,Date,Wall (mm)";
  for (const Words& flags : {Words{"--limit", "4"}, Words{}}) {
    EXPECT_THAT(Refusal(Command(dated, flags, no_births)), HasSubstr("give --clock age"));
  }
  EXPECT_GT(Written(Answer(Command(dated, {"--clock", "age"}, no_births)))["start_sd"], 0.5);
  EXPECT_NEAR(Written(Answer(Command(dated, {"--start", "10"}, no_births)))["rate"], -0.2, 0.02);
  EXPECT_THAT(Refusal(Command(Joined(dated, {"late,2020-06-01,2018-06-01,9"}), {}, header)),
              ::testing::AllOf(HasSubstr("records.csv:102"), HasSubstr("before the unit's")));
}

TEST_F(FitJob, WritesPowerLawsThatRefuseReadingsInAnotherUnit) {
  const RunningDaemon daemon({"--job-priority", "normal"});
  const std::string later = folder_ / "later.csv";
  const auto import = [&](const std::string& unit) {
    std::ofstream(later) << fmt::format("unit,time,Crack ({})\na,0,1\na,1,1.03\n", unit);
    return Words{"--server", daemon.address(), "asset", "import", later, "--policy", model_};
  };
  for (const char* header : {"unit,time,Crack (mm)", "unit,time,crack_mm"}) {
    Answer(Command(Rows(Simulate(fit::PowerLawStudy(), 4)),
                   Joined({"--form", "power-law", "--limit", "1.8"}, kCosts), header));
    EXPECT_THAT(Refusal(import("in")), HasSubstr("are in in, and 'inspect' reads in mm"));
  }
  EXPECT_THAT(Printed(import("mm")), Not(HasSubstr("Surprises")));
}

TEST_F(FitJob, WritesAFormThatDoesNotSuitOnlyIfAskedAndSaysSo) {
  Random random(12);
  Words rows;
  for (int i = 0; i < 20 * 11; ++i) {
    const int age = i % 11;
    rows.push_back(
        fmt::format("u{},{},{}", i / 11, age, 0.03 * (age * age + random.Normal()) - 0.1));
  }
  EXPECT_THAT(Refusal(Command(rows, {})), HasSubstr("no form of wear suits"));
  const Json fit = Answer(Command(rows, {"--form", "drift"}));
  EXPECT_THAT(fit["warnings"][0].text(), HasSubstr("Do not rely"));
  EXPECT_THAT(fit["model_file"].text(), HasSubstr("# Do not rely"));
}

TEST_F(FitJob, LeavesBlankWhatWasNotGiven) {
  const Json fit = Answer(Command(Rows(Simulate(fit::DriftStudy(), 1)), {"--renewal-cost", "1"}));
  EXPECT_FALSE(fit.Has("model"));
  EXPECT_EQ(fit["blanks"].size(), 3);
  EXPECT_THAT(Refusal({"solve", model_}),
              ::testing::AllOf(HasSubstr("fill in"), HasSubstr("limit"), HasSubstr("failure_cost"),
                               HasSubstr("inspection_cost")));
  ExpectSolved({"--set", "limit=9", "--set", "failure_cost=9", "--set", "inspection_cost=0.02"});
}

// With renewals too dear, the model's cost counts the steps spent past the limit.
TEST_F(FitJob, WritesModelsThatHaveTheFittedDistribution) {
  constexpr int kSteps = 24;
  constexpr double kStep = 0.5;
  for (const auto& [study, form, limit] : {std::tuple{fit::DriftStudy(), "drift", 6.0},
                                           {fit::RandomRateStudy(), "random-rate", 6.5},
                                           {fit::PowerLawStudy(), "power-law", 1.5}}) {
    std::map<std::string, double> wear = Written(Answer(Command(
        Rows(Simulate(study, 2)),
        {"--form", form, "--limit", std::to_string(limit), "--step", "0.5", "--hidden-failure",
         "--failure-cost", "1", "--renewal-cost", "100", "--inspection-cost", "100"})));
    Random random(3);
    Tally expected;
    for (int unit = 0; unit < 4'000; ++unit) {
      double value = wear["start"] + wear["start_sd"] * random.Normal();
      const double rate = wear["rate"] + wear["rate_sd"] * random.Normal();
      const double diffusion = wear["diffusion"];
      const double exponent = wear["exponent"];  // The reference is 1.
      int failed = 0;
      for (int step = 0; step < kSteps && std::isfinite(value); ++step) {
        failed += (value - limit) * study.truth.rate > 0 ? 1 : 0;
        const double change = rate * kStep + diffusion * std::sqrt(kStep) * random.Normal();
        value += change * std::pow(value + change * std::pow(value, exponent) / 2, exponent);
      }
      expected.Add(failed);
    }
    const Json run = Answer({"simulate", model_, "--horizon", std::to_string(kSteps), "--discount",
                             "1", "--episodes", "4000", "--gap", "0.1"});
    EXPECT_GT(expected.mean(), 1);
    EXPECT_NEAR(run["mean"].number(), expected.mean(),
                4 * std::hypot(expected.standard_error(), run["standard_error"].number()))
        << form;
  }
}

TEST_F(FitJob, ReadsAPowerLawOnTheMeasuredScale) {
  const double power = 1 - Written(Answer(Command(Rows(Simulate(fit::PowerLawStudy(), 4)),
                                                  Joined({"--limit", "1.8"}, kCosts))))["exponent"];
  const Json updated = Answer({"update", model_, "--belief", "wear=0.25:0.06,rate=0.03:0.005",
                               "--action", "run", "--inspection", "inspect", "--reading", "1.4"});
  EXPECT_NEAR(updated["mean"]["wear"].number(), (std::pow(1.4, power) - 1) / power, 0.002);
  ExpectSolved();
}

TEST_F(FitJob, GivesOneResultInAnyOrderOfRowsAndOnAnyClock) {
  const fit::Lives lives = Simulate(fit::RandomRateStudy(), 5);
  Words rows = Rows(lives);
  const Json plain = Answer(Command(rows, {}));
  std::ranges::shuffle(rows, Random(6));
  EXPECT_EQ(Answer(Command(rows, {}))["model_file"].text(), plain["model_file"].text());
  for (const auto join : {+[](int) { return 40'000.0; }, +[](int unit) { return 2.0 * unit; }}) {
    const Json moved = Answer(Command(Rows(lives, join), {}));
    EXPECT_NEAR(moved["log_likelihood"].number(), plain["log_likelihood"].number(), 1e-5);
    EXPECT_THAT(moved["model_file"].text(), HasSubstr("calendar_clock: 1"));
  }
  EXPECT_THAT(plain["model_file"].text(), Not(HasSubstr("calendar_clock")));
}

TEST_F(FitJob, GivesAStepItsLengthWhereTimesHaveAUnit) {
  const Words rows = Rows(Simulate(fit::DriftStudy(), 7));
  const Json fit = Answer(Command(rows, {"--step", "6mo"}, "unit,Age (years),value"));
  EXPECT_EQ(fit["step"].number(), 0.5);
  EXPECT_THAT(fit["model_file"].text(), HasSubstr("step_length: 0.5y"));
  EXPECT_THAT(
      Answer(Command(rows, {"--step", "0.25", "--time-unit", "1000h"}))["model_file"].text(),
      HasSubstr("step_length: 250h"));
  EXPECT_THAT(Refusal(Command(rows, {"--step", "6mo"})), HasSubstr("the times have no unit"));
}

TEST_F(FitJob, KeepsUsersTextAsText) {
  const std::string odd = "a\"\\ #: {*x}\u2028\u0085\nhorizon: 1";
  const Json wear = Answer(Command(Rows(Simulate(fit::RandomRateStudy(), 8)),
                                   Joined({"--limit", "6", "--name", odd, "--value-unit", odd,
                                           "--time-unit", odd, "--value", "exp"},
                                          kCosts),
                                   "unit,time,exp"));
  EXPECT_EQ(wear["model"]["outline"]["variables"][0]["unit"].text(), odd);
  EXPECT_EQ(wear["model"]["outline"]["variables"][0]["name"].text(), "condition");
  EXPECT_FALSE(wear["model"]["outline"].Has("horizon"));

  const Words names = {"*new", "a: {b} # c", "<<", "true"};
  const Json rated = Answer(Command(RatingRows(names), kCosts));
  for (int i = 0; i < 4; ++i) EXPECT_EQ(rated["model"]["outline"]["ratings"][i].text(), names[i]);
}

TEST_F(FitJob, FitsRatingsAsWordsOrAsFallingNumbersAlike) {
  const Json words = Answer(Command(RatingRows({"Good", "Fair", "Poor", "Bad"}), kCosts));
  EXPECT_EQ(words["model"]["kind"].text(), "discrete_pomdp");
  EXPECT_THAT(words["model_file"].text(), HasSubstr("when: [\"Bad\"]"));
  ExpectSolved();
  const Json numbers =
      Answer(Command(RatingRows({"9", "8", "7", "6"}), Joined({"--limit", "7"}, kCosts)));
  EXPECT_EQ(numbers["log_likelihood"].number(), words["log_likelihood"].number());
  EXPECT_THAT(numbers["model_file"].text(), HasSubstr("when: [\"7\", \"6\"]"));

  const Json observed = words["plot"]["observed"][1]["values"];
  for (int i = 0; i < observed.size(); ++i) {
    EXPECT_NEAR(words["plot"]["fitted"][1]["values"][i].number(), observed[i].number(), 0.15);
  }
}

TEST_F(FitJob, RefusesRatingsThatComeBackToNewUnmarked) {
  const Words names = {"Good", "Fair", "Poor"};
  Words rows;
  for (int unit = 0; unit < 40; ++unit) {
    for (int year = 0; year < 20; ++year) {
      rows.push_back(fmt::format("u{},{},{}", unit, year, names[year / (1 + unit % 3) % 3]));
    }
  }
  EXPECT_THAT(Refusal(Command(rows, {})), HasSubstr("repairs were missing"));
  EXPECT_GT(Answer(Command(rows, {"--form", "ratings"}))["warnings"].size(), 0);
}

TEST_F(FitJob, OrdersPlainWordsThatTheRecordsCannot) {
  const Json fit = Answer(Command({"a,0,Good", "a,1,Fair", "b,0,Good", "b,1,Poor"}, {}));
  EXPECT_THAT(fit["summary"].text(), HasSubstr("Good, Fair, Poor"));
}

TEST_F(FitJob, WritesAModelOfReadingsWithNoNoise) {
  Answer(Command({"a,0,0", "a,1,2", "a,2,4", "b,0,0", "b,1,2", "b,3,6"},
                 Joined({"--limit", "9"}, kCosts)));
  EXPECT_NEAR(Answer({"update", model_, "--action", "run"})["sd"]["value"].number(), 0, 1e-4);
}

TEST_F(FitJob, BoundsAnIntervalMdpByTheIntervals) {
  const Json fit =
      Answer(Command(RatingRows({"A", "B", "C", "D"}),
                     Joined({"--form", "interval-ratings", "--ratings", "a,b,c,d"}, kCosts)));
  const Json stay = fit["estimates"][0];
  EXPECT_THAT(fit["model_file"].text(),
              HasSubstr(fmt::format("to: {{\"a\": [{:.7g}, {:.7g}]", stay["lower"].number(),
                                    stay["upper"].number())));
  ExpectSolved();
}

TEST_F(FitJob, RefusesWithTheCause) {
  const Words rated = RatingRows({"A", "B", "C", "D"});
  EXPECT_THAT(Refusal(Command(rated, {"--ratings", "A,B,C"})), HasSubstr("unknown rating 'D'"));
  EXPECT_THAT(Refusal(Command(rated, {"--form", "gamma"})), HasSubstr("unknown form 'gamma'"));
  EXPECT_THAT(Refusal(Command(Joined(rated, {"other,0,E"}), {})), HasSubstr("give these in order"));
  EXPECT_THAT(Refusal(Command(rated, {"--discount", "1"})), HasSubstr("discount"));

  Words rows = Rows(Simulate(fit::DriftStudy(), 9));
  rows.insert(rows.begin(), {"u0,20,1.1", "u0,21,1.4"});
  EXPECT_THAT(Refusal(Command(rows, {})), HasSubstr("records.csv:2: the value goes back to 1.1"));
  EXPECT_GT(Answer(Command(rows, {"--renewal", "none"}))["warnings"].size(), 0);
}

}  // namespace
}  // namespace fettle::testing
