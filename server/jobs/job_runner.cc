#include "server/jobs/job_runner.h"

#include <fmt/format.h>

#include <exception>
#include <new>
#include <random>
#include <utility>

#include "core/base/errors.h"
#include "server/log.h"
#include "server/registry/clock.h"
#include "server/registry/lookup.h"
#include "server/registry/paging.h"

namespace fettle::server {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kMaxRequestIdBytes = 128;
constexpr char kJobPrefix[] = "jobs/";

std::string NewId() {
  std::random_device random;
  return fmt::format("{:08x}{:04x}", random(), random() & 0xffff);
}

}  // namespace

struct JobRunner::Job {
  v1::Job Snapshot() const {
    v1::Job snapshot = record;
    if (record.state() == v1::Job::STATE_RUNNING) {
      snapshot.set_seconds(std::chrono::duration<double>(Clock::now() - start).count());
    }
    return snapshot;
  }

  std::string id;
  std::string request_id;
  Work work;  // Only while it is queued, since it keeps a model or a policy alive.
  v1::Job record;
  std::stop_source stop;
  Clock::time_point start;
};

bool HasEnded(const v1::Job& job) { return job.outcome_case() != v1::Job::OUTCOME_NOT_SET; }

JobRunner::JobRunner(const Options& options, WorkerPool& pool) : options_(options), pool_(pool) {}

JobRunner::~JobRunner() { Close(); }

absl::StatusOr<v1::Job> JobRunner::Submit(const v1::CreateJobRequest& request,
                                          const std::function<absl::StatusOr<Work>()>& prepare) {
  if (request.request_id().size() > kMaxRequestIdBytes) {
    return FieldError("request_id", fmt::format("past the limit of {} bytes", kMaxRequestIdBytes));
  }
  const auto job = std::make_shared<Job>(NewId(), request.request_id());
  job->record.set_name(kJobPrefix + job->id);
  *job->record.mutable_task() = request.task();
  job->record.mutable_task()->DiscardUnknownFields();
  job->record.set_state(v1::Job::STATE_QUEUED);
  *job->record.mutable_create_time() = Now();
  absl::StatusOr<Work> work = prepare();

  const std::scoped_lock lock(mutex_);
  // Before the work's own errors: a retry must find its job even if the model has gone since.
  if (const auto found = by_request_id_.find(job->request_id); found != by_request_id_.end()) {
    const Job& first = *found->second;
    if (first.record.task().SerializeAsString() == job->record.task().SerializeAsString()) {
      return first.Snapshot();
    }
    return absl::AlreadyExistsError(
        fmt::format("request_id: {} has this id and another task", first.record.name()));
  }
  FETTLE_ASSIGN_OR_RETURN(job->work, std::move(work));
  FETTLE_RETURN_IF_ERROR(CheckRoom());
  if (threads_.size() < options_.max_running && threads_.size() <= running_ + queue_.size()) {
    threads_.emplace_back([this] { RunJobs(); });
  }
  jobs_.emplace(job->record.name(), job);
  if (!job->request_id.empty()) by_request_id_.emplace(job->request_id, job);
  queue_.push_back(job);
  job_queued_.notify_one();
  return job->Snapshot();
}

absl::StatusOr<v1::Job> JobRunner::Await(const std::string& name,
                                         std::chrono::milliseconds patience) const {
  std::unique_lock lock(mutex_);
  FETTLE_ASSIGN_OR_RETURN(const JobHandle job, Lookup(jobs_, "job", name));
  job_ended_.wait_for(lock, patience, [&] { return HasEnded(job->record); });
  return job->Snapshot();
}

absl::Status JobRunner::List(const v1::ListJobsRequest& request, v1::ListJobsResponse& page) const {
  const std::scoped_lock lock(mutex_);
  return FillPage(jobs_, kJobPrefix, request, page,
                  [&](const JobHandle& job) { *page.add_jobs() = job->Snapshot(); });
}

absl::Status JobRunner::Cancel(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  FETTLE_ASSIGN_OR_RETURN(const JobHandle job, Lookup(jobs_, "job", name));
  Stop(job);
  return absl::OkStatus();
}

absl::Status JobRunner::Delete(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  FETTLE_ASSIGN_OR_RETURN(const JobHandle job, Lookup(jobs_, "job", name));
  if (!HasEnded(job->record)) {
    return absl::FailedPreconditionError(fmt::format("'{}' has not ended; cancel it first", name));
  }
  Forget(job);
  return absl::OkStatus();
}

void JobRunner::Close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  while (!queue_.empty()) Stop(JobHandle(queue_.front()));
  for (const auto& [name, job] : jobs_) job->stop.request_stop();
  job_queued_.notify_all();
}

void JobRunner::RunJobs() {
  std::unique_lock lock(mutex_);
  while (true) {
    job_queued_.wait(lock, [&] { return closed_ || !queue_.empty(); });
    if (closed_) return;
    const JobHandle job = std::move(queue_.front());
    queue_.pop_front();
    ++running_;
    job->record.set_state(v1::Job::STATE_RUNNING);
    job->start = Clock::now();

    lock.unlock();
    absl::StatusOr<v1::TaskResult> outcome = Perform(*job, std::exchange(job->work, nullptr));
    lock.lock();
    --running_;
    End(job, std::move(outcome));
  }
}

absl::StatusOr<v1::TaskResult> JobRunner::Perform(Job& job, const Work& work) {
  const auto report = [&](const v1::Progress& progress) {
    const std::scoped_lock lock(mutex_);
    *job.record.mutable_progress() = progress;
  };
  absl::StatusOr<v1::TaskResult> outcome;
  try {
    Log(LogLevel::kInfo, kJobPrefix + job.id + " started");
    outcome = work(job.id, {.pool = pool_, .stop = job.stop.get_token(), .report = report});
  } catch (const std::bad_alloc&) {
    outcome = absl::ResourceExhaustedError("the machine ran out of memory");
  } catch (const std::exception& error) {
    outcome = absl::InternalError(error.what());
  }
  if (outcome.ok()) {
    Log(LogLevel::kInfo, kJobPrefix + job.id + " ended");
  } else {
    Log(LogLevel::kWarning, kJobPrefix + job.id + " failed: " + outcome.status().ToString());
  }
  return outcome;
}

absl::Status JobRunner::CheckRoom() const {
  if (closed_) return absl::UnavailableError("the daemon is stopping");
  if (running_ + std::ssize(queue_) < options_.max_running + options_.max_queued) {
    return absl::OkStatus();
  }
  return absl::ResourceExhaustedError(
      fmt::format("the queue is at its limit of {} jobs; try again later", options_.max_queued));
}

void JobRunner::Stop(const JobHandle& job) {
  job->stop.request_stop();
  if (job->record.state() != v1::Job::STATE_QUEUED) return;
  std::erase(queue_, job);
  job->work = nullptr;
  End(job, absl::CancelledError("the job was cancelled before it started"));
}

void JobRunner::End(const JobHandle& job, absl::StatusOr<v1::TaskResult> outcome) {
  v1::Job& record = job->record = job->Snapshot();
  *record.mutable_end_time() = Now();
  if (outcome.ok()) {
    record.set_state(v1::Job::STATE_SUCCEEDED);
    *record.mutable_result() = *std::move(outcome);
  } else {
    record.set_state(v1::Job::STATE_FAILED);
    record.mutable_error()->set_code(outcome.status().raw_code());
    record.mutable_error()->set_message(std::string(outcome.status().message()));
  }
  if (job->stop.stop_requested()) record.set_state(v1::Job::STATE_CANCELLED);
  ended_.push_back(job);
  if (std::ssize(ended_) > options_.max_ended) Forget(JobHandle(ended_.front()));
  job_ended_.notify_all();
}

void JobRunner::Forget(const JobHandle& job) {
  std::erase(ended_, job);
  by_request_id_.erase(job->request_id);
  jobs_.erase(job->record.name());
}

}  // namespace fettle::server
