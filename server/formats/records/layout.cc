#include "server/formats/records/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <span>

#include "absl/strings/ascii.h"
#include "server/formats/records/dates.h"
#include "server/formats/records/words.h"

namespace fettle::records {
namespace {

constexpr std::size_t kSampleBytes = 1 << 20;
constexpr std::size_t kSampleRows = 400;

bool IsValue(const Cell& cell) {
  const std::size_t first = cell.text.find_first_not_of("+-.,(");
  if (first == cell.text.npos) return false;
  return absl::ascii_isdigit(cell.text[first]) || ParseDate(cell.text).has_value();
}

bool HasValue(const Row& row) { return std::ranges::any_of(row.cells, IsValue); }

int CountFilled(const Row& row) {
  return std::ranges::count_if(row.cells, [](const Cell& cell) { return !cell.text.empty(); });
}

// Empty if it is not in brackets.
std::string_view Bracketed(std::string_view text) {
  const bool enclosed = (text.starts_with('(') && text.ends_with(')')) ||
                        (text.starts_with('[') && text.ends_with(']'));
  return enclosed ? Trim(text.substr(1, text.size() - 2)) : "";
}

bool IsRule(std::string_view text) { return text.find_first_not_of("-=:") == text.npos; }

// Whether `row` gives the units of `header`, or underlines it.
bool GivesUnits(const Row& row, const Row& header) {
  int units = 0;
  for (const Cell& cell : row.cells) {
    if (cell.text.empty()) continue;
    const bool worded = Bracketed(cell.text).find_first_not_of("0123456789.,") != cell.text.npos;
    if (worded || IsRule(cell.text) || IsUnit(cell.text)) {
      ++units;
    } else if (IsValue(cell)) {
      return false;
    }
  }
  const int filled = CountFilled(row);
  return 2 * units >= filled && filled <= CountFilled(header) && row.used <= header.used;
}

// Where spaces separate, they also part a name from its unit, and a leading '#' from the names.
Row AsHeader(Row row, const Dialect& dialect) {
  if (dialect.gap == Dialect::Gap::kOne) return row;
  std::vector<Cell> cells;
  for (const Cell& cell : row.cells) {
    if (!cells.empty() && !cells.back().quoted && !cell.quoted && !Bracketed(cell.text).empty()) {
      cells.back().text = {cells.back().text.begin(), cell.text.end()};
    } else if (!cells.empty() || cell.text != "#") {
      cells.push_back(cell);
    }
  }
  row.used -= std::min(row.used, row.cells.size() - cells.size());
  row.cells = std::move(cells);
  return row;
}

// A note that may hold values.
bool IsComment(const Row& row, std::size_t width) {
  const std::string_view first = row.cells.front().text;
  return first.starts_with("# ") ||
         (row.cells.size() != width && (first == "#" || row.cells.size() == 1));
}

// The first rows of a file that are not blank, as one dialect reads them.
class Sample {
 public:
  Sample(std::string_view text, const Dialect& dialect, int first_line) : dialect_(dialect) {
    Splitter splitter(text.substr(0, kSampleBytes), dialect);
    for (Row row; rows_.size() < kSampleRows && splitter.Next(row);) {
      if (row.used == 0 || row.line < first_line) continue;
      rows_.push_back(row);
      valued_.push_back(HasValue(row));
      any_valued_ |= valued_.back() && row.used > 1;
    }
  }

  std::size_t size() const { return rows_.size(); }
  int line(std::size_t i) const { return rows_[i].line; }

  bool MayBeHeader(std::size_t i) const {
    return HoldsNames(i) && !(i > 0 && HoldsNames(i - 1) && GivesUnits(rows_[i], rows_[i - 1]));
  }

  double Score(std::size_t i) const {
    const Row header = AsHeader(rows_[i], dialect_);
    double score = 0;
    for (std::size_t j = BodyOf(i); j < size(); ++j) score += Fit(j, header);
    return header.used > 1 ? score : -std::numeric_limits<double>::infinity();
  }

  Layout LayoutAt(std::size_t i) const {
    const Row header = AsHeader(rows_[i], dialect_);
    const Row& last = rows_[BodyOf(i) - 1];
    Layout layout{dialect_, header.line, last.last_line + 1, header.cells.size()};
    const bool with_units = &last != &rows_[i] && (dialect_.gap == Dialect::Gap::kOne ||
                                                   last.cells.size() == header.cells.size());
    for (std::size_t column = 0; column < std::min(header.used, layout.width); ++column) {
      std::string_view text = header.cells[column].text;
      if (column == 0 && text.size() > 1 && text.starts_with('#')) text = Trim(text.substr(1));
      Header& made = layout.headers.emplace_back(HeaderOf(text));
      if (!with_units || column >= last.cells.size() || IsRule(last.cells[column].text)) continue;
      const std::string_view unit = last.cells[column].text;
      if (made.unit.empty()) made.unit = Bracketed(unit).empty() ? unit : Bracketed(unit);
    }
    if (header.used > kMaxColumns) layout.width = header.used;
    for (std::size_t j = 0; j < i; ++j) {
      if (valued_[j] && rows_[j].used > 2 && Fit(j, header) == 1) layout.records_above = line(j);
    }
    return layout;
  }

 private:
  bool HoldsNames(std::size_t i) const {
    const auto no_name = [](const Cell& cell) {
      return cell.text.size() > 1 && IsMissing(cell.text);
    };
    return !valued_[i] && CountFilled(rows_[i]) > 1 &&
           std::ranges::none_of(rows_[i].cells, no_name);
  }

  std::size_t BodyOf(std::size_t i) const {
    return i + 1 < size() && GivesUnits(rows_[i + 1], rows_[i]) ? i + 2 : i + 1;
  }

  // From -1 to 1: how well the row stands under the header.
  double Fit(std::size_t i, const Row& header) const {
    const Row& row = rows_[i];
    const std::size_t width = header.cells.size();
    if (!any_valued_) return row.cells.size() == width ? 0.5 : -1;
    if (!valued_[i] || IsComment(row, width)) return -0.25;
    if (row.cells.size() > width && row.used > header.used) return -1;
    if (row.cells.size() < width && dialect_.separator == ' ') return -1;
    for (std::size_t column = 0; column < std::min(row.used, width); ++column) {
      if (header.cells[column].text.empty() && !row.cells[column].text.empty()) return 0.5;
    }
    return row.cells.size() >= header.used ? 1 : 0.5;
  }

  Dialect dialect_;
  std::vector<Row> rows_;
  std::vector<bool> valued_;
  bool any_valued_ = false;
};

// The separator that a first line such as "sep=;" names, or 0.
char DeclaredSeparator(std::string_view text) {
  if (text.starts_with('"')) text.remove_prefix(1);
  return text.size() > 4 && Folded(text.substr(0, 4)) == "sep=" ? text[4] : 0;
}

}  // namespace

absl::StatusOr<Layout> FindLayout(std::string_view text, const ReadOptions& options) {
  const char declared = DeclaredSeparator(text);
  const int first_line = std::max(options.header_line, declared != 0 ? 2 : 1);
  std::optional<Layout> best;
  double best_score = -std::numeric_limits<double>::infinity();
  for (const Dialect& dialect : kDialects) {
    const bool wanted = options.separator.empty() ? declared == 0 || declared == dialect.separator
                                                  : options.separator == dialect.name;
    if (!wanted) continue;
    const Sample sample(text, dialect, first_line);
    for (std::size_t i = 0; i < sample.size(); ++i) {
      if (options.header_line > 0 ? sample.line(i) != options.header_line : !sample.MayBeHeader(i))
        continue;
      const double score = sample.Score(i);
      if (score <= best_score) continue;
      best_score = score;
      best = sample.LayoutAt(i);
    }
  }
  if (best) return *std::move(best);
  if (options.header_line > 0) {
    return absl::InvalidArgumentError(
        fmt::format("line {} does not name two columns or more", options.header_line));
  }
  return absl::InvalidArgumentError(
      "no line near its top names two columns or more; add one, such as 'unit,time,value', or say "
      "which it is with --header-line");
}

bool IsNote(const Row& row, std::size_t width) {
  return IsComment(row, width) || (row.cells.size() != width && !HasValue(row));
}

Header HeaderOf(std::string_view text) {
  Header header{.text = Plain(text)};
  std::ranges::replace_if(header.text, absl::ascii_iscntrl, ' ');
  header.name = header.text;
  const std::size_t open = header.text.find_last_of("([");
  if (open == 0 || open == header.text.npos) return header;
  const std::string_view whole = header.text;
  header.unit = Bracketed(whole.substr(open));
  if (!header.unit.empty()) header.name = Trim(whole.substr(0, open));
  return header;
}

}  // namespace fettle::records
