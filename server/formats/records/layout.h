// Finds a table's separator and its header: the pair that best explains the rows below.

#pragma once

#include <string_view>
#include <vector>

#include "server/formats/records/splitter.h"
#include "server/formats/records/table.h"

namespace fettle::records {

struct Layout {
  Dialect dialect;
  int header_line = 0;
  int body_line = 0;            // The first after the header and any row of units.
  std::size_t width = 0;        // How many cells the header has, the empty included.
  std::vector<Header> headers;  // Up to the last that is named.
  int records_above = 0;        // The line of a row above the header that looks like a record.
};

absl::StatusOr<Layout> FindLayout(std::string_view text, const ReadOptions& options);

// Whether a row below the header is a remark, and no record.
bool IsNote(const Row& row, std::size_t width);

// "Loss (mm)" in its parts.
Header HeaderOf(std::string_view text);

}  // namespace fettle::records
