#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/errors.h"
#include "server/formats/interval/header_counts.h"
#include "server/formats/interval/readers.h"

namespace fettle::server {
namespace {

using Rewards = v1::IntervalTable::Rewards;

constexpr std::size_t kUsualBytesPerLine = 24;
constexpr int kMaxRewardModels = 100;

class DrnReader {
 public:
  explicit DrnReader(const v1::File& file)
      : reader_(file.name(), file.content(), "//"),
        builder_(file.content().size() / kUsualBytesPerLine) {}

  absl::StatusOr<TableDraft> Read() && {
    FETTLE_RETURN_IF_ERROR(ReadHeader());
    while (reader_.NextLine()) {
      FETTLE_RETURN_IF_ERROR(reader_.Take("state")    ? ReadState()
                             : reader_.Take("action") ? ReadAction()
                                                      : ReadTransition());
    }
    FETTLE_RETURN_IF_ERROR(CheckCount(reader_, "states", *declared_states_, states_));
    FETTLE_RETURN_IF_ERROR(
        CheckCount(reader_, "choices", declared_choices_.value_or(choices_), choices_));
    if (due_ != Due::kAnything) return Unexpected();
    for (Rewards& rewards : *extras_.mutable_rewards()) {
      if (!rewards.states().empty()) rewards.mutable_states()->Resize(states_, 0);
      if (!rewards.choices().empty()) rewards.mutable_choices()->Resize(choices_, 0);
    }
    TableDraft draft = std::move(builder_).Finish(states_);
    draft.table.MergeFrom(extras_);
    return draft;
  }

 private:
  enum class Due { kState, kAction, kTransition, kAnything };

  // A section's values follow on its own line, or on the lines up to the next section.
  absl::Status ReadHeader() {
    std::string_view section;
    while (reader_.NextLine() && !reader_.Take("@model")) {
      if (reader_.Take('@')) {
        section = TakeSection();
        if (section.empty())
          return reader_.Expected("a section of an MDP or a DTMC, such as '@nr_states'");
        reader_.Take(':');
      }
      while (!reader_.AtLineEnd()) FETTLE_RETURN_IF_ERROR(ReadHeaderValue(section));
    }
    if (reader_.bytes_left() == 0) return reader_.Expected("'@model' and then the states");
    if (declared_states_.value_or(0) == 0) return reader_.Error("'@nr_states' is missing, or 0");
    return absl::OkStatus();
  }

  std::string_view TakeSection() {
    for (const std::string_view name : {"type", "value_type", "parameters", "placeholders",
                                        "reward_models", "nr_states", "nr_choices"}) {
      if (reader_.Take(name)) return name;
    }
    return {};
  }

  absl::Status ReadHeaderValue(std::string_view section) {
    if (section == "type") {
      extras_.set_chain(reader_.Take("DTMC"));
      if (!extras_.chain() && !reader_.Take("MDP")) return reader_.Expected("the type MDP or DTMC");
    } else if (section == "value_type") {
      reader_.ReadWord();
    } else if (section == "parameters") {
      return reader_.Error("a model with parameters cannot be read; give them values first");
    } else if (section == "placeholders") {
      auto& [lower, upper] =
          placeholders_[std::string(reader_.Take('$') ? reader_.ReadWord() : "")];
      if (!reader_.Take(':') || !reader_.ReadInterval(lower, upper)) {
        return reader_.Expected("'$NAME : [LOWER, UPPER]'");
      }
    } else if (section == "reward_models") {
      if (extras_.rewards_size() == kMaxRewardModels) {
        return reader_.Error(fmt::format("past the limit of {} reward models", kMaxRewardModels));
      }
      extras_.add_rewards()->set_name(std::string(reader_.ReadWord()));
    } else if (section.empty()) {
      return reader_.Expected("a header that starts with '@type: MDP'");
    } else {
      std::optional<int>& count = section == "nr_states" ? declared_states_ : declared_choices_;
      if (count || !reader_.ReadIndex(count.emplace()))
        return reader_.Expected("one count, under 2^31");
    }
    return absl::OkStatus();
  }

  absl::Status ReadState() {
    if (due_ != Due::kState && due_ != Due::kAnything) return Unexpected();
    int state = 0;
    if (!reader_.ReadIndex(state) || state != states_) {
      return reader_.Expected(fmt::format("'state {}', since they come in order", states_));
    }
    if (state >= *declared_states_) return OutOfRange(reader_, "state", state, *declared_states_);
    // Storm's own samples have rewards before the labels, and after them.
    while (!reader_.AtLineEnd()) {
      if (reader_.Take('[')) {
        FETTLE_RETURN_IF_ERROR(ReadRewards(&Rewards::mutable_states, state));
      } else {
        (*extras_.mutable_labels())[std::string(reader_.ReadWord())].add_states(state);
      }
    }
    ++states_;
    first_choice_ = choices_;
    due_ = Due::kAction;
    return absl::OkStatus();
  }

  absl::Status ReadAction() {
    if (due_ != Due::kAction && due_ != Due::kAnything) return Unexpected();
    if (extras_.chain() && due_ != Due::kAction)
      return reader_.Error("a DTMC has one action in each state");
    const std::string_view name = reader_.ReadWord();
    if (reader_.Take('[')) FETTLE_RETURN_IF_ERROR(ReadRewards(&Rewards::mutable_choices, choices_));
    if (name.empty() || name.starts_with('[') || !reader_.AtLineEnd()) {
      return reader_.Expected("'action NAME' and perhaps '[REWARDS]'");
    }
    builder_.Select(states_ - 1, choices_++ - first_choice_, name == "__NOLABEL__" ? "" : name);
    due_ = Due::kTransition;
    return absl::OkStatus();
  }

  absl::Status ReadTransition() {
    if (due_ != Due::kTransition && due_ != Due::kAnything) return Unexpected();
    int successor = 0;
    std::pair<double, double> bounds;
    if (!reader_.ReadIndex(successor) || !reader_.Take(':')) return Unexpected();
    if (reader_.Take('$')) {
      const auto found = placeholders_.find(reader_.ReadWord());
      if (found == placeholders_.end()) return reader_.Expected("a name from '@placeholders'");
      bounds = found->second;
    } else if (!reader_.ReadInterval(bounds.first, bounds.second)) {
      return Unexpected();
    }
    if (!reader_.AtLineEnd()) return Unexpected();
    if (successor >= *declared_states_)
      return OutOfRange(reader_, "state", successor, *declared_states_);
    builder_.Add(successor, bounds.first, bounds.second, reader_.line());
    due_ = Due::kAnything;
    return absl::OkStatus();
  }

  // After the opening bracket. Storm writes one reward model without a name as a blank.
  absl::Status ReadRewards(google::protobuf::RepeatedField<double>* (Rewards::*list)(), int index) {
    if (extras_.rewards().empty()) extras_.add_rewards();
    for (int i = 0; i < extras_.rewards_size(); ++i) {
      google::protobuf::RepeatedField<double>& amounts = *(extras_.mutable_rewards(i)->*list)();
      amounts.Resize(index + 1, 0);
      double upper = 0;
      if (!reader_.ReadInterval(amounts[index], upper) ||
          !reader_.Take(i + 1 < extras_.rewards_size() ? ',' : ']')) {
        return reader_.Expected(
            fmt::format("a reward for each of the {} reward models", extras_.rewards_size()));
      }
      if (upper != amounts[index])
        return reader_.Error("a reward must be one number, not an interval");
    }
    return absl::OkStatus();
  }

  absl::Status Unexpected() const {
    return reader_.Expected(due_ == Due::kState    ? "'state 0'"
                            : due_ == Due::kAction ? "'action NAME'"
                                                   : "'SUCCESSOR : [LOWER, UPPER]'");
  }

  TextReader reader_;
  TableBuilder builder_;
  v1::IntervalTable extras_;  // All but the transitions.
  std::map<std::string, std::pair<double, double>, std::less<>> placeholders_;
  std::optional<int> declared_states_;
  std::optional<int> declared_choices_;
  int states_ = 0;
  int choices_ = 0;
  int first_choice_ = 0;
  Due due_ = Due::kState;
};

}  // namespace

absl::StatusOr<TableDraft> ReadDrn(const v1::FileSet& files) {
  return DrnReader(files.files(0)).Read();
}

}  // namespace fettle::server
