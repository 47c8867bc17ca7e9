#include "server/jobs/job_table.h"

#include <fmt/format.h>
#include <google/protobuf/util/message_differencer.h>

#include "core/base/errors.h"
#include "server/registry/clock.h"
#include "server/registry/paging.h"
#include "server/rpc/status_text.h"
#include "server/store/schema.h"

namespace fettle::server {
namespace {

using store::Blob;
using store::ReadTransaction;
using store::Rows;
using store::WriteTransaction;

const std::string kSelect = "SELECT name, record, caller, runner, beat, cancelled FROM jobs";

v1::Job CutOff(StoredJob job) {
  return Ended(std::move(job.record),
               absl::AbortedError("the daemon that had the job stopped, or lost its store; create "
                                  "the job again, with a new request id"),
               job.cancelled);
}

}  // namespace

bool HasEnded(const v1::Job& job) { return job.outcome_case() != v1::Job::OUTCOME_NOT_SET; }

v1::Job Ended(v1::Job job, absl::StatusOr<v1::TaskResult> outcome, bool cancelled) {
  *job.mutable_end_time() = Now();
  if (outcome.ok()) {
    job.set_state(v1::Job::STATE_SUCCEEDED);
    *job.mutable_result() = *std::move(outcome);
  } else {
    job.set_state(v1::Job::STATE_FAILED);
    job.mutable_error()->set_code(outcome.status().raw_code());
    job.mutable_error()->set_message(TextOf(outcome.status()));
  }
  if (cancelled) job.set_state(v1::Job::STATE_CANCELLED);
  return job;
}

absl::StatusOr<v1::Job> JobTable::Add(const v1::Job& job, const std::string& request_id,
                                      const std::string& caller, const absl::Status& objection) {
  v1::Job first;
  const auto add = [&](WriteTransaction& transaction) {
    // The name finds what an earlier run of this write left.
    FETTLE_ASSIGN_OR_RETURN(
        const Rows rows,
        request_id.empty()
            ? transaction.Query(kSelect + " WHERE name = $1", {job.name()})
            : transaction.Query(kSelect + " WHERE request_id = $1", {Blob{request_id}}));
    if (!rows.empty()) {
      FETTLE_ASSIGN_OR_RETURN(StoredJob stored, Parse(rows[0]));
      first = AsShown(std::move(stored));
      return absl::OkStatus();
    }
    FETTLE_RETURN_IF_ERROR(objection);
    first = job;
    transaction.Execute(
        "INSERT INTO jobs VALUES ($1, $2, $3, $4, 0, 0, 0, $5)",
        {job.name(), Blob{request_id}, caller, runner_, Blob{job.SerializeAsString()}});
    return absl::OkStatus();
  };
  FETTLE_RETURN_IF_ERROR(database_.Write(add));
  if (first.name() == job.name() ||
      google::protobuf::util::MessageDifferencer::Equals(first.task(), job.task())) {
    return first;
  }
  return absl::AlreadyExistsError(
      fmt::format("request_id: {} has this id and another task", first.name()));
}

absl::StatusOr<v1::Job> JobTable::Find(const std::string& name) const {
  StoredJob job;
  FETTLE_RETURN_IF_ERROR(database_.Read([&](ReadTransaction& transaction) {
    FETTLE_ASSIGN_OR_RETURN(job, Read(transaction, name));
    return absl::OkStatus();
  }));
  return AsShown(std::move(job));
}

absl::Status JobTable::List(const v1::ListJobsRequest& request, v1::ListJobsResponse& page) const {
  return database_.Read([&](ReadTransaction& transaction) {
    FETTLE_ASSIGN_OR_RETURN(const Rows rows,
                            ReadPage(transaction, kSelect, kJobPrefix, request, page));
    for (const store::Row& row : rows) {
      FETTLE_ASSIGN_OR_RETURN(StoredJob job, Parse(row));
      *page.add_jobs() = AsShown(std::move(job));
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<StoredJob>> JobTable::ListUnended() const {
  Rows rows;
  FETTLE_RETURN_IF_ERROR(database_.Read([&](ReadTransaction& transaction) {
    FETTLE_ASSIGN_OR_RETURN(rows, transaction.Query(kSelect + " WHERE ended = 0", {}));
    return absl::OkStatus();
  }));
  std::vector<StoredJob> jobs;
  for (const store::Row& row : rows) {
    FETTLE_ASSIGN_OR_RETURN(jobs.emplace_back(), Parse(row));
  }
  std::ranges::sort(jobs, [](const StoredJob& a, const StoredJob& b) {
    return a.record.create_time() < b.record.create_time();
  });
  return jobs;
}

absl::Status JobTable::Start(const v1::Job& job) {
  return database_.Write([&](WriteTransaction& transaction) {
    FETTLE_ASSIGN_OR_RETURN(const StoredJob stored, Read(transaction, job.name()));
    if (!stored.ours || stored.cancelled || HasEnded(stored.record)) return absl::CancelledError();
    Write(transaction, job);
    return absl::OkStatus();
  });
}

absl::Status JobTable::Save(std::span<const v1::Job> jobs) {
  return database_.Write([&](WriteTransaction& transaction) {
    for (const v1::Job& job : jobs) Write(transaction, job);
    return absl::OkStatus();
  });
}

absl::StatusOr<bool> JobTable::Cancel(const std::string& name) {
  bool unended = false;
  FETTLE_RETURN_IF_ERROR(database_.Write([&](WriteTransaction& transaction) {
    FETTLE_ASSIGN_OR_RETURN(const StoredJob job, Read(transaction, name));
    unended = !HasEnded(job.record);
    if (!unended) return absl::OkStatus();
    transaction.Execute("UPDATE jobs SET cancelled = 1 WHERE name = $1", {name});
    transaction.Announce(kCancellations, name);
    return absl::OkStatus();
  }));
  return unended;
}

absl::Status JobTable::Delete(const std::string& name) {
  bool found = false;  // By an earlier run, which may have been committed.
  const absl::Status status = database_.Write([&](WriteTransaction& transaction) {
    FETTLE_ASSIGN_OR_RETURN(StoredJob job, Read(transaction, name));
    if (!HasEnded(AsShown(std::move(job)))) {
      return absl::FailedPreconditionError(
          fmt::format("'{}' has not ended; cancel it first", name));
    }
    found = true;
    transaction.Execute("DELETE FROM jobs WHERE name = $1", {name});
    return absl::OkStatus();
  });
  return found && absl::IsNotFound(status) ? absl::OkStatus() : status;
}

absl::StatusOr<std::optional<StoredJob>> JobTable::TakeOver(const StoredJob& seen) {
  const std::string& name = seen.record.name();
  std::optional<StoredJob> to_run;
  FETTLE_RETURN_IF_ERROR(database_.Write([&](WriteTransaction& transaction) {
    to_run.reset();
    FETTLE_ASSIGN_OR_RETURN(StoredJob job, Read(transaction, name));
    if (job.beat != seen.beat || HasEnded(job.record)) return absl::OkStatus();
    transaction.Execute("UPDATE jobs SET runner = $1, beat = beat + 1 WHERE name = $2",
                        {runner_, name});
    if (job.record.state() == v1::Job::STATE_QUEUED && !job.cancelled) {
      to_run = std::move(job);
    } else {
      Write(transaction, CutOff(std::move(job)));
    }
    return absl::OkStatus();
  }));
  return to_run;
}

absl::StatusOr<StoredJob> JobTable::Parse(const store::Row& row) const {
  FETTLE_ASSIGN_OR_RETURN(v1::Job record, RecordOf<v1::Job>(row));
  return StoredJob{std::move(record), row[2].bytes, row[3].bytes == runner_, row[4].integer,
                   row[5].integer != 0};
}

absl::StatusOr<StoredJob> JobTable::Read(ReadTransaction& transaction,
                                         const std::string& name) const {
  FETTLE_ASSIGN_OR_RETURN(const Rows rows, transaction.Query(kSelect + " WHERE name = $1", {name}));
  if (rows.empty()) return store::NoSuch("job", name);
  return Parse(rows[0]);
}

// Where there are no replicas, another runner is a dead one, even if a full disk keeps that from
// being written down.
v1::Job JobTable::AsShown(StoredJob job) const {
  const bool dead =
      !database_.shared() && !job.ours && job.record.state() == v1::Job::STATE_RUNNING;
  return dead ? CutOff(std::move(job)) : std::move(job.record);
}

void JobTable::Write(WriteTransaction& transaction, const v1::Job& job) const {
  const std::string bytes = job.SerializeAsString();
  const std::string ours = " WHERE name = $1 AND runner = $2 AND ended = 0";
  if (HasEnded(job)) {
    transaction.Execute(
        "UPDATE jobs SET record = $3, ended = (SELECT MAX(ended) + 1 FROM jobs)" + ours,
        {job.name(), runner_, Blob{bytes}});
    transaction.Execute(
        "DELETE FROM jobs WHERE ended > 0 AND ended <= (SELECT MAX(ended) FROM jobs) - $1",
        {max_ended_});
  } else if (job.state() == v1::Job::STATE_RUNNING) {
    transaction.Execute("UPDATE jobs SET record = $3, beat = beat + 1" + ours,
                        {job.name(), runner_, Blob{bytes}});
  } else {
    // Not the record, since the job may have started after this copy was made.
    transaction.Execute("UPDATE jobs SET beat = beat + 1" + ours, {job.name(), runner_});
  }
}

}  // namespace fettle::server
