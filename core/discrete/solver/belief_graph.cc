#include "core/discrete/solver/belief_graph.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "core/pomdp/change.h"
#include "core/pomdp/work.h"

namespace fettle {
namespace {

// What the allocator adds to a block, roughly.
constexpr std::size_t kBlockOverhead = 16;

template <typename List>
std::size_t BytesOf(const List& list) {
  return list.empty() ? 0 : kBlockOverhead + list.capacity() * sizeof(list[0]);
}

}  // namespace

std::size_t Branch::edge_bytes() const {
  std::size_t total = BytesOf(edges);
  for (const Edge& edge : edges) total += BytesOf(edge.terms);
  return total;
}

std::size_t Node::bytes() const {
  std::size_t total = sizeof(*this) + BytesOf(belief) + BytesOf(origin) + BytesOf(branches);
  for (const std::unique_ptr<Branch>& branch : branches) {
    if (branch) total += sizeof(Branch) + BytesOf(branch->cost.terms) + branch->edge_bytes();
  }
  return total;
}

BeliefGraph::BeliefGraph(const PartedModel& model, CertainCosts corners)
    : model_(model),
      index_(model.points),
      corners_(std::move(corners)),
      nodes_(corners_.corners()) {
  for (int id = 0; id < corners_.corners(); ++id) values_.push_back(std::ranges::min(corners_[id]));
  for (int stage = 0; stage < index_.size(); ++stage)
    tables_.emplace_back(model.points.parts[index_.SituationOf(stage).part].states);
}

std::size_t BeliefGraph::InitialBytes(const PartedModel& model) {
  constexpr std::size_t kPerCorner = 64;
  return CertainCosts::Bytes(model) +
         kPerCorner * model.states() * model.points.horizon.value_or(1);
}

std::size_t BeliefGraph::bytes() const {
  const std::size_t for_level = model_.IsFarSighted() ? corners_.bytes() : 0;
  return InitialBytes(model_) + for_level + 2 * BytesOf(costs_) + 128 * by_key_.size() +
         node_bytes() + 2 * largest_table_bytes_;
}

Situation BeliefGraph::SituationOf(int id) const {
  if (nodes_[id]) return nodes_[id]->situation;
  const auto after = std::ranges::upper_bound(model_.first_of_part, id % model_.states());
  return {id / model_.states(), static_cast<int>(after - model_.first_of_part.begin()) - 1};
}

void BeliefGraph::Open(int id) {
  if (nodes_[id]) return;
  const Situation situation = SituationOf(id);
  Install(id, {situation, {{id - corners_.CornerOf(situation, 0), 1}}});
  Rank(id);
}

void BeliefGraph::Install(int id, Node node) {
  node.branches.resize(model_.choices.size());
  node.last_reached = clock_;
  nodes_[id] = std::make_unique<Node>(std::move(node));
  opened_.push_back(id);
  Recount(id);
}

void BeliefGraph::Recount(int id) {
  Node& node = *nodes_[id];
  node_bytes_ -= std::exchange(node.counted_bytes, node.bytes());
  node_bytes_ += node.counted_bytes;
}

void BeliefGraph::SortByStep() {
  if (model_.points.horizon)
    std::ranges::stable_sort(opened_, {}, [&](int id) { return nodes_[id]->situation.step; });
}

void BeliefGraph::Rank(int id) {
  const std::span<const double> own = costs(id);
  double least = own[0];
  double second = kBarred;
  int best = 0;
  for (int choice = 1; choice < own.size(); ++choice) {
    if (own[choice] >= second) continue;
    second = std::max(least, own[choice]);
    if (own[choice] < least) least = own[best = choice];
  }
  values_[id] = least;
  nodes_[id]->best = best;
  nodes_[id]->runner_up = second;
}

double BeliefGraph::CostIfSeen(int id, int choice, const std::vector<double>& values) const {
  double ahead = 0;
  const double step = StepFromCorner(id, choice, [&](int first, std::span<const Chance> row) {
    ahead += Expect(row, &values[first]);
  });
  return step + model_.points.discount * ahead;
}

void BeliefGraph::Raise(int id, std::span<const double> costs) {
  const std::span<double> own = this->costs(id);
  for (std::size_t choice = 0; choice < own.size(); ++choice)
    own[choice] = std::max(own[choice], costs[choice]);
  Rank(id);
}

// The cost of each choice is concave too, so a node inherits bounds for the choices that it has
// never looked into. That spares it the branches of those that are plainly bad.
double BeliefGraph::Reckon(int id, std::span<double> costs) const {
  const Node& node = *nodes_[id];
  if (!node.origin.empty()) {
    thread_local std::vector<double> inherited;
    inherited.assign(costs.size(), 0);
    // Corners and other nodes keep their costs apart.
    const auto others = std::ranges::partition_point(
        node.origin, [&](const Chance& older) { return IsCorner(older.index); });
    AddRows(corners_[0].data(), {node.origin.begin(), others}, 0, 1, inherited);
    AddRows(costs_.data(), {others, node.origin.end()}, corners_.corners(), 1, inherited);
    for (std::size_t c = 0; c < costs.size(); ++c) costs[c] = std::max(costs[c], inherited[c]);
  }
  std::size_t terms = 32 + costs.size() + node.origin.size() * (1 + costs.size() / 8);
  for (std::size_t c = 0; c < node.branches.size(); ++c) {
    if (node.branches[c]) {
      costs[c] = std::max(costs[c], Evaluate(node.branches[c]->cost));
      terms += 16 + node.branches[c]->cost.terms.size();
    } else if (IsCorner(id)) {
      costs[c] = std::max(costs[c], CostIfSeen(id, c, values_));
      terms += 16;
    }
  }
  return kScalarWork * static_cast<double>(terms);
}

double BeliefGraph::Update(int id) {
  const Node& node = *nodes_[id];
  const std::span<double> own = costs(id);
  std::size_t terms = 16;
  for (int choice = -1; std::exchange(choice, node.best) != node.best;) {
    double cost = 0;
    if (node.branches[choice]) {
      cost = Evaluate(node.branches[choice]->cost);
      terms += 8 + node.branches[choice]->cost.terms.size();
    } else if (IsCorner(id)) {
      cost = CostIfSeen(id, choice, values_);
      terms += 24;
    } else {
      for (const Chance& older : node.origin) cost += older.weight * costs(older.index)[choice];
      terms += 8 + 2 * node.origin.size();
    }
    if (cost <= own[choice]) break;
    values_[id] = own[choice] = cost;
    if (cost <= node.runner_up) break;
    Rank(id);
    terms += own.size() / 2;
  }
  return kScalarWork * static_cast<double>(terms);
}

// Relative value iteration, which settles as soon as the graph forgets its start. Its values are
// guesses, but any guess less the most by which one step can lower it, for ever, is a bound.
double BeliefGraph::RaiseLevel(double most_work, double tolerance, Budget& budget) {
  constexpr double kDamping = 0.8;  // Or a periodic policy would never settle.
  const double steps = model_.points.effective_horizon();
  CertainCosts known_corners = corners_;
  std::vector<double> known_costs = costs_;
  const std::vector<double> known_values = values_;
  double work = 0;
  Change change;
  for (bool last = false; !budget.Spent();) {
    change = {};
    for (std::size_t count = 0; const int id : opened_) {
      if (++count % 256 == 0 && budget.Spent()) break;
      std::ranges::fill(costs(id), -kBarred);
      work += Reckon(id, costs(id));
      change.Add(values_[id], std::ranges::min(costs(id)));
    }
    if (last) break;
    last = steps * (change.greatest - change.least) <= tolerance || work >= most_work;
    for (const int id : opened_)
      values_[id] +=
          last ? steps * change.least : kDamping * (std::ranges::min(costs(id)) - values_[id]);
  }
  std::swap(known_corners, corners_);
  std::swap(known_costs, costs_);
  values_ = known_values;
  if (budget.Spent()) return work;
  // Twice the steps, since the weights of a branch sum to the discount only but for rounding.
  const double excess = -2 * steps * std::min(change.least - change.Rounding(model_.points), 0.0);
  const std::size_t choices = model_.choices.size();
  for (const int id : opened_) {
    const std::span<double> guessed =
        IsCorner(id) ? known_corners[id]
                     : std::span(known_costs).subspan((id - corners_.corners()) * choices, choices);
    for (double& cost : guessed) cost -= excess;
    Raise(id, guessed);
  }
  return work;
}

// The same belief, reached by different sums, nearly always keeps its key.
std::size_t BeliefGraph::Key(int stage, std::span<const Chance> belief) const {
  constexpr int kDroppedBits = 14;
  std::uint64_t key = stage;
  for (const Chance& state : belief) {
    if (state.weight < model_.negligible) continue;
    const std::uint64_t digits =
        (std::bit_cast<std::uint64_t>(state.weight) + (1 << (kDroppedBits - 1))) >> kDroppedBits;
    key =
        (std::rotl(key, 23) ^ digits ^ (std::uint64_t{1} * state.index << 44)) * 0x9e3779b97f4a7c15;
  }
  return key;
}

int BeliefGraph::Find(const Situation& situation, std::span<const Chance> belief) const {
  const auto counts = [&](const Chance& state) { return state.weight >= model_.negligible; };
  if (std::ranges::count_if(belief, counts) == 1)
    return corners_.CornerOf(situation, std::ranges::find_if(belief, counts)->index);
  const int stage = index_(situation.step, situation.part);
  const auto found = by_key_.find(Key(stage, belief));
  if (found == by_key_.end()) return -1;
  const Situation& other = nodes_[found->second]->situation;
  return index_(other.step, other.part) == stage ? found->second : -1;
}

std::vector<Chance> BeliefGraph::Trimmed(std::vector<Chance> belief) const {
  std::erase_if(belief, [&](const Chance& state) { return state.weight < model_.negligible; });
  double total = 0;
  for (const Chance& state : belief) total += state.weight;
  for (Chance& state : belief) state.weight /= total;
  return belief;
}

int BeliefGraph::Add(const Situation& situation, std::vector<Chance> belief,
                     std::vector<Chance> origin) {
  if (free_ids_.empty()) {
    free_ids_.push_back(size());
    nodes_.emplace_back();
    values_.emplace_back();
    costs_.resize(costs_.size() + model_.choices.size());
  }
  const int id = free_ids_.back();
  free_ids_.pop_back();
  const int stage = index_(situation.step, situation.part);
  by_key_[Key(stage, belief)] = id;
  table_bytes_ -= tables_[stage].bytes();
  NodeTable& table = tables_[stage].Add(id, belief);
  table_bytes_ += tables_[stage].bytes();
  largest_table_bytes_ = std::max(largest_table_bytes_, table.beliefs.bytes());

  std::ranges::partition(origin, [&](const Chance& older) { return IsCorner(older.index); });
  Install(id,
          {situation, std::move(belief), std::move(origin), {}, &table, table.beliefs.size() - 1});
  std::ranges::fill(costs(id), -kBarred);
  Reckon(id, costs(id));
  Rank(id);
  UpdateGain(id);
  return id;
}

// As much of the node's belief as fits is taken out, and the corners answer for what is left.
void BeliefGraph::Link(const Situation& situation, std::span<const Chance> belief, int id,
                       Edge& edge) const {
  const int first = corners_.CornerOf(situation, 0);
  const Chance sure = {id - first, 1};
  const std::span<const Chance> own = IsCorner(id) ? std::span(&sure, 1) : nodes_[id]->belief;
  double scale = 2;
  auto state = belief.begin();
  for (const Chance& needed : own) {
    while (state != belief.end() && state->index < needed.index) ++state;
    const bool present = state != belief.end() && state->index == needed.index;
    scale = std::min(scale, present ? state->weight / needed.weight : 0);
  }
  edge.linked = true;
  edge.proposed = false;
  edge.shortfall = 0;
  edge.scale = scale;
  edge.remainder = Expect(belief, &values_[first]) - scale * Expect(own, &values_[first]);
  edge.terms = std::vector<Entry>{{id, 1}};
}

void BeliefGraph::KeepOnly(const std::vector<bool>& needed) {
  for (NodeTables& tables : tables_) {
    tables.KeepOnly(needed);
    for (const auto& [window, table] : tables.all()) {
      for (int column = 0; column < table.nodes.size(); ++column)
        nodes_[table.nodes[column]]->column = column;
    }
  }
  absl::erase_if(by_key_, [&](const auto& entry) { return !needed[entry.second]; });
  std::erase_if(opened_, [&](int id) {
    Recount(id);
    if (needed[id]) return false;
    node_bytes_ -= std::exchange(nodes_[id], nullptr)->counted_bytes;
    free_ids_.push_back(id);
    return true;
  });
}

void BeliefGraph::UpdateGain(int id) {
  const Node& node = *nodes_[id];
  if (node.table == nullptr) return;
  const double of_corners = Expect(node.belief, &values_[corners_.CornerOf(node.situation, 0)]);
  node.table->gains[node.column] = static_cast<float>(values_[id] - of_corners);
}

}  // namespace fettle
