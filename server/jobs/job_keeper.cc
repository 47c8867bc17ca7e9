// The runner's thread that keeps the store in step with its jobs, and looks for jobs whose runner
// has died.

#include <set>
#include <utility>

#include "core/base/errors.h"
#include "server/jobs/job_runner.h"
#include "server/log.h"

namespace fettle::server {
namespace {

// Beats are counted, not timed, so that neither the replicas' clocks nor an outage of the store
// makes a living runner seem dead.
constexpr int kMissedBeats = 10;

}  // namespace

void JobRunner::Keep() {
  bool inspected = false;
  Clock::time_point next_beat = Clock::now();
  while (true) {
    std::unique_lock lock(mutex_);
    keeper_needed_.wait_until(lock, next_beat, [&] { return keeper_called_; });
    keeper_called_ = false;
    const bool last_turn = drained_;
    const bool may_inspect = resumed_ && !closed_;
    lock.unlock();

    const bool due = Clock::now() >= next_beat;
    try {
      SaveEnds();
      if (shared_ && due) Beat();
      // Without replicas, only a daemon before this one can have left jobs.
      if (may_inspect && (shared_ ? due : !inspected)) inspected = Inspect().ok();
    } catch (const std::bad_alloc&) {
      Log(LogLevel::kError, "the machine ran out of memory");
    }
    if (last_turn) return;
    if (due) next_beat = Clock::now() + options_.beat;
  }
}

void JobRunner::SaveEnds() {
  std::vector<v1::Job> ends;
  std::unique_lock lock(mutex_);
  for (const auto& [name, job] : jobs_) {
    if (job->end) ends.push_back(*job->end);
  }
  if (ends.empty()) return;
  lock.unlock();
  const absl::Status status = table_.Save(ends);
  if (absl::IsUnavailable(status)) return;

  lock.lock();
  for (const v1::Job& end : ends) {
    Job& job = *jobs_.at(end.name());
    if (status.ok()) {
      job.saved = true;
      jobs_.erase(end.name());
    } else if (!HasEnded(job.record)) {
      // As on a full disk. A result cannot be promised, but a failure outlasts even a crash.
      job.record = end.has_error() ? end : Ended(end, status, /*cancelled=*/false);
      job.end = job.record;
    }
  }
  job_ended_.notify_all();
}

void JobRunner::Beat() {
  std::vector<v1::Job> living;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [name, job] : jobs_) {
      if (!job->end) living.push_back(job->Snapshot());
    }
  }
  if (!living.empty()) table_.Save(living).IgnoreError();  // The next may get through.
}

absl::Status JobRunner::Inspect() {
  // Noted first, since a job that arrives later may be missing from the store's answer.
  std::set<std::string> here;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [name, job] : jobs_) here.insert(name);
  }
  FETTLE_ASSIGN_OR_RETURN(const std::vector<StoredJob> unended, table_.ListUnended());

  std::set<std::string> to_stop = here;
  std::map<std::string, Silence> silences;
  absl::Status status;
  for (const StoredJob& job : unended) {
    const std::string& name = job.record.name();
    if (here.contains(name)) {
      if (job.ours && !job.cancelled) to_stop.erase(name);
      continue;
    }
    const Silence last = silences_[name];
    const int missed = job.beat == last.beat ? last.missed + 1 : 0;
    silences[name] = {job.beat, missed};
    if (shared_ ? missed >= kMissedBeats : !job.ours) status.Update(TakeOver(job));
  }
  silences_ = std::move(silences);

  const std::scoped_lock lock(mutex_);
  for (const std::string& name : to_stop) Stop(name);
  return status;
}

absl::Status JobRunner::TakeOver(const StoredJob& seen) {
  FETTLE_ASSIGN_OR_RETURN(const std::optional<StoredJob> job, table_.TakeOver(seen));
  if (!job) return absl::OkStatus();
  Log(LogLevel::kInfo, job->record.name() + " was left waiting, and is queued again");
  // Its model may take long to load, which must not hold up the beats.
  Work work = [this, task = job->record.task()](
                  const std::string& id,
                  const JobContext& context) -> absl::StatusOr<v1::TaskResult> {
    FETTLE_ASSIGN_OR_RETURN(const Work prepared, prepare_(task));
    return prepared(id, context);
  };
  const std::scoped_lock lock(mutex_);
  Queue(std::make_shared<Job>(job->record, job->caller, std::move(work)));
  return absl::OkStatus();
}

}  // namespace fettle::server
