#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include "tests/fuzz/targets.h"

namespace fettle::testing {
namespace {

TEST(Parsers, KeepTheirPromisesOnEverySeedAndFind) {
  for (const FuzzTarget& target : FuzzTargets()) {
    const std::filesystem::path folder = std::filesystem::path(FETTLE_INPUTS_DIR) / target.name;
    EXPECT_FALSE(std::filesystem::is_empty(folder)) << folder;
    for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder)) {
      std::ifstream file(path, std::ios::binary);
      const std::string bytes(std::istreambuf_iterator<char>(file), {});
      EXPECT_NO_THROW(target.run(bytes)) << path;
    }
  }
}

}  // namespace
}  // namespace fettle::testing
