#include "core/plan/knapsack.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "core/base/numbers.h"

namespace fettle::plan {
namespace {

constexpr double kRelativeTie = 1e-12;

// Whole units make sums exact, so that fifty prices of 0.02 fit a budget of 1.
using Money = std::int64_t;

struct Item {
  Money price;
  double saving;
  int option;
};

// From one item of a group to another.
struct Change {
  int group;
  int to;
  Money price;
  double saving;

  double rate() const { return saving / static_cast<double>(price); }
};

void SortByRate(std::vector<Change>& changes) {
  std::ranges::sort(changes, {}, [](const Change& change) {
    return std::tuple(-change.rate(), change.group, change.to);
  });
}

// The items that no other beats, by rising price. The first is free.
std::vector<Item> Efficient(std::vector<Item> items) {
  std::ranges::sort(items, {}, [](const Item& item) {
    return std::tuple(item.price, -item.saving, item.option);
  });
  std::vector<Item> kept;
  for (const Item& item : items) {
    if (kept.empty() || item.saving > kept.back().saving) kept.push_back(item);
  }
  return kept;
}

class Solver {
 public:
  Solver(std::span<const std::span<const Option>> groups, double budget) {
    Count(groups, budget);
    DivideOut();
  }

  Selection Solve(std::int64_t effort) && {
    Relax();
    Fill();
    double bound = saving_;
    if (rate_ > 0) bound = Search(effort);
    Selection selection{.relaxed_bound = relaxed_bound_, .marginal = rate_ / unit_};
    for (std::size_t group = 0; group < items_.size(); ++group) {
      selection.chosen.push_back(items_[group][best_[group]].option);
      selection.saving += items_[group][best_[group]].saving;
    }
    selection.bound = bound > saving_ ? bound : selection.saving;
    selection.relaxed_bound = std::max(relaxed_bound_, selection.bound);
    return selection;
  }

 private:
  // A group that may be worth changing, with what this and all later ones can offer at best.
  struct Candidate {
    int group;
    double loss = kInfinity;       // The least that a change loses against the relaxation.
    double gain_rate = 0;          // The most saved for more money.
    double shed_rate = kInfinity;  // The least given up for money back.
  };

  struct State {
    Money price;
    double saving;
    int trail;  // The last of its changes; -1 for none.
  };

  struct Trail {
    int before;
    int group;
    int to;
  };

  void Count(std::span<const std::span<const Option>> groups, double budget) {
    constexpr double kRounding = 1e-3;  // Of a unit.
    const auto fits = [&](const Option& option) { return option.price <= budget * (1 + 1e-12); };
    double greatest = 1e-200;
    for (const std::span<const Option> options : groups) {
      for (const Option& option : options) {
        if (fits(option)) greatest = std::max(greatest, option.price);
      }
    }
    unit_ = std::pow(10.0, std::ceil(std::log10(greatest)) - 9);
    const double units = budget / unit_;
    budget_ = static_cast<Money>(std::min(units * (1 + 1e-15) + kRounding, 1e18));
    for (const std::span<const Option> options : groups) {
      std::vector<Item> items = {{0, 0, kNothing}};
      for (int i = 0; i < std::ssize(options); ++i) {
        if (!fits(options[i])) continue;
        const auto price = static_cast<Money>(std::ceil(options[i].price / unit_ - kRounding));
        items.push_back({std::min(price, budget_), options[i].saving, i});
      }
      items_.push_back(Efficient(std::move(items)));
    }
  }

  // What no sum of prices can reach is no part of the budget, which tightens the bounds.
  void DivideOut() {
    Money divisor = 0;
    for (const std::vector<Item>& items : items_) {
      for (const Item& item : items) divisor = std::gcd(divisor, item.price);
    }
    if (divisor <= 1) return;
    for (std::vector<Item>& items : items_) {
      for (Item& item : items) item.price /= divisor;
    }
    budget_ /= divisor;
    unit_ *= static_cast<double>(divisor);
  }

  Change Between(int group, int from, int to) const {
    const std::vector<Item>& items = items_[group];
    return {group, to, items[to].price - items[from].price, items[to].saving - items[from].saving};
  }

  void Relax() {
    std::vector<Change> steps;
    for (int group = 0; group < std::ssize(items_); ++group) {
      const std::size_t first = steps.size();
      const auto last = [&] { return steps.size() > first ? steps.back().to : 0; };
      for (int to = 1; to < std::ssize(items_[group]); ++to) {
        while (steps.size() > first && Between(group, last(), to).rate() > steps.back().rate()) {
          steps.pop_back();
        }
        steps.push_back(Between(group, last(), to));
      }
      relaxed_.saving += items_[group][0].saving;
    }
    SortByRate(steps);
    base_.assign(items_.size(), 0);
    for (const Change& step : steps) {
      if (relaxed_.price + step.price > budget_) {
        rate_ = step.rate();
        break;
      }
      base_[step.group] = step.to;
      relaxed_.price += step.price;
      relaxed_.saving += step.saving;
    }
    relaxed_bound_ = relaxed_.saving + rate_ * static_cast<double>(budget_ - relaxed_.price);
  }

  // Spends what the relaxation's whole steps leave.
  void Fill() {
    best_ = base_;
    saving_ = relaxed_.saving;
    Money left = budget_ - relaxed_.price;
    std::vector<Change> changes;
    for (int group = 0; group < std::ssize(items_); ++group) {
      for (int to = base_[group] + 1; to < std::ssize(items_[group]); ++to) {
        const Change change = Between(group, base_[group], to);
        if (change.price <= left) changes.push_back(change);
      }
    }
    SortByRate(changes);
    for (const Change& wanted : changes) {
      const Change change = Between(wanted.group, best_[wanted.group], wanted.to);
      if (change.price <= 0 || change.price > left) continue;
      best_[change.group] = change.to;
      left -= change.price;
      saving_ += change.saving;
    }
  }

  // By rising loss, and then one that offers nothing.
  std::vector<Candidate> Candidates() const {
    std::vector<Candidate> candidates;
    for (int group = 0; group < std::ssize(items_); ++group) {
      Candidate candidate{group};
      for (int to = 0; to < std::ssize(items_[group]); ++to) {
        if (to == base_[group]) continue;
        const Change change = Between(group, base_[group], to);
        const double loss = rate_ * static_cast<double>(change.price) - change.saving;
        candidate.loss = std::min(candidate.loss, std::max(loss, 0.0));
        if (change.price > 0) candidate.gain_rate = std::max(candidate.gain_rate, change.rate());
        if (change.price < 0) candidate.shed_rate = std::min(candidate.shed_rate, change.rate());
      }
      if (candidate.loss < relaxed_bound_ - saving_) candidates.push_back(candidate);
    }
    std::ranges::sort(candidates, {},
                      [](const Candidate& c) { return std::pair(c.loss, c.group); });
    candidates.push_back({kNothing});
    for (std::size_t i = candidates.size() - 1; i > 0; --i) {
      candidates[i - 1].gain_rate = std::max(candidates[i - 1].gain_rate, candidates[i].gain_rate);
      candidates[i - 1].shed_rate = std::min(candidates[i - 1].shed_rate, candidates[i].shed_rate);
    }
    return candidates;
  }

  // The most that the state can save by changing `next` or a later candidate.
  double Bound(const State& state, const Candidate& next) const {
    const auto left = static_cast<double>(budget_ - state.price);
    return state.saving +
           std::min(rate_ * left - next.loss, left * (left >= 0 ? next.gain_rate : next.shed_rate));
  }

  // Each state with each item of the group, but for those that another beats. By rising price.
  std::vector<State> Branch(const std::vector<State>& states, int group) {
    std::vector<State> all = states;
    for (int to = 0; to < std::ssize(items_[group]); ++to) {
      if (to == base_[group]) continue;
      const Change change = Between(group, base_[group], to);
      const std::vector<State> others = std::exchange(all, {});
      const auto beats = [&](const State& state) {
        return all.empty() ||
               state.saving > all.back().saving + kRelativeTie * relaxed_bound_ / 1e3;
      };
      auto other = others.begin();
      for (const State& state : states) {
        const State changed = {state.price + change.price, state.saving + change.saving,
                               static_cast<int>(trails_.size())};
        for (; other != others.end() && other->price <= changed.price; ++other) {
          if (beats(*other)) all.push_back(*other);
        }
        if (!beats(changed)) continue;
        if (!all.empty() && all.back().price == changed.price) all.pop_back();
        all.push_back(changed);
        trails_.push_back({state.trail, group, to});
      }
      for (; other != others.end(); ++other) {
        if (beats(*other)) all.push_back(*other);
      }
    }
    return all;
  }

  // Returns a bound on the best saving.
  double Search(std::int64_t effort) {
    const std::vector<Candidate> candidates = Candidates();
    const double tie = kRelativeTie * relaxed_bound_;
    std::vector<State> states = {relaxed_};
    int best_trail = -1;
    auto next = candidates.begin();
    for (;; ++next) {
      std::erase_if(states, [&](const State& s) { return Bound(s, *next) <= saving_ + tie; });
      if (states.empty()) break;
      effort -= std::ssize(states) * std::ssize(items_[next->group]);
      if (effort < 0) break;
      states = Branch(states, next->group);
      for (const State& state : states) {
        if (state.price > budget_ || state.saving <= saving_ + tie) continue;
        saving_ = state.saving;
        best_trail = state.trail;
      }
    }
    if (best_trail >= 0) best_ = base_;
    for (int trail = best_trail; trail >= 0; trail = trails_[trail].before) {
      best_[trails_[trail].group] = trails_[trail].to;
    }
    double bound = saving_;
    for (const State& state : states) bound = std::max(bound, Bound(state, *next));
    return bound;
  }

  std::vector<std::vector<Item>> items_;
  double unit_ = 1;
  Money budget_ = 0;

  std::vector<int> base_;  // By group: its item after the relaxation's whole steps.
  State relaxed_ = {0, 0, -1};
  double rate_ = 0;  // Of the first step that does not fit.
  double relaxed_bound_ = 0;

  std::vector<int> best_;
  double saving_ = 0;
  std::vector<Trail> trails_;
};

}  // namespace

Selection Select(std::span<const std::span<const Option>> groups, double budget,
                 std::int64_t effort) {
  return Solver(groups, budget).Solve(effort);
}

}  // namespace fettle::plan
