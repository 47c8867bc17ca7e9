// Pages of a list. A page token is the last name of the page before, so that paging stays right
// while resources come and go.

#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "core/base/errors.h"

namespace fettle::server {

inline constexpr int kDefaultPageSize = 100;
inline constexpr int kMaxPageSize = 1'000;

// Calls `add` with each value of the page that `request` asks for, among those of `by_name` whose
// names start with `prefix`, and sets the response's token.
template <typename Map, typename Request, typename Response, typename Add>
absl::Status FillPage(const Map& by_name, const std::string& prefix, const Request& request,
                      Response& response, Add add) {
  if (request.page_size() < 0) return FieldError("page_size", "must not be negative");
  const std::string& token = request.page_token();
  if (!token.empty() && !token.starts_with(prefix)) {
    return FieldError("page_token", "does not come from this list");
  }
  int room =
      request.page_size() == 0 ? kDefaultPageSize : std::min(request.page_size(), kMaxPageSize);
  auto entry = by_name.upper_bound(token.empty() ? prefix : token);
  for (; entry != by_name.end() && entry->first.starts_with(prefix); ++entry) {
    if (room-- == 0) {
      response.set_next_page_token(std::prev(entry)->first);
      break;
    }
    add(entry->second);
  }
  return absl::OkStatus();
}

}  // namespace fettle::server
