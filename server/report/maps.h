// Pictures of what a policy does, one for each kind of model. Each adds to a section, and leaves it
// unfinished once the budget is spent.

#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/budget.h"
#include "server/report/markup.h"
#include "server/report/wording.h"

namespace fettle {
class ContinuousPolicy;
class DiscretePolicy;
class IntervalPolicy;
class SystemPolicy;
struct Belief;
}  // namespace fettle

namespace fettle::report {

struct MapSetting {
  // With its unit, if it is a variable or a control that has one.
  std::string TitleOf(const std::string& name) const {
    const auto unit = units.find(name);
    return unit == units.end() ? name : WithUnit(name, unit->second);
  }

  Clock clock;
  std::map<std::string, std::string> units;
  std::string value_name;     // Such as "cost".
  std::vector<int> axes;      // The variables that the user chose, if any.
  std::string reading_title;  // If not empty, the condition is told on its `GaugeScale`.
  int step = 0;
  std::string subject;  // What to call the belief or the state that is marked.
};

// `marked` may be null.
void DrawPolicy(Element section, const ContinuousPolicy& policy, const Belief* marked,
                const MapSetting& setting, Budget& budget);

void DrawPolicy(Element section, const DiscretePolicy& policy, const MapSetting& setting,
                Budget& budget);

void DrawPolicy(Element section, const IntervalPolicy& policy, const MapSetting& setting,
                Budget& budget);

// The maps pass through `marked`.
void DrawPolicy(Element section, const SystemPolicy& policy, const std::array<double, 4>& marked,
                const MapSetting& setting, Budget& budget);

}  // namespace fettle::report
