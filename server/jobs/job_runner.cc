#include "server/jobs/job_runner.h"

#include <fmt/format.h>

#include <cstring>
#include <exception>
#include <new>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"
#include "server/access/caller.h"
#include "server/log.h"
#include "server/registry/clock.h"

namespace fettle::server {
namespace {

constexpr std::size_t kMaxRequestIdBytes = 128;
constexpr std::chrono::milliseconds kPollInterval(100);

absl::Status NeverStarted() {
  return absl::CancelledError("the job was cancelled before it started");
}

}  // namespace

absl::Status Persist(std::stop_token stop, absl::FunctionRef<absl::Status()> write) {
  absl::Status status = write();
  while (absl::IsUnavailable(status) && !stop.stop_requested()) status = write();
  return status;
}

v1::Job JobRunner::Job::Snapshot() const {
  v1::Job snapshot = record;
  if (record.state() == v1::Job::STATE_RUNNING) {
    snapshot.set_seconds(std::chrono::duration<double>(Clock::now() - start).count());
  }
  return snapshot;
}

JobRunner::JobRunner(const Options& options, WorkerPool& pool, store::Database& database,
                     Preparer prepare)
    : options_(options),
      pool_(pool),
      shared_(database.shared()),
      prepare_(std::move(prepare)),
      table_(database, options.max_ended),
      // One that is missed is found at the next beat.
      cancellations_(database.Listen(kCancellations,
                                     [this](std::optional<std::string_view> name) {
                                       const std::scoped_lock lock(mutex_);
                                       if (name) Stop(std::string(*name));
                                     })),
      keeper_([this] { Keep(); }) {}

JobRunner::~JobRunner() {
  Close();
  threads_.clear();
  const std::scoped_lock lock(mutex_);
  drained_ = keeper_called_ = true;
  keeper_needed_.notify_one();
}

void JobRunner::Resume() {
  const std::scoped_lock lock(mutex_);
  resumed_ = keeper_called_ = true;
  keeper_needed_.notify_one();
}

absl::StatusOr<v1::Job> JobRunner::Submit(const v1::CreateJobRequest& request) {
  if (request.request_id().size() > kMaxRequestIdBytes) {
    return FieldError("request_id", fmt::format("past the limit of {} bytes", kMaxRequestIdBytes));
  }
  v1::Job record;
  record.set_name(kJobPrefix + store::NewId());
  *record.mutable_task() = request.task();
  record.mutable_task()->DiscardUnknownFields();
  record.set_state(v1::Job::STATE_QUEUED);
  *record.mutable_create_time() = Now();
  absl::StatusOr<Work> work = prepare_(record.task());

  // An objection waits for the store: a retry must find its job even if the model has gone since.
  std::unique_lock lock(mutex_);
  const absl::Status objection = work.ok() ? CheckRoom() : work.status();
  const int places = objection.ok() ? 1 : 0;
  arriving_ += places;
  lock.unlock();
  const absl::Cleanup arrived = [&] {
    if (!lock.owns_lock()) lock.lock();
    arriving_ -= places;
  };
  FETTLE_ASSIGN_OR_RETURN(v1::Job stored,
                          table_.Add(record, request.request_id(), CurrentCaller(), objection));
  if (stored.name() != record.name()) return stored;
  LogChange("created " + record.name());
  lock.lock();
  Queue(std::make_shared<Job>(record, CurrentCaller(), *std::move(work)));
  return record;
}

absl::StatusOr<v1::Job> JobRunner::Await(const std::string& name,
                                         std::chrono::milliseconds patience) const {
  const Clock::time_point deadline = Clock::now() + patience;
  while (true) {
    std::unique_lock lock(mutex_);
    if (const auto found = jobs_.find(name); found != jobs_.end()) {
      const JobHandle job = found->second;
      job_ended_.wait_until(lock, deadline, [&] { return job->saved || HasEnded(job->record); });
      if (!job->saved) return job->Snapshot();
    }
    lock.unlock();
    FETTLE_ASSIGN_OR_RETURN(v1::Job job, table_.Find(name));
    if (HasEnded(job) || Clock::now() >= deadline) return job;
    std::this_thread::sleep_until(std::min(deadline, Clock::now() + kPollInterval));
  }
}

absl::Status JobRunner::List(const v1::ListJobsRequest& request, v1::ListJobsResponse& page) const {
  FETTLE_RETURN_IF_ERROR(table_.List(request, page));
  const std::scoped_lock lock(mutex_);
  for (v1::Job& job : *page.mutable_jobs()) {
    const auto here = jobs_.find(job.name());
    if (here != jobs_.end() && !HasEnded(job)) job = here->second->Snapshot();
  }
  return absl::OkStatus();
}

absl::Status JobRunner::Cancel(const std::string& name) {
  std::unique_lock lock(mutex_);
  bool stopped = Stop(name);
  lock.unlock();
  if (!stopped) {
    FETTLE_ASSIGN_OR_RETURN(stopped, table_.Cancel(name));
  }
  if (stopped) LogChange("cancelled " + name);
  return absl::OkStatus();
}

absl::Status JobRunner::Delete(const std::string& name) {
  FETTLE_RETURN_IF_ERROR(table_.Delete(name));
  LogChange("deleted " + name);
  return absl::OkStatus();
}

void JobRunner::Close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  for (const auto& [name, job] : jobs_) Stop(name);
  job_queued_.notify_all();
}

JobRunner::Counts JobRunner::counts() const {
  const std::scoped_lock lock(mutex_);
  return {.running = running_, .queued = static_cast<int>(queue_.size())};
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
    End(*job, std::move(outcome));
  }
}

absl::StatusOr<v1::TaskResult> JobRunner::Perform(Job& job, const Work& work) {
  const auto report = [&](const v1::Progress& progress) {
    const std::scoped_lock lock(mutex_);
    *job.record.mutable_progress() = progress;
  };
  const std::string& name = job.record.name();
  const JobContext context = {.pool = pool_, .stop = job.stop.get_token(), .report = report};
  absl::StatusOr<v1::TaskResult> outcome;
  try {
    const CallerScope caller(job.caller);
    const absl::Status started = Persist(context.stop, [&] { return table_.Start(job.record); });
    if (absl::IsCancelled(started)) {
      job.stop.request_stop();
      return NeverStarted();
    }
    if (started.ok()) Log(LogLevel::kInfo, name + " started");
    outcome = started.ok() ? work(name.substr(std::strlen(kJobPrefix)), context) : started;
  } catch (const std::bad_alloc&) {
    outcome = absl::ResourceExhaustedError("the machine ran out of memory");
  } catch (const std::exception& error) {
    outcome = absl::InternalError(error.what());
  }
  if (outcome.ok()) {
    Log(LogLevel::kInfo, name + " ended");
  } else {
    Log(LogLevel::kWarning, name + " failed: " + outcome.status().ToString());
  }
  return outcome;
}

absl::Status JobRunner::CheckRoom() const {
  if (closed_) return absl::UnavailableError("the daemon is stopping");
  if (running_ + arriving_ + std::ssize(queue_) < options_.max_running + options_.max_queued) {
    return absl::OkStatus();
  }
  return absl::ResourceExhaustedError(
      fmt::format("the queue is at its limit of {} jobs; try again later", options_.max_queued));
}

void JobRunner::Queue(const JobHandle& job) {
  jobs_.emplace(job->record.name(), job);
  queue_.push_back(job);
  if (closed_) {
    Stop(job->record.name());
  } else if (threads_.size() < options_.max_running && threads_.size() < running_ + queue_.size()) {
    threads_.emplace_back([this] { RunJobs(); });
  }
  job_queued_.notify_one();
}

bool JobRunner::Stop(const std::string& name) {
  const auto found = jobs_.find(name);
  if (found == jobs_.end() || found->second->end) return false;
  const JobHandle& job = found->second;
  job->stop.request_stop();
  if (std::erase(queue_, job) > 0) {
    job->work = nullptr;
    End(*job, NeverStarted());
  }
  return true;
}

void JobRunner::End(Job& job, absl::StatusOr<v1::TaskResult> outcome) {
  job.end = Ended(job.Snapshot(), std::move(outcome), job.stop.stop_requested());
  keeper_called_ = true;
  keeper_needed_.notify_one();
}

}  // namespace fettle::server
