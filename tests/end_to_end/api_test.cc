// The API through the SDK, against the real daemon.

#include <fettle/client.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "tests/support/matchers.h"
#include "tests/support/models.h"
#include "tests/support/process.h"

namespace fettle {
namespace {

using absl::StatusCode;
using testing::FailsWith;
using testing::FileRequest;
using testing::IsRefused;
using testing::kWearModel;
using testing::ValueOf;

v1::Update Measured(double reading) {
  v1::Update update;
  update.mutable_report()->set_action("run");
  update.mutable_report()->set_inspection("gauge");
  update.mutable_report()->set_reading(reading);
  return update;
}

v1::Query At(double mean, double sd, const std::string& variable = "wear") {
  v1::Query query;
  auto& normal = (*query.mutable_belief()->mutable_normals()->mutable_variables())[variable];
  normal.set_mean(mean);
  normal.set_sd(sd);
  return query;
}

class ApiTest : public ::testing::Test {
 protected:
  std::string Solved() { return ValueOf(client_.Solve(model_)).policy(); }

  void AwaitProgress(const v1::Job& job) {
    testing::AwaitCondition([&] { return ValueOf(client_.GetJob(job.name())).has_progress(); });
  }

  testing::RunningDaemon daemon_{
      {"--threads", "1", "--max-running", "2", "--max-queued", "1", "--job-priority", "normal"}};
  const Client client_{daemon_.address()};
  const std::string model_ = ValueOf(client_.CreateModel(FileRequest(kWearModel))).name();
};

TEST_F(ApiTest, ATypedModelAndAStreamedFileAreTheSameModel) {
  v1::CreateModelRequest typed;
  *typed.mutable_model() = ValueOf(client_.GetModel(model_)).definition();
  EXPECT_EQ(ValueOf(client_.CreateModel(typed)).name(), model_);
  const std::string in_pieces = "#" + std::string(5'000'000, '-') + "\n" + kWearModel;
  EXPECT_EQ(ValueOf(client_.CreateModel(FileRequest(in_pieces))).name(), model_);
}

TEST_F(ApiTest, NeitherABadModelNorAValidatedOneIsStored) {
  EXPECT_THAT(client_.CreateModel(FileRequest(testing::WearModelWith("cost: 10", "reward: 10"))),
              IsRefused("m.yaml, line "));
  EXPECT_THAT(client_.CreateModel({}), IsRefused("no model"));
  v1::CreateModelRequest request = FileRequest(testing::WearModelWith("cost: 10", "cost: 11"));
  request.set_validate_only(true);
  EXPECT_EQ(ValueOf(client_.CreateModel(request)).outline().variables(0).unit(), "mm");
  EXPECT_EQ(ValueOf(client_.ListModels()).models_size(), 1);
}

TEST_F(ApiTest, WhatOnlyANewerClientKnowsIsRefusedAndNotDropped) {
  const std::string field_1000 = "\xc0\x3e\x01";
  v1::CreateModelRequest request;
  *request.mutable_model() = ValueOf(client_.GetModel(model_)).definition();
  ASSERT_TRUE(request.mutable_model()->mutable_continuous_pomdp()->MergeFromString(field_1000));
  EXPECT_THAT(client_.CreateModel(request), IsRefused("does not know"));
  v1::Update update = Measured(0.2);
  ASSERT_TRUE(update.mutable_belief()->MergeFromString(field_1000));
  EXPECT_THAT(client_.UpdateBelief(model_, update), IsRefused("belief: this model needs"));
}

TEST_F(ApiTest, UpdatesFedBackFollowTheKalmanFilter) {
  double mean = 0.1;
  double variance = 0.01;
  v1::UpdatedBelief updated;
  for (const double reading : {0.25, 0.28, 0.45}) {
    v1::Update update = Measured(reading);
    *update.mutable_belief() = updated.belief();
    updated = ValueOf(client_.UpdateBelief(model_, update));
    const double gain = (variance + 0.01) / (variance + 0.02);
    mean += 0.1 + gain * (reading - mean - 0.1);
    variance = gain * 0.01;
    EXPECT_NEAR(updated.mean().at("wear"), mean, 1e-12);
    EXPECT_NEAR(updated.sd().at("wear"), std::sqrt(variance), 1e-12);
    EXPECT_FALSE(updated.surprise());
  }
  EXPECT_EQ(updated.belief().step(), 3);
  EXPECT_TRUE(ValueOf(client_.UpdateBelief(model_, Measured(50))).surprise());
}

TEST_F(ApiTest, AMixturesVariablesMayComeInAnyOrder) {
  const std::string pipe =
      ValueOf(client_.CreateModelFromFile(testing::Example("pipe.yaml"))).name();
  v1::Update update;
  update.mutable_report()->set_action("wait");
  v1::GaussianMixture& mixture = *update.mutable_belief()->mutable_mixture();
  for (const char* name : {"rate", "loss"}) mixture.add_variables(name);
  v1::GaussianMixture::Component& component = *mixture.add_components();
  component.set_weight(1);
  for (const double mean : {0.05, 0.3}) component.add_mean(mean);
  for (const double entry : {4e-4, 1e-3, 1e-3, 1e-2}) component.add_covariance(entry);

  const v1::UpdatedBelief updated = ValueOf(client_.UpdateBelief(pipe, update));
  EXPECT_NEAR(updated.mean().at("loss"), 0.35, 1e-12);
  EXPECT_NEAR(updated.sd().at("loss"), std::sqrt(1e-2 + 2e-3 + 4e-4 + 0.03 * 0.03), 1e-12);

  component.add_mean(0);
  EXPECT_THAT(client_.UpdateBelief(pipe, update),
              IsRefused("belief.components[0]: needs a mean of 2"));
  mixture.set_variables(0, "loss");
  EXPECT_THAT(client_.UpdateBelief(pipe, update), IsRefused("'loss' is given twice"));
}

TEST_F(ApiTest, AReportMustFitItsInspection) {
  const auto report = [&](const std::string& inspection, double reading) {
    v1::Update update = Measured(reading);
    update.mutable_report()->set_inspection(inspection);
    return client_.UpdateBelief(model_, update);
  };
  EXPECT_THAT(report("guage", 1), IsRefused("did you mean 'gauge'?"));
  EXPECT_THAT(report("none", 1), IsRefused("sees nothing"));
  EXPECT_THAT(report("look", 1), IsRefused("shows one of 1, 2"));
  EXPECT_THAT(report("", 1), IsRefused("report.inspection: is needed"));
  EXPECT_THAT(report("gauge", NAN), IsRefused("finite"));
  EXPECT_THAT(client_.UpdateBelief(model_, {}), IsRefused("report.action: is needed"));
}

TEST_F(ApiTest, AnAnswerNamesItsPolicyAndRanksEveryAlternative) {
  const std::string policy = Solved();
  const v1::Answer worn = ValueOf(client_.QueryPolicy(policy, At(1.2, 0.05)));
  EXPECT_EQ(worn.policy(), policy);
  EXPECT_EQ(worn.action(), "renew");
  EXPECT_TRUE(worn.value_checked());
  ASSERT_EQ(worn.alternatives_size(), 6);
  EXPECT_EQ(worn.alternatives(0).value(), worn.value());
  EXPECT_TRUE(std::ranges::is_sorted(worn.alternatives(), {}, &v1::Answer::Alternative::value));
  EXPECT_EQ(ValueOf(client_.QueryPolicy(policy)).DebugString(),
            ValueOf(client_.QueryPolicy(policy, At(0.1, 0.1))).DebugString());
}

TEST_F(ApiTest, ABeliefThatDoesNotFitIsRefusedAndOneOutOfRangeIsFlagged) {
  const std::string policy = Solved();
  EXPECT_THAT(client_.QueryPolicy(policy, At(0, -1)), IsRefused("belief.wear.sd"));
  EXPECT_THAT(std::string(client_.QueryPolicy(policy, At(0, 1e200)).status().message()),
              ::testing::StartsWith("belief: a number"));
  EXPECT_THAT(client_.QueryPolicy(policy, At(INFINITY, 1)), IsRefused("belief"));
  EXPECT_THAT(client_.QueryPolicy(policy, At(0, 1, "waer")), IsRefused("did you mean 'wear'?"));
  EXPECT_THAT(ValueOf(client_.QueryPolicy(policy, At(30, 1))).warnings(),
              ::testing::ElementsAre(::testing::HasSubstr("outside the range")));
}

TEST_F(ApiTest, AQueryWithAReportIsAnUpdateAndThenAQuery) {
  const std::string policy = Solved();
  v1::BatchUpdateBeliefsRequest updates;
  updates.set_model(model_);
  v1::BatchQueryPolicyRequest queries;
  queries.set_policy(policy);
  for (const double reading : {0.1, 0.4, 0.7}) {
    *updates.add_updates() = Measured(reading);
    *queries.add_queries()->mutable_report() = Measured(reading).report();
  }
  const auto beliefs = ValueOf(client_.BatchUpdateBeliefs(updates)).beliefs();
  const auto answers = ValueOf(client_.BatchQueryPolicy(queries)).answers();
  ASSERT_EQ(answers.size(), 3);
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(answers[i].update().DebugString(), beliefs[i].DebugString());
    v1::Query single;
    *single.mutable_belief() = beliefs[i].belief();
    EXPECT_EQ(answers[i].value(), ValueOf(client_.QueryPolicy(policy, single)).value());
  }

  queries.mutable_queries(1)->mutable_belief()->set_step(-1);
  EXPECT_THAT(client_.BatchQueryPolicy(queries), IsRefused("queries[1].belief.step: "));
  while (queries.queries_size() <= 10'000) queries.add_queries();
  EXPECT_THAT(client_.BatchQueryPolicy(queries), IsRefused("limit of 10000"));
}

TEST(Api, ABatchSplitOverThreadsKeepsItsOrderAndNamesTheFirstItemRefused) {
  const testing::RunningDaemon daemon({"--threads", "4"});
  const Client client(daemon.address());
  v1::BatchUpdateBeliefsRequest batch;
  batch.set_model(ValueOf(client.CreateModel(FileRequest(kWearModel))).name());
  for (int i = 0; i < 2'000; ++i) *batch.add_updates() = Measured(i * 1e-4);
  const auto beliefs = ValueOf(client.BatchUpdateBeliefs(batch)).beliefs();
  for (int i = 0; i < 2'000; ++i) {
    ASSERT_NEAR(beliefs.at(i).mean().at("wear"), 0.2 + (i * 1e-4 - 0.2) * 2 / 3, 1e-12);
  }
  for (int i = 1'500; i < 2'000; ++i) batch.mutable_updates(i)->clear_report();
  EXPECT_THAT(client.BatchUpdateBeliefs(batch), IsRefused("updates[1500].report.action: "));
}

TEST_F(ApiTest, APolicyRecordsHowItWasMadeAndClaimsNoBounds) {
  v1::SolveOptions options;
  options.set_seed(7);
  const v1::SolveResult result = ValueOf(client_.Solve(model_, options));
  EXPECT_FALSE(result.has_lower() || result.has_upper());
  const v1::Policy policy = ValueOf(client_.GetPolicy(result.policy()));
  EXPECT_EQ(policy.model_hash(), ValueOf(client_.GetModel(model_)).hash());
  EXPECT_EQ(policy.options().seed(), 7);
  EXPECT_THAT(daemon_.Errors(),
              ::testing::HasSubstr("fettled " + policy.fettle_version() + " with"));
}

TEST_F(ApiTest, AModelWithPoliciesGoesOnlyByForceAndTakesThemAlong) {
  const std::string policy = Solved();
  EXPECT_THAT(client_.DeleteModel(model_), FailsWith(StatusCode::kFailedPrecondition, "policies"));
  EXPECT_EQ(ValueOf(client_.ListPolicies(model_)).policies_size(), 1);
  ASSERT_TRUE(client_.DeleteModel(model_, /*with_policies=*/true).ok());
  EXPECT_THAT(client_.QueryPolicy(policy), FailsWith(StatusCode::kNotFound, policy));
}

TEST_F(ApiTest, BadOptionsAreRefusedBeforeAJobExists) {
  v1::SolveOptions options;
  options.set_method("latice");
  EXPECT_THAT(client_.Solve(model_, options), IsRefused("lattice"));
  options.Clear();
  options.set_memory_limit(NAN);
  EXPECT_THAT(client_.Solve(model_, options), IsRefused("memory_limit"));
  EXPECT_EQ(ValueOf(client_.ListJobs()).jobs_size(), 0);
}

TEST_F(ApiTest, JobsShareOneThreadUpToTheQueuesBoundWhileQueriesGoOn) {
  const std::string policy = Solved();
  const v1::Task endless = testing::EndlessTask(policy);
  const v1::Job first = ValueOf(client_.CreateJob(endless));
  AwaitProgress(first);
  AwaitProgress(ValueOf(client_.CreateJob(endless)));
  const v1::Job queued = ValueOf(client_.CreateJob(endless));
  EXPECT_THAT(client_.CreateJob(endless), FailsWith(StatusCode::kResourceExhausted, "queue"));
  EXPECT_EQ(ValueOf(client_.QueryPolicy(policy)).action(), "run");

  const v1::Job cancelled = ValueOf(client_.CancelJob(first.name()));
  EXPECT_EQ(cancelled.state(), v1::Job::STATE_CANCELLED);
  EXPECT_EQ(cancelled.result().simulate().stop_reason(), v1::STOP_REASON_CANCELLED);
  AwaitProgress(queued);
}

TEST_F(ApiTest, ACancelledSolveLeavesAUsablePolicy) {
  v1::Task task;
  task.mutable_solve()->set_model(
      ValueOf(client_.CreateModelFromFile(testing::Example("corridor.yaml"))).name());
  task.mutable_solve()->mutable_options()->set_method("mixture");
  const v1::Job job = ValueOf(client_.CreateJob(task));
  AwaitProgress(job);
  const v1::SolveResult result = ValueOf(client_.CancelJob(job.name())).result().solve();
  EXPECT_EQ(result.stop_reason(), v1::STOP_REASON_CANCELLED);
  EXPECT_EQ(ValueOf(client_.QueryPolicy(result.policy())).alternatives_size(), 3);
}

}  // namespace
}  // namespace fettle
