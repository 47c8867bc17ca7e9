#include "core/decision/process.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace fettle::decision {

bool Outline::FailsTooRarely() const {
  constexpr double kMostActionsPerFailure = 200;
  double dearest = 0;
  for (const Action& action : actions) dearest = std::max(dearest, action.mends ? action.price : 0);
  return dearest > 0 && failure_price > kMostActionsPerFailure * dearest;
}

int Outline::DueInspection() const {
  int due = -1;
  for (int i = 0; i < inspections.size(); ++i) {
    if (rules.counts[i] && (due < 0 || inspections[i].price < inspections[due].price)) due = i;
  }
  return due;
}

int Outline::PhaseOf(int step) const {
  if (horizon) return step;
  std::int64_t period = 1;
  for (const Rules::Action& action : rules.actions) {
    period = std::lcm(period, std::int64_t{action.only_every});
    if (period > step) return step;
  }
  return static_cast<int>(step % period);
}

int Outline::StepsToWeigh(double weight, int most) const {
  if (discount >= 1) return most;
  return static_cast<int>(
      std::clamp<double>(std::ceil(std::log(weight) / std::log(discount)), 1, most));
}

absl::Status HaltedError() { return absl::CancelledError("the work was stopped"); }

absl::Status NoAnswerError() {
  return absl::FailedPreconditionError(
      "the policy leads to a belief at which no action is allowed in every possible rating");
}

}  // namespace fettle::decision
