#include "server/formats/records/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "core/base/errors.h"
#include "server/formats/records/encoding.h"
#include "server/formats/records/layout.h"
#include "server/formats/records/words.h"

namespace fettle::records {
namespace {

constexpr std::size_t kLinesListed = 10;
constexpr std::size_t kMaxCellBytes = 100'000;

bool IsTotal(const Row& row) {
  const auto filled = [](const Cell& cell) { return !cell.text.empty(); };
  const std::string_view first = std::ranges::find_if(row.cells, filled)->text;
  if (first.size() > 12 || first.back() <= '9') return false;
  return IsAmong(KeyOf(first), "total totals subtotal grandtotal sum summe gesamt");
}

}  // namespace

// Moves each cell to the front of the table's text, over what the splitter has passed.
class TableBuilder {
 public:
  TableBuilder(Table& table, const Layout& layout) : table_(table), layout_(layout) {}

  absl::Status Build() {
    table_.edges_.push_back(0);
    Splitter splitter(table_.text_, layout_.dialect);
    for (Row row; splitter.Next(row);) {
      if (row.last_line > 2 * kMaxRows) return PastLimit(2 * kMaxRows, "lines");
      FETTLE_RETURN_IF_ERROR(table_.GoOn(row.line));
      if (row.line < layout_.body_line) continue;
      if (row.used > kMaxColumns) return Refuse(row, "the row has more cells than the header");
      if (const char* reason = ReasonToSkip(row)) {
        table_.summary_.Skip(reason, row.line);
        continue;
      }
      FETTLE_RETURN_IF_ERROR(Check(row));
      table_.lines_.push_back(row.line);
      for (std::size_t i = 0; i < layout_.headers.size(); ++i) {
        Append(i < row.cells.size() ? row.cells[i] : Cell());
      }
    }
    table_.text_.resize(end_);
    table_.summary_.rows = table_.rows();
    return absl::OkStatus();
  }

 private:
  const char* ReasonToSkip(const Row& row) const {
    if (row.used == 0) return "blank";
    if (IsNote(row, layout_.width)) return "a note";
    if (IsTotal(row)) return "a total";
    const auto repeats = [](const Header& header, const Cell& cell) {
      return header.text == cell.text;
    };
    const bool header =
        row.used == layout_.headers.size() &&
        std::ranges::equal(layout_.headers, std::span(row.cells).first(row.used), repeats);
    return header ? "the header again" : nullptr;
  }

  absl::Status Check(const Row& row) {
    if (table_.rows() == kMaxRows) return PastLimit(kMaxRows, "rows");
    if (table_.edges_.size() + layout_.headers.size() > kMaxCells + 1) {
      return PastLimit(kMaxCells, "cells");
    }
    const char separator = layout_.dialect.separator;
    if (row.cells.size() > layout_.width && row.used > layout_.headers.size()) {
      return Refuse(
          row,
          fmt::format("the row has {} cells, and the header on line {} has {}; put a cell that "
                      "holds a {} in quotes, or give --separator or --header-line",
                      row.used, layout_.header_line, layout_.headers.size(), layout_.dialect.name));
    }
    if (row.cells.size() < layout_.headers.size() && separator == ' ') {
      return Refuse(row, fmt::format("the row has {} cells for {} columns, and spaces do not show "
                                     "which is empty; write NA in it",
                                     row.cells.size(), layout_.headers.size()));
    }
    for (const Cell& cell : row.cells) {
      if (cell.text.size() > kMaxCellBytes) {
        return Refuse(row, fmt::format("a cell is past the limit of {} bytes", kMaxCellBytes));
      }
    }
    if (row.last_line > row.line) NoteLongCell(row);
    return absl::OkStatus();
  }

  // Two stray quotes, such as ditto marks, would hide the rows between them.
  void NoteLongCell(const Row& row) {
    const auto holds_rows = [&](const Cell& cell) {
      return std::ranges::count(cell.text, layout_.dialect.separator) + 1 >= table_.columns();
    };
    if (std::ranges::none_of(row.cells, holds_rows)) return;
    for (int line = row.line + 1; line <= row.last_line; ++line) {
      table_.summary_.Skip("within a cell in quotes that starts above", line);
    }
  }

  void Append(const Cell& cell) {
    char* const text = table_.text_.data();
    for (std::size_t i = 0; i < cell.text.size(); ++i) {
      if ((text[end_++] = cell.text[i]) == '"' && cell.quoted) ++i;
    }
    table_.edges_.push_back(end_);
  }

  absl::Status PastLimit(std::size_t limit, std::string_view things) const {
    return table_.Error(fmt::format("it is past the limit of {} {}", limit, things));
  }

  absl::Status Refuse(const Row& row, std::string_view cause) const {
    return absl::InvalidArgumentError(
        fmt::format("{}:{}: {}", table_.summary_.file_name, row.line, cause));
  }

  Table& table_;
  const Layout& layout_;
  std::uint32_t end_ = 0;
};

void Summary::Skip(std::string_view reason, int line) {
  auto same = std::ranges::find(skipped, reason, &Skipped::reason);
  if (same == skipped.end()) same = skipped.insert(same, {.reason = std::string(reason)});
  ++same->count;
  std::vector<int>& lines = same->lines;
  if (lines.size() == kLinesListed && line > lines.back()) return;
  lines.insert(std::ranges::upper_bound(lines, line), line);
  if (lines.size() > kLinesListed) lines.pop_back();
}

absl::Status CheckChoice(std::string_view field, std::string_view given, std::string_view choices) {
  if (given.empty() || IsAmong(given, choices)) return absl::OkStatus();
  return FieldError(field, fmt::format("'{:.60}' is not one of: {}", given, choices));
}

absl::Status Check(const ReadOptions& options) {
  FETTLE_RETURN_IF_ERROR(
      CheckChoice("separator", options.separator, "comma semicolon tab bar space"));
  FETTLE_RETURN_IF_ERROR(CheckChoice("decimal", options.decimal, "point comma"));
  FETTLE_RETURN_IF_ERROR(
      CheckChoice("date_order", options.date_order, "day-first month-first year-first"));
  return options.header_line < 0 ? FieldError("header_line", "must not be negative")
                                 : absl::OkStatus();
}

absl::StatusOr<Table> Table::Read(std::string file_name, std::string bytes,
                                  const ReadOptions& options) {
  FETTLE_RETURN_IF_ERROR(Check(options));
  Table table;
  table.options_ = options;
  table.summary_.file_name = std::move(file_name);
  absl::StatusOr<std::string> text = ToUtf8(std::move(bytes));
  if (!text.ok()) return table.Error(std::string(text.status().message()));
  if (text->size() > kMaxFileBytes) {
    return table.Error(fmt::format("it is past the limit of {} MB", kMaxFileBytes / 1'000'000));
  }
  table.text_ = *std::move(text);
  if (Trim(table.text_).empty()) return table.Error("it is empty");

  const absl::StatusOr<Layout> layout = FindLayout(table.text_, options);
  if (!layout.ok()) return table.Error(std::string(layout.status().message()));
  if (layout->width > kMaxColumns) {
    return table.Error(fmt::format("it is past the limit of {} columns", kMaxColumns));
  }
  table.headers_ = layout->headers;
  table.summary_.header_line = layout->header_line;
  table.summary_.separator = layout->dialect.name;
  if (layout->records_above != 0) {
    table.summary_.notes.push_back(
        fmt::format("Line {} looks like a record, but lies above the header on line {}, and is "
                    "not read.",
                    layout->records_above, layout->header_line));
  }
  FETTLE_RETURN_IF_ERROR(TableBuilder(table, *layout).Build());
  if (table.rows() > 0) return table;
  return table.Error(
      fmt::format("it has no rows below the header on line {}", layout->header_line));
}

absl::Status Table::Error(std::string_view cause) const {
  return absl::InvalidArgumentError(fmt::format("{}: {}", summary_.file_name, cause));
}

absl::Status Table::Error(const BadRow& bad) const {
  return absl::InvalidArgumentError(
      fmt::format("{}:{}: {}", summary_.file_name, line(bad.row), bad.cause));
}

absl::Status BadRows::Add(int row, int column, std::string_view problem) {
  BadRow bad{row, column < 0 ? std::string(problem)
                             : fmt::format("'{:.60}' under '{:.60}' {}", table_.cell(row, column),
                                           table_.header(column).text, problem)};
  if (!keeps_going_) return table_.Error(bad);
  if (is_bad_.empty()) is_bad_.resize(table_.rows());
  if (is_bad_[row]) return absl::OkStatus();
  if (rows_.size() == kMaxBadRows) {
    bad = rows_.front();
    bad.cause += fmt::format("; over {} rows cannot be read", kMaxBadRows);
    return table_.Error(bad);
  }
  is_bad_[row] = true;
  rows_.push_back(std::move(bad));
  return absl::OkStatus();
}

}  // namespace fettle::records
