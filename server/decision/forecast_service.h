// The gRPC service for forecasts.

#pragma once

#include <memory>

#include "server/assets/asset_service.h"

namespace fettle::server {

// What it is given must outlive it.
std::unique_ptr<grpc::Service> NewForecastService(store::Database& database, Registry& registry);

}  // namespace fettle::server
