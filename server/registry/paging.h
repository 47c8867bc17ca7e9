// Pages of a list. A page token is the last name of the page before, so that paging stays right
// while resources come and go.

#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "core/base/errors.h"
#include "server/store/transaction.h"

namespace fettle::server {

inline constexpr int kDefaultPageSize = 100;
inline constexpr int kMaxPageSize = 1'000;

struct Page {
  std::string after;  // Its names come after this.
  int size;
};

// The page that `request` asks for, of a list whose names start with `prefix`.
template <typename Request>
absl::StatusOr<Page> PageOf(const Request& request, const std::string& prefix) {
  if (request.page_size() < 0) return FieldError("page_size", "must not be negative");
  const std::string& token = request.page_token();
  if (!token.empty() && !token.starts_with(prefix)) {
    return FieldError("page_token", "does not come from this list");
  }
  const int size = request.page_size() == 0 ? kDefaultPageSize : request.page_size();
  return Page{token.empty() ? prefix : token, std::min(size, kMaxPageSize)};
}

// The least name after all that start with `prefix`, which ends in ASCII.
inline std::string PastPrefix(std::string prefix) {
  ++prefix.back();
  return prefix;
}

// The rows of that page, and the response's token. `select` has `name` as its first column.
template <typename Request, typename Response>
absl::StatusOr<store::Rows> ReadPage(store::ReadTransaction& transaction, std::string_view select,
                                     const std::string& prefix, const Request& request,
                                     Response& response) {
  FETTLE_ASSIGN_OR_RETURN(const Page page, PageOf(request, prefix));
  FETTLE_ASSIGN_OR_RETURN(
      store::Rows rows,
      transaction.Query(
          fmt::format("{} WHERE name > $1 AND name < $2 ORDER BY name LIMIT $3", select),
          {page.after, PastPrefix(prefix), page.size + 1}));
  response.Clear();
  if (std::ssize(rows) > page.size) {
    rows.pop_back();
    response.set_next_page_token(rows.back()[0].bytes);
  }
  return rows;
}

// The API's message from a row that starts with `name, record`.
template <typename Record>
absl::StatusOr<Record> RecordOf(const store::Row& row) {
  Record record;
  if (record.ParseFromString(row[1].bytes) && record.name() == row[0].bytes) return record;
  return absl::DataLossError(fmt::format("'{}' is damaged in the store", row[0].bytes));
}

}  // namespace fettle::server
