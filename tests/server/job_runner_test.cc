#include "server/jobs/job_runner.h"

#include <gmock/gmock.h>

#include <atomic>
#include <latch>
#include <new>
#include <stdexcept>

#include "tests/server/store/place.h"

namespace fettle::server {
namespace {

using absl::StatusCode;
using testing::FailsWith;
using testing::ValueOf;
using Outcome = absl::StatusOr<v1::TaskResult>;

Outcome Succeed(const std::string& /*id*/, const JobContext& /*job*/) { return v1::TaskResult(); }

// Counts `started` down, and then waits to be stopped.
Work UntilStopped(std::latch& started) {
  return [&started](const std::string& /*id*/, const JobContext& job) -> Outcome {
    v1::Progress progress;
    progress.set_phase("waiting");
    job.report(progress);
    started.count_down();
    std::latch stopped(1);
    const std::stop_callback on_stop(job.stop, [&] { stopped.count_down(); });
    stopped.wait();
    return v1::TaskResult();
  };
}

class JobRunnerTest : public ::testing::Test {
 protected:
  absl::StatusOr<v1::Job> Submit(const Work& work, const std::string& request_id = "",
                                 const std::string& model = "models/m") {
    v1::CreateJobRequest request;
    request.set_request_id(request_id);
    request.mutable_task()->mutable_solve()->set_model(model);
    next_work_ = work;
    return runner_.Submit(request);
  }

  v1::Job Ended(const v1::Job& job) {
    return ValueOf(runner_.Await(job.name(), std::chrono::minutes(3)));
  }

  // Takes both places for running jobs, and returns one of the two.
  v1::Job Occupy() {
    ValueOf(Submit(UntilStopped(started_)));
    v1::Job job = ValueOf(Submit(UntilStopped(started_)));
    started_.wait();
    return job;
  }

  std::latch started_{2};
  WorkerPool pool_{{.threads = 1}};
  Work next_work_;
  const std::unique_ptr<store::Database> database_ = ValueOf(store::Database::Open({}));
  JobRunner runner_{{.max_running = 2, .max_queued = 1, .max_ended = 3},
                    pool_,
                    *database_,
                    [this](const v1::Task& /*task*/) { return next_work_; }};
};

TEST_F(JobRunnerTest, AFullQueueRefusesUntilAJobLeavesIt) {
  Occupy();
  const v1::Job queued = ValueOf(Submit(Succeed));
  EXPECT_THAT(Submit(Succeed), FailsWith(StatusCode::kResourceExhausted, "limit of 1 jobs"));
  ASSERT_TRUE(runner_.Cancel(queued.name()).ok());
  EXPECT_EQ(Ended(queued).state(), v1::Job::STATE_CANCELLED);
  EXPECT_TRUE(Ended(queued).has_error());
  EXPECT_TRUE(Submit(Succeed).ok());
}

TEST_F(JobRunnerTest, ACancelledJobKeepsItsResultAndMakesWayForTheNext) {
  const v1::Job running = Occupy();
  const v1::Job queued = ValueOf(Submit(Succeed));
  EXPECT_THAT(runner_.Delete(running.name()), FailsWith(StatusCode::kFailedPrecondition, "cancel"));
  ASSERT_TRUE(runner_.Cancel(running.name()).ok());
  EXPECT_EQ(Ended(running).state(), v1::Job::STATE_CANCELLED);
  EXPECT_TRUE(Ended(running).has_result());
  EXPECT_EQ(Ended(running).progress().phase(), "waiting");
  EXPECT_EQ(Ended(queued).state(), v1::Job::STATE_SUCCEEDED);
}

TEST_F(JobRunnerTest, AnExceptionFailsOnlyItsJob) {
  const v1::Job greedy =
      Ended(ValueOf(Submit([](auto&&...) -> Outcome { throw std::bad_alloc(); })));
  EXPECT_EQ(greedy.state(), v1::Job::STATE_FAILED);
  EXPECT_EQ(greedy.error().code(), static_cast<int>(StatusCode::kResourceExhausted));
  const v1::Job faulty =
      Ended(ValueOf(Submit([](auto&&...) -> Outcome { throw std::logic_error("oops"); })));
  EXPECT_EQ(faulty.error().message(), "oops");
  EXPECT_EQ(Ended(ValueOf(Submit(Succeed))).state(), v1::Job::STATE_SUCCEEDED);
}

TEST_F(JobRunnerTest, ARequestIdGivesOneJobAndOnlyForOneTask) {
  const v1::Job first = ValueOf(Submit(Succeed, "id"));
  EXPECT_EQ(ValueOf(Submit(Succeed, "id")).name(), first.name());
  EXPECT_THAT(Submit(Succeed, "id", "models/other"),
              FailsWith(StatusCode::kAlreadyExists, first.name()));
}

TEST_F(JobRunnerTest, OnlyTheLatestEndedJobsAreKept) {
  const v1::Job oldest = Ended(ValueOf(Submit(Succeed, "id")));
  for (int i = 0; i < 3; ++i) Ended(ValueOf(Submit(Succeed)));
  v1::ListJobsResponse page;
  ASSERT_TRUE(runner_.List({}, page).ok());
  EXPECT_EQ(page.jobs_size(), 3);
  EXPECT_THAT(runner_.Cancel(oldest.name()), FailsWith(StatusCode::kNotFound, oldest.name()));
  EXPECT_NE(ValueOf(Submit(Succeed, "id")).name(), oldest.name());
}

TEST_F(JobRunnerTest, ClosingCancelsEveryJobAndRefusesMore) {
  const v1::Job running = Occupy();
  const v1::Job queued = ValueOf(Submit(Succeed));
  runner_.Close();
  EXPECT_EQ(Ended(running).state(), v1::Job::STATE_CANCELLED);
  EXPECT_EQ(Ended(queued).state(), v1::Job::STATE_CANCELLED);
  EXPECT_THAT(Submit(Succeed), FailsWith(StatusCode::kUnavailable, "stopping"));
}

TEST(JobRunners, ASilentReplicasRunningJobFailsAndItsWaitingJobRunsOnceElsewhere) {
  const testing::Place place(testing::Engine::kPostgres);
  const auto database = place.Open();
  const auto others_database = place.Open();
  WorkerPool pool({.threads = 1});
  std::latch started(1);
  std::atomic<int> runs = 0;
  const Preparer prepare = [&](const v1::Task& task) -> Work {
    if (task.has_simulate()) return UntilStopped(started);
    return [&](auto&&...) {
      ++runs;
      return v1::TaskResult();
    };
  };
  v1::CreateJobRequest endless;
  endless.mutable_task()->mutable_simulate();

  std::optional<JobRunner> silent;
  silent.emplace(JobRunner::Options{.max_running = 1, .beat = std::chrono::hours(1)}, pool,
                 *database, prepare);
  const std::string running = ValueOf(silent->Submit(endless)).name();
  const std::string waiting = ValueOf(silent->Submit({})).name();
  started.wait();

  JobRunner other({.beat = std::chrono::milliseconds(5)}, pool, *others_database, prepare);
  other.Resume();
  const auto ended = [&](const std::string& name) {
    return ValueOf(other.Await(name, std::chrono::minutes(3)));
  };
  EXPECT_EQ(ended(running).error().code(), static_cast<int>(StatusCode::kAborted));
  EXPECT_EQ(ended(waiting).state(), v1::Job::STATE_SUCCEEDED);

  // The first was alive after all. It may neither change an outcome nor start the job again.
  ASSERT_TRUE(silent->Cancel(running).ok());
  testing::AwaitCondition([&] { return silent->counts().queued + silent->counts().running == 0; });
  silent.reset();
  EXPECT_EQ(ended(running).state(), v1::Job::STATE_FAILED);
  EXPECT_EQ(ended(waiting).state(), v1::Job::STATE_SUCCEEDED);
  EXPECT_EQ(runs, 1);
}

}  // namespace
}  // namespace fettle::server
