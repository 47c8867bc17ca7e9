#include "core/imdp/iteration/elimination.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <ranges>
#include <utility>

#include "absl/container/inlined_vector.h"

namespace fettle {
namespace {

constexpr int kAbsent = -1;
constexpr int kWorkBetweenPolls = 2'000;

// Grassmann, Taksar and Heyman's form: it only adds chances, so nothing cancels.
class Elimination {
 public:
  Elimination(const Chain& chain, std::span<const double> right, Budget& budget)
      : nodes_(right.size()), slots_(right.size(), kAbsent) {
    chain.region().ForEachBlock(budget, [&](const Region::Block& block) {
      for (int i = block.first; i < block.last; ++i) {
        const std::span<const Hop> moves = chain.MovesOf(block, i);
        nodes_[i].moves.assign(moves.begin(), moves.end());
        nodes_[i].leak = chain.leak(i);
        nodes_[i].right = right[i];
      }
    });
    for (int i = 0; i < nodes_.size(); ++i) {
      for (const Hop& move : nodes_[i].moves) Link(i, move.to);
    }
  }

  // Removes first the states that add the fewest moves (Markowitz's rule).
  bool Run(std::int64_t max_work, std::int64_t max_moves, Budget& budget) {
    using Candidate = std::pair<std::int64_t, int>;
    std::vector<Candidate> all;
    all.reserve(nodes_.size());
    for (int i = 0; i < nodes_.size(); ++i) all.emplace_back(Fill(i), i);
    std::priority_queue queue(std::greater<>(), std::move(all));
    for (std::size_t next_poll = 0; !queue.empty();) {
      const auto [fill, state] = queue.top();
      queue.pop();
      if (nodes_[state].removed) continue;
      if (Fill(state) > fill) {
        queue.emplace(Fill(state), state);
        continue;
      }
      if (work_ + fill > max_work || move_count_ + fill > max_moves) return false;
      if (work_ + order_.size() >= next_poll) {
        if (budget.Spent()) return false;
        next_poll = work_ + order_.size() + kWorkBetweenPolls;
      }
      Remove(state);
    }
    return true;
  }

  void Substitute(std::vector<double>& solution) const {
    solution.resize(nodes_.size());
    for (const int state : std::views::reverse(order_)) {
      double value = nodes_[state].right;
      for (const Hop& move : nodes_[state].moves) value += move.chance * solution[move.to];
      solution[state] = value;
    }
  }

 private:
  struct Node {
    absl::InlinedVector<Hop, 2> moves;
    absl::InlinedVector<int, 4> sources;  // Some may have been removed.
    int source_count = 0;                 // Those that have not.
    double leak = 0;
    double right = 0;
    bool removed = false;
  };

  std::int64_t Fill(int state) const {
    return std::int64_t{nodes_[state].source_count} * std::ssize(nodes_[state].moves);
  }

  void Link(int source, int target) {
    nodes_[target].sources.push_back(source);
    ++nodes_[target].source_count;
    ++move_count_;
  }

  void Remove(int state) {
    Node& node = nodes_[state];
    double total = node.leak;  // Under 1 by the chance of coming straight back.
    for (const Hop& move : node.moves) total += move.chance;
    for (Hop& move : node.moves) {
      move.chance /= total;
      --nodes_[move.to].source_count;
    }
    node.leak /= total;
    node.right /= total;
    node.removed = true;
    order_.push_back(state);
    for (const int source : node.sources) {
      if (!nodes_[source].removed) Bypass(source, state);
    }
  }

  // Replaces the move from `source` to `state` by the moves out of `state`.
  void Bypass(int source, int state) {
    Node& from = nodes_[source];
    const Node& through = nodes_[state];
    Hop& direct = *std::ranges::find(from.moves, state, &Hop::to);
    const double chance = direct.chance;
    direct = from.moves.back();
    from.moves.pop_back();
    from.leak += chance * through.leak;
    from.right += chance * through.right;
    for (int k = 0; k < from.moves.size(); ++k) slots_[from.moves[k].to] = k;
    for (const Hop& move : through.moves) {
      if (slots_[move.to] != kAbsent) {
        from.moves[slots_[move.to]].chance += chance * move.chance;
      } else if (move.to != source) {
        from.moves.push_back({move.to, chance * move.chance});
        Link(source, move.to);
      }
    }
    for (const Hop& move : from.moves) slots_[move.to] = kAbsent;
    work_ += std::ssize(from.moves) + std::ssize(through.moves);
  }

  std::vector<Node> nodes_;
  std::vector<int> slots_;  // Where the row being changed has its move to each state.
  std::vector<int> order_;
  std::int64_t work_ = 0;
  std::int64_t move_count_ = 0;
};

}  // namespace

bool SolveByElimination(const Chain& chain, std::span<const double> right, std::int64_t max_work,
                        std::int64_t max_moves, Budget& budget, std::vector<double>& solution) {
  Elimination elimination(chain, right, budget);
  if (!elimination.Run(max_work, max_moves, budget)) return false;
  elimination.Substitute(solution);
  return true;
}

}  // namespace fettle
