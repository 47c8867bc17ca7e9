#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <span>

#include "core/decision/sketch.h"
#include "server/report/chart.h"
#include "server/report/sections.h"

namespace fettle::report {
namespace {

constexpr int kMostPoints = 400;
constexpr int kMostRatings = 10;

using Row = v1::Forecast::Row;
using Timing = v1::Forecast::Timing;

class Painter {
 public:
  explicit Painter(const Findings& findings)
      : findings_(findings),
        clock_(findings.clock),
        any_(findings.forecast ? *findings.forecast : *findings.neglect),
        steps_(any_.rows_size() - 1) {
    if (findings.neglect) cases_.push_back({&*findings.neglect, "If nothing is done", kVermilion});
    if (findings.forecast) cases_.push_back({&*findings.forecast, "Under the policy", kBlue});
  }

  void Draw(Element section) const {
    AddLead(section, fmt::format("The next {}, {}.", clock_.Span(steps_), findings_.for_subject()));
    const Element panels = AddPanels(section);
    for (const Case& each : cases_) {
      findings_.condition.empty() ? DrawRatings(panels, each) : DrawFan(panels, each);
    }
    if (any_.has_next_failure()) DrawFailure(panels);
    if (findings_.forecast) DrawSpend(panels);
    ListTimings(section);
  }

 private:
  struct Case {
    const v1::Forecast* forecast;
    std::string title;
    Colour colour;
  };

  bool HasFailed() const { return decision::IsSure(any_.rows(0).failed().mean()); }

  Axis Time() const {
    const Row& first = any_.rows(0);
    return TimeAxis(
        first.at().has_time() ? "Time from " + Date(first.at().time().seconds()) : "Time ahead",
        clock_, steps_);
  }

  // `value` sees every row in order, though only some may be drawn.
  Points Over(const v1::Forecast& forecast, const std::function<double(const Row&)>& value) const {
    const int stride = steps_ / kMostPoints + 1;
    const double per_step = clock_.UnitFor(steps_).per_step;
    Points points;
    for (int i = 0; i < forecast.rows_size(); ++i) {
      const double y = value(forecast.rows(i));
      if (i % stride == 0 || i == steps_) points.push_back({i * per_step, y});
    }
    return points;
  }

  Points Quantile(const v1::Forecast& forecast, int level) const {
    return Over(forecast, [&](const Row& row) {
      return findings_.shown(row.variables().at(findings_.condition).quantiles(level));
    });
  }

  // Wear that runs away would flatten the rest.
  Extent WithinRange(Extent extent) const {
    const auto& variables = findings_.model->outline().variables();
    const auto& variable =
        *std::ranges::find(variables, findings_.condition, &v1::ModelOutline::Variable::name);
    const double margin = 0.15 * (variable.max() - variable.min());
    extent = {std::max(extent.low, findings_.shown(variable.min() - margin)),
              std::min(extent.high, findings_.shown(variable.max() + margin))};
    extent.Add(Quantile(any_, 2).front().y);
    return extent;
  }

  // Both fans share it. Far past the limit, the condition is of no interest.
  Extent FanExtent() const {
    Extent extent;
    for (const Case& each : cases_) {
      for (const int level : {0, 4}) {
        for (const Point& point : Quantile(*each.forecast, level)) extent.Add(point.y);
      }
    }
    extent = WithinRange(extent);
    if (!findings_.failure_limit) return extent;
    const double limit = findings_.shown(*findings_.failure_limit);
    const Points start = Quantile(any_, 2);
    const bool rises = Quantile(*cases_.front().forecast, 2).back().y >= start.front().y;
    double& far = rises ? extent.high : extent.low;
    const double near = rises ? extent.low : extent.high;
    if (rises == (limit > start.front().y)) far = limit + 0.15 * (limit - near);
    extent.Add(limit);
    return extent;
  }

  void DrawFan(Element panels, const Case& each) const {
    const auto unit = any_.units().find(findings_.condition);
    const std::string title =
        findings_.reading_title.empty()
            ? WithUnit(findings_.condition, unit == any_.units().end() ? "" : unit->second)
            : findings_.reading_title;
    Chart chart(panels, each.title, Time(), {title, FanExtent()});
    const auto level = [&](int i) { return Quantile(*each.forecast, i); };
    chart.Band(level(0), level(4), each.colour.Paler(0.82), "90%");
    chart.Band(level(1), level(3), each.colour.Paler(0.58), "50%");
    chart.Line(level(2), each.colour, "median");
    if (findings_.failure_limit) {
      chart.Level(findings_.shown(*findings_.failure_limit), kInk, "failure limit");
    }
  }

  static double ChanceOf(const Row& row, const std::string& name) {
    const auto found = row.chances().find(name);
    return found == row.chances().end() ? 0 : found->second.mean();
  }

  // In the model's order: the likeliest ratings, or the values of the last variable.
  std::vector<std::string> RatingsToDraw() const {
    std::vector<std::string> names(any_.names().begin(), any_.names().end());
    if (!findings_.model->outline().factors().empty()) {
      const std::string prefix = findings_.model->outline().factors().rbegin()->name() + "=";
      std::erase_if(names, [&](const std::string& name) { return !name.starts_with(prefix); });
    }
    if (names.size() <= kMostRatings) return names;
    std::map<std::string, double> weights;
    for (const Case& each : cases_) {
      for (const Row& row : each.forecast->rows()) {
        for (const auto& [name, chance] : row.chances()) weights[name] += chance.mean();
      }
    }
    std::vector<std::string> kept = names;
    std::ranges::sort(kept, std::greater(), [&](const auto& name) { return weights[name]; });
    kept.resize(kMostRatings);
    std::erase_if(names, [&](const auto& name) { return std::ranges::count(kept, name) == 0; });
    return names;
  }

  void DrawRatings(Element panels, const Case& each) const {
    const std::vector<std::string> names = RatingsToDraw();
    Chart chart(panels, each.title, Time(),
                {"Chance of each state", {0, 1}, Axis::Scale::kPercent});
    Points below = Over(*each.forecast, [](const Row&) { return 0; });
    for (int i = 0; i < std::ssize(names); ++i) {
      Points above = Over(*each.forecast, [&](const Row& row) { return ChanceOf(row, names[i]); });
      for (int k = 0; k < std::ssize(above); ++k) above[k].y += below[k].y;
      chart.Band(below, above, Wear(i / std::max(1.0, std::ssize(names) - 1.0)), names[i]);
      below = std::move(above);
    }
    if (names.size() < any_.names_size()) {
      chart.Caption(fmt::format("Not drawn: {}.",
                                Count(any_.names_size() - std::ssize(names), "other state")));
    }
  }

  void DrawFailure(Element panels) const {
    // Left alone, an asset that has failed has no failure ahead.
    const auto cases = std::span(cases_).subspan(findings_.neglect && HasFailed() ? 1 : 0);
    if (cases.empty()) return;
    Extent extent = {0, 0};
    for (const Case& each : cases) extent.Add(each.forecast->rows().rbegin()->failed_by().high());
    Chart chart(panels, "Chance of failure", Time(),
                {"Chance of a failure by then", extent, Axis::Scale::kPercent});
    for (const Case& each : cases) {
      const v1::Forecast& forecast = *each.forecast;
      chart.Band(Over(forecast, [](const Row& row) { return row.failed_by().low(); }),
                 Over(forecast, [](const Row& row) { return row.failed_by().high(); }),
                 each.colour.Paler(0.8));
      const Points chances = Over(forecast, [](const Row& row) { return row.failed_by().mean(); });
      chart.Line(chances, each.colour,
                 fmt::format("{}: {} by the end", each.title, Percent(chances.back().y)));
    }
  }

  void DrawSpend(Element panels) const {
    std::vector<std::pair<CostPart, Points>> lines;
    Extent extent = {0, 0};
    for (const CostPart& part : CostPartsOf(findings_.forecast->spend())) {
      double sum = 0;
      lines.emplace_back(part, Over(*findings_.forecast, [&](const Row& row) {
                           extent.Add(sum += (row.spend().*part.of)().mean());
                           return sum;
                         }));
    }
    extent.high *= 1.02;
    Chart chart(panels, "Expected spend under the policy", Time(),
                {"Cost so far, not discounted", extent});
    for (const auto& [part, points] : lines) {
      chart.Line(points, part.colour,
                 fmt::format("{}: {}", part.name, PartOf(extent.width(), points.back().y)));
    }
  }

  void AddTiming(Table& table, std::string_view event, const Timing& timing,
                 decltype(Until)* until = Until) const {
    table.Row().Cell(event, timing.name());
    for (const int level : {0, 2, 4}) {
      const Timing::Quantile& quantile = timing.quantiles(level);
      if (!quantile.has_at()) {
        table.Cell("not reached", "within " + clock_.Span(timing.steps_searched()));
        continue;
      }
      const Wait wait = until(quantile.at(), clock_);
      table.Cell(wait.span, wait.date);
    }
  }

  void ListTimings(Element section) const {
    // In other tools' files every action brings an observation, and nothing is an inspection.
    const bool inspects =
        any_.has_next_inspection() && !findings_.model->outline().inspections().empty();
    if (!inspects && !any_.has_next_action() && !any_.has_remaining_life()) return;
    section.Add("h3").Text("How long until");
    Table table(section, {{"Event"},
                          {"Early (5%)", Table::Holds::kNumber},
                          {"Median", Table::Holds::kNumber},
                          {"Late (95%)", Table::Holds::kNumber}});
    if (inspects) AddTiming(table, "The next inspection", any_.next_inspection());
    if (any_.has_next_action())
      AddTiming(table, "The next action", any_.next_action(), UntilAction);
    if (any_.has_remaining_life() && !HasFailed()) {
      AddTiming(table, "Failure, if nothing is done", any_.remaining_life());
    }
    AddNote(
        section,
        "An action is dated by the start of its step, and an inspection or a failure by the end.");
  }

  const Findings& findings_;
  Clock clock_;
  const v1::Forecast& any_;
  int steps_;
  std::vector<Case> cases_;
};

}  // namespace

Wait Until(const v1::Forecast::Moment& moment, const Clock& clock) {
  return {clock.Span(moment.steps_ahead()), moment.has_time() ? Date(moment.time().seconds()) : ""};
}

Wait UntilAction(const v1::Forecast::Moment& moment, const Clock& clock) {
  const int steps = moment.steps_ahead();
  if (steps <= 1) return {"now"};
  return {clock.Span(steps - 1), Until(moment, clock).date};
}

void AddForecast(Element section, const Findings& findings) { Painter(findings).Draw(section); }

}  // namespace fettle::report
