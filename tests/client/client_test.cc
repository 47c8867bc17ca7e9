// The SDK's retries and deadlines, against a service that misbehaves on purpose.

#include <fettle/client.h>
#include <gmock/gmock.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "fettle/v1/job.grpc.pb.h"
#include "fettle/v1/plan.grpc.pb.h"
#include "tests/support/matchers.h"
#include "tests/support/process.h"

namespace fettle {
namespace {

using absl::StatusCode;
using grpc::ServerContext;
using testing::FailsWith;
using testing::ValueOf;

const grpc::Status kLost(grpc::UNAVAILABLE, "lost");

struct FlakyJobs : v1::JobService::Service {
  grpc::Status CreateJob(ServerContext* /*context*/, const v1::CreateJobRequest* request,
                         v1::Job* /*job*/) override {
    request_ids.push_back(request->request_id());
    return ++calls <= failures ? failure : grpc::Status::OK;
  }

  grpc::Status DeleteJob(ServerContext* /*context*/, const v1::DeleteJobRequest* /*request*/,
                         google::protobuf::Empty* /*reply*/) override {
    return ++calls <= failures ? failure : grpc::Status(grpc::NOT_FOUND, "gone");
  }

  grpc::Status GetJob(ServerContext* context, const v1::GetJobRequest* /*request*/,
                      v1::Job* /*job*/) override {
    testing::AwaitCondition([&] { return context->IsCancelled(); });
    return grpc::Status::CANCELLED;
  }

  grpc::Status ListJobs(ServerContext* /*context*/, const v1::ListJobsRequest* request,
                        v1::ListJobsResponse* page) override {
    const std::string name = request->page_token() + "x";
    page->add_jobs()->set_name(name);
    if (name != "xxx") page->set_next_page_token(name);
    return grpc::Status::OK;
  }

  grpc::Status WatchJob(ServerContext* /*context*/, const v1::WatchJobRequest* /*request*/,
                        grpc::ServerWriter<v1::Job>* stream) override {
    v1::Job job;
    const bool last = ++calls > failures;
    if (last) job.mutable_end_time()->set_seconds(1);
    stream->Write(job);
    return last ? grpc::Status::OK : failure;
  }

  int failures = 0;
  grpc::Status failure = kLost;
  std::atomic<int> calls = 0;
  std::vector<std::string> request_ids;
};

// Its first stream is cut off.
struct FlakyPlans : v1::PlanService::Service {
  grpc::Status PlanWork(ServerContext* /*context*/, const v1::PlanWorkRequest* /*request*/,
                        grpc::ServerWriter<v1::Plan>* stream) override {
    for (const char* part : {"a", "b"}) {
      v1::Plan piece;
      piece.add_work()->set_asset(part);
      piece.set_csv(part);
      stream->Write(piece);
    }
    return ++calls == 1 ? kLost : grpc::Status::OK;
  }

  std::atomic<int> calls = 0;
};

class ClientTest : public ::testing::Test {
 protected:
  Client Connect(std::chrono::milliseconds deadline = std::chrono::minutes(3)) {
    int port = 0;
    server_ = grpc::ServerBuilder()
                  .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                  .RegisterService(&jobs_)
                  .RegisterService(&plans_)
                  .BuildAndStart();
    return Client(
        "127.0.0.1:" + std::to_string(port),
        {.deadline = deadline, .max_attempts = 3, .first_backoff = std::chrono::milliseconds(1)});
  }

  FlakyJobs jobs_;
  FlakyPlans plans_;
  std::unique_ptr<grpc::Server> server_;
};

TEST_F(ClientTest, RetriesOfOneJobShareARequestIdAndTheNextJobHasAnother) {
  jobs_.failures = 2;
  const Client client = Connect();
  ValueOf(client.CreateJob({}));
  ValueOf(client.CreateJob({}));
  const std::string first = jobs_.request_ids.at(0);
  EXPECT_THAT(jobs_.request_ids, ::testing::ElementsAre(first, first, first, ::testing::Ne(first)));
}

TEST_F(ClientTest, RetriesEndAtTheirLimit) {
  jobs_.failures = 100;
  EXPECT_THAT(Connect().CreateJob({}), FailsWith(StatusCode::kUnavailable, "lost"));
  EXPECT_EQ(jobs_.calls, 3);
}

TEST(Client, FindsADaemonThatStartsAfterItsFirstAttempt) {
  const std::string address = testing::RunningDaemon().address();
  const Client client(address);
  std::optional<testing::Process> daemon;
  std::jthread caller([&] { EXPECT_EQ(client.ListJobs().status(), absl::OkStatus()); });
  daemon.emplace("fettled", std::vector<std::string>{"--listen", address});
}

TEST(Client, OverASocketWhoseDaemonHasGoneGivesAnError) {
  int ends[2];
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
  close(ends[1]);
  EXPECT_EQ(Client::OverSocket(ends[0]).ListJobs().status().code(), StatusCode::kUnavailable);
}

TEST_F(ClientTest, ARefusalIsNotRetried) {
  jobs_.failures = 1;
  jobs_.failure = {grpc::RESOURCE_EXHAUSTED, "full"};
  EXPECT_THAT(Connect().CreateJob({}), FailsWith(StatusCode::kResourceExhausted, "full"));
}

TEST_F(ClientTest, ADeleteWhoseReplyWasLostCountsAsDone) {
  jobs_.failures = 1;
  const Client client = Connect();
  EXPECT_TRUE(client.DeleteJob("jobs/j").ok());
  EXPECT_THAT(client.DeleteJob("jobs/j"), FailsWith(StatusCode::kNotFound, "gone"));
}

TEST_F(ClientTest, ASilentDaemonEndsTheCallAtItsDeadline) {
  EXPECT_THAT(Connect(std::chrono::milliseconds(50)).GetJob("jobs/j"),
              FailsWith(StatusCode::kDeadlineExceeded, "Deadline Exceeded"));
}

TEST_F(ClientTest, AWatchGoesOnAsLongAsTheDaemonKeepsReporting) {
  jobs_.failures = 7;
  int reports = 0;
  ValueOf(Connect().WatchJob("jobs/j", [&](const v1::Job& /*job*/) { ++reports; }));
  EXPECT_EQ(reports, 8);
}

TEST_F(ClientTest, AListJoinsItsPages) {
  const v1::ListJobsResponse list = ValueOf(Connect().ListJobs());
  ASSERT_EQ(list.jobs_size(), 3);
  EXPECT_EQ(list.jobs(2).name(), "xxx");
  EXPECT_EQ(list.next_page_token(), "");
}

TEST_F(ClientTest, APlanJoinsThePiecesOfItsLastAttempt) {
  const v1::Plan plan = ValueOf(Connect().PlanWork());
  EXPECT_EQ(plan.work_size(), 2);
  EXPECT_EQ(plan.csv(), "ab");
}

}  // namespace
}  // namespace fettle
