// The beliefs that episodes share: all of them until the first reading of a gauge, from the start
// and from each renewal. Each is worked out, and put to the policy, once.

#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "core/decision/process.h"

namespace fettle::decision {

// What tells one child of a belief from another.
struct News {
  Step step;
  int observed = 0;  // What is seen without an inspection, such as a failure.
  int result = 0;

  bool operator==(const News&) const = default;
};

// What it remembers changes no result. For one thread at a time.
template <typename Belief>
class BeliefTree {
 public:
  struct Node;
  using Place = std::shared_ptr<Node>;
  struct Node {
    Belief belief;
    std::optional<Step> choice;
    std::vector<std::pair<News, Place>> children;
    int depth = 0;
    bool kept = false;  // The tree holds it, and not only whoever stands at or above it.
  };

  explicit BeliefTree(std::size_t (*bytes_of)(const Belief&)) : bytes_of_(bytes_of) {}

  static Place Loose(Belief belief) { return std::make_shared<Node>(Node{std::move(belief)}); }

  // A belief with no parent, which `make` gives the first time. `key` and the counters name it.
  template <typename Make>
  Place Root(int key, const Counters& counters, const Make& make) {
    const RootKey name = {key, counters.since_inspection, counters.ordered, counters.due_in};
    if (const auto known = roots_.find(name); known != roots_.end()) return known->second;
    Place root = Loose(make());
    if (Keep(*root)) roots_.emplace(name, root);
    return root;
  }

  template <typename Make>
  Place Child(Node& parent, const News& news, const Make& make) {
    for (const auto& [known, child] : parent.children) {
      if (known == news) return child;
    }
    Place child = Loose(make());
    if (parent.depth < kMostDepth && parent.children.size() < kMostChildren &&
        (!parent.kept || Keep(*child))) {
      child->depth = parent.depth + 1;
      parent.children.emplace_back(news, child);
    }
    return child;
  }

 private:
  using RootKey = std::tuple<int, int, int, int>;

  static constexpr int kMostDepth = 1'000;  // A chain is freed by recursion.
  static constexpr std::size_t kMostChildren = 64;

  bool Keep(Node& node) {
    if (bytes_ < kAssetBytes) bytes_ += 2 * sizeof(Node) + bytes_of_(node.belief);
    return node.kept = bytes_ < kAssetBytes;
  }

  std::size_t (*bytes_of_)(const Belief&);
  std::map<RootKey, Place> roots_;
  std::size_t bytes_ = 0;
};

}  // namespace fettle::decision
