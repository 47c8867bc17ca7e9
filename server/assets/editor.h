// Runs edits of assets' logs, and commits them together.
//
// The store has one writer, so an edit is worked out beforehand on a snapshot. Only if its asset
// has changed since is it worked out again, inside the write, where nothing else can change.

#pragma once

#include <span>
#include <string>

#include "server/assets/asset_log.h"
#include "server/store/database.h"

namespace fettle::server {

// Is announced by every commit that changes an asset.
inline constexpr char kAssetsTopic[] = "assets";

struct Visit {
  std::size_t index;  // Among the ids.
  bool again;         // For this asset alone. Otherwise all are visited in order.
};

// It may be run several times, and must set its outputs afresh. An error fails all the edits.
using Edit = absl::FunctionRef<absl::Status(const Visit& visit, AssetLog& log)>;

// The ids must differ.
absl::Status EditAssets(store::Database& database, AdviserCache& cache, const std::string& caller,
                        std::span<const std::string> ids, Edit edit);

}  // namespace fettle::server
