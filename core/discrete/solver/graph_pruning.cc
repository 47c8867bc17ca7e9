#include "core/discrete/solver/graph_pruning.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace fettle {
namespace {

// The time such that dropping all that has had no flow since would free `bytes`.
int FindCutoff(const BeliefGraph& graph, std::size_t bytes) {
  std::vector<std::pair<int, std::size_t>> items;
  for (const int id : graph.opened()) {
    const Node& node = *graph.node(id);
    std::size_t rest = node.bytes();
    for (const std::unique_ptr<Branch>& branch : node.branches) {
      if (!branch) continue;
      items.emplace_back(branch->last_followed, branch->edge_bytes());
      rest -= items.back().second;
    }
    items.emplace_back(node.last_reached, rest);
  }
  std::ranges::sort(items);
  for (std::size_t freed = 0; const auto& [time, size] : items) {
    if ((freed += size) >= bytes) return std::min(time, graph.clock() - 1);
  }
  return graph.clock() - 1;
}

std::vector<bool> FindNeeded(const BeliefGraph& graph, const Blend& start, int cutoff) {
  std::vector<bool> needed(graph.size());
  std::vector<int> waiting;
  const auto need = [&](int id) {
    if (!needed[id] && graph.node(id) != nullptr) waiting.push_back(id);
    needed[id] = true;
  };
  const auto need_all = [&](const auto& terms) {
    for (const auto& term : terms) need(term.index);
  };
  need_all(start.terms);
  for (const int id : graph.opened()) {
    if (graph.IsCorner(id) || graph.node(id)->last_reached > cutoff) need(id);
  }
  while (!waiting.empty()) {
    const Node& node = *graph.node(waiting.back());
    waiting.pop_back();
    need_all(node.origin);
    for (const std::unique_ptr<Branch>& branch : node.branches) {
      if (!branch) continue;
      need_all(branch->cost.terms);
      for (const Edge& edge : branch->edges) need_all(edge.terms);
    }
  }
  return needed;
}

}  // namespace

void PruneGraph(BeliefGraph& graph, const Blend& start, std::size_t bytes) {
  const int cutoff = FindCutoff(graph, bytes);
  for (const int id : graph.opened()) {
    Node& node = *graph.node(id);
    for (std::unique_ptr<Branch>& branch : node.branches) {
      if (!branch || branch->last_followed > cutoff) continue;
      branch->edges = std::vector<Edge>();
      branch->complete = false;
      if (node.last_reached <= cutoff) branch.reset();
    }
  }
  graph.KeepOnly(FindNeeded(graph, start, cutoff));
}

}  // namespace fettle
