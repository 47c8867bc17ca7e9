// Picking many assets by their labels.

#include <future>

#include "tests/server/assets/two_assets.h"

namespace fettle::testing {
namespace {

using List = TwoAssets;

TEST_F(List, ListsArePagedAndPickByAllLabels) {
  constexpr int kCount = 1'005;  // More than a page.
  const std::string labels =
      "labels {key: 'site' value: 'north'} labels {key: 'Ø' value: 'a=b, \"c\"'}";
  std::vector<std::future<void>> makers;
  for (int maker = 0; maker < 15; ++maker) {
    makers.push_back(std::async(std::launch::async, [&, maker] {
      for (int i = maker; i < kCount; i += 15)
        ValueOf(Create("P-1/ü '%" + std::to_string(i), policy, labels));
    }));
  }
  for (auto& maker : makers) maker.get();
  const auto picked = Parsed<v1::ListAssetsRequest>(labels);
  EXPECT_EQ(ValueOf(client.ListAssets(picked)).assets_size(), kCount);
  ValueOf(client.LabelAsset(
      Parsed<v1::LabelAssetRequest>("name: \"assets/P-1/ü '%7\" removed_labels: 'site'")));
  EXPECT_EQ(ValueOf(client.ListAssets(picked)).assets_size(), kCount - 1);
  EXPECT_EQ(ValueOf(client.ListAssets()).assets_size(), kCount + 2);
  const auto moves = ValueOf(Move(Solve(), labels));
  EXPECT_EQ(std::ranges::count_if(moves.outcomes(), &v1::MoveAssetsResponse::Outcome::moved),
            kCount - 1);
}

}  // namespace
}  // namespace fettle::testing
