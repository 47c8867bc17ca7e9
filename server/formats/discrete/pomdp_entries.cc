#include "server/formats/discrete/pomdp_entries.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

namespace fettle::server {
namespace {

// Takes the entries of `state` from the front of a list that is in order of state.
template <typename Entry>
std::span<const Entry> TakeState(std::span<const Entry>& entries, int state) {
  std::size_t count = 0;
  while (count < entries.size() && entries[count].state == state) ++count;
  const std::span<const Entry> taken = entries.first(count);
  entries = entries.subspan(count);
  return taken;
}

// Moves `base` to the last entry that sets a whole row, and drops what that hides.
void Rebase(std::array<std::span<const ChanceEntry>, 2>& lists, ChanceEntry& base) {
  for (const auto& list : lists) {
    for (const ChanceEntry& entry : list) {
      if (entry.column < 0 && entry.place > base.place) base = entry;
    }
  }
  for (auto& list : lists) {
    while (!list.empty() && (list.front().place < base.place || list.front().column < 0)) {
      list = list.subspan(1);
    }
  }
}

void AddCells(const std::array<std::span<const ChanceEntry>, 2>& lists, std::vector<Cell>& cells) {
  for (const auto& list : lists) {
    for (const ChanceEntry& entry : list) {
      cells.push_back({entry.column, entry.place, entry.chance, entry.rounding});
    }
  }
}

auto KeyOf(const RewardEntry& entry) { return std::tuple(entry.state, entry.next, entry.result); }

// The rewards of one action in one state, or in every state.
class RewardRow {
 public:
  RewardRow(std::array<std::span<const RewardEntry>, 2>& ahead, int state)
      : lists_{TakeState(ahead[0], state), TakeState(ahead[1], state)} {
    for (const auto& list : lists_) {
      for (const RewardEntry& entry : list) {
        if (entry.result != kEvery) by_result_ = std::max(by_result_, entry.place);
        if (entry.next != kEvery) by_next_ = std::max(by_next_, entry.place);
      }
    }
  }

  bool empty() const { return lists_[0].empty() && lists_[1].empty(); }

  // Whether an entry from `place` on tells results apart, or next states.
  bool ByResultSince(std::uint32_t place) const { return by_result_ > 0 && by_result_ >= place; }
  bool ByNextSince(std::uint32_t place) const { return by_next_ > 0 && by_next_ >= place; }

  // Moves `latest` on to an entry with just these coordinates, if there is a later one.
  void Find(int next, int result, RewardEntry& latest) const {
    const auto key = [](const RewardEntry& entry) { return std::pair(entry.next, entry.result); };
    for (const auto& list : lists_) {
      const auto found = std::ranges::lower_bound(list, std::pair(next, result), {}, key);
      if (found != list.end() && key(*found) == std::pair(next, result) &&
          found->place >= latest.place) {
        latest = *found;
      }
    }
  }

 private:
  std::array<std::span<const RewardEntry>, 2> lists_;
  std::uint32_t by_result_ = 0;
  std::uint32_t by_next_ = 0;
};

}  // namespace

void Sort(ByAction<ChanceEntry>& entries) {
  for (std::vector<ChanceEntry>& list : entries) {
    if (!std::ranges::is_sorted(list, {}, &ChanceEntry::state)) {
      std::ranges::stable_sort(list, {}, &ChanceEntry::state);
    }
  }
}

void Sort(ByAction<RewardEntry>& entries) {
  const auto before = [](const RewardEntry& a, const RewardEntry& b) {
    return KeyOf(a) != KeyOf(b) ? KeyOf(a) < KeyOf(b) : a.place > b.place;
  };
  for (std::vector<RewardEntry>& list : entries) {
    if (!std::ranges::is_sorted(list, before)) std::ranges::sort(list, before);
  }
}

RowWalk::RowWalk(const ByAction<ChanceEntry>& entries, int action, int columns)
    : columns_(columns), ahead_{entries[action], entries[kEvery]} {
  std::array<Entries, 2> shared = {TakeState(ahead_[0], kEvery), TakeState(ahead_[1], kEvery)};
  Rebase(shared, shared_base_);
  AddCells(shared, shared_);
  KeepLatest(shared_);
  for (const Cell& cell : shared_) {
    if (cell.chance > 0) continue;
    zeroed_.resize(columns);
    zeroed_[cell.column] = cell.order;
  }
  std::erase_if(shared_, [](const Cell& cell) { return cell.chance <= 0; });
  std::ranges::sort(shared_, {}, &Cell::order);
}

void RowWalk::Advance() {
  ++state_;
  own_ = {TakeState(ahead_[0], state_), TakeState(ahead_[1], state_)};
  base_ = shared_base_;
  Rebase(own_, base_);
}

std::span<const Cell> RowWalk::SharedAfterBase() const {
  return {std::ranges::lower_bound(shared_, base_.place, {}, &Cell::order), shared_.end()};
}

std::size_t RowWalk::MostChances(std::size_t start_size) const {
  std::size_t count = SharedAfterBase().size() + own_[0].size() + own_[1].size();
  if (base_.column == ChanceEntry::kIdentity) ++count;
  if (base_.column == ChanceEntry::kReset) count += start_size;
  return base_.chance > 0 ? columns_ : std::min<std::size_t>(count, columns_);
}

std::uint32_t RowWalk::place() const {
  std::uint32_t last = std::max(base_.place, shared_.empty() ? 0 : shared_.back().order);
  for (const Entries& list : own_) last = std::max(last, list.empty() ? 0 : list.back().place);
  return last;
}

void RowWalk::GetCells(std::span<const Chance> start, std::vector<Cell>& cells) const {
  cells.clear();
  if (base_.column == ChanceEntry::kIdentity) cells.push_back({state_, base_.place, 1});
  if (base_.column == ChanceEntry::kReset) {
    for (const Chance& chance : start) cells.push_back({chance.index, base_.place, chance.weight});
  }
  for (int column = 0; base_.chance > 0 && column < columns_; ++column) {
    cells.push_back({column, base_.place, base_.chance, base_.rounding});
  }
  const std::span<const Cell> shared = SharedAfterBase();
  cells.insert(cells.end(), shared.begin(), shared.end());
  AddCells(own_, cells);
  KeepLatest(cells);
  if (zeroed_.empty()) return;
  std::erase_if(cells, [&](const Cell& cell) { return zeroed_[cell.column] > cell.order; });
}

std::vector<double> ExpectedAmounts(const ByAction<RewardEntry>& entries, int action,
                                    const TableRows& to, const TableRows& shows) {
  std::array<std::span<const RewardEntry>, 2> ahead = {entries[action], entries[kEvery]};
  const RewardRow shared(ahead, kEvery);
  const RowFinder moves(to);
  const RowFinder results(shows);
  std::vector<double> amounts(to.sizes_size());
  // By next state, for the states that have no entries of their own.
  std::vector<double> on_arrival(amounts.size(), std::numeric_limits<double>::quiet_NaN());
  for (int state = 0; state < amounts.size(); ++state) {
    const RewardRow own(ahead, state);
    const auto latest = [&](RewardEntry entry, int next, int result) {
      shared.Find(next, result, entry);
      own.Find(next, result, entry);
      return entry;
    };
    const auto by_result = [&](const RewardEntry& entry) {
      return shared.ByResultSince(entry.place) || own.ByResultSince(entry.place);
    };
    const RewardEntry base = latest({}, kEvery, kEvery);
    const auto arrive = [&](int next) {
      const RewardEntry entry = latest(base, next, kEvery);
      if (!by_result(entry)) return entry.amount;
      return results.Expect(next, [&](int result) {
        return latest(latest(entry, kEvery, result), next, result).amount;
      });
    };
    if (!by_result(base) && !shared.ByNextSince(base.place) && !own.ByNextSince(base.place)) {
      amounts[state] = base.amount;
      continue;
    }
    amounts[state] = moves.Expect(state, [&](int next) {
      if (!own.empty()) return arrive(next);
      if (std::isnan(on_arrival[next])) on_arrival[next] = arrive(next);
      return on_arrival[next];
    });
  }
  return amounts;
}

}  // namespace fettle::server
