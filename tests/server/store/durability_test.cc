// What daemons keep, through crashes and full disks, and what replicas share.

#include <fettle/client.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>

#include "tests/server/store/place.h"
#include "tests/support/models.h"

namespace fettle {
namespace {

using absl::StatusCode;
using testing::AwaitCondition;
using testing::EndlessTask;
using testing::Engine;
using testing::FailsWith;
using testing::FileRequest;
using ::testing::HasSubstr;
using testing::Place;
using testing::Process;
using testing::ValueOf;

struct Served {
  explicit Served(const Place& place)
      : daemon({"--store", place.location(), "--max-running", "1", "--threads", "1",
                "--job-priority", "normal"}) {}

  std::string AddModel() const {
    return ValueOf(client.CreateModel(FileRequest(testing::kWearModel))).name();
  }

  // Returns once this daemon shows that the job is at work.
  void AwaitProgress(const v1::Job& job) const {
    AwaitCondition([&] { return ValueOf(client.GetJob(job.name())).has_progress(); });
  }

  testing::RunningDaemon daemon;
  const Client client{daemon.address()};
};

v1::Task SolveTask(const std::string& model) {
  v1::Task task;
  task.mutable_solve()->set_model(model);
  return task;
}

// Several pieces long, in the store.
v1::CreateModelRequest LargeModel(char filler) {
  return FileRequest(testing::WearModelWith("Shaft wear", std::string(5'000'000, filler)));
}

TEST(Durability, AfterACrashAllIsThereAndNoJobIsLeftRunning) {
  const Place place(Engine::kSqlite);
  std::optional<Served> served(place);
  const std::string model = served->AddModel();
  const std::string policy = ValueOf(served->client.Solve(model)).policy();
  const v1::Answer answer = ValueOf(served->client.QueryPolicy(policy));
  const v1::StoredModel stored = ValueOf(served->client.GetModel(model));
  const v1::Job running = ValueOf(served->client.CreateJob(EndlessTask(policy), "first"));
  const v1::Job waiting = ValueOf(served->client.CreateJob(SolveTask(model), "second"));
  served->AwaitProgress(running);

  Process second("fettled", {"--store", place.location(), "--listen", "127.0.0.1:0"});
  EXPECT_EQ(second.Wait(), 1);
  EXPECT_THAT(second.Errors(), HasSubstr("another fettled is using it"));

  served.emplace(place);  // Kills the first.
  const Client& client = served->client;
  EXPECT_THAT(ResultOf(ValueOf(client.GetJob(running.name()))),
              FailsWith(StatusCode::kAborted, "stopped"));
  EXPECT_EQ(ValueOf(client.WatchJob(waiting.name())).state(), v1::Job::STATE_SUCCEEDED);
  EXPECT_EQ(ValueOf(client.CreateJob(SolveTask(model), "second")).name(), waiting.name());
  EXPECT_THAT(client.CreateJob(SolveTask(model), "first"),
              FailsWith(StatusCode::kAlreadyExists, running.name()));
  EXPECT_EQ(ValueOf(client.ListPolicies()).policies_size(), 2);
  EXPECT_EQ(ValueOf(client.QueryPolicy(policy)).DebugString(), answer.DebugString());
  EXPECT_EQ(ValueOf(client.GetModel(model)).DebugString(), stored.DebugString());
}

TEST(Durability, AFullDiskGivesErrorsAndDamagesNothing) {
  const Place place(Engine::kSqlite);
  std::optional<Served> served(place);
  const auto allow = [&](rlim_t bytes) {
    const rlimit limit = {bytes, RLIM_INFINITY};
    ASSERT_EQ(prlimit(served->daemon.id(), RLIMIT_FSIZE, &limit, nullptr), 0);
  };
  const auto is_full = FailsWith(StatusCode::kResourceExhausted, "disk is full");
  const Client& client = served->client;
  const std::string policy = ValueOf(client.Solve(served->AddModel())).policy();
  const double value = ValueOf(client.QueryPolicy(policy)).value();
  const v1::Job job = ValueOf(client.CreateJob(EndlessTask(policy)));
  served->AwaitProgress(job);

  allow(3'500'000);  // Room for its first piece only.
  EXPECT_THAT(client.CreateModel(LargeModel('a')), is_full);
  allow(0);
  EXPECT_THAT(client.CreateJob(EndlessTask(policy)), is_full);
  EXPECT_THAT(client.DeletePolicy(policy), is_full);
  EXPECT_THAT(ResultOf(ValueOf(client.CancelJob(job.name()))), is_full);
  EXPECT_EQ(ValueOf(client.QueryPolicy(policy)).value(), value);
  EXPECT_EQ(ValueOf(client.ListModels()).models_size(), 1);

  allow(RLIM_INFINITY);
  const std::string large = ValueOf(client.CreateModel(LargeModel('b'))).name();
  served.emplace(place);
  EXPECT_EQ(ValueOf(served->client.GetModel(large)).definition().name().size(), 5'000'000);
  EXPECT_EQ(ValueOf(served->client.QueryPolicy(policy)).value(), value);
  EXPECT_EQ(ValueOf(served->client.GetJob(job.name())).state(), v1::Job::STATE_FAILED);
  served.reset();
  const auto database = place.Open();
  EXPECT_EQ(testing::Select(*database, "PRAGMA integrity_check")[0][0].bytes, "ok");
  EXPECT_EQ(testing::Count(*database, "(SELECT DISTINCT content FROM pieces)"), 3);
}

TEST(Durability, TheEnvironmentNamesTheStoreButNotAPrivateDaemons) {
  const Place place(Engine::kSqlite);
  const Process::Options options = {.input = testing::kWearModel,
                                    .environment = {"FETTLE_STORE=" + place.location()}};
  EXPECT_EQ(Process("fettle", {"solve", "/dev/stdin"}, options).Wait(), 0);
  EXPECT_FALSE(std::filesystem::exists(place.location()));
  const testing::RunningDaemon daemon({}, options);
  EXPECT_TRUE(std::filesystem::exists(place.location() + "/fettle.db"));
}

TEST(Replicas, EachServesTheOthersModelsPoliciesAndJobs) {
  Place place(Engine::kPostgres);
  const Served one(place);
  const Served other(place);
  const std::string model = one.AddModel();
  const v1::Job solve = ValueOf(other.client.CreateJob(SolveTask(model), "id"));
  EXPECT_EQ(ValueOf(one.client.CreateJob(SolveTask(model), "id")).name(), solve.name());
  const std::string policy = ValueOf(one.client.WatchJob(solve.name())).result().solve().policy();
  EXPECT_EQ(ValueOf(one.client.QueryPolicy(policy)).DebugString(),
            ValueOf(other.client.QueryPolicy(policy)).DebugString());
  EXPECT_EQ(ValueOf(one.client.ListPolicies()).policies_size(), 1);

  const v1::Job endless = ValueOf(one.client.CreateJob(EndlessTask(policy)));
  other.AwaitProgress(endless);
  place.postgres->Crash();
  EXPECT_TRUE(other.client.QueryPolicy(policy).ok());  // From memory.
  place.postgres->Start();
  EXPECT_EQ(ValueOf(other.client.GetJob(endless.name())).state(), v1::Job::STATE_RUNNING);
  const v1::Job cancelled = ValueOf(other.client.CancelJob(endless.name()));
  EXPECT_EQ(cancelled.state(), v1::Job::STATE_CANCELLED);
  EXPECT_TRUE(cancelled.has_result());
  EXPECT_TRUE(other.client.DeleteJob(endless.name()).ok());
  EXPECT_EQ(ValueOf(one.client.ListJobs()).jobs_size(), 1);

  EXPECT_TRUE(other.client.QueryPolicy(policy).ok());
  EXPECT_TRUE(one.client.DeleteModel(model, /*with_policies=*/true).ok());
  AwaitCondition([&] { return absl::IsNotFound(other.client.QueryPolicy(policy).status()); });
  EXPECT_THAT(other.client.GetModel(model), FailsWith(StatusCode::kNotFound, model));
}

}  // namespace
}  // namespace fettle
