// Times continuous POMDPs in process: the way to a good policy beside SARSOP, a default solve by
// each method, a query and an update.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "core/continuous/check.h"
#include "core/continuous/episode.h"
#include "core/continuous/filter.h"
#include "core/continuous/solve.h"
#include "server/formats/model_files.h"
#include "server/kinds/continuous_spec.h"
#include "tests/benchmarks/baseline_lattice.h"

namespace fettle {
namespace {

using Model = std::shared_ptr<const ContinuousModel>;
using Path = std::filesystem::path;

constexpr double kShortfall = 0.01;
constexpr int kSeeds = 5;

Model ReadModel(const Path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  v1::FileSet files;
  auto& file = *files.add_files();
  file.set_name(path.filename());
  file.set_content(text.str());
  return CompileModel(server::ToContinuousSpec(server::ReadModelFiles(files).value().model))
      .value();
}

// A policy too near the target to tell counts as short of it.
bool Reaches(const ContinuousPolicy& policy, double target) {
  const auto surely = [&](const Measurement& m) { return m.cost + 2 * m.standard_error <= target; };
  Budget budget({}, {});
  return surely(Measure(policy, 1, budget, [&](const Measurement& so_far) {
    return surely(so_far) || so_far.cost > target + so_far.standard_error || so_far.episodes > 8000;
  }));
}

// The median over seeds of the least time limit, in steps of a quarter, that gives a good policy.
double SecondsToReach(const Model& model, double target) {
  std::vector<double> times;
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    for (double limit = 8e-4; times.size() == seed; limit *= 1.25) {
      const ContinuousSolution solution =
          Solve(model, {.seed = seed, .limits = {.seconds = limit, .threads = 1}}, {}, {}).value();
      if (Reaches(*solution.policy, target) || limit > 1) times.push_back(solution.seconds);
    }
  }
  std::ranges::sort(times);
  return times[kSeeds / 2];
}

// When SARSOP's lower bound first reaches the target. Its clock leaves out loading.
std::optional<double> SarsopSeconds(const Path& sarsop, const Path& lattice, double target) {
  const auto quoted = [](const Path& path) { return (std::ostringstream() << path).str(); };
  const std::string command = fmt::format("stdbuf -oL {} {} --timeout 60 --output /dev/null",
                                          quoted(sarsop), quoted(lattice));
  // Closing the pipe ends the solver at its next line.
  const std::unique_ptr<FILE, decltype(&pclose)> output(
      popen(command.c_str(), "r"), pclose);  // NOLINT(bugprone-command-processor)
  for (std::array<char, 512> line; std::fgets(line.data(), line.size(), output.get()) != nullptr;) {
    double seconds = 0;
    double trials = 0;
    double backups = 0;
    double lower = 0;
    if (std::istringstream(line.data()) >> seconds >> trials >> backups >> lower &&
        -lower <= target)
      return seconds;
  }
  return std::nullopt;
}

void Race(const Model& model, double best_value, const Path& sarsop, const Path& lattice) {
  const double best_cost = model->InOwnTerms(best_value);
  const double target = best_cost + kShortfall * std::abs(best_cost);
  const double ours = SecondsToReach(model, target);
  fmt::print("  within 1% of {:.4g}: {:.2f} ms", best_value, 1e3 * ours);
  if (!std::filesystem::exists(lattice)) WriteBaselineLattice(*model, lattice);
  if (const std::optional<double> theirs = SarsopSeconds(sarsop, lattice, target)) {
    fmt::print("; SARSOP {:.2f} s, {:.0f} times as long\n", *theirs, *theirs / ours);
  } else {
    fmt::print("; SARSOP not within 60 s\n");
  }
}

// At the beliefs that the policy meets.
void TimeServing(const ContinuousPolicy& policy) {
  const ContinuousModel& model = policy.model();
  std::vector<std::pair<Belief, StepReport>> steps;
  Random random(1);
  while (steps.size() < 20'000) {
    Episode episode(model, model.InitialBelief(), random);
    for (int step = 0; step < 40 && !episode.ended(); ++step) {
      Belief before = episode.belief();
      const Choice choice = policy.Query(before)->front();
      const Arrival& arrival = episode.Step(choice.action, choice.inspection, random);
      steps.emplace_back(std::move(before), StepReport{choice.action, choice.inspection,
                                                       arrival.seen, arrival.failed});
    }
  }
  const auto microseconds = [&](const auto& call) {
    const auto start = std::chrono::steady_clock::now();
    for (const auto& [belief, report] : steps) call(belief, report);
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
               .count() /
           steps.size();
  };
  fmt::print("; query {:.1f} us, update {:.1f} us\n",
             microseconds([&](const Belief& belief, const StepReport& /*report*/) {
               policy.Query(belief).IgnoreError();
             }),
             microseconds([&](const Belief& belief, const StepReport& report) {
               UpdateBelief(model, belief, report);
             }));
}

// Returns what the policy claims at the start.
double TimeSolve(const Model& model, const std::string& method) {
  const ContinuousSolution solution = Solve(model, {.method = method}, {}, {}).value();
  fmt::print("  {}: {:.4g}{} in {:.2f} s ({})", solution.method, solution.value,
             solution.stop_reason == StopReason::kConverged ? "" : ", not converged,",
             solution.seconds, solution.resolution);
  TimeServing(*solution.policy);
  return solution.policy->Query(model->InitialBelief())->front().value;
}

}  // namespace
}  // namespace fettle

int main(int argc, char** argv) {
  CLI::App app("Times continuous POMDPs.");
  std::vector<std::string> models;
  std::string method;
  std::string sarsop;
  std::string lattices;
  app.add_option("models", models, "Model files")->required()->check(CLI::ExistingFile);
  app.add_option("--method", method, "Left out: the solver chooses");
  CLI::Option* const peer =
      app.add_option("--sarsop", sarsop, "SARSOP's pomdpsol")->check(CLI::ExistingFile);
  peer->needs(app.add_option("--lattices", lattices,
                             "A folder with STEM.pomdp for each model; missing ones are written")
                  ->check(CLI::ExistingDirectory));
  CLI11_PARSE(app, argc, argv);
  for (const fettle::Path path : models) {
    fmt::print("{}\n", path.stem().string());
    const fettle::Model model = fettle::ReadModel(path);
    const double best = fettle::TimeSolve(model, method);
    if (!sarsop.empty())
      fettle::Race(model, best, sarsop, lattices / path.filename().replace_extension(".pomdp"));
    std::fflush(stdout);
  }
}
