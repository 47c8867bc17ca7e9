#include <chrono>

#include "fettle/v1/job.grpc.pb.h"
#include "server/jobs/job_runner.h"
#include "server/rpc/handler.h"
#include "server/rpc/services.h"

namespace fettle::server {
namespace {

using grpc::ServerContext;

constexpr std::chrono::milliseconds kAtOnce(0);
constexpr std::chrono::milliseconds kReportInterval(100);

class JobService final : public v1::JobService::Service {
 public:
  explicit JobService(JobRunner& jobs) : jobs_(jobs) {}

  grpc::Status CreateJob(ServerContext* /*context*/, const v1::CreateJobRequest* request,
                         v1::Job* reply) override {
    return Handle([&] {
      FETTLE_ASSIGN_OR_RETURN(*reply, jobs_.Submit(*request));
      return absl::OkStatus();
    });
  }

  grpc::Status GetJob(ServerContext* /*context*/, const v1::GetJobRequest* request,
                      v1::Job* reply) override {
    return Handle([&] {
      FETTLE_ASSIGN_OR_RETURN(*reply, jobs_.Await(request->name(), kAtOnce));
      return absl::OkStatus();
    });
  }

  grpc::Status ListJobs(ServerContext* /*context*/, const v1::ListJobsRequest* request,
                        v1::ListJobsResponse* reply) override {
    return Handle([&] { return jobs_.List(*request, *reply); });
  }

  grpc::Status WatchJob(ServerContext* /*context*/, const v1::WatchJobRequest* request,
                        grpc::ServerWriter<v1::Job>* stream) override {
    return Handle([&] { return Watch(request->name(), *stream); });
  }

  grpc::Status CancelJob(ServerContext* context, const v1::CancelJobRequest* request,
                         v1::Job* reply) override {
    return Handle([&] {
      FETTLE_RETURN_IF_ERROR(jobs_.Cancel(request->name()));
      while (!HasEnded(*reply)) {
        if (context->IsCancelled()) return absl::CancelledError();
        FETTLE_ASSIGN_OR_RETURN(*reply, jobs_.Await(request->name(), kReportInterval));
      }
      return absl::OkStatus();
    });
  }

  grpc::Status DeleteJob(ServerContext* /*context*/, const v1::DeleteJobRequest* request,
                         google::protobuf::Empty* /*reply*/) override {
    return Handle([&] { return jobs_.Delete(request->name()); });
  }

 private:
  absl::Status Watch(const std::string& name, grpc::ServerWriter<v1::Job>& stream) const {
    for (auto patience = kAtOnce;; patience = kReportInterval) {
      FETTLE_ASSIGN_OR_RETURN(const v1::Job job, jobs_.Await(name, patience));
      if (!stream.Write(job)) return absl::CancelledError();
      if (HasEnded(job)) return absl::OkStatus();
    }
  }

  JobRunner& jobs_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewJobService(JobRunner& jobs) {
  return std::make_unique<JobService>(jobs);
}

}  // namespace fettle::server
