// A continuous POMDP's policy: maps over the beliefs that it meets, and one simulated history.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "server/report/chart.h"
#include "server/report/choice_colours.h"
#include "server/report/maps.h"
#include "server/report/service.h"

namespace fettle::report {
namespace {

constexpr int kColumns = 96;
constexpr int kRows = 56;
constexpr std::size_t kMostDots = 1'000;
constexpr std::size_t kLeastDots = 30;
constexpr int kNoChoice = -1;
constexpr double kLeastAgreement = 0.75;  // Below it, shading would mislead.
constexpr double kBandSds = 1.645;
constexpr int kLeastHistorySteps = 40;
constexpr int kMostHistorySteps = 400;
constexpr int kActionsInHistory = 3;

struct Map {
  std::string title;
  std::array<Coordinate, 2> coordinates;
  std::array<Axis, 2> axes;
  std::span<const Visit> visits;
  std::vector<int> cells = std::vector<int>(kColumns * kRows, kNoChoice);
};

class Painter {
 public:
  Painter(const ContinuousPolicy& policy, const Belief* marked, const MapSetting& setting,
          Budget& budget)
      : policy_(policy),
        model_(policy.model()),
        setting_(setting),
        budget_(budget),
        visits_(SimulateService(policy, budget)),
        condition_(setting.axes.empty() ? ConditionOf(model_) : DirectionOf(setting.axes[0])) {
    if (!setting.reading_title.empty())
      mean_.scale = GaugeScale::Find(model_, *VariableOf(condition_));
    if (const auto limit = FailureLimit(model_, condition_)) limit_ = mean_.Shown(*limit);
    if (marked != nullptr) MarkBelief(*marked);
    std::ranges::copy_if(visits_, std::back_inserter(free_visits_), [](const Visit& visit) {
      return !visit.standing.failed && visit.standing.counters.ordered == kNoOrder;
    });
    std::ranges::copy_if(free_visits_, std::back_inserter(inspected_visits_), &Visit::inspected);
  }

  void Draw(Element section) {
    std::vector<Map> maps = {NewMap("By condition and uncertainty", spread_, free_visits_)};
    if (const std::optional<int> second = SecondVariable()) {
      // Just after an inspection the uncertainty is much the same, so two means tell the advice.
      const bool inspected = inspected_visits_.size() >= kLeastDots;
      const std::string title = "By condition and " + model_.variable_names[*second];
      maps.push_back(NewMap(title + (inspected ? ", just after an inspection" : ""),
                            {DirectionOf(*second)}, inspected ? inspected_visits_ : free_visits_));
    }
    if (budget_.Spent()) return;
    std::map<int, double> counts;
    for (const Visit& visit : visits_) ++counts[NumberOf(visit.choice)];
    for (const Map& map : maps) {
      for (const int choice : map.cells) {
        if (choice != kNoChoice) ++counts[choice];
      }
    }
    const ChoiceColours colours(counts, DoingNothing(), [&](int choice) { return Name(choice); });

    AddLead(
        section,
        "The true condition is never known exactly, so the policy goes by an estimate and by how "
        "uncertain that is. An inspection follows the action of its step.");
    const Element panels = AddPanels(section);
    for (const Map& map : maps) DrawMap(panels, map, colours);
    DrawHistory(maps.size() == 1 ? panels : section, colours);
  }

 private:
  // The label has its own advice, which that of a typical belief in its place need not be.
  void MarkBelief(const Belief& belief) {
    marked_ = Moments(belief.mixture);
    marked_label_ = setting_.subject;
    if (const auto choices = policy_.Query(belief); choices.ok()) {
      marked_label_ += ": " + Name(NumberOf(choices->front()));
    }
  }

  static int NumberOf(const Choice& choice) {
    return choice.action * kMaxInspections + choice.inspection;
  }
  bool Sees(int inspection) const {
    return model_.inspections[inspection].kind != Inspection::Kind::kBlind;
  }
  std::string Name(int choice) const {
    const int inspection = choice % kMaxInspections;
    return ChoiceName(model_.action_names[choice / kMaxInspections],
                      Sees(inspection) ? model_.inspection_names[inspection] : "");
  }
  std::optional<int> DoingNothing() const {
    for (int i = 0; model_.idle && i < std::ssize(model_.inspections); ++i) {
      if (!Sees(i)) return NumberOf({*model_.idle, i});
    }
    return std::nullopt;
  }

  std::string NameOf(const Vector& direction) const {
    std::string sum;
    for (int i = 0; i < model_.size(); ++i) {
      if (direction[i] == 0) continue;
      const std::string factor = Number(std::abs(direction[i]));
      if (!sum.empty()) sum += direction[i] > 0 ? " + " : " − ";
      sum += (factor == "1" ? "" : factor + " ") + model_.variable_names[i];
    }
    return sum;
  }

  std::string TitleOf(const Coordinate& coordinate) const {
    return coordinate.scale ? setting_.reading_title
                            : setting_.TitleOf(NameOf(coordinate.direction));
  }

  // The user's, or else the one of which the estimate moves most.
  std::optional<int> SecondVariable() const {
    if (setting_.axes.size() > 1) return setting_.axes[1];
    const std::optional<int> first = VariableOf(condition_);
    std::optional<int> second;
    double widest = 0.02;
    for (int i = 0; first && i < model_.size(); ++i) {
      const double width = ExtentOf({DirectionOf(i)}, free_visits_).width() / model_.range.width(i);
      if (i == *first || !(width > widest)) continue;
      second = i;
      widest = width;
    }
    return second;
  }

  static std::span<const Visit> Drawn(std::span<const Visit> visits) {
    return visits.first(std::min(kMostDots, visits.size()));
  }

  static Extent ExtentOf(const Coordinate& coordinate, std::span<const Visit> visits) {
    Extent extent;
    for (const Visit& visit : Drawn(visits)) extent.Add(coordinate.Of(visit.belief));
    return extent;
  }

  Axis AxisOf(const Coordinate& coordinate, std::span<const Visit> visits, bool marks) const {
    Extent extent = ExtentOf(coordinate, visits);
    if (marked_ && marks) extent.Add(coordinate.Of(*marked_));
    if (limit_ && coordinate.direction == condition_ && !coordinate.is_spread) extent.Add(*limit_);
    const double margin = 0.04 * extent.width();
    extent = {coordinate.is_spread ? 0 : extent.low - margin, extent.high + margin};
    return {(coordinate.is_spread ? "Standard deviation of " : "Estimated ") + TitleOf(coordinate),
            extent, Axis::Scale::kLinear, Axis::Ends::kExact};
  }

  // The user's step under a horizon, and else the first at which the rules allow most.
  int MapStep() const {
    constexpr int kStepsTried = 2'000;
    if (model_.horizon) return std::min(setting_.step, *model_.horizon - 1);
    int best = 0;
    for (int step = 0, most = 0; step < kStepsTried && model_.rules.keep_time(); ++step) {
      const int open = std::ranges::count_if(model_.rules.actions, [&](const Rules::Action& rule) {
        return (step + rule.lead_time) % rule.only_every == 0;
      });
      if (open > most) best = step;
      most = std::max(most, open);
    }
    return best;
  }

  Map NewMap(std::string title, const Coordinate& y, std::span<const Visit> visits) const {
    Map map = {std::move(title),
               {mean_, y},
               {AxisOf(mean_, visits, y.is_spread), AxisOf(y, visits, y.is_spread)},
               visits};
    const TypicalBeliefs typical(visits, map.coordinates,
                                 {map.axes[0].range(), map.axes[1].range()});
    const int step = MapStep();
    budget_.ParallelFor(kRows, [&](int row) {
      const std::unique_ptr<Pilot> pilot = policy_.NewPilot();
      for (int column = 0; column < kColumns && !budget_.Spent(); ++column) {
        std::optional<Belief> belief = typical.At({(column + 0.5) / kColumns, (row + 0.5) / kRows});
        if (!belief || !AdmitBelief(model_, *belief).ok()) continue;
        belief->step = step;
        map.cells[row * kColumns + column] = NumberOf(pilot->Choose(*belief));
      }
    });
    return map;
  }

  static Point PlaceOn(const Map& map, const Gaussian& belief) {
    return {map.coordinates[0].Of(belief), map.coordinates[1].Of(belief)};
  }

  // The share of the simulated steps whose choice is that of their cell.
  static double Agreement(const Map& map) {
    const auto cell = [](double share, int count) {
      return share > 0 ? static_cast<int>(std::min(share * count, count - 1.0)) : 0;
    };
    const double agreed = std::ranges::count_if(map.visits, [&](const Visit& visit) {
      const Point place = PlaceOn(map, visit.belief);
      return map.cells[cell(map.axes[1].ShareOf(place.y), kRows) * kColumns +
                       cell(map.axes[0].ShareOf(place.x), kColumns)] == NumberOf(visit.choice);
    });
    return agreed / static_cast<double>(map.visits.size());
  }

  std::string WhatIsHeld(const Map& map) const {
    std::vector<std::string> typical;
    if (!map.coordinates[1].is_spread) typical.emplace_back("the uncertainty");
    for (int i = 0; i < model_.size(); ++i) {
      const auto shows = [&](const Coordinate& axis) { return VariableOf(axis.direction) == i; };
      if (std::ranges::none_of(map.coordinates, shows)) typical.push_back(model_.variable_names[i]);
    }
    if (model_.rules.inspect_every) typical.emplace_back("the time since an inspection");
    std::string text = "Shading is the advice for a normal belief";
    if (!typical.empty()) text += fmt::format(", with {} as at the dots nearby", Listed(typical));
    if (model_.horizon) text += fmt::format(", at step {}", MapStep());
    if (model_.rules.keep_time()) {
      text += model_.horizon ? " and" : ", at a step in which the rules allow most, and";
      text += " with nothing on order";
    }
    return text;
  }

  void DrawMap(Element parent, const Map& map, const ChoiceColours& colours) const {
    Chart chart(parent, map.title, map.axes[0], map.axes[1]);
    const double agreement = Agreement(map);
    const bool shaded = agreement >= kLeastAgreement;
    if (shaded) {
      Raster raster(kColumns, kRows);
      for (int i = 0; i < kColumns * kRows; ++i) {
        if (map.cells[i] != kNoChoice) raster.cells[i] = colours.ShadeOf(map.cells[i]);
      }
      chart.Paint(raster);
    }
    std::map<int, Points> dots;
    for (const Visit& visit : Drawn(map.visits)) {
      dots[NumberOf(visit.choice)].push_back(PlaceOn(map, visit.belief));
    }
    for (const auto& [choice, points] : dots) {
      chart.Dots(points, colours.Of(choice), {}, Mark::kSmallDot);
    }
    colours.AddTo(chart.key());
    if (limit_) chart.Upright(*limit_, kInk, "failure limit");
    if (marked_ && map.coordinates[1].is_spread) {
      chart.Dots({PlaceOn(map, *marked_)}, kInk, marked_label_, Mark::kRing);
    }
    chart.Caption(
        "Dots are beliefs met in simulated service, coloured by the advice given. " +
        (shaded
             ? fmt::format("{}. It matches {} of the simulated steps, and is left blank far from "
                           "them.",
                           WhatIsHeld(map), Percent(agreement))
             : "These two axes alone do not settle the advice, so nothing is shaded."));
  }

  // Long enough to show a few actions.
  int HistoryLength() const {
    int steps = 0;
    for (int actions = 0; steps < std::min<int>(kMostHistorySteps, visits_.size()); ++steps) {
      if (visits_[steps].standing.step != steps) break;
      if (actions >= kActionsInHistory && steps >= kLeastHistorySteps) break;
      actions += model_.idle && visits_[steps].choice.action != model_.idle ? 1 : 0;
    }
    return steps;
  }

  void DrawHistory(Element parent, const ChoiceColours& colours) const {
    const int steps = HistoryLength();
    if (steps < 2) return;
    const double per_step = setting_.clock.UnitFor(steps - 1).per_step;
    Points truth, lower, upper;
    std::map<int, Points> choices;
    Extent extent;
    for (int step = 0; step < steps; ++step) {
      const Visit& visit = visits_[step];
      const double mean = Dot(condition_, visit.belief.mean);
      const double reach = kBandSds * spread_.Of(visit.belief);
      truth.push_back({step * per_step, mean_.Shown(Dot(condition_, visit.truth))});
      lower.push_back({step * per_step, mean_.Shown(mean - reach)});
      upper.push_back({step * per_step, mean_.Shown(mean + reach)});
      for (const Points* line : {&truth, &lower, &upper}) extent.Add(line->back().y);
      const int choice = NumberOf(visit.choice);
      if (choice != DoingNothing()) choices[choice].push_back(truth.back());
    }
    if (limit_) extent.Add(*limit_ + 0.02 * (*limit_ - extent.At(0.5)));
    Chart chart(parent, "One simulated history", TimeAxis("Time", setting_.clock, steps - 1),
                {TitleOf(mean_), extent});
    chart.Band(lower, upper, kGrey.Paler(0.65), "belief (90%)");
    chart.Line(truth, kInk, "true condition", Mark::kThinLine);
    for (const auto& [choice, points] : choices)
      chart.Dots(points, colours.Of(choice), Name(choice));
    if (limit_) chart.Level(*limit_, kInk, "failure limit");
    chart.Caption("A dot marks a choice when it is made. Its effect shows one step later.");
  }

  const ContinuousPolicy& policy_;
  const ContinuousModel& model_;
  const MapSetting& setting_;
  Budget& budget_;
  std::vector<Visit> visits_;
  std::vector<Visit> free_visits_;  // Those at which no failure or order ties the policy's hands.
  std::vector<Visit> inspected_visits_;  // Those of them that follow an inspection.
  Vector condition_;
  Coordinate mean_ = {condition_};
  Coordinate spread_ = {condition_, /*is_spread=*/true};
  std::optional<double> limit_;
  std::optional<Gaussian> marked_;
  std::string marked_label_;
};

}  // namespace

void DrawPolicy(Element section, const ContinuousPolicy& policy, const Belief* marked,
                const MapSetting& setting, Budget& budget) {
  Painter(policy, marked, setting, budget).Draw(section);
}

}  // namespace fettle::report
