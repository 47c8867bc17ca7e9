// The seed of the property tests.

#pragma once

#include <gtest/gtest.h>

namespace fettle {

// Fixed, unless `--gtest_shuffle` is given. With `--gtest_repeat=N` too, each round has its own.
inline int TestSeed() {
  return GTEST_FLAG_GET(shuffle) ? ::testing::UnitTest::GetInstance()->random_seed() : 0;
}

}  // namespace fettle
