// An interval MDP's policy: the value, the action and the controls of each state.

#include <fmt/core.h>

#include <algorithm>
#include <queue>

#include "core/imdp/policy.h"
#include "server/report/chart.h"
#include "server/report/choice_colours.h"
#include "server/report/maps.h"

namespace fettle::report {
namespace {

constexpr int kMostListed = 30;
constexpr int kMostListedInPanel = 10;
constexpr int kMostDrawn = 600;
constexpr int kMostControlsDrawn = 5;
constexpr int kSettled = -1;
constexpr int kMostDrawnLarge = 100;

std::string ActionName(const IntervalPolicy& policy, StateIndex state, const Advice& advice) {
  const IntervalModel& model = policy.model();
  if (policy.objective().ends[state]) return "any: the outcome is settled";
  const std::string_view name = model.ActionName(advice.row);
  if (!name.empty()) return ChoiceName(name, {});
  if (!advice.control.empty()) return "set the controls";
  return fmt::format("choice {}", advice.row - model.rows.first_row[state]);
}

std::string Controls(const IntervalModel& model, const Advice& advice, const MapSetting& setting) {
  std::vector<std::string> parts;
  for (int i = 0; i < std::ssize(advice.control); ++i) {
    const std::string& name = model.ControlsOf(advice.row)->controls().names()[i];
    parts.push_back(Setting(setting.TitleOf(name), advice.control[i]));
  }
  return Listed(parts);
}

// All of a few states, or else those that the likeliest paths from the start reach.
std::vector<StateIndex> StatesToList(const IntervalPolicy& policy, int step, Budget& budget) {
  std::vector<StateIndex> states;
  if (const int count = policy.model().rows.state_count(); count <= kMostListed) {
    for (StateIndex state = 0; state < count; ++state) states.push_back(state);
    return states;
  }
  std::priority_queue<std::pair<double, StateIndex>> frontier;
  frontier.emplace(1, policy.model().start);
  while (!frontier.empty() && states.size() < kMostListed && !budget.Spent()) {
    const auto [chance, state] = frontier.top();
    frontier.pop();
    if (std::ranges::find(states, state) != states.end()) continue;
    states.push_back(state);
    if (policy.objective().ends[state]) continue;
    for (const Hop& hop : policy.NaturesReply(state, step)) {
      frontier.emplace(chance * hop.chance, hop.to);
    }
  }
  return states;
}

void ListStates(Element section, const IntervalPolicy& policy, int step, const MapSetting& setting,
                Budget& budget) {
  const IntervalModel& model = policy.model();
  const std::vector<StateIndex> states = StatesToList(policy, step, budget);
  section.Add("h3").Text("What to do in each state");
  Table table(section,
              {{"State"}, {"Advice"}, {Capitalised(setting.value_name), Table::Holds::kNumber}});
  for (const StateIndex state : states) {
    const Advice advice = policy.Advise(state, step);
    const std::string action = ActionName(policy, state, advice);
    const std::string controls = Controls(model, advice, setting);
    const std::string name = model.state_names.empty() ? "" : ": " + model.state_names[state];
    table.Row().Cell(
        fmt::format("{}{}{}", state, name, state == model.start ? " (the start)" : ""));
    if (model.ActionName(advice.row).empty() && !controls.empty()) {
      table.Cell(controls);
    } else {
      table.Cell(action, controls);
    }
    table.Cell(Measured(advice.value, 4));
  }
  if (const int left_out = model.rows.state_count() - std::ssize(states); left_out > 0) {
    AddNote(section, fmt::format("These are the states on the likeliest paths from the start. Left "
                                 "out: {}, for which a query gives the advice.",
                                 Count(left_out, "state")));
  }
}

void DrawStates(Element panels, const IntervalPolicy& policy, int step, const MapSetting& setting) {
  const IntervalModel& model = policy.model();
  const int count = model.rows.state_count();
  const int stride = (count + kMostDrawn - 1) / kMostDrawn;
  std::vector<std::string> actions;
  std::map<int, Points> values;
  std::map<int, double> counts;
  std::map<std::string, Points> controls;
  Extent extent;
  for (StateIndex state = 0; state < count; state += stride) {
    const Advice advice = policy.Advise(state, step);
    const std::string name = ActionName(policy, state, advice);
    int action = static_cast<int>(std::ranges::find(actions, name) - actions.begin());
    if (action == std::ssize(actions)) actions.push_back(name);
    if (policy.objective().ends[state]) action = kSettled;
    values[action].push_back({1.0 * state, advice.value});
    ++counts[action];
    extent.Add(advice.value);
    for (int i = 0; i < std::ssize(advice.control) && action != kSettled; ++i) {
      controls[model.ControlsOf(advice.row)->controls().names()[i]].push_back(
          {1.0 * state, advice.control[i]});
    }
  }
  const ChoiceColours colours(counts, kSettled, [&](int action) {
    return action == kSettled ? "settled" : actions[action];
  });
  const Axis positions("State (position in the model)", {-0.5, count - 0.5}, Axis::Scale::kWhole,
                       Axis::Ends::kExact);
  const Mark mark = count > kMostDrawnLarge ? Mark::kSmallDot : Mark::kDot;
  Chart chart(panels, "Value of each state", positions,
              {Capitalised(setting.value_name) + " from there on", extent});
  for (const auto& [action, points] : values) chart.Dots(points, colours.Of(action), {}, mark);
  if (counts.size() > 1) colours.AddTo(chart.key());
  if (stride > 1) chart.Caption(fmt::format("One state in every {} is drawn.", Number(stride)));

  int drawn = 0;
  for (const auto& [name, points] : controls) {
    if (drawn++ == kMostControlsDrawn) break;
    Extent settings;
    for (const Point& point : points) settings.Add(point.y);
    Chart(panels, "Setting of " + name, positions, {setting.TitleOf(name), settings})
        .Dots(points, kBlue, {}, mark);
  }
  if (controls.size() > kMostControlsDrawn) {
    AddNote(panels, fmt::format("Not drawn: {}.",
                                Count(std::ssize(controls) - kMostControlsDrawn, "more control")));
  }
}

}  // namespace

void DrawPolicy(Element section, const IntervalPolicy& policy, const MapSetting& setting,
                Budget& budget) {
  const std::optional<int> horizon = policy.objective().horizon;
  if (horizon == 0) return AddLead(section, "With a horizon of 0 there is nothing to decide.");
  const int step = horizon ? std::min(setting.step, *horizon - 1) : 0;
  AddLead(
      section,
      fmt::format("The state is seen, and the chances of its moves are known only within bounds. "
                  "Each value holds when those chances are at their {}.{}",
                  policy.objective().nature_helps ? "best" : "worst",
                  horizon ? fmt::format(" This is step {} of {}.", step, *horizon) : ""));
  const Element panels = AddPanels(section);
  DrawStates(panels, policy, step, setting);
  const bool few = policy.model().rows.state_count() <= kMostListedInPanel;
  ListStates(few ? panels.Add("figure") : section, policy, step, setting, budget);
}

}  // namespace fettle::report
