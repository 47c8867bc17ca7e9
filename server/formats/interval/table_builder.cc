#include "server/formats/interval/table_builder.h"

#include <algorithm>
#include <utility>

#include "core/base/huge_pages.h"

namespace fettle::server {
namespace {

std::pair<int, int> KeyOf(const TableBuilder::Choice& choice) {
  return {choice.state, choice.number};
}

}  // namespace

TableBuilder::TableBuilder(std::size_t capacity) {
  ReserveLarge(*draft_.table.mutable_successors(), capacity);
  ReserveLarge(*draft_.table.mutable_lower(), capacity);
  ReserveLarge(*draft_.table.mutable_upper(), capacity);
  ReserveLarge(draft_.lines, capacity);
}

void TableBuilder::Name(std::string_view action) {
  auto found = actions_.find(action);
  if (found == actions_.end()) found = actions_.emplace(action, actions_.size()).first;
  choices_.back().action = found->second;
}

const std::vector<TableBuilder::Choice>& TableBuilder::Sorted() {
  if (std::ranges::is_sorted(choices_, {}, KeyOf)) return choices_;
  std::ranges::stable_sort(choices_, {}, KeyOf);
  TableBuilder sorted(transition_count());
  const v1::IntervalTable& table = draft_.table;
  for (const Choice& part : choices_) {
    sorted.Select(part.state, part.number, "");
    if (sorted.choices_.back().action == kUnnamed) sorted.choices_.back().action = part.action;
    for (int i = part.first; i < part.first + part.count; ++i) {
      sorted.Add(table.successors(i), table.lower(i), table.upper(i), draft_.lines[i]);
    }
  }
  draft_ = std::move(sorted.draft_);
  choices_ = std::move(sorted.choices_);
  return choices_;
}

TableDraft TableBuilder::Finish(int state_count) && {
  std::vector<char> listed(state_count);
  for (const Choice& choice : choices_) listed[choice.state] = true;
  for (int state = 0; state < state_count; ++state) {
    if (listed[state]) continue;
    Select(state, 0, "");
    Add(state, 1, 1, 1);
  }
  Sorted();

  v1::IntervalTable& table = draft_.table;
  table.mutable_choice_counts()->Resize(state_count, 0);
  table.mutable_successor_counts()->Reserve(static_cast<int>(choices_.size()));
  for (const Choice& choice : choices_) {
    ++(*table.mutable_choice_counts())[choice.state];
    table.add_successor_counts(choice.count);
  }
  if (actions_.size() > 1) {
    for (const Choice& choice : choices_) table.add_actions(choice.action);
    for (std::size_t i = 0; i < actions_.size(); ++i) table.add_action_names();
    for (const auto& [name, index] : actions_) table.set_action_names(index, name);
  }
  return std::move(draft_);
}

}  // namespace fettle::server
