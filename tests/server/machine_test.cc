#include "server/machine.h"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>

namespace fettle::server {
namespace {

class MachineTest : public ::testing::Test {
 protected:
  ~MachineTest() override { std::filesystem::remove_all(root_); }

  void Write(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text;
  }

  const std::filesystem::path root_ =
      ::testing::TempDir() + "fettle-root-" + std::to_string(getpid());
};

TEST_F(MachineTest, TheLeastLimitOfTheEnclosingGroupsCounts) {
  Write("proc/self/cgroup", "0::/plant/fettle\n");
  Write("sys/fs/cgroup/plant/fettle/memory.max", "max\n");
  Write("sys/fs/cgroup/plant/memory.max", "3000000\n");
  Write("sys/fs/cgroup/memory.max", "5000000\n");
  EXPECT_EQ(UsableMemoryBytes(root_), 3'000'000);
}

TEST_F(MachineTest, AContainerOnTheOlderHierarchySeesItsLimitAtTheTop) {
  Write("proc/self/cgroup", "5:cpu:/docker/abc\n4:memory:/docker/abc\n");
  Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "4000000\n");
  EXPECT_EQ(UsableMemoryBytes(root_), 4'000'000);
}

TEST(LowerPriorityTo, LowersOnlyItsOwnThreadAndOnlyOnce) {
  const int before = getpriority(PRIO_PROCESS, 0);
  std::jthread([&] {
    LowerPriorityTo(Priority::kLow);
    LowerPriorityTo(Priority::kLow);
    EXPECT_EQ(getpriority(PRIO_PROCESS, 0), std::min(before + 10, 19));
  }).join();
  EXPECT_EQ(getpriority(PRIO_PROCESS, 0), before);
}

}  // namespace
}  // namespace fettle::server
