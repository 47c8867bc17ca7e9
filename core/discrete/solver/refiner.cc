#include "core/discrete/solver/refiner.h"

#include <algorithm>
#include <utility>

#include "core/pomdp/work.h"

namespace fettle {
namespace {

// The share of an edge's shortfall that a new search gains once all the nodes are new, and once far
// more is at stake.
constexpr double kGainFromNodes = 0.2;
constexpr double kGainFromCare = 0.5;

// A smaller weight on a node, times the effective horizon, is settled at the node's present value.
constexpr double kLeastWeight = 1e-8;

// What refining the branch again might add at the next step: a node for its worst edge, or new
// searches for all of them.
double Promise(const Branch& branch) {
  double most = 0;
  double sum = 0;
  for (const Edge& edge : branch.edges) {
    if (edge.proposed) continue;
    most = std::max<double>(most, edge.chance * edge.shortfall);
    sum += edge.chance * edge.shortfall;
  }
  return std::max(most, kGainFromNodes * sum);
}

}  // namespace

Refinement Refiner::Refine(const BeliefGraph& graph, const Guidance& guidance,
                           const Thresholds& thresholds, int id, Budget& budget) {
  graph_ = &graph;
  guidance_ = &guidance;
  thresholds_ = thresholds;
  node_ = graph.node(id);
  stake_ = guidance.flow(id) * graph.model().points.discount;
  outcomes_of_ = -1;
  const double earlier_work = HelpersWork();
  const std::span<const double> known = graph.costs(id);
  result_ = {.costs = {known.begin(), known.end()}};
  std::vector<double>& costs = result_.costs;
  result_.work = graph.Reckon(id, costs);

  std::vector<bool> refined(costs.size());
  for (;;) {
    const int best = static_cast<int>(std::ranges::min_element(costs) - costs.begin());
    result_.choice = best;
    if (costs[best] >= guidance.ceilings()[id]) break;
    if (refined[best]) {
      Propose(*node_->branches[best]);
      break;
    }
    if (!RefineBranch(best, budget)) break;
    refined[best] = true;
    costs[best] = std::max(costs[best], graph.Evaluate(node_->branches[best]->cost));
  }
  result_.work += HelpersWork() - earlier_work;
  return std::move(result_);
}

void Refiner::FindOutcomes(int choice) {
  if (std::exchange(outcomes_of_, choice) == choice) return;
  const PartedModel& model = graph_->model();
  outcomes_ = finder_.Find(model.points, node_->situation, node_->belief, model.choices[choice]);
}

// False if the budget ran out.
bool Refiner::RefineBranch(int choice, Budget& budget) {
  FindOutcomes(choice);
  std::unique_ptr<Branch>& branch = node_->branches[choice];
  if (branch && branch->complete) {
    const int searches = result_.searches;
    bool linked = false;
    for (std::size_t i = 0; i < outcomes_.size(); ++i) {
      if (!WorthSearching(outcomes_[i], branch->edges[i]) || budget.Spent()) continue;
      Search(outcomes_[i], branch->edges[i]);
      linked |= branch->edges[i].linked;
    }
    if (linked || result_.searches > searches) SumEdges(choice, *branch);
    return !budget.Spent();
  }
  auto fresh = std::make_unique<Branch>(Branch{.edges = std::vector<Edge>(outcomes_.size())});
  for (std::size_t i = 0; i < outcomes_.size(); ++i) {
    if (budget.Spent()) return false;
    Search(outcomes_[i], fresh->edges[i]);
  }
  SumEdges(choice, *fresh);
  branch = std::move(fresh);
  return true;
}

// A new search helps as far as there are new nodes, or more is at stake than last time. It also
// comes before any proposal.
bool Refiner::WorthSearching(const Outcome& outcome, const Edge& edge) const {
  const double stake = stake_ * outcome.chance;
  const int nodes = graph_->tables(outcome.situation).added();
  const double share = thresholds_.search / stake < edge.tolerance / 4
                           ? kGainFromCare
                           : kGainFromNodes * (nodes - edge.nodes_seen) / (nodes + 1.0);
  return stake * edge.shortfall * share > thresholds_.search ||
         stake * edge.shortfall > thresholds_.node;
}

void Refiner::Search(const Outcome& outcome, Edge& edge) {
  edge.chance = static_cast<float>(outcome.chance);
  result_.work += kScalarWork * (100 + 4.0 * outcome.belief.size());
  if (const int id = graph_->Find(outcome.situation, outcome.belief); id >= 0)
    return graph_->Link(outcome.situation, outcome.belief, id, edge);
  const double ceiling = guidance_->CeilingAt(outcome.situation, outcome.belief);
  const double tolerance = thresholds_.search / (stake_ * outcome.chance);
  edge.tolerance = ToFloatCost(tolerance);
  edge.nodes_seen = graph_->tables(outcome.situation).added();
  const std::span<const Chance> rest =
      search_.Improve(*graph_, outcome.situation, outcome.belief, ceiling, tolerance, edge);
  const auto mix = [&](const std::vector<double>& values) {
    return edge.scale * Expect(edge.terms, values.data()) +
           Expect(rest, &values[graph_->corners().CornerOf(outcome.situation, 0)]);
  };
  edge.shortfall = ToFloatCost(
      guidance_->Shortfall(ceiling - mix(guidance_->ceilings()), ceiling - mix(graph_->values())));
  result_.work +=
      (4 * kScalarWork + guidance_->PlanCount(outcome.situation)) * outcome.belief.size();
  ++result_.searches;
}

void Refiner::Propose(Branch& branch) {
  if (stake_ * Promise(branch) <= thresholds_.node) return;
  const auto weighed = [](const Edge& edge) { return edge.chance * edge.shortfall; };
  const float worst = weighed(*std::ranges::max_element(branch.edges, {}, weighed));
  FindOutcomes(result_.choice);
  for (int i = 0; i < branch.edges.size(); ++i) {
    Edge& edge = branch.edges[i];
    if (stake_ * weighed(edge) <= thresholds_.node && weighed(edge) < worst) continue;
    const Outcome& outcome = outcomes_[i];
    Refinement::Proposal& proposal = result_.proposals.emplace_back(
        Refinement::Proposal{i,
                             outcome,
                             graph_->Trimmed(outcome.belief),
                             {},
                             guidance_->CeilingAt(outcome.situation, outcome.belief)});
    proposal.origin = OriginOf(proposal, edge);
    edge.proposed = true;
    result_.work += kScalarWork * (400 + 16.0 * outcome.belief.size());
  }
  SumEdges(result_.choice, branch);
}

// The edge's mixture fits into the trimmed belief too, but for nodes that hold a dropped state.
std::vector<Chance> Refiner::OriginOf(const Refinement::Proposal& proposal, Edge edge) {
  if (proposal.trimmed.size() < proposal.outcome.belief.size()) {
    std::erase_if(edge.terms, [&](const Entry& term) {
      return !std::ranges::includes(proposal.trimmed, graph_->node(term.index)->belief, {},
                                    &Chance::index, &Chance::index);
    });
  }
  blender_.Add(*graph_, proposal.outcome.situation, proposal.trimmed, edge, 1);
  return blender_.Finish(*graph_, 0).terms;
}

void Refiner::SumEdges(int choice, Branch& branch) {
  const PointModel& model = graph_->model().points;
  for (std::size_t i = 0; i < outcomes_.size(); ++i) {
    const Outcome& outcome = outcomes_[i];
    if (branch.edges[i].proposed) continue;
    blender_.Add(*graph_, outcome.situation, outcome.belief, branch.edges[i],
                 model.discount * outcome.chance);
  }
  branch.cost = blender_.Finish(*graph_, kLeastWeight / model.effective_horizon());
  const PointPart& part = model.parts[node_->situation.part];
  const auto [action, inspection] = graph_->model().choices[choice];
  branch.cost.constant += part.actions[action].costs.Expect(node_->belief) +
                          part.sensors[inspection].costs.Expect(node_->belief);
  branch.promise = model.discount * Promise(branch);
  branch.last_followed = graph_->clock();
}

}  // namespace fettle
