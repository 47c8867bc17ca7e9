#include "core/discrete/solver/optimist.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "core/discrete/solver/graph_pruning.h"
#include "core/pomdp/work.h"

namespace fettle {
namespace {

// Refining takes at least this many times the work of a round's upkeep, and of finding the flows.
constexpr double kRefiningPerUpkeep = 5;
constexpr double kRefiningPerFlows = 9;

// Work is done down to this share of the highest priority, and flows are followed to this share of
// that.
constexpr double kThreshold = 0.2;
constexpr double kFlowThreshold = 0.1;

// A search for a mixture may leave this many times its share of what a node must gain.
constexpr double kSearchThreshold = 5;

// Nodes refined side by side do not build on each other, so they are a small share of all.
constexpr double kLeastTogether = 12;
constexpr double kBackupsPerTogether = 24;

// Sweeps go on while they gain at this share of the round's rate.
constexpr double kLeastSweepRate = 0.7;

// The level is sought for at least this many times the upkeep, to within this share of the gap.
constexpr double kLevelPerUpkeep = 30;
constexpr double kLevelTolerance = 0.02;

// More corners than this are opened only as flows reach them.
constexpr int kFewCorners = 2048;

// Past this much work, the size at which the graph is pruned grows as the root of the work.
constexpr double kUsualWork = 2e10;

}  // namespace

Optimist::Optimist(const PartedModel& model, CertainCosts corners, const Options& options)
    : graph_(model, std::move(corners)), guidance_(graph_), options_(options) {
  const int count = graph_.corners().corners();
  all_corners_open_ = count <= (model.IsFarSighted() ? 32 : 1) * kFewCorners;
  for (int id = 0; all_corners_open_ && id < count; ++id) graph_.Open(id);
  for (const PointStart& start : model.points.starts) {
    const Situation situation = {.part = start.part};
    int id = graph_.Find(situation, start.belief);
    if (id < 0) {
      std::vector<Chance> origin = graph_.Trimmed(start.belief);
      for (Chance& state : origin) state.index = graph_.corners().CornerOf(situation, state.index);
      id = graph_.Add(situation, graph_.Trimmed(start.belief), std::move(origin));
    }
    Edge edge;
    graph_.Link(situation, start.belief, id, edge);
    start_.constant += start.chance * edge.remainder;
    start_.terms.push_back({id, start.chance * edge.scale});
  }
}

void Optimist::Improve(const Stages& plans, double work, Budget& budget) {
  const double first_value = value();
  const double first_work = this->work();
  recent_.clear();
  PruneIfLarge();
  graph_.Tick();
  guidance_.SetPlans(plans, budget);
  const double upkeep = upkeep_work_ + this->work() - first_work;
  const double last_work = this->work() + std::max(work, kRefiningPerUpkeep * upkeep);
  // Refining one choice soon makes another the best, so the flows are found anew as often as that
  // costs little beside the refining.
  for (std::int64_t before = -1; std::exchange(before, backups_) < backups_;) {
    if (this->work() >= last_work || budget.Spent()) break;
    const double unrefined = this->work();
    guidance_.FindFlows(start_, thresholds_.node * kFlowThreshold, budget);
    const double flow_work = this->work() - unrefined;
    RefineBusiest(std::min(last_work, this->work() + kRefiningPerFlows * flow_work), budget);
    Sweep(guidance_.active(), budget);
  }
  Propagate(first_value, first_work, budget);
}

void Optimist::Settle(Budget& budget) { Sweep(guidance_.active(), budget); }

void Optimist::RefineBusiest(double last_work, Budget& budget) {
  std::vector<std::pair<double, int>> priorities;
  for (const int id : guidance_.active()) {
    if (const double priority = guidance_.Priority(id); priority > 0)
      priorities.emplace_back(priority, id);
  }
  own_work_ += kScalarWork * 24 * guidance_.active().size();
  Queue queue({}, std::move(priorities));
  thresholds_.node = queue.empty() ? 0 : kBarred;
  while (!queue.empty() && !budget.Spent()) {
    thresholds_.node = std::min(thresholds_.node, queue.top().first * kThreshold);
    // A search is as much cheaper than a node as a node takes searches.
    thresholds_.search =
        kSearchThreshold * thresholds_.node / (1 + searches_ / (1.0 + added_ + kBlock));
    const double typical = 1 + refining_work_ / (1.0 + backups_);
    const double most =
        std::min({kLeastTogether + backups_ / kBackupsPerTogether, 32 + 64 * kTaskWork / typical,
                  kLeastTogether + std::max(0.0, last_work - work()) / typical});
    std::vector<int> ids;
    for (; !queue.empty() && ids.size() < most && queue.top().first >= thresholds_.node;
         queue.pop())
      ids.push_back(queue.top().second);
    RefineTogether(ids, queue, budget);
    if (!budget.Hold(graph_.bytes(), options_.account) || work() >= last_work) return;
  }
}

void Optimist::RefineTogether(const std::vector<int>& ids, Queue& queue, Budget& budget) {
  std::vector<Refinement> refinements(ids.size());
  const double work = ids.size() * refining_work_ / (1.0 + backups_);
  ForEach(static_cast<int>(ids.size()), work, budget, [&](int i) {
    thread_local Refiner refiner;
    refinements[i] = refiner.Refine(graph_, guidance_, thresholds_, ids[i], budget);
  });
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (!refinements[i].costs.empty()) Commit(ids[i], refinements[i], queue);
  }
}

void Optimist::Commit(int id, Refinement& refinement, Queue& queue) {
  for (Refinement::Proposal& proposal : refinement.proposals) {
    const Outcome& outcome = proposal.outcome;
    const double weight = graph_.model().points.discount * outcome.chance;
    Branch& branch = *graph_.node(id)->branches[refinement.choice];
    Edge& edge = branch.edges[proposal.edge];
    int child = graph_.Find(outcome.situation, outcome.belief);
    if (child < 0) {
      child =
          graph_.Add(outcome.situation, std::move(proposal.trimmed), std::move(proposal.origin));
      guidance_.AddNode(child, proposal.ceiling, weight * guidance_.flow(id));
      queue.emplace(guidance_.flow(child) * edge.shortfall, child);
      ++added_;
    }
    graph_.Link(outcome.situation, outcome.belief, child, edge);
    branch.cost.constant += weight * edge.remainder;
    if (&proposal == refinement.proposals.data())
      branch.cost.terms.reserve(branch.cost.terms.size() + refinement.proposals.size());
    branch.cost.terms.push_back({child, weight * edge.scale});
  }
  graph_.Raise(id, refinement.costs);
  graph_.UpdateGain(id);
  graph_.Recount(id);
  recent_.push_back(id);
  refining_work_ += refinement.work;
  searches_ += refinement.searches;
  ++backups_;
}

void Optimist::Propagate(double first_value, double first_work, Budget& budget) {
  graph_.SortByStep();
  const double round_work = work() - first_work;
  if (graph_.model().IsFarSighted() && all_corners_open_) {
    const double gap = Expect(start_.terms, guidance_.ceilings().data()) -
                       Expect(start_.terms, graph_.values().data());
    own_work_ += graph_.RaiseLevel(std::max(round_work, kLevelPerUpkeep * upkeep_work_),
                                   kLevelTolerance * gap, budget);
  }
  for (int sweeps = 1; !budget.Spent(); sweeps *= 2) {
    const double value_before = value();
    const double work_before = work();
    ReckonAll(budget);
    for (int sweep = 0; sweep < sweeps; ++sweep) Sweep(graph_.opened(), budget);
    if (sweeps == 1) upkeep_work_ = work() - work_before;
    const double rate = (value() - value_before) / (work() - work_before);
    if (work() - first_work > 4 * round_work) break;
    if (!(rate > kLeastSweepRate * (value() - first_value) / (work() - first_work))) break;
  }
  const std::vector<int>& ids = graph_.opened();
  ForEach(static_cast<int>(ids.size()), ids.size() * reckoning_work_ / 8, budget,
          [&](int i) { graph_.UpdateGain(ids[i]); });
}

// Later nodes first, so that one sweep carries a gain along a whole path.
void Optimist::Sweep(const std::vector<int>& ids, Budget& budget) {
  for (std::size_t count = 0; const int id : std::views::reverse(ids)) {
    if (count++ % 256 == 0 && budget.Spent()) return;
    own_work_ += graph_.Update(id);
  }
}

// Every choice of every node, older ones first, so that what the newer inherit is up to date.
void Optimist::ReckonAll(Budget& budget) {
  const std::size_t choices = graph_.model().choices.size();
  const std::size_t count = graph_.opened().size();
  std::vector<double> costs;
  std::vector<double> work;
  double total = 0;
  for (std::span<const int> rest = graph_.opened(); !rest.empty() && !budget.Spent();) {
    const std::span<const int> ids = rest.first(std::min(64 + count / 8, rest.size()));
    rest = rest.subspan(ids.size());
    costs.assign(ids.size() * choices, -kBarred);
    work.assign(ids.size(), 0);
    const auto own = [&](std::size_t i) { return std::span(costs).subspan(i * choices, choices); };
    ForEach(static_cast<int>(ids.size()), ids.size() * reckoning_work_, budget,
            [&](int i) { work[i] = graph_.Reckon(ids[i], own(i)); });
    for (std::size_t i = 0; i < ids.size(); ++i) graph_.Raise(ids[i], own(i));
    total = std::accumulate(work.begin(), work.end(), total);
  }
  reckoning_work_ = total / (1.0 + count);
  own_work_ += total;
}

void Optimist::PruneIfLarge() {
  const double allowed = options_.usual_bytes * std::sqrt(std::max(1.0, work() / kUsualWork));
  if (graph_.node_bytes() < std::max(allowed, 1.25 * bytes_when_pruned_)) return;
  PruneGraph(graph_, start_, graph_.node_bytes() - static_cast<std::size_t>(0.6 * allowed));
  bytes_when_pruned_ = graph_.node_bytes();
}

std::vector<Visit> Optimist::Visits(std::size_t most) const {
  const std::vector<int>& active = guidance_.active();
  std::vector<int> places(active.size());
  std::iota(places.begin(), places.end(), 0);
  const auto stake = [&](int place) { return std::pair(guidance_.Stake(active[place]), place); };
  std::erase_if(places, [&](int place) { return !(stake(place).first > 0); });
  if (places.size() > most) {
    std::ranges::nth_element(places, places.begin() + most, std::greater(), stake);
    places.resize(most);
    std::ranges::sort(places);
  }
  std::vector<Visit> visits;
  const auto add = [&](int id) {
    Visit& visit = visits.emplace_back(Visit{graph_.node(id)->situation});
    ToBelief(graph_.node(id)->belief, visit.belief);
    visit.action = graph_.model().choices[graph_.BestChoice(id)].action;
  };
  for (const int place : places) add(active[place]);
  for (const int id : recent_ | std::views::take(most)) add(id);
  return visits;
}

}  // namespace fettle
