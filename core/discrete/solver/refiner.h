// Tightens the lower bound at one node: looks into its best choices, finds better mixtures for
// their outcomes, and proposes nodes where no mixture serves.

#pragma once

#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/discrete/solver/belief_graph.h"
#include "core/discrete/solver/blend.h"
#include "core/discrete/solver/guidance.h"
#include "core/discrete/solver/mixture_search.h"
#include "core/discrete/solver/outcomes.h"

namespace fettle {

// The least gain at the start that is worth each kind of work.
struct Thresholds {
  double node = 0;
  double search = 0;
};

struct Refinement {
  // A node for the outcome of an edge. The branch's cost leaves the edge out until it is linked.
  struct Proposal {
    int edge = 0;
    Outcome outcome;
    std::vector<Chance> trimmed;
    std::vector<Chance> origin;
    double ceiling = 0;
  };

  std::vector<double> costs;
  int choice = 0;  // The best, to whose branch the proposals belong.
  std::vector<Proposal> proposals;
  int searches = 0;
  double work = 0;
};

// Scratch space for one thread.
class Refiner {
 public:
  // Of the graph it changes only the node's own branches.
  Refinement Refine(const BeliefGraph& graph, const Guidance& guidance,
                    const Thresholds& thresholds, int id, Budget& budget);

 private:
  bool RefineBranch(int choice, Budget& budget);
  bool WorthSearching(const Outcome& outcome, const Edge& edge) const;
  void Search(const Outcome& outcome, Edge& edge);
  void Propose(Branch& branch);
  std::vector<Chance> OriginOf(const Refinement::Proposal& proposal, Edge edge);
  void SumEdges(int choice, Branch& branch);
  void FindOutcomes(int choice);
  double HelpersWork() const { return finder_.work() + search_.work() + blender_.work(); }

  const BeliefGraph* graph_ = nullptr;
  const Guidance* guidance_ = nullptr;
  Thresholds thresholds_;
  Node* node_ = nullptr;
  double stake_ = 0;  // What a unit of cost at the next step counts at the start.
  Refinement result_;
  int outcomes_of_ = -1;  // The choice.
  std::span<const Outcome> outcomes_;

  OutcomeFinder finder_;
  MixtureSearch search_;
  Blender blender_;
};

}  // namespace fettle
