// Jobs as the store holds them, and the rules by which replicas share them.
//
// A job belongs to one runner, which alone may start or end it. Another takes it over only once it
// has stopped beating: a waiting job to run it, and a running one to mark it failed. So no job is
// started twice.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fettle/v1/job.pb.h"
#include "server/store/database.h"

namespace fettle::server {

inline constexpr char kJobPrefix[] = "jobs/";
inline constexpr char kCancellations[] = "cancellations";  // A topic, with the names of jobs.

bool HasEnded(const v1::Job& job);

// `job` with its outcome.
v1::Job Ended(v1::Job job, absl::StatusOr<v1::TaskResult> outcome, bool cancelled);

struct StoredJob {
  v1::Job record;
  std::string caller;
  bool ours = false;
  std::int64_t beat = 0;
  bool cancelled = false;
};

// One runner's view. Thread-safe.
class JobTable {
 public:
  JobTable(store::Database& database, int max_ended) : database_(database), max_ended_(max_ended) {}

  // Gives the job that has the request id, if there is one. Otherwise it gives `objection`, or if
  // that is OK it adds `job`.
  absl::StatusOr<v1::Job> Add(const v1::Job& job, const std::string& request_id,
                              const std::string& caller, const absl::Status& objection);

  absl::StatusOr<v1::Job> Find(const std::string& name) const;
  absl::Status List(const v1::ListJobsRequest& request, v1::ListJobsResponse& page) const;
  absl::StatusOr<std::vector<StoredJob>> ListUnended() const;

  // CANCELLED if the job has been cancelled or taken over.
  absl::Status Start(const v1::Job& job);

  // Writes how far the jobs have come, or their ends, where they are still this runner's.
  absl::Status Save(std::span<const v1::Job> jobs);

  // Asks the job's runner to stop it. False if it has ended.
  absl::StatusOr<bool> Cancel(const std::string& name);

  absl::Status Delete(const std::string& name);

  // Unless the job has beaten since it was `seen`. Gives it, if it is still to be run.
  absl::StatusOr<std::optional<StoredJob>> TakeOver(const StoredJob& seen);

 private:
  absl::StatusOr<StoredJob> Parse(const store::Row& row) const;
  absl::StatusOr<StoredJob> Read(store::ReadTransaction& transaction,
                                 const std::string& name) const;
  v1::Job AsShown(StoredJob job) const;
  void Write(store::WriteTransaction& transaction, const v1::Job& job) const;

  store::Database& database_;
  const int max_ended_;
  const std::string runner_ = store::NewId();
};

}  // namespace fettle::server
