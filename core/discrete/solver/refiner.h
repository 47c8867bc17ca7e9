// Tightens the lower bound at one node: looks into its best choices, finds better mixtures for
// their outcomes, and proposes nodes where no mixture serves.

#pragma once

#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/discrete/solver/belief_graph.h"
#include "core/discrete/solver/mixture_search.h"
#include "core/pomdp/stages.h"

namespace fettle {

// What guides the work. No bound rests on it.
struct Guidance {
  const Stages* plans = nullptr;
  std::vector<double> ceilings;  // By node: the cost of the best plan there.
  std::vector<double> flows;     // By node: its discounted chance under the best choices.
  double threshold = 0;          // The least gain at the start that is worth a new node.
  double edges_per_node = 1;     // How many searches for a mixture a node takes, on average.

  double CeilingAt(const Situation& situation, std::span<const Chance> belief) const;

  // About what the bound at the start would gain by refining this node.
  double Priority(const BeliefGraph& graph, int id) const;
};

struct Refinement {
  // A node for the outcome of an edge. The branch's cost leaves the edge out until it is linked.
  struct Proposal {
    int edge = 0;
    double chance = 0;
    Situation situation;
    std::vector<Chance> belief;
    std::vector<Chance> origin;
    double ceiling = 0;
    double shortfall = 0;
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
  Refinement Refine(const BeliefGraph& graph, const Guidance& guidance, int id, Budget& budget);

 private:
  // The belief after an outcome.
  struct Child {
    double chance = 0;
    Situation situation;
    std::vector<Chance> belief;
  };

  bool RefineBranch(int choice, Budget& budget);
  void Propose(Branch& branch);
  void FindChildren(int choice);
  void Search(const Child& child, Edge& edge);
  void Assess(const Child& child, double ceiling, Edge& edge);
  void SumEdges(int choice, Branch& branch);
  void AddBelief(const Child& child, double weight);
  void AddMixture(const Edge& edge, double weight);
  void Accumulate(int id, double weight);
  void Finish(Blend& blend, double least_weight);

  const BeliefGraph* graph_ = nullptr;
  const Guidance* guidance_ = nullptr;
  Node* node_ = nullptr;
  double stake_ = 0;  // What a unit of cost at the next step counts at the start.
  Refinement result_;
  MixtureSearch search_;

  int children_of_ = -1;  // The choice.
  std::span<Child> children_;
  std::vector<Child> child_pool_;
  std::vector<double> predicted_;
  std::vector<double> floors_;
  std::vector<int> slot_of_;  // By node: its place in `sums_`, or -1.
  std::vector<Chance> sums_;
  std::vector<Chance> linked_;
};

}  // namespace fettle
