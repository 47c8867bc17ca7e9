// The first half of a backup: at one belief, the best alpha-function to follow each item of news.

#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/continuous/mixture/alpha.h"
#include "core/continuous/mixture/bank.h"
#include "core/continuous/mixture/calendar.h"
#include "core/continuous/mixture/forecast.h"

namespace fettle::mixture {

// A choice, and what follows it. Successors are positions among the next stage's alpha-functions.
struct Plan {
  int action = 0;
  int inspection = 0;
  double value = 0;       // At the belief that it was made for.
  double gross_cost = 0;  // The size of the step's own costs there, gains and losses alike.
  std::optional<int> next_stage;
  // One for each outcome, or for each band of a gauge, or one alone. At the last step, none.
  std::vector<int> successors;
  std::vector<double> edges;  // Around the bands; the ends are infinite.
  int after_failure = 0;      // Where failure is announced.
};

// What may follow a step.
struct Future {
  const Forecaster& forecaster;
  const Calendar& calendar;
  const Bank& bank;
  std::function<std::span<const Alpha>(int stage)> alphas;
};

// The best plan for each open choice, by action and then by inspection. Thread-safe.
std::vector<Plan> PlanEachChoice(const Future& future, int stage, const Belief& belief);

Plan PlanChoice(const Future& future, int stage, const Belief& belief, int action, int inspection);

}  // namespace fettle::mixture
