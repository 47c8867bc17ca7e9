// Stochastic systems by the default method: the time and memory that a gap takes, and how both grow
// with the grid. Each solve runs in a process of its own, so that its peak memory is its own.

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <ctime>
#include <functional>

#include "core/abstraction/simulate.h"
#include "core/abstraction/solve.h"
#include "tests/core/abstraction/example_systems.h"

namespace fettle {
namespace {

struct Case {
  std::string name;
  SystemSpec spec;
  double gap;
  std::vector<int> cells;  // About the grid that meets the gap. Empty: its growth is not measured.
};

// Fill the lower of two tanks that drain by Torricelli's law.
SystemSpec Tanks() {
  return {.horizon = 12,
          .variables = {{"upper", "0", "4", 20}, {"lower", "0", "4", 20}},
          .controls = {{"pump", 0, 1}},
          .start = {{"upper", "1"}, {"lower", "0.8"}},
          .next = {{"upper", {"upper + pump - 0.45 * sqrt(upper)", "0.15"}},
                   {"lower", {"lower + 0.45 * sqrt(upper) - 0.4 * sqrt(lower)", "0.12"}}},
          .reach = {{{"upper", {"0.9", "2.1"}}, {"lower", {"2.35", "2.9"}}}}};
}

// Keep three rooms in range with one heater, which serves either end.
SystemSpec Rooms() {
  return {.horizon = 8,
          .variables = {{"a", "17", "23", 10}, {"b", "17", "23", 10}, {"c", "17", "23", 10}},
          .controls = {{"power", 0, 1.5}, {.name = "side", .values = {0, 1}}},
          .start = {{"a", "19"}, {"b", "20"}, {"c", "20.5"}},
          .next = {{"a", {"0.8 * a + 0.15 * b + 0.5 + power * side", "0.45"}},
                   {"b", {"0.7 * b + 0.15 * (a + c)", "0.4"}},
                   {"c", {"0.8 * c + 0.15 * b + 0.5 + power * (1 - side)", "0.45"}}}};
}

// Release water for power; the inflow is less certain when the level is high.
SystemSpec Reservoir() {
  return {.discount = 0.98,
          .variables = {{"level", "0", "10", 100}},
          .controls = {{"release", 0, 2.5}},
          .start = {{"level", "4"}},
          .next = {{"level", {"level + 1 - release", "0.3 + 0.04 * level"}}},
          .reward = "sqrt(level + 1) * log(1 + release)",
          .exit_cost = "20"};
}

double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

bool Measure(const Case& test, int threads) {
  const auto model = CompileModel(test.spec).value();
  const double before = CpuSeconds();
  const SystemSolution solution =
      Solve(model, {.gap = test.gap, .limits = {.seconds = 60, .threads = threads}}, {}, {})
          .value();
  const double cpu = CpuSeconds() - before;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const Simulation run =
      Simulate(*solution.policy, model->start, {.episodes = 5000}, {}, {}).value();
  const int cells = solution.policy->grid().cell_count();
  fmt::print("{:10} {:6} {:7} {:7} {:8.2f} {:7.2f} {:5} {:9.1f} {:9.5f} {:9.5f} {:9.5f} {:9.4f}\n",
             test.name, test.gap, threads, cells, solution.seconds, cpu, usage.ru_maxrss / 1000,
             1e6 * cpu / solution.backups, solution.mean_gap, solution.lower, solution.upper,
             run.mean);
  const double noise = 4 * run.standard_error + 1e-3;
  return solution.stop_reason == StopReason::kConverged && run.mean > solution.lower - noise &&
         run.mean < solution.upper + noise;
}

bool InOwnProcess(const std::function<bool()>& task) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) std::exit(task() ? 0 : 1);
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0;
}

void PrintHeader(std::string_view title) {
  fmt::print("\n{}\n{:10} {:>6} {:>7} {:>7} {:>8} {:>7} {:>5} {:>9} {:>9} {:>9} {:>9} {:>9}\n",
             title, "system", "gap", "threads", "cells", "seconds", "cpu", "MB", "us/backup",
             "mean gap", "lower", "upper", "simulated");
}

int Run() {
  const std::vector<Case> cases = {{"parking", ParkingSystem(), 0.05, {60, 45}},
                                   {"robot", RobotSystem(), 0.002, {32, 32}},
                                   {"building", BuildingSystem(), 0.15, {9, 9, 7, 7}},
                                   {"bearing", BearingSystem(), 0.02, {300}},
                                   {"tanks", Tanks(), 0.05},
                                   {"rooms", Rooms(), 0.1},
                                   {"reservoir", Reservoir(), 0.01}};
  bool passed = true;
  PrintHeader("To a gap, from the grid of the file");
  for (const Case& test : cases) {
    for (const int threads : {1, 2}) passed &= InOwnProcess([&] { return Measure(test, threads); });
  }
  PrintHeader("From grids of 1, 3 and 10 times the cells that the gap needs");
  for (Case test : cases) {
    for (const double growth : {1, 3, 10}) {
      for (std::size_t i = 0; i < test.cells.size(); ++i) {
        test.spec.variables[i].cells =
            std::lround(test.cells[i] * std::pow(growth, 1.0 / test.cells.size()));
      }
      if (!test.cells.empty()) passed &= InOwnProcess([&] { return Measure(test, 1); });
    }
  }
  if (!passed) fmt::print("\nA solve did not converge, or a simulation left its bounds.\n");
  return passed ? 0 : 1;
}

}  // namespace
}  // namespace fettle

int main() { return fettle::Run(); }
