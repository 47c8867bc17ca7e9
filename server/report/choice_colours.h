// A colour and a name for each choice that a policy makes.

#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/report/blocks.h"

namespace fettle::report {

// "repair + ultrasonic". An inspection that sees nothing has an empty name here. An action that is
// called "3" becomes "action 3".
inline std::string ChoiceName(std::string_view action, std::string_view inspection) {
  const bool numbered = !action.empty() && action.find_first_not_of("0123456789") == action.npos;
  return (numbered ? "action " : "") + std::string(action) + (inspection.empty() ? "" : " + ") +
         std::string(inspection);
}

// A choice is any number that the caller likes. The commonest have colours of their own, in the
// order of their numbers, and doing nothing is grey.
class ChoiceColours {
 public:
  ChoiceColours(const std::map<int, double>& counts, std::optional<int> nothing,
                const std::function<std::string(int)>& name_of) {
    std::vector<int> choices;
    for (const auto& entry : counts) {
      if (entry.first != nothing) choices.push_back(entry.first);
    }
    std::ranges::sort(choices, std::greater(), [&](int choice) { return counts.at(choice); });
    has_others_ = choices.size() > kCategories.size();
    if (has_others_) choices.resize(kCategories.size());
    std::ranges::sort(choices);
    if (nothing && counts.contains(*nothing))
      entries_.push_back({*nothing, kGrey, name_of(*nothing)});
    for (int i = 0; i < std::ssize(choices); ++i) {
      entries_.push_back({choices[i], kCategories[i], name_of(choices[i])});
    }
  }

  Colour Of(int choice) const {
    const auto found = std::ranges::find(entries_, choice, &Entry::choice);
    return found == entries_.end() ? kInk : found->colour;
  }

  // For an area, under dots.
  Colour ShadeOf(int choice) const { return Of(choice).Paler(Of(choice) == kGrey ? 0.85 : 0.68); }

  void AddTo(const Key& key) const {
    for (const Entry& entry : entries_) key.Add(Mark::kDot, entry.colour, entry.name);
    if (has_others_) key.Add(Mark::kDot, kInk, "rarer choices");
  }

 private:
  struct Entry {
    int choice;
    Colour colour;
    std::string name;
  };

  std::vector<Entry> entries_;
  bool has_others_;
};

}  // namespace fettle::report
