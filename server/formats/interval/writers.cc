#include "server/formats/interval/writers.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"

namespace fettle::server {
namespace {

template <typename... Values>
void Append(std::string& text, fmt::format_string<Values...> form, Values&&... values) {
  fmt::format_to(std::back_inserter(text), form, std::forward<Values>(values)...);
}

// Calls `visit(state, choice, row, entry)` for every transition.
template <typename Visit>
void ForEachTransition(const RowTable& rows, const Visit& visit) {
  for (StateIndex state = 0; state < rows.state_count(); ++state) {
    for (const RowIndex row : rows.RowsOf(state)) {
      for (int entry = rows.first_entry[row]; entry < rows.first_entry[row + 1]; ++entry) {
        visit(state, row - rows.first_row[state], row, entry);
      }
    }
  }
}

double AmountAt(const std::vector<double>& amounts, int index) {
  return amounts.empty() ? 0 : amounts[index];
}

// A model without intervals is written as a plain one, which more tools read.
bool HasIntervals(const RowTable& rows) { return std::ranges::max(rows.slack) > 0; }

// The name with what the other tools would not take in one replaced.
std::string Identifier(std::string_view name) {
  std::string identifier = !name.empty() && absl::ascii_isdigit(name.front()) ? "_" : "";
  for (const char c : name) identifier += absl::ascii_isalnum(c) ? c : '_';
  return identifier;
}

// Each state's labels, as `format(position, name)` writes them. "init" marks the start, and is
// first.
template <typename Format>
std::vector<std::string> LabelsByState(const IntervalModel& model, const Format& format) {
  std::vector<std::string> labels(model.rows.state_count());
  labels[model.start] = format(0, "init");
  int position = 0;
  for (const auto& [name, states] : model.labels) {
    if (name == "init") continue;
    const std::string text = format(++position, name);
    for (const StateIndex state : states) labels[state] += text;
  }
  return labels;
}

void WritePrismLabels(const IntervalModel& model, std::string& text) {
  const std::vector<std::string> labels =
      LabelsByState(model, [&](int position, std::string_view name) {
        Append(text, "{}{}=\"{}\"", position == 0 ? "" : " ", position, Identifier(name));
        return fmt::format(" {}", position);
      });
  text += '\n';
  for (StateIndex state = 0; state < labels.size(); ++state) {
    if (!labels[state].empty()) Append(text, "{}:{}\n", state, labels[state]);
  }
}

// "STATE CHOICE", or "STATE" in a chain; and likewise for the counts in a header.
std::string Source(const IntervalModel& model, int state, int choice) {
  return model.chain ? fmt::to_string(state) : fmt::format("{} {}", state, choice);
}

void WritePrismRewards(const IntervalModel& model, const RewardStructure& rewards,
                       const std::string& stem, v1::ExportModelResponse& out) {
  const RowTable& rows = model.rows;
  const auto add_file = [&](const char* ending, const std::string& sizes,
                            const std::string& lines) {
    std::string& text = AddFile(stem + ending, out);
    if (!rewards.name.empty())
      Append(text, "# Reward structure \"{}\"\n", Identifier(rewards.name));
    if (!model.in_rewards) Append(text, "# {}\n", kCostsRemark);
    Append(text, "{} {}\n{}", sizes, std::ranges::count(lines, '\n'), lines);
  };
  std::string lines;
  for (StateIndex state = 0; state < rewards.states.size(); ++state) {
    if (rewards.states[state] != 0) Append(lines, "{} {}\n", state, rewards.states[state]);
  }
  add_file(".srew", fmt::to_string(rows.state_count()), std::exchange(lines, {}));
  ForEachTransition(rows, [&](StateIndex state, int choice, RowIndex row, int entry) {
    const double amount = AmountAt(rewards.choices, row) + AmountAt(rewards.transitions, entry);
    if (amount != 0)
      Append(lines, "{} {} {}\n", Source(model, state, choice), rows.successors[entry], amount);
  });
  add_file(".trew", Source(model, rows.state_count(), rows.row_count()), lines);
}

// " [1, 2]", with one amount from each reward structure; nothing if there are none.
std::string DrnRewards(const IntervalModel& model, std::vector<double> RewardStructure::* list,
                       int index) {
  std::string text;
  for (const RewardStructure& rewards : model.rewards) {
    Append(text, "{}{}", text.empty() ? " [" : ", ", AmountAt(rewards.*list, index));
  }
  return text.empty() ? text : text + ']';
}

}  // namespace

std::string& AddFile(const std::string& name, v1::ExportModelResponse& out) {
  v1::File& file = *out.mutable_files()->add_files();
  file.set_name(name);
  return *file.mutable_content();
}

absl::Status WritePrism(const IntervalModel& model, const std::string& stem,
                        v1::ExportModelResponse& out) {
  const RowTable& rows = model.rows;
  const bool intervals = HasIntervals(rows);
  std::string& text = AddFile(stem + ".tra", out);
  Append(text, "{} {}\n", Source(model, rows.state_count(), rows.row_count()), rows.entry_count());
  ForEachTransition(rows, [&](StateIndex state, int choice, RowIndex row, int entry) {
    Append(text, "{} {} ", Source(model, state, choice), rows.successors[entry]);
    if (intervals) {
      Append(text, "[{},{}]", rows.lower[entry], rows.upper[entry]);
    } else {
      Append(text, "{}", rows.lower[entry]);
    }
    if (!model.ActionName(row).empty()) Append(text, " {}", Identifier(model.ActionName(row)));
    text += '\n';
  });
  if (intervals && std::ranges::min(rows.lower) == 0) {
    out.add_warnings(
        "PRISM refuses to check a model that has a lower bound of 0, as this one does.");
  }

  std::string& states = AddFile(stem + ".sta", out) = "(s)\n";
  for (StateIndex state = 0; state < rows.state_count(); ++state)
    Append(states, "{0}:({0})\n", state);
  WritePrismLabels(model, AddFile(stem + ".lab", out));
  for (std::size_t i = 0; i < model.rewards.size(); ++i) {
    const std::string number = model.rewards.size() == 1 ? "" : fmt::to_string(i + 1);
    WritePrismRewards(model, model.rewards[i], stem + number, out);
  }
  return absl::OkStatus();
}

absl::Status WriteDrn(const IntervalModel& model, const std::string& stem,
                      v1::ExportModelResponse& out) {
  const RowTable& rows = model.rows;
  std::vector<std::string> names;
  for (const RewardStructure& rewards : model.rewards) {
    if (!rewards.transitions.empty()) {
      return absl::InvalidArgumentError(
          "a DRN file cannot hold rewards that depend on the successor; write .tra");
    }
    names.push_back(rewards.name.empty() ? fmt::format("reward{}", names.size() + 1)
                                         : Identifier(rewards.name));
  }
  const bool intervals = HasIntervals(rows);
  std::string& text = AddFile(stem + ".drn", out);
  if (!model.in_rewards && !names.empty()) Append(text, "// {}\n", kCostsRemark);
  Append(text,
         "@type: {}\n@value_type: {}\n@parameters\n\n@reward_models\n{}\n@nr_states\n{}\n"
         "@nr_choices\n{}\n@model\n",
         model.chain ? "DTMC" : "MDP", intervals ? "double-interval" : "double",
         fmt::join(names, " "), rows.state_count(), rows.row_count());
  const std::vector<std::string> labels = LabelsByState(
      model, [](int /*position*/, std::string_view name) { return " " + Identifier(name); });
  ForEachTransition(rows, [&](StateIndex state, int choice, RowIndex row, int entry) {
    if (entry == rows.first_entry[row]) {
      if (choice == 0) {
        Append(text, "state {}{}{}\n", state, DrnRewards(model, &RewardStructure::states, state),
               labels[state]);
      }
      const std::string_view name = model.ActionName(row);
      Append(text, "\taction {}{}\n", name.empty() ? "__NOLABEL__" : Identifier(name),
             DrnRewards(model, &RewardStructure::choices, row));
    }
    if (intervals) {
      Append(text, "\t\t{} : [{}, {}]\n", rows.successors[entry], rows.lower[entry],
             rows.upper[entry]);
    } else {
      Append(text, "\t\t{} : {}\n", rows.successors[entry], rows.lower[entry]);
    }
  });
  return absl::OkStatus();
}

absl::Status WriteBmdp(const IntervalModel& model, const std::string& stem,
                       v1::ExportModelResponse& out) {
  constexpr const char* kTerminalLabels[] = {"goal", "reach", "target"};
  const auto* label = std::ranges::find_if(
      kTerminalLabels, [&](const char* name) { return model.labels.contains(name); });
  if (label == std::end(kTerminalLabels)) {
    return absl::InvalidArgumentError(
        "a bmdp-tool file needs terminal states: label them 'goal', 'reach' or 'target'");
  }
  out.add_warnings(
      fmt::format("A bmdp-tool file holds no rewards, names or labels. Its terminal states are "
                  "those labelled '{}'.",
                  *label));
  if (model.start != 0) {
    out.add_warnings(
        fmt::format("It starts at state 0, so states 0 and {} have changed places.", model.start));
  }
  const auto renumbered = [&](StateIndex state) {
    return state == model.start ? 0 : state == 0 ? model.start : state;
  };

  const RowTable& rows = model.rows;
  int actions = 0;
  for (StateIndex state = 0; state < rows.state_count(); ++state) {
    actions = std::max(actions, rows.first_row[state + 1] - rows.first_row[state]);
  }
  const std::vector<StateIndex>& terminals = model.labels.at(*label);
  std::string& text = AddFile(stem + ".txt", out);
  Append(text, "{}\n{}\n{}\n", rows.state_count(), actions, terminals.size());
  for (const StateIndex state : terminals) Append(text, "{}\n", renumbered(state));
  for (StateIndex state = 0; state < rows.state_count(); ++state) {
    for (int choice = 0; const RowIndex index : rows.RowsOf(renumbered(state))) {
      const IntervalRow row = rows.Row(index);
      for (int i = 0; i < row.size; ++i) {
        Append(text, "{} {} {} {} {}\n", state, choice, renumbered(row.successors[i]), row.lower[i],
               row.upper[i]);
      }
      ++choice;
    }
  }
  return absl::OkStatus();
}

}  // namespace fettle::server
