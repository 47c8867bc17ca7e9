// The gRPC service for uploaded tables.

#pragma once

#include <memory>

#include "server/rpc/services.h"

namespace fettle::store {
class Database;
}  // namespace fettle::store

namespace fettle::server {

// The database must outlive it.
std::unique_ptr<grpc::Service> NewRecordsService(store::Database& database,
                                                 const MemoryLimits& memory);

}  // namespace fettle::server
