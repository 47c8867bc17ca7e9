#include "tests/support/command_line.h"

#include <fstream>

#include "tests/server/assets/plant.h"

namespace fettle::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class AssetCommands : public ::testing::Test, public Plant {
 protected:
  Words Asset(Words words) const {
    words.insert(words.begin(), {"--server", daemon.address(), "asset"});
    return words;
  }

  const std::string policy = Solve();
};

TEST_F(AssetCommands, KeepTheContract) {
  Printed(Asset({"create", "P-1", "--policy", policy, "--label", "site=a,b=c"}));
  const Words record = Asset({"record", "P-1", "--event-id", "e1", "--step", "1", "--action", "run",
                              "--inspection", "gauge", "--reading", "-0.1"});
  EXPECT_EQ(Answer(record)["recommendation"]["policy"].text(), policy);
  EXPECT_THAT(Printed(record), HasSubstr("nothing has changed"));
  const Json shown = Answer(Asset({"show", "P-1"}));
  EXPECT_EQ(shown["event_count"].number(), 1);
  EXPECT_NEAR(shown["mean"]["wear"].number(), 0, 1e-12);
  EXPECT_NEAR(shown["sd"]["wear"].number(), std::sqrt(0.02 / 3), 1e-12);

  const Json corrected = Answer(Asset(
      {"record",       "P-1",   "--event-id",   "e2",      "--step", "1", "--corrects", "e1",
       "--inspection", "gauge", "--reading",    "0.2",     "--sd",   "-", "--reading",  "0.42",
       "--sd",         "0.05",  "--annotation", "order=17"}));
  EXPECT_NEAR(corrected["mean"]["wear"].number(), (0.2 * 150 + 0.42 * 400) / 550, 1e-12);
  Printed(Asset({"record", "P-1", "--event-id", "e3", "--step", "1", "--retracts", "e2"}));
  EXPECT_THAT(Printed(Asset({"history", "assets/P-1"})),
              AllOf(HasSubstr("step 1: run, gauge -0.1"), HasSubstr("amended by 'e2'"),
                    HasSubstr("order=17"), HasSubstr("from anonymous"), HasSubstr(policy)));
  EXPECT_THAT(Printed(Asset({"list", "--label", "site=a,b=c"})), HasSubstr("assets/P-1"));

  const std::string inches = Solve(WearModelWith("unit: mm", "unit: in"));
  EXPECT_THAT(Refusal(Asset({"move", "P-1", "--policy", inches})), HasSubstr("units differ"));
  EXPECT_THAT(Printed(Asset({"move", "--label", "site=a,b=c", "--policy", Solve()})),
              HasSubstr("moved: 1"));
  EXPECT_THAT(Refusal(Asset({"record", "P-1", "--event-id", "e1", "--step", "2"})),
              HasSubstr("other content"));
  EXPECT_THAT(Refusal(Asset({"show", "Pumpe-\xFC"})), HasSubstr("not UTF-8"));
  Printed(Asset({"delete", "P-1"}));
  EXPECT_THAT(Refusal(Asset({"show", "P-1"})), HasSubstr("no asset"));
}

TEST_F(AssetCommands, TakeTimesOnlyWithTheirZones) {
  Printed(Asset({"create", "a", "--policy", policy, "--start-time", "2020-01-01"}));
  const auto at = [&](const std::string& time) {
    return Asset({"record", "a", "--event-id", "e", "--time", time});
  };
  for (const char* time :
       {"2020-03-01T01:30:00+02:00", "2020-02-29 23:30Z", "2020-02-29T18:30:00.000-0500"}) {
    EXPECT_EQ(Answer(at(time))["report"]["time"].text(), "2020-02-29T23:30:00Z");
  }
  for (const char* time : {"2020-03-01T01:30:00", "01/03/2020", "2020-02-30", "20-03-01"}) {
    EXPECT_THAT(Refusal(at(time)), HasSubstr("with its zone"));
  }
  EXPECT_NEAR(Answer(Asset({"show", "a", "--as-of", "2020-05-30"}))["mean"]["wear"].number(), 0.6,
              1e-12);
}

TEST_F(AssetCommands, WatchPrintsEventsAsTheyCome) {
  ValueOf(Create("a", policy));
  Process watch("fettle", Asset({"watch", "a", "--json"}));
  AwaitCondition([&] { return watch.Output().ends_with('\n'); });
  const std::size_t begun = watch.Output().size();
  ValueOf(Record("a", "e", "step: 1"));
  AwaitCondition([&] { return watch.Output().size() > begun && watch.Output().ends_with('\n'); });
  EXPECT_EQ(Json(watch.Output().substr(begun))["events"][0]["event_id"].text(), "e");
}

TEST(Connection, RefusesFaultySettingsBeforeItConnects) {
  const TemporaryFolder folder;
  std::ofstream(folder / "token") << "two words\n";
  const auto list = [](const ClientOptions& options) {
    return Client("127.0.0.1:1", options).ListAssets();
  };
  EXPECT_THAT(list({.token_file = folder / "token"}), IsRefused("one word"));
  EXPECT_THAT(list({.token_file = folder / "none"}), IsRefused("cannot read"));
  EXPECT_THAT(list({.tls_ca = folder / "token"}), IsRefused("holds no CERTIFICATE"));
  EXPECT_THAT(list({.tls_cert = folder / "token"}), IsRefused("together"));
  EXPECT_THAT(Client("unix:" + folder / "socket", {.token = "secret"}).ListAssets(),
              IsRefused("only over TLS"));
}

}  // namespace
}  // namespace fettle::testing
