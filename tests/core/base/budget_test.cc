#include "core/base/budget.h"

#include <gtest/gtest.h>

#include <atomic>
#include <stdexcept>
#include <thread>
#include <vector>

namespace fettle {
namespace {

TEST(Budget, NoMoreThreadsComputeThanThePoolHasSeats) {
  WorkerPool pool({.threads = 2});
  std::atomic<int> computing = 0;
  std::atomic<int> overfull = 0;
  std::atomic<int> done = 0;
  const auto task = [&](int /*index*/) {
    if (++computing > 2) ++overfull;
    std::this_thread::yield();
    --computing;
    ++done;
  };
  {
    std::vector<std::jthread> jobs(5);
    for (std::jthread& job : jobs) {
      job = std::jthread([&] { Budget({.pool = &pool}, {}).ParallelFor(40, task); });
    }
  }
  EXPECT_EQ(overfull, 0);
  EXPECT_EQ(done, 200);
}

TEST(Budget, AnEndlessJobLetsAnotherHaveTheOnlySeat) {
  WorkerPool pool({.threads = 1});
  std::stop_source stop;
  Budget endless({.pool = &pool}, stop.get_token());
  const std::jthread other([&] {
    const Budget seated({.pool = &pool}, {});
    stop.request_stop();
  });
  while (!endless.Spent()) {
  }
  EXPECT_EQ(endless.reason(), StopReason::kCancelled);
}

TEST(Budget, JobsShareThePoolsMemory) {
  WorkerPool pool({.threads = 2, .memory_bytes = 100});
  Budget second({.pool = &pool}, {});
  {
    Budget first({.pool = &pool}, {});
    EXPECT_TRUE(first.Hold(70));
    EXPECT_FALSE(second.Hold(40));
    EXPECT_EQ(second.reason(), StopReason::kMemoryLimit);
  }
  second.ReleaseReserve();
  EXPECT_TRUE(second.Hold(100));
  EXPECT_FALSE(second.Spent());
}

TEST(Budget, TimeKeptInReserveCanBeSpentLater) {
  Budget budget({.seconds = 1e6}, {});
  budget.StopWithin(0);
  EXPECT_TRUE(budget.Spent());
  EXPECT_EQ(budget.reason(), StopReason::kTimeLimit);
  budget.ReleaseReserve();
  EXPECT_FALSE(budget.Spent());
}

TEST(Budget, ATaskThatThrowsLosesNoSeat) {
  WorkerPool pool({.threads = 2});
  const auto fail = [](int /*index*/) { throw std::runtime_error("failed"); };
  for (int job = 0; job < 4; ++job) {
    EXPECT_THROW(Budget({.pool = &pool}, {}).ParallelFor(8, fail), std::runtime_error);
  }
}

}  // namespace
}  // namespace fettle
