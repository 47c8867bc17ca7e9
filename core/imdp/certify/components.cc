#include "core/imdp/certify/components.h"

#include <algorithm>
#include <limits>

namespace fettle {
namespace {

constexpr int kUnvisited = -1;
constexpr int kDone = std::numeric_limits<int>::max();
constexpr int kNoSet = 0;
constexpr std::size_t kEdgesBetweenPolls = 50'000;

}  // namespace

ComponentFinder::ComponentFinder(const RowTable& rows, Attractor& attractor)
    : attractor_(attractor), orders_(rows.state_count(), kDone) {}

// Tarjan's algorithm, with a stack of its own so that a long path cannot overflow the thread's.
Components ComponentFinder::Strong(std::span<const StateIndex> states,
                                   const Successors& successors) {
  struct Visit {
    StateIndex state;
    int earliest;  // The least order that it is known to lead to.
    std::span<const StateIndex> rest;
    std::size_t height;  // Of `unfinished` before it.
  };
  Components components;
  std::vector<Visit> path;
  std::vector<StateIndex> unfinished;
  int order = 0;
  std::size_t unpolled = 0;
  const auto enter = [&](StateIndex state) {
    orders_[state] = order;
    path.push_back({state, order++, successors(state), unfinished.size()});
    unfinished.push_back(state);
    unpolled += 1 + path.back().rest.size();
  };

  for (const StateIndex state : states) orders_[state] = kUnvisited;
  for (const StateIndex root : states) {
    if (orders_[root] == kUnvisited) enter(root);
    while (!path.empty()) {
      if (unpolled > kEdgesBetweenPolls) {
        if (attractor_.budget().Spent()) return {};
        unpolled = 0;
      }
      Visit& visit = path.back();
      int earliest = visit.earliest;
      auto next = visit.rest.begin();
      for (; next != visit.rest.end() && orders_[*next] != kUnvisited; ++next) {
        earliest = std::min(earliest, orders_[*next]);
      }
      if (next != visit.rest.end()) {
        visit = {visit.state, earliest, {next + 1, visit.rest.end()}, visit.height};
        enter(*next);
        continue;
      }
      if (earliest == orders_[visit.state]) {
        const std::span members = std::span(unfinished).subspan(visit.height);
        std::ranges::sort(members);
        for (const StateIndex member : members) orders_[member] = kDone;
        components.states.insert(components.states.end(), members.begin(), members.end());
        components.starts.push_back(static_cast<int>(components.states.size()));
        unfinished.resize(visit.height);
      }
      path.pop_back();
      if (!path.empty()) path.back().earliest = std::min(path.back().earliest, earliest);
    }
  }
  return components;
}

// Drops the states that cannot keep to their set, and splits what is left, until nothing splits. A
// state that can only stay put is split off at once, or a line of them would take a round for each.
Components ComponentFinder::Ends(std::span<const StateIndex> states,
                                 const AppendStays& append_stays) {
  sets_.resize(orders_.size(), kNoSet);
  positions_.resize(orders_.size());
  std::vector<StateIndex> left(states.begin(), states.end());
  ++last_set_;
  for (const StateIndex state : left) sets_[state] = last_set_;
  std::vector<StateIndex> edges;
  std::vector<StateIndex> alone;
  while (true) {
    attractor_.Grow(left, [&](StateIndex state) {
      edges.clear();
      append_stays(state, edges);
      if (std::ranges::count(edges, state) < std::ssize(edges)) return false;
      sets_[state] = edges.empty() ? kNoSet : ++last_set_;
      if (!edges.empty()) alone.push_back(state);
      return true;
    });
    edges.clear();
    std::vector<std::size_t> starts = {0};
    for (const StateIndex state : left) {
      positions_[state] = static_cast<int>(starts.size()) - 1;
      append_stays(state, edges);
      starts.push_back(edges.size());
    }
    const auto stays = [&](StateIndex state) -> std::span<const StateIndex> {
      return {edges.data() + starts[positions_[state]],
              edges.data() + starts[positions_[state] + 1]};
    };
    Components components = Strong(left, stays);
    if (attractor_.budget().Spent()) return {};
    for (int index = 0; index < components.count(); ++index) {
      ++last_set_;
      for (const StateIndex state : components[index]) sets_[state] = last_set_;
    }
    const auto closed = [&](StateIndex state) {
      return std::ranges::all_of(stays(state), [&](StateIndex to) { return Together(state, to); });
    };
    if (!std::ranges::all_of(left, closed)) continue;
    for (const StateIndex state : alone) {
      components.states.push_back(state);
      components.starts.push_back(static_cast<int>(components.states.size()));
    }
    return components;
  }
}

}  // namespace fettle
