// The gRPC service for plans.

#pragma once

#include <memory>

#include "server/rpc/services.h"

namespace fettle::store {
class Database;
}  // namespace fettle::store

namespace fettle::server {

// What it is given must outlive it. The plans in progress share about `threads`.
std::unique_ptr<grpc::Service> NewPlanService(store::Database& database, Registry& registry,
                                              int threads);

}  // namespace fettle::server
