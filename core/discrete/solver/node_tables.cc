#include "core/discrete/solver/node_tables.h"

#include <algorithm>

namespace fettle {
namespace {

constexpr int kLeastWidth = 64;
constexpr int kLeastSaving = 4;  // A narrower table must be this many times so.

}  // namespace

NodeTable& NodeTables::Add(int id, std::span<const Chance> belief) {
  // Windows of one width overlap by half, so that no belief is too badly placed for them.
  int width = kLeastWidth;
  const auto first_for = [&] { return belief.front().index / (width / 2) * (width / 2); };
  while (belief.back().index >= first_for() + width) width *= 2;
  const bool narrow = width <= states_ / kLeastSaving;
  const int first = narrow ? first_for() : 0;
  if (!narrow) width = states_;
  NodeTable& table =
      tables_.try_emplace({width, first}, NodeTable{first, ColumnTable(width)}).first->second;

  bytes_ -= table.beliefs.bytes();
  const int column = table.beliefs.AddColumn();
  bytes_ += table.beliefs.bytes();
  for (const Chance& state : belief)
    table.beliefs.at(state.index - first, column) = static_cast<float>(state.weight);
  table.nodes.push_back(id);
  table.gains.resize(table.beliefs.capacity());
  ++added_;
  return table;
}

void NodeTables::KeepOnly(const std::vector<bool>& needed) {
  for (auto& [window, table] : tables_) {
    std::vector<bool> kept;
    for (const int id : table.nodes) kept.push_back(needed[id]);
    const std::vector<int> origins = table.beliefs.KeepOnly(kept);
    Rearrange(origins, table.nodes);
    Rearrange(origins, table.gains);
    table.gains.resize(table.beliefs.capacity());
  }
}

}  // namespace fettle
