// Gathers the transitions that a file lists, in any order, into a table.

#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "fettle/v1/interval_mdp.pb.h"

namespace fettle::server {

// A table that has been read, and not yet checked.
struct TableDraft {
  v1::IntervalTable table;
  std::vector<std::uint32_t> lines;  // Of the main file, by transition.
};

class TableBuilder {
 public:
  // A choice as the file numbers it, and the transitions that have been added to it.
  struct Choice {
    int state;
    int number;
    int action;
    int first;
    int count;
  };

  // `capacity` is the most transitions that the file can hold, whatever its header claims.
  explicit TableBuilder(std::size_t capacity);

  // Makes this the choice that transitions are added to. The first name that it is given counts.
  void Select(int state, int number, std::string_view action) {
    if (choices_.empty() || choices_.back().state != state || choices_.back().number != number) {
      choices_.push_back({state, number, kUnnamed, transition_count(), 0});
    }
    if (!action.empty() && choices_.back().action == kUnnamed) Name(action);
  }

  void Add(int successor, double lower, double upper, std::size_t line) {
    draft_.table.add_successors(successor);
    draft_.table.add_lower(lower);
    draft_.table.add_upper(upper);
    draft_.lines.push_back(static_cast<std::uint32_t>(line));
    ++choices_.back().count;
  }

  int transition_count() const { return draft_.table.successors_size(); }
  std::size_t LineOf(const Choice& choice) const { return draft_.lines[choice.first]; }

  // The choices so far, by state and number, each with all its transitions together.
  const std::vector<Choice>& Sorted();

  // A state that has no choice is given one that stays, as PRISM does with a deadlock.
  TableDraft Finish(int state_count) &&;

 private:
  static constexpr int kUnnamed = 0;

  void Name(std::string_view action);

  TableDraft draft_;
  std::vector<Choice> choices_;
  std::map<std::string, int, std::less<>> actions_ = {{"", kUnnamed}};
};

}  // namespace fettle::server
