// Times assets on the real daemon over loopback, with a SQLite store under $TMPDIR:
//   asset_benchmark [rates] [history] [million]

#include <fcntl.h>
#include <fettle/client.h>
#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <ctime>
#include <fstream>
#include <set>
#include <thread>

#include "server/assets/editor.h"
#include "server/registry/registry.h"
#include "tests/end_to_end/raw_client.h"

namespace fettle {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kClients = 64;
constexpr int kBatchSize = 1'000;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double SyncsASecond(const std::string& path) {
  constexpr int kSyncs = 300;
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRWXU);
  const std::string page(4'096, 'x');
  const Clock::time_point start = Clock::now();
  for (int i = 0; i < kSyncs; ++i) {
    if (write(file, page.data(), page.size()) < 0 || fdatasync(file) != 0) std::abort();
  }
  close(file);
  return kSyncs / SecondsSince(start);
}

// A pipe is measured at each step, and replaced at every tenth.
v1::RecordEventRequest EventOf(int asset, int step, const std::string& suffix = "") {
  v1::RecordEventRequest request;
  request.set_asset(fmt::format("assets/pipe-{}", asset));
  request.set_event_id(fmt::format("order-{}{}", step, suffix));
  request.mutable_report()->set_step(step);
  request.mutable_report()->set_action(step % 10 == 0 ? "replace" : "wait");
  v1::Reading& reading = *request.mutable_report()->add_readings();
  reading.set_inspection("ultrasonic");
  reading.set_reading(0.05 + 0.05 * (step % 10) + 0.01 * (asset % 5));
  return request;
}

v1::CreateAssetRequest AssetOf(int asset, const std::string& policy) {
  v1::CreateAssetRequest request;
  request.set_asset_id(fmt::format("pipe-{}", asset));
  request.set_policy(policy);
  (*request.mutable_labels())["site"] = std::to_string(asset % 100);
  return request;
}

struct Cost {
  double per_second;
  double daemon_microseconds;  // Of CPU time, for each.
};

class Bench {
 public:
  Bench() {
    Start();
    const auto model = client_->CreateModelFromFile(testing::Example("pipe.yaml")).value();
    policy_ = client_->Solve(model.name()).value().policy();
  }

  void TimeRates() {
    constexpr int kAssetsEach = 16;
    Run(kClients, kAssetsEach, [&](int thread, int i) {
      client_->CreateAsset(AssetOf(thread * kAssetsEach + i, policy_)).value();
    });
    v1::BatchQueryPolicyRequest nothing;
    nothing.set_policy(policy_);
    const Cost empty =
        Run(kClients, 200, [&](int, int) { client_->BatchQueryPolicy(nothing).value(); });
    constexpr int kSingleSteps = 12;
    const double commits_before = Commits();
    const Cost single = Run(kClients, kSingleSteps * kAssetsEach, [&](int thread, int i) {
      client_->RecordEvent(EventOf(thread * kAssetsEach + i % kAssetsEach, 1 + i / kAssetsEach))
          .value();
    });
    const double per_sync = kClients * kSingleSteps * kAssetsEach / (Commits() - commits_before);
    const double syncs = SyncsASecond(folder_ / "probe");
    fmt::print(
        "From {} clients, a second: {:.0f} events and {:.0f} empty RPCs, ratio {:.2f} (at least "
        "0.5);\n"
        "  {:.1f} events for each sync (or else at least 20), of which the disk can make {:.0f};\n"
        "  the daemon's CPU time: {:.0f} us an event, {:.0f} us an empty RPC\n",
        kClients, single.per_second, empty.per_second, single.per_second / empty.per_second,
        per_sync, syncs, single.daemon_microseconds, empty.daemon_microseconds);

    // The worst case for the store: each event of a batch is for another asset.
    constexpr int kSenders = 2;
    Run(kClients, kSenders * kBatchSize / kClients + 1, [&](int thread, int i) {
      client_->CreateAsset(AssetOf(i * kClients + thread, policy_)).value();
    });
    const Cost batch = Run(kSenders, 30, [&](int thread, int i) {
      Send([&](int item) { return EventOf(thread * kBatchSize + item, kSingleSteps + 1 + i); });
    });
    fmt::print(
        "In batches of {} assets from {} clients: {:.0f} events a second (at least 20000), {:.0f} "
        "us of CPU each\n",
        kBatchSize, kSenders, kBatchSize * batch.per_second,
        batch.daemon_microseconds / kBatchSize);
  }

  void TimeHistory() {
    constexpr int kTimed = 300;
    for (const int length : {1'000, 100'000}) {
      client_->CreateAsset(AssetOf(length, policy_)).value();
      for (int done = 0; done < length; done += kBatchSize) {
        Send([&](int item) { return EventOf(length, done + item + 1); });
      }
      const Cost fresh = Run(1, kTimed, [&](int, int i) {
        client_->RecordEvent(EventOf(length, length + i + 1)).value();
      });
      const Cost late = Run(1, kTimed, [&](int, int i) {
        client_->RecordEvent(EventOf(length, length + kTimed - i % 10, fmt::format("-{}", i)))
            .value();
      });
      fmt::print(
          "After {} events, the daemon's CPU time: {:.0f} us a new one, {:.0f} us one up to 10 "
          "steps late\n",
          length, fresh.daemon_microseconds, late.daemon_microseconds);
    }
  }

  void TimeMillion() {
    constexpr int kAssets = 1'000'000;
    daemon_.reset();
    Fill(kAssets);
    const Clock::time_point start = Clock::now();
    Start();
    client_->RecordEvent(EventOf(kAssets / 2, 1)).value();
    const double first_answer = SecondsSince(start);
    const Cost spread = Run(kClients, 200, [&](int thread, int i) {
      client_->RecordEvent(EventOf((i * kClients + thread) * 77, 2)).value();
    });
    std::ifstream status(fmt::format("/proc/{}/status", daemon_->id()));
    double kilobytes = 0;
    for (std::string word; status >> word;) {
      if (word == "VmHWM:") status >> kilobytes;
    }
    fmt::print(
        "With {} assets: the first event {:.2f} s after starting (at most 5); then {:.0f} events a "
        "second,\n  in {:.0f} MB at the peak (at most 1000)\n",
        kAssets, first_answer, spread.per_second, kilobytes / 1e3);
  }

 private:
  void Start() {
    daemon_.emplace(
        std::vector<std::string>{"--store", folder_ / "store", "--metrics-listen", "127.0.0.1:0"});
    client_.emplace(daemon_->address());
  }

  double Commits() {
    const std::string name = "\nfettle_store_commits_total ";
    const std::string metrics = testing::Monitor(*daemon_).Get("/metrics");
    return std::stod(metrics.substr(metrics.find(name) + name.size()));
  }

  double DaemonSeconds() const {
    clockid_t clock = 0;
    timespec time{};
    if (clock_getcpuclockid(daemon_->id(), &clock) != 0 || clock_gettime(clock, &time) != 0)
      std::abort();
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  }

  Cost Run(int threads, int calls_each, const std::function<void(int thread, int i)>& call) const {
    const double cpu = DaemonSeconds();
    const Clock::time_point start = Clock::now();
    std::vector<std::jthread> callers;
    callers.reserve(threads);
    for (int thread = 0; thread < threads; ++thread) {
      callers.emplace_back([&, thread] {
        for (int i = 0; i < calls_each; ++i) call(thread, i);
      });
    }
    callers.clear();
    const int calls = threads * calls_each;
    return {calls / SecondsSince(start), 1e6 * (DaemonSeconds() - cpu) / calls};
  }

  void Send(const std::function<v1::RecordEventRequest(int item)>& event) const {
    v1::BatchRecordEventsRequest batch;
    for (int item = 0; item < kBatchSize; ++item) *batch.add_requests() = event(item);
    const auto reply = client_->BatchRecordEvents(batch).value();
    for (const auto& outcome : reply.outcomes()) {
      if (outcome.has_refusal()) throw std::runtime_error(outcome.refusal().message());
    }
  }

  // Through the daemon's own code, but many to a commit, which the API has no method for.
  void Fill(int count) const {
    const auto database = store::Database::Open({.location = folder_ / "store"}).value();
    server::Registry registry(*database, kUnlimitedBytes);
    server::AdviserCache cache(registry);
    std::atomic<int> next = 0;
    const auto fill = [&] {
      for (int first = 0; (first = next.fetch_add(kBatchSize)) < count;) {
        std::vector<std::string> ids(kBatchSize);
        for (int i = 0; i < kBatchSize; ++i) ids[i] = AssetOf(first + i, policy_).asset_id();
        const auto create = [&](const server::Visit& visit, server::AssetLog& log) {
          v1::Asset reply;
          return log.Create(AssetOf(first + static_cast<int>(visit.index), policy_), reply)
              .status();
        };
        if (!server::EditAssets(*database, cache, "benchmark", ids, create).ok()) std::abort();
      }
    };
    const std::jthread helper(fill);
    fill();
  }

  const testing::TemporaryFolder folder_;
  std::optional<testing::RunningDaemon> daemon_;
  std::optional<Client> client_;
  std::string policy_;
};

}  // namespace
}  // namespace fettle

int main(int argc, char** argv) {
  setlinebuf(stdout);
  const std::set<std::string> parts(argv + 1, argv + argc);
  if (parts.empty() || parts.contains("rates")) fettle::Bench().TimeRates();
  if (parts.empty() || parts.contains("history")) fettle::Bench().TimeHistory();
  if (parts.empty() || parts.contains("million")) fettle::Bench().TimeMillion();
}
