// endurance_benchmark [MINUTES [PACE]]: works a daemon of its own, on loopback, with every activity
// at once. Fails on an error that was not asked for, or if the daemon grows.

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <span>
#include <sstream>
#include <thread>
#include <vector>

#include "tests/benchmarks/endurance/activities.h"
#include "tests/support/process.h"
#include "tests/support/usage.h"

namespace fettle::testing {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

std::atomic<int> faults = 0;

void Fail(const std::string& fault) {
  ++faults;
  fmt::print("FAULT: {}\n", fault);
}

// A turn that comes late is not made up for.
void Repeat(const Activity& activity, double pace, Clock::time_point end) {
  const auto period = duration_cast<Clock::duration>(Seconds(1 / (pace * activity.per_second)));
  int turn = 0;
  for (auto due = Clock::now(); due < end; due = std::max(due + period, Clock::now())) {
    std::this_thread::sleep_until(due);
    try {
      activity.run(turn++);
    } catch (const std::exception& error) {
      Fail(fmt::format("{}, turn {}: {}", activity.name, turn - 1, error.what()));
    }
  }
  fmt::print("{}: {} turns\n", activity.name, turn);
}

std::vector<Usage> Observe(pid_t daemon, Clock::time_point end) {
  std::vector<Usage> samples;
  while (Clock::now() < end) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    const Usage& now = samples.emplace_back(UsageOf(daemon));
    if (samples.size() % 30 != 0) continue;
    fmt::print("{:5} s: {:.1f} MB, {} threads, {} descriptors\n", samples.size(), now.megabytes,
               now.threads, now.descriptors);
  }
  return samples;
}

// Compares the medians of the second and the last quarter, since the first fills the caches.
void CheckFlat(std::span<const Usage> samples, const char* what, double Usage::* measure,
               double slack) {
  const auto median = [&](int quarter) {
    std::vector<double> values;
    for (const Usage& sample : samples.subspan(quarter * samples.size() / 4, samples.size() / 4)) {
      values.push_back(sample.*measure);
    }
    std::ranges::sort(values);
    return values.at(values.size() / 2);
  };
  fmt::print("{}, by quarter: {:.1f} {:.1f} {:.1f} {:.1f}\n", what, median(0), median(1), median(2),
             median(3));
  if (median(3) > median(1) + slack) Fail(fmt::format("{} grew by more than {}", what, slack));
}

void Run(double minutes, double pace) {
  RunningDaemon daemon;
  const std::vector<Activity> activities = PrepareActivities(daemon.address());
  const auto end = Clock::now() + duration_cast<Clock::duration>(Seconds(60 * minutes));
  std::vector<std::jthread> threads;
  for (const Activity& activity : activities) threads.emplace_back(Repeat, activity, pace, end);
  const std::vector<Usage> samples = Observe(daemon.id(), end);
  threads.clear();

  CheckFlat(samples, "MB", &Usage::megabytes, 10);
  CheckFlat(samples, "threads", &Usage::threads, 8);
  CheckFlat(samples, "descriptors", &Usage::descriptors, 4);
  daemon.Signal(SIGTERM);
  if (daemon.Wait() != 0) Fail("the daemon did not stop cleanly");
  std::istringstream log(daemon.Errors());
  for (std::string line; std::getline(log, line);) {
    const bool expected = line.find(" info ") != line.npos || line.find("CANCELLED") != line.npos;
    if (!expected) Fail("the daemon logged: " + line);
  }
}

}  // namespace
}  // namespace fettle::testing

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  fettle::testing::Run(argc > 1 ? std::stod(argv[1]) : 20, argc > 2 ? std::stod(argv[2]) : 1);
  fmt::print("{} faults\n", fettle::testing::faults.load());
  return fettle::testing::faults == 0 ? 0 : 1;
}
