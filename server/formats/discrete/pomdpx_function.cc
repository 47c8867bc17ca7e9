#include "server/formats/discrete/pomdpx_function.h"

#include <algorithm>
#include <utility>

namespace fettle::server {
namespace {

using Form = PomdpxEntry::Form;

void AddCells(const PomdpxEntry& entry, const Setting& setting, int columns,
              std::vector<Cell>& cells) {
  const int row = static_cast<int>(entry.listed.Encode(setting));
  if (entry.form == Form::kIdentity) {
    cells.push_back({row, entry.place, 1});
    return;
  }
  for (int i = entry.starts[row]; i < entry.starts[row + 1]; ++i) {
    Cell cell = entry.cells[i];
    if (entry.form != Form::kFill) cells.push_back(cell);
    for (; entry.form == Form::kFill && cell.column < columns; ++cell.column) {
      cells.push_back(cell);
    }
  }
}

}  // namespace

void PomdpxFunction::Add(const Digits& named, const Setting& setting, PomdpxEntry entry) {
  auto pattern = std::ranges::find(patterns_, named, &Pattern::named);
  if (pattern == patterns_.end()) pattern = patterns_.insert(pattern, {.named = named});
  auto& alike = pattern->entries[named.Encode(setting)];
  if (entry.form != Form::kColumn) alike.clear();
  alike.push_back(static_cast<int>(entries_.size()));
  entries_.push_back(std::move(entry));
}

template <typename Visit>
void PomdpxFunction::ForEachEntry(const Setting& setting, const Visit& visit) const {
  absl::InlinedVector<std::span<const int>, 8> lists;
  int base = 0;  // The last entry that sets the whole row, which is the first of its list.
  for (const Pattern& pattern : patterns_) {
    const auto found = pattern.entries.find(pattern.named.Encode(setting));
    if (found == pattern.entries.end()) continue;
    const int first = lists.emplace_back(found->second).front();
    if (entries_[first].form != Form::kColumn) base = std::max(base, first);
  }
  for (const std::span<const int> list : lists) {
    for (auto i = std::ranges::lower_bound(list, base); i != list.end(); ++i) visit(entries_[*i]);
  }
}

std::uint32_t PomdpxFunction::GetCells(const Setting& setting, std::vector<Cell>& cells) const {
  cells.clear();
  std::uint32_t last = place;
  ForEachEntry(setting, [&](const PomdpxEntry& entry) {
    AddCells(entry, setting, columns, cells);
    last = std::max(last, entry.place);
  });
  KeepLatest(cells);
  return last;
}

std::size_t PomdpxFunction::MostChances(const Setting& setting) const {
  std::size_t count = 0;
  ForEachEntry(setting, [&](const PomdpxEntry& entry) {
    const std::uint64_t row = entry.listed.Encode(setting);
    const std::size_t own =
        entry.form == Form::kIdentity ? 1 : entry.starts[row + 1] - entry.starts[row];
    count += entry.form == Form::kFill ? own * columns : own;
  });
  return std::min<std::size_t>(count, columns);
}

}  // namespace fettle::server
