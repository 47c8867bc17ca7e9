// One table, saved in random forms, is always read as itself.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <random>

#include "tests/server/records/support.h"

namespace fettle::records {
namespace {

struct Record {
  std::string unit;
  int time;        // Days since 1970, or hours.
  int hundredths;  // Negative: missing.
  bool renewed;
};

class Saver {
 public:
  explicit Saver(int seed) : random_(seed) {
    for (const char* unit : {"A-1", "Pumpe \u00FC", "x,y;z"}) {
      // The first is past the 12th of its month, which settles the order of dates.
      int time = 18'335;
      for (int i = 0; i < 6; ++i, time += 1 + Below(400)) {
        const int age = i % 4;
        const int hundredths = 45'000 * age + 1 + Below(999);
        records_.push_back({unit, time, i == 2 && Below(2) == 0 ? -1 : hundredths, i == 4});
      }
    }
  }

  std::string Expected() const {
    std::string text;
    for (std::size_t i = 0; i < records_.size(); ++i) {
      const Record& record = records_[i];
      if (i % 6 == 0) text += fmt::format("{}{}:", i > 0 ? "; " : "", record.unit);
      if (record.renewed) text += fmt::format(" {}=renewal", record.time);
      text +=
          fmt::format(" {}={}", record.time,
                      record.hundredths < 0 ? "-" : fmt::format("{}", record.hundredths / 100.0));
    }
    return text;
  }

  std::string Save() {
    std::ranges::shuffle(order_, random_);
    std::vector<Record> rows = records_;
    for (int i = Below(3); i > 0; --i) rows.push_back(records_[Below(18)]);
    if (Below(2) == 0) std::ranges::shuffle(rows, random_);
    std::string text;
    if (separator_ != ' ' && Below(5) == 0) text += fmt::format("sep={}{}", separator_, line_end_);
    if (Below(2) == 0) text += "Survey of line 7, north; final" + line_end_;
    if (Below(3) == 0) text += Line({"Exported", "2024-03-01", "by", "J. Doe"}) + line_end_;
    text += Line({Any({"unit", "Asset ID", "TAG"}),
                  date_form_ < 0 ? Any({"hours", "Time (h)"}) : Any({"date", "Inspection Date"}),
                  Any({"value", " Wall loss [mm] ", "READING"}), Any({"renewed", "Replaced?"})});
    for (const Record& row : rows) {
      const bool gap = Below(12) == 0;
      if (gap) text += Below(2) == 0 || separator_ == ' ' ? line_end_ : Line({});
      lines_below_header_ += gap ? 2 : 1;
      text += Line({row.unit, date_form_ < 0 ? Grouped(row.time) : Date(row.time),
                    Value(row.hundredths),
                    row.renewed ? Any({"1", "yes", "X", "TRUE"}) : Any({"0", "no", ""})});
    }
    return Encoded(text);
  }

  int lines_below_header() const { return lines_below_header_; }

 private:
  int Below(int count) { return static_cast<int>(random_() % count); }

  std::string Any(std::initializer_list<const char*> choices) {
    return std::data(choices)[Below(static_cast<int>(choices.size()))];
  }

  std::string Grouped(int whole) const {
    if (grouping_ == 0 || whole < 1'000) return std::to_string(whole);
    const char* mark = grouping_ == 1 ? "\u00A0" : decimal_ == '.' ? "," : ".";
    return fmt::format("{}{}{:03}", whole / 1'000, mark, whole % 1'000);
  }

  std::string Value(int hundredths) {
    if (hundredths < 0) return Any({"", "NA", "n/a", "-"});
    return fmt::format("{}{}{:02}", Grouped(hundredths / 100), decimal_, hundredths % 100);
  }

  std::string Date(int days) const {
    constexpr std::string_view kMonths = "JanFebMarAprMayJunJulAugSepOctNovDec";
    constexpr std::array kForms = {"{0}-{1:02}-{2:02}",
                                   "{2:02}/{1:02}/{0}",
                                   "{1}/{2}/{0} 0:00",
                                   "{2:02}.{1:02}.{0}",
                                   "{2} {3} {0}",
                                   "{3} {2}, {0}",
                                   "{0}-{1:02}-{2:02}T05:30:00+05:30"};
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
    const unsigned month{date.month()};
    return fmt::format(fmt::runtime(kForms[date_form_]), int{date.year()}, month,
                       unsigned{date.day()}, kMonths.substr(3 * (month - 1), 3));
  }

  std::string Line(const std::array<std::string, 4>& cells) const {
    std::string line;
    for (const int column : order_) {
      const std::string& cell = cells[column];
      const bool quoted =
          quotes_all_ || cell.find(separator_) != cell.npos || (cell.empty() && separator_ == ' ');
      if (column != order_[0]) line += separator_ + std::string(padding_, ' ');
      line += quoted ? fmt::format("\"{}\"", cell) : cell;
    }
    return line + std::string(empty_columns_, separator_) + line_end_;
  }

  // The text has nothing past Latin-1.
  std::string Encoded(const std::string& text) {
    const int encoding = Below(5);
    if (encoding < 2) return encoding == 0 ? text : "\uFEFF" + text;
    std::string bytes = encoding == 2 ? "" : encoding == 3 ? "\xFF\xFE" : "\xFE\xFF";
    for (std::size_t i = 0; i < text.size(); ++i) {
      char c = text[i];
      if ((c & 0x80) != 0) c = static_cast<char>(c << 6 | (text[++i] & 0x3F));
      if (encoding == 4) bytes += '\0';
      bytes += c;
      if (encoding == 3) bytes += '\0';
    }
    return bytes;
  }

  std::mt19937 random_;
  std::vector<Record> records_;
  int lines_below_header_ = 0;
  std::array<int, 4> order_ = {0, 1, 2, 3};
  const char separator_ = ",;\t "[Below(4)];
  const char decimal_ = ".,"[Below(2)];
  const int grouping_ = Below(3);
  const int date_form_ = Below(10) - 3;  // Negative: numbers.
  const bool quotes_all_ = Below(4) == 0;
  const int padding_ = Below(4) / 3;
  const int empty_columns_ = Below(3) * Below(2);
  const std::string line_end_ = Any({"\n", "\r\n", "\r"});
};

TEST(Forms, EachGivesTheCleanTable) {
  for (int seed = 0; seed < 1'000; ++seed) {
    Saver saver(seed);
    const std::string bytes = saver.Save();
    SCOPED_TRACE(fmt::format("seed {}:\n{}", seed, bytes));
    const Histories histories = testing::ValueOf(HistoriesIn(bytes));
    ASSERT_EQ(Described(histories), saver.Expected());
    int counted = histories.summary.rows;
    for (const Summary::Skipped& skipped : histories.summary.skipped) counted += skipped.count;
    ASSERT_EQ(counted, saver.lines_below_header());
  }
}

}  // namespace
}  // namespace fettle::records
