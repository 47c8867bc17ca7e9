#include "core/discrete/solver/belief_graph.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

namespace fettle {
namespace {

constexpr double kNegligible = 1e-12;

// What the allocator adds to a block, roughly.
constexpr std::size_t kBlockOverhead = 16;

template <typename List>
std::size_t BytesOf(const List& list) {
  return list.empty() ? 0 : kBlockOverhead + list.capacity() * sizeof(list[0]);
}

}  // namespace

std::size_t Node::bytes() const {
  std::size_t total = sizeof(*this) + BytesOf(belief) + BytesOf(origin) + BytesOf(branches);
  for (const std::unique_ptr<Branch>& branch : branches) {
    if (!branch) continue;
    total += sizeof(Branch) + BytesOf(branch->cost.terms) + BytesOf(branch->edges);
    for (const Edge& edge : branch->edges) total += BytesOf(edge.terms);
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
  constexpr std::size_t kPerCorner = 128;
  return CertainCosts::Bytes(model) +
         kPerCorner * model.states() * model.points.horizon.value_or(1);
}

std::size_t BeliefGraph::bytes() const {
  return InitialBytes(model_) + 2 * BytesOf(costs_) + 128 * by_key_.size() + table_bytes_ +
         2 * largest_table_bytes_;
}

Situation BeliefGraph::SituationOf(int id) const {
  if (nodes_[id]) return nodes_[id]->situation;
  const auto after = std::ranges::upper_bound(model_.first_of_part, id % model_.states());
  return {id / model_.states(), static_cast<int>(after - model_.first_of_part.begin()) - 1};
}

Node& BeliefGraph::Open(int id) {
  if (!nodes_[id]) {
    const Situation situation = SituationOf(id);
    nodes_[id] =
        std::make_unique<Node>(Node{situation, {{id - corners_.CornerOf(situation, 0), 1}}});
  }
  nodes_[id]->branches.resize(model_.choices.size());
  return *nodes_[id];
}

std::span<double> BeliefGraph::costs(int id) {
  const std::size_t choices = model_.choices.size();
  return IsCorner(id) ? corners_[id]
                      : std::span(costs_).subspan((id - corners_.corners()) * choices, choices);
}

int BeliefGraph::BestChoice(int id) const {
  const std::span<const double> own = costs(id);
  return static_cast<int>(std::ranges::min_element(own) - own.begin());
}

double BeliefGraph::CostIfSeen(int id, int choice, const std::vector<double>& values) const {
  double ahead = 0;
  const double step =
      StepFromCorner(id, choice, [&](int next, double weight) { ahead += weight * values[next]; });
  return step + ahead;
}

void BeliefGraph::Raise(int id, std::span<const double> costs) {
  const std::span<double> own = this->costs(id);
  for (std::size_t choice = 0; choice < own.size(); ++choice)
    own[choice] = std::max(own[choice], costs[choice]);
  values_[id] = std::ranges::min(own);
}

// The cost of each choice is concave too, so a node inherits bounds for the choices that it has
// never looked into. That spares it the branches of those that are plainly bad.
void BeliefGraph::Reckon(int id, std::span<double> costs) const {
  const Node& node = *nodes_[id];
  if (!node.origin.empty()) {
    thread_local std::vector<double> inherited;
    inherited.assign(costs.size(), 0);
    for (const Chance& older : node.origin) {
      const Chance row = {0, older.weight};
      AddRows(this->costs(older.index).data(), {&row, 1}, 1, inherited);
    }
    for (std::size_t c = 0; c < costs.size(); ++c) costs[c] = std::max(costs[c], inherited[c]);
  }
  for (std::size_t c = 0; c < node.branches.size(); ++c) {
    if (node.branches[c]) {
      costs[c] = std::max(costs[c], Evaluate(node.branches[c]->cost));
    } else if (IsCorner(id)) {
      costs[c] = std::max(costs[c], CostIfSeen(id, c, values_));
    }
  }
}

std::size_t BeliefGraph::Update(int id) {
  const Node& node = *nodes_[id];
  const std::span<double> own = costs(id);
  std::size_t terms = 0;
  for (int choice = BestChoice(id);;) {
    double cost = 0;
    if (node.branches[choice]) {
      cost = Evaluate(node.branches[choice]->cost);
      terms += own.size() + node.branches[choice]->cost.terms.size();
    } else if (IsCorner(id)) {
      cost = CostIfSeen(id, choice, values_);
      terms += own.size() + 32;
    } else {
      for (const Chance& older : node.origin) cost += older.weight * costs(older.index)[choice];
      terms += own.size() + 2 * node.origin.size();
    }
    if (cost <= own[choice]) break;
    own[choice] = cost;
    if (std::exchange(choice, BestChoice(id)) == choice) break;
  }
  values_[id] = std::ranges::min(own);
  return terms;
}

// The same belief, reached by different sums, nearly always keeps its key.
std::size_t BeliefGraph::Key(int stage, std::span<const Chance> belief) {
  constexpr int kDroppedBits = 20;
  std::uint64_t key = stage;
  for (const Chance& state : belief) {
    if (state.weight < kNegligible) continue;
    const std::uint64_t digits =
        (std::bit_cast<std::uint64_t>(state.weight) + (1 << (kDroppedBits - 1))) >> kDroppedBits;
    key =
        (std::rotl(key, 23) ^ digits ^ (std::uint64_t{1} * state.index << 44)) * 0x9e3779b97f4a7c15;
  }
  return key;
}

int BeliefGraph::Find(const Situation& situation, std::span<const Chance> belief) const {
  const Chance& likeliest = *std::ranges::max_element(belief, {}, &Chance::weight);
  if (likeliest.weight > 1 - kNegligible) return corners_.CornerOf(situation, likeliest.index);
  const int stage = index_(situation.step, situation.part);
  const auto found = by_key_.find(Key(stage, belief));
  if (found == by_key_.end()) return -1;
  const Situation& other = nodes_[found->second]->situation;
  return index_(other.step, other.part) == stage ? found->second : -1;
}

void BeliefGraph::Trim(std::vector<Chance>& belief) {
  std::erase_if(belief, [](const Chance& state) { return state.weight < kNegligible; });
  double total = 0;
  for (const Chance& state : belief) total += state.weight;
  for (Chance& state : belief) state.weight /= total;
}

int BeliefGraph::Add(const Situation& situation, std::vector<Chance> belief,
                     std::vector<Chance> origin) {
  const int id = size();
  const int stage = index_(situation.step, situation.part);
  by_key_[Key(stage, belief)] = id;
  NodeTable& table = tables_[stage];
  table_bytes_ -= table.beliefs.bytes();
  const int column = table.beliefs.AddColumn();
  table_bytes_ += table.beliefs.bytes();
  largest_table_bytes_ = std::max(largest_table_bytes_, table.beliefs.bytes());
  for (const Chance& state : belief)
    table.beliefs.at(state.index, column) = static_cast<float>(state.weight);
  table.nodes.push_back(id);
  table.gains.resize(table.beliefs.capacity());
  ++table.added;

  nodes_.push_back(
      std::make_unique<Node>(Node{situation, std::move(belief), std::move(origin), {}, column}));
  Open(id);
  costs_.resize(costs_.size() + model_.choices.size(), -kBarred);
  Reckon(id, costs(id));
  values_.push_back(std::ranges::min(costs(id)));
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
  edge.form = Edge::Form::kNode;
  edge.shortfall = 0;
  edge.scale = scale;
  edge.constant = Expect(belief, &values_[first]) - scale * Expect(own, &values_[first]);
  edge.terms = std::vector<Entry>{{id, 1}};
}

void BeliefGraph::UpdateGain(int id) {
  const Node& node = *nodes_[id];
  if (node.column < 0) return;
  const double of_corners = Expect(node.belief, &values_[corners_.CornerOf(node.situation, 0)]);
  tables_[index_(node.situation.step, node.situation.part)].gains[node.column] =
      static_cast<float>(values_[id] - of_corners);
}

}  // namespace fettle
