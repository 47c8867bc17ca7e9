#include "server/registry/registry.h"

#include <gmock/gmock.h>

#include <cmath>
#include <set>
#include <string>

#include "tests/server/store/place.h"
#include "tests/support/models.h"

namespace fettle::server {
namespace {

using absl::StatusCode;
using testing::FailsWith;
using testing::IsRefused;
using testing::kWearModel;
using testing::ValueOf;
using testing::WearModelWith;

absl::StatusOr<ModelEntry> Load(const std::string& text, const v1::ModelOverrides& overrides = {}) {
  return MakeModelEntry(ValueOf(ReadModelFiles(testing::FileRequest(text).files())), overrides);
}

v1::ModelOverrides Setting(const std::string& parameter, double value) {
  v1::ModelOverrides overrides;
  (*overrides.mutable_parameters())[parameter] = value;
  return overrides;
}

ModelEntry Variant(int number) {
  return ValueOf(Load(kWearModel, Setting("drift", 0.01 * number)));
}

TEST(ModelEntry, TheNameFollowsFromTheMeaningAndNotTheLayout) {
  const std::string name = ValueOf(Load(kWearModel)).record.name();
  EXPECT_THAT(name, ::testing::MatchesRegex("models/shaft-wear-[0-9a-f]{12}"));
  EXPECT_EQ(ValueOf(Load(WearModelWith("{drift: 0.1}", "\n  drift: 1e-1 # mm"))).record.name(),
            name);
  EXPECT_NE(Variant(20).record.name(), name);
  EXPECT_EQ(Variant(20).record.name(),
            ValueOf(Load(WearModelWith("drift: 0.1", "drift: 0.2"))).record.name());
}

TEST(ModelEntry, OverridesApplyBeforeTheCheck) {
  const std::string undiscounted = WearModelWith("0.8", "1");
  EXPECT_THAT(Load(undiscounted), IsRefused("horizon"));
  v1::ModelOverrides overrides;
  overrides.set_horizon(7);
  EXPECT_EQ(ValueOf(Load(undiscounted, overrides)).record.outline().horizon(), 7);
}

TEST(ModelEntry, ABadOverrideIsNotBlamedOnTheFile) {
  v1::ModelOverrides overrides;
  overrides.set_discount(2);
  EXPECT_THAT(std::string(Load(kWearModel, overrides).status().message()),
              ::testing::StartsWith("continuous_pomdp.discount: "));
  EXPECT_THAT(Load(kWearModel, Setting("drfit", 1)), IsRefused("did you mean 'drift'?"));
  EXPECT_THAT(Load(kWearModel, Setting("drift", NAN)), IsRefused("finite"));
}

TEST(ModelEntry, TheCoresErrorsGetTheirLines) {
  EXPECT_THAT(Load(WearModelWith("drift, sd: 0.1", "drift, sd: -0.1")),
              IsRefused("m.yaml, line 14: continuous_pomdp.actions[0].next.wear.sd: "));
  EXPECT_THAT(Load(WearModelWith("cost: 10", "cost: log(wear)")),
              IsRefused("line 16: continuous_pomdp.actions[1].cost: "));
  EXPECT_THAT(Load(WearModelWith("{drift: 0.1}", "{drift: 0.1, step: 1}")),
              IsRefused("line 3: parameters.step: "));
  EXPECT_THAT(Load("name: x"), IsRefused("add 'continuous_pomdp'"));
}

class RegistryInMemory : public ::testing::Test {
 protected:
  const std::unique_ptr<store::Database> database_ = ValueOf(store::Database::Open({}));
};

TEST_F(RegistryInMemory, TheSameModelIsStoredOnce) {
  Registry registry(*database_, Variant(1).bytes * 3 / 2);
  const v1::StoredModel first = ValueOf(registry.AddModel(Variant(1)));
  EXPECT_EQ(ValueOf(registry.AddModel(Variant(1))).DebugString(), first.DebugString());
}

TEST_F(RegistryInMemory, PastItsCapacityItRefusesUntilSomethingIsDeleted) {
  Registry registry(*database_, Variant(1).bytes * 3 / 2);
  const v1::StoredModel first = ValueOf(registry.AddModel(Variant(1)));
  EXPECT_THAT(registry.AddModel(Variant(2)), FailsWith(StatusCode::kResourceExhausted, "limit"));
  ASSERT_TRUE(registry.DeleteModel(first.name(), /*with_policies=*/false).ok());
  EXPECT_TRUE(registry.AddModel(Variant(2)).ok());
}

TEST_F(RegistryInMemory, PagesCoverEveryModelOnceWhileModelsAreDeleted) {
  Registry registry(*database_, kUnlimitedBytes);
  std::multiset<std::string> stored;
  for (int i = 1; i <= 7; ++i) stored.insert(ValueOf(registry.AddModel(Variant(i))).name());

  std::multiset<std::string> listed;
  v1::ListModelsRequest request;
  request.set_page_size(3);
  do {
    v1::ListModelsResponse page;
    ASSERT_TRUE(registry.ListModels(request, page).ok());
    ASSERT_LE(page.models_size(), 3);
    for (const v1::StoredModel& model : page.models()) listed.insert(model.name());
    ASSERT_TRUE(registry.DeleteModel(page.models().rbegin()->name(), /*with_policies=*/false).ok());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  EXPECT_EQ(listed, stored);
}

TEST(Registry, OnDiskItHoldsMoreThanItsCapacityAndLoadsOnlyWhatIsAskedFor) {
  const testing::Place place(testing::Engine::kSqlite);
  const auto database = place.Open();
  const std::size_t capacity = Variant(1).bytes * 7 / 2;
  std::vector<std::string> names;
  Registry first(*database, capacity);
  for (int i = 1; i <= 9; ++i) names.push_back(ValueOf(first.AddModel(Variant(i))).name());
  EXPECT_LE(first.cached_bytes(), capacity);

  const Registry registry(*database, capacity);
  EXPECT_EQ(registry.cached_bytes(), 0);
  for (int turn = 0; turn < 40; ++turn) {
    const int i = turn * turn % 9;
    const auto model = ValueOf(registry.FindModel(names[i]));
    EXPECT_EQ(model->definition.parameters().at("drift"), 0.01 * (i + 1));
    EXPECT_EQ(ValueOf(registry.FindModel(names[i])), model);
    EXPECT_LE(registry.cached_bytes(), capacity);
  }
  EXPECT_THAT(registry.FindPolicy(names[0]).status(), FailsWith(StatusCode::kNotFound, "policy"));
  EXPECT_THAT(Registry(*database, 100).AddModel(Variant(10)),
              FailsWith(StatusCode::kResourceExhausted, "--registry-limit"));

  ASSERT_TRUE(
      testing::Execute(*database, "UPDATE pieces SET bytes = replace(bytes, 'mm', 'cm')").ok());
  EXPECT_THAT(Registry(*database, capacity).FindModel(names[0]).status(),
              FailsWith(StatusCode::kDataLoss, "damaged"));
}

}  // namespace
}  // namespace fettle::server
