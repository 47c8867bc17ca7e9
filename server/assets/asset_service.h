// The gRPC service for assets.

#pragma once

#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace fettle::store {
class Database;
}  // namespace fettle::store

namespace fettle::server {

class Registry;

// What it is given must outlive it.
std::unique_ptr<grpc::Service> NewAssetService(store::Database& database, Registry& registry);

}  // namespace fettle::server
