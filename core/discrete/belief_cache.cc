#include "core/discrete/belief_cache.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "core/discrete/filter.h"

namespace fettle {
namespace {

constexpr std::size_t kBytesPerEdge = 64;

// Keeps 36 bits, so that two ways to one belief meet although their rounding differs.
double Rounded(double chance) {
  constexpr std::uint64_t kDropped = 0xffff;
  return std::bit_cast<double>((std::bit_cast<std::uint64_t>(chance) + kDropped / 2) & ~kDropped);
}

std::size_t HashOf(const DiscreteBelief& belief, int node) {
  std::uint64_t hash = node;
  for (const Chance& chance : belief.chances) {
    hash = (std::rotl(hash, 23) + chance.index + std::bit_cast<std::uint64_t>(chance.weight)) *
           0x9e3779b97f4a7c15;
  }
  return hash;
}

}  // namespace

const BeliefCache::Node& BeliefCache::Start(Random& random) {
  return Follow(
      {nullptr, model_.observed.empty() ? 0 : model_.observed[DrawIndex(model_.start, random)], 0});
}

const BeliefCache::Node& BeliefCache::Next(const Node& from, Random& random) {
  const int state = DrawIndex(from.predicted, random);
  const int result = DrawIndex(model_.inspections[from.choice.inspection].shows[state], random);
  return Follow({&from, model_.ObservedIn(state), result});
}

const BeliefCache::Node& BeliefCache::Follow(const Edge& edge) {
  if (const auto known = edges_.find(edge); known != edges_.end()) return *known->second;
  const auto [from, observed, result] = edge;
  DiscreteBelief belief;
  int place = 0;
  if (from == nullptr) {
    belief.chances = Conditioned(model_, model_.start, {.observed = observed});
  } else {
    belief.chances = Believe(model_, from->predicted, from->choice.action,
                             {from->choice.inspection, result, observed});
    place = schedule_.Next(schedule_.NodeOf(from->belief.step, from->belief.counters),
                           from->choice.action, from->choice.inspection);
    const Standing standing = schedule_.StandingOf(place);
    belief.step = standing.step;
    belief.counters = standing.counters;
  }
  for (Chance& chance : belief.chances) chance.weight = Rounded(chance.weight);
  std::erase_if(belief.chances, [](const Chance& chance) { return chance.weight == 0; });

  const std::size_t hash = HashOf(belief, place);
  if (bytes_ > memory_bytes_) {
    bytes_ = 0;
    nodes_.clear();
    by_hash_.clear();
    edges_.clear();
    return Add(std::move(belief), hash);
  }
  const auto found = by_hash_.find(hash);
  const bool met = found != by_hash_.end() && found->second->belief.step == belief.step &&
                   found->second->belief.counters == belief.counters &&
                   found->second->belief.chances == belief.chances;
  const Node& node = met ? *found->second : Add(std::move(belief), hash);
  edges_[edge] = &node;
  bytes_ += kBytesPerEdge;
  return node;
}

const BeliefCache::Node& BeliefCache::Add(DiscreteBelief belief, std::size_t hash) {
  Node& node = nodes_.emplace_back(Node{.belief = std::move(belief)});
  const std::vector<Chance>& chances = node.belief.chances;
  node.choice = policy_.Choose(node.belief);
  for (const Chance& chance : chances) {
    node.cost +=
        chance.weight * model_.CostOf(node.choice.action, node.choice.inspection, chance.index);
  }
  node.predicted = Predict(model_, chances, node.choice.action);
  node.predicted.shrink_to_fit();
  node.absorbing = schedule_.size() == 1 && chances.size() == 1 && node.predicted == chances;
  bytes_ +=
      sizeof(Node) + kBytesPerEdge + (chances.capacity() + node.predicted.size()) * sizeof(Chance);
  by_hash_[hash] = &node;
  return node;
}

}  // namespace fettle
