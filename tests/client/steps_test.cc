// The steps from records to a report, through the command line and the SDK, and the files that
// they write.

#include <fettle/client.h>

#include <filesystem>
#include <fstream>
#include <numbers>

#include "tests/support/command_line.h"
#include "tests/support/matchers.h"

namespace fettle::testing {
namespace {

using absl::StatusCode;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// The six rises have a mean of 0.1 and an sd of 0.05.
constexpr char kRecords[] =
    "Shaft;Age (days);Wear (mm)\n"
    "A;30;0,15\nA;60;0,20\nA;90;0,35\n"
    "B;30;0,05\nB;60;0,20\nB;90;0,25\n";
const double kLogLikelihood = -3 * (std::log(2 * std::numbers::pi * 0.05 * 0.05) + 1);

Words With(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

class Steps : public ::testing::Test {
 protected:
  std::string Write(const std::string& name, const std::string& content) const {
    std::ofstream(folder / name) << content;
    return folder / name;
  }

  std::string Read(const std::string& name) const {
    return ValueOf(ReadFile(folder / name)).content();
  }

  long FileCount() const {
    return std::distance(std::filesystem::directory_iterator(folder.path()), {});
  }

  const TemporaryFolder folder;
  const Words fit = {"fit",   "-",          "--unit", "shaft",   "--form",
                     "drift", "--gauge-sd", "0",      "--start", "0"};
};

TEST_F(Steps, AFitGivesItsLikelihoodAndSparesAModelThatWasEdited) {
  EXPECT_NEAR(Answer(fit, kRecords)["log_likelihood"].number(), kLogLikelihood, 1e-6);
  const Words to_file = With(fit, {"-o", folder / "shaft.yaml"});
  EXPECT_THAT(Printed(to_file, kRecords),
              AllOf(HasSubstr("6 readings of 2 units"), HasSubstr("--failure-cost")));
  const std::string model = Read("shaft.yaml");
  EXPECT_EQ(Printed(With(fit, {"-o", "-"}), kRecords), model);

  Write("shaft.yaml", "my costs");
  EXPECT_THAT(Refusal(to_file, kRecords), HasSubstr("--force"));
  Refusal(With(to_file, {"--force"}), "no table");
  EXPECT_EQ(Read("shaft.yaml"), "my costs");
  Printed(With(to_file, {"--force"}), kRecords);
  EXPECT_EQ(Read("shaft.yaml"), model);
  EXPECT_EQ(FileCount(), 1);
}

TEST_F(Steps, AForecastTakesLengthsOfTimeAndSaysWhatIsNotReached) {
  const Words idle = {"forecast", kInput, "--no-action"};
  const Json rows = Answer(With(idle, {"--for", "90d"}))["rows"];
  ASSERT_EQ(rows.size(), 4);
  EXPECT_NEAR(rows[3]["variables"]["wear"]["mean"]["mean"].number(), 0.4, 0.02);
  EXPECT_THAT(Printed(With(idle, {"--for", "2", "--set", "drift=-0.1", "--as-of", "2030-01-01"})),
              AllOf(HasSubstr("not reached"), HasSubstr("wear (mm)"), HasSubstr("2030-03-02")));
  EXPECT_THAT(Refusal(With(idle, {"--for", "3m"})), HasSubstr("min, h, d, w, mo"));
}

TEST_F(Steps, AComparisonMeasuresTheUsersRule) {
  const Json strategies = Answer({"compare", kInput, "--every", "60d", "--threshold", "0.7",
                                  "--inspection", "gauge", "--episodes", "200"})["strategies"];
  const Json own = strategies[strategies.size() - 1];
  EXPECT_EQ(own["kind"].text(), "KIND_OWN_RULE");
  EXPECT_EQ(own["rule"]["period"]["steps"].number(), 2);
}

TEST_F(Steps, TheCountersOfRulesPassFromFlagsThroughJson) {
  const std::string model =
      Write("ruled.yaml",
            WearModelWith("  discount: 0.8\n",
                          "  discount: 0.8\n"
                          "  rules: {inspect: {at_least_every: 4}, lead_time: {renew: 3}}\n"));
  const Words step = {"update", model, "--action", "run", "--json"};
  const std::string first =
      Printed(With(step, {"--steps-since-inspection", "1", "--ordered", "renew", "--due-in", "2"}));
  const Json belief = Json(Printed(With(step, {"--belief", "-"}), first))["belief"];
  EXPECT_EQ(belief["steps_since_inspection"].number(), 3);
  EXPECT_EQ(belief["ordered"].text(), "renew");
  EXPECT_EQ(belief["due_in"].number(), 0);
  EXPECT_EQ(Answer({"check", model})["outline"]["rules"].size(), 2);
  EXPECT_EQ(Answer({"check", model, "--without-rules"})["outline"]["rules"].size(), 0);
}

TEST_F(Steps, RecordsBecomeAssetsAPlanAndAReport) {
  const RunningDaemon daemon;
  const Words server = {"--server", daemon.address()};
  const std::string model = Write("shaft.yaml", kWearModel);
  const Words import = With(server, {"asset", "import", "-", "--unit", "shaft", "--policy", model,
                                     "--inspection", "gauge"});
  EXPECT_EQ(Answer(import, kRecords)["recorded_events"].number(), 6);
  EXPECT_EQ(Answer(With(server, {"forecast", "assets/A"}))["rows"][0]["at"]["step"].number(), 3);

  Process fleet("fettle", With(server, {"fleet", model, "-", "--refused", folder / "refused.csv"}),
                {.input = "asset,drift\nC,0.2\nD,fast\n"});
  EXPECT_EQ(fleet.Wait(), 2);
  EXPECT_THAT(fleet.Errors(), HasSubstr("stdin:3: D: "));
  EXPECT_THAT(Read("refused.csv"), HasSubstr("fast"));

  const Words plan = With(server, {"plan", "--budget", "5", "--csv"});
  EXPECT_EQ(Answer(With(plan, {folder / "plan.csv"}))["asset_count"].number(), 3);
  EXPECT_EQ(Printed(With(plan, {"-"})), Read("plan.csv"));

  const Words report =
      With(server, {"report", "--asset", "A", "--episodes", "100", "-o", folder / "a.html"});
  EXPECT_THAT(Printed(report), HasSubstr("forecast"));
  EXPECT_THAT(Read("a.html"), HasSubstr("</html>"));
  EXPECT_THAT(Refusal(report), HasSubstr("exists already"));
}

TEST_F(Steps, TheSdkTakesThemToo) {
  const RunningDaemon daemon;
  const Client client(daemon.address());
  const std::string long_table = std::string(2'500'000, '\n') + kRecords;
  const std::string name =
      ValueOf(client.UploadRecordsFromFile(Write("long.csv", long_table))).name();
  EXPECT_TRUE(ValueOf(client.DownloadRecords(name)).files().files(0).content() == long_table);
  EXPECT_TRUE(client.DeleteRecords(name).ok());
  EXPECT_THAT(client.GetRecords(name), FailsWith(StatusCode::kNotFound, ""));

  v1::FitTask task;
  task.set_records(ValueOf(client.UploadRecordsFromFile(Write("short.csv", kRecords))).name());
  task.mutable_columns()->set_unit("shaft");
  task.mutable_options()->set_form("drift");
  task.mutable_options()->set_gauge_sd(0);
  task.mutable_options()->set_start(0);
  EXPECT_NEAR(ValueOf(client.Fit(task)).log_likelihood(), kLogLikelihood, 1e-6);

  v1::ReportTask report;
  *report.mutable_fit() = task;
  const ReportPage page = ValueOf(client.Report(report));
  EXPECT_EQ(page.html.size(), page.result.file().size_bytes());
  EXPECT_EQ(ValueOf(client.ListRecords()).records_size(), 1);
}

TEST_F(Steps, FilesAreWrittenWholeOrNotAtAll) {
  v1::FileSet files;
  for (const char* name : {"robot.tra", "robot.lab"}) {
    v1::File& file = *files.add_files();
    file.set_name(name);
    file.set_content("new");
  }
  const auto replace = [&] { return WriteModelFiles(files, folder.path(), /*replace=*/true); };
  std::filesystem::create_symlink(Write("kept", "old"), folder / "robot.tra");
  std::filesystem::create_directory(folder / "robot.lab");
  EXPECT_THAT(replace(), FailsWith(StatusCode::kInvalidArgument, "robot.lab"));
  EXPECT_EQ(FileCount(), 3);

  std::filesystem::rename(folder / "robot.lab", folder / "robot.srew");
  EXPECT_THAT(replace(), FailsWith(StatusCode::kAlreadyExists, "robot.srew would be read"));
  EXPECT_EQ(Read("kept"), "old");

  std::filesystem::remove(folder / "robot.srew");
  EXPECT_TRUE(replace().ok());
  EXPECT_EQ(Read("kept"), "new");
}

TEST(Completion, FollowsTheCommands) {
  EXPECT_THAT(Printed({"complete", "--server", "job", "asset", "imp"}), StartsWith("import\t"));
  EXPECT_THAT(Printed({"complete", "fit", "a.csv", "--gau"}), StartsWith("--gauge-sd\t"));
  EXPECT_EQ(Printed({"complete", "fit", "--form", "pow"}), "power-law\t\n");
  EXPECT_EQ(Printed({"complete", "solve", ""}), "");
}

}  // namespace
}  // namespace fettle::testing
