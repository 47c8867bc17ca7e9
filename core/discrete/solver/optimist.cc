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
constexpr double kLeastFlow = 1e-30;

// More corners than this are opened only as flows reach them.
constexpr int kFewCorners = 2048;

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
  for (int id = 0; graph_.corners().corners() <= kFewCorners && id < graph_.corners().corners();
       ++id)
    Open(id);
}

void Optimist::Open(int id) {
  if (graph_.node(id) != nullptr) return;
  node_bytes_ += graph_.Open(id).bytes();
  opened_.push_back(id);
}

double Optimist::value() const { return graph_.Evaluate(start_); }

bool Optimist::Refine(const Stages& plans, double work, std::size_t other_bytes, Budget& budget) {
  round_work_ = work_;
  round_value_ = value();
  guidance_.plans = &plans;
  UpdateCeilings(budget);
  recent_.clear();
  const double last_work = work_ + std::max(work, 3 * (upkeep_work_ + work_ - round_work_));
  // Refining one choice soon makes another the best, so the flows are found anew as often as that
  // costs little beside the refining.
  while (work_ < last_work && !budget.Spent()) {
    const double first_work = work_;
    const std::size_t refined = recent_.size();
    FindFlows(budget);
    RefineBusiest(std::min(last_work, work_ + 4 * (work_ - first_work)), other_bytes, budget);
    Sweep(active_, budget);
    if (recent_.size() == refined) break;
  }
  return !recent_.empty();
}

void Optimist::RefineBusiest(double last_work, std::size_t other_bytes, Budget& budget) {
  std::vector<std::pair<double, int>> priorities;
  for (const int id : active_) {
    if (graph_.node(id) == nullptr) continue;
    if (const double priority = guidance_.Priority(graph_, id); priority > 0)
      priorities.emplace_back(priority, id);
  }
  Queue queue(std::less<std::pair<double, int>>(), std::move(priorities));
  guidance_.threshold = queue.empty() ? 0 : kBarred;
  for (bool first = true; !queue.empty() && (first || work_ < last_work) && !budget.Spent();
       first = false) {
    // Nodes refined side by side do not build on each other, so they are a small share of all.
    const double typical_work = refining_work_ / (1.0 + backups_);
    const double most = std::min({2 + backups_ / 24.0, 32 + 32 * kTaskWork / (1 + typical_work),
                                  2 + std::max(0.0, last_work - work_) / (1 + typical_work)});
    guidance_.threshold = std::min(guidance_.threshold, queue.top().first * 0.25);
    std::vector<int> ids;
    for (; !queue.empty() && ids.size() < most && queue.top().first >= guidance_.threshold;
         queue.pop())
      ids.push_back(queue.top().second);
    RefineTogether(ids, queue, budget);
    budget.Hold(other_bytes + bytes());
  }
}

void Optimist::RefineTogether(const std::vector<int>& ids, Queue& queue, Budget& budget) {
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
      belief_entries_ += graph_.node(child)->belief.size();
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
  const int count = guidance_.ceilings.empty() ? graph_.size() : static_cast<int>(opened_.size());
  const bool all = guidance_.ceilings.empty();
  guidance_.ceilings.resize(graph_.size());
  const double plans = 64 + 1.0 * guidance_.plans->alphas() / guidance_.plans->size();
  const double work = plans * (count * 32.0 + belief_entries_);
  ForEach(count, work, budget, [&](int i) { UpdateCeiling(all ? i : opened_[i]); });
  work_ += work;
}

void Optimist::UpdateCeiling(int id) {
  const Situation situation = graph_.SituationOf(id);
  const Chance sure = {id - graph_.corners().CornerOf(situation, 0), 1};
  guidance_.ceilings[id] = guidance_.CeilingAt(
      situation, graph_.IsCorner(id) ? std::span(&sure, 1) : graph_.node(id)->belief);
}

void Optimist::FindFlows(Budget& budget) {
  std::vector<double>& flows = guidance_.flows;
  std::vector<double>& arriving = arriving_;
  flows.resize(graph_.size());
  arriving.resize(graph_.size());
  for (const int id : active_) flows[id] = arriving[id] = 0;
  active_.clear();
  const auto send = [&](int id, double flow) {
    if (flow < kLeastFlow) return;
    if (arriving[id] == 0 && flows[id] == 0) active_.push_back(id);
    arriving[id] += flow;
    work_ += 2 * kTermWork;
  };
  // Far too little is at stake beyond this to be worth a node soon.
  const double least_stake = guidance_.threshold * 0.1;
  for (const Chance& start : start_.terms) send(start.index, start.weight);
  for (bool moved = true; moved && !budget.Spent();) {
    moved = false;
    for (std::size_t i = 0; i < active_.size(); ++i) {
      const int id = active_[i];
      if (arriving[id] <= kFlowPrecision * flows[id]) continue;
      moved = true;
      const double flow = std::exchange(arriving[id], 0);
      if (flows[id] == 0) {
        if (graph_.node(id) == nullptr) UpdateCeiling(id);
        Open(id);
        work_ += kTermWork * static_cast<double>(graph_.Update(id));
      }
      flows[id] += flow;
      if (flow * (guidance_.ceilings[id] - graph_.values()[id]) <= least_stake) continue;
      const int choice = graph_.BestChoice(id);
      if (const auto& branch = graph_.node(id)->branches[choice]) {
        for (const Chance& term : branch->cost.terms) send(term.index, flow * term.weight);
      } else if (graph_.IsCorner(id)) {
        graph_.StepFromCorner(id, choice,
                              [&](int next, double weight) { send(next, flow * weight); });
      }
      work_ += kTermWork * (16.0 + graph_.model().choices.size());
    }
  }
}

// Sweeps go on while they gain faster than the round as a whole. With a discount near 1 that can
// be for long.
void Optimist::Propagate(Budget& budget) {
  const double first_work = work_;
  if (graph_.model().points.horizon)
    std::ranges::stable_sort(opened_, {}, [&](int id) { return graph_.node(id)->situation.step; });
  for (int sweeps = 2; !budget.Spent(); sweeps += sweeps / 2) {
    const double value_before = value();
    const double work_before = work_;
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      Sweep(opened_, budget);
      if (sweep == sweeps / 2 - 1) ReckonAll(budget);
    }
    if (work_before == first_work) upkeep_work_ = work_ - first_work;
    const double rate = (value() - value_before) / (work_ - work_before);
    if (rate <= 0.7 * (value() - round_value_) / (work_ - round_work_)) break;
  }
  for (const int id : opened_) graph_.UpdateGain(id);
}

// Later nodes first, so that one sweep carries a gain along a whole path.
void Optimist::Sweep(const std::vector<int>& ids, Budget& budget) {
  for (std::size_t count = 0; const int id : std::views::reverse(ids)) {
    if (++count % 256 == 0 && budget.Spent()) return;
    if (graph_.node(id) == nullptr) continue;
    work_ += kTermWork * (16.0 + graph_.Update(id));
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

PointChoice Optimist::Guess(const Visit& visit) const {
  std::vector<Chance> belief;
  for (const Entry& state : visit.belief) belief.push_back({state.index, state.weight});
  std::vector<double> costs(graph_.model().choices.size());
  graph_.corners().AddTo(visit, belief, 1, costs);
  return graph_.model().choices[std::ranges::min_element(costs) - costs.begin()];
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
