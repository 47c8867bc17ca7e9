#include "core/imdp/iteration/chain.h"

namespace fettle {
namespace {

// Gives a set that is never left a vast value, where it would have none. It is too small to matter
// to any other.
constexpr double kLeastLeak = 1e-20;

}  // namespace

bool Chain::Build(const Region& region, const Backup& backup, const double* values, double discount,
                  std::span<const char> pinned, Budget& budget) {
  region_ = &region;
  parts_.resize(region.block_count());
  leaks_.resize(region.size());
  stays_.resize(region.size());
  return region.ForEachBlock(budget, [&](const Region::Block& block) {
    auto& [starts, moves] = parts_[block.index];
    starts.assign(1, 0);
    moves.clear();
    for (int i = block.first; i < block.last; ++i) {
      const bool moving = pinned.empty() || !pinned[i];
      if (moving) backup.AppendMoves(region.states()[i], values, moves);
      double leak = moving ? 1 - discount + kLeastLeak : 1;
      double onward = 0;
      int kept = starts.back();
      for (const Move& move : std::span(moves).subspan(kept)) {
        const Move inside = {region.PositionOf(move.to), discount * move.chance};
        if (inside.to == Region::kOutside) {
          leak += inside.chance;
        } else if (inside.to != i && inside.chance > 0) {
          onward += inside.chance;
          moves[kept++] = inside;
        }
      }
      moves.resize(kept);
      stays_[i] = 1 / (leak + onward);
      leaks_[i] = leak * stays_[i];
      for (Move& move : std::span(moves).subspan(starts.back())) move.chance *= stays_[i];
      starts.push_back(kept);
    }
  });
}

std::size_t Chain::move_count() const {
  std::size_t count = 0;
  for (const Part& part : parts_) count += part.moves.size();
  return count;
}

}  // namespace fettle
