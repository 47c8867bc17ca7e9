// A policy as a graph: a node for each plan, and an arrow for what may be seen next.
//
// Many beliefs share a plan. A node shows the one that is reached by the likeliest path, and its
// arrows are that belief's.

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include "core/discrete/filter.h"
#include "core/discrete/name_index.h"
#include "server/formats/discrete/writers.h"

namespace fettle::server {
namespace {

constexpr std::size_t kMostNodes = 50;
constexpr std::size_t kMostOutcomes = 12;  // Of each node.
constexpr std::size_t kMostLabelLines = 3;

// For the inside of a quoted string, where Graphviz also reads entities.
std::string Escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    if (c == '&') escaped += "amp;";
  }
  return escaped;
}

std::string Percent(double chance) { return fmt::format("{:.3g}%", 100 * chance); }

class Graph {
 public:
  explicit Graph(const DiscretePolicy& policy) : policy_(policy), model_(policy.model()) {}

  Written Run() && {
    Branch("start", 1, model_.start, std::nullopt, 0);
    while (!waiting_.empty()) {
      auto next = waiting_.extract(waiting_.begin());
      const Arrow& arrow = next.mapped();
      Link(arrow.from, NodeOf(arrow.belief, next.key()), arrow.label, arrow.chance);
    }
    return Write();
  }

 private:
  struct Arrow {
    std::string from;
    std::string label;
    double chance = 0;
    DiscreteBelief belief;
  };
  struct Edge {
    std::vector<std::string> labels;
    double chance = 0;
  };

  std::string LabelOf(const DiscreteNews& news, int state) const {
    std::vector<std::string> parts;
    if (news.inspection && model_.inspections[*news.inspection].result_count > 1) {
      parts.push_back(NameOrNumber(model_.inspections[*news.inspection].results, news.result));
    }
    if (model_.FailedIn(state)) parts.emplace_back("failed");
    for (const DiscreteVariable& variable : model_.variables) {
      if (variable.observed) parts.push_back(variable.values[variable.ValueIn(state)]);
    }
    return Escaped(fmt::to_string(fmt::join(parts, ", ")));
  }

  // Queues the beliefs that may follow. `path` is the chance of having come this way.
  void Branch(const std::string& from, double path, std::span<const Chance> predicted,
              std::optional<int> inspection, int step) {
    std::vector<DiscreteOutcome> outcomes = OutcomesOf(model_, predicted, inspection);
    std::ranges::stable_sort(outcomes, std::greater(), &DiscreteOutcome::chance);
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      const DiscreteOutcome& outcome = outcomes[i];
      if (i >= kMostOutcomes) {
        Link(from, "more", "", outcome.chance);
        continue;
      }
      const DiscreteNews news = {inspection, outcome.result, outcome.observed};
      DiscreteBelief belief = {Conditioned(model_, predicted, news), step};
      std::string label = LabelOf(news, belief.chances.front().index);
      waiting_.emplace(path * outcome.chance,
                       Arrow{from, std::move(label), outcome.chance, std::move(belief)});
    }
  }

  std::string NodeOf(const DiscreteBelief& belief, double path) {
    const auto [action, inspection] = policy_.Choose(belief);
    const Chance likeliest = std::ranges::max(belief.chances, {}, &Chance::weight);
    const auto key = std::tuple(belief.step, model_.ObservedIn(likeliest.index),
                                policy_.PlanAt(belief), action, inspection);
    if (const auto known = names_.find(key); known != names_.end()) return known->second;
    if (names_.size() == kMostNodes) return "more";

    const std::string name = names_[key] = fmt::format("n{}", names_.size());
    const std::string& look = model_.inspections[inspection].name;
    nodes_ += fmt::format("  {} [label=\"{}{}\\n{} {}\"];\n", name,
                          model_.horizon ? fmt::format("step {}: ", belief.step) : "",
                          Escaped(model_.actions[action].name + (look.empty() ? "" : ", " + look)),
                          Escaped(NameOrNumber(model_.state_names, likeliest.index)),
                          Percent(likeliest.weight));
    if (belief.step + 1 != model_.horizon) {
      Branch(name, path, Predict(model_, belief.chances, action), inspection,
             model_.horizon ? belief.step + 1 : 0);
    }
    return name;
  }

  void Link(const std::string& from, const std::string& to, const std::string& label,
            double chance) {
    Edge& edge = edges_[{from, to}];
    edge.chance += chance;
    if (!label.empty() && edge.labels.size() <= kMostLabelLines) {
      edge.labels.push_back(edge.labels.size() == kMostLabelLines ? "..." : label);
    }
    cut_ = cut_ || to == "more";
  }

  Written Write() {
    Written out = {.text =
                       "digraph policy {\n  node [shape=box, style=rounded];\n"
                       "  start [shape=point];\n" +
                       nodes_};
    if (cut_) {
      out.text += "  more [shape=plaintext, label=\"not shown\"];\n";
      out.warnings.push_back(fmt::format(
          "The graph is cut to the {} likeliest plans, and to {} results of each; other arrows end "
          "at 'not shown'.",
          kMostNodes, kMostOutcomes));
    }
    for (auto& [ends, edge] : edges_) {
      if (edge.chance < 1 - 1e-9) edge.labels.push_back(Percent(edge.chance));
      out.text += fmt::format("  {} -> {} [label=\"{}\"];\n", ends.first, ends.second,
                              fmt::join(edge.labels, "\\n"));
    }
    out.text += "}\n";
    return out;
  }

  const DiscretePolicy& policy_;
  const DiscreteModel& model_;
  std::multimap<double, Arrow, std::greater<>> waiting_;  // By the chance of the path.
  std::map<std::tuple<int, int, std::size_t, int, int>, std::string> names_;
  std::map<std::pair<std::string, std::string>, Edge> edges_;
  std::string nodes_;
  bool cut_ = false;
};

}  // namespace

Written WritePolicyGraph(const DiscretePolicy& policy) { return Graph(policy).Run(); }

}  // namespace fettle::server
