// Daemons are killed under concurrent writes and retries. FETTLE_CRASH_ROUNDS sets how often.

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <map>
#include <mutex>
#include <random>
#include <thread>

#include "tests/server/assets/plant.h"
#include "tests/support/postgres.h"

namespace fettle::testing {
namespace {

constexpr int kAssets = 7;
constexpr int kWriters = 6;

int Rounds() {
  const char* rounds = secure_getenv("FETTLE_CRASH_ROUNDS");
  return rounds == nullptr ? 4 : std::stoi(rounds);
}

// Two events share each step, and writers race, so many come late. Some amend an earlier one.
v1::RecordEventRequest NthEvent(int n) {
  std::string report =
      "step: " + std::to_string(1 + n / (2 * kAssets)) + Gauge(0.1 + n % 13 * 0.05);
  if (n % 5 == 0) report += " action: 'renew'";
  if (n % 11 == 0 && n >= 3 * kAssets)
    report += " corrects: '" + std::to_string(n - 3 * kAssets) + "'";
  return EventOf(std::to_string(n % kAssets), std::to_string(n), report);
}

class Storm {
 public:
  Storm(std::string store, int replicas)
      : store_(std::move(store)), replicas_(replicas), clients_(replicas) {
    for (int i = 0; i < replicas; ++i) Start(i);
    CreateAssets(*replicas_[0]);
    for (int i = 0; i < kWriters; ++i) {
      writers_.emplace_back([this, i](const std::stop_token& stop) { Write(stop, i); });
    }
  }

  // After a failure there may be no daemon left to answer the writers.
  ~Storm() { abandoned_ = true; }

  // Once some more writes have been acknowledged, and then at any moment.
  void Kill(int replica, const std::function<void()>& meanwhile = [] {}) {
    const int enough = replies_ + 2 * kWriters;
    AwaitCondition([&] { return replies_ >= enough; });
    std::this_thread::sleep_for(std::chrono::microseconds(random_() % 20'000));
    meanwhile();
    replicas_[replica]->daemon.Signal(SIGKILL);
    ASSERT_EQ(replicas_[replica]->daemon.Wait(), 128 + SIGKILL);
    Start(replica);
  }

  void ExpectAnUninterruptedRun() {
    writers_.clear();
    std::cout << next_ << " events, " << unanswered_ << " calls without an answer\n";
    EXPECT_GT(unanswered_, 0);
    const Plant calm;
    CreateAssets(calm);
    for (int n = 0; n < next_;) {
      v1::BatchRecordEventsRequest batch;
      while (n < next_ && batch.requests_size() < 1'000) *batch.add_requests() = NthEvent(n++);
      ValueOf(calm.client.BatchRecordEvents(batch));
    }
    std::map<std::string, int> stored;
    for (int i = 0; i < kAssets; ++i) {
      const std::string id = std::to_string(i);
      const v1::ListEventsResponse history = replicas_[0]->History(id);
      for (int sequence = 1; sequence < history.events_size(); ++sequence) {
        EXPECT_EQ(history.events(sequence).sequence(), sequence);
        EXPECT_TRUE(stored.emplace(history.events(sequence).event_id(), sequence).second);
      }
      for (const auto& replica : replicas_) {
        EXPECT_EQ(replica->Show(id).event_count(), calm.Show(id).event_count());
        EXPECT_THAT(replica->Show(id).belief(), EqualsMessage(calm.Show(id).belief()));
      }
    }
    EXPECT_EQ(stored.size(), next_);
    EXPECT_TRUE(stored == acknowledged_);
  }

 private:
  static void CreateAssets(const Plant& plant) {
    const std::string policy = plant.Solve();
    for (int i = 0; i < kAssets; ++i) ValueOf(plant.Create(std::to_string(i), policy));
  }

  void Start(int replica) {
    replicas_[replica] = std::make_unique<Plant>(std::vector<std::string>{"--store", store_});
    const std::scoped_lock lock(mutex_);
    clients_[replica].emplace(replicas_[replica]->daemon.address(),
                              ClientOptions{.max_attempts = 1});
  }

  void Write(const std::stop_token& stop, unsigned seed) {
    std::mt19937 random(seed);
    v1::BatchRecordEventsRequest batch;
    while (!stop.stop_requested()) {
      // Some calls start with an event that has been acknowledged already.
      batch.mutable_requests()->DeleteSubrange(0, std::max(0, batch.requests_size() - 1));
      const bool with_repeat = !batch.requests().empty() && random() % 3 == 0;
      if (!with_repeat) batch.clear_requests();
      for (int count = seed % 2 == 0 ? 1 : 5; count > 0; --count)
        *batch.add_requests() = NthEvent(next_++);
      while (!abandoned_ && !Send(batch, random())) {
        ++unanswered_;
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
      }
      ++replies_;
    }
  }

  // Returns whether it was answered.
  bool Send(const v1::BatchRecordEventsRequest& batch, std::size_t choice) {
    std::unique_lock lock(mutex_);
    const std::optional<Client> client = clients_[choice % clients_.size()];
    lock.unlock();
    if (!client) return false;
    absl::StatusOr<v1::BatchRecordEventsResponse> reply = v1::BatchRecordEventsResponse();
    if (batch.requests_size() > 1) {
      reply = client->BatchRecordEvents(batch);
    } else if (auto event = client->RecordEvent(batch.requests(0)); event.ok()) {
      *reply->add_outcomes()->mutable_event() = *std::move(event);
    } else {
      reply = event.status();
    }
    if (absl::IsUnavailable(reply.status())) return false;
    EXPECT_EQ(reply.status(), absl::OkStatus());
    if (!reply.ok()) return true;

    lock.lock();
    for (const auto& outcome : reply->outcomes()) {
      EXPECT_EQ(outcome.refusal().message(), "");
      const v1::Event& event = outcome.event();
      const auto [first, is_new] = acknowledged_.emplace(event.event_id(), event.sequence());
      EXPECT_TRUE(is_new || (event.repeated() && first->second == event.sequence()))
          << event.name();
    }
    return true;
  }

  const std::string store_;
  std::mt19937 random_{1};
  std::vector<std::unique_ptr<Plant>> replicas_;
  std::atomic<int> next_ = 0;
  std::atomic<int> replies_ = 0;
  std::atomic<int> unanswered_ = 0;
  std::atomic<bool> abandoned_ = false;
  std::mutex mutex_;
  std::vector<std::optional<Client>> clients_;
  std::map<std::string, int> acknowledged_;  // Each event's sequence number, by id.
  std::vector<std::jthread> writers_;
};

TEST(Crash, LosesAndRepeatsNothingOnSqlite) {
  const TemporaryFolder folder;
  Storm storm(folder / "store", 1);
  for (int round = 0; round < Rounds(); ++round) storm.Kill(0);
  storm.ExpectAnUninterruptedRun();
}

TEST(Crash, LosesAndRepeatsNothingOnTwoReplicasWhilePostgresRestarts) {
  Postgres postgres;
  Storm storm(postgres.url(), 2);
  for (int round = 0; round < Rounds(); ++round) {
    storm.Kill(round / 2 % 2, [&] {
      if (round % 2 == 0) return;
      round % 8 < 4 ? postgres.Crash() : postgres.Stop();
      postgres.Start();
    });
  }
  storm.ExpectAnUninterruptedRun();
}

}  // namespace
}  // namespace fettle::testing
