// Metrics, probes and overload, against the real daemon.

#include <gmock/gmock.h>

#include <csignal>
#include <future>
#include <string>

#include "tests/end_to_end/raw_client.h"
#include "tests/support/matchers.h"
#include "tests/support/postgres.h"
#include "tests/support/process.h"

namespace fettle {
namespace {

using absl::StatusCode;
using testing::FailsWith;
using ::testing::HasSubstr;
using testing::Monitor;
using testing::Process;
using testing::RawClient;
using testing::RunningDaemon;
using testing::ValueOf;

constexpr char kHealth[] = "/grpc.health.v1.Health/Check";
constexpr char kOfLiveness[] = "\x0a\x08liveness";
constexpr char kServing[] = "\x08\x01";
constexpr char kNotServing[] = "\x08\x02";

TEST(Monitoring, MetricsCountCallsByOutcomeAndHoldNoUsersText) {
  RunningDaemon daemon({"--metrics-listen", "127.0.0.1:0"});
  const Monitor monitor(daemon);
  const RawClient client(daemon.address(), {});
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(client.ListModels().ok());
  EXPECT_FALSE(client.Call("/fettle.v1.ModelService/GetModel", "\x0a\x0cmodels/stray").ok());
  EXPECT_FALSE(client.Call("/fettle.v1.ModelService/stray").ok());

  monitor.Await(R"(fettle_calls_total{code="OK",method="ModelService.ListModels"} 3)");
  monitor.Await(R"(fettle_call_seconds_count{method="ModelService.ListModels"} 3)");
  monitor.Await(R"(fettle_calls_total{code="NOT_FOUND",method="ModelService.GetModel"} 1)");
  EXPECT_THAT(monitor.Get("/metrics"), ::testing::Not(HasSubstr("stray")));
  EXPECT_THAT(monitor.Get("/callers"), ::testing::EndsWith("404"));
}

TEST(Monitoring, OverloadIsRefusedAtOnceAndLeavesHealthAlone) {
  RunningDaemon daemon({"--metrics-listen", "127.0.0.1:0", "--max-calls", "2"});
  const Monitor monitor(daemon);
  const RawClient client(daemon.address(), {});
  const auto while_full = [&] {
    monitor.Await("fettle_calls_in_progress 2");
    EXPECT_THAT(client.ListModels(), FailsWith(StatusCode::kResourceExhausted, "limit of 2 calls"));
    EXPECT_EQ(ValueOf(client.Call(kHealth, kOfLiveness)), kServing);
    EXPECT_EQ(monitor.Get("/readyz"), "ready\n200");
  };
  client.HoldUpload([&] { client.HoldUpload(while_full).IgnoreError(); }).IgnoreError();
  monitor.Await("fettle_calls_in_progress 0");
  EXPECT_TRUE(client.ListModels().ok());
}

TEST(Monitoring, WatchesLeaveRoomForOtherCalls) {
  RunningDaemon daemon({"--metrics-listen", "127.0.0.1:0", "--max-calls", "2"});
  const RawClient client(daemon.address(), {});
  const auto watch = [&] { return client.Call("/fettle.v1.AssetService/WatchAssets"); };
  auto first = std::async(std::launch::async, watch);
  Monitor(daemon).Await("fettle_calls_in_progress 1");
  EXPECT_THAT(watch(), FailsWith(StatusCode::kResourceExhausted, "limit of 1 watches"));
  EXPECT_TRUE(client.ListModels().ok());
  daemon.Signal(SIGKILL);
  EXPECT_EQ(first.get().status().code(), StatusCode::kUnavailable);
}

TEST(Monitoring, ReadinessFollowsTheStoreAndLivenessDoesNot) {
  testing::Postgres postgres;
  const std::string url = postgres.url() + "&password=hunter2";
  RunningDaemon daemon({"--metrics-listen", "127.0.0.1:0"},
                       {.environment = {"FETTLE_STORE=" + url}});
  const Monitor monitor(daemon);
  const RawClient client(daemon.address(), {});
  const auto await_health = [&](const std::string& reply) {
    testing::AwaitCondition([&] { return ValueOf(client.Call(kHealth)) == reply; });
  };

  postgres.Stop();
  await_health(kNotServing);
  EXPECT_EQ(monitor.Get("/readyz"), "not ready\n503");
  EXPECT_EQ(Process("fettled", {"ready", monitor.address()}).Wait(), 1);
  EXPECT_EQ(monitor.Get("/livez"), "live\n200");
  EXPECT_EQ(ValueOf(client.Call(kHealth, kOfLiveness)), kServing);
  monitor.Await("fettle_ready 0");

  postgres.Start();
  await_health(kServing);
  EXPECT_EQ(monitor.Get("/readyz"), "ready\n200");
  EXPECT_THAT(daemon.Errors(), HasSubstr("not ready: "));
  EXPECT_THAT(daemon.Errors(), ::testing::Not(HasSubstr("hunter2")));
}

TEST(Monitoring, TheReadyCommandTellsWhetherADaemonIsThere) {
  RunningDaemon daemon({"--metrics-listen", "127.0.0.1:0"});
  const Monitor monitor(daemon);
  EXPECT_EQ(Process("fettled", {"ready", monitor.address()}).Wait(), 0);
  daemon.Signal(SIGTERM);
  EXPECT_EQ(daemon.Wait(), 0);
  EXPECT_EQ(Process("fettled", {"ready", monitor.address()}).Wait(), 1);
}

}  // namespace
}  // namespace fettle
