#include "server/formats/interval/prism_siblings.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "core/base/errors.h"
#include "server/formats/interval/header_counts.h"

namespace fettle::server {
namespace {

using Amounts = google::protobuf::RepeatedField<double>;

absl::Status ReadLabels(const v1::File& file, v1::IntervalTable& table) {
  TextReader reader(file.name(), file.content(), "#");
  std::map<int, v1::IntervalTable::States*> labels;
  reader.NextLine();
  while (labels.empty() || !reader.AtLineEnd()) {
    int number = 0;
    const std::string name(reader.ReadIndex(number) && reader.Take('=') ? reader.ReadWord() : "");
    if (name.empty() || !labels.emplace(number, &(*table.mutable_labels())[name]).second) {
      return reader.Expected(R"(a header such as 0="init" 1="goal")");
    }
  }
  while (reader.NextLine()) {
    constexpr std::string_view kForm = "'STATE: LABEL LABEL ...', in numbers";
    int state = 0;
    if (!reader.ReadIndex(state) || !reader.Take(':') || reader.AtLineEnd())
      return reader.Expected(kForm);
    if (state >= table.choice_counts_size()) {
      return OutOfRange(reader, "state", state, table.choice_counts_size());
    }
    for (int number = 0; !reader.AtLineEnd();) {
      if (!reader.ReadIndex(number)) return reader.Expected(kForm);
      const auto label = labels.find(number);
      if (label == labels.end()) {
        return reader.Error(fmt::format("unknown label {}: the header does not name it", number));
      }
      label->second->add_states(state);
    }
  }
  return absl::OkStatus();
}

// The name in a first comment such as `# Reward structure "time"`, or else nothing.
std::string_view RewardName(const v1::File& file) {
  TextReader reader(file.name(), file.content(), "");
  while (reader.NextLine() && reader.Take('#')) {
    if (!reader.Take("Reward structure")) continue;
    reader.Take(':');
    return reader.ReadWord();
  }
  return {};
}

std::vector<int> Starts(const google::protobuf::RepeatedField<int>& counts) {
  std::vector<int> starts(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
  return starts;
}

// Reads the files whose lines each give the place of an amount, and then the amount.
class RewardReader {
 public:
  RewardReader(const v1::IntervalTable& table, int declared_choices)
      : table_(table),
        declared_choices_(declared_choices),
        first_choice_(Starts(table.choice_counts())),
        first_transition_(Starts(table.successor_counts())) {}

  absl::Status Read(const v1::File& file, bool of_transitions, Amounts& amounts) const {
    TextReader reader(file.name(), file.content(), "#");
    FETTLE_ASSIGN_OR_RETURN(const int declared, ReadHeader(reader, of_transitions));
    std::vector<char> given(of_transitions ? table_.successors_size()
                                           : table_.choice_counts_size());
    if (declared > 0) amounts.Resize(static_cast<int>(given.size()), 0);
    int count = 0;
    for (int place = 0; reader.NextLine() && ++count <= declared;) {
      FETTLE_ASSIGN_OR_RETURN(place,
                              of_transitions ? ReadTransition(reader, place) : ReadState(reader));
      if (std::exchange(given[place], true)) return reader.Error("this reward is given twice");
      const bool read = reader.ReadNumber(amounts[place]);
      if (of_transitions) reader.ReadWord();  // Perhaps the action's name.
      if (!read || !reader.AtLineEnd()) return reader.Expected("a line that ends in one reward");
    }
    while (reader.NextLine()) ++count;
    return CheckCount(reader, "rewards", declared, count);
  }

 private:
  // Returns the number of rewards.
  absl::StatusOr<int> ReadHeader(TextReader& reader, bool of_transitions) const {
    const bool has_choices = of_transitions && !table_.chain();
    int states = 0;
    int choices = declared_choices_;
    int count = 0;
    if (!reader.NextLine() || !reader.ReadIndex(states) ||
        (has_choices && !reader.ReadIndex(choices)) || !reader.ReadIndex(count) ||
        !reader.AtLineEnd()) {
      return reader.Expected(has_choices ? "a header 'STATES CHOICES REWARDS'"
                                         : "a header 'STATES REWARDS'");
    }
    if (states == table_.choice_counts_size() && choices == declared_choices_) return count;
    return reader.Error("the header disagrees with that of the .tra file");
  }

  absl::StatusOr<int> ReadState(TextReader& reader) const {
    int state = 0;
    if (!reader.ReadIndex(state)) return reader.Expected("a line that starts with a state");
    if (state < table_.choice_counts_size()) return state;
    return OutOfRange(reader, "state", state, table_.choice_counts_size());
  }

  // Rewards mostly come in the order of the transitions, so the one after `last` is tried first.
  absl::StatusOr<int> ReadTransition(TextReader& reader, int last) const {
    FETTLE_ASSIGN_OR_RETURN(const int state, ReadState(reader));
    int choice = 0;
    int successor = 0;
    if ((!table_.chain() && !reader.ReadIndex(choice)) || !reader.ReadIndex(successor)) {
      return reader.Expected(table_.chain() ? "'STATE SUCCESSOR REWARD'"
                                            : "'STATE CHOICE SUCCESSOR REWARD'");
    }
    if (choice < table_.choice_counts(state)) {
      const int first = first_transition_[first_choice_[state] + choice];
      const int size = table_.successor_counts(first_choice_[state] + choice);
      const int offset = std::clamp(last + 1 - first, 0, size);
      for (int i = 0; i < size; ++i) {
        if (table_.successors(first + (offset + i) % size) == successor)
          return first + (offset + i) % size;
      }
    }
    return reader.Error("the .tra file has no such transition");
  }

  const v1::IntervalTable& table_;
  const int declared_choices_;
  const std::vector<int> first_choice_;
  const std::vector<int> first_transition_;
};

}  // namespace

absl::Status ReadPrismSiblings(const v1::FileSet& files, int declared_choices,
                               v1::IntervalTable& table) {
  const RewardReader reader(table, declared_choices);
  std::map<std::string, v1::IntervalTable::Rewards*> by_stem;
  for (const v1::File& file : files.files()) {
    const std::filesystem::path path = file.name();
    if (path.extension() == ".lab") FETTLE_RETURN_IF_ERROR(ReadLabels(file, table));
    const bool of_transitions = path.extension() == ".trew";
    if (!of_transitions && path.extension() != ".srew") continue;
    v1::IntervalTable::Rewards*& rewards = by_stem[path.stem()];
    if (rewards == nullptr) rewards = table.add_rewards();
    if (rewards->name().empty()) rewards->set_name(std::string(RewardName(file)));
    FETTLE_RETURN_IF_ERROR(
        reader.Read(file, of_transitions,
                    of_transitions ? *rewards->mutable_transitions() : *rewards->mutable_states()));
  }
  return absl::OkStatus();
}

}  // namespace fettle::server
