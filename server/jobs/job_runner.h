// Queues jobs, runs a few at a time, and remembers the latest that have ended.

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
#include "server/kinds/job_context.h"

namespace fettle::server {

// A job's work. `id` is the last part of the job's name. It may throw, which fails the job.
using Work =
    std::function<absl::StatusOr<v1::TaskResult>(const std::string& id, const JobContext&)>;

bool HasEnded(const v1::Job& job);

// Thread-safe. Each running job has a thread of its own, but computes only on a seat of the pool.
class JobRunner {
 public:
  struct Options {
    int max_running = 8;
    int max_queued = 64;
    int max_ended = 1'000;
  };

  JobRunner(const Options& options, WorkerPool& pool);
  ~JobRunner();

  // Queues the work that `prepare` gives, unless the request is a retry.
  absl::StatusOr<v1::Job> Submit(const v1::CreateJobRequest& request,
                                 const std::function<absl::StatusOr<Work>()>& prepare);

  // The job once it has ended, or as it stands after `patience`.
  absl::StatusOr<v1::Job> Await(const std::string& name, std::chrono::milliseconds patience) const;

  absl::Status List(const v1::ListJobsRequest& request, v1::ListJobsResponse& page) const;

  // Asks the job to stop, without waiting.
  absl::Status Cancel(const std::string& name);

  // Only for a job that has ended.
  absl::Status Delete(const std::string& name);

  // Cancels every job, and refuses new ones.
  void Close();

 private:
  struct Job;
  using JobHandle = std::shared_ptr<Job>;

  void RunJobs();
  absl::StatusOr<v1::TaskResult> Perform(Job& job, const Work& work);

  // These need the lock.
  absl::Status CheckRoom() const;
  void Stop(const JobHandle& job);
  void End(const JobHandle& job, absl::StatusOr<v1::TaskResult> outcome);
  void Forget(const JobHandle& job);

  const Options options_;
  WorkerPool& pool_;
  mutable std::mutex mutex_;
  std::condition_variable job_queued_;
  mutable std::condition_variable job_ended_;
  bool closed_ = false;
  int running_ = 0;
  std::map<std::string, JobHandle> jobs_;
  std::map<std::string, JobHandle> by_request_id_;
  std::deque<JobHandle> queue_;
  std::deque<JobHandle> ended_;
  std::vector<std::jthread> threads_;  // Last, so that they are joined first.
};

}  // namespace fettle::server
