// Finds a table's columns by their headers, and reads those that hold names.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/formats/records/table.h"

namespace fettle::records {

// What a column is for.
struct Role {
  std::string_view name;  // Its option is "--" and this.
  // The words of the headers that it usually has, with spaces between. The second list counts only
  // if no header has a word of the first.
  std::string_view words;
  std::string_view weaker_words;
  std::string_view unless_words;  // A header with one of these is of something else.
  bool whole = false;             // The header must be one of the words, and no more.
  bool (*suits)(const Table& table, int column) = nullptr;  // Whether its cells can be meant.
};

extern const Role kUnitRole;
extern const Role kStartRole;

// Gives each column at most one role, and notes which.
class Columns {
 public:
  explicit Columns(const Table& table) : table_(table), taken_(table.columns()) {}

  // The column with this header, in any letter case and with or without its unit.
  absl::StatusOr<int> Named(std::string_view option, std::string_view name) const;

  // Takes the column that the user has named, if any. Do this for all roles before any `Find`.
  absl::Status Reserve(const Role& role, std::string_view name);
  // The reserved one, or else the free one with a usual header. Two of those are an error.
  absl::StatusOr<std::optional<int>> Find(const Role& role);
  // Likewise, but it is an error if there is none.
  absl::StatusOr<int> Require(const Role& role);

  void Take(int column, std::string_view role = "");
  // Those that are named, and have no role.
  std::vector<int> Free() const;

  void AddTo(Summary& summary) const;

 private:
  const Table& table_;
  std::vector<bool> taken_;
  std::map<std::string, std::optional<int>, std::less<>> by_role_;  // Nothing: said to be absent.
};

// Whether the header is this name, apart from letter case, spacing and a unit.
bool IsNamed(const Header& header, std::string_view name);

struct Names {
  std::vector<std::string> names;  // Sorted.
  std::vector<int> of_row;         // -1 where there is none.
};

// Numbers that all end in ".0" lose it. If each name stands once with gaps below it, as merged
// cells are saved, it holds for those gaps too. Names that differ only in case are an error.
absl::StatusOr<Names> ReadUnits(const Table& table, int column, Summary& summary);

// Spellings that differ in letter case, or are the same number, are one rating.
Names ReadRatings(const Table& table, int column);

// What all spellings of one rating share.
std::string RatingKey(std::string_view text);

}  // namespace fettle::records
