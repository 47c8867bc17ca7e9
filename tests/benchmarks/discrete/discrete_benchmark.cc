// Times how soon discrete POMDPs reach both of the bounds that SARSOP has after a given time,
// beside zmdp, and how much memory the daemon needs for that.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>

#include "core/discrete/solver/solve.h"
#include "fettle/client.h"
#include "server/formats/discrete/writers.h"
#include "server/formats/model_files.h"
#include "server/kinds/discrete/discrete_spec.h"
#include "tests/benchmarks/discrete/components.h"
#include "tests/support/process.h"

namespace fettle {
namespace {

using Model = std::shared_ptr<const DiscreteModel>;
using Path = std::filesystem::path;

constexpr int kSeeds = 3;

// A model with no discount gets this one, since the peers need one.
constexpr double kStandInDiscount = 0.999;

// zmdp is given this many times as long as Fettle took.
constexpr double kZmdpPatience = 10;

struct Peers {
  std::string sarsop;
  std::string zmdp;
  double seconds = 20;
};

// In rewards.
struct Bounds {
  double lower = 0;
  double upper = 0;

  bool Within(const Bounds& other) const { return lower >= other.lower && upper <= other.upper; }
};

Model ReadModel(const Path& path) {
  v1::Model model =
      server::ReadModelFiles(ReadModelFiles(path).value(), kUnlimitedBytes).value().model;
  if (model.discrete_pomdp().discount() == 1)
    model.mutable_discrete_pomdp()->set_discount(kStandInDiscount);
  return server::ToDiscreteModel(model).value();
}

// 0 once the process has ended.
double PeakMegabytes(const testing::Process& process) {
  std::ifstream status(fmt::format("/proc/{}/status", process.id()));
  double kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kilobytes;
  }
  return kilobytes * 1.024e-3;
}

// Its last report within the time, by its own clock, which leaves out loading.
Bounds RunSarsop(const Peers& peers, const Path& path, double& megabytes) {
  testing::Process sarsop("/usr/bin/stdbuf",
                          {"-oL", peers.sarsop, path, "--precision", "1e-9", "--timeout",
                           std::to_string(peers.seconds), "--output", "/dev/null"});
  for (double peak = 0; (peak = PeakMegabytes(sarsop)) > 0; usleep(50'000)) {
    if (sarsop.Output().find("finishing") != std::string::npos) break;
    megabytes = peak;
  }
  Bounds last;
  std::istringstream output(sarsop.Output());
  for (std::string line; std::getline(output, line);) {
    double count = 0;
    Bounds read;
    if (std::istringstream(line) >> count >> count >> count >> read.lower >> read.upper)
      last = read;
  }
  return last;
}

std::optional<double> ZmdpSeconds(const Peers& peers, const Path& path, const Bounds& target,
                                  double limit) {
  const testing::TemporaryFolder folder;
  testing::Process(peers.zmdp,
                   {"benchmark", "-t", std::to_string(limit), "-p", "1e-9",
                    "--evaluationFirstEpochWallclockSeconds", "1e6", "--evaluationTrialsPerEpoch",
                    "1", "--boundsOutputFile", folder / "bounds", "--evaluationOutputFile",
                    folder / "values", "--scoresOutputFile", folder / "scores",
                    "--simulationTraceOutputFile", folder / "trace", path})
      .Wait();
  std::ifstream bounds(folder / "bounds");
  if (!bounds) throw std::runtime_error("zmdp wrote no bounds");
  for (std::string line; std::getline(bounds, line);) {
    double seconds = 0;
    Bounds read;
    if (std::istringstream(line) >> seconds >> read.lower >> read.upper && read.Within(target))
      return seconds;
  }
  return std::nullopt;
}

// The median over seeds.
double SecondsToReach(const Model& model, const Bounds& target, int threads) {
  std::vector<double> times(kSeeds, 60);
  for (std::uint64_t seed = 0; seed < kSeeds; ++seed) {
    std::stop_source stop;
    const auto watch = [&](const Progress& now) {
      const Bounds bounds =
          model->in_rewards ? Bounds{*now.lower, *now.upper} : Bounds{-*now.upper, -*now.lower};
      if (bounds.Within(target) && stop.request_stop()) times[seed] = now.seconds;
    };
    Solve(model, {.gap = 1e-9, .seed = seed, .limits = {.seconds = 60, .threads = threads}},
          stop.get_token(), watch)
        .IgnoreError();
  }
  std::ranges::sort(times);
  return times[kSeeds / 2];
}

// For reading the file and solving for this long, above the idle daemon's.
double DaemonMegabytes(const Path& path, double seconds) {
  const testing::RunningDaemon daemon({"--job-priority", "normal"});
  const Client client(daemon.address());
  client.ListModels().IgnoreError();
  const double idle = PeakMegabytes(daemon);
  v1::SolveOptions options;
  options.set_gap(1e-9);
  options.set_threads(1);
  options.set_time_limit(seconds);
  client.Solve(client.CreateModelFromFile(path).value().name(), options).value();
  return PeakMegabytes(daemon) - idle;
}

// `path` is the model as the peers can read it.
void Race(const Peers& peers, const Model& model, const Path& path) {
  double their_megabytes = 0;
  const Bounds target = RunSarsop(peers, path, their_megabytes);
  const double one = SecondsToReach(model, target, 1);
  const double two = SecondsToReach(model, target, 2);
  fmt::print(
      "{}: [{}, {}] in {:.3f} s, {:.0f} times sooner; two threads {:.2f} times that; {:.0f} MB "
      "against {:.0f}",
      path.stem().string(), target.lower, target.upper, one, peers.seconds / one, one / two,
      DaemonMegabytes(path, one), their_megabytes);
  if (!peers.zmdp.empty() && path.extension() == ".pomdp") {
    const std::optional<double> theirs = ZmdpSeconds(peers, path, target, kZmdpPatience * one);
    fmt::print("; zmdp takes {}{:.1f} times as long", theirs ? "" : "over ",
               theirs ? *theirs / one : kZmdpPatience);
  }
  fmt::print("\n");
  std::fflush(stdout);
}

void WriteAndRace(const Peers& peers, const Model& model, const std::string& name) {
  const testing::TemporaryFolder folder;
  const Path path = folder / (name + ".pomdp");
  std::ofstream(path) << server::WritePomdp(*model, kUnlimitedBytes).value().text;
  Race(peers, model, path);
}

}  // namespace
}  // namespace fettle

int main(int argc, char** argv) {
  CLI::App app("Times discrete POMDPs beside SARSOP and zmdp.");
  std::vector<std::string> files;
  std::vector<std::array<int, 3>> systems;
  fettle::Peers peers;
  app.add_option("models", files, "Model files")->check(CLI::ExistingFile);
  app.add_option("--system", systems, "A random k-out-of-n system: n, k and a seed")
      ->allow_extra_args(false);
  app.add_option("--sarsop", peers.sarsop, "SARSOP's pomdpsol")
      ->required()
      ->check(CLI::ExistingFile);
  app.add_option("--zmdp", peers.zmdp, "The program zmdp")->check(CLI::ExistingFile);
  app.add_option("--seconds", peers.seconds, "SARSOP's time");
  CLI11_PARSE(app, argc, argv);
  for (const fettle::Path path : files) {
    const fettle::Model model = fettle::ReadModel(path);
    // The peers maximise costs too.
    if (model->in_rewards) {
      fettle::Race(peers, model, path);
    } else {
      fettle::WriteAndRace(peers, model, path.stem());
    }
  }
  for (const auto& [components, needed, seed] : systems) {
    fettle::WriteAndRace(
        peers,
        std::make_shared<fettle::DiscreteModel>(fettle::RandomComponents(components, needed, seed)),
        fmt::format("{}-of-{}-seed-{}", needed, components, seed));
  }
}
