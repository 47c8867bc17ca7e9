// The T, O and R entries of a .pomdp file, as it gives them.
//
// No wildcard is expanded. A row is worked out when it is wanted, from the last entry that covers
// all of it and those that follow, so the work grows with the file and the result, not with their
// product.

#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "server/formats/discrete/table_rows.h"

namespace fettle::server {

inline constexpr int kEvery = -1;  // The wildcard.

// A list for each action, and one for the wildcard.
template <typename Entry>
class ByAction {
 public:
  explicit ByAction(int actions = 0) : lists_(actions + 1) {}

  std::vector<Entry>& operator[](int action) { return lists_[action + 1]; }
  const std::vector<Entry>& operator[](int action) const { return lists_[action + 1]; }
  auto begin() { return lists_.begin(); }
  auto end() { return lists_.end(); }

 private:
  std::vector<std::vector<Entry>> lists_;
};

struct ChanceEntry {
  // Like `kEvery`, these columns set the whole row.
  static constexpr int kIdentity = -2;
  static constexpr int kReset = -3;

  std::uint32_t place = 0;
  int state = kEvery;
  int column = kEvery;
  float rounding = 0;
  double chance = 0;
};

struct RewardEntry {
  std::uint32_t place = 0;
  int state = kEvery;
  int next = kEvery;
  int result = kEvery;
  double amount = 0;
};

// Call once, after the last entry is added.
void Sort(ByAction<ChanceEntry>& entries);
void Sort(ByAction<RewardEntry>& entries);

// One action's rows of T or O, state after state. Its arguments must outlive it.
class RowWalk {
 public:
  RowWalk(const ByAction<ChanceEntry>& entries, int action, int columns);

  // Moves to the next state's row, at first to state 0's.
  void Advance();

  // At least as many as the row's chances above 0. Does not build the row.
  std::size_t MostChances(std::size_t start_size) const;

  // Where the last entry for the row is; 0 if there is none.
  std::uint32_t place() const;

  // In order of column.
  void GetCells(std::span<const Chance> start, std::vector<Cell>& cells) const;

 private:
  using Entries = std::span<const ChanceEntry>;

  std::span<const Cell> SharedAfterBase() const;

  int columns_;
  // What the entries for every state say: the last that sets the whole row, the chances above 0
  // that follow it, in order of place, and for each column where it is last set to 0.
  ChanceEntry shared_base_;
  std::vector<Cell> shared_;
  std::vector<std::uint32_t> zeroed_;

  int state_ = -1;
  ChanceEntry base_;
  std::array<Entries, 2> own_;    // The state's entries, for the action and for every action.
  std::array<Entries, 2> ahead_;  // Those of later states.
};

// The expected reward of an action in each state.
std::vector<double> ExpectedAmounts(const ByAction<RewardEntry>& entries, int action,
                                    const TableRows& to, const TableRows& shows);

}  // namespace fettle::server
