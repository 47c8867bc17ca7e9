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

struct MemoryLimits {
  std::size_t machine_bytes;  // Bounds the models that are read at once.
  std::size_t job_bytes;      // Bounds what one model, job or export may ask for.
};

std::unique_ptr<grpc::Service> NewModelService(Registry& registry, BatchRunner& batches,
                                               const MemoryLimits& memory);
std::unique_ptr<grpc::Service> NewPolicyService(Registry& registry, BatchRunner& batches,
                                                const MemoryLimits& memory);
std::unique_ptr<grpc::Service> NewJobService(JobRunner& jobs);

}  // namespace fettle::server
