// A fleet's table: its members, and the distinct sets of their parameters.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/fleet/bulk.h"

namespace fettle::server {

struct Member {
  int row;
  int group;
  std::optional<double> start;  // In seconds since 1970.
};

struct Members {
  Labeller labeller;
  std::vector<std::string> ids;                // Sorted.
  std::vector<Member> members;                 // One for each id.
  std::vector<v1::FleetResult::Group> groups;  // With only their parameters and their sizes.
  std::vector<RefusedRow> refused;
  records::Summary summary;
};

absl::StatusOr<Members> ReadMembers(const records::Table& table, const v1::FleetTask& task,
                                    const v1::Model& model);

}  // namespace fettle::server
