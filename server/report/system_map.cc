// A stochastic system's policy: its bounds and its controls, over one variable or two.

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "core/abstraction/policy.h"
#include "server/report/chart.h"
#include "server/report/maps.h"

namespace fettle::report {
namespace {

constexpr int kLinePoints = 400;
constexpr int kSide = 120;
constexpr int kShades = 10;
constexpr int kMostListed = 7;
constexpr Colour kEnded = {0x55626f};

using Quantity = std::function<double(const SystemAdvice&)>;

std::vector<Colour> ShadesOf(Ramp ramp, int count) {
  std::vector<Colour> shades;
  for (int i = 0; i < count; ++i) shades.push_back(ramp(i / (count - 1.0)));
  return shades;
}

Colour ShadeAt(const std::vector<Colour>& shades, double share) {
  const double count = std::ssize(shades);
  return shades[share > 0 ? static_cast<int>(std::min(share * count, count - 1)) : 0];
}

class Painter {
 public:
  Painter(const SystemPolicy& policy, const SystemState& marked, const MapSetting& setting)
      : policy_(policy),
        model_(policy.model()),
        marked_(marked),
        setting_(setting),
        step_(model_.horizon ? std::min(setting.step, *model_.horizon - 1) : 0) {}

  void Draw(Element section, Budget& budget) {
    ChooseAxes();
    if (axes_.size() == 1) advice_ = Along(axes_[0], marked_, kLinePoints);
    for (int row = 0; row < kSide && axes_.size() == 2 && !budget.Spent(); ++row) {
      SystemState state = marked_;
      state[axes_[1]] = RangeOf(axes_[1]).At((row + 0.5) / kSide);
      std::ranges::copy(Along(axes_[0], state, kSide), std::back_inserter(advice_));
    }
    if (budget.Spent()) return;
    AddLead(section, Introduction());
    const Element panels = AddPanels(section);
    axes_.size() == 1 ? DrawLines(panels) : DrawMaps(panels);
  }

 private:
  Extent RangeOf(int variable) const {
    return {model_.variables[variable].range.low, model_.variables[variable].range.high};
  }
  Axis AxisOf(int variable) const {
    return {setting_.TitleOf(model_.variables[variable].name), RangeOf(variable),
            Axis::Scale::kLinear, Axis::Ends::kExact};
  }
  bool IsChance() const { return model_.goal != SystemModel::Goal::kCost; }
  double Guaranteed(const SystemAdvice& advice) const {
    return model_.negated() ? advice.lower : advice.upper;
  }
  double BestPossible(const SystemAdvice& advice) const {
    return model_.negated() ? advice.upper : advice.lower;
  }
  static double ControlOf(const SystemAdvice& advice, int control) {
    return advice.control.empty() ? NAN : advice.control[control];
  }

  std::vector<SystemAdvice> Along(int variable, SystemState state, int count) const {
    std::vector<SystemAdvice> advice;
    for (int i = 0; i < count; ++i) {
      state[variable] = RangeOf(variable).At((i + 0.5) / count);
      advice.push_back(policy_.Advise(state, step_));
    }
    return advice;
  }

  // The user's, or else the two along which the value changes most.
  void ChooseAxes() {
    axes_ = setting_.axes;
    if (!axes_.empty()) return;
    std::vector<double> changes;
    for (int variable = 0; variable < model_.size(); ++variable) {
      Extent values;
      for (const SystemAdvice& advice : Along(variable, marked_, kSide)) values.Add(advice.value);
      changes.push_back(values.width());
      axes_.push_back(variable);
    }
    std::ranges::sort(axes_, std::greater(), [&](int variable) { return changes[variable]; });
    axes_.resize(std::min(2, model_.size()));
    std::ranges::sort(axes_);
  }

  std::string Introduction() const {
    std::string text =
        "From each state, the controls shown are sure to achieve the guaranteed value, and no "
        "controller can do better than the best possible.";
    if (model_.horizon) text += fmt::format(" This is step {} of {}.", step_, *model_.horizon);
    std::vector<std::string> held;
    for (int i = 0; i < model_.size(); ++i) {
      if (std::ranges::find(axes_, i) != axes_.end()) continue;
      held.push_back(fmt::format("{} at {}", setting_.TitleOf(model_.variables[i].name),
                                 Number(marked_[i], 4)));
    }
    return held.empty() ? text : fmt::format("{} Held fixed: {}.", text, Listed(held));
  }

  Axis ValueScale(Axis::Ends ends) const {
    Extent values;
    for (const SystemAdvice& advice : advice_) {
      values.Add(advice.lower);
      values.Add(advice.upper);
    }
    if (IsChance()) return {Capitalised(setting_.value_name), values, Axis::Scale::kPercent};
    return {Capitalised(setting_.value_name), values, Axis::Scale::kLinear, ends};
  }

  Axis ControlScale(int control, Axis::Ends ends) const {
    const SystemModel::Control& own = model_.controls[control];
    return {
        setting_.TitleOf(own.name), {own.range.low, own.range.high}, Axis::Scale::kLinear, ends};
  }

  Points LineOf(const Quantity& quantity) const {
    Points points;
    for (int i = 0; i < kLinePoints; ++i) {
      points.push_back({RangeOf(axes_[0]).At((i + 0.5) / kLinePoints), quantity(advice_[i])});
    }
    return points;
  }

  void DrawLines(Element panels) const {
    const Points guaranteed = LineOf([&](const SystemAdvice& at) { return Guaranteed(at); });
    const Points best = LineOf([&](const SystemAdvice& at) { return BestPossible(at); });
    Chart bounds(panels, "Bounds", AxisOf(axes_[0]), ValueScale(Axis::Ends::kRound));
    bounds.Band(guaranteed, best, kSky.Paler(0.7));
    bounds.Line(guaranteed, kBlue, "guaranteed");
    bounds.Line(best, kOrange, "best possible");
    bounds.Upright(marked_[axes_[0]], kInk, setting_.subject);
    for (int k = 0; k < model_.control_count(); ++k) {
      Chart chart(panels, "Setting of " + model_.controls[k].name, AxisOf(axes_[0]),
                  ControlScale(k, Axis::Ends::kRound));
      // Dots, since a line would bridge the boxes, where there is no control.
      chart.Dots(LineOf([&](const SystemAdvice& at) { return ControlOf(at, k); }), kBlue, {},
                 Mark::kSmallDot);
      chart.Upright(marked_[axes_[0]], kInk, setting_.subject);
    }
  }

  void DrawMaps(Element panels) const {
    const Axis scale = ValueScale(Axis::Ends::kExact);
    const std::vector<Colour> shades = ShadesOf(Blues, kShades);
    for (const bool best : {false, true}) {
      Chart chart =
          NewMap(panels, best ? "Best possible" : "Guaranteed", [&](const SystemAdvice& at) {
            if (at.place != Place::kOpen) return at.place == Place::kReach ? kYellow : kVermilion;
            return ShadeAt(shades, scale.ShareOf(best ? BestPossible(at) : Guaranteed(at)));
          });
      chart.ShowRamp(scale, shades);
      if (Shows(Place::kReach)) chart.key().Add(Mark::kArea, kYellow, "to reach");
      if (Shows(Place::kAvoid)) chart.key().Add(Mark::kArea, kVermilion, "to avoid");
    }
    for (int k = 0; k < model_.control_count(); ++k) DrawControlMap(panels, k);
  }

  void DrawControlMap(Element panels, int control) const {
    const SystemModel::Control& own = model_.controls[control];
    const Axis scale = ControlScale(control, Axis::Ends::kExact);
    const bool listed = own.values.size() > 1 && own.values.size() <= kMostListed;
    const std::vector<Colour> shades =
        ShadesOf(own.range.low == -own.range.high ? TwoSided : Purples,
                 listed ? std::ssize(own.values) : kShades + 1);
    const auto colour_of = [&](double value) {
      if (!listed) return ShadeAt(shades, scale.ShareOf(value));
      return shades[std::ranges::find(own.values, own.Nearest(value)) - own.values.begin()];
    };
    Chart chart = NewMap(panels, "Setting of " + own.name, [&](const SystemAdvice& at) {
      return at.control.empty() ? kEnded : colour_of(at.control[control]);
    });
    if (!listed) chart.ShowRamp(scale, shades);
    for (int i = 0; listed && i < std::ssize(shades); ++i) {
      chart.key().Add(Mark::kArea, shades[i], Setting(scale.title(), own.values[i]));
    }
    if (Shows(Place::kReach) || Shows(Place::kAvoid)) {
      chart.key().Add(Mark::kArea, kEnded, "the run has ended");
    }
  }

  bool Shows(Place place) const {
    return std::ranges::count(advice_, place, &SystemAdvice::place) > 0;
  }

  Chart NewMap(Element panels, const std::string& title,
               const std::function<Colour(const SystemAdvice&)>& colour_of) const {
    Raster raster(kSide, kSide);
    std::ranges::transform(advice_, raster.cells.begin(), colour_of);
    Chart chart(panels, title, AxisOf(axes_[0]), AxisOf(axes_[1]));
    chart.Paint(raster);
    chart.Dots({{marked_[axes_[0]], marked_[axes_[1]]}}, kInk, setting_.subject, Mark::kRing);
    return chart;
  }

  const SystemPolicy& policy_;
  const SystemModel& model_;
  const SystemState& marked_;
  const MapSetting& setting_;
  int step_;
  std::vector<int> axes_;
  std::vector<SystemAdvice> advice_;  // Along the first axis, and then the second.
};

}  // namespace

void DrawPolicy(Element section, const SystemPolicy& policy, const SystemState& marked,
                const MapSetting& setting, Budget& budget) {
  Painter(policy, marked, setting).Draw(section, budget);
}

}  // namespace fettle::report
