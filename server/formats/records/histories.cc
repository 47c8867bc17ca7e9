#include "server/formats/records/histories.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <compare>
#include <numeric>
#include <set>

#include "core/base/errors.h"
#include "core/base/numbers.h"
#include "server/formats/records/columns.h"
#include "server/formats/records/mixed_lives.h"
#include "server/formats/records/numbers.h"
#include "server/formats/records/renewals.h"
#include "server/formats/records/restarts.h"
#include "server/formats/records/times.h"
#include "server/formats/records/unit_columns.h"
#include "server/formats/records/value_column.h"
#include "server/formats/records/words.h"

namespace fettle::records {
namespace {

constexpr std::size_t kMaxRatings = 1'000;
constexpr std::string_view kWordsOfOtherThings =
    "inspector operator by crew site area method type class status note notes comment comments "
    "remark remarks source";

// A column of what was done is one of renewals only if it tells of any.
bool TellsOfRenewals(const Table& table, int column) {
  if (SaysRenewed(table.header(column).name) || HasWord(table.header(column).name, "reset")) {
    return true;
  }
  for (int row = 0; row < table.rows(); ++row) {
    const std::string_view cell = table.cell(row, column);
    if (!cell.empty() && (MentionsRenewal(cell) || MarkIn(cell).value_or(false))) return true;
  }
  return false;
}

const Role kTimeRole = {
    .name = "time",
    .words =
        "time date datum datetime timestamp age hours hour hrs days day weeks week months "
        "month years year cycles cycle megacycles kilocycles step steps t inspected",
    .weaker_words = "when period mileage km miles h",
    .unless_words =
        "start install installed installation built commissioned next due renewal "
        "replacement per rate",
    .suits = HoldsTimes};

const Role kRenewalRole = {
    .name = "renewal",
    .words = "renewal renewed renew replaced replacement replace overhaul overhauled reset",
    .weaker_words = "event action work maintenance",
    .unless_words = "cost price date id no order due planned",
    .suits = TellsOfRenewals};

class HistoryReader {
 public:
  HistoryReader(const Table& table, const HistoryOptions& options)
      : table_(table), options_(options), bad_(table, options.keeps_going), unit_columns_(table) {
    histories_.summary = table.summary();
  }

  absl::StatusOr<Histories> Read() && {
    FETTLE_RETURN_IF_ERROR(
        CheckChoice("renewal_reading", options_.renewal_reading, "before after"));
    FETTLE_RETURN_IF_ERROR(FindColumns());
    FETTLE_RETURN_IF_ERROR(ReadColumns());
    FETTLE_RETURN_IF_ERROR(GatherLines());
    FETTLE_RETURN_IF_ERROR(OrderLines());
    MakeEntries();
    histories_.refused = bad_.rows();
    if (histories_.units.empty() && histories_.refused.empty()) {
      return table_.Error("no row has both a unit and a time");
    }
    return std::move(histories_);
  }

 private:
  absl::Status FindColumns() {
    Columns columns(table_);
    for (const int column : options_.other_columns) columns.Take(column);
    FETTLE_RETURN_IF_ERROR(unit_columns_.Reserve(columns, options_.unit));
    FETTLE_RETURN_IF_ERROR(columns.Reserve(kTimeRole, options_.time));
    FETTLE_RETURN_IF_ERROR(columns.Reserve(kValueRole, options_.value));
    FETTLE_RETURN_IF_ERROR(columns.Reserve(kRenewalRole, options_.renewal));
    FETTLE_ASSIGN_OR_RETURN(histories_.time_column, columns.Require(kTimeRole));
    FETTLE_ASSIGN_OR_RETURN(const std::optional<int> unit, columns.Find(kUnitRole));
    FETTLE_ASSIGN_OR_RETURN(histories_.renewal_column, columns.Find(kRenewalRole));
    FETTLE_RETURN_IF_ERROR(CheckRenewalHeader());
    if (!unit) GuessUnitColumn(columns);
    FETTLE_RETURN_IF_ERROR(unit_columns_.Require(columns));
    histories_.unit_column = unit_columns_.all().front();
    FETTLE_ASSIGN_OR_RETURN(units_, unit_columns_.Read(histories_.summary));
    FETTLE_ASSIGN_OR_RETURN(histories_.value_column, options_.value.empty()
                                                         ? TakeValueColumn(table_, units_, columns)
                                                         : columns.Require(kValueRole));
    std::vector<int> spare = columns.Free();
    for (const int column : options_.other_columns) {
      if (std::ranges::count(options_.detail_columns, column) == 0) spare.push_back(column);
    }
    points_ = unit_columns_.PossiblePoints(std::move(spare));
    const std::string unit_headers = histories_.summary.columns["unit"];
    columns.AddTo(histories_.summary);
    histories_.summary.columns["unit"] = unit_headers;
    histories_.time_header = table_.header(histories_.time_column);
    histories_.value_header = table_.header(histories_.value_column);
    return absl::OkStatus();
  }

  // Marks under "Insulation replaced" are no renewals.
  absl::Status CheckRenewalHeader() const {
    if (!histories_.renewal_column || !options_.renewal.empty()) return absl::OkStatus();
    const std::string& name = table_.header(*histories_.renewal_column).name;
    const std::vector<std::string> words = WordsOf(name);
    const auto plain = [](const std::string& word) {
      return SaysRenewed(word) || IsAmong(word, "is was unit asset flag event y n yes no");
    };
    if (!MentionsRenewal(name) || std::ranges::all_of(words, plain)) return absl::OkStatus();
    return table_.Error(
        fmt::format("give --renewal '{:.60}' if that column marks renewals of the whole unit, or "
                    "--renewal none",
                    name));
  }

  // Every plant has its own word for its units. If no column of numbers is left that could name
  // them, they are in the one whose words recur.
  void GuessUnitColumn(Columns& columns) const {
    std::vector<int> worded = columns.Free();
    std::erase_if(worded, [&](int i) {
      return IsNamedLikeReference(table_.header(i)) ||
             IsAmong(KeyOf(table_.header(i).name), kStartRole.words);
    });
    const std::size_t numeric = std::erase_if(worded, [&](int i) { return HoldsTimes(table_, i); });
    const std::size_t rated =
        std::erase_if(worded, [&](int i) { return IsNamedLikeValues(table_.header(i)); });
    if (numeric > (options_.value.empty() && rated == 0 ? 1 : 0)) return;
    std::erase_if(worded, [&](int i) {
      return table_.cell(0, i).empty() || IsUnit(table_.cell(0, i)) ||
             HasWord(table_.header(i).name, kWordsOfOtherThings);
    });
    if (worded.size() > 1) {
      std::erase_if(worded, [&](int i) {
        const std::vector<std::string_view> sample = SampleOf(table_, i);
        const std::size_t names = std::set(sample.begin(), sample.end()).size();
        return names < 2 || 2 * names > static_cast<std::size_t>(table_.rows());
      });
    }
    if (worded.size() == 1) columns.Take(worded.front(), kUnitRole.name);
  }

  absl::Status ReadColumns() {
    const int value = histories_.value_column;
    const int peers[] = {histories_.time_column, value};
    FETTLE_ASSIGN_OR_RETURN(Times times, ReadTimes(table_, histories_.time_column, peers, bad_));
    times_ = std::move(times.values);
    histories_.dated = times.dated;
    histories_.seconds_per_time = times.seconds_per_time;

    const bool mixed = options_.kind == ValueKind::kMixed;
    if (mixed || options_.kind == ValueKind::kNumbers ||
        (options_.kind == ValueKind::kEither && HoldsNumbers(table_, value))) {
      FETTLE_ASSIGN_OR_RETURN(Numbers numbers, ReadNumbers(table_, value, peers, bad_, mixed));
      values_ = std::move(numbers.values);
      histories_.value_header.unit = numbers.unit;
      return absl::OkStatus();
    }
    Names ratings = ReadRatings(table_, value);
    if (ratings.names.size() > kMaxRatings) {
      return table_.Error(fmt::format("'{:.60}' holds neither numbers nor at most {} ratings",
                                      histories_.value_header.text, kMaxRatings));
    }
    for (const int rating : ratings.of_row) values_.push_back(rating < 0 ? kNan : rating);
    histories_.ratings = std::move(ratings.names);
    return absl::OkStatus();
  }

  // Whether the text tells of a renewal or a failure. Only an import takes failures.
  bool ReadPhrase(std::string_view text, Line& line) const {
    const bool renews = SaysRenewed(text);
    const bool failed = SaysFailed(text);
    line.renews |= renews;
    line.failed |= failed && options_.keeps_going;
    return renews || failed;
  }

  absl::Status ReadMark(std::optional<int> column, std::string_view option, bool Line::* marked,
                        Line& line) {
    if (!column) return absl::OkStatus();
    const std::string_view cell = table_.cell(line.row, *column);
    if (const std::optional<bool> mark = MarkIn(cell)) {
      line.*marked |= *mark;
    } else if (!ReadPhrase(cell, line) && !SaysNothingDone(cell)) {
      return bad_.Add(line.row, *column,
                      fmt::format("is neither a yes nor a no for the whole unit; write one of "
                                  "those, or give --{} none to ignore the column",
                                  option));
    }
    return absl::OkStatus();
  }

  absl::Status ReadDeeds(Line& line) {
    FETTLE_RETURN_IF_ERROR(ReadMark(histories_.renewal_column, "renewal", &Line::renews, line));
    FETTLE_RETURN_IF_ERROR(ReadMark(options_.failed_column, "failed-column", &Line::failed, line));
    if (!options_.action_column) return absl::OkStatus();
    const std::string_view action = table_.cell(line.row, *options_.action_column);
    if (IsMissing(action) || options_.is_idle(action) || ReadPhrase(action, line)) {
      return absl::OkStatus();
    }
    (options_.renews(action) ? line.renews : line.acts) = true;
    return absl::OkStatus();
  }

  // Nothing for a row that is skipped or refused.
  absl::StatusOr<std::optional<Line>> LineOf(int row) {
    FETTLE_RETURN_IF_ERROR(table_.GoOn(row));
    Line line{times_[row], values_[row], row};
    line.worded = options_.kind == ValueKind::kMixed && std::isnan(line.value) &&
                  !IsMissing(table_.cell(row, histories_.value_column));
    FETTLE_RETURN_IF_ERROR(ReadDeeds(line));
    if (bad_.Has(row)) return std::nullopt;
    const bool reports =
        !std::isnan(line.value) || line.worded || line.renews || line.acts || line.failed;
    const bool timeless = std::isnan(line.time);
    if (!timeless && units_.of_row[row] >= 0) return line;
    if (!reports || (timeless && !options_.keeps_going && !line.renews)) {
      histories_.summary.Skip(reports ? "no time" : "no reading", table_.line(row));
      return std::nullopt;
    }
    const Header& header =
        table_.header(timeless ? histories_.time_column : unit_columns_.EmptyAt(row));
    FETTLE_RETURN_IF_ERROR(
        bad_.Add(row, -1, fmt::format("the row has nothing under '{:.60}'", header.text)));
    return std::nullopt;
  }

  // By unit, each unit's in the order of the file.
  absl::Status GatherLines() {
    std::vector<int> starts(units_.names.size() + 1);
    for (const int unit : units_.of_row) starts[unit + 1] += unit >= 0;
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    lines_.resize(starts.back());
    for (std::size_t unit = 0; unit < units_.names.size(); ++unit) {
      by_unit_.emplace_back(lines_.data() + starts[unit], 0);
    }
    for (int row = 0; row < table_.rows(); ++row) {
      FETTLE_ASSIGN_OR_RETURN(const std::optional<Line> line, LineOf(row));
      if (!line) continue;
      std::span<Line>& unit = by_unit_[units_.of_row[row]];
      unit = {unit.data(), unit.size() + 1};
      unit.back() = *line;
    }
    return absl::OkStatus();
  }

  // By time, and then by all else that the rows say.
  std::partial_ordering Compare(const Line& a, const Line& b) const {
    if (a.time != b.time) return a.time <=> b.time;
    const auto key = [](const Line& line) {
      return std::tuple(std::isnan(line.value), std::isnan(line.value) ? 0 : line.value,
                        line.renews, line.acts, line.failed, line.worded);
    };
    if (key(a) != key(b)) return key(a) <=> key(b);
    const auto in = [&](int column) {
      return table_.cell(a.row, column) <=> table_.cell(b.row, column);
    };
    for (const int column : options_.detail_columns) {
      if (in(column) != 0) return in(column);
    }
    return a.worded ? in(histories_.value_column) : std::strong_ordering::equal;
  }

  // The lines are in order of time.
  absl::Status CheckOnePoint(std::span<const Line> unit) const {
    if (points_.empty()) return absl::OkStatus();
    const Line* last = nullptr;
    for (const Line& line : unit) {
      if (std::isnan(line.value) && !line.worded) continue;
      if (last != nullptr) {
        const bool same_time = last->time == line.time && last->renews == line.renews;
        FETTLE_RETURN_IF_ERROR(
            unit_columns_.CheckSamePoint(points_, line.row, last->row, same_time));
      }
      last = &line;
    }
    return absl::OkStatus();
  }

  absl::Status OrderLines() {
    bool restarted = false;
    if (!histories_.dated) {
      FETTLE_ASSIGN_OR_RETURN(restarted, RunClocksOn(table_, by_unit_));
    }
    for (const std::span<Line>& unit : by_unit_) {
      FETTLE_RETURN_IF_ERROR(table_.GoOn(16 * static_cast<int>(&unit - by_unit_.data())));
      const auto precedes = [&](const Line& a, const Line& b) {
        const std::partial_ordering order = Compare(a, b);
        return order == 0 ? a.row < b.row : order < 0;
      };
      if (!std::ranges::is_sorted(unit, precedes)) std::ranges::sort(unit, precedes);
      FETTLE_RETURN_IF_ERROR(CheckOnePoint(unit));
    }
    DropRepeats();
    if (restarted) histories_.summary.notes.emplace_back("Times start again at each renewal.");
    if (restarted || histories_.dated || options_.clock_is_given) return absl::OkStatus();
    return CheckLivesApart(table_, by_unit_, !histories_.ratings.empty());
  }

  void DropRepeats() {
    for (std::span<Line>& unit : by_unit_) {
      std::size_t kept = 0;
      for (const Line& line : unit) {
        if (kept > 0 && Compare(unit[kept - 1], line) == 0) {
          histories_.summary.Skip("the same as an earlier row", table_.line(line.row));
        } else {
          unit[kept++] = line;
        }
      }
      unit = unit.first(kept);
    }
  }

  void MakeEntries() {
    Summary& summary = histories_.summary;
    const Renewals renewals(by_unit_, !histories_.ratings.empty());
    bool before = options_.renewal_reading == "before";
    if (options_.renewal_reading.empty()) {
      const std::optional<bool> found = renewals.ReadingsComeBefore();
      before = found.value_or(false);
      if (found) {
        summary.notes.push_back(
            fmt::format("A reading in a renewal's row is taken as from {} it; if it is not, give "
                        "--renewal-reading {}.",
                        before ? "before" : "after", before ? "after" : "before"));
      }
    }
    summary.rows = 0;
    histories_.entries.reserve(lines_.size());
    for (std::size_t unit = 0; unit < by_unit_.size(); ++unit) {
      if (by_unit_[unit].empty()) continue;
      histories_.units.push_back(std::move(units_.names[unit]));
      histories_.starts.push_back(static_cast<int>(histories_.entries.size()));
      renewals.AddEntries(by_unit_[unit], before, histories_.entries);
      summary.rows += static_cast<int>(by_unit_[unit].size());
    }
    histories_.starts.push_back(static_cast<int>(histories_.entries.size()));
    for (const Entry& entry : histories_.entries) {
      if (entry.kind != Entry::Kind::kMissing) continue;
      summary.Skip("no reading", table_.line(entry.row));
      --summary.rows;
    }
  }

  const Table& table_;
  const HistoryOptions& options_;
  BadRows bad_;
  UnitColumns unit_columns_;
  std::vector<int> points_;  // Columns that may name measuring points.
  Histories histories_;
  Names units_;
  std::vector<double> times_;
  std::vector<double> values_;
  std::vector<Line> lines_;
  std::vector<std::span<Line>> by_unit_;
};

}  // namespace

absl::StatusOr<Histories> ReadHistories(const Table& table, const HistoryOptions& options) {
  return HistoryReader(table, options).Read();
}

}  // namespace fettle::records
