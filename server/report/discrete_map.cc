// A discrete POMDP's policy: the beliefs that it meets, and when it makes each choice.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/discrete/belief_cache.h"
#include "server/report/chart.h"
#include "server/report/choice_colours.h"
#include "server/report/maps.h"

namespace fettle::report {
namespace {

constexpr double kWork = 2e7;  // Steps times states.
constexpr std::size_t kCacheBytes = 16'000'000;
constexpr std::size_t kBytesPerState = 400;
constexpr int kMostDots = 1'000;
constexpr int kMostRows = 12;
constexpr int kMostRatings = 24;
constexpr int kLikeliestNamed = 3;

// All the simulated steps at which one choice was made.
struct Usage {
  DiscretePolicy::Step choice;
  double steps = 0;
  std::unordered_map<int, double> chances;  // Summed, by state.
  Points places;
};

// Ratings come in order of wear, which the states of other tools' files need not.
bool HasRatings(const DiscreteModel& model) {
  return model.variables.empty() && !model.state_names.empty() && model.states <= kMostRatings &&
         !model.inspections.front().name.empty();
}

std::string StateName(const DiscreteModel& model, int state) {
  if (model.variables.empty()) {
    return model.state_names.empty() ? fmt::format("state {}", state) : model.state_names[state];
  }
  std::string name;
  for (const DiscreteVariable& variable : model.variables) {
    name += (name.empty() ? "" : "/") + variable.values[variable.ValueIn(state)];
  }
  return name;
}

bool Sees(const DiscreteModel& model, int inspection) {
  const DiscreteInspection& own = model.inspections[inspection];
  return own.result_count > 1 && !own.name.empty();
}

std::string NameOf(const DiscreteModel& model, DiscretePolicy::Step choice) {
  return ChoiceName(
      model.actions[choice.action].name,
      Sees(model, choice.inspection) ? model.inspections[choice.inspection].name : "");
}

// Numbers the choices in the model's order.
int NumberOf(const DiscreteModel& model, DiscretePolicy::Step choice) {
  int number = 0;
  for (int a = 0; a < choice.action; ++a) number += std::ssize(model.actions[a].inspections);
  const std::vector<int>& own = model.actions[choice.action].inspections;
  return number + static_cast<int>(std::ranges::find(own, choice.inspection) - own.begin());
}

// The mean and the standard deviation of a rating's position, or else the value and the entropy.
Point PlaceOf(const DiscretePolicy& policy, const DiscreteBelief& belief) {
  double mean = 0;
  double square = 0;
  double bits = 0;
  for (const auto [state, chance] : belief.chances) {
    mean += chance * (state + 1.0);
    square += chance * (state + 1.0) * (state + 1.0);
    bits -= chance * std::log2(chance);
  }
  if (HasRatings(policy.model())) return {mean, std::sqrt(std::max(0.0, square - mean * mean))};
  const absl::StatusOr<DiscreteAdvice> advice = policy.Query(belief);
  return {advice.ok() ? advice->options.front().value : NAN, bits};
}

std::map<int, Usage> SimulateService(const DiscretePolicy& policy, Budget& budget) {
  const DiscreteModel& model = policy.model();
  std::map<int, Usage> usages;
  if (!budget.Hold(kCacheBytes + kBytesPerState * model.states)) return usages;
  const int steps = std::clamp(kWork / model.states, 100.0, 5'000.0);
  const int length = model.horizon.value_or(std::clamp(2 / (1 - model.discount), 20.0, 500.0));
  BeliefCache cache(policy, kCacheBytes);
  Random random(0);
  const BeliefCache::Node* node = nullptr;
  for (int step = 0, age = 0; step < steps && !budget.Spent(); ++step, ++age) {
    if (node == nullptr || node->absorbing || age == length) age = 0;
    node = age == 0 ? &cache.Start(random) : &cache.Next(*node, random);
    Usage& usage = usages[NumberOf(model, node->choice)];
    usage.choice = node->choice;
    ++usage.steps;
    for (const auto [state, chance] : node->belief.chances) usage.chances[state] += chance;
    if (step < kMostDots) usage.places.push_back(PlaceOf(policy, node->belief));
  }
  return usages;
}

void DrawBeliefs(Element parent, const DiscreteModel& model, const std::map<int, Usage>& usages,
                 const MapSetting& setting) {
  std::map<int, double> counts;
  std::optional<int> nothing;
  Extent x;
  Extent y = {0, 0};
  for (const auto& [number, usage] : usages) {
    counts[number] = usage.steps;
    if (usage.choice.action == model.idle && !Sees(model, usage.choice.inspection))
      nothing = number;
    for (const Point& place : usage.places) {
      x.Add(place.x);
      y.Add(place.y);
    }
  }
  const ChoiceColours colours(counts, nothing,
                              [&](int number) { return NameOf(model, usages.at(number).choice); });
  const bool rated = HasRatings(model);
  Chart chart(
      parent, "By condition and uncertainty",
      rated ? Axis(fmt::format("Expected rating, from {} (1) to {} ({})", model.state_names.front(),
                               model.state_names.back(), model.states),
                   {1, 1.0 * model.states}, Axis::Scale::kWhole, Axis::Ends::kExact)
            : Axis(fmt::format("Expected {} from there on", setting.value_name), x),
      {rated ? "Standard deviation of the rating" : "Entropy of the belief (bits)", y});
  for (const auto& [number, usage] : usages) chart.Dots(usage.places, colours.Of(number));
  colours.AddTo(chart.key());
  chart.Caption(
      "Dots are beliefs met in simulated service, coloured by the advice given. Nothing is held "
      "fixed, so beliefs that differ in other ways can share a place.");
}

std::string Likeliest(const DiscreteModel& model, const Usage& usage) {
  std::vector<std::pair<double, int>> ranked;
  for (const auto& [state, sum] : usage.chances) ranked.emplace_back(-sum / usage.steps, state);
  std::ranges::sort(ranked);
  std::vector<std::string> parts;
  for (const auto& [negated, state] : ranked) {
    if (parts.size() == kLikeliestNamed || (-negated < 0.005 && !parts.empty())) break;
    parts.push_back(Percent(-negated) + " " + StateName(model, state));
  }
  return Listed(parts);
}

void ListUsages(Element section, const DiscreteModel& model, const std::map<int, Usage>& usages) {
  std::vector<const Usage*> ranked;
  double steps = 0;
  for (const auto& entry : usages) {
    ranked.push_back(&entry.second);
    steps += entry.second.steps;
  }
  std::ranges::sort(ranked, std::greater(), &Usage::steps);
  section.Add("h3").Text("When each choice is made");
  Table table(section, {{"Choice"}, {"Share of steps", Table::Holds::kNumber}, {"Average belief"}});
  for (int i = 0; i < std::min<int>(kMostRows, ranked.size()); ++i) {
    const Usage& usage = *ranked[i];
    table.Row().Cell(NameOf(model, usage.choice)).Cell(Percent(usage.steps / steps));
    table.Cell(Likeliest(model, usage));
  }
  std::string note =
      fmt::format("From {}, with only the likeliest states named.", Count(steps, "simulated step"));
  if (ranked.size() > kMostRows) {
    note += fmt::format(" Left out: {}.", Count(std::ssize(ranked) - kMostRows, "rarer choice"));
  }
  AddNote(section, note);
}

void ListSureStates(Element parent, const DiscretePolicy& policy, const MapSetting& setting) {
  const DiscreteModel& model = policy.model();
  const int step = model.horizon ? std::min(setting.step, *model.horizon - 1) : 0;
  const Element figure = parent.Add("figure");
  figure.Add("h3").Text("If the condition were known for sure");
  Table table(
      figure,
      {{"Condition"}, {"Advice"}, {"Expected " + setting.value_name, Table::Holds::kNumber}});
  for (int state = 0; state < model.states; ++state) {
    const absl::StatusOr<DiscreteAdvice> advice = policy.Query({{{state, 1}}, step});
    if (!advice.ok()) continue;
    const DiscreteAdvice::Option& best = advice->options.front();
    table.Row().Cell(StateName(model, state)).Cell(NameOf(model, {best.action, best.inspection}));
    table.Cell(Measured(best.value));
  }
  if (model.horizon || model.rules.keep_time()) AddNote(figure, fmt::format("At step {}.", step));
}

}  // namespace

void DrawPolicy(Element section, const DiscretePolicy& policy, const MapSetting& setting,
                Budget& budget) {
  const DiscreteModel& model = policy.model();
  const std::map<int, Usage> usages = SimulateService(policy, budget);
  if (budget.Spent()) return;
  AddLead(section,
          "The true condition is not known for sure, so the policy goes by the chance of each "
          "state. An inspection follows the action of its step.");
  const Element panels = AddPanels(section);
  DrawBeliefs(panels, model, usages, setting);
  if (model.states <= kMostRatings) ListSureStates(panels, policy, setting);
  ListUsages(section, model, usages);
}

}  // namespace fettle::report
