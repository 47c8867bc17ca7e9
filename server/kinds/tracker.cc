#include "server/kinds/tracker.h"

#include <fmt/core.h>

#include <algorithm>

namespace fettle::server {
namespace {

template <typename List>
absl::Status CompareUnits(const List& from, const List& to) {
  using Item = typename List::value_type;
  const auto named = [](const List& list, const Item& item) {
    return std::ranges::find(list, item.name(), &Item::name);
  };
  // A unit that is not stated may be any.
  const auto agree = [](const Item& a, const Item& b) {
    return a.unit().empty() || b.unit().empty() || a.unit() == b.unit();
  };
  for (const Item& old : from) {
    auto heir = named(to, old);
    if (heir == to.end()) {
      // It may have been renamed, and the log's readings would not show that.
      if (std::ranges::any_of(to, [&](const Item& item) { return agree(old, item); })) continue;
      heir = std::ranges::find_if(
          to, [&](const Item& item) { return named(from, item) == from.end(); });
    }
    if (heir == to.end() || agree(old, *heir)) continue;
    return absl::FailedPreconditionError(
        fmt::format("the units differ: the log has '{}' in {}, and the new model has '{}' in {}",
                    old.name(), old.unit(), heir->name(), heir->unit()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ExpectSameUnits(const v1::ModelOutline& from, const v1::ModelOutline& to) {
  const absl::Status variables = CompareUnits(from.variables(), to.variables());
  return variables.ok() ? CompareUnits(from.control_ranges(), to.control_ranges()) : variables;
}

}  // namespace fettle::server
