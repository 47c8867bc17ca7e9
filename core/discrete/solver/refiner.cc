#include "core/discrete/solver/refiner.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/discrete/solver/listed_transition.h"

namespace fettle {
namespace {

// A step that is not vectorised takes about as long as this many multiplications that are.
constexpr double kScalarWork = 32;

// A smaller weight on a corner is settled at the corner's present value.
constexpr double kLeastWeight = 1e-9;

// The share of the threshold that a search for a mixture may leave, since it is so much cheaper
// than a node.
double SearchThreshold(const Guidance& guidance) {
  return 1.0 * guidance.threshold / guidance.edges_per_node;
}

double Distrust(const BeliefGraph& graph) { return 0.3 / graph.model().points.effective_horizon(); }

// About the share of an edge's shortfall that a new search would remove.
double Staleness(const Edge& edge, int nodes, double tolerance) {
  if (edge.form == Edge::Form::kNode) return 0;
  if (tolerance < edge.tolerance / 4) return 0.5;
  return 0.3 * (nodes - edge.nodes_seen) / (nodes + 1.0);
}

}  // namespace

double Guidance::CeilingAt(const Situation& situation, std::span<const Chance> belief) const {
  thread_local SparseBelief rounded;
  ToBelief(belief, rounded);
  const AlphaSet& alphas = plans->At(situation.step, situation.part).alphas;
  return Expect(belief, alphas[alphas.Best(rounded).column].values.get());
}

double Guidance::Priority(const BeliefGraph& graph, int id) const {
  const double whole = flows[id] * (ceilings[id] - graph.values()[id]);
  const int choice = graph.BestChoice(id);
  const Branch* const branch = graph.node(id)->branches[choice].get();
  if (branch == nullptr && graph.IsCorner(id)) {
    const double lost = flows[id] * (ceilings[id] - graph.CostIfSeen(id, choice, ceilings));
    return std::min(whole, std::max(lost, 0.0) + Distrust(graph) * whole) * 0.3;
  }
  if (branch == nullptr) return whole * 0.3;
  if (branch->edges.empty()) return branch->cost.terms.empty() ? 0 : whole * 0.3;
  double most = 0;
  for (const Edge& edge : branch->edges)
    most = std::max<double>(most, edge.chance * edge.shortfall);
  double sum = 0;
  for (const Edge& edge : branch->edges) sum += edge.chance * edge.shortfall;
  return std::min(whole, flows[id] * graph.model().points.discount * std::max(most, 0.3 * sum));
}

Refinement Refiner::Refine(const BeliefGraph& graph, const Guidance& guidance, int id,
                           Budget& budget) {
  graph_ = &graph;
  guidance_ = &guidance;
  node_ = graph.node(id);
  stake_ = guidance.flows[id] * graph.model().points.discount;
  children_of_ = -1;
  if (slot_of_.size() < graph.size()) slot_of_.resize(2 * graph.size(), -1);
  const std::span<const double> known = graph.costs(id);
  result_ = {.costs = {known.begin(), known.end()}, .work = -search_.work()};
  std::vector<double>& costs = result_.costs;
  graph.Reckon(id, costs);

  std::vector<bool> refined(costs.size());
  for (;;) {
    result_.choice = static_cast<int>(std::ranges::min_element(costs) - costs.begin());
    if (costs[result_.choice] >= guidance.ceilings[id]) break;
    if (refined[result_.choice]) {
      Propose(*node_->branches[result_.choice]);
      break;
    }
    if (!RefineBranch(result_.choice, budget)) break;
    refined[result_.choice] = true;
    costs[result_.choice] =
        std::max(costs[result_.choice], graph.Evaluate(node_->branches[result_.choice]->cost));
  }
  result_.work += search_.work();
  return std::move(result_);
}

// False if the budget ran out.
bool Refiner::RefineBranch(int choice, Budget& budget) {
  FindChildren(choice);
  std::unique_ptr<Branch>& branch = node_->branches[choice];
  const bool is_new = !branch || branch->edges.empty();
  std::vector<Edge> new_edges(is_new ? children_.size() : 0);
  std::vector<Edge>& edges = is_new ? new_edges : branch->edges;
  const double threshold = SearchThreshold(*guidance_);
  bool changed = is_new;
  for (std::size_t i = 0; i < children_.size(); ++i) {
    const Child& child = children_[i];
    Edge& edge = edges[i];
    const double stake = stake_ * child.chance;
    const double staleness =
        Staleness(edge, graph_->table(child.situation).added, threshold / stake);
    const double at_stake = stake * edge.shortfall;
    if (!is_new && at_stake * staleness <= threshold && at_stake <= guidance_->threshold) continue;
    if (budget.Spent() && is_new) return false;
    if (budget.Spent()) break;
    Search(child, edge);
    changed = true;
  }
  if (!branch) branch = std::make_unique<Branch>();
  if (is_new) branch->edges = std::move(new_edges);
  if (changed) SumEdges(choice, *branch);
  return !budget.Spent();
}

void Refiner::Propose(Branch& branch) {
  for (int i = 0; i < branch.edges.size(); ++i) {
    Edge& edge = branch.edges[i];
    if (stake_ * edge.chance * edge.shortfall <= guidance_->threshold) continue;
    FindChildren(result_.choice);
    const Child& child = children_[i];

    Child trimmed = child;
    BeliefGraph::Trim(trimmed.belief);
    AddBelief(trimmed, 1);
    if (trimmed.belief.size() < child.belief.size()) {
      std::erase_if(edge.terms, [&](const Entry& term) {
        return !std::ranges::includes(trimmed.belief, graph_->node(term.index)->belief, {},
                                      &Chance::index, &Chance::index);
      });
    }
    if (edge.form == Edge::Form::kMixture) AddMixture(edge, 1);
    Blend origin;
    Finish(origin, 0);
    result_.proposals.push_back(
        {i, child.chance, child.situation, child.belief, std::move(origin.terms),
         guidance_->CeilingAt(child.situation, child.belief), edge.shortfall});
    edge = {.chance = edge.chance};
  }
  if (!result_.proposals.empty()) SumEdges(result_.choice, branch);
}

void Refiner::FindChildren(int choice) {
  if (std::exchange(children_of_, choice) == choice) return;
  const PointModel& model = graph_->model().points;
  const auto [action, inspection] = graph_->model().choices[choice];
  const int step = model.horizon ? node_->situation.step + 1 : 0;
  std::size_t count = 0;
  for (const PointMove& move : model.parts[node_->situation.part].actions[action].moves) {
    if (step == model.horizon) break;
    const PointPart& part = model.parts[move.part];
    const ChanceRows& rows = ListedTransition::RowsOf(move);
    predicted_.assign(part.states, 0);
    for (const Chance& from : node_->belief) {
      for (const Chance& to : rows[from.index]) predicted_[to.index] += from.weight * to.weight;
      result_.work += kScalarWork * static_cast<double>(rows[from.index].size());
    }
    const Sensor& sensor = part.sensors[inspection];
    const std::vector<int>& class_of = part.views[sensor.view].class_of;
    if (child_pool_.size() < count + sensor.outcomes())
      child_pool_.resize(count + sensor.outcomes());
    const std::span<Child> by_outcome = std::span(child_pool_).subspan(count, sensor.outcomes());
    for (Child& child : by_outcome) child.belief.clear();
    for (int state = 0; state < part.states; ++state) {
      if (predicted_[state] == 0) continue;
      for (const Chance& outcome : sensor.by_class[class_of[state]]) {
        const double chance = predicted_[state] * outcome.weight;
        if (std::isnormal(chance)) by_outcome[outcome.index].belief.push_back({state, chance});
      }
    }
    for (Child& child : by_outcome) {
      if (child.belief.empty()) continue;
      child.situation = {step, move.part};
      child.chance = 0;
      for (const Chance& state : child.belief) child.chance += state.weight;
      const double scale = 1 / child.chance;
      for (Chance& state : child.belief) state.weight *= scale;
      result_.work += 4 * kScalarWork * static_cast<double>(child.belief.size());
      std::swap(child, child_pool_[count++]);
    }
    result_.work += kScalarWork * (32.0 + part.states);
  }
  children_ = std::span(child_pool_).first(count);
}

void Refiner::Search(const Child& child, Edge& edge) {
  edge.chance = static_cast<float>(child.chance);
  if (const int id = graph_->Find(child.situation, child.belief); id >= 0)
    return graph_->Link(child.situation, child.belief, id, edge);
  const double ceiling = guidance_->CeilingAt(child.situation, child.belief);
  const double* const corners = &graph_->values()[graph_->corners().CornerOf(child.situation, 0)];
  const double tolerance = SearchThreshold(*guidance_) / (stake_ * child.chance);
  edge.tolerance = static_cast<float>(std::min(tolerance, kLargestCost));
  edge.nodes_seen = graph_->table(child.situation).added;
  search_.Improve(*graph_, child.situation, child.belief, ceiling - Expect(child.belief, corners),
                  tolerance, edge);
  Assess(child, ceiling, edge);
  ++result_.searches;
}

// Chooses between the mixture and the floor. What a node would add is what the same mixture loses
// on the best plans' costs, which are near the optimum. A share of the whole gap is added, in case
// those plans are poor here.
void Refiner::Assess(const Child& child, double ceiling, Edge& edge) {
  const int first = graph_->corners().CornerOf(child.situation, 0);
  const auto mix = [&](const std::vector<double>& values) {
    double sum = Expect(child.belief, &values[first]);
    for (const Entry& term : edge.terms) {
      const double gain =
          values[term.index] - Expect(graph_->node(term.index)->belief, &values[first]);
      sum += edge.scale * term.weight * gain;
    }
    return sum;
  };
  floors_.assign(result_.costs.size(), 0);
  graph_->corners().AddTo(child.situation, child.belief, 1, floors_);
  const double floor = std::ranges::min(floors_);
  const double mixed = mix(graph_->values());
  // A constant cannot follow the nodes upwards, so it must be clearly better.
  const bool on_floor =
      floor > mixed + 10 * graph_->model().points.effective_horizon() * (ceiling - mixed);
  edge.form = on_floor ? Edge::Form::kFloor : Edge::Form::kMixture;
  edge.constant = on_floor ? floor : 0;
  const double gap = ceiling - (on_floor ? floor : mixed);
  const double lost =
      on_floor ? gap : std::clamp(ceiling - mix(guidance_->ceilings), 0.0, std::max(gap, 0.0));

  edge.shortfall = static_cast<float>(std::max(0.0, lost + Distrust(*graph_) * (gap - lost)));
  const int plans = guidance_->plans->At(child.situation.step, child.situation.part).alphas.size();
  result_.work += 200 * kScalarWork +
                  static_cast<double>(child.belief.size()) *
                      (plans + 2.0 * floors_.size() + kScalarWork * (10.0 + 2 * edge.terms.size()));
}

void Refiner::SumEdges(int choice, Branch& branch) {
  const PointModel& model = graph_->model().points;
  const PointPart& part = model.parts[node_->situation.part];
  const auto [action, inspection] = graph_->model().choices[choice];
  branch.cost.constant = part.actions[action].costs.Expect(node_->belief) +
                         part.sensors[inspection].costs.Expect(node_->belief);
  for (std::size_t i = 0; i < children_.size(); ++i) {
    const Edge& edge = branch.edges[i];
    const double weight = model.discount * children_[i].chance;
    branch.cost.constant += weight * edge.constant;
    if (edge.form == Edge::Form::kMixture) {
      AddBelief(children_[i], weight);
      AddMixture(edge, weight);
    } else if (edge.form == Edge::Form::kNode) {
      linked_.push_back({edge.terms[0].index, weight * edge.scale});
    }
  }
  Finish(branch.cost, kLeastWeight);
}

void Refiner::Accumulate(int id, double weight) {
  int& slot = slot_of_[id];
  if (slot < 0) {
    slot = static_cast<int>(sums_.size());
    sums_.push_back({id, 0});
  }
  sums_[slot].weight += weight;
}

// Lays the belief onto the corners.
void Refiner::AddBelief(const Child& child, double weight) {
  const int first = graph_->corners().CornerOf(child.situation, 0);
  for (const Chance& state : child.belief) Accumulate(first + state.index, weight * state.weight);
}

// `Finish` takes the nodes' beliefs off the corners again, once for each node.
void Refiner::AddMixture(const Edge& edge, double weight) {
  for (const Entry& term : edge.terms) Accumulate(term.index, weight * edge.scale * term.weight);
}

void Refiner::Finish(Blend& blend, double least_weight) {
  for (std::size_t slot = 0; slot < sums_.size(); ++slot) {
    const auto [id, weight] = sums_[slot];
    if (graph_->IsCorner(id)) continue;
    const Node& node = *graph_->node(id);
    const int first = graph_->corners().CornerOf(node.situation, 0);
    for (const Chance& state : node.belief) Accumulate(first + state.index, -weight * state.weight);
    result_.work += 2 * kScalarWork * static_cast<double>(node.belief.size());
  }
  for (const Chance& whole : linked_) Accumulate(whole.index, whole.weight);
  linked_.clear();
  for (const Chance& sum : sums_) slot_of_[sum.index] = -1;
  std::erase_if(sums_, [&](const Chance& sum) {
    if (sum.weight > least_weight) return false;
    blend.constant += sum.weight * graph_->values()[sum.index];
    return true;
  });
  blend.terms = std::vector(sums_.begin(), sums_.end());
  sums_.clear();
}

}  // namespace fettle
