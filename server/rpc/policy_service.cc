#include "fettle/v1/policy.grpc.pb.h"
#include "server/registry/registry.h"
#include "server/rpc/batch.h"
#include "server/rpc/export_stream.h"
#include "server/rpc/handler.h"
#include "server/rpc/services.h"

namespace fettle::server {
namespace {

using grpc::ServerContext;

class PolicyService final : public v1::PolicyService::Service {
 public:
  PolicyService(Registry& registry, BatchRunner& batches, const MemoryLimits& memory)
      : registry_(registry), batches_(batches), job_bytes_(memory.job_bytes) {}

  grpc::Status GetPolicy(ServerContext* /*context*/, const v1::GetPolicyRequest* request,
                         v1::Policy* reply) override {
    return Handle([&] {
      FETTLE_ASSIGN_OR_RETURN(*reply, registry_.FindPolicyRecord(request->name()));
      return absl::OkStatus();
    });
  }

  grpc::Status ExportPolicy(ServerContext* /*context*/, const v1::ExportPolicyRequest* request,
                            grpc::ServerWriter<v1::ExportPiece>* stream) override {
    return Handle([&] {
      FETTLE_ASSIGN_OR_RETURN(const auto policy, registry_.FindPolicy(request->name()));
      FETTLE_ASSIGN_OR_RETURN(
          const Exported exported,
          policy->compiled->Export({request->file_name(), request->step(), job_bytes_}));
      return SendPieces(exported, *stream);
    });
  }

  grpc::Status ListPolicies(ServerContext* /*context*/, const v1::ListPoliciesRequest* request,
                            v1::ListPoliciesResponse* reply) override {
    return Handle([&] { return registry_.ListPolicies(*request, *reply); });
  }

  grpc::Status DeletePolicy(ServerContext* /*context*/, const v1::DeletePolicyRequest* request,
                            google::protobuf::Empty* /*reply*/) override {
    return Handle([&] { return registry_.DeletePolicy(request->name()); });
  }

  grpc::Status QueryPolicy(ServerContext* /*context*/, const v1::QueryPolicyRequest* request,
                           v1::Answer* reply) override {
    return Handle([&] {
      FETTLE_ASSIGN_OR_RETURN(const auto policy, registry_.FindPolicy(request->policy()));
      return policy->Query(request->query(), *reply);
    });
  }

  grpc::Status BatchQueryPolicy(ServerContext* context, const v1::BatchQueryPolicyRequest* request,
                                v1::BatchQueryPolicyResponse* reply) override {
    return Handle([&] {
      FETTLE_ASSIGN_OR_RETURN(const auto policy, registry_.FindPolicy(request->policy()));
      return batches_.Run(*context, "queries", request->queries(), *reply->mutable_answers(),
                          std::bind_front(&PolicyEntry::Query, policy));
    });
  }

 private:
  Registry& registry_;
  BatchRunner& batches_;
  const std::size_t job_bytes_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewPolicyService(Registry& registry, BatchRunner& batches,
                                                const MemoryLimits& memory) {
  return std::make_unique<PolicyService>(registry, batches, memory);
}

}  // namespace fettle::server
