// The variables of a POMDPX file, and one <CondProb> or <Func> over them.

#pragma once

#include <cstdint>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "server/formats/discrete/table_rows.h"

namespace fettle::server {

// A value for each variable of the file, by its position. A state variable has two positions.
using Setting = std::vector<int>;

// Some variables as the digits of one number, the last the least significant.
class Digits {
 public:
  void Add(int variable, int size) {
    digits_.push_back({variable, size});
    combinations_ *= size;
  }

  double combinations() const { return combinations_; }

  std::uint64_t Encode(const Setting& setting) const {
    std::uint64_t number = 0;
    for (const Digit& digit : digits_) number = number * digit.size + setting[digit.variable];
    return number;
  }

  void Decode(int number, Setting& setting) const {
    for (const Digit& digit : std::views::reverse(digits_)) {
      setting[digit.variable] = number % digit.size;
      number /= digit.size;
    }
  }

  // Calls `visit(number)` with `setting` at each number in turn, which spares `Decode`'s divisions.
  template <typename Visit>
  void ForEach(Setting& setting, const Visit& visit) const {
    Decode(0, setting);
    for (int number = 0; number < combinations_; ++number) {
      visit(number);
      for (const Digit& digit : std::views::reverse(digits_)) {
        if (++setting[digit.variable] < digit.size) break;
        setting[digit.variable] = 0;
      }
    }
  }

  bool operator==(const Digits&) const = default;

 private:
  struct Digit {
    int variable;
    int size;

    bool operator==(const Digit&) const = default;
  };

  std::vector<Digit> digits_;
  double combinations_ = 1;
};

// One <Entry>. A <Func> has a single column.
struct PomdpxEntry {
  enum class Form : std::uint8_t {
    kColumn,    // The variable's value is named: one number for each row.
    kFill,      // It is `*`: the same number in every column.
    kRow,       // It is `-`: a number for each column.
    kIdentity,  // The row's number is its column.
  };

  std::uint32_t place = 0;
  Form form = Form::kRow;
  Digits listed;                  // The parents that are `-`, whose values pick the row.
  std::vector<int> starts = {0};  // Of each row in `cells`. A `kRow` leaves its zeros out.
  std::vector<Cell> cells;
};

// Finds the entries that apply by the parents that they name, so no wildcard is expanded.
class PomdpxFunction {
 public:
  // `named` are the parents whose values, in `setting`, the entry names.
  void Add(const Digits& named, const Setting& setting, PomdpxEntry entry);

  // The cells that stand at a setting of the parents, in order of column. Returns the place of the
  // last entry that applies, or else the function's.
  std::uint32_t GetCells(const Setting& setting, std::vector<Cell>& cells) const;

  // At least as many as those cells. Does not build them.
  std::size_t MostChances(const Setting& setting) const;

  std::uint32_t place = 0;
  int variable = 0;  // Unused in a <Func>.
  int columns = 1;
  std::vector<int> parents;
  Digits rows;  // The parents.

 private:
  struct Pattern {
    Digits named;
    absl::flat_hash_map<std::uint64_t, absl::InlinedVector<int, 2>> entries;
  };

  // Calls `visit` with each entry that applies, from the last that sets the whole row.
  template <typename Visit>
  void ForEachEntry(const Setting& setting, const Visit& visit) const;

  std::vector<PomdpxEntry> entries_;
  std::vector<Pattern> patterns_;
};

}  // namespace fettle::server
