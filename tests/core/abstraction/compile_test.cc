#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>

#include "core/abstraction/grid.h"
#include "core/abstraction/model.h"
#include "tests/core/abstraction/example_systems.h"

namespace fettle {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

std::string Refusal(SystemSpec spec, const std::function<void(SystemSpec&)>& change) {
  change(spec);
  const absl::Status status = CompileModel(spec).status();
  EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument);
  return std::string(status.message());
}

TEST(CompileSystem, NamesTheFieldAndTheCauseOfEachFault) {
  using S = SystemSpec;
  const std::vector<std::pair<std::string, std::function<void(S&)>>> faults = {
      {"start.x: 11 is outside the range", [](S& s) { s.start["x"] = "11"; }},
      {"start: gives no value for 'y'", [](S& s) { s.start.erase("y"); }},
      {"start.z: unknown variable", [](S& s) { s.start["z"] = "0"; }},
      {"reach[0].x: the box is empty", [](S& s) { s.reach[0]["x"] = {"6", "4"}; }},
      {"reach[0].x: the box is empty", [](S& s) { s.reach[0]["x"] = {"4", "4"}; }},
      {"avoid[0].y: the box is empty", [](S& s) { s.avoid[0]["y"] = {"10", "12"}; }},
      {"avoid[1]: the box is empty", [](S& s) { s.avoid.emplace_back(); }},
      {"avoid: there are 301", [](S& s) { s.avoid.resize(300); }},
      {"next.x.mean: is not finite at x = 1.234", [](S& s) { s.next["x"].mean = "1/(x-1.234)"; }},
      {"next.x.mean: is not finite at u = -1", [](S& s) { s.next["x"].mean = "log(u)"; }},
      {"next.x.mean: is too large", [](S& s) { s.next["x"].mean = "exp(30 * x)"; }},
      {"next.y.sd: is negative at y = -10", [](S& s) { s.next["y"].sd = "0.1 * y"; }},
      {"next.y.sd: is negative at y = 3.3", [](S& s) { s.next["y"].sd = "(y-3.35)^2 - 1e-4"; }},
      {"next.y.sd: is negative", [](S& s) { s.next["y"].sd = "-1"; }},
      {"next.y.sd: is missing", [](S& s) { s.next["y"].sd = ""; }},
      {"next.u: unknown variable", [](S& s) { s.next["u"] = {"0", "1"}; }},
      {"variables: there are 5", [](S& s) { s.variables.resize(5); }},
      {"variables[1].max: must be above", [](S& s) { s.variables[1].max = "-10"; }},
      {"variables[1].min: may use numbers", [](S& s) { s.variables[1].min = "x"; }},
      {"variables[0].cells: must be at least 1", [](S& s) { s.variables[0].cells = 0; }},
      {"controls[0].name: 'x' is already", [](S& s) { s.controls[0].name = "x"; }},
      {"controls[1].max: the control set is empty", [](S& s) { s.controls[1].max = -2; }},
      {"horizon: is missing", [](S& s) { s.horizon.reset(); }},
      {"horizon: must be from 1", [](S& s) { s.horizon = 0; }},
      {"discount: applies to a cost", [](S& s) { s.discount = 0.9; }},
      {"reach: the goal is either", [](S& s) { s.cost = "x"; }}};
  for (const auto& [message, change] : faults) {
    EXPECT_THAT(Refusal(ParkingSystem(), change), StartsWith(message));
  }
  EXPECT_THAT(Refusal(BearingSystem(), [](S& s) { s.discount = 1; }),
              StartsWith("discount: a cost"));
  EXPECT_THAT(Refusal(BearingSystem(), [](S& s) { s.reward = "1"; }), StartsWith("reward: give"));
}

// The pole lies between the sums of the values, of which there are 729 million.
TEST(CompileSystem, GivesUpOnAPoleAmongManyListedControls) {
  const auto list_controls = [](SystemSpec& spec) {
    spec.controls.clear();
    for (const char* name : {"load", "b", "c", "d", "e", "f"}) {
      spec.controls.push_back({.name = name});
      for (int value = 1; value < 60; value += 2) spec.controls.back().values.push_back(value);
    }
    spec.control_cost = "1 / (load + b + c + d + e + f - 199.5)";
  };
  EXPECT_THAT(Refusal(BearingSystem(), list_controls),
              StartsWith("control_cost: is too large, or cannot be shown to be finite"));
}

TEST(CompileSystem, JudgesAListedControlOnlyAtItsValues) {
  SystemSpec spec = BearingSystem();
  spec.controls = {{.name = "load", .values = {2, -1, 2}}};
  spec.cost = "";
  spec.control_cost = "1 / load";
  const auto model = CompileModel(spec).value();
  EXPECT_THAT(model->controls[0].values, ElementsAre(-1, 2));
  EXPECT_NEAR(model->cost.values.low, -1, 1e-12);
  EXPECT_NEAR(model->cost.values.high, 0.5, 1e-12);
  EXPECT_EQ(Refusal(spec, [](SystemSpec& s) { s.controls[0].values.push_back(0); }),
            "control_cost: is not finite at load = 0");
}

TEST(CompileSystem, WarnsThatLeavingIsFreeWithoutAnExitCost) {
  SystemSpec spec = BearingSystem();
  EXPECT_TRUE(CompileModel(spec).value()->warnings.empty());
  spec.exit_cost = "";
  EXPECT_THAT(CompileModel(spec).value()->warnings, ElementsAre(testing::HasSubstr("exit_cost")));
}

TEST(SystemGrid, MakesEveryFaceOfABoxAnEdge) {
  SystemSpec spec = ParkingSystem();
  spec.reach[0]["x"] = {"3", ""};
  const auto model = CompileModel(spec).value();
  const abstraction::Grid grid(*model, {4, 10});
  EXPECT_THAT(std::vector(grid.edges(0).begin(), grid.edges(0).end()),
              ElementsAre(-10, testing::_, testing::_, 3, 4, 10));
  EXPECT_EQ(grid.count(1), 10);
  EXPECT_EQ(abstraction::CountCells(*model, {4, 10}), grid.cell_count());
  for (int cell = 0; cell < grid.cell_count(); ++cell) {
    const SystemState middle = abstraction::MiddleOf(grid.BoxOf(grid.PositionOf(cell)));
    EXPECT_EQ(grid.Locate(middle), cell);
    EXPECT_EQ(grid.PlaceOf(grid.PositionOf(cell)), model->PlaceOf(middle));
  }
}

}  // namespace
}  // namespace fettle
