// Times the real daemon over loopback, on each model file given or else on three examples.

#include <fettle/client.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/process.h"

namespace fettle {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kRounds = 10;
constexpr int kCallsInRound = 2'000;
constexpr int kBatchSize = 1'000;

double Seconds(const std::function<void()>& work) {
  const Clock::time_point start = Clock::now();
  work();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double Quantile(std::vector<double> samples, double share) {
  std::ranges::sort(samples);
  return samples[static_cast<std::size_t>(share * (samples.size() - 1))];
}

class Benchmark {
 public:
  Benchmark(const Client& client, const std::string& file)
      : client_(client),
        model_(client.CreateModelFromFile(file).value()),
        policy_(client.Solve(model_.name()).value().policy()),
        steps_(Walk()) {}

  void Run() {
    fmt::print("{}\n", model_.name());
    TimeQueries();
    TimeBatches();
    TimeCancellation();
  }

 private:
  // Beliefs that the policy meets, each with a gauge's reading for the step after it.
  std::vector<v1::Query> Walk() const {
    constexpr int kWalkLength = 20;
    const auto& inspections = model_.outline().inspections();
    const auto gauge =
        std::ranges::find_if(inspections, &v1::ModelOutline::Inspection::gives_reading);
    const std::string& variable = model_.outline().variables(0).name();
    std::mt19937 random(1);
    std::vector<v1::Query> steps;
    v1::Answer answer;
    while (steps.size() < kBatchSize) {
      if (steps.size() % kWalkLength == 0) answer = client_.QueryPolicy(policy_).value();
      v1::Query step;
      *step.mutable_belief() = answer.update().belief();
      step.mutable_report()->set_action(answer.action());
      const v1::Answer unseen = client_.QueryPolicy(policy_, step).value();
      const bool inspected =
          answer.inspection() == (gauge == inspections.end() ? "" : gauge->name());
      if (gauge != inspections.end()) {
        const double noise = std::normal_distribution<double>()(random);
        step.mutable_report()->set_inspection(gauge->name());
        step.mutable_report()->set_reading(unseen.update().mean().at(variable) +
                                           noise * unseen.update().sd().at(variable));
      }
      answer = inspected ? client_.QueryPolicy(policy_, step).value() : unseen;
      steps.push_back(step);
    }
    return steps;
  }

  // Solves that keep every thread of the pool busy for longer than a round.
  std::vector<std::string> StartSolves() const {
    v1::Task task;
    task.mutable_solve()->set_model(
        client_.CreateModelFromFile(testing::Example("corridor.yaml")).value().name());
    task.mutable_solve()->mutable_options()->set_method("mixture");
    std::vector<std::string> jobs(std::thread::hardware_concurrency());
    for (std::string& job : jobs) job = client_.CreateJob(task).value().name();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    return jobs;
  }

  // Returns the seconds that each cancellation took.
  std::vector<double> Cancel(const std::vector<std::string>& jobs) const {
    std::vector<double> seconds;
    for (const std::string& job : jobs) {
      seconds.push_back(Seconds([&] {
        if (client_.CancelJob(job).value().state() != v1::Job::STATE_CANCELLED) {
          throw std::runtime_error("a solve ended before it was cancelled");
        }
      }));
    }
    return seconds;
  }

  // What is compared takes turns, so that drift in the machine touches all alike.
  void TimeQueries() const {
    std::vector<v1::Query> queries = steps_;
    for (v1::Query& query : queries) query.clear_report();
    v1::BatchQueryPolicyRequest nothing;
    nothing.set_policy(policy_);
    std::vector<double> empty;
    std::vector<double> idle;
    std::vector<double> loaded;
    const auto sample = [&](std::vector<double>& microseconds, bool with_empty) {
      for (int i = 0; i < kCallsInRound; ++i) {
        const v1::Query& query = queries[i % queries.size()];
        microseconds.push_back(1e6 * Seconds([&] { client_.QueryPolicy(policy_, query).value(); }));
        if (!with_empty) continue;
        empty.push_back(1e6 * Seconds([&] { client_.BatchQueryPolicy(nothing).value(); }));
      }
    };
    for (int round = 0; round < kRounds; ++round) {
      sample(idle, /*with_empty=*/true);
      const std::vector<std::string> jobs = StartSolves();
      sample(loaded, /*with_empty=*/false);
      Cancel(jobs);
    }
    fmt::print("  median: query {:.0f} us, empty RPC {:.0f} us, ratio {:.2f} (at most 1.5)\n",
               Quantile(idle, 0.5), Quantile(empty, 0.5),
               Quantile(idle, 0.5) / Quantile(empty, 0.5));
    fmt::print(
        "  99th percentile: under solves {:.0f} us, idle {:.0f} us, ratio {:.2f} (at most 3)\n",
        Quantile(loaded, 0.99), Quantile(idle, 0.99),
        Quantile(loaded, 0.99) / Quantile(idle, 0.99));
  }

  void TimeBatches() const {
    v1::BatchQueryPolicyRequest both;
    both.set_policy(policy_);
    v1::BatchUpdateBeliefsRequest updates;
    updates.set_model(model_.name());
    for (const v1::Query& step : steps_) {
      *both.add_queries() = step;
      v1::Update& update = *updates.add_updates();
      *update.mutable_belief() = step.belief();
      *update.mutable_report() = step.report();
    }
    const auto rate = [](const std::function<void()>& batch) {
      std::vector<double> seconds(3 * kRounds);
      for (double& sample : seconds) sample = Seconds(batch);
      return kBatchSize / Quantile(seconds, 0.5);
    };
    const double in_one_call = rate([&] { client_.BatchQueryPolicy(both).value(); });
    const double in_two_calls = rate([&] {
      v1::BatchUpdateBeliefsResponse updated = client_.BatchUpdateBeliefs(updates).value();
      v1::BatchQueryPolicyRequest queries;
      queries.set_policy(policy_);
      for (v1::UpdatedBelief& one : *updated.mutable_beliefs()) {
        queries.add_queries()->mutable_belief()->Swap(one.mutable_belief());
      }
      client_.BatchQueryPolicy(queries).value();
    });
    fmt::print(
        "  update and query, beliefs a second: {:.0f} in one call, {:.0f} in two (at least "
        "50000)\n",
        in_one_call, in_two_calls);
  }

  void TimeCancellation() const {
    double slowest = 0;
    for (int round = 0; round < kRounds; ++round) {
      slowest = std::max(slowest, std::ranges::max(Cancel(StartSolves())));
    }
    fmt::print("  slowest cancellation: {:.1f} ms (at most 200)\n", 1e3 * slowest);
  }

  const Client& client_;
  v1::StoredModel model_;
  std::string policy_;
  std::vector<v1::Query> steps_;
};

}  // namespace
}  // namespace fettle

int main(int argc, char** argv) {
  using fettle::testing::Example;
  std::vector<std::string> files(argv + 1, argv + argc);
  if (files.empty()) files = {Example("bridge.yaml"), Example("laser.yaml"), Example("pipe.yaml")};
  const fettle::testing::RunningDaemon daemon;
  const fettle::Client client(daemon.address());
  for (const std::string& file : files) fettle::Benchmark(client, file).Run();
}
