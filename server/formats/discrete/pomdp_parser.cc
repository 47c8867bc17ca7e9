#include "server/formats/discrete/pomdp_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/errors.h"
#include "core/base/huge_pages.h"
#include "core/discrete/chances.h"
#include "core/discrete/compile.h"
#include "core/discrete/name_index.h"
#include "server/formats/discrete/pomdp_words.h"

namespace fettle::server {
namespace {

bool IsWhole(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
}

class Parser {
 public:
  explicit Parser(Source& source) : source_(source), words_(source.text()) {}

  absl::StatusOr<PomdpFile> Run() && {
    if (source_.text().find('\0') != std::string_view::npos) {
      return source_.Error(0, "this is not plain text; unpack the file, or save it as UTF-8");
    }
    while (!words_.word().empty()) FETTLE_RETURN_IF_ERROR(ReadStatement());
    FETTLE_RETURN_IF_ERROR(CloseHeader());
    if (!file_.costs) return source_.Error(0, "add 'values: reward' or 'values: cost'");
    if (file_.start_size == 0) SpreadStart(std::vector<bool>(file_.states.count, true));
    Sort(file_.moves);
    Sort(file_.shows);
    Sort(file_.rewards);
    return std::move(file_);
  }

 private:
  absl::Status Error(std::string_view cause) const { return source_.Error(words_.place(), cause); }

  absl::Status Expected(std::string_view what) const {
    if (!words_.word().empty()) {
      return Error(fmt::format("expected {}, not '{:.60}'", what, words_.word()));
    }
    return source_.Error(source_.text().find_last_not_of(" \t\r\n"),
                         fmt::format("the file is cut short; expected {}", what));
  }

  absl::Status ReadStatement() {
    const std::string_view keyword = words_.word();
    const std::uint32_t last = std::exchange(statement_, words_.place());
    words_.Next();
    if (keyword == "start") return ReadStart();
    if (AsNumber(keyword)) {
      return source_.Error(statement_,
                           fmt::format("'{:.60}' is one number more than the statement on line {} "
                                       "takes",
                                       keyword, source_.LineAt(last)));
    }
    static const std::vector<std::string> kKeywords = {
        "T", "O", "R", "discount", "values", "states", "actions", "observations", "start"};
    if (std::ranges::find(kKeywords, keyword) == kKeywords.end()) {
      return source_.Error(statement_, UnknownName("keyword", keyword, kKeywords));
    }
    if (!words_.Take(":")) return Expected(fmt::format("':' after '{}'", keyword));
    if (keyword.size() > 1) return ReadHeaderLine(keyword);
    FETTLE_RETURN_IF_ERROR(CloseHeader());
    FETTLE_ASSIGN_OR_RETURN(const int action, ReadIndex(*actions_));
    if (keyword == "T") return ReadChances(*states_, file_.moves[action]);
    if (keyword == "R") return ReadRewards(file_.rewards[action]);
    if (!observations_) return Error("'observations:' must come before the first T, O or R");
    return ReadChances(*observations_, file_.shows[action]);
  }

  absl::Status RefuseRepeat(bool given) const {
    return given ? source_.Error(statement_, "this was given before") : absl::OkStatus();
  }

  absl::Status ReadHeaderLine(std::string_view keyword) {
    if (keyword == "states") return ReadSet("state", kMaxDiscreteStates, file_.states, states_);
    if (keyword == "actions")
      return ReadSet("action", kMaxDiscreteChoices, file_.actions, actions_);
    if (keyword == "observations") {
      return ReadSet("observation", kMaxDiscreteStates, file_.observations, observations_);
    }
    if (keyword == "discount") {
      FETTLE_RETURN_IF_ERROR(RefuseRepeat(file_.discount.has_value()));
      file_.discount_place = statement_;
      FETTLE_ASSIGN_OR_RETURN(file_.discount, ReadAmount(0, 1));
      return absl::OkStatus();
    }
    FETTLE_RETURN_IF_ERROR(RefuseRepeat(file_.costs.has_value()));
    file_.costs = words_.Take("cost");
    return *file_.costs || words_.Take("reward") ? absl::OkStatus()
                                                 : Expected("'reward' or 'cost'");
  }

  absl::Status ReadSet(std::string_view kind, int limit, PomdpFile::Set& set,
                       std::optional<NameIndex>& index) {
    FETTLE_RETURN_IF_ERROR(RefuseRepeat(index.has_value()));
    if (header_closed_) return Error(fmt::format("the {}s must come before any T, O or R", kind));
    set.place = statement_;
    for (; !words_.AtStatement(); words_.Next()) set.names.emplace_back(words_.word());
    const std::optional<double> number =
        set.names.size() == 1 ? AsNumber(set.names[0]) : std::nullopt;
    if (number) set.names.clear();
    const double count = number.value_or(set.names.size());
    const std::string what = fmt::format("{:.0f} {}s", count, kind);
    FETTLE_RETURN_IF_ERROR(
        source_.Charge(statement_, what, count * (number ? kBytesPerRow : kBytesPerName)));
    if (count < 1 || count > limit || count != std::floor(count)) {
      return source_.Error(statement_,
                           fmt::format("expected the names of the {}s, or their number, "
                                       "from 1 to {}",
                                       kind, limit));
    }
    set.count = static_cast<int>(count);
    FETTLE_RETURN_IF_ERROR(source_.At(statement_, ValidateNames(kind, set.names)));
    return source_.At(statement_, index.emplace(kind, set.names, set.count).Validate());
  }

  absl::Status CloseHeader() {
    if (std::exchange(header_closed_, true)) return absl::OkStatus();
    if (!states_ || !actions_) {
      return source_.Error(statement_,
                           fmt::format("'{}:' is missing; it comes before any T, O or R",
                                       states_ ? "actions" : "states"));
    }
    const int states = file_.states.count;
    const int actions = file_.actions.count;
    FETTLE_RETURN_IF_ERROR(source_.Charge(std::max(file_.states.place, file_.actions.place),
                                          fmt::format("{} states and {} actions", states, actions),
                                          kBytesPerRow * states * actions));
    file_.moves = file_.shows = ByAction<ChanceEntry>(actions);
    file_.rewards = ByAction<RewardEntry>(actions);
    return absl::OkStatus();
  }

  absl::StatusOr<int> ReadIndex(const NameIndex& names) {
    if (words_.Take("*")) return kEvery;
    const std::optional<int> index =
        names.Lookup(words_.word(), &names == &*states_ ? last_state_ : 0);
    if (index) {
      if (&names == &*states_) last_state_ = *index;
      words_.Next();
      return *index;
    }
    if (words_.word().empty() || words_.word() == ":") return Expected("a name, a number or '*'");
    return source_.At(words_.place(), names.Find(words_.word()).status());
  }

  // The number that follows `done` others, of the `count` that the statement takes.
  absl::StatusOr<double> ReadNumber(std::int64_t done, std::int64_t count) {
    if (const std::optional<double> number = AsNumber(words_.word())) {
      words_.Next();
      return *number;
    }
    if (count == 1 || !words_.AtStatement()) return Expected("a number");
    return source_.Error(statement_,
                         fmt::format("this takes {} numbers, but has {}{}", count, done,
                                     words_.word().empty() ? "; the file may be cut short" : ""));
  }

  absl::StatusOr<double> ReadAmount(std::int64_t done, std::int64_t count) {
    const std::uint32_t place = words_.place();
    const bool negative = words_.Take("-");
    if (!negative) words_.Take("+");
    FETTLE_ASSIGN_OR_RETURN(const double amount, ReadNumber(done, count));
    FETTLE_RETURN_IF_ERROR(source_.At(place, ValidateAmount(amount)));
    return negative ? -amount : amount;
  }

  absl::Status ReadChance(std::int64_t done, std::int64_t count, ChanceEntry& entry) {
    const std::string_view word = words_.word();
    entry.place = words_.place();
    FETTLE_ASSIGN_OR_RETURN(entry.chance, ReadNumber(done, count));
    if (entry.chance < 0) return source_.At(entry.place, ValidateChance(entry.chance));
    entry.rounding = static_cast<float>(RoundingOf(word));
    return absl::OkStatus();
  }

  template <typename Entry>
  absl::Status Add(const Entry& entry, std::vector<Entry>& entries) {
    if (entries.size() == entries.capacity()) {
      FETTLE_RETURN_IF_ERROR(source_.Charge(entry.place, "the entries up to here",
                                            static_cast<double>(entries.size() * sizeof(Entry))));
      std::vector<Entry> roomier;
      ReserveLarge(roomier, 2 * entries.size() + 1);
      roomier.assign(entries.begin(), entries.end());
      entries = std::move(roomier);
    }
    entries.push_back(entry);
    return absl::OkStatus();
  }

  // What follows the action in T or O.
  absl::Status ReadChances(const NameIndex& columns, std::vector<ChanceEntry>& entries) {
    ChanceEntry entry;
    const bool one_row = words_.Take(":");
    if (one_row) {
      FETTLE_ASSIGN_OR_RETURN(entry.state, ReadIndex(*states_));
    }
    entry.place = words_.place();
    if (one_row && words_.Take(":")) {
      FETTLE_ASSIGN_OR_RETURN(entry.column, ReadIndex(columns));
      FETTLE_RETURN_IF_ERROR(ReadChance(0, 1, entry));
    } else if (words_.Take("uniform")) {
      entry.chance = 1.0 / columns.size();
    } else if (words_.word() == "identity") {
      if (columns.size() != states_->size())
        return Error("this needs as many observations as states");
      entry.column = ChanceEntry::kIdentity;
      words_.Next();
    } else if (words_.word() == "reset") {
      if (&columns != &*states_) return Error("only a row of T can be 'reset'");
      entry.column = ChanceEntry::kReset;
      words_.Next();
    } else {
      return ReadMatrix(one_row ? entry.state : 0, one_row ? 1 : states_->size(), columns.size(),
                        entries);
    }
    return Add(entry, entries);
  }

  absl::Status ReadMatrix(int first_state, int rows, int columns,
                          std::vector<ChanceEntry>& entries) {
    const std::int64_t count = std::int64_t{rows} * columns;
    std::int64_t done = 0;
    for (int state = first_state; state < first_state + rows; ++state) {
      ChanceEntry entry = {.place = words_.place(), .state = state};
      FETTLE_RETURN_IF_ERROR(Add(entry, entries));
      for (entry.column = 0; entry.column < columns; ++entry.column) {
        FETTLE_RETURN_IF_ERROR(ReadChance(done++, count, entry));
        if (entry.chance > 0) FETTLE_RETURN_IF_ERROR(Add(entry, entries));
      }
    }
    return absl::OkStatus();
  }

  // What follows the action in R: some coordinates, and a number for each setting of the others.
  absl::Status ReadRewards(std::vector<RewardEntry>& entries) {
    RewardEntry entry;
    const std::array<int*, 3> coordinates = {&entry.state, &entry.next, &entry.result};
    const int depth = observations_ ? 3 : 2;
    const auto names = [&](int i) -> const NameIndex& { return i < 2 ? *states_ : *observations_; };
    int given = 0;
    for (; given < depth && words_.Take(":"); ++given) {
      FETTLE_ASSIGN_OR_RETURN(*coordinates[given], ReadIndex(names(given)));
    }
    if (words_.word() == ":" && !observations_) return Error("'observations:' is missing");
    if (given < depth - 2) return Expected("':' and a state");
    std::int64_t count = 1;
    for (int i = given; i < depth; ++i) count *= names(i).size();
    for (std::int64_t done = 0; done < count; ++done) {
      std::int64_t rest = done;
      for (int i = depth - 1; i >= given; rest /= names(i--).size()) {
        *coordinates[i] = static_cast<int>(rest % names(i).size());
      }
      entry.place = words_.place();
      FETTLE_ASSIGN_OR_RETURN(entry.amount, ReadAmount(done, count));
      FETTLE_RETURN_IF_ERROR(Add(entry, entries));
    }
    return absl::OkStatus();
  }

  absl::Status ReadStart() {
    if (!states_) return Error("'states:' must come before 'start'");
    FETTLE_RETURN_IF_ERROR(RefuseRepeat(file_.start_size > 0));
    const bool exclude = words_.Take("exclude");
    const bool listed = exclude || words_.Take("include");
    if (!words_.Take(":")) return Expected("':', 'include:' or 'exclude:' after 'start'");
    if (!listed && AtStartChances()) return ReadStartChances();
    const bool uniform = !listed && words_.Take("uniform");
    std::vector<bool> possible(states_->size(), exclude || uniform);
    while (!uniform && !words_.AtStatement()) {
      FETTLE_ASSIGN_OR_RETURN(const int state, ReadIndex(*states_));
      if (state == kEvery) return source_.Error(statement_, "list the states, without '*'");
      possible[state] = !exclude;
    }
    SpreadStart(std::move(possible));
    return file_.start_size == 0 ? source_.Error(statement_, "no state is left to start in")
                                 : absl::OkStatus();
  }

  // One whole number alone is a state, unless it is the chance of the only state.
  bool AtStartChances() const {
    PomdpWords ahead = words_;
    ahead.Next();
    const bool is_state = IsWhole(words_.word()) && ahead.AtStatement() &&
                          (states_->size() > 1 || words_.word() != "1");
    return AsNumber(words_.word()) && !is_state;
  }

  absl::Status ReadStartChances() {
    std::vector<Cell> cells;
    for (int state = 0; state < states_->size(); ++state) {
      ChanceEntry entry;
      FETTLE_RETURN_IF_ERROR(ReadChance(state, states_->size(), entry));
      if (entry.chance > 0) cells.push_back({state, 0, entry.chance, entry.rounding});
    }
    file_.start_size = cells.size();
    return source_.At(statement_, WithinField("start", ToRow(cells, file_.start_chances)));
  }

  void SpreadStart(std::vector<bool> possible) {
    file_.start_size = std::ranges::count(possible, true);
    file_.starts_in = std::move(possible);
  }

  Source& source_;
  PomdpWords words_;
  std::uint32_t statement_ = 0;  // Where the current one starts.
  int last_state_ = 0;
  bool header_closed_ = false;
  PomdpFile file_;
  std::optional<NameIndex> states_;
  std::optional<NameIndex> actions_;
  std::optional<NameIndex> observations_;
};

}  // namespace

absl::StatusOr<PomdpFile> ParsePomdp(Source& source) { return Parser(source).Run(); }

}  // namespace fettle::server
