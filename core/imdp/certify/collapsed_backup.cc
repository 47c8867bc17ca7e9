#include "core/imdp/certify/collapsed_backup.h"

#include <algorithm>

#include "core/imdp/certify/support.h"

namespace fettle {
namespace {

// Tells which of a state's options keep to its set for free, once the stayer's choices are fixed.
class FreeStays {
 public:
  FreeStays(const Game& game, const ModelBackup& backup, const double* values,
            const ComponentFinder& finder)
      : game_(game), backup_(backup), values_(values), finder_(finder) {}

  auto Options(StateIndex state) const {
    const RowIndex chosen = backup_.decisions().rows[state];
    return game_.planner_leaves ? game_.rows().RowsOf(state) : std::views::iota(chosen, chosen + 1);
  }

  bool Inside(StateIndex state, RowIndex row, int position) const {
    return finder_.Together(state, game_.rows().Row(row).successors[position]) &&
           game_.StepCost(row, position) == 0;
  }

  // If the row stays, appends the successors by which it does.
  bool Stays(StateIndex state, RowIndex index, std::vector<StateIndex>& successors) const {
    const IntervalRow row = game_.rows().Row(index);
    const auto inside = [&](int i) { return Inside(state, index, i); };
    const bool controlled = game_.model.ControlsOf(index) != nullptr;
    if (!(controlled ? MustStay(row, inside) : CanStay(row, inside))) return false;
    std::vector<Hop> reply;
    if (!controlled && !game_.nature_leaves()) backup_.AppendRowMoves(index, values_, reply);
    for (int i = 0; i < reply.size(); ++i) {
      if (reply[i].chance > 0 && !inside(i)) return false;
    }
    for (int i = 0; i < row.size; ++i) {
      const double chance = reply.empty() ? row.upper[i] : reply[i].chance;
      if (chance > 0 && inside(i)) successors.push_back(row.successors[i]);
    }
    return true;
  }

 private:
  const Game& game_;
  const ModelBackup& backup_;
  const double* values_;
  const ComponentFinder& finder_;
};

}  // namespace

CollapsedBackup::CollapsedBackup(const Game& game, ModelBackup& backup,
                                 std::span<const StateIndex> states, const double* values,
                                 ComponentFinder& finder)
    : game_(game), backup_(backup) {
  if (game.objective.discount < 1) return;  // Then no loop is free.
  const FreeStays free(game, backup, values, finder);
  const Components ends = finder.Ends(states, [&](StateIndex state, std::vector<StateIndex>& to) {
    for (const RowIndex row : free.Options(state)) free.Stays(state, row, to);
  });
  std::vector<StateIndex> unused;
  for (int index = 0; index < ends.count(); ++index) {
    Loop& loop = loops_.emplace_back(Loop{ends[index].front()});
    for (const StateIndex state : ends[index]) {
      loop_of_[state] = index;
      for (const RowIndex option : free.Options(state)) {
        unused.clear();
        if (!free.Stays(state, option, unused)) {
          loop.rows.push_back(option);
          continue;
        }
        backup.UseCheapestControl(option);
        if (!game.planner_leaves) backup.Decide(state, option);
        const IntervalRow row = game.rows().Row(option);
        for (int i = 0; i < row.size && game.nature_leaves(); ++i) {
          if (row.upper[i] == 0 || free.Inside(state, option, i)) continue;
          loop.slips.push_back({row.successors[i], game.StepCost(option, i)});
        }
      }
    }
  }
}

void CollapsedBackup::Apply(std::span<const StateIndex> states, const double* values,
                            const Tolerance& tolerance, Enclosure* results) {
  if (loops_.empty()) return backup_.Apply(states, values, tolerance, results);
  for (std::size_t i = 0; i < states.size(); ++i) {
    Loop* loop = LoopOf(states[i]);
    if (loop == nullptr) {
      backup_.Apply(states.subspan(i, 1), values, tolerance, &results[i]);
    } else if (states[i] == loop->head) {
      results[i] = Leave(*loop, values, tolerance.At(values[loop->head]));
    } else {
      results[i] = Reconsider(states[i], values);
    }
  }
}

Enclosure CollapsedBackup::Reconsider(StateIndex state, const double* values) {
  Loop* loop = LoopOf(state);
  if (loop == nullptr) return backup_.Reconsider(state, values);
  if (state != loop->head) return AddCost(0, {values[loop->head], values[loop->head]});
  // Slips are nature's to choose; and where there are rows as well, the planner is on its side.
  return loop->slips.empty() && !loop->rows.empty()
             ? backup_.ReconsiderRow(loop->rows[loop->best], values)
             : Leave(*loop, values, 0);
}

CollapsedBackup::Loop* CollapsedBackup::LoopOf(StateIndex state) {
  const auto found = loop_of_.find(state);
  return found == loop_of_.end() ? nullptr : &loops_[found->second];
}

Enclosure CollapsedBackup::Leave(Loop& loop, const double* values, double tolerance) {
  const double sign = game_.sign();
  Enclosure best = {sign * kHuge, sign * kHuge};
  std::size_t index = 0;
  const auto consider = [&](const Enclosure& exit) {
    if (sign * exit.upper < sign * best.upper) loop.best = index;
    best = {sign * std::min(sign * best.lower, sign * exit.lower),
            sign * std::min(sign * best.upper, sign * exit.upper)};
    ++index;
  };
  for (const RowIndex row : loop.rows) consider(backup_.ApplyToRow(row, values, tolerance));
  for (const Slip& slip : loop.slips)
    consider(AddCost(slip.cost, {values[slip.to], values[slip.to]}));
  return best;
}

void CollapsedBackup::AppendMoves(StateIndex state, const double* values,
                                  std::vector<Hop>& moves) const {
  const auto found = loop_of_.find(state);
  if (found == loop_of_.end()) return backup_.AppendMoves(state, values, moves);
  const Loop& loop = loops_[found->second];
  if (state != loop.head) {
    moves.push_back({loop.head, 1});
  } else if (loop.best < loop.rows.size()) {
    backup_.AppendRowMoves(loop.rows[loop.best], values, moves);
  } else if (!loop.slips.empty()) {
    moves.push_back({loop.slips[loop.best - loop.rows.size()].to, 1});
  }
}

}  // namespace fettle
