// A table as people save it: any usual separator, encoding and line end, with titles, notes and
// blank rows around it. Every error names the file, and the line where there is one.

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace fettle::records {

inline constexpr std::size_t kMaxFileBytes = 256'000'000;
inline constexpr int kMaxRows = 10'000'000;
inline constexpr int kMaxColumns = 1'000;
inline constexpr std::size_t kMaxCells = 40'000'000;
inline constexpr std::size_t kMaxBadRows = 100'000;

// As `v1::ReadOptions`.
struct ReadOptions {
  std::string separator;
  std::string decimal;
  std::string date_order;
  int header_line = 0;
  // Is asked every millisecond or so by all that reads the table, and its error ends that.
  std::function<absl::Status()> go_on;
};

absl::Status Check(const ReadOptions& options);

// Refuses an option that is neither empty nor among `choices`, which have spaces between.
absl::Status CheckChoice(std::string_view field, std::string_view given, std::string_view choices);

// As `v1::ReadSummary`.
struct Summary {
  struct Skipped {
    std::string reason;
    int count = 0;
    std::vector<int> lines;  // The first ten.
  };

  void Skip(std::string_view reason, int line);

  std::string file_name;
  int header_line = 0;
  std::string separator;
  std::map<std::string, std::string> columns;
  int rows = 0;
  std::vector<Skipped> skipped;
  std::vector<std::string> notes;
};

struct Header {
  std::string text;  // "Wall loss (mm)".
  std::string name;  // "Wall loss".
  std::string unit;  // "mm", from brackets or from a row of units below the header.
};

// A row with a cell that cannot be read.
struct BadRow {
  int row;
  std::string cause;  // Without the file and the line.
};

// Immutable and thread-safe. Its texts are UTF-8, with no space at either end.
class Table {
 public:
  static absl::StatusOr<Table> Read(std::string file_name, std::string bytes,
                                    const ReadOptions& options = {});

  int rows() const { return static_cast<int>(lines_.size()); }
  int columns() const { return static_cast<int>(headers_.size()); }
  const Header& header(int column) const { return headers_[column]; }
  int line(int row) const { return lines_[row]; }
  std::string_view cell(int row, int column) const {
    const std::size_t index = static_cast<std::size_t>(row) * headers_.size() + column;
    return {text_.data() + edges_[index], edges_[index + 1] - edges_[index]};
  }

  const ReadOptions& options() const { return options_; }
  // Of the table alone: a reader of its columns adds to a copy.
  const Summary& summary() const { return summary_; }

  // For a loop to call at each row.
  absl::Status GoOn(int row) const {
    return row % 4'096 == 0 && options_.go_on ? options_.go_on() : absl::OkStatus();
  }

  // INVALID_ARGUMENT, as "file: cause" or "file:line: cause".
  absl::Status Error(std::string_view cause) const;
  absl::Status Error(const BadRow& bad) const;

 private:
  friend class TableBuilder;

  std::string text_;                  // The cells, end to end.
  std::vector<std::uint32_t> edges_;  // Where each starts, row by row, and where the last ends.
  std::vector<int> lines_;
  std::vector<Header> headers_;
  ReadOptions options_;
  Summary summary_;
};

// Where the readers of columns put the rows that they cannot read.
class BadRows {
 public:
  // Unless it keeps going, the first is an error.
  BadRows(const Table& table, bool keeps_going) : table_(table), keeps_going_(keeps_going) {}

  // `problem` follows the cell and its header, as "is not a number". With no column, as -1, it
  // stands alone. A row keeps its first problem.
  absl::Status Add(int row, int column, std::string_view problem);

  bool Has(int row) const { return !is_bad_.empty() && is_bad_[row]; }
  const std::vector<BadRow>& rows() const { return rows_; }

 private:
  const Table& table_;
  bool keeps_going_;
  std::vector<bool> is_bad_;
  std::vector<BadRow> rows_;
};

}  // namespace fettle::records
