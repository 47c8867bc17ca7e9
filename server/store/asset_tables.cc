#include <fmt/core.h>

#include "core/base/errors.h"
#include "server/store/schema.h"

namespace fettle::store {

// server/assets/rows.cc has their SQL.
std::vector<Table> AssetTables() {
  using enum Type;
  return {
      {.name = "assets",
       .columns = {{"id", kText}, {"change", kInteger}, {"head", kBlob}},
       .small_rows = true},
      {.name = "asset_events",
       .columns = {{"change", kInteger},
                   {"asset", kText},
                   {"sequence", kInteger},
                   {"id", kText},
                   {"place", kInteger},
                   {"note", kBlob},
                   {"event", kBlob}},
       .indexes = {"asset, id", "asset, place", "asset, sequence"}},
      {.name = "asset_labels",
       .columns = {{"label", kText}, {"asset", kText}},
       .key_columns = 2,
       .small_rows = true},
      {.name = "asset_policies",
       .columns = {{"policy", kText}, {"asset", kText}},
       .key_columns = 2,
       .small_rows = true},
  };
}

absl::Status CheckPolicyUnused(ReadTransaction& transaction, const std::string& policy) {
  FETTLE_ASSIGN_OR_RETURN(
      const Rows rows,
      transaction.Query("SELECT asset FROM asset_policies WHERE policy = $1 LIMIT 1", {policy}));
  if (rows.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(fmt::format(
      "{} cannot be deleted, since the log of assets/{} refers to it", policy, rows[0][0].bytes));
}

}  // namespace fettle::store
