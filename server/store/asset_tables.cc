#include "server/store/schema.h"

namespace fettle::store {

std::vector<Table> AssetTables() { return {}; }

absl::Status CheckPolicyUnused(ReadTransaction& /*transaction*/, const std::string& /*policy*/) {
  return absl::OkStatus();
}

}  // namespace fettle::store
