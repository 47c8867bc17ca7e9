#include <fmt/core.h>

#include <algorithm>

#include "server/report/axis.h"
#include "server/report/blocks.h"
#include "server/report/sections.h"

namespace fettle::report {
namespace {

// A bar that is so many times longer than the next would flatten all the others.
constexpr double kDwarfing = 2.5;
constexpr double kLongestToScale = 0.8;

using Strategy = v1::CompareResult::Strategy;
using Strategies = std::vector<const Strategy*>;
using Holds = Table::Holds;

// Costs reach to the right of 0, and rewards to the left.
Extent ReachOf(const v1::Spend& cost) {
  Extent reach = {0, 0};
  for (const CostPart& part : CostPartsOf(cost)) {
    const double mean = (cost.*part.of)().mean();
    (mean < 0 ? reach.low : reach.high) += mean;
  }
  reach.Add(cost.total().low());
  reach.Add(cost.total().high());
  return reach;
}

// Holds every bar, but for one that dwarfs the rest.
Extent ScaleOf(const Strategies& strategies) {
  Extent scale = {0, 0};
  std::vector<double> lengths;
  for (const Strategy* strategy : strategies) {
    const Extent reach = ReachOf(strategy->cost());
    scale.Add(reach.low);
    scale.Add(reach.high);
    lengths.push_back(reach.high);
  }
  std::ranges::sort(lengths, std::greater());
  if (scale.low == 0 && lengths.size() > 2 && lengths[1] > 0 &&
      lengths[0] > kDwarfing * lengths[1]) {
    scale.high = lengths[1] / kLongestToScale;
  }
  return scale;
}

void DrawBar(Element svg, const v1::Spend& cost, Extent scale) {
  const bool broken = ReachOf(cost).high > scale.high;
  if (broken) scale.high = ReachOf(cost).high;
  const auto share = [&](double value) { return (value - scale.low) / scale.width(); };
  Extent ends = {0, 0};
  for (const CostPart& part : CostPartsOf(cost)) {
    const double mean = (cost.*part.of)().mean();
    const double from = mean < 0 ? ends.low + mean : ends.high;
    (mean < 0 ? ends.low : ends.high) += mean;
    AddBlock(svg, share(from), share(from + std::abs(mean)), Table::kBarHeight, part.colour);
  }
  if (!broken) return;
  for (const double at : {0.88, 0.91}) AddBlock(svg, at, at + 0.015, Table::kBarHeight, kWhite);
}

void ListCosts(Element section, const Strategies& strategies) {
  const Extent scale = ScaleOf(strategies);
  Table table(section, {{"Strategy"},
                        {"What it pays for", Holds::kBar},
                        {"Cost", Holds::kNumber},
                        {"More than the policy", Holds::kNumber},
                        {"The policy saves", Holds::kNumber}});
  bool broken = false;
  for (const Strategy* strategy : strategies) {
    const v1::Estimate& total = strategy->cost().total();
    table.Row(strategy->kind() == v1::CompareResult::KIND_POLICY)
        .Cell(Capitalised(strategy->name()),
              strategy->description() +
                  (strategy->breaks_cap() ? "; " + OverCapPhrase(*strategy) : ""));
    DrawBar(table.BarCell(), strategy->cost(), scale);
    broken |= ReachOf(strategy->cost()).high > scale.high;
    table.Cell(Measured(total.mean()), Between(total.low(), total.high()));
    if (!strategy->has_extra_cost()) {
      table.Cell("–").Cell("–");
      continue;
    }
    const v1::Estimate& extra = strategy->extra_cost();
    table.Cell(Measured(extra.mean()), Between(extra.low(), extra.high()));
    const v1::Estimate& saving = strategy->saving();
    strategy->has_saving()
        ? table.Cell(Percent(saving.mean()), PercentsBetween(saving.low(), saving.high()))
        : table.Cell("–");
  }
  const Key key(section);
  for (const CostPart& part : CostPartsOf(strategies.front()->cost())) {
    key.Add(Mark::kArea, part.colour, part.name);
  }
  AddNote(section,
          std::string("Small figures are 95% intervals, for the error of simulation alone.") +
              (broken ? " The broken bar is not to scale." : "") +
              (scale.low < 0 ? " A reward counts as a cost below 0." : ""));
}

void ListSplit(Element section, const Strategies& strategies) {
  const std::vector<CostPart> parts = CostPartsOf(strategies.front()->cost());
  std::vector<Table::Column> columns = {{"Strategy"}};
  for (const CostPart& part : parts) {
    columns.push_back({Capitalised(std::string(part.name)), Holds::kNumber});
  }
  columns.push_back({"Level cost of a step", Holds::kNumber});
  section.Add("h3").Text("The split of each cost");
  Table table(section, std::move(columns));
  for (const Strategy* strategy : strategies) {
    table.Row(strategy->kind() == v1::CompareResult::KIND_POLICY)
        .Cell(Capitalised(strategy->name()));
    for (const CostPart& part : parts) {
      table.Cell(PartOf(strategy->cost().total().mean(), (strategy->cost().*part.of)().mean()));
    }
    table.Cell(Measured(strategy->cost_per_step()));
  }
}

}  // namespace

std::vector<CostPart> CostPartsOf(const v1::Spend& spend) {
  std::vector<CostPart> parts = {{"inspections", kSky, &v1::Spend::inspection},
                                 {"actions", kBlue.Towards(kInk, 0.25), &v1::Spend::action},
                                 {"failures", kVermilion, &v1::Spend::failure}};
  if (spend.has_running()) parts.push_back({"running", kGrey, &v1::Spend::running});
  return parts;
}

std::string OverCapPhrase(const Strategy& strategy) {
  return fmt::format("over the cap on failure in {} of steps", Percent(strategy.share_over_cap()));
}

std::string RulesPhrase(const Findings& findings) {
  if (!findings.model || findings.model->outline().rules().empty()) return {};
  const auto& rules = findings.model->outline().rules();
  std::string text = "The policy obeys these:";
  for (int i = 0; i < rules.size(); ++i)
    text += " " + rules[i] + (i + 1 < rules.size() ? ";" : ".");
  if (!findings.comparison || !findings.comparison->has_cost_of_rules()) return text;
  const v1::Estimate& cost = findings.comparison->cost_of_rules();
  return fmt::format("They cost {} (95% interval: {}). {}", Number(cost.mean()),
                     Between(cost.low(), cost.high()), text);
}

void AddComparison(Element section, const Findings& findings) {
  const v1::CompareResult& comparison = *findings.comparison;
  Strategies strategies;
  for (const Strategy& strategy : comparison.strategies()) {
    if (strategy.not_applicable().empty()) strategies.push_back(&strategy);
  }
  AddLead(section,
          fmt::format(
              "Each strategy ran on the same {}, from the model's start. Costs are "
              "expected discounted totals, in the model's money.{}",
              Count(comparison.episodes(), "simulated episode"),
              findings.clock.real() ? fmt::format(" A step is {}.", findings.clock.Span(1)) : ""));
  if (!strategies.empty()) {
    ListCosts(section, strategies);
    ListSplit(section, strategies);
  }
  for (const Strategy& strategy : comparison.strategies()) {
    if (strategy.not_applicable().empty()) continue;
    AddNote(section, fmt::format("{} does not apply: {}.", Capitalised(strategy.name()),
                                 strategy.not_applicable()));
  }
  if (!comparison.has_cost_of_rules()) return;
  section.Add("h3").Text("What the hard rules cost");
  AddLead(section, RulesPhrase(findings));
}

}  // namespace fettle::report
