#include "core/rules/schedule.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <utility>

namespace fettle {
namespace {

// The values of `due_in` while the action is on order. A dated asset may have the whole lead time
// before it.
int CountWaits(const Rules::Action& action) {
  return action.lead_time > 0 ? action.lead_time + 1 : 0;
}

double CountOrders(const Rules& rules) {
  double count = 1;
  for (const Rules::Action& action : rules.actions) count += CountWaits(action);
  return count;
}

double CountTimes(const Rules& rules, std::optional<int> horizon) {
  if (horizon) return *horizon + 1.0;
  std::int64_t period = 1;
  for (const Rules::Action& action : rules.actions) {
    if (period <= std::numeric_limits<int>::max()) period = std::lcm(period, action.only_every);
  }
  return static_cast<double>(period);
}

}  // namespace

Schedule::Schedule(Rules rules, std::optional<int> horizon)
    : rules_(std::move(rules)),
      clocks_(rules_.inspect_every.value_or(1)),
      modes_(clocks_ * static_cast<int>(CountOrders(rules_))),
      times_(static_cast<int>(CountTimes(rules_, horizon))) {}

double Schedule::CountNodes(const Rules& rules, std::optional<int> horizon) {
  return CountTimes(rules, horizon) * CountOrders(rules) * rules.inspect_every.value_or(1);
}

int Schedule::ModeOf(const Counters& counters) const {
  int order = 0;
  if (counters.ordered != kNoOrder) {
    order = 1 + counters.due_in;
    for (int action = 0; action < counters.ordered; ++action)
      order += CountWaits(rules_.actions[action]);
  }
  return order * clocks_ + std::min(counters.since_inspection, clocks_ - 1);
}

Standing Schedule::StandingOf(int node) const {
  Standing standing = {node / modes_, {.since_inspection = node % clocks_}};
  for (int order = node % modes_ / clocks_, action = 0; order > 0; ++action) {
    standing.counters.ordered = action;
    standing.counters.due_in = order - 1;
    order -= CountWaits(rules_.actions[action]);
  }
  return standing;
}

int Schedule::Next(int node, int action, int inspection) const {
  const Standing standing = StandingOf(node);
  return NodeOf(standing.step + 1, After(rules_, standing.counters, action, inspection));
}

std::vector<int> Schedule::Freer(int node) const {
  std::vector<int> nodes(node % clocks_);
  std::iota(nodes.rbegin(), nodes.rend(), node - node % clocks_);
  return nodes;
}

std::vector<int> Schedule::Tighter(int node, int action, int inspection) const {
  if (After(rules_, {}, action, inspection).since_inspection > 0) return {};
  std::vector<int> nodes(clocks_ - 1 - node % clocks_);
  std::iota(nodes.begin(), nodes.end(), node + 1);
  return nodes;
}

}  // namespace fettle
