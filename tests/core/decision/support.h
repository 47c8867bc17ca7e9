// Small models, solved or not, as processes.

#pragma once

#include <memory>
#include <string>

#include "core/continuous/solve.h"
#include "core/decision/continuous/process.h"
#include "core/decision/discrete/process.h"
#include "core/discrete/compile.h"
#include "core/discrete/solver/solve.h"
#include "tests/core/support/example_specs.h"
#include "tests/support/matchers.h"

namespace fettle::decision {

using testing::ValueOf;

// Wear that starts at 0 and fails past 1, hidden unless `then` is set.
inline ContinuousSpec WearSpec(const std::string& next, const std::string& sd) {
  const ContinuousSpec::NormalByVariable fresh = {{"x", {"0", "0"}}};
  return {.discount = 0.9,
          .variables = {{"x", "-1.5", "1.5"}},
          .initial = fresh,
          .failure = {{.when = "x > 1", .cost = "20"}},
          .actions = {{"run", "", "", {{"x", {next, sd}}}}, {"renew", "2", "", fresh}},
          .inspections = {{"none"}, {"gauge", "0.05", "", "x", "0.05"}}};
}

// The results' names sort against their order of wear.
inline constexpr double kToWorn = 0.1;
inline constexpr double kToBroken = 0.2;
inline DiscreteSpec PumpSpec(bool announced) {
  const DiscreteSpec::Row fresh = {{"good", "1"}};
  return {.discount = 0.9,
          .ratings = {{"good"}, {"worn", "0.5"}, {"broken"}},
          .initial = fresh,
          .failure = {{.when = {"broken"}, .cost = "60", .then = announced ? "renew" : ""}},
          .actions = {{.name = "run",
                       .to = {{"good", {{"good", "0.9"}, {"worn", "0.1"}}},
                              {"worn", {{"worn", "0.8"}, {"broken", "0.2"}}},
                              {"broken", {{"broken", "1"}}}}},
                      {.name = "renew",
                       .cost = "8",
                       .to = {{"good", fresh}, {"worn", fresh}, {"broken", fresh}}}},
          .inspections = {{"none"},
                          {.name = "listen",
                           .cost = "0.4",
                           .shows = {{"good", {{"quiet", "0.95"}, {"loud", "0.05"}}},
                                     {"worn", {{"quiet", "0.2"}, {"loud", "0.8"}}},
                                     {"broken", {{"loud", "1"}}}}}}};
}

struct ContinuousCase {
  explicit ContinuousCase(const ContinuousSpec& spec, bool solve = true)
      : model(MustCompile(spec)),
        solution(solve ? ValueOf(Solve(model, {}, {}, {})) : ContinuousSolution()),
        process(NewProcess(*model, solution.policy.get(), model->InitialBelief())) {}

  std::shared_ptr<const ContinuousModel> model;
  ContinuousSolution solution;
  std::unique_ptr<const Process> process;
};

struct DiscreteCase {
  explicit DiscreteCase(const DiscreteSpec& spec)
      : model(ValueOf(CompileModel(spec))),
        solution(ValueOf(Solve(model, {.gap = 1e-3}, {}, {}))),
        process(NewProcess(*model, solution.policy.get(), {model->start})) {}

  std::shared_ptr<const DiscreteModel> model;
  DiscreteSolution solution;
  std::unique_ptr<const Process> process;
};

inline bool Never() { return false; }

}  // namespace fettle::decision
