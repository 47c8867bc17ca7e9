// Following events as they come.

#include "tests/server/assets/two_assets.h"
#include "tests/support/postgres.h"

namespace fettle::testing {
namespace {

using ::testing::ElementsAre;

using LabelledWatch = TwoAssets;

TEST_F(LabelledWatch, AResumedWatchGoesByTheLabelsOfEachEventsMoment) {
  const auto move_to = [&](const std::string& site) {
    ValueOf(client.LabelAsset(Parsed<v1::LabelAssetRequest>(
        "name: 'assets/a' event_id: '" + site + "' labels {key: 'site' value: '" + site + "'}")));
  };
  ValueOf(Record("a", "e1", "step: 1"));
  move_to("south");
  ValueOf(Record("a", "e2", "step: 2"));
  move_to("east");
  ValueOf(Record("a", "e3", "step: 3"));
  const auto heard = [&](const std::string& site) {
    std::vector<std::string> ids;
    const auto request = Parsed<v1::WatchAssetsRequest>(
        "resume_token: '0' labels {key: 'site' value: '" + site + "'}");
    int responses = 0;
    const auto hear = [&](const v1::WatchAssetsResponse& news) {
      for (const v1::Event& event : news.events()) ids.push_back(event.event_id());
      return ++responses < 2;
    };
    EXPECT_TRUE(client.WatchAssets(request, hear).ok());
    return ids;
  };
  EXPECT_THAT(heard("north"), ElementsAre("", "e1", "south"));
  EXPECT_THAT(heard("south"), ElementsAre("south", "e2", "east"));
  EXPECT_THAT(heard("east"), ElementsAre("east", "e3"));
}

TEST(Watch, HearsAnotherReplicaAndResumesWithoutAGap) {
  const Postgres postgres;
  const Plant writer({"--store", postgres.url()});
  const Plant watcher({"--store", postgres.url()});
  const std::string policy = writer.Solve();
  auto request = Parsed<v1::WatchAssetsRequest>("labels {key: 'k' value: 'v'}");
  std::vector<std::string> heard;
  const auto watch = [&](std::size_t count, std::function<void()> write) {
    return watcher.client.WatchAssets(request, [&](const v1::WatchAssetsResponse& news) {
      request.set_resume_token(news.resume_token());
      for (const v1::Event& event : news.events()) {
        heard.push_back(v1::Event::Kind_Name(event.kind()) + " " + event.name());
      }
      if (write) std::exchange(write, nullptr)();
      return heard.size() < count;
    });
  };
  ASSERT_TRUE(watch(2, [&] {
                ValueOf(writer.Create("other", policy));
                ValueOf(writer.Create("a", policy, "labels {key: 'k' value: 'v'}"));
                ValueOf(writer.Record("a", "e1", "step: 1"));
              }).ok());
  ValueOf(writer.Record("a", "e2", "step: 2"));
  ASSERT_TRUE(watch(3, nullptr).ok());
  ASSERT_TRUE(watch(4, [&] {
                ASSERT_TRUE(writer.client.DeleteAsset("assets/other").ok());
                ASSERT_TRUE(writer.client.DeleteAsset("assets/a").ok());
              }).ok());
  EXPECT_THAT(heard,
              ElementsAre("KIND_CREATED assets/a/events/", "KIND_REPORTED assets/a/events/e1",
                          "KIND_REPORTED assets/a/events/e2", "KIND_DELETED assets/a/events/"));
}

}  // namespace
}  // namespace fettle::testing
