#include <gmock/gmock.h>

#include <chrono>
#include <string>
#include <vector>

#include "server/access/caller_list.h"
#include "server/access/credentials.h"
#include "server/monitoring/readiness.h"
#include "tests/support/matchers.h"

namespace fettle::server {
namespace {

using testing::IsRefused;
using testing::ValueOf;

// Of "abc", from FIPS 180.
const std::string kHash = "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

TEST(CallerList, ReadsAFileAsWindowsSavesIt) {
  const CallerList list = ValueOf(CallerList::Parse(
      "\xEF\xBB\xBF# Line 3\r\n\r\n ann\tRecorder  " + kHash + " \r\nplc reader cn:PLC 7", "f"));
  const Caller ann =
      ValueOf(list.Identify({.authorization = "bearer abc", .common_name = "PLC 7"}));
  EXPECT_EQ(ann.name, "ann");
  EXPECT_EQ(ann.role, Role::kRecorder);
  EXPECT_EQ(ValueOf(list.Identify({.common_name = "PLC 7"})).name, "plc");
  for (const std::string header : {"", "abc", "Bearer ", "Bearer ab", "Bearer abcd", "Basic abc"}) {
    EXPECT_TRUE(absl::IsUnauthenticated(list.Identify({header, "PLC"}).status())) << header;
  }
}

TEST(CallerList, ABareCarriageReturnEndsAComment) {
  const CallerList list = ValueOf(CallerList::Parse("# Line 3\rann reader " + kHash, "f"));
  EXPECT_EQ(ValueOf(list.Identify({"Bearer abc"})).name, "ann");
}

TEST(CallerList, RefusesABadLineByItsNumberWithoutQuotingIt) {
  for (const std::string& line : std::vector<std::string>{
           "hunter2", "bob hunter2", "bob admin hunter2", "bob admin sha256:hunter2",
           "bob admin cn:", "hunter2! admin cn:b", "anonymous admin cn:b", "bob admin " + kHash,
           "bob admin cn:hunter2\x1b"}) {
    const auto list = CallerList::Parse(("ann reader " + kHash).append("\n").append(line), "f");
    EXPECT_THAT(list, IsRefused("f:2: ")) << line;
    EXPECT_THAT(list, ::testing::Not(IsRefused("hunter2")));
  }
}

TEST(CallerList, NobodyIsMeantOnlyWhereACommentRemains) {
  EXPECT_THAT(CallerList::Parse("\n", "f"), IsRefused("f is empty"));
  EXPECT_FALSE(ValueOf(CallerList::Parse("# Closed\n", "f")).Identify({"Bearer abc"}).ok());
}

TEST(Roles, AMethodThatNobodyListedHasNone) {
  EXPECT_EQ(RoleFor("ModelService.GetEverything"), std::nullopt);
}

TEST(CheckAccess, OnlyLoopbackMayBeOpen) {
  const auto check = [](const std::string& host) {
    return CheckAccess({}, ValueOf(Address::Parse(host + ":7457")));
  };
  for (const std::string host : {"127.0.0.1", "127.8.9.1", "localhost", "[::1]"}) {
    EXPECT_TRUE(check(host).ok()) << host;
  }
  for (const std::string host : {"0.0.0.0", "[::]", "192.0.2.7", "127.example", "127.0.0.1.test"}) {
    EXPECT_THAT(check(host), IsRefused("beyond loopback")) << host;
  }
}

TEST(CheckAccess, AnAuthorityAloneGivesNobodyARole) {
  EXPECT_THAT(CheckAccess({.tls = {"a.crt", "a.key", "ca.crt"}}, {"127.0.0.1"}),
              IsRefused("--callers"));
}

TEST(Readiness, ACheckThatHangsCountsAsOneThatFailed) {
  std::vector<bool> changes;
  Readiness readiness([&](bool ready) { changes.push_back(ready); });
  const auto reported = Readiness::Clock::now();
  readiness.Report(absl::OkStatus());
  readiness.NoticeSilence(reported + std::chrono::seconds(5));
  EXPECT_TRUE(readiness.is_ready());
  readiness.NoticeSilence(reported + std::chrono::hours(1));
  EXPECT_FALSE(readiness.is_ready());
  readiness.Report(absl::OkStatus());
  EXPECT_THAT(changes, ::testing::ElementsAre(false, true));
}

}  // namespace
}  // namespace fettle::server
