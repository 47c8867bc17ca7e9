#include "tests/core/imdp/brute_force.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/base/numbers.h"

namespace fettle {
namespace {

using Form = Property::Form;
using Chances = std::vector<double>;

constexpr int kMostStates = 8;

int StateCount(const TableSpec& table) { return static_cast<int>(table.choice_counts.size()); }

int Before(const std::vector<int>& counts, int index) {
  return std::reduce(counts.begin(), counts.begin() + index);
}

double Worst(Direction direction) { return direction == Direction::kMax ? -kInfinity : kInfinity; }

double Better(Direction direction, double a, double b) {
  return direction == Direction::kMax ? std::max(a, b) : std::min(a, b);
}

void Improve(Direction direction, Values& best, const Values& other) {
  for (int i = 0; i < best.size(); ++i) best[i] = Better(direction, best[i], other[i]);
}

// Steps through every list of digits below `limits`. False after the last.
bool Next(std::vector<int>& digits, const std::vector<int>& limits) {
  for (int i = 0; i < digits.size(); ++i) {
    if (++digits[i] < limits[i]) return true;
    digits[i] = 0;
  }
  return false;
}

// Each order of serving the successors gives one.
std::vector<Chances> Vertices(const TableSpec& table, RowIndex row) {
  const int first = Before(table.successor_counts, row);
  std::vector<int> order(table.successor_counts[row]);
  std::iota(order.begin(), order.end(), 0);
  std::vector<Chances> vertices;
  do {
    Chances chances(&table.lower[first], &table.lower[first] + order.size());
    double left = 1 - std::reduce(chances.begin(), chances.end());
    for (const int i : order) {
      const double share = left < 1e-14 ? 0 : std::min(left, table.upper[first + i] - chances[i]);
      chances[i] += share;
      left -= share;
    }
    if (std::ranges::count(vertices, chances) == 0) vertices.push_back(chances);
  } while (std::ranges::next_permutation(order).found);
  return vertices;
}

double Reward(const TableSpec& table, const TinyQuestion& question, RowIndex row, int entry) {
  if (question.form == Form::kUntil) return 0;
  return table.rewards[0].choices[row] + table.rewards[0].transitions[entry];
}

// The value of a state at which the run ends.
std::optional<double> Ending(const TableSpec& table, const TinyQuestion& question, int state) {
  const bool goal = state == StateCount(table) - 2;
  const bool lost = state == StateCount(table) - 1;
  if (question.form == Form::kUntil && (goal || lost)) return goal ? 1 : 0;
  if (question.form == Form::kRewardToGoal && goal) return 0;
  return std::nullopt;
}

struct DenseChain {
  // Gauss and Jordan, with the states outside `open` worth what `rewards` gives them.
  Values Solve(double discount, unsigned open) const {
    std::array<std::array<long double, kMostStates + 1>, kMostStates> system{};
    for (int i = 0; i < size; ++i) {
      system[i][size] = rewards[i];
      system[i][i] = 1;
      if ((open >> i & 1) == 0) continue;
      system[i][i] = 1 - static_cast<long double>(discount);
      for (int j = 0; j < size; ++j) {
        const long double chance = j == i ? 0 : discount * static_cast<long double>(chances[i][j]);
        system[i][j] -= chance;
        system[i][i] += chance;
      }
    }
    for (int k = 0; k < size; ++k) {
      for (int i = 0; i < size; ++i) {
        const long double factor = i == k ? 0 : system[i][k] / system[k][k];
        for (int j = 0; j <= size && factor != 0; ++j) system[i][j] -= factor * system[k][j];
      }
    }
    Values values(size);
    for (int i = 0; i < size; ++i) values[i] = static_cast<double>(system[i][size] / system[i][i]);
    return values;
  }

  // Bit j of entry i: whether state i leads to state j.
  std::array<unsigned, kMostStates> Closure() const {
    std::array<unsigned, kMostStates> leads{};
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) leads[i] |= (i == j || chances[i][j] > 0 ? 1U : 0U) << j;
    }
    for (int k = 0; k < size; ++k) {
      for (int i = 0; i < size; ++i) leads[i] |= (leads[i] >> k & 1) != 0 ? leads[k] : 0;
    }
    return leads;
  }

  int size;
  std::array<std::array<double, kMostStates>, kMostStates> chances{};
  std::array<double, kMostStates> rewards{};
};

Values UndiscountedValues(const DenseChain& chain, Form form, unsigned open) {
  const auto leads = chain.Closure();
  unsigned recurrent = 0;
  unsigned infinite = 0;
  for (int i = 0; i < chain.size; ++i) {
    bool returns = (open >> i & 1) != 0;
    for (int j = 0; j < chain.size; ++j) returns &= (leads[i] >> j & 1) <= (leads[j] >> i & 1);
    if (returns) recurrent |= 1U << i;
    if (returns && (form == Form::kRewardToGoal || chain.rewards[i] != 0)) infinite |= 1U << i;
  }
  Values values = chain.Solve(1, open & ~recurrent);
  if (infinite == 0) return values;
  const Values trend = chain.Solve(1 - 1e-14, open);
  for (int i = 0; i < chain.size; ++i) {
    if ((leads[i] & infinite) == 0) continue;
    const bool falls =
        form == Form::kCumulative && trend[std::countr_zero(leads[i] & infinite)] < 0;
    values[i] = falls ? -kInfinity : kInfinity;
  }
  return values;
}

// `rows` is null where the planner may choose.
Values StepBack(const TableSpec& table, const TinyQuestion& question,
                const std::vector<RowIndex>* rows, const Values& later) {
  Values values(later.size(), Worst(question.planner));
  for (int state = 0, row = 0; state < later.size(); ++state) {
    for (int choice = 0; choice < table.choice_counts[state]; ++choice, ++row) {
      if (rows != nullptr && (*rows)[state] != row) continue;
      double value = Worst(question.nature);
      for (const Chances& chances : Vertices(table, row)) {
        double sum = 0;
        for (int i = 0, entry = Before(table.successor_counts, row); i < chances.size();
             ++i, ++entry) {
          sum += chances[i] * (Reward(table, question, row, entry) +
                               question.discount * later[table.successors[entry]]);
        }
        value = Better(question.nature, value, sum);
      }
      values[state] = Better(question.planner, values[state], value);
    }
    values[state] = Ending(table, question, state).value_or(values[state]);
  }
  return values;
}

Values BoundedValues(const TableSpec& table, const TinyQuestion& question,
                     const std::vector<std::vector<RowIndex>>& rows) {
  Values values(StateCount(table));
  for (int i = 0; i < values.size(); ++i) values[i] = Ending(table, question, i).value_or(0);
  for (int step = *question.steps - 1; step >= 0; --step) {
    values = StepBack(table, question, rows.empty() ? nullptr : &rows[step], values);
  }
  return values;
}

void AddRandomRow(const TinyOptions& options, Random& random, TableSpec& table) {
  const auto reward = [&](double share) {
    if (random.Uniform() > share) return 0.0;
    return std::round(std::lerp(options.least_reward, options.most_reward, random.Uniform()));
  };
  const int size = 1 + random.Below(3);
  std::vector<StateIndex> states(options.open_states + 2);
  std::iota(states.begin(), states.end(), 0);
  for (int i = 0; i < size; ++i) std::swap(states[i], states[i + random.Below(states.size() - i)]);
  if (options.leak < 1) std::sort(states.begin(), states.begin() + size);

  // Bounds around a distribution in tenths, of which the first successor takes what is left.
  const std::size_t first = table.lower.size();
  double rest = 1;
  for (int i = 0; i < size; ++i) {
    const bool slow = states[i] >= options.open_states && i > 0;
    const double unit = slow ? 0.1 * options.leak : 0.1;
    const double chance = i == 0 ? 0 : unit * random.Below(6);
    rest -= chance;
    table.successors.push_back(states[i]);
    table.lower.push_back(random.Below(2) == 0 ? 0 : chance);
    table.upper.push_back(chance + unit * random.Below(2) * random.Below(6));
    table.rewards[0].transitions.push_back(reward(0.1));
  }
  table.lower[first] = random.Below(2) == 0 ? 0 : rest;
  table.upper[first] = random.Below(2) == 0 ? 1 : rest;
  table.successor_counts.push_back(size);
  table.rewards[0].choices.push_back(reward(0.4));
}

}  // namespace

TableSpec RandomTinyTable(const TinyOptions& options, Random& random) {
  const int goal = options.open_states;
  TableSpec table = {.labels = {{"goal", {goal}}, {"lost", {goal + 1}}}, .rewards = {{}}};
  for (int state = 0; state < goal; ++state) {
    table.choice_counts.push_back(1 + random.Below(2));
    for (int i = 0; i < table.choice_counts.back(); ++i) AddRandomRow(options, random, table);
  }
  for (const int state : {goal, goal + 1}) {
    table.choice_counts.push_back(1);
    table.successor_counts.push_back(1);
    table.successors.push_back(state == goal || random.Below(2) == 0 ? state : goal);
    table.lower.push_back(1);
    table.upper.push_back(1);
    table.rewards[0].choices.push_back(0);
    table.rewards[0].transitions.push_back(0);
  }
  return table;
}

Property TinyQuestion::AsProperty() const {
  using Kind = StateFormula::Kind;
  Property property = {form, {planner, nature}, {}, {Kind::kLabel, "goal"}, steps};
  if (form == Form::kUntil) property.hold = {Kind::kNot, "", {{Kind::kLabel, "lost"}}};
  return property;
}

Values ValueOfChain(const TableSpec& table, const TinyQuestion& question,
                    const std::vector<RowIndex>& rows, const std::vector<Chances>& chances) {
  DenseChain chain = {StateCount(table)};
  unsigned open = 0;
  for (int state = 0; state < chain.size; ++state) {
    const std::optional<double> ending = Ending(table, question, state);
    chain.rewards[state] = ending.value_or(0);
    if (ending) continue;
    open |= 1U << state;
    int entry = Before(table.successor_counts, rows[state]);
    for (const double chance : chances[state]) {
      chain.rewards[state] += chance * Reward(table, question, rows[state], entry);
      chain.chances[state][table.successors[entry++]] = chance;
    }
  }
  return question.discount < 1 ? chain.Solve(question.discount, open)
                               : UndiscountedValues(chain, question.form, open);
}

Values BruteValueOfStrategy(const TableSpec& table, const TinyQuestion& question,
                            const std::vector<std::vector<RowIndex>>& rows) {
  if (question.steps) return BoundedValues(table, question, rows);
  std::vector<std::vector<Chances>> vertices;
  std::vector<int> limits;
  for (const RowIndex row : rows[0]) {
    limits.push_back(static_cast<int>(vertices.emplace_back(Vertices(table, row)).size()));
  }
  Values values(limits.size(), Worst(question.nature));
  std::vector<int> picks(limits.size());
  std::vector<Chances> chances(limits.size());
  do {
    for (int state = 0; state < picks.size(); ++state)
      chances[state] = vertices[state][picks[state]];
    Improve(question.nature, values, ValueOfChain(table, question, rows[0], chances));
  } while (Next(picks, limits));
  return values;
}

Values BruteOptimum(const TableSpec& table, const TinyQuestion& question) {
  if (question.steps) return BoundedValues(table, question, {});
  Values values(StateCount(table), Worst(question.planner));
  std::vector<int> picks(values.size());
  do {
    std::vector<RowIndex> rows = picks;
    for (int state = 0; state < rows.size(); ++state)
      rows[state] += Before(table.choice_counts, state);
    Improve(question.planner, values, BruteValueOfStrategy(table, question, {rows}));
  } while (Next(picks, table.choice_counts));
  return values;
}

}  // namespace fettle
