// Cuts text into rows of cells.

#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <vector>

namespace fettle::records {

struct Dialect {
  enum class Gap {
    kOne,     // Each separator ends a cell.
    kRun,     // Any run of spaces and tabs does.
    kDated,   // Likewise, but for the space before a time of day.
    kWideRun  // Only a tab or several spaces do.
  };

  std::string_view name;  // As in `ReadOptions::separator`.
  char separator;
  Gap gap = Gap::kOne;
};

// Of those that read a file equally well, the first is taken.
inline constexpr std::array<Dialect, 8> kDialects = {{{"tab", '\t'},
                                                      {"semicolon", ';'},
                                                      {"bar", '|'},
                                                      {"comma", ','},
                                                      {"space", ' ', Dialect::Gap::kRun},
                                                      {"space", ' ', Dialect::Gap::kDated},
                                                      {"space", ' ', Dialect::Gap::kWideRun},
                                                      {"space", ' '}}};

struct Cell {
  std::string_view text;  // Trimmed, and without the quotes around it.
  bool quoted = false;    // Then each quote within it is doubled.
};

struct Row {
  int line = 0;
  int last_line = 0;
  std::vector<Cell> cells;  // At most `kMaxColumns`.
  std::size_t used = 0;     // How many there are up to the last that holds something.
};

// A quote that does not enclose a whole cell is plain text, as in `12" pipe`.
class Splitter {
 public:
  Splitter(std::string_view text, const Dialect& dialect);

  // False at the end. What lies before the row is not looked at again.
  bool Next(Row& row);

 private:
  bool AtLineEnd(std::size_t at) const {
    return at == text_.size() || text_[at] == '\n' || text_[at] == '\r';
  }
  bool IsPadding(std::size_t at) const;
  bool EndsCell(std::size_t at) const;
  bool ReadQuoted(Cell& cell);
  Cell ReadCell();

  std::string_view text_;
  Dialect dialect_;
  std::array<bool, 256> stops_{};
  std::size_t at_ = 0;
  int line_ = 1;
};

}  // namespace fettle::records
