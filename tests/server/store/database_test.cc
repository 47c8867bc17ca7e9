// Starting PostgreSQL takes a second, so a case here shows several facts.

#include <atomic>
#include <filesystem>
#include <fstream>
#include <latch>
#include <limits>
#include <map>
#include <thread>

#include "core/base/errors.h"
#include "server/store/backup.h"
#include "server/store/content.h"
#include "tests/server/store/place.h"

namespace fettle::store {
namespace {

namespace fs = std::filesystem;
using absl::StatusCode;
using testing::AwaitCondition;
using testing::Count;
using testing::Engine;
using testing::Execute;
using testing::FailsWith;
using testing::Place;
using testing::Select;
using testing::ValueOf;

constexpr char kInsert[] = "INSERT INTO pieces (content, start, bytes) VALUES ($2, $1, $3)";

absl::Status Insert(Database& database, std::int64_t number, const std::string& text = "",
                    const std::string& bytes = "") {
  return Execute(database, kInsert, {number, text, Blob{bytes}});
}

// Takes the next number, unless `id` has one. Two that were not kept apart would take the same.
absl::Status Enrol(Database& database, const std::string& id) {
  return database.Write([&](WriteTransaction& transaction) {
    FETTLE_ASSIGN_OR_RETURN(const Rows last,
                            transaction.Query("SELECT MAX(written) FROM drafts", {}));
    transaction.Execute("INSERT INTO drafts VALUES ($1, $2) ON CONFLICT DO NOTHING",
                        {id, last[0][0].integer + 1});
    return absl::OkStatus();
  });
}

std::map<std::string, std::string> FilesIn(const fs::path& folder) {
  std::map<std::string, std::string> files;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    std::ifstream stream(file);
    files[file] = {std::istreambuf_iterator<char>(stream), {}};
  }
  return files;
}

class Store : public ::testing::TestWithParam<Engine> {
 protected:
  Place place_{GetParam()};
};

TEST_P(Store, ValuesComeBackExactlyAndInByteOrderAfterReopening) {
  const std::string binary("\0\xff\\x00'", 7);
  constexpr std::int64_t kLeast = std::numeric_limits<std::int64_t>::min();
  auto database = place_.Open();
  ASSERT_TRUE(Insert(*database, kLeast, "a", binary).ok());
  ASSERT_TRUE(Insert(*database, -1, "é $1", "").ok());
  ASSERT_TRUE(Insert(*database, 1LL << 40, "Z", "z").ok());
  EXPECT_THAT(Insert(*database, 0, binary), testing::IsRefused("NUL"));
  database.reset();
  database = place_.Open();

  const Rows rows = Select(*database, "SELECT content, start, bytes FROM pieces ORDER BY content");
  ASSERT_EQ(rows.size(), 3);
  EXPECT_EQ(rows[0][0].bytes + rows[1][0].bytes + rows[2][0].bytes, "Zaé $1");
  EXPECT_EQ(rows[0][1].integer, 1LL << 40);
  EXPECT_EQ(rows[1][1].integer, kLeast);
  EXPECT_EQ(rows[1][2].bytes, binary);
  EXPECT_EQ(rows[2][2].bytes, "");

  // More statements and bytes than one round trip takes.
  std::vector<std::vector<Value>> numbers;
  for (int i = 0; i < 5'000; ++i) numbers.push_back({i});
  const std::string filler(2'000, 'x');
  const auto write_and_read = [&](WriteTransaction& transaction) {
    for (int i = 0; i < 5'000; i += 2) transaction.Execute(kInsert, {i, "", Blob{filler}});
    const std::vector<Rows> found = ValueOf(transaction.QueryEach(
        "SELECT bytes FROM pieces WHERE content = '' AND start = $1", numbers));
    for (int i = 0; i < 5'000; ++i) EXPECT_EQ(found[i].size(), 1 - i % 2);
    return absl::OkStatus();
  };
  EXPECT_TRUE(database->Write(write_and_read).ok());
}

TEST_P(Store, WaitingWritesShareACommitAndAFailureSpoilsNoOther) {
  constexpr int kWriters = 16;
  const auto database = place_.Open({.max_queued_writes = kWriters});
  const auto as_one_group = [&](const std::function<void(int)>& write) {
    std::latch holding(1);
    std::latch released(1);
    std::vector<std::jthread> threads;
    const auto hold = [&](WriteTransaction& transaction) {
      transaction.Execute(kInsert, {0, "unseen", Blob{}});
      ValueOf(transaction.Query("SELECT 1", {}));
      holding.count_down();
      released.wait();
      return absl::CancelledError();
    };
    threads.emplace_back([&] { database->Write(hold).IgnoreError(); });
    holding.wait();
    for (int i = 0; i < kWriters; ++i) threads.emplace_back(write, i);
    AwaitCondition([&] { return database->statistics().queued_writes == kWriters; });
    EXPECT_THAT(Insert(*database, -1), FailsWith(StatusCode::kResourceExhausted, "16 writes"));
    EXPECT_EQ(Count(*database, "pieces WHERE content = 'unseen'"), 0);  // Reads do not wait.
    released.count_down();
  };

  as_one_group([&](int i) { EXPECT_TRUE(Insert(*database, i).ok()); });
  EXPECT_EQ(database->statistics().commits, 1);
  EXPECT_EQ(database->statistics().writes, kWriters);

  std::atomic<int> committed = 0;
  as_one_group([&](int i) {
    const absl::Status status = database->Write([&](WriteTransaction& transaction) {
      if (i == 2) return absl::NotFoundError("before any change");
      transaction.Execute(kInsert, {i, "second", Blob{}});
      transaction.OnCommit([&] { ++committed; });
      if (i == 5) transaction.Execute(kInsert, {0, "", Blob{}});  // The key is taken.
      if (i == 8) throw std::logic_error("thrown");
      return i == 11 ? absl::NotFoundError("after a change") : absl::OkStatus();
    });
    EXPECT_EQ(status.ok(), i != 2 && i != 5 && i != 8 && i != 11) << i << status;
  });
  EXPECT_EQ(committed, kWriters - 4);
  EXPECT_EQ(Count(*database, "pieces WHERE content = 'second'"), kWriters - 4);
  EXPECT_EQ(Count(*database, "pieces WHERE content = 'second' AND start IN (2, 5, 8, 11)"), 0);
}

TEST_P(Store, ABackupIsOfOneMomentAndRestoresIntoTheOtherDatabaseIfThatIsEmpty) {
  const auto database = place_.Open();
  std::string large;
  for (int i = 0; large.size() < 5'000'000; ++i) large += std::to_string(i);
  Draft draft(*database, large);
  ASSERT_TRUE(draft.Stage().ok());
  ASSERT_TRUE(database->Write(std::bind_front(&Draft::Attach, &draft)).ok());
  ASSERT_TRUE(Draft(*database, large).Stage().ok());  // Never attached.
  EXPECT_EQ(Count(*database, "pieces"), 3);

  const std::string file = place_.folder / "backup";
  {
    const std::jthread writer([&](std::stop_token stop) {
      for (int next = 0; !stop.stop_requested(); next += 100) {
        const auto add_pairs = [&](WriteTransaction& transaction) {
          for (int i = next; i < next + 100; ++i) {
            transaction.Execute(kInsert, {i, "pair", Blob{}});
            transaction.Execute("INSERT INTO drafts VALUES ($1, 0)", {std::to_string(i)});
          }
          return absl::OkStatus();
        };
        EXPECT_TRUE(database->Write(add_pairs).ok());
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
      }
    });
    AwaitCondition([&] { return Count(*database, "drafts") > 1'000; });
    ASSERT_EQ(BackUp(place_.location(), file), absl::OkStatus());
  }
  EXPECT_THAT(BackUp(place_.location(), file),
              FailsWith(StatusCode::kFailedPrecondition, "exists"));

  const Place other(GetParam() == Engine::kSqlite ? Engine::kPostgres : Engine::kSqlite);
  ASSERT_EQ(Restore(file, other.location()), absl::OkStatus());
  EXPECT_THAT(Restore(file, other.location()),
              FailsWith(StatusCode::kFailedPrecondition, "holds data"));
  const auto restored = other.Open();
  EXPECT_GT(Count(*restored, "drafts"), 1'000);
  EXPECT_EQ(Count(*restored, "drafts"), Count(*restored, "pieces WHERE content = 'pair'"));
  const auto compare = [&](ReadTransaction& transaction) {
    EXPECT_TRUE(ValueOf(ReadContent(transaction, draft.id(), draft.size())) == large);
    return absl::OkStatus();
  };
  EXPECT_TRUE(restored->Read(compare).ok());

  for (const int cut : {1, 4'095}) {
    fs::resize_file(file, fs::file_size(file) - cut);
    EXPECT_THAT(Restore(file, place_.folder / "new"), FailsWith(StatusCode::kDataLoss, "backup"));
  }
  EXPECT_FALSE(fs::exists(place_.folder / "new"));
}

TEST_P(Store, ANewerFormatIsRefusedUntouched) {
  ASSERT_TRUE(Execute(*place_.Open(), "UPDATE fettle_format SET version = 999").ok());
  const auto is_refused = FailsWith(StatusCode::kFailedPrecondition, "newer Fettle");
  const auto files = [&] {
    return FilesIn(place_.postgres ? place_.folder.path() : place_.location());
  };
  const auto before = files();
  EXPECT_THAT(Database::Open({.location = place_.location()}).status(), is_refused);
  EXPECT_TRUE(files() == before);
  EXPECT_THAT(BackUp(place_.location(), place_.folder / "backup"), is_refused);
}

FETTLE_ON_BOTH_ENGINES(Store);

TEST(Sqlite, AFolderServesOneDaemonAtATime) {
  const Place place(Engine::kSqlite);
  auto first = place.Open();
  EXPECT_THAT(Database::Open({.location = place.location() + "/."}).status(),
              FailsWith(StatusCode::kFailedPrecondition, "another fettled"));
  first.reset();
  EXPECT_TRUE(place.Open()->Check().ok());
}

TEST(Postgres, NoErrorQuotesAPassword) {
  const testing::TemporaryFolder folder;
  const std::string nowhere = "?host=" + folder.path();
  for (const std::string& location :
       {"postgresql://u:secret@/d" + nowhere, "postgresql://u:secret%zz@/d" + nowhere,
        "postgresql://u:a@secret@/d" + nowhere, "postgresql://u:secret/a@/d" + nowhere,
        "postgresql:///d" + nowhere + "&password=a&secret", "postgre://u:secret@/d" + nowhere,
        "password=secret host=" + folder.path()}) {
    const absl::Status status = Database::Open({.location = location, .patience = {}}).status();
    EXPECT_FALSE(status.ok());
    EXPECT_THAT(status.ToString(), ::testing::Not(::testing::HasSubstr("secret")));
  }
}

TEST(Postgres, AReplicaThatFreezesWithinAWriteLosesItsTurn) {
  const Place place(Engine::kPostgres);
  const auto frozen = place.Open();
  const auto other = place.Open({.patience = std::chrono::minutes(3)});
  std::latch holding(1);
  std::latch thawed(1);
  bool first = true;
  const std::jthread stuck([&] {
    const absl::Status status = frozen->Write([&](WriteTransaction& transaction) {
      if (!std::exchange(first, false)) return absl::OkStatus();
      // As in the middle of a pipeline, where this timer does not run.
      FETTLE_RETURN_IF_ERROR(
          transaction.Query("SET LOCAL idle_in_transaction_session_timeout = 0", {}).status());
      holding.count_down();
      thawed.wait();
      return transaction.Query("SELECT 1", {}).status();
    });
    EXPECT_THAT(status, FailsWith(StatusCode::kUnavailable, "PostgreSQL"));
  });
  holding.wait();
  EXPECT_EQ(Enrol(*other, NewId()), absl::OkStatus());
  thawed.count_down();
}

TEST(Postgres, ReplicasWriteInTurnAndHearEachOtherThroughACrash) {
  Place place(Engine::kPostgres);
  const DatabaseOptions patient = {.patience = std::chrono::minutes(3)};
  std::array<std::unique_ptr<Database>, 2> replicas;
  {
    const std::jthread racing([&] { replicas[0] = place.Open(patient); });
    replicas[1] = place.Open(patient);
  }
  std::atomic<int> gaps = 0;
  std::atomic<int> heard = 0;
  const Subscription listening = replicas[1]->Listen(
      "news", [&](auto message) { message ? heard += *message == "two words" : ++gaps; });

  std::atomic<int> acknowledged = 0;
  {
    std::vector<std::jthread> writers;
    for (int i = 0; i < 8; ++i) {
      writers.emplace_back([&, i](std::stop_token stop) {
        for (; !stop.stop_requested(); ++acknowledged) {
          EXPECT_EQ(Enrol(*replicas[i % 2], NewId()), absl::OkStatus());
        }
      });
    }
    AwaitCondition([&] { return acknowledged > 100; });
    place.postgres->Crash();
    EXPECT_THAT(replicas[0]->Check(), FailsWith(StatusCode::kUnavailable, "PostgreSQL"));
    place.postgres->Start();
    const int enough = acknowledged + 100;
    AwaitCondition([&] { return acknowledged > enough; });
  }
  const Row counts =
      Select(*replicas[0], "SELECT COUNT(*), COUNT(DISTINCT written) FROM drafts")[0];
  EXPECT_EQ(counts[0].integer, acknowledged);
  EXPECT_EQ(counts[1].integer, acknowledged);
  EXPECT_GT(gaps, 0);

  const auto announce = [](WriteTransaction& transaction) {
    transaction.Announce("news", "two words");
    return absl::OkStatus();
  };
  AwaitCondition([&] { return replicas[0]->Write(announce).ok() && heard > 0; });
}

}  // namespace
}  // namespace fettle::store
