// A forecast from a belief, without gRPC.

#pragma once

#include <functional>

#include "fettle/v1/asset.pb.h"
#include "fettle/v1/forecast.pb.h"
#include "server/registry/entries.h"

namespace fettle::server {

// Sets an empty forecast. Of the request it reads `belief`, `as_of` and `options`. With a null
// `policy` no action is taken. `cancelled` is asked about once a millisecond.
absl::Status MakeForecast(const ModelEntry& model, const PolicyEntry* policy,
                          const v1::GetForecastRequest& request,
                          const std::function<bool()>& cancelled, v1::Forecast& forecast);

// The same for an asset as `GetAsset` gave it, whose model this is.
absl::Status MakeForecast(const ModelEntry& model, const PolicyEntry* policy,
                          const v1::Asset& asset, const v1::ForecastOptions& options,
                          const std::function<bool()>& cancelled, v1::Forecast& forecast);

}  // namespace fettle::server
