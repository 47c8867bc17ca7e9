#include "core/imdp/certify/certifier.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fettle {
namespace {

// A value that has grown this far has no bound to settle on, and gives up.
constexpr double kDiverged = 1e45;

}  // namespace

struct Certifier::Check {
  void Merge(const Check& other) {
    proven = proven && other.proven;
    unsettled = std::max(unsettled, other.unsettled);
  }

  bool proven = true;
  double unsettled = 0;  // The greatest change among the states that are not yet near their target.
};

void Certifier::Certify(Side side, std::span<const StateIndex> states, Backup& backup,
                        std::span<const double> guesses, const Tolerance& margin,
                        PlanStage& stage) {
  std::vector<double>& values = side == Side::kUpper ? stage.upper : stage.lower;
  region_.Assign(states, backup);
  accelerator_.Restart();
  const int size = region_.size();
  targets_.resize(size);
  gains_.resize(size);
  proven_.resize(size);
  for (int i = 0; i < size; ++i) proven_[i] = std::exchange(values[states[i]], guesses[states[i]]);

  while (const std::optional<Check> check = Sweep(side, backup, values, margin)) {
    for (int i = 0; i < size && check->proven; ++i) {
      proven_[i] = values[states[i]];
      if (side == Side::kUpper) stage.decisions.Copy(states[i], backup.decisions());
    }
    if (check->unsettled == 0) break;
    const bool jump = accelerator_.ShouldJump(check->unsettled);
    if (jump) accelerator_.Jump(backup, {targets_, gains_, discount_}, values);
    for (int i = 0; i < size; ++i) {
      double& value = values[states[i]];
      value = jump ? std::clamp(value, range_.lower, range_.upper) : targets_[i];
    }
  }
  for (int i = 0; i < size; ++i) values[states[i]] = proven_[i];
}

// A state at the end of the range needs no proof, and stays there while its backup lies beyond.
std::optional<Certifier::Check> Certifier::Sweep(Side side, Backup& backup,
                                                 const std::vector<double>& values,
                                                 const Tolerance& margin) {
  const auto sign = static_cast<double>(side);
  const double limit = side == Side::kUpper ? range_.upper : range_.lower;
  const Tolerance tolerance = {margin.absolute / 4, margin.relative / 4};
  return region_.Sweep<Check>(
      backup, values.data(), tolerance, budget_, [&](Check& check, int i, const Enclosure& step) {
        const double value = values[region_.states()[i]];
        const double outer = side == Side::kUpper ? step.upper : step.lower;
        const double inner = side == Side::kUpper ? step.lower : step.upper;
        // The margin must outweigh the noise in a backup, or the values would never settle.
        const double noise = IsHuge(inner) || IsHuge(outer) ? 0 : step.width();
        const double extra = IsHuge(outer) ? 0 : std::max(margin.At(outer), noise);
        const double target = sign * outer > kDiverged
                                  ? limit
                                  : std::clamp(outer + sign * extra, range_.lower, range_.upper);
        targets_[i] = target;
        // A margin that shrinks with the value must be known to a jump, or it would overshoot.
        const bool shrinks = sign * outer < 0 && extra > margin.absolute;
        gains_[i] = target == limit || IsHuge(outer) ? 0 : shrinks ? 1 - margin.relative : 1;

        const bool infinite = IsHuge(outer) && value == outer;
        const bool proven = sign * (value - outer) > 0 || value == limit || infinite;
        const double distance = std::abs(target - value);
        check.Merge({proven, proven && distance <= extra ? 0 : std::max(distance, extra)});
      });
}

}  // namespace fettle
