// The gRPC services. What they are given must outlive them.

#pragma once

#include <cstddef>
#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace fettle::server {

class BatchRunner;
class JobRunner;
class Registry;

inline constexpr int kMaxWatches = 256;

// `memory_bytes` is the machine's, which bounds the models that are read at once.
std::unique_ptr<grpc::Service> NewModelService(Registry& registry, BatchRunner& batches,
                                               std::size_t memory_bytes);
std::unique_ptr<grpc::Service> NewPolicyService(Registry& registry, BatchRunner& batches);
std::unique_ptr<grpc::Service> NewJobService(JobRunner& jobs, Registry& registry);

}  // namespace fettle::server
