#include "core/discrete/solver/partition.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <utility>

namespace fettle {
namespace {

// So few states gain nothing from parts, and in one part every belief has a guarantee.
constexpr int kFewStates = 64;

constexpr int kMaxParts = 2048;
constexpr int kMaxStages = 32'768;

// The search gives up after this many passes over the model, and then trusts only what is declared.
constexpr std::size_t kMaxPasses = 12;

// Joins states until the atoms are closed under every choice and outcome.
class AtomFinder {
 public:
  explicit AtomFinder(const DiscreteModel& model)
      : model_(model),
        atoms_(model.states),
        leader_(model.states),
        next_(model.states),
        queued_(model.states, true),
        met_(model.states, -1) {
    std::iota(leader_.begin(), leader_.end(), 0);
    next_ = leader_;
    queue_.assign(leader_.begin(), leader_.end());
  }

  // The first state of each state's atom.
  std::vector<int> Run(Atoms wanted) && {
    for (const Chance& state : model_.start) arrivals_.push_back(state.index);
    JoinAlike(nullptr);
    std::size_t steps_left = 1'000'000;
    for (const DiscreteAction& action : model_.actions)
      steps_left += kMaxPasses * (model_.states + action.to.entries().size());
    if (wanted == Atoms::kAsDeclared) steps_left = 0;
    for (; !queue_.empty() && atoms_ > 1 && steps_ < steps_left; queue_.pop_front()) {
      queued_[queue_.front()] = false;
      if (leader_[queue_.front()] == queue_.front()) Close(queue_.front());
    }
    if (!queue_.empty()) {
      arrivals_.resize(model_.states);
      std::iota(arrivals_.begin(), arrivals_.end(), 0);
      if (atoms_ > 1) JoinAlike(nullptr);
    }
    for (int state = 0; state < model_.states; ++state) leader_[state] = Find(state);
    return std::move(leader_);
  }

 private:
  int Find(int state) {
    while (leader_[state] != state) state = leader_[state] = leader_[leader_[state]];
    return state;
  }

  void Join(int one, int other) {
    const auto [first, second] = std::minmax({Find(one), Find(other)});
    if (first == second) return;
    leader_[second] = first;
    std::swap(next_[first], next_[second]);
    --atoms_;
    if (!queued_[first]) queue_.push_back(first);
    queued_[first] = true;
  }

  void Close(int atom) {
    members_.assign(1, atom);
    while (next_[members_.back()] != atom) members_.push_back(next_[members_.back()]);
    for (const DiscreteAction& action : model_.actions) {
      arrivals_.clear();
      ++round_;
      for (const int state : members_) {
        for (const Chance& to : action.to[state]) {
          if (std::exchange(met_[to.index], round_) != round_) arrivals_.push_back(to.index);
        }
        steps_ += 1 + action.to[state].size();
      }
      for (const int inspection : action.inspections) JoinAlike(&model_.inspections[inspection]);
    }
  }

  // Joins the arrivals that can look the same.
  void JoinAlike(const DiscreteInspection* inspection) {
    if (arrivals_.size() < 2) return;
    const auto observed = [&](int s) { return model_.ObservedIn(s); };
    if (!model_.observed.empty()) std::ranges::sort(arrivals_, {}, observed);
    if (inspection != nullptr && shown_by_.size() < inspection->result_count)
      shown_by_.resize(inspection->result_count, {-1, 0});
    for (std::size_t i = 0; i < arrivals_.size(); ++i) {
      const int state = arrivals_[i];
      const bool alike = i > 0 && observed(arrivals_[i - 1]) == observed(state);
      if (!alike) ++round_;
      if (inspection == nullptr) {
        if (alike) Join(arrivals_[i - 1], state);
        continue;
      }
      for (const Chance& result : inspection->shows[state]) {
        const auto [round, other] = std::exchange(shown_by_[result.index], {round_, state});
        if (round == round_) Join(other, state);
      }
    }
  }

  const DiscreteModel& model_;
  int atoms_;
  std::vector<int> leader_;
  std::vector<int> next_;  // Each atom's states form a ring.
  std::vector<bool> queued_;
  std::deque<int> queue_;
  std::size_t steps_ = 0;
  std::int64_t round_ = 0;
  std::vector<std::int64_t> met_;                       // By state: when it was last an arrival.
  std::vector<std::pair<std::int64_t, int>> shown_by_;  // By result: when, and by which state.
  std::vector<int> members_;
  std::vector<int> arrivals_;
};

// Those of `actions` that are allowed in all of the states.
std::vector<int> AllowedThroughout(const DiscreteModel& model, std::span<const int> states,
                                   std::vector<int> actions) {
  std::erase_if(actions, [&](int action) {
    return !std::ranges::all_of(states, [&](int s) { return model.actions[action].AllowedIn(s); });
  });
  return actions;
}

absl::Status NoCommonAction(const DiscreteModel& model, std::span<const int> states) {
  constexpr std::size_t kNamed = 8;
  std::vector<std::string> names;
  for (const int state : states.first(std::min(states.size(), kNamed)))
    names.push_back(model.state_names.empty() ? std::to_string(state) : model.state_names[state]);
  if (states.size() > kNamed) names.emplace_back("...");
  return absl::InvalidArgumentError(fmt::format(
      "the ratings {} cannot always be told apart, and no action is allowed in all of them; allow "
      "one action in all of them",
      fmt::join(names, ", ")));
}

}  // namespace

absl::StatusOr<Partition> FindPartition(const DiscreteModel& model, Atoms wanted) {
  Partition partition = {.atom_of = AtomFinder(model).Run(wanted)};
  std::vector<int> by_atom(model.states);
  std::iota(by_atom.begin(), by_atom.end(), 0);
  const auto atom_of = [&](int state) { return partition.atom_of[state]; };
  if (!std::ranges::is_sorted(partition.atom_of)) std::ranges::stable_sort(by_atom, {}, atom_of);

  const int atoms = static_cast<int>(
      std::ranges::count_if(by_atom, [&](int state) { return atom_of(state) == state; }));
  const int most = std::clamp(kMaxStages / (model.horizon.value_or(0) + 1), 1, kMaxParts);
  const std::size_t least_size = model.states <= kFewStates ? kFewStates
                                 : atoms > most             ? 1 + model.states / most
                                                            : 1;
  std::vector<int> all_actions(model.actions.size());
  std::iota(all_actions.begin(), all_actions.end(), 0);
  std::vector<int> allowed;  // Throughout the last part.
  for (auto first = by_atom.begin(), last = first; first != by_atom.end(); first = last) {
    while (last != by_atom.end() && atom_of(*last) == *first) ++last;
    const std::span<const int> atom(first, last);
    if (!allowed.empty() && partition.members.back().size() >= least_size) allowed.clear();
    allowed = AllowedThroughout(model, atom, std::move(allowed));
    if (allowed.empty()) {
      allowed = AllowedThroughout(model, atom, all_actions);
      if (allowed.empty() && wanted == Atoms::kAsDeclared) return FindPartition(model);
      if (allowed.empty()) return NoCommonAction(model, atom);
      partition.members.emplace_back();
    }
    partition.members.back().insert(partition.members.back().end(), first, last);
  }

  partition.part_of.resize(model.states);
  partition.place_in_part.resize(model.states);
  for (int part = 0; part < partition.members.size(); ++part) {
    std::ranges::sort(partition.members[part]);
    for (int place = 0; const int state : partition.members[part]) {
      partition.part_of[state] = part;
      partition.place_in_part[state] = place++;
    }
  }
  return partition;
}

}  // namespace fettle
