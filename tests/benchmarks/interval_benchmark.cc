// Times loading, solving and querying interval MDPs, beside IntervalMDP.jl in the same run.
//
//   interval_benchmark FOLDER [CASES [JULIA]]
//
// FOLDER takes about 500 MB of model files. CASES holds the published models, in robot207/ and
// prism/. JULIA is a program that starts Julia with IntervalMDP.jl 0.6 on its load path.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "fettle/client.h"
#include "server/registry/entries.h"
#include "tests/benchmarks/interval_models.h"
#include "tests/support/matchers.h"

namespace fettle {
namespace {

using testing::ValueOf;

struct Seconds {
  double cpu = INFINITY;
  double wall = INFINITY;
};

// The least of several runs.
Seconds Time(const std::function<void()>& work) {
  using Clock = std::chrono::steady_clock;
  Seconds least;
  double spent = 0;
  for (int run = 0; run < 3 || spent < 0.3; ++run) {
    const std::clock_t cpu_start = std::clock();
    const Clock::time_point start = Clock::now();
    work();
    const double cpu = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
    least = {std::min(least.cpu, cpu),
             std::min(least.wall, std::chrono::duration<double>(Clock::now() - start).count())};
    spent += cpu;
  }
  return least;
}

struct Solved {
  double seconds;
  double value;
};

struct PeerFigures {
  double load_seconds;
  Solved discounted;
  Solved property;
};

std::vector<PeerFigures> RunPeer(const std::string& julia, const std::vector<std::string>& stems) {
  const std::string command =
      fmt::format("'{}' '{}' '{}'", julia, FETTLE_PEER_SCRIPT, fmt::join(stems, "' '"));
  // NOLINTNEXTLINE(bugprone-command-processor): the user names the program.
  const std::unique_ptr<FILE, int (*)(FILE*)> output(popen(command.c_str(), "r"), pclose);
  std::vector<PeerFigures> all(stems.size());
  for (auto& [load, discounted, property] : all) {
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
    if (std::fscanf(output.get(), "%lf %lf %lf %lf %lf", &load, &discounted.seconds,
                    &discounted.value, &property.seconds, &property.value) != 5) {
      throw std::runtime_error("the peer gave no figures");
    }
  }
  return all;
}

// From the disk to a model that the daemon has checked and named.
server::ModelEntry Load(const std::string& stem) {
  v1::ModelOverrides overrides;
  overrides.set_discount(0.95);
  return ValueOf(server::MakeModelEntry(
      ValueOf(server::ReadModelFiles(ValueOf(ReadModelFiles(stem + ".tra")))), overrides));
}

double QueryMicroseconds(const server::CompiledPolicy& policy, int state_count) {
  constexpr int kQueries = 10'000;
  std::vector<v1::Query> queries(kQueries);
  for (int i = 0; i < kQueries; ++i)
    queries[i].mutable_belief()->set_state(std::to_string(7919 * i % state_count));
  const Seconds seconds = Time([&] {
    for (const v1::Query& query : queries) {
      if (v1::Answer answer; !policy.Query(query, answer).ok())
        throw std::runtime_error("a query failed");
    }
  });
  return seconds.cpu / kQueries * 1e6;
}

// Prints a row of the table, and returns how many times faster than the peer the solve was.
double CompareSolve(const server::ModelEntry& model, const std::string& title,
                    const std::string& property, const Solved& peer) {
  const server::JobContext job = {WorkerPool::Default(), {}, [](const v1::Progress&) {}};
  v1::SolveOptions options;
  options.set_property(property);
  server::Solution solution;
  const auto time_with = [&](int threads) {
    options.set_threads(threads);
    return Time([&] { solution = ValueOf(model.compiled->Solve(options, job)); });
  };
  const Seconds one = time_with(1);
  const Seconds two = time_with(2);
  const v1::SolveResult& result = solution.result;
  if (result.stop_reason() != v1::STOP_REASON_CONVERGED)
    throw std::runtime_error(title + " did not converge");
  const int states = model.record.outline().state_count();
  fmt::print("{:20} {:9.5f} {:9.4f} {:7.0f} {:8.2f} {:7.1f} {:9.2f}  [{:.9f}, {:.9f}]  {:.9f}\n",
             title, one.cpu, peer.seconds, peer.seconds / one.cpu, one.wall / two.wall,
             1.0 * result.backups() / states, QueryMicroseconds(*solution.policy, states),
             result.lower(), result.upper(), peer.value);
  return peer.seconds / one.cpu;
}

void Run(const std::filesystem::path& folder, const std::string& cases, const std::string& julia) {
  std::filesystem::create_directories(folder);
  const std::vector<std::string> stems = WriteIntervalModels(cases, folder);
  const std::vector<PeerFigures> peer =
      julia.empty() ? std::vector<PeerFigures>(stems.size(), {NAN, {NAN, NAN}, {NAN, NAN}})
                    : RunPeer(julia, stems);

  fmt::print("{:20} {:>9} {:>9} {:>7} {:>8} {:>7} {:>9}  proven bounds, and the peer's value\n",
             "CPU seconds", "Fettle", "peer", "ratio", "2 cores", "sweeps", "query us");
  double solve_logs = 0;
  double load_logs = 0;
  for (std::size_t i = 0; i < stems.size(); ++i) {
    const std::string name = std::filesystem::path(stems[i]).filename();
    const double load = Time([&] { Load(stems[i]); }).cpu;
    fmt::print("{:20} {:9.5f} {:9.4f} {:7.1f}\n", name + " load", load, peer[i].load_seconds,
               peer[i].load_seconds / load);
    load_logs += std::log(peer[i].load_seconds / load);
    const server::ModelEntry model = Load(stems[i]);
    solve_logs +=
        std::log(CompareSolve(model, name + " discounted", "Rmaxmin=? [ C ]", peer[i].discounted));
    solve_logs += std::log(CompareSolve(model, name + " reach", "", peer[i].property));
  }
  fmt::print("Geometric means of the ratios: solving {:.0f}, loading {:.1f}\n",
             std::exp(solve_logs / (2.0 * stems.size())), std::exp(load_logs / stems.size()));
}

}  // namespace
}  // namespace fettle

int main(int argc, char** argv) {
  if (argc < 2 || argc > 4) {
    fmt::print(stderr, "usage: interval_benchmark FOLDER [CASES [JULIA]]\n");
    return 2;
  }
  fettle::Run(argv[1], argc > 2 ? argv[2] : "", argc > 3 ? argv[3] : "");
}
