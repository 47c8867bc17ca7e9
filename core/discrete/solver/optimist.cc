#include "core/discrete/solver/optimist.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace fettle {
namespace {

// A term of a sum in doubles takes about as long as this many multiplications in vectors.
constexpr double kTermWork = 32;

constexpr double kTaskWork = 500'000;  // Enough to be worth handing to another thread.

// A flow is passed on only once it adds this share to what has passed.
constexpr double kFlowPrecision = 0.05;

// Calls `task` for each of `count` items, which together take about `work`.
template <typename Task>
void ForEach(int count, double work, Budget& budget, const Task& task) {
  const int tasks = static_cast<int>(std::min<double>(1 + work / kTaskWork, count));
  budget.ParallelFor(tasks, [&](int number) {
    if (budget.Spent()) return;
    const auto bound = [&](std::int64_t k) { return static_cast<int>(k * count / tasks); };
    for (int i = bound(number); i < bound(number + 1); ++i) task(i);
  });
}

}  // namespace

Optimist::Optimist(const PartedModel& model, CertainCosts corners)
    : graph_(model, std::move(corners)) {
  for (const PointStart& start : model.points.starts) {
    const Situation situation = {.part = start.part};
    int id = graph_.Find(situation, start.belief);
    if (id < 0) {
      std::vector<Chance> belief = start.belief;
      BeliefGraph::Trim(belief);
      std::vector<Chance> origin = belief;
      for (Chance& state : origin) state.index = graph_.corners().CornerOf(situation, state.index);
      opened_.push_back(id = graph_.Add(situation, std::move(belief), std::move(origin)));
    }
    Edge edge;
    graph_.Link(situation, start.belief, id, edge);
    start_.constant += start.chance * edge.constant;
    start_.terms.push_back({id, start.chance * edge.scale});
  }
  guidance_.threshold = kBarred;
}

double Optimist::value() const { return graph_.Evaluate(start_); }

bool Optimist::Refine(const Stages& plans, double work, std::size_t other_bytes, Budget& budget) {
  const double first_work = work_;
  guidance_.plans = &plans;
  UpdateCeilings(budget);
  FindFlows(budget);
  recent_.clear();
  Queue queue;
  for (const int id : active_) {
    if (const double priority = guidance_.Priority(graph_, id); priority > 0)
      queue.emplace(priority, id);
  }
  const double last_work = work_ + std::max(work, 3 * (upkeep_work_ + work_ - first_work));
  guidance_.threshold = kBarred;
  while (!queue.empty() && work_ < last_work && !budget.Spent()) {
    // Nodes refined side by side do not build on each other, so they are a small share of all.
    const double typical_work = refining_work_ / (1.0 + backups_);
    const double most = std::min({2 + opened_.size() / 24, 32 + 32 * kTaskWork / (1 + typical_work),
                                  2 + (last_work - work_) / (1 + typical_work)});
    guidance_.threshold = std::min(guidance_.threshold, queue.top().first * 0.25);
    std::vector<int> ids;
    for (; !queue.empty() && ids.size() < most && queue.top().first >= guidance_.threshold;
         queue.pop())
      ids.push_back(queue.top().second);
    RefineTogether(ids, queue, budget);
    budget.Hold(other_bytes + bytes());
  }
  round_work_ = work_ - first_work;
  return !recent_.empty();
}

void Optimist::RefineTogether(const std::vector<int>& ids, Queue& queue, Budget& budget) {
  for (const int id : ids) {
    if (graph_.node(id) != nullptr) continue;
    node_bytes_ += graph_.Open(id).bytes();
    opened_.push_back(id);
  }
  std::vector<Refinement> refinements(ids.size());
  std::vector<std::size_t> growth(ids.size());
  ForEach(static_cast<int>(ids.size()), ids.size() * refining_work_ / (1.0 + backups_), budget,
          [&](int i) {
            thread_local Refiner refiner;
            growth[i] = -graph_.node(ids[i])->bytes();
            refinements[i] = refiner.Refine(graph_, guidance_, ids[i], budget);
            growth[i] += graph_.node(ids[i])->bytes();
          });
  for (std::size_t i = 0; i < ids.size(); ++i) {
    node_bytes_ += growth[i];
    if (!refinements[i].costs.empty()) Commit(ids[i], refinements[i], queue);
  }
  guidance_.edges_per_node = 1 + searches_ / (1.0 + opened_.size());
}

void Optimist::Commit(int id, Refinement& refinement, Queue& queue) {
  const double discount = graph_.model().points.discount;
  for (Refinement::Proposal& proposal : refinement.proposals) {
    const double weight = discount * proposal.chance;
    int child = graph_.Find(proposal.situation, proposal.belief);
    if (child < 0) {
      std::vector<Chance> belief = proposal.belief;
      BeliefGraph::Trim(belief);
      child = graph_.Add(proposal.situation, std::move(belief), std::move(proposal.origin));
      guidance_.ceilings.push_back(proposal.ceiling);
      guidance_.flows.push_back(weight * guidance_.flows[id]);
      node_bytes_ += graph_.node(child)->bytes();
      opened_.push_back(child);
      active_.push_back(child);
      queue.emplace(guidance_.flows[child] * proposal.shortfall, child);
    }
    Branch& branch = *graph_.node(id)->branches[refinement.choice];
    Edge& edge = branch.edges[proposal.edge];
    graph_.Link(proposal.situation, proposal.belief, child, edge);
    branch.cost.constant += weight * edge.constant;
    branch.cost.terms.reserve(branch.cost.terms.size() + refinement.proposals.size());
    branch.cost.terms.push_back({child, weight * edge.scale});
  }
  graph_.Raise(id, refinement.costs);
  graph_.UpdateGain(id);
  recent_.push_back(id);
  work_ += refinement.work;
  refining_work_ += refinement.work;
  searches_ += refinement.searches;
  ++backups_;
}

void Optimist::UpdateCeilings(Budget& budget) {
  guidance_.ceilings.resize(graph_.size());
  const PartedModel& model = graph_.model();
  const double plans = 64 + 1.0 * guidance_.plans->alphas() / guidance_.plans->size();
  const double states = 1.0 * model.states() / model.points.parts.size();
  const double work = plans * (8.0 * graph_.corners().corners() + opened_.size() * (8 + states));
  ForEach(graph_.size(), work, budget, [&](int id) {
    const Situation situation = graph_.SituationOf(id);
    const Chance sure = {id - graph_.corners().CornerOf(situation, 0), 1};
    guidance_.ceilings[id] = guidance_.CeilingAt(
        situation, graph_.IsCorner(id) ? std::span(&sure, 1) : graph_.node(id)->belief);
  });
  work_ += work;
}

void Optimist::FindFlows(Budget& budget) {
  std::vector<double>& flows = guidance_.flows;
  flows.assign(graph_.size(), 0);
  std::vector<double> arriving(graph_.size());
  active_.clear();
  const auto pass_on = [&](const Blend& blend, double flow) {
    for (const Chance& term : blend.terms) {
      if (arriving[term.index] == 0 && flows[term.index] == 0) active_.push_back(term.index);
      arriving[term.index] += std::max(flow * term.weight, 1e-100);
    }
    work_ += kTermWork * (16 + 2.0 * blend.terms.size());
  };
  pass_on(start_, 1);
  for (bool moved = true; moved && !budget.Spent();) {
    moved = false;
    for (std::size_t i = 0; i < active_.size(); ++i) {
      const int id = active_[i];
      if (arriving[id] <= kFlowPrecision * flows[id]) continue;
      moved = true;
      const double flow = std::exchange(arriving[id], 0);
      flows[id] += flow;
      const Node* const node = graph_.node(id);
      if (node == nullptr) continue;
      if (const auto& branch = node->branches[graph_.BestChoice(id)]) pass_on(branch->cost, flow);
    }
  }
}

void Optimist::Propagate(Budget& budget) {
  const double first_work = work_;
  Sweep(round_work_ * 0.2, budget);
  const double swept = work_;
  ReckonAll(budget);
  upkeep_work_ = work_ - swept;
  Sweep(round_work_ * 0.2, budget);
  for (const int id : opened_) graph_.UpdateGain(id);
  (void)first_work;
}

// Later nodes first, so that one sweep carries a gain along a whole path.
void Optimist::Sweep(double most_work, Budget& budget) {
  const double last_work = work_ + most_work;
  double first_gain = 0;
  for (double gain = 1; gain > first_gain * 0.1 / graph_.model().points.effective_horizon();) {
    gain = 0;
    for (std::size_t count = 0; const int id : std::views::reverse(active_)) {
      if (++count % 256 == 0 && budget.Spent()) return;
      if (graph_.node(id) == nullptr) continue;
      const double before = graph_.values()[id];
      work_ += kTermWork * (16.0 + graph_.Update(id));
      gain += guidance_.flows[id] * (graph_.values()[id] - before);
    }
    if (work_ >= last_work || budget.Spent()) return;
    if (first_gain == 0) first_gain = gain;
  }
}

// Every choice of every node, so that what the newer nodes inherit is up to date.
void Optimist::ReckonAll(Budget& budget) {
  const std::size_t choices = graph_.model().choices.size();
  const std::size_t block = 64 + opened_.size() / 16;
  const double node_work = (kTermWork / sizeof(Chance)) * node_bytes_ / (1.0 + opened_.size());
  std::vector<double> costs;
  for (std::span<const int> rest = opened_; !rest.empty() && !budget.Spent();) {
    const std::span<const int> ids = rest.first(std::min(block, rest.size()));
    rest = rest.subspan(ids.size());
    costs.assign(ids.size() * choices, -kBarred);
    const auto own = [&](std::size_t i) { return std::span(costs).subspan(i * choices, choices); };
    ForEach(static_cast<int>(ids.size()), ids.size() * node_work, budget,
            [&](int i) { graph_.Reckon(ids[i], own(i)); });
    for (std::size_t i = 0; i < ids.size(); ++i) graph_.Raise(ids[i], own(i));
    work_ += ids.size() * node_work;
  }
}

Visit Optimist::VisitOf(int id) const {
  const Node& node = *graph_.node(id);
  Visit visit = {node.situation};
  ToBelief(node.belief, visit.belief);
  visit.action = graph_.model().choices[graph_.BestChoice(id)].action;
  return visit;
}

std::vector<Visit> Optimist::RecentVisits(std::size_t most) const {
  std::vector<Visit> visits;
  for (const int id : recent_ | std::views::take(most)) visits.push_back(VisitOf(id));
  return visits;
}

std::vector<Visit> Optimist::BusiestVisits(std::size_t most) const {
  std::vector<std::pair<double, int>> ranked;
  for (int place = 0; place < active_.size(); ++place) {
    const int id = active_[place];
    const double gap = guidance_.ceilings[id] - graph_.values()[id];
    if (graph_.node(id) != nullptr && gap > 0)
      ranked.emplace_back(-guidance_.flows[id] * gap, place);
  }
  if (ranked.size() > most) {
    std::ranges::nth_element(ranked, ranked.begin() + most);
    ranked.resize(most);
  }
  std::ranges::sort(ranked, {}, &std::pair<double, int>::second);
  std::vector<Visit> visits;
  for (const auto& [weight, place] : ranked) visits.push_back(VisitOf(active_[place]));
  return visits;
}

}  // namespace fettle
