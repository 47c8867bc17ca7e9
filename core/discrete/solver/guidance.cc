#include "core/discrete/solver/guidance.h"

#include <algorithm>
#include <utility>

#include "core/pomdp/work.h"

namespace fettle {
namespace {

// The share of a gap, for each effective step, that counts although the plans do not explain it.
constexpr double kDistrust = 0.3;

// The share of what is at stake in a choice that a first look into it gains.
constexpr double kFirstLook = 0.3;

// A flow is passed on only once it adds this share to what has passed.
constexpr double kFlowPrecision = 0.05;
constexpr double kLeastFlow = 1e-30;

}  // namespace

double Guidance::CeilingAt(const Situation& situation, std::span<const Chance> belief) const {
  thread_local SparseBelief rounded;
  ToBelief(belief, rounded);
  const AlphaSet& alphas = plans_->At(situation.step, situation.part).alphas;
  return Expect(belief, alphas[alphas.Best(rounded).column].values.get());
}

void Guidance::UpdateCeiling(int id) {
  const Situation situation = graph_.SituationOf(id);
  const Chance sure = {id - graph_.corners().CornerOf(situation, 0), 1};
  ceilings_[id] =
      CeilingAt(situation, graph_.IsCorner(id) ? std::span(&sure, 1) : graph_.node(id)->belief);
}

void Guidance::SetPlans(const Stages& plans, Budget& budget) {
  const bool first = std::exchange(plans_, &plans) == nullptr;
  const std::vector<int>& opened = graph_.opened();
  const int count = first ? graph_.size() : static_cast<int>(opened.size());
  ceilings_.resize(graph_.size());
  flows_.resize(graph_.size());
  arriving_.resize(graph_.size());
  double entries = 0;
  for (const int id : opened) entries += static_cast<double>(graph_.node(id)->belief.size());
  const double work = (64 + 1.0 * plans.alphas() / plans.size()) * (count * 16.0 + entries);
  ForEach(count, work, budget, [&](int i) { UpdateCeiling(first ? i : opened[i]); });
  work_ += work;
}

void Guidance::AddNode(int id, double ceiling, double flow) {
  ceilings_.resize(graph_.size());
  flows_.resize(graph_.size());
  arriving_.resize(graph_.size());
  ceilings_[id] = ceiling;
  flows_[id] = flow;
  active_.push_back(id);
}

void Guidance::Send(int id, double flow) {
  if (flow < kLeastFlow) return;
  if (arriving_[id] == 0 && flows_[id] == 0) active_.push_back(id);
  arriving_[id] += flow;
}

void Guidance::PassOn(int id, double least_stake) {
  if (flows_[id] == 0) {
    if (graph_.node(id) == nullptr) UpdateCeiling(id);
    graph_.Open(id);
    work_ += graph_.Update(id);
  }
  const double flow = std::exchange(arriving_[id], 0);
  flows_[id] += flow;
  graph_.node(id)->last_reached = graph_.clock();
  if (flow * (ceilings_[id] - graph_.values()[id]) <= least_stake) return;
  const int choice = graph_.BestChoice(id);
  if (Branch* const branch = graph_.node(id)->branches[choice].get()) {
    branch->last_followed = graph_.clock();
    for (const Chance& term : branch->cost.terms) Send(term.index, flow * term.weight);
    work_ += kScalarWork * static_cast<double>(branch->cost.terms.size());
  } else if (graph_.IsCorner(id)) {
    graph_.StepFromCorner(id, choice, [&](int first, std::span<const Chance> row) {
      for (const Chance& to : row)
        Send(first + to.index, flow * graph_.model().points.discount * to.weight);
      work_ += kScalarWork * static_cast<double>(row.size());
    });
  }
  work_ += kScalarWork * 24;
}

void Guidance::FindFlows(const Blend& start, double least_stake, Budget& budget) {
  for (const int id : active_) flows_[id] = arriving_[id] = 0;
  active_.clear();
  for (const Chance& term : start.terms) Send(term.index, term.weight);
  int passed = 0;
  for (int before = -1; std::exchange(before, passed) < passed;) {
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
    for (std::size_t i = 0; i < active_.size(); ++i) {
      const int id = active_[i];
      if (arriving_[id] <= kFlowPrecision * flows_[id]) continue;
      if (++passed % 256 == 0 && budget.Spent()) {
        std::erase_if(active_, [&](int other) { return graph_.node(other) == nullptr; });
        return;
      }
      PassOn(id, least_stake);
    }
    work_ += kScalarWork * static_cast<double>(active_.size());
  }
}

double Guidance::Shortfall(double lost, double gap) const {
  if (!(gap > 0)) return 0;
  const double distrust = kDistrust / graph_.model().points.effective_horizon();
  return (1 - distrust) * std::clamp(lost, 0.0, gap) + distrust * gap;
}

double Guidance::Priority(int id) const {
  const int choice = graph_.BestChoice(id);
  const Branch* const branch = graph_.node(id)->branches[choice].get();
  if (branch != nullptr && branch->complete)
    return std::min(Stake(id), flows_[id] * branch->promise);
  if (!graph_.IsCorner(id)) return kFirstLook * Stake(id);
  const double lost = ceilings_[id] - graph_.CostIfSeen(id, choice, ceilings_);
  return flows_[id] * Shortfall(lost, ceilings_[id] - graph_.values()[id]);
}

}  // namespace fettle
