// Queues jobs, runs a few at a time, and keeps them in the store, where every replica sees them.

#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "server/jobs/job_table.h"
#include "server/kinds/job_context.h"

namespace fettle::server {

// A job's work. `id` is the last part of the job's name. It may throw, which fails the job.
using Work =
    std::function<absl::StatusOr<v1::TaskResult>(const std::string& id, const JobContext&)>;

// Checks a task, and gives its work.
using Preparer = std::function<absl::StatusOr<Work>(const v1::Task&)>;

// Repeats a write for as long as the store is out of reach, so that an outage costs no job its
// work.
absl::Status Persist(std::stop_token stop, absl::FunctionRef<absl::Status()> write);

// Thread-safe. Each running job has a thread of its own, but computes only on a seat of the pool.
class JobRunner {
 public:
  struct Options {
    int max_running = 8;
    int max_queued = 64;
    int max_ended = 1'000;
    // How often replicas show each other that their jobs live. Ten missed beats are a death.
    std::chrono::milliseconds beat{1'000};
  };

  struct Counts {
    int running = 0;
    int queued = 0;
  };

  JobRunner(const Options& options, WorkerPool& pool, store::Database& database, Preparer prepare);
  ~JobRunner();

  // From now on it takes over the jobs of daemons that have died.
  void Resume();

  // Queues the task, unless the request is a retry.
  absl::StatusOr<v1::Job> Submit(const v1::CreateJobRequest& request);

  // The job once it has ended, or as it stands after `patience`.
  absl::StatusOr<v1::Job> Await(const std::string& name, std::chrono::milliseconds patience) const;

  absl::Status List(const v1::ListJobsRequest& request, v1::ListJobsResponse& page) const;

  // Asks the job to stop, without waiting.
  absl::Status Cancel(const std::string& name);

  // Only for a job that has ended.
  absl::Status Delete(const std::string& name);

  // Cancels every job of this replica, and refuses new ones.
  void Close();

  // Of this replica.
  Counts counts() const;

 private:
  using Clock = std::chrono::steady_clock;

  // One of this replica's, until its end is in the store.
  struct Job {
    v1::Job Snapshot() const;

    v1::Job record;
    std::string caller;
    Work work;  // Only while it is queued, since it keeps a model or a policy alive.
    std::stop_source stop;
    Clock::time_point start;
    std::optional<v1::Job> end;  // Not shown until it is on disk.
    bool saved = false;
  };
  using JobHandle = std::shared_ptr<Job>;

  // How long another runner's job has been seen with the same beat.
  struct Silence {
    std::int64_t beat = 0;
    int missed = 0;
  };

  void RunJobs();
  absl::StatusOr<v1::TaskResult> Perform(Job& job, const Work& work);

  // These need the lock.
  absl::Status CheckRoom() const;
  void Queue(const JobHandle& job);
  bool Stop(const std::string& name);  // False unless the job is here, and has not ended.
  void End(Job& job, absl::StatusOr<v1::TaskResult> outcome);

  // The keeper's thread, in job_keeper.cc. These take the lock.
  void Keep();
  void SaveEnds();
  void Beat();
  absl::Status Inspect();
  absl::Status TakeOver(const StoredJob& seen);

  const Options options_;
  WorkerPool& pool_;
  const bool shared_;
  const Preparer prepare_;
  JobTable table_;
  std::map<std::string, Silence> silences_;  // Only the keeper uses it.

  mutable std::mutex mutex_;
  std::condition_variable job_queued_;
  std::condition_variable keeper_needed_;
  mutable std::condition_variable job_ended_;
  bool resumed_ = false;
  bool closed_ = false;
  bool drained_ = false;  // No job runs, or ever will.
  bool keeper_called_ = false;
  int arriving_ = 0;  // Jobs that have a place, and are being written to the store.
  int running_ = 0;
  std::map<std::string, JobHandle> jobs_;
  std::deque<JobHandle> queue_;

  store::Subscription cancellations_;
  std::vector<std::jthread> threads_;
  std::jthread keeper_;  // Last, so that it is joined first.
};

}  // namespace fettle::server
