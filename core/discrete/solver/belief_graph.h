// Lower bounds on the optimal cost at chosen beliefs, and how each rests on the others.
//
// The optimal cost is concave, so at a belief that is a mixture of others it is at least the same
// mixture of their costs. A node's branch writes the belief after each outcome of one choice as
// such a mixture of nodes. Its weights hold whatever the values, so the branches form an ordinary
// MDP over the nodes, whose every step of value iteration gives a lower bound.

#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/base/budget.h"
#include "core/discrete/solver/first_bounds.h"
#include "core/discrete/solver/listed_transition.h"
#include "core/discrete/solver/node_tables.h"
#include "core/discrete/solver/parted_model.h"

namespace fettle {

// Weights on nodes, and a cost that no node accounts for.
struct Blend {
  double constant = 0;
  std::vector<Chance> terms;
};

// How the cost after one outcome is bounded: by `scale` times `terms`, and the corners for the rest
// of the belief.
struct Edge {
  // The only term is all but the same belief, and the rest has been settled at `remainder`.
  bool linked = false;
  bool proposed = false;  // It is about to be linked to a new node.
  int nodes_seen = 0;     // How many its stage had when the mixture was found.
  float chance = 0;
  float shortfall = 0;  // About what a node of its own would add to the bound.
  float tolerance = 0;  // What the search for the mixture could leave.
  double remainder = 0;
  double scale = 1;
  std::vector<Entry> terms;
};

struct Branch {
  Blend cost;  // Of the step and all the edges, discounted.
  std::vector<Edge> edges;
  bool complete = true;  // False once the edges have been dropped to save memory.
  double promise = 0;    // About what refining it again would add to its cost.
  int last_followed = 0;

  std::size_t edge_bytes() const;
};

struct Node {
  Situation situation;
  std::vector<Chance> belief;
  std::vector<Chance> origin;  // Older nodes that mix to the belief. Empty for a corner.
  std::vector<std::unique_ptr<Branch>> branches;  // By choice. Most are never needed.
  NodeTable* table = nullptr;                     // Null for a corner.
  int column = -1;
  int best = 0;          // The choice with the least bound.
  double runner_up = 0;  // At most the bound of any other.
  int last_reached = 0;
  std::size_t counted_bytes = 0;

  std::size_t bytes() const;
};

// Nodes are numbered, the corners first. Many threads may read it at once, and change the branches
// of different nodes.
class BeliefGraph {
 public:
  // The model must outlive the graph.
  BeliefGraph(const PartedModel& model, CertainCosts corners);

  static std::size_t InitialBytes(const PartedModel& model);

  const PartedModel& model() const { return model_; }
  const CertainCosts& corners() const { return corners_; }
  CertainCosts TakeCorners() && { return std::move(corners_); }
  int size() const { return static_cast<int>(values_.size()); }
  bool IsCorner(int id) const { return id < corners_.corners(); }

  // A corner has a node only once it has been opened.
  Node* node(int id) const { return nodes_[id].get(); }
  void Open(int id);

  // Every node that there is, older ones first.
  const std::vector<int>& opened() const { return opened_; }
  void SortByStep();
  Situation SituationOf(int id) const;

  // Lower bounds, by node: on the cost of each choice, and on the least of them.
  std::span<double> costs(int id) {
    const std::size_t choices = model_.choices.size();
    return IsCorner(id) ? corners_[id]
                        : std::span(costs_).subspan((id - corners_.corners()) * choices, choices);
  }
  std::span<const double> costs(int id) const { return const_cast<BeliefGraph*>(this)->costs(id); }
  const std::vector<double>& values() const { return values_; }
  int BestChoice(int id) const { return nodes_[id]->best; }

  double Evaluate(const Blend& blend) const {
    return blend.constant + Expect(blend.terms, values_.data());
  }

  // Calls `take(first, row)` for each part that a corner's choice may lead to, with that part's
  // first corner and the chances of its states, and returns the cost of the step. With the corners'
  // values that bounds a choice that has no branch, as if the next state were seen.
  template <typename Take>
  double StepFromCorner(int id, int choice, const Take& take) const {
    const Situation& at = nodes_[id]->situation;
    const int state = id - corners_.CornerOf(at, 0);
    const PointPart& part = model_.points.parts[at.part];
    const auto [action, inspection] = model_.choices[choice];
    for (const PointMove& move : part.actions[action].moves) {
      if (model_.points.horizon == at.step + 1) break;
      take(corners_.CornerOf({at.step + 1, move.part}, 0), ListedTransition::RowsOf(move)[state]);
    }
    return part.actions[action].costs[state] + part.sensors[inspection].costs[state];
  }

  // That bound, with these values for the corners.
  double CostIfSeen(int id, int choice, const std::vector<double>& values) const;

  // Raises the costs of a node's choices to `costs`, where those are higher.
  void Raise(int id, std::span<const double> costs);

  // Raises `costs` to what the node's origin and its branches give for each choice. Returns the
  // work that this took.
  double Reckon(int id, std::span<double> costs) const;

  // The same for the node's own costs, but only as far as its value depends on them.
  double Update(int id);

  // Raises all the costs to near their limit, to within `tolerance` if `most_work` suffices. Every
  // corner must have been opened before any other node, and there must be no horizon. Returns the
  // work that this took.
  double RaiseLevel(double most_work, double tolerance, Budget& budget);

  // The node that has this belief, but for its negligible states and its last digits; or -1.
  int Find(const Situation& situation, std::span<const Chance> belief) const;

  // `origin` must mix to the belief, which must be trimmed.
  int Add(const Situation& situation, std::vector<Chance> belief, std::vector<Chance> origin);

  // Drops the negligible states of a node's belief, so that it fits into more mixtures.
  std::vector<Chance> Trimmed(std::vector<Chance> belief) const;

  // Bounds the cost at a belief by the node that `Find` gives for it.
  void Link(const Situation& situation, std::span<const Chance> belief, int id, Edge& edge) const;

  const NodeTables& tables(const Situation& at) const { return tables_[index_(at.step, at.part)]; }
  void UpdateGain(int id);

  // Removes the nodes that are not needed. No other may rest on them.
  void KeepOnly(const std::vector<bool>& needed);

  // Counts rounds, to tell how long a node or a branch has lain unused.
  int clock() const { return clock_; }
  void Tick() { ++clock_; }

  // To be called after a node's branches have changed.
  void Recount(int id);
  std::size_t node_bytes() const { return node_bytes_ + table_bytes_; }

  // With room for the next growth.
  std::size_t bytes() const;

 private:
  void Install(int id, Node node);
  void Rank(int id);
  std::size_t Key(int stage, std::span<const Chance> belief) const;

  const PartedModel& model_;
  StageIndex index_;
  CertainCosts corners_;
  std::vector<double> costs_;  // Of the other nodes.
  std::vector<double> values_;
  std::vector<std::unique_ptr<Node>> nodes_;
  std::vector<int> opened_;
  std::vector<int> free_ids_;
  std::vector<NodeTables> tables_;  // By stage.
  absl::flat_hash_map<std::size_t, int> by_key_;
  int clock_ = 0;
  std::size_t node_bytes_ = 0;
  std::size_t table_bytes_ = 0;
  std::size_t largest_table_bytes_ = 0;
};

}  // namespace fettle
