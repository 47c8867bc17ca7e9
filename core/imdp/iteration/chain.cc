#include "core/imdp/iteration/chain.h"

namespace fettle {
namespace {

// Moves a set that is never left very far, where it would have no solution; and yet not so far that
// rounding would lose where it was. Any other set's error is mended by the next jump.
constexpr double kLeastLeak = 1e-13;

}  // namespace

bool Chain::Build(const Region& region, const Backup& backup, const double* values, double discount,
                  std::span<const double> gains, Budget& budget) {
  region_ = &region;
  parts_.resize(region.block_count());
  leaks_.resize(region.size());
  stays_.resize(region.size());
  return region.ForEachBlock(budget, [&](const Region::Block& block) {
    auto& [starts, moves] = parts_[block.index];
    starts.assign(1, 0);
    moves.clear();
    for (int i = block.first; i < block.last; ++i) {
      const double weight = discount * gains[i];
      if (weight > 0) backup.AppendMoves(region.states()[i], values, moves);
      double leak = 1 - weight + kLeastLeak;
      double onward = 0;
      int kept = starts.back();
      for (const Hop& move : std::span(moves).subspan(kept)) {
        const Hop inside = {region.PositionOf(move.to), weight * move.chance};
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
      for (Hop& move : std::span(moves).subspan(starts.back())) move.chance *= stays_[i];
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
