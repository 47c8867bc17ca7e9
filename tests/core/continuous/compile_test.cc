#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <utility>

#include "tests/core/support/example_specs.h"

namespace fettle {
namespace {

using Spec = ContinuousSpec;

TEST(CompileModel, ARefusalNamesTheFieldAndTheCause) {
  const std::vector<std::pair<std::function<void(Spec&)>, std::string>> cases = {
      {[](Spec& s) { s.discount = 1; }, "discount: with discount 1 and no horizon"},
      {[](Spec& s) { s.horizon = 0; }, "horizon: must be from 1"},
      {[](Spec& s) { s.variables[0].max = "-1"; }, "variables[0].max: must be above"},
      {[](Spec& s) { s.variables[0].name = "time"; }, "variables[0].name: 'time' is a reserved"},
      {[](Spec& s) { s.variables.resize(7); }, "variables: there are 7, and the limit is 6"},
      {[](Spec& s) { s.parameters["loss"] = 1; }, "variables[0].name: 'loss' is a parameter too"},
      {[](Spec& s) { s.initial.clear(); }, "initial: gives no mean and sd for 'loss'"},
      {[](Spec& s) { s.initial["loss"].sd = "-1"; }, "initial.loss.sd: is negative"},
      {[](Spec& s) { s.initial_mixture = {{0.7, std::exchange(s.initial, {})}}; },
       "initial_mixture: the weights sum to 0.7"},
      {[](Spec& s) { s.cost = "log(loss)"; }, "cost: is not finite at loss = -0.3"},
      {[](Spec& s) { s.cost = "1 / (loss - 0.77)"; }, "cost: is not finite at loss = 0.77"},
      {[](Spec& s) { s.failure->then = "replce"; },
       "failure.then: unknown action 'replce'; did you mean 'replace'?"},
      {[](Spec& s) { s.actions[0].reward = "1"; },
       "actions[0].reward: costs are mixed with rewards"},
      {[](Spec& s) { s.actions[1].name = "wait"; }, "actions[1].name: 'wait' is used twice"},
      {[](Spec& s) { s.actions[1].next["los"] = {"0", "0"}; },
       "actions[1].next.los: unknown variable 'los'; did you mean 'loss'?"},
      {[](Spec& s) { s.actions[2].next["loss"].sd = "0.1 * loss"; },
       "actions[2].next.loss.sd: is negative at loss = -0.3"},
      {[](Spec& s) { s.inspections[2].sd = ""; }, "inspections[2].sd: is missing"},
      {[](Spec& s) { s.inspections[1].grades[1].below = "0.2"; },
       "inspections[1].grades[1].below: must be above"},
      {[](Spec& s) { s.inspections[0].outcomes = {{"seen", "max(0, loss)"}}; },
       "inspections[0].outcomes: every likelihood is 0"},
  };
  for (const auto& [spoil, message] : cases) {
    Spec spec = BridgeSpec();
    spoil(spec);
    const absl::Status status = CompileModel(spec).status();
    EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument) << message;
    EXPECT_THAT(std::string(status.message()), testing::StartsWith(message));
  }
}

TEST(CompileModel, OutsideTheRangeOnlyWhatIsNotFiniteTakesTheNearestValue) {
  Spec spec = BridgeSpec();
  spec.cost = "sqrt(loss + 0.55)";
  const auto model = MustCompile(spec);
  EXPECT_DOUBLE_EQ(model->cost({-2}), 0.5);
  EXPECT_DOUBLE_EQ(model->cost({3.45}), 2);
}

TEST(AdmitBelief, RefusesWhatIsNoDistribution) {
  const auto model = MustCompile(PipeSpec());
  const auto admits = [&](Belief belief) { return AdmitBelief(*model, belief).ok(); };
  EXPECT_TRUE(admits({{{.size = 2, .covariance = {{{1, 1}, {1, 1}}}}}}));
  EXPECT_FALSE(admits({{{.size = 2, .covariance = {{{1, 2}, {2, 1}}}}}}));
  EXPECT_FALSE(admits({{{.size = 2, .mean = {std::nan("")}}}}));
  EXPECT_FALSE(admits({{{.size = 2, .weight = -1}}}));
  EXPECT_FALSE(admits({{{.size = 1}}}));
  EXPECT_FALSE(admits({}));
  EXPECT_FALSE(admits({.mixture = model->initial, .failed = true}));
}

}  // namespace
}  // namespace fettle
