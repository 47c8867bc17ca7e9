// Finding a resource by name.

#pragma once

#include <fmt/format.h>

#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace fettle::server {

// NOT_FOUND, naming the `kind` of resource, if there is none.
template <typename Handle>
absl::StatusOr<Handle> Lookup(const std::map<std::string, Handle>& by_name, std::string_view kind,
                              const std::string& name) {
  const auto found = by_name.find(name);
  if (found != by_name.end()) return found->second;
  return absl::NotFoundError(fmt::format("there is no {} named '{}'", kind, name));
}

}  // namespace fettle::server
