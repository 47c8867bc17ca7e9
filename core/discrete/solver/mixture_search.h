// Finds nodes that mix to nearly a given belief and give it a high lower bound.
//
// Weights w_j are allowed if the sum of w_j b_j is at most the belief in every state, since the
// corners make up the rest. The bound is then the corners' plus the sum of w_j gain_j. With one
// node this is the usual sawtooth bound; the best mixture gives the convex hull, which is far
// tighter. That is a packing program, solved here by generating columns.

#pragma once

#include <span>
#include <vector>

#include "core/discrete/solver/belief_graph.h"
#include "core/discrete/solver/packing.h"

namespace fettle {

// Scratch space for one thread.
class MixtureSearch {
 public:
  // Replaces the edge's `terms` and `scale`, if it finds better than those. It stops when it comes
  // within `tolerance` of `ceiling`, or gains less than that by going on. Returns what is left of
  // the belief for the corners, until the next call.
  std::span<const Chance> Improve(const BeliefGraph& graph, const Situation& situation,
                                  std::span<const Chance> belief, double ceiling, double tolerance,
                                  Edge& edge);

  double work() const { return work_ + packing_.work(); }

 private:
  // A table that may hold nodes that fit. The columns of all such are numbered as items, in order.
  struct Source {
    const NodeTable* table;
    int first_item;
  };

  void IndexBelief(int part);
  void FindSources(const NodeTables& tables);
  std::span<const Entry> Within(const NodeTable& table, std::span<const Entry> by_state);
  int NodeOf(int item) const;
  int ItemOf(int id) const;
  void Pack(std::span<const Entry> first_terms, double most_gain, double tolerance);
  double GainOf(std::span<const Entry> terms) const;
  void Offer(int item);
  double Fill(std::span<const Entry> terms);

  const BeliefGraph* graph_ = nullptr;
  std::vector<Source> sources_;
  int items_ = 0;
  std::span<const Chance> belief_;
  std::vector<int> row_of_;      // By state: its place in the belief, or -1.
  std::vector<Entry> inverses_;  // 1 over each of the belief's chances.
  Floats room_;                  // By item, like the next two: the most of it that fits alone.
  Floats gains_;
  Floats prices_;
  Packing packing_;
  std::vector<Entry> entries_;
  std::vector<Entry> within_;
  std::vector<Entry> leaders_;
  std::vector<Chance> filled_;  // Like the belief.
  double work_ = 0;
};

}  // namespace fettle
