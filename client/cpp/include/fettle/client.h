// The C++ SDK: the daemon's API with deadlines, safe retries and paging.

#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "fettle/v1/asset.pb.h"
#include "fettle/v1/forecast.pb.h"
#include "fettle/v1/job.pb.h"
#include "fettle/v1/model.pb.h"
#include "fettle/v1/plan.pb.h"
#include "fettle/v1/policy.pb.h"
#include "fettle/v1/records_service.pb.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace fettle {

struct ClientOptions {
  // For a call with all its retries. A job may take longer, as long as the daemon keeps reporting.
  std::chrono::milliseconds deadline = std::chrono::seconds(30);
  // The same for a call that carries a file, and for a forecast or a plan.
  std::chrono::milliseconds model_deadline = std::chrono::minutes(5);
  // Only UNAVAILABLE is retried. Every call is safe to repeat.
  int max_attempts = 6;
  // The wait before the second attempt, which doubles after each.
  std::chrono::milliseconds first_backoff{100};

  // Each of these turns TLS on. The paths are of PEM files, which are read once.
  bool tls = false;      // Trusts the system's roots.
  std::string tls_ca;    // Trusts these certificates instead.
  std::string tls_cert;  // For mutual TLS, with its key.
  std::string tls_key;

  // Beyond loopback a token is sent only over TLS. The file comes first.
  std::string token_file;
  std::string token;
};

namespace internal {

struct CallSettings : ClientOptions {
  absl::Status fault;  // In the options. Every call gives it.
  std::shared_ptr<grpc::Channel> channel;
};

}  // namespace internal

// Called for each response of a watch, which may have no events. False ends the watch.
using AssetObserver = std::function<bool(const v1::WatchAssetsResponse&)>;

// Called with the job as it stands, about ten times a second, on the calling thread.
using JobObserver = std::function<void(const v1::Job&)>;

struct ReportPage {
  v1::ReportResult result;
  std::string html;
};

// Thread-safe. Copies share one connection. Errors carry the daemon's code and message.
class Client {
 public:
  // `address` is HOST:PORT. The connection is made at the first call, which also reports any
  // fault in the options.
  explicit Client(const std::string& address, const ClientOptions& options = {});
  // For a channel with credentials or arguments of your own.
  explicit Client(const std::shared_ptr<grpc::Channel>& channel, const ClientOptions& options = {});
  // Takes over a connected, non-blocking socket, whose other end `fettled --connection` serves.
  static Client OverSocket(int socket, const ClientOptions& options = {});

  // Streams the request's files if they are large.
  absl::StatusOr<v1::StoredModel> CreateModel(const v1::CreateModelRequest& request) const;
  absl::StatusOr<v1::StoredModel> CreateModelFromFile(
      const std::filesystem::path& path, const v1::ModelOverrides& overrides = {}) const;
  absl::StatusOr<v1::StoredModel> GetModel(const std::string& name) const;
  // The ending of `file_name` tells the format: .yaml, .pomdp, .tra, .drn or .txt.
  absl::StatusOr<v1::ExportModelResponse> ExportModel(const std::string& name,
                                                      const std::string& file_name) const;
  // Each list joins all its pages.
  absl::StatusOr<v1::ListModelsResponse> ListModels() const;
  absl::Status DeleteModel(const std::string& name, bool with_policies = false) const;

  absl::StatusOr<v1::UpdatedBelief> UpdateBelief(const std::string& model,
                                                 const v1::Update& update) const;
  absl::StatusOr<v1::BatchUpdateBeliefsResponse> BatchUpdateBeliefs(
      const v1::BatchUpdateBeliefsRequest& request) const;

  absl::StatusOr<v1::Policy> GetPolicy(const std::string& name) const;
  // The ending tells the format: .csv, .policy, .xml, .alpha or .dot. `step` counts from 0.
  absl::StatusOr<v1::ExportModelResponse> ExportPolicy(const std::string& name,
                                                       const std::string& file_name,
                                                       int step = 0) const;
  absl::StatusOr<v1::ListPoliciesResponse> ListPolicies(const std::string& model = "") const;
  absl::Status DeletePolicy(const std::string& name) const;

  absl::StatusOr<v1::Answer> QueryPolicy(const std::string& policy,
                                         const v1::Query& query = {}) const;
  absl::StatusOr<v1::BatchQueryPolicyResponse> BatchQueryPolicy(
      const v1::BatchQueryPolicyRequest& request) const;

  absl::StatusOr<v1::Forecast> GetForecast(const v1::GetForecastRequest& request) const;

  // Without a `request_id`, it makes one up for its own retries.
  absl::StatusOr<v1::Job> CreateJob(const v1::Task& task, const std::string& request_id = "") const;
  absl::StatusOr<v1::Job> GetJob(const std::string& name) const;
  absl::StatusOr<v1::ListJobsResponse> ListJobs() const;
  // Both return the job once it has ended.
  absl::StatusOr<v1::Job> WatchJob(const std::string& name, const JobObserver& observer = {}) const;
  absl::StatusOr<v1::Job> CancelJob(const std::string& name) const;
  absl::Status DeleteJob(const std::string& name) const;

  // Each creates a job and waits for its result.
  absl::StatusOr<v1::SolveResult> Solve(const std::string& model,
                                        const v1::SolveOptions& options = {},
                                        const JobObserver& observer = {}) const;
  absl::StatusOr<v1::SimulateResult> Simulate(const std::string& policy,
                                              const v1::SimulateOptions& options = {},
                                              const JobObserver& observer = {}) const;
  absl::StatusOr<v1::AbstractResult> Abstract(const std::string& model,
                                              const v1::AbstractOptions& options = {},
                                              const JobObserver& observer = {}) const;
  absl::StatusOr<v1::CompareResult> Compare(const std::string& policy,
                                            const v1::CompareOptions& options = {},
                                            const JobObserver& observer = {}) const;
  // These name uploaded records. The last two succeed even if some rows are refused.
  absl::StatusOr<v1::FitResult> Fit(const v1::FitTask& fit, const JobObserver& observer = {}) const;
  absl::StatusOr<v1::ImportResult> ImportAssets(const v1::ImportTask& histories,
                                                const JobObserver& observer = {}) const;
  absl::StatusOr<v1::FleetResult> CreateFleet(const v1::FleetTask& fleet,
                                              const JobObserver& observer = {}) const;
  // Also fetches the page.
  absl::StatusOr<ReportPage> Report(const v1::ReportTask& report,
                                    const JobObserver& observer = {}) const;
  // For a report's job of your own: fetches its page, which the daemon then forgets.
  absl::StatusOr<ReportPage> TakePage(v1::ReportResult result) const;

  absl::StatusOr<v1::Records> UploadRecords(const v1::File& file) const;
  absl::StatusOr<v1::Records> UploadRecordsFromFile(const std::filesystem::path& path) const;
  absl::StatusOr<v1::Records> GetRecords(const std::string& name) const;
  absl::StatusOr<v1::ExportModelResponse> DownloadRecords(const std::string& name) const;
  absl::StatusOr<v1::ListRecordsResponse> ListRecords() const;
  absl::Status DeleteRecords(const std::string& name) const;

  absl::StatusOr<v1::Asset> CreateAsset(const v1::CreateAssetRequest& request) const;
  absl::StatusOr<v1::Asset> GetAsset(const std::string& name) const;
  absl::StatusOr<v1::Asset> GetAsset(const v1::GetAssetRequest& request) const;
  absl::StatusOr<v1::ListAssetsResponse> ListAssets(
      const v1::ListAssetsRequest& request = {}) const;
  absl::Status DeleteAsset(const std::string& name) const;
  // Without an `event_id`, both make one up for their own retries. A move joins all its pages.
  absl::StatusOr<v1::Event> LabelAsset(v1::LabelAssetRequest request) const;
  absl::StatusOr<v1::MoveAssetsResponse> MoveAssets(v1::MoveAssetsRequest request) const;

  // After an error that leaves the outcome unknown, such as UNAVAILABLE, send the same again.
  absl::StatusOr<v1::Event> RecordEvent(const v1::RecordEventRequest& request) const;
  absl::StatusOr<v1::BatchRecordEventsResponse> BatchRecordEvents(
      const v1::BatchRecordEventsRequest& request) const;
  absl::StatusOr<v1::Event> GetEvent(const std::string& name) const;
  absl::StatusOr<v1::ListEventsResponse> ListEvents(const v1::ListEventsRequest& request) const;
  // Runs until the observer gives false. After a lost connection it goes on where it was, and gives
  // up only once it has heard nothing for the `deadline`.
  absl::Status WatchAssets(v1::WatchAssetsRequest request, const AssetObserver& observer) const;

  // Joins the pieces of the plan.
  absl::StatusOr<v1::Plan> PlanWork(const v1::PlanWorkRequest& request = {}) const;

 private:
  struct Stubs;

  absl::StatusOr<v1::TaskResult> Run(const v1::Task& task, const JobObserver& observer) const;

  std::shared_ptr<Stubs> stubs_;
  internal::CallSettings options_;
};

// The result of a job that has ended, or its error.
absl::StatusOr<v1::TaskResult> ResultOf(const v1::Job& job);

// The name and the bytes of one file, of at most 256 MB.
absl::StatusOr<v1::File> ReadFile(const std::filesystem::path& path);

// The bytes of the model file at `path`, for `CreateModelRequest.files`, and of those beside it
// with the same stem that belong to it: its properties, and for a .tra its labels and rewards.
absl::StatusOr<v1::FileSet> ReadModelFiles(const std::filesystem::path& path);

// Writes an export's files into `folder`, each whole or not at all. Unless told to `replace`, it
// refuses with ALREADY_EXISTS, and writes nothing, if one of them is there.
absl::Status WriteModelFiles(const v1::FileSet& files, const std::filesystem::path& folder,
                             bool replace = false);

}  // namespace fettle
