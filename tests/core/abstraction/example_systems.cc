#include "tests/core/abstraction/example_systems.h"

namespace fettle {

SystemSpec ParkingSystem() {
  return {.horizon = 10,
          .variables = {{"x", "-10", "10", 40}, {"y", "-10", "10", 40}},
          .controls = {{"u", -1, 1}, {"v", -1, 1}},
          .start = {{"x", "-5.2"}, {"y", "5.2"}},
          .next = {{"x", {"0.9 * x + 0.7 * u", "1"}}, {"y", {"0.9 * y + 0.7 * v", "1"}}},
          .reach = {{{"x", {"4", "10"}}, {"y", {"-4", "0"}}}},
          .avoid = {{{"x", {"4", "10"}}, {"y", {"0", "4"}}}}};
}

SystemSpec RobotSystem() {
  return {.horizon = 10,
          .variables = {{"x", "-10", "10", 20}, {"y", "-10", "10", 20}},
          .controls = {{"speed", -1, 1}, {"heading", -1, 1}},
          .start = {{"x", "0.5"}, {"y", "0.5"}},
          .next = {{"x", {"x + 10 * speed * cos(heading)", "0.866025"}},
                   {"y", {"y + 10 * speed * sin(heading)", "0.866025"}}},
          .reach = {{{"x", {"5", "7"}}, {"y", {"5", "7"}}}}};
}

SystemSpec BuildingSystem() {
  return {
      .horizon = 10,
      .variables = {{"zone1", "18.75", "21.25", 5},
                    {"zone2", "18.75", "21.25", 5},
                    {"radiator1", "29.5", "36.5", 7},
                    {"radiator2", "29.5", "36.5", 7}},
      .controls = {{.name = "supply", .values = {17, 18, 19, 20}}},
      .start = {{"zone1", "20"}, {"zone2", "20"}, {"radiator1", "33"}, {"radiator2", "33"}},
      .next = {
          {"zone1", {"0.6682 * zone1 + 0.02632 * radiator1 + 0.132 * supply + 3.4378", "0.27821"}},
          {"zone2", {"0.683 * zone2 + 0.02096 * radiator2 + 0.1402 * supply + 2.9272", "0.27821"}},
          {"radiator1", {"1.0005 * zone1 - 0.000499 * radiator1 + 13.0207", "0.62226"}},
          {"radiator2", {"0.8004 * zone2 + 0.1996 * radiator2 + 10.4166", "0.55662"}}}};
}

SystemSpec BearingSystem() {
  return {.discount = 0.9,
          .variables = {{"heat", "-0.5", "1", 300}},
          .controls = {{"load", 0, 1}},
          .start = {{"heat", "0.101"}},
          .next = {{"heat", {"0.85 * heat + 0.3 * load^2", "0.06"}}},
          .cost = "0.5 * heat^2",
          .control_cost = "3 * (1 - load)",
          .exit_cost = "50"};
}

}  // namespace fettle
