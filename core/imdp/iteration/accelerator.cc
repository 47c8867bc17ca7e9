#include "core/imdp/iteration/accelerator.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/imdp/iteration/elimination.h"
#include "core/imdp/iteration/krylov.h"

namespace fettle {
namespace {

// A sweep that leaves more than this share of the change is slow.
constexpr double kSlowSweep = 0.6;

// Elimination is cheap for so few states, whatever links them, so a jump pays sooner.
constexpr int kFewStates = 64;
constexpr double kSlowSweepOfFew = 0.1;

// The decisions may change at the next sweep, so a rough solution serves.
constexpr double kKrylovGoal = 1e-4;
constexpr int kBriefKrylovSteps = 20;
constexpr int kLongKrylovSteps = 500;

constexpr int kMostReplies = 20;

// Solving a chain costs about one sweep for so many of its states, up to a limit. Sweeps get as
// much time as jumps that did not pay.
constexpr int kStatesPerSweep = 250;
constexpr int kMaxSweepsPerSolve = 40;

// The room that elimination may use, beside that of the chain itself.
constexpr std::int64_t kFillPerState = 32;

}  // namespace

std::size_t Accelerator::Bytes(std::size_t states, std::size_t moves) {
  constexpr std::size_t kBytesPerState = 200;
  constexpr std::size_t kBytesPerFill = sizeof(Hop) + sizeof(int);
  const std::size_t fill = std::min(states * states, moves + kFillPerState * states);
  return states * kBytesPerState + moves * sizeof(Hop) + fill * kBytesPerFill;
}

bool Accelerator::ShouldJump(double change) {
  const bool slow =
      change > (region_.size() <= kFewStates ? kSlowSweepOfFew : kSlowSweep) * pace_.last_change;
  pace_.last_change = change;
  if (!pace_.jumping) {
    pace_.jumping = --pace_.wait < 0 && slow;
    pace_.least_change = std::numeric_limits<double>::infinity();
    pace_.failures = 0;
  } else if (change < kSlowSweep * pace_.least_change) {
    pace_.least_change = change;
    pace_.failures = 0;
  } else if (++pace_.failures > pace_.patience) {
    pace_.jumping = false;
    pace_.careful = true;
    const int sweeps_per_solve = std::min(region_.size() / kStatesPerSweep, kMaxSweepsPerSolve);
    pace_.wait = pace_.pause + sweeps_per_solve * std::exchange(pace_.solves, 0);
    pace_.pause *= 4;
    pace_.patience *= 2;
  }
  return pace_.jumping;
}

void Accelerator::Jump(Backup& backup, const Equations& equations, std::vector<double>& values) {
  if (!pace_.careful) {
    Step(backup, equations, values);
    return;
  }
  const std::span<const StateIndex> states = region_.states();
  std::vector<Enclosure> steps(states.size());
  const auto reconsider = [&] {
    backup.Prepare(values.data());
    return region_.ForEachBlock(budget_, [&](const Region::Block& block) {
      for (int i = block.first; i < block.last; ++i) {
        if (equations.gains[i] > 0) steps[i] = backup.Reconsider(states[i], values.data());
      }
    });
  };
  reconsider();
  const std::vector<Enclosure> first_steps = steps;
  std::vector<double> targets(equations.targets.begin(), equations.targets.end());
  for (int round = 0; round < kMostReplies; ++round) {
    if (!Step(backup, {targets, equations.gains, equations.discount}, values) || !reconsider())
      return;
    bool settled = true;
    for (int i = 0; i < region_.size(); ++i) {
      targets[i] =
          equations.targets[i] + equations.gains[i] * (steps[i].upper - first_steps[i].upper);
      settled &=
          std::abs(targets[i] - values[states[i]]) <= steps[i].width() + first_steps[i].width();
    }
    if (settled) return;
  }
}

// Solves for the change, not for the values, so that each step also mends the rounding of the last.
// Where that fails, it takes the targets.
bool Accelerator::Step(const Backup& backup, const Equations& equations,
                       std::vector<double>& values) {
  const std::span<const StateIndex> states = region_.states();
  if (!chain_.Build(region_, backup, values.data(), equations.discount, equations.gains, budget_)) {
    return false;
  }
  right_.resize(states.size());
  for (int i = 0; i < region_.size(); ++i) {
    const double change = equations.targets[i] - values[states[i]];
    right_[i] = IsHuge(change) ? 0 : change * chain_.stay(i);
  }
  const auto finite = [](double change) { return std::isfinite(change); };
  const bool solved = Solve(right_) && std::ranges::all_of(solution_, finite);
  // A jump into a set that is never left goes very far. It must not be taken for infinity.
  constexpr double kFarthest = kLargestFinite * 1e-10;
  for (int i = 0; i < region_.size(); ++i) {
    double& value = values[states[i]];
    value = solved && equations.gains[i] > 0
                ? std::clamp(value + solution_[i], -kFarthest, kFarthest)
                : equations.targets[i];
  }
  return solved;
}

// Neither method suits every chain, and nothing cheap tells which will. So each is given about as
// much work as the other has had.
bool Accelerator::Solve(std::span<const double> right) {
  if (region_.size() <= kFewStates) {
    return Eliminate(right, std::numeric_limits<std::int64_t>::max());
  }
  ++pace_.solves;
  const auto step_work = static_cast<std::int64_t>(2 * chain_.move_count() + 10 * right.size());
  const auto iterate = [&](int steps) {
    const double left = SolveByKrylov(chain_, right, steps, kKrylovGoal, budget_, solution_);
    if (left > kKrylovGoal) pace_.krylov_work += steps * step_work;
    return left;
  };
  if (pace_.eliminate_first && Eliminate(right, 2 * pace_.krylov_work)) return true;
  if (iterate(kBriefKrylovSteps) <= kKrylovGoal) return true;
  if (pace_.krylov_work > 2 * pace_.wasted_work && Eliminate(right, pace_.krylov_work)) return true;
  return iterate(kLongKrylovSteps) < 1;
}

bool Accelerator::Eliminate(std::span<const double> right, std::int64_t max_work) {
  const auto max_moves =
      static_cast<std::int64_t>(chain_.move_count() + kFillPerState * right.size());
  pace_.eliminate_first = SolveByElimination(
      chain_, right, max_work, max_moves + kFewStates * kFewStates, budget_, solution_);
  if (!pace_.eliminate_first) pace_.wasted_work = max_work;
  return pace_.eliminate_first;
}

}  // namespace fettle
