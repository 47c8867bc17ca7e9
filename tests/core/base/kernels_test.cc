#include "core/base/kernels.h"

#include <gtest/gtest.h>
#include <hwy/highway.h>

#include <algorithm>
#include <limits>

#include "core/base/random.h"

namespace fettle {
namespace {

class Kernels : public testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  Floats RandomFloats(int count) {
    Floats values(count);
    for (float& value : values) value = static_cast<float>(random_.Uniform());
    return values;
  }

  Random random_{1};
};

TEST_P(Kernels, SumsOfRowsEqualPlainLoops) {
  for (int columns = 1; columns < 300; columns += 7) {
    const int stride = WholeBlocks(columns);
    const Floats table = RandomFloats(5 * stride);
    const std::vector<Entry> entries = {{4, 0.5F}, {0, -1}, {2, 2}};
    std::vector<float> expected(columns);
    for (int column = 0; column < columns; ++column) {
      for (const Entry& entry : entries)
        expected[column] += entry.weight * table[entry.index * stride + column];
    }
    const Rows rows = {table.data(), static_cast<std::size_t>(stride), columns};
    Floats sum(stride, 1);
    SumRows(rows, entries, /*add=*/true, sum.data());
    for (int column = 0; column < columns; ++column)
      ASSERT_NEAR(sum[column], expected[column] + 1, 1e-5);
    Floats penalty(columns, 0);
    penalty.resize(stride, std::numeric_limits<float>::infinity());
    EXPECT_EQ(LeastOfSum(rows, entries, penalty.data()).column,
              std::ranges::min_element(expected) - expected.begin());
  }
}

TEST_P(Kernels, SelectionKeepsExactlyTheValuesAboveTheirFloors) {
  const Floats values = RandomFloats(5 * kBlock);
  const Floats floors = RandomFloats(5 * kBlock);
  std::vector<Entry> expected;
  float total = 0;
  for (int i = 0; i < values.size(); ++i) {
    if (values[i] <= floors[i] * std::ranges::max(values)) continue;
    expected.push_back({32 + i, values[i]});
    total += values[i];
  }
  std::vector<Entry> entries(values.size());
  ASSERT_EQ(SelectSignificant(values, floors.data(), 32, entries.data()), expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    EXPECT_EQ(entries[i].index, expected[i].index);
    EXPECT_NEAR(entries[i].weight, expected[i].weight / total, 1e-6);
  }
}

INSTANTIATE_TEST_SUITE_P(EachInstructionSet, Kernels,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

}  // namespace
}  // namespace fettle
