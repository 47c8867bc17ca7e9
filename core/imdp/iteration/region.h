// States that are iterated together, cut into blocks for the threads to share.

#pragma once

#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/imdp/iteration/backup.h"

namespace fettle {

// The blocks depend on the states alone, so no result depends on the number of threads.
class Region {
 public:
  // Positions `first` to before `last` of `states()`.
  struct Block {
    int index;
    int first;
    int last;
  };

  explicit Region(int state_count) : positions_(state_count, kOutside) {}

  void Assign(std::span<const StateIndex> states, const Backup& backup);

  std::span<const StateIndex> states() const { return states_; }
  int size() const { return static_cast<int>(states_.size()); }
  int block_count() const { return static_cast<int>(blocks_.size()); }

  static constexpr int kOutside = -1;
  int PositionOf(StateIndex state) const { return positions_[state]; }

  // Calls `task(block)` for every block. False if the budget ran out, leaving some undone.
  template <typename Task>
  bool ForEachBlock(Budget& budget, const Task& task) const {
    if (blocks_.size() == 1) {
      task(blocks_[0]);
    } else {
      budget.ParallelFor(block_count(), [&](int index) {
        if (!budget.Spent()) task(blocks_[index]);
      });
    }
    return !budget.Spent();
  }

  // Backs every state up, and merges `take(summary, position, enclosure)` over them in a fixed
  // order. Nothing, if the budget ran out.
  template <typename Summary, typename Take>
  std::optional<Summary> Sweep(Backup& backup, const double* values, const Tolerance& tolerance,
                               Budget& budget, const Take& take) {
    std::vector<Summary> parts(blocks_.size());
    const bool whole = ForEachBlock(budget, [&](const Block& block) {
      backup.Apply(states().subspan(block.first, block.last - block.first), values, tolerance,
                   &enclosures_[block.first]);
      Summary part;
      for (int i = block.first; i < block.last; ++i) take(part, i, enclosures_[i]);
      parts[block.index] = part;
    });
    if (!whole) return std::nullopt;
    backups_ += size();
    Summary summary;
    for (const Summary& part : parts) summary.Merge(part);
    return summary;
  }

  // How many backups all sweeps have made.
  std::int64_t backups() const { return backups_; }

 private:
  std::vector<StateIndex> states_;
  std::vector<int> positions_;
  std::vector<Block> blocks_;
  std::vector<Enclosure> enclosures_;
  std::int64_t backups_ = 0;
};

}  // namespace fettle
