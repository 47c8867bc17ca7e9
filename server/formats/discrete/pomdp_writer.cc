#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <unordered_set>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "core/discrete/filter.h"
#include "core/discrete/name_index.h"
#include "core/discrete/seen_start.h"
#include "server/formats/discrete/writers.h"

namespace fettle::server {
namespace {

using Names = std::vector<std::string>;

// A forbidden action costs this many times the most that any policy can gain over another.
constexpr double kPenalty = 1e6;
constexpr int kMostNamesInEntries = 200;  // With more, entries give numbers, which are shorter.
constexpr double kBytesPerEntry = 50;

// Other readers take a whole number for a 32-bit one.
std::string Decimal(double number) {
  std::string text = fmt::format(FMT_COMPILE("{}"), number + 0.0);
  if (text.find('.') == std::string::npos) text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

// The states, the actions or the observations, as the grammar can hold them.
class Set {
 public:
  // `letter` goes before a name that does not start with one.
  Set(int count, const Names& names, char letter) : count_(count) {
    bool numbered = true;
    for (int i = 0; i < names.size(); ++i) numbered = numbered && names[i] == std::to_string(i);
    if (numbered) return;
    std::unordered_set<std::string> taken = {
        "discount", "values",   "states", "actions", "observations", "T",     "O",       "R",
        "uniform",  "identity", "reward", "cost",    "reset",        "start", "include", "exclude"};
    for (const std::string& name : names) {
      std::string safe = absl::ascii_isalpha(name.front()) ? "" : std::string(1, letter);
      for (const char c : name) safe += absl::ascii_isalnum(c) || c == '-' ? c : '_';
      while (!taken.insert(safe).second) safe += fmt::format("_{}", names_.size());
      renamed_ = renamed_ || safe != name;
      longest_ = std::max(longest_, safe.size());
      names_.push_back(std::move(safe));
    }
  }

  int size() const { return count_; }
  bool renamed() const { return renamed_; }
  double longest() const {
    return count_ > kMostNamesInEntries ? 0 : static_cast<double>(longest_);
  }
  std::string Declaration() const {
    return names_.empty() ? std::to_string(count_) : fmt::to_string(fmt::join(names_, " "));
  }
  std::string operator[](int index) const {
    return count_ > kMostNamesInEntries ? std::to_string(index) : NameOrNumber(names_, index);
  }

 private:
  int count_;
  Names names_;
  std::size_t longest_ = 0;
  bool renamed_ = false;
};

Set ChoicesOf(const DiscreteModel& model) {
  Names names;
  for (const DiscreteAction& action : model.actions) {
    for (const int inspection : action.inspections) {
      names.push_back(action.inspections.size() == 1
                          ? action.name
                          : action.name + "-" + model.inspections[inspection].name);
    }
  }
  return {static_cast<int>(names.size()), names, 'a'};
}

// One list for all the inspections, in which results of one name are one observation. What is
// always seen of the state multiplies it.
class Observations {
 public:
  explicit Observations(const DiscreteModel& model) : model_(model) {
    const bool named = std::ranges::any_of(
        model.inspections, [](const auto& inspection) { return !inspection.results.empty(); });
    std::map<std::string, int> by_name;
    for (const DiscreteInspection& inspection : model.inspections) {
      std::vector<int>& own = numbers_.emplace_back();
      results_ = std::max(results_, inspection.result_count);
      for (int result = 0; named && result < inspection.result_count; ++result) {
        const bool blind = inspection.results.empty() && inspection.result_count == 1;
        const std::string name = blind ? "nothing" : NameOrNumber(inspection.results, result);
        const auto [known, added] = by_name.emplace(name, names_.size());
        if (added) names_.push_back(name);
        own.push_back(known->second);
      }
    }
    if (named) results_ = static_cast<int>(names_.size());
    if (!model.observed.empty()) kinds_ = std::ranges::max(model.observed) + 1;
  }

  double count() const { return static_cast<double>(kinds_) * results_; }

  int NumberOf(int inspection, int state, int result) const {
    const std::vector<int>& own = numbers_[inspection];
    return model_.ObservedIn(state) * results_ + (own.empty() ? result : own[result]);
  }

  Set AsSet() const {
    Names names;
    for (int kind = 0; kind < kinds_; ++kind) {
      const std::string suffix = model_.forced_action
                                     ? (kind == 1 ? "-failed" : "")
                                     : (kinds_ > 1 ? fmt::format("-{}", kind) : "");
      for (const std::string& name : names_) names.push_back(name + suffix);
    }
    return {kinds_ * results_, names, 'o'};
  }

 private:
  const DiscreteModel& model_;
  int kinds_ = 1;
  int results_ = 1;
  Names names_;
  std::vector<std::vector<int>> numbers_;  // By inspection and result. Empty: the result's own.
};

class Writer {
 public:
  Writer(const DiscreteModel& model, const Observations& observations)
      : model_(model),
        observations_(observations),
        states_(model.states, model.state_names, 's'),
        choices_(ChoicesOf(model)),
        seen_(observations.AsSet()) {
    const double steps = model.horizon ? *model.horizon : 1 / (1 - model.discount);
    const double largest = model.LargestCost();
    penalty_ = std::min(kPenalty * steps * (largest > 0 ? largest : 1), kMaxDiscreteAmount);
  }

  double Bytes() const {
    double entries = 0;
    for (const DiscreteAction& action : model_.actions) {
      for (const int inspection : action.inspections) {
        entries += static_cast<double>(action.to.entries().size() + model_.states +
                                       model_.inspections[inspection].shows.entries().size());
      }
    }
    return entries * (kBytesPerEntry + choices_.longest() + 2 * states_.longest());
  }

  Written Run() && {
    WriteHeader();
    int choice = 0;
    for (int action = 0; action < model_.actions.size(); ++action) {
      for (const int inspection : model_.actions[action].inspections) {
        WriteChoice(choices_[choice++], action, inspection);
      }
    }
    Warn();
    return std::move(out_);
  }

 private:
  void WriteHeader() {
    if (!model_.in_rewards) out_.text.append(kNegatedCosts).push_back('\n');
    fmt::format_to(
        std::back_inserter(out_.text),
        "discount: {}\nvalues: reward\nstates: {}\nactions: {}\nobservations: {}\nstart:",
        Decimal(model_.discount), states_.Declaration(), choices_.Declaration(),
        seen_.Declaration());
    std::vector<double> start(model_.states);
    for (const Chance& chance : model_.start) start[chance.index] = chance.weight;
    for (const double chance : start) out_.text.append(" ").append(Decimal(chance));
    out_.text += '\n';
  }

  void WriteEntry(char letter, const std::string& choice, const std::string& state,
                  const std::string& rest, double number) {
    fmt::format_to(std::back_inserter(line_), FMT_COMPILE("{}: {} : {} : {} {}\n"), letter, choice,
                   state, rest, Decimal(number));
    out_.text.append(line_.data(), line_.size());
    line_.clear();
  }

  void WriteChoice(const std::string& choice, int action, int inspection) {
    out_.text += '\n';
    for (int state = 0; state < model_.states; ++state) {
      // After a failure, which is seen, every action stands for the forced one.
      const int taken = model_.FailedIn(state) ? model_.forced_action.value_or(action) : action;
      const bool allowed = model_.actions[taken].AllowedIn(state);
      const std::string from = states_[state];
      for (const Chance& next : model_.actions[taken].to[state]) {
        WriteEntry('T', choice, from, states_[next.index], next.weight);
      }
      if (!allowed) WriteEntry('T', choice, from, from, 1);
      for (const Chance& result : model_.inspections[inspection].shows[state]) {
        WriteEntry('O', choice, from,
                   seen_[observations_.NumberOf(inspection, state, result.index)], result.weight);
      }
      const double cost = allowed ? model_.CostOf(taken, inspection, state) : penalty_;
      if (cost != 0) WriteEntry('R', choice, from, "* : *", -cost);
      penalised_ = penalised_ || !allowed;
    }
  }

  void Warn() {
    std::vector<std::string>& warnings = out_.warnings;
    if (model_.horizon) {
      warnings.push_back(fmt::format(
          "The format holds no horizon; give a horizon of {} when solving.", *model_.horizon));
    }
    if (!model_.in_rewards) {
      warnings.emplace_back("The costs are written as negative rewards, for other tools.");
    }
    if (penalised_) {
      warnings.push_back(fmt::format(
          "The format cannot forbid an action, so one that is not allowed costs {:.3g}.",
          penalty_));
    }
    if (states_.renamed() || choices_.renamed() || seen_.renamed()) {
      warnings.emplace_back("Names that the format cannot hold were changed; their order was not.");
    }
  }

  const DiscreteModel& model_;
  const Observations& observations_;
  const Set states_;
  const Set choices_;
  const Set seen_;
  double penalty_ = 0;
  bool penalised_ = false;
  fmt::memory_buffer line_;
  Written out_;
};

absl::StatusOr<Written> WriteWithOneStart(const DiscreteModel& model, std::size_t memory_bytes) {
  const Observations observations(model);
  if (observations.count() > kMaxDiscreteStates) {
    return absl::InvalidArgumentError(fmt::format(
        "with its observed variables the model has more than {} observations", kMaxDiscreteStates));
  }
  FETTLE_RETURN_IF_ERROR(CheckExportSize(observations.count() * kBytesPerEntry, memory_bytes));
  Writer writer(model, observations);
  FETTLE_RETURN_IF_ERROR(CheckExportSize(writer.Bytes(), memory_bytes));
  return std::move(writer).Run();
}

}  // namespace

absl::Status CheckExportSize(double bytes, std::size_t memory_bytes) {
  if (bytes <= static_cast<double>(memory_bytes)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      fmt::format("the file would take about {:.0f} MB, past the memory limit of {:.0f} MB",
                  bytes / 1e6, static_cast<double>(memory_bytes) / 1e6));
}

absl::StatusOr<Written> WritePomdp(const DiscreteModel& model, std::size_t memory_bytes) {
  if (SureObserved(model, model.start)) return WriteWithOneStart(model, memory_bytes);
  FETTLE_ASSIGN_OR_RETURN(Written written, WriteWithOneStart(WithOneStart(model), memory_bytes));
  written.warnings.emplace_back(
      "The format shows nothing at the start, so the file adds a first step, 'begin', and divides "
      "every reward by the discount.");
  return written;
}

}  // namespace fettle::server
