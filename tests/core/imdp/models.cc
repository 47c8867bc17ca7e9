#include "tests/core/imdp/models.h"

#include <utility>

#include "tests/support/matchers.h"

namespace fettle {

TableSpec TableOf(const std::vector<std::vector<Option>>& states) {
  TableSpec table = {.labels = {{"goal", {static_cast<StateIndex>(states.size()) - 1}}},
                     .rewards = {{}}};
  for (const std::vector<Option>& choices : states) {
    table.choice_counts.push_back(static_cast<int>(choices.size()));
    for (const Option& choice : choices) {
      table.successor_counts.push_back(static_cast<int>(choice.edges.size()));
      table.rewards[0].choices.push_back(choice.reward);
      for (const Edge& edge : choice.edges) {
        table.successors.push_back(edge.to);
        table.lower.push_back(edge.lower);
        table.upper.push_back(edge.upper);
      }
    }
  }
  return table;
}

std::shared_ptr<const IntervalModel> Checked(IntervalSpec spec) {
  return std::make_shared<const IntervalModel>(testing::ValueOf(Compile(std::move(spec))));
}

IntervalSolution Solved(IntervalSpec spec, const IntervalSolveOptions& options) {
  return testing::ValueOf(Solve(Checked(std::move(spec)), options, {}, nullptr));
}

IntervalSolveOptions Asking(Property::Form form, const std::string& directions) {
  Property property = {.form = form, .goal = {StateFormula::Kind::kLabel, "goal"}};
  for (std::size_t i = 0; i < directions.size(); i += 3) {
    property.directions.push_back(directions.substr(i, 3) == "min" ? Direction::kMin
                                                                   : Direction::kMax);
  }
  return {.property = property};
}

}  // namespace fettle
