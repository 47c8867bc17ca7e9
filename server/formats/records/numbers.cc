#include "server/formats/records/numbers.h"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "server/formats/records/words.h"

namespace fettle::records {
namespace {

constexpr std::size_t kLongestNumber = 400;
constexpr std::size_t kLongestUnit = 12;
constexpr int kSampleSize = 200;
constexpr std::size_t kMostPeers = 8;

struct Written {
  double value = 0;
  char mark = 0;      // The decimal mark that it shows, if any.
  bool open = false;  // As 1,234, whose mark may group thousands.
  std::string unit;
};

char Other(char mark) { return mark == '.' ? ',' : '.'; }

std::optional<double> Convert(std::string_view text, char mark = '.') {
  double value = 0;
  const auto [end, error] =
      fast_float::from_chars_advanced(text.data(), text.data() + text.size(), value,
                                      fast_float::parse_options(fast_float::general, mark));
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) {
    return std::nullopt;
  }
  return value;
}

// For digits with one mark among them.
bool IsOpen(std::string_view digits, std::size_t mark) {
  return mark >= 1 && mark <= 3 && digits.size() == mark + 4 && digits[0] != '0' &&
         std::ranges::all_of(digits.substr(mark + 1), absl::ascii_isdigit);
}

// Groups of three, or in India of two and a last of three, all parted by one character.
bool IsGrouped(std::string_view whole) {
  const std::size_t first = whole.find_first_not_of("0123456789");
  if (first == whole.npos) return true;
  if (first == 0 || first > 3 || whole[0] == '0') return false;
  for (std::size_t at = first; at < whole.size();) {
    const std::size_t next = std::min(whole.find_first_not_of("0123456789", at + 1), whole.size());
    const bool indian = next - at == 3 && next < whole.size() && whole[at] == ',';
    if (whole[at] != whole[first] || (next - at != 4 && !indian)) return false;
    at = next;
  }
  return true;
}

// Digits with marks, and perhaps an exponent.
std::optional<Written> ScanDigits(std::string_view text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789., '"));
  const std::size_t last = digits.find_last_of(".,");
  Written written;
  std::size_t point = digits.size();
  if (last != digits.npos) {
    const bool repeated = digits.find(digits[last]) != last;
    written.mark = repeated ? Other(digits[last]) : digits[last];
    if (!repeated) point = last;
    written.open = !repeated && IsOpen(text, last);
  }
  if (!IsGrouped(digits.substr(0, point))) return std::nullopt;
  std::string clean;
  for (const char c : digits.substr(0, point)) {
    if (absl::ascii_isdigit(c)) clean += c;
  }
  if (point < digits.size()) clean += '.';
  clean += text.substr(std::min(point + 1, digits.size()));
  if (digits.empty()) return std::nullopt;
  const std::optional<double> value = Convert(clean);
  if (!value) return std::nullopt;
  written.value = *value;
  return written;
}

std::optional<Written> Scan(std::string_view cell) {
  for (const char mark : {'.', ','}) {
    const std::optional<double> value = Convert(cell, mark);
    if (!value) continue;
    const std::string_view digits = cell.substr(cell.starts_with('-') ? 1 : 0);
    const std::size_t point = digits.find(mark);
    return point == digits.npos ? Written{*value} : Written{*value, mark, IsOpen(digits, point)};
  }
  if (cell.size() > kLongestNumber) return std::nullopt;
  const std::string plain = Plain(cell);
  std::string_view text = plain;
  bool negative = true;
  if (text.starts_with('(') && text.ends_with(')')) {
    text = text.substr(1, text.size() - 2);
  } else if (text.starts_with('-')) {
    text.remove_prefix(1);
  } else if (text.ends_with('-')) {
    text.remove_suffix(1);
  } else {
    negative = false;
    if (text.starts_with('+')) text.remove_prefix(1);
  }
  const std::size_t end = text.find_last_of("0123456789") + 1;
  const std::string_view unit = Trim(text.substr(end));
  const bool worded = unit.empty() || absl::ascii_isalpha(unit[0]) || unit[0] == '%' ||
                      unit[0] == '"' || static_cast<unsigned char>(unit[0]) >= 0x80;
  if (!worded || unit.size() > kLongestUnit) return std::nullopt;
  std::optional<Written> written = ScanDigits(Trim(text.substr(0, end)));
  if (!written) return std::nullopt;
  if (negative) written->value = -written->value;
  written->unit = unit;
  return written;
}

bool SameUnit(std::string_view a, std::string_view b) {
  if (a.size() > b.size()) std::swap(a, b);
  return a == b ||
         (a.size() > 1 && b.size() == a.size() + 1 && b.starts_with(a) && b.back() == 's');
}

// Which decimal marks some cells show beyond doubt.
struct Evidence {
  void Add(const Written& written) {
    if (written.mark == 0) whole_hundreds |= std::abs(written.value) >= 100;
    if (written.mark != 0 && !written.open) (written.mark == '.' ? point : comma) = true;
  }
  bool any() const { return point || comma; }
  char mark() const { return point == comma ? 0 : point ? '.' : ','; }

  bool point = false;
  bool comma = false;
  bool whole_hundreds = false;  // As 750, beside which 1.250 may well be a thousand and more.
};

class ColumnReader {
 public:
  ColumnReader(const Table& table, int column, BadRows& bad, bool with_words)
      : table_(table), column_(column), bad_(bad), with_words_(with_words) {
    const std::string& decimal = table.options().decimal;
    if (!decimal.empty()) given_mark_ = decimal == "point" ? '.' : ',';
  }

  absl::StatusOr<Numbers> Read(std::span<const int> peers) && {
    FindUnit();
    numbers_.values.resize(table_.rows(), std::numeric_limits<double>::quiet_NaN());
    for (int row = 0; row < table_.rows(); ++row) FETTLE_RETURN_IF_ERROR(ReadCell(row));
    if (open_.empty()) return std::move(numbers_);
    const char mark = DecimalMark(peers);
    if (mark == 0) {
      const int row = open_.front().first;
      return table_.Error(
          {row, fmt::format("in '{}' under '{:.60}', the {} may mark decimals or thousands, and no "
                            "row settles it; give --decimal point or --decimal comma",
                            table_.cell(row, column_), table_.header(column_).text,
                            open_.front().second == '.' ? "point" : "comma")});
    }
    for (const auto& [row, shown] : open_) {
      if (shown != mark) numbers_.values[row] = std::round(1'000 * numbers_.values[row]);
    }
    return std::move(numbers_);
  }

 private:
  void FindUnit() {
    numbers_.unit = table_.header(column_).unit;
    if (!numbers_.unit.empty()) return;
    const std::vector<std::string> words = WordsOf(table_.header(column_).text);
    const std::vector<std::string_view> sample = SampleOf(table_, column_);
    std::size_t typed = 0;
    std::string unit;
    for (const std::string_view cell : sample) {
      const std::optional<Written> written = Scan(cell);
      if (!written || written->unit.empty()) continue;
      if (typed++ == 0) unit = written->unit;
    }
    const bool in_header = !words.empty() && SameUnit(words.back(), Folded(unit));
    if (typed > 0 && (in_header || 2 * typed > sample.size())) numbers_.unit = unit;
    needs_unit_ = !numbers_.unit.empty() && !in_header;
  }

  absl::Status ReadCell(int row) {
    FETTLE_RETURN_IF_ERROR(table_.GoOn(row));
    const std::string_view cell = table_.cell(row, column_);
    const std::optional<Written> written = Scan(cell);
    if (!written) {
      if (with_words_ || IsMissing(cell) || KeyOf(cell) == "none") return absl::OkStatus();
      return bad_.Add(row, column_, "is not a number; for one that is missing, leave it empty");
    }
    if (written->unit.empty() ? needs_unit_ && written->value != 0
                              : !SameUnit(written->unit, numbers_.unit)) {
      return bad_.Add(row, column_, "is not in the same unit as the rest of its column");
    }
    if (written->open) {
      open_.emplace_back(row, written->mark);
    } else if (given_mark_ != 0 && written->mark == Other(given_mark_)) {
      return bad_.Add(row, column_, "does not have the decimal mark that --decimal gives");
    }
    evidence_.Add(*written);
    numbers_.values[row] = written->value;
    return absl::OkStatus();
  }

  // 0 if nothing settles it.
  char DecimalMark(std::span<const int> peers) const {
    if (given_mark_ != 0) return given_mark_;
    if (evidence_.any()) return evidence_.mark();
    Evidence others;
    for (const int peer : peers.first(std::min(peers.size(), kMostPeers))) {
      if (peer == column_ || !HoldsNumbers(table_, peer)) continue;
      for (int row = 0; row < table_.rows(); ++row) {
        if (const auto written = Scan(table_.cell(row, peer))) others.Add(*written);
      }
    }
    return others.any() ? others.mark() : MarkByHabit();
  }

  // Spreadsheets part cells by semicolons where decimals have commas, and drop a last zero after
  // the decimal mark unless every cell has as many decimals.
  char MarkByHabit() const {
    const char shown = open_.front().second;
    bool ends_in_zero = false;
    for (const auto& [row, mark] : open_) {
      if (mark != shown) return 0;
      ends_in_zero |= table_.cell(row, column_).ends_with('0');
    }
    const bool semicolons = table_.summary().separator == "semicolon";
    if (shown == ',') return semicolons && !(evidence_.whole_hundreds && ends_in_zero) ? ',' : 0;
    return evidence_.whole_hundreds && (semicolons || ends_in_zero) ? 0 : '.';
  }

  const Table& table_;
  const int column_;
  BadRows& bad_;
  const bool with_words_;
  char given_mark_ = 0;
  bool needs_unit_ = false;
  Numbers numbers_;
  Evidence evidence_;
  std::vector<std::pair<int, char>> open_;  // Rows, each with its mark.
};

}  // namespace

absl::StatusOr<Numbers> ReadNumbers(const Table& table, int column, std::span<const int> peers,
                                    BadRows& bad, bool with_words) {
  return ColumnReader(table, column, bad, with_words).Read(peers);
}

std::optional<double> NumberIn(std::string_view text) {
  const std::optional<Written> written = Scan(text);
  return written && written->unit.empty() ? std::optional(written->value) : std::nullopt;
}

bool HoldsNumbers(const Table& table, int column) {
  const std::vector<std::string_view> sample = SampleOf(table, column);
  const auto is_number = [](std::string_view cell) {
    const std::optional<Written> written = Scan(cell);
    return written && (written->unit.empty() || IsUnit(written->unit));
  };
  return 2 * std::ranges::count_if(sample, is_number) > std::ssize(sample);
}

std::vector<std::string_view> SampleOf(const Table& table, int column) {
  std::vector<std::string_view> sample;
  const int stride = (table.rows() + kSampleSize - 1) / kSampleSize;
  for (int row = 0; row < table.rows(); ++row) {
    if (IsMissing(table.cell(row, column))) continue;
    sample.push_back(table.cell(row, column));
    row += stride - 1;
  }
  return sample;
}

}  // namespace fettle::records
