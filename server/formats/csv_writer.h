// Writes CSV in which a user's text stays text, whichever spreadsheet opens it.

#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace fettle::server {

class CsvWriter {
 public:
  // The most bytes that `Number` adds.
  static constexpr std::size_t kLongestNumber = 25;

  // Goes on after `start`, which may have room reserved.
  explicit CsvWriter(std::string start = "") : text_(std::move(start)) {}

  // Text that would be taken for a formula gets an apostrophe before it.
  CsvWriter& Text(std::string_view text);
  // With all its digits.
  CsvWriter& Number(double number);
  // Cells that another writer has made, without the end of their row.
  CsvWriter& Cells(std::string_view written);
  void EndRow();

  void Row(std::initializer_list<std::string_view> texts);

  std::string Take() && { return std::move(text_); }

 private:
  std::string text_;
  bool within_row_ = false;
};

}  // namespace fettle::server
