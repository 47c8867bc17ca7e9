#include "fettle/client.h"

#include <utility>

#include "client/cpp/calls.h"

namespace fettle {
namespace {

using Models = v1::ModelService::Stub;
using Policies = v1::PolicyService::Stub;
using Jobs = v1::JobService::Stub;

void SendModel(const v1::CreateModelRequest& request,
               grpc::ClientWriter<v1::UploadModelRequest>& stream) {
  v1::UploadModelRequest message;
  *message.mutable_overrides() = request.overrides();
  message.set_validate_only(request.validate_only());
  if (request.has_memory_limit()) message.set_memory_limit(request.memory_limit());
  for (const v1::File& file : request.files().files()) {
    message.set_total_bytes(message.total_bytes() + file.content().size());
  }
  for (const v1::File& file : request.files().files()) {
    if (!SendPieces(file, message, stream)) return;
  }
  stream.WritesDone();
}

}  // namespace

absl::StatusOr<v1::StoredModel> Client::CreateModel(const v1::CreateModelRequest& request) const {
  const CallSettings options = Patient(options_);
  if (request.files().ByteSizeLong() <= kUploadPieceBytes) {
    return Call(options, stubs_->models, &Models::CreateModel, request);
  }
  v1::StoredModel model;
  absl::Status status = Retry(options, [&](grpc::ClientContext& context) {
    const auto stream = stubs_->models.UploadModel(&context, &model);
    SendModel(request, *stream);
    return stream->Finish();
  });
  if (!status.ok()) return status;
  return model;
}

absl::StatusOr<v1::StoredModel> Client::CreateModelFromFile(
    const std::filesystem::path& path, const v1::ModelOverrides& overrides) const {
  absl::StatusOr<v1::FileSet> files = ReadModelFiles(path);
  if (!files.ok()) return files.status();
  v1::CreateModelRequest request;
  *request.mutable_files() = *std::move(files);
  *request.mutable_overrides() = overrides;
  return CreateModel(request);
}

absl::StatusOr<v1::StoredModel> Client::GetModel(const std::string& name) const {
  return Call(options_, stubs_->models, &Models::GetModel, Named<v1::GetModelRequest>(name));
}

absl::StatusOr<v1::ExportModelResponse> Client::ExportModel(const std::string& name,
                                                            const std::string& file_name) const {
  auto request = Named<v1::DownloadModelRequest>(name);
  request.set_file_name(file_name);
  return Download(options_, [&](grpc::ClientContext& context) {
    return stubs_->models.DownloadModel(&context, request);
  });
}

absl::StatusOr<v1::ListModelsResponse> Client::ListModels() const {
  return ListAll<v1::ListModelsResponse>(options_, v1::ListModelsRequest());
}

absl::Status Client::DeleteModel(const std::string& name, bool with_policies) const {
  auto request = Named<v1::DeleteModelRequest>(name);
  request.set_force(with_policies);
  return Delete(options_, stubs_->models, &Models::DeleteModel, request);
}

absl::StatusOr<v1::UpdatedBelief> Client::UpdateBelief(const std::string& model,
                                                       const v1::Update& update) const {
  v1::UpdateBeliefRequest request;
  request.set_model(model);
  *request.mutable_update() = update;
  return Call(options_, stubs_->models, &Models::UpdateBelief, request);
}

absl::StatusOr<v1::BatchUpdateBeliefsResponse> Client::BatchUpdateBeliefs(
    const v1::BatchUpdateBeliefsRequest& request) const {
  return Call(options_, stubs_->models, &Models::BatchUpdateBeliefs, request);
}

absl::StatusOr<v1::Policy> Client::GetPolicy(const std::string& name) const {
  return Call(options_, stubs_->policies, &Policies::GetPolicy, Named<v1::GetPolicyRequest>(name));
}

absl::StatusOr<v1::ExportModelResponse> Client::ExportPolicy(const std::string& name,
                                                             const std::string& file_name,
                                                             int step) const {
  auto request = Named<v1::ExportPolicyRequest>(name);
  request.set_file_name(file_name);
  request.set_step(step);
  return Download(options_, [&](grpc::ClientContext& context) {
    return stubs_->policies.ExportPolicy(&context, request);
  });
}

absl::StatusOr<v1::ListPoliciesResponse> Client::ListPolicies(const std::string& model) const {
  v1::ListPoliciesRequest request;
  request.set_parent(model);
  return ListAll<v1::ListPoliciesResponse>(options_, request);
}

absl::Status Client::DeletePolicy(const std::string& name) const {
  return Delete(options_, stubs_->policies, &Policies::DeletePolicy,
                Named<v1::DeletePolicyRequest>(name));
}

absl::StatusOr<v1::Answer> Client::QueryPolicy(const std::string& policy,
                                               const v1::Query& query) const {
  v1::QueryPolicyRequest request;
  request.set_policy(policy);
  *request.mutable_query() = query;
  return Call(options_, stubs_->policies, &Policies::QueryPolicy, request);
}

absl::StatusOr<v1::BatchQueryPolicyResponse> Client::BatchQueryPolicy(
    const v1::BatchQueryPolicyRequest& request) const {
  return Call(options_, stubs_->policies, &Policies::BatchQueryPolicy, request);
}

absl::StatusOr<v1::Forecast> Client::GetForecast(const v1::GetForecastRequest& request) const {
  return Call(Patient(options_), stubs_->forecasts, &v1::ForecastService::Stub::GetForecast,
              request);
}

absl::StatusOr<v1::Job> Client::CreateJob(const v1::Task& task,
                                          const std::string& request_id) const {
  v1::CreateJobRequest request;
  *request.mutable_task() = task;
  request.set_request_id(request_id.empty() ? NewRequestId() : request_id);
  return Call(options_, stubs_->jobs, &Jobs::CreateJob, request);
}

absl::StatusOr<v1::Job> Client::GetJob(const std::string& name) const {
  return Call(options_, stubs_->jobs, &Jobs::GetJob, Named<v1::GetJobRequest>(name));
}

absl::StatusOr<v1::ListJobsResponse> Client::ListJobs() const {
  return ListAll<v1::ListJobsResponse>(options_, v1::ListJobsRequest());
}

absl::StatusOr<v1::Job> Client::WatchJob(const std::string& name,
                                         const JobObserver& observer) const {
  v1::Job job;
  while (true) {
    bool heard = false;
    absl::Status status = Retry(options_, [&](grpc::ClientContext& context) {
      const auto stream = stubs_->jobs.WatchJob(&context, Named<v1::WatchJobRequest>(name));
      while (stream->Read(&job)) {
        heard = true;
        if (observer) observer(job);
      }
      return stream->Finish();
    });
    if (job.has_end_time()) return job;
    // A stream that spoke before its deadline or its connection went is simply opened again.
    if (heard && (absl::IsDeadlineExceeded(status) || absl::IsUnavailable(status))) continue;
    return status.ok() ? absl::InternalError("the stream ended before the job") : status;
  }
}

absl::StatusOr<v1::Job> Client::CancelJob(const std::string& name) const {
  return Call(options_, stubs_->jobs, &Jobs::CancelJob, Named<v1::CancelJobRequest>(name));
}

absl::Status Client::DeleteJob(const std::string& name) const {
  return Delete(options_, stubs_->jobs, &Jobs::DeleteJob, Named<v1::DeleteJobRequest>(name));
}

absl::StatusOr<v1::SolveResult> Client::Solve(const std::string& model,
                                              const v1::SolveOptions& options,
                                              const JobObserver& observer) const {
  v1::Task task;
  task.mutable_solve()->set_model(model);
  *task.mutable_solve()->mutable_options() = options;
  return PartOf(Run(task, observer), &v1::TaskResult::mutable_solve);
}

absl::StatusOr<v1::SimulateResult> Client::Simulate(const std::string& policy,
                                                    const v1::SimulateOptions& options,
                                                    const JobObserver& observer) const {
  v1::Task task;
  task.mutable_simulate()->set_policy(policy);
  *task.mutable_simulate()->mutable_options() = options;
  return PartOf(Run(task, observer), &v1::TaskResult::mutable_simulate);
}

absl::StatusOr<v1::AbstractResult> Client::Abstract(const std::string& model,
                                                    const v1::AbstractOptions& options,
                                                    const JobObserver& observer) const {
  v1::Task task;
  task.mutable_abstract()->set_model(model);
  *task.mutable_abstract()->mutable_options() = options;
  return PartOf(Run(task, observer), &v1::TaskResult::mutable_abstract);
}

absl::StatusOr<v1::CompareResult> Client::Compare(const std::string& policy,
                                                  const v1::CompareOptions& options,
                                                  const JobObserver& observer) const {
  v1::Task task;
  task.mutable_compare()->set_policy(policy);
  *task.mutable_compare()->mutable_options() = options;
  return PartOf(Run(task, observer), &v1::TaskResult::mutable_compare);
}

absl::StatusOr<v1::TaskResult> Client::Run(const v1::Task& task,
                                           const JobObserver& observer) const {
  absl::StatusOr<v1::Job> job = CreateJob(task);
  if (job.ok()) job = WatchJob(job->name(), observer);
  if (!job.ok()) return job.status();
  return ResultOf(*job);
}

absl::StatusOr<v1::TaskResult> ResultOf(const v1::Job& job) {
  if (job.has_result()) return job.result();
  if (!job.has_error()) return absl::FailedPreconditionError(job.name() + " has not ended");
  return absl::Status(static_cast<absl::StatusCode>(job.error().code()), job.error().message());
}

}  // namespace fettle
