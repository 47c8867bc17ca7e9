// A backup in which each loop that costs nothing is one state, which must be left.
//
// Within such a loop any value is its own backup, so iteration cannot prove that the leaver does no
// better than the best way out. Here the stayer is held to its choices within the loop, and the
// leaver may take any way out of it at once. Both changes favour the leaver, so the stayer's bound
// on this game holds for the real one; and it is tight if those choices were its best.

#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "core/imdp/certify/components.h"
#include "core/imdp/certify/game.h"

namespace fettle {

class CollapsedBackup final : public Backup {
 public:
  // The stayer's choices are those of the last sweep of `backup` over `states`, from `values`.
  CollapsedBackup(const Game& game, ModelBackup& backup, std::span<const StateIndex> states,
                  const double* values, ComponentFinder& finder);

  void Apply(std::span<const StateIndex> states, const double* values, const Tolerance& tolerance,
             Enclosure* results) override;
  const Decisions& decisions() const override { return backup_.decisions(); }
  Enclosure Reconsider(StateIndex state, const double* values) override;
  void AppendMoves(StateIndex state, const double* values, std::vector<Hop>& moves) const override;
  int Work(StateIndex state) const override { return backup_.Work(state); }

 private:
  // A successor that nature can slip out to, with however small a chance at each try.
  struct Slip {
    StateIndex to;
    double cost;
  };
  struct Loop {
    StateIndex head;             // Stands for the loop. The others lead straight to it.
    std::vector<RowIndex> rows;  // Those by which the planner can leave.
    std::vector<Slip> slips;
    std::size_t best = 0;  // Counts through `rows` and then `slips`.
  };

  Loop* LoopOf(StateIndex state);
  Enclosure Leave(Loop& loop, const double* values, double tolerance);

  const Game& game_;
  ModelBackup& backup_;
  std::vector<Loop> loops_;
  std::unordered_map<StateIndex, int> loop_of_;
};

}  // namespace fettle
