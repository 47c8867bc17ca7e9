#include "server/formats/discrete/table_rows.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <string_view>
#include <utility>

#include "core/base/huge_pages.h"
#include "core/discrete/chances.h"

namespace fettle::server {
namespace {

template <typename Number>
std::size_t HashOf(const google::protobuf::RepeatedField<Number>& numbers) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)});
}

bool Same(const TableRows& a, const TableRows& b) {
  return std::ranges::equal(a.sizes(), b.sizes()) && std::ranges::equal(a.columns(), b.columns()) &&
         std::ranges::equal(a.chances(), b.chances());
}

}  // namespace

void KeepLatest(std::vector<Cell>& cells) {
  if (std::ranges::adjacent_find(cells, std::greater_equal(), &Cell::column) == cells.end()) return;
  std::ranges::sort(cells, [](const Cell& a, const Cell& b) {
    return a.column != b.column ? a.column < b.column : a.order > b.order;
  });
  cells.erase(std::ranges::unique(cells, {}, &Cell::column).begin(), cells.end());
}

absl::Status ToRow(std::span<const Cell> cells, std::vector<Chance>& row) {
  row.clear();
  double rounding = 0;
  for (const Cell& cell : cells) {
    if (cell.chance <= 0) continue;
    row.push_back({cell.column, cell.chance});
    rounding += cell.rounding;
  }
  return NormaliseRow(row, rounding);
}

void Reserve(int rows, double chances, TableRows& table) {
  ReserveLarge(*table.mutable_sizes(), rows);
  ReserveLarge(*table.mutable_columns(), static_cast<std::size_t>(chances));
  ReserveLarge(*table.mutable_chances(), static_cast<std::size_t>(chances));
}

void Append(std::span<const Chance> row, TableRows& table) {
  table.add_sizes(static_cast<int>(row.size()));
  for (const Chance& chance : row) {
    table.add_columns(chance.index);
    table.add_chances(chance.weight);
  }
}

RowFinder::RowFinder(const TableRows& table) : table_(table), starts_(table.sizes_size() + 1) {
  std::partial_sum(table.sizes().begin(), table.sizes().end(), starts_.begin() + 1);
}

int ShowsPool::Add(TableRows rows) {
  const std::size_t hash = HashOf(rows.columns()) ^ HashOf(rows.chances());
  for (auto [known, end] = by_hash_.equal_range(hash); known != end; ++known) {
    if (Same(table_.shows(known->second), rows)) return known->second;
  }
  *table_.add_shows() = std::move(rows);
  return by_hash_.emplace(hash, table_.shows_size() - 1)->second;
}

}  // namespace fettle::server
