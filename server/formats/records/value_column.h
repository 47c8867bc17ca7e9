// Which column holds the readings, where the user has not said.

#pragma once

#include "server/formats/records/columns.h"

namespace fettle::records {

extern const Role kValueRole;

// Whether its header is like "Condition" or "Wall loss".
bool IsNamedLikeValues(const Header& header);
// Whether it is like "Nominal" or "Design thickness".
bool IsNamedLikeReference(const Header& header);

// Takes the only free column that can be meant. It never guesses between two that change.
absl::StatusOr<int> TakeValueColumn(const Table& table, const Names& units, Columns& columns);

}  // namespace fettle::records
