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

inline constexpr std::size_t kMaxUploadBytes = 256'000'000;
inline constexpr int kMaxModelLoads = 16;
inline constexpr int kMaxWatches = 256;

std::unique_ptr<grpc::Service> NewModelService(Registry& registry, BatchRunner& batches);
std::unique_ptr<grpc::Service> NewPolicyService(Registry& registry, BatchRunner& batches);
std::unique_ptr<grpc::Service> NewJobService(JobRunner& jobs, Registry& registry);

}  // namespace fettle::server
