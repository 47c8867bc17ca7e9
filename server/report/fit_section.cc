#include <fmt/core.h>

#include <algorithm>

#include "server/report/chart.h"
#include "server/report/sections.h"

namespace fettle::report {
namespace {

constexpr int kMostEstimates = 40;
constexpr double kPettyChance = 0.001;

using Series = v1::FitPlot::Series;
using Holds = Table::Holds;

Points PointsOf(const Series& series) {
  Points points;
  for (int i = 0; i < std::min(series.ages_size(), series.values_size()); ++i) {
    points.push_back({series.ages(i), series.values(i)});
  }
  return points;
}

Points Fitted(const v1::FitPlot& plot, std::string_view name) {
  const auto found = std::ranges::find(plot.fitted(), name, &Series::name);
  return found == plot.fitted().end() ? Points() : PointsOf(*found);
}

Axis AgeAxis(const v1::FitPlot& plot) {
  Extent ages = {0, 0};
  for (const auto* list : {&plot.observed(), &plot.fitted()}) {
    for (const Series& series : *list) {
      for (const double age : series.ages()) ages.Add(age);
    }
  }
  return {Capitalised(plot.age_label()), ages, Axis::Scale::kLinear, Axis::Ends::kExact};
}

void DrawMeasurements(Element section, const v1::FitResult& fit) {
  const v1::FitPlot& plot = fit.plot();
  Extent values;
  for (const Series& series : plot.observed()) {
    for (const double value : series.values()) values.Add(value);
  }
  if (plot.has_limit()) values.Add(plot.limit() + 0.02 * (plot.limit() - values.At(0.5)));
  Chart chart(section, "Readings, and what the model expects of a new unit", AgeAxis(plot),
              {plot.value_label(), values});
  chart.Band(Fitted(plot, "lower"), Fitted(plot, "upper"), kSky.Paler(0.7), "expected range (90%)");
  const Colour grey = kGrey.Towards(kInk, 0.25);
  Points readings;
  for (const Series& series : plot.observed()) {
    const Points points = PointsOf(series);
    chart.Line(points, kGrey, {}, Mark::kThinLine);
    readings.insert(readings.end(), points.begin(), points.end());
  }
  chart.Line(Fitted(plot, "median"), kBlue, "expected median");
  chart.Dots(readings, grey, "readings, joined by unit", Mark::kSmallDot);
  if (plot.has_limit()) chart.Level(plot.limit(), kInk, "failure limit");
  if (readings.size() < fit.reading_count()) {
    chart.Caption(
        fmt::format("Drawn: {} of the {}, from {} of the {} lives. The fit uses them all.",
                    Number(readings.size()), Count(fit.reading_count(), "reading"),
                    Number(plot.observed_size()), Number(fit.life_count())));
  }
}

void DrawRatings(Element section, const v1::FitPlot& plot) {
  Chart chart(section, "Ratings by age", AgeAxis(plot),
              {Capitalised(plot.value_label()), {0, 1}, Axis::Scale::kPercent});
  const int count = std::min(plot.observed_size(), plot.fitted_size());
  for (int i = 0; i < count; ++i) {
    const Colour colour = count <= kCategories.size() ? kCategories[i] : Wear(i / (count - 1.0));
    chart.Line(PointsOf(plot.fitted(i)), colour, plot.observed(i).name());
    chart.Dots(PointsOf(plot.observed(i)), colour);
  }
  chart.Caption("Dots are the records, and lines are what the model expects.");
}

std::string IntervalOf(const v1::FitEstimate& estimate) {
  if (estimate.fixed()) return "fixed";
  if (estimate.has_lower() && estimate.has_upper()) {
    return Between(estimate.lower(), estimate.upper());
  }
  if (estimate.has_upper()) return "at most " + Number(estimate.upper());
  return estimate.has_lower() ? "at least " + Number(estimate.lower()) : "no bound";
}

void ListEstimates(Element section, const v1::FitResult& fit) {
  section.Add("h3").Text("Estimates");
  Table table(section, {{"Quantity"},
                        {"Estimate", Holds::kNumber},
                        {Percent(fit.confidence()) + " interval", Holds::kNumber},
                        {"In the model", Holds::kNumber}});
  int listed = 0;
  for (const v1::FitEstimate& estimate : fit.estimates()) {
    const bool of_ratings = !estimate.rating().empty();
    if (listed == kMostEstimates || (of_ratings && estimate.value() < kPettyChance)) continue;
    ++listed;
    table.Row();
    if (of_ratings) {
      table.Cell(fmt::format("{} {} {}", estimate.rating(),
                             estimate.name() == "moves" ? "moves to" : "shows as", estimate.to()));
    } else {
      table.Cell(estimate.name(), estimate.meaning());
    }
    table.Cell(Number(estimate.value(), 4))
        .Cell(IntervalOf(estimate),
              estimate.identified() || estimate.fixed() ? "" : "not identified")
        .Cell(Number(estimate.written(), 4));
  }
  std::string note = fmt::format("The log-likelihood is {}.", Number(fit.log_likelihood(), 5));
  if (!fit.time_unit().empty()) note += fmt::format(" A time of 1 is 1 {}.", fit.time_unit());
  if (fit.ratings().empty())
    note += " The model may hold wider spreads, to allow for the estimates' own error.";
  if (!fit.ratings().empty())
    note += fmt::format(" A move takes a time of {}.", Number(fit.step()));
  if (listed < fit.estimates_size()) {
    note +=
        fmt::format(" Left out: {}, for being under {} or past the first {}.",
                    Count(fit.estimates_size() - listed, "chance"), kPettyChance, kMostEstimates);
  }
  AddNote(section, note);
}

void ListScores(Element section, const v1::FitResult& fit) {
  if (fit.scores().empty()) return;
  section.Add("h3").Text("How well each form forecasts units that were left out of its fit");
  Table table(section, {{"Form"},
                        {"Score (higher is better)", Holds::kNumber},
                        {"Within the 90% forecast", Holds::kNumber}});
  for (const v1::FitScore& score : fit.scores()) {
    const bool chosen = score.form() == fit.form();
    table.Row(chosen).Cell(score.form() + (chosen ? " (used)" : ""), score.skipped());
    if (score.skipped().empty()) {
      table.Cell(Measured(score.score())).Cell(Percent(score.coverage()));
    } else {
      table.Cell("–").Cell("–");
    }
  }
}

}  // namespace

bool IsTheFittedModel(const Findings& findings) {
  constexpr double kRounding = 1e-3;
  const auto& parameters = findings.model->outline().parameters();
  return std::ranges::all_of(findings.fit->estimates(), [&](const v1::FitEstimate& estimate) {
    const auto held = parameters.find(estimate.name() == "rate" ? "mean_rate" : estimate.name());
    return held != parameters.end() &&
           std::abs(held->second - estimate.written()) <= kRounding * std::abs(estimate.written());
  });
}

void AddFit(Element section, const v1::FitResult& fit) {
  AddLead(section, Capitalised(fit.summary()) + (fit.summary().ends_with('.') ? "" : "."));
  fit.ratings().empty() ? DrawMeasurements(section, fit) : DrawRatings(section, fit.plot());
  ListEstimates(section, fit);
  ListScores(section, fit);
  std::string read =
      fmt::format("Read: {} of {}.", Count(fit.read().rows(), "row"), fit.read().file_name());
  for (const v1::ReadSummary::Skipped& skipped : fit.read().skipped()) {
    read += fmt::format(" Skipped: {} ({}).", Count(skipped.count(), "row"), skipped.reason());
  }
  AddNote(section, read);
  for (const std::string& note : fit.read().notes()) AddNote(section, note);
  for (const std::string& note : fit.notes()) AddNote(section, note);
}

}  // namespace fettle::report
