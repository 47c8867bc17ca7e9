// Stores that earlier releases wrote must give the answers that they gave then.

#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "server/store/backup.h"
#include "server/store/format.h"
#include "server/store/sqlite.h"
#include "tests/server/store/place.h"
#include "tests/support/command_line.h"

namespace fettle::testing {
namespace {

namespace fs = std::filesystem;
using google::protobuf::Value;

Value Parsed(const std::string& json) {
  Value value;
  EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(json, &value).ok()) << json;
  return value;
}

// A later release may add keys, and another processor may round differently.
void ExpectHolds(const Value& answer, const Value& recorded, const std::string& path) {
  ASSERT_EQ(answer.kind_case(), recorded.kind_case()) << path;
  for (const auto& [key, value] : recorded.struct_value().fields()) {
    ASSERT_TRUE(answer.struct_value().fields().contains(key)) << path << " " << key;
    ExpectHolds(answer.struct_value().fields().at(key), value, std::string(path).append(" " + key));
  }
  ASSERT_EQ(answer.list_value().values_size(), recorded.list_value().values_size()) << path;
  for (int i = 0; i < recorded.list_value().values_size(); ++i) {
    ExpectHolds(answer.list_value().values(i), recorded.list_value().values(i), path);
  }
  const double number = recorded.number_value();
  EXPECT_NEAR(answer.number_value(), number, 1e-9 + 1e-5 * std::abs(number)) << path;
  EXPECT_EQ(answer.string_value(), recorded.string_value()) << path;
  EXPECT_EQ(answer.bool_value(), recorded.bool_value()) << path;
}

void ExpectRecordedAnswers(const Place& place, int format, int answer_count) {
  const fs::path fixture = FETTLE_FIXTURES_DIR "/format-" + std::to_string(format);
  const std::string folder = place.folder / "store";
  fs::create_directory(folder);
  std::ofstream(folder + "/fettle.db") << std::ifstream(fixture / "fettle.db").rdbuf();
  if (place.postgres) {
    const std::string backup = place.folder / "backup";
    ASSERT_EQ(Process("fettled", {"backup", backup, "--store", folder}).Wait(), 0);
    const Words restore = {"restore", backup, "--store", place.location()};
    ASSERT_EQ(Process("fettled", restore).Wait(), 0);
    EXPECT_EQ(Process("fettled", restore).Wait(), 2);
  }

  const RunningDaemon daemon({"--store", place.location()});
  std::ifstream answers(fixture / "answers.txt");
  int count = 0;
  for (std::string question, recorded; getline(answers, question) && getline(answers, recorded);) {
    std::istringstream line("--server " + daemon.address() + " " + question + " --json");
    const Words words(std::istream_iterator<std::string>{line}, {});
    ExpectHolds(Parsed(Printed(words)), Parsed(recorded), question + ":");
    ++count;
  }
  EXPECT_EQ(count, answer_count);
}

class Fixture : public ::testing::TestWithParam<Engine> {};

TEST_P(Fixture, TheFirstFormatGivesItsRecordedAnswers) {
  ExpectRecordedAnswers(Place(GetParam()), 1, 26);
}

TEST_P(Fixture, TheSecondFormatGivesItsRecordedAnswers) {
  ExpectRecordedAnswers(Place(GetParam()), 2, 32);
}

TEST_P(Fixture, AStoreOfTheFirstFormatIsBackedUpAsSuchAndUpgradedInPlace) {
  const Place place(GetParam());
  for (const auto old = place.Open();
       const char* sql : {"INSERT INTO asset_labels VALUES ('a=b', 'kept')", "DROP TABLE records",
                          "UPDATE fettle_format SET version = 1"}) {
    ASSERT_TRUE(Execute(*old, sql).ok()) << sql;
  }
  const std::string copy = place.folder / "backup";
  ASSERT_TRUE(store::BackUp(place.location(), copy).ok());
  const auto backup = ValueOf(store::OpenSqliteFile(copy, store::Role::kReader));
  EXPECT_EQ(ValueOf(store::FormatOf(*backup)), 1);

  const auto upgraded = place.Open();
  EXPECT_EQ(Count(*upgraded, "fettle_format WHERE version = 2"), 1);
  EXPECT_EQ(Count(*upgraded, "records"), 0);
  EXPECT_EQ(Count(*upgraded, "asset_labels"), 1);
}

FETTLE_ON_BOTH_ENGINES(Fixture);

}  // namespace
}  // namespace fettle::testing
