// Forecasts, comparisons and reports as text for people.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "client/cli/phrases.h"
#include "client/cli/render.h"
#include "client/cli/terminal.h"

namespace fettle::cli {
namespace {

using Moment = v1::Forecast::Moment;
using Row = v1::Forecast::Row;
using Timing = v1::Forecast::Timing;

constexpr int kDigits = 3;
constexpr double kSure = 0.999;  // From here on, a forecast takes a failure to lie behind.

// With half of its 95% interval, and no more digits than that warrants.
std::string WithError(const v1::Estimate& estimate) {
  constexpr int kMostDecimals = 6;
  const double error = (estimate.high() - estimate.low()) / 2;
  if (!(error > 0) || std::isinf(error)) return Number(estimate.mean(), kDigits);
  const int decimals = std::max(0, 1 - static_cast<int>(std::floor(std::log10(error))));
  if (decimals > kMostDecimals) return fmt::format("{:.3g} ± {:.2g}", estimate.mean(), error);
  return fmt::format("{:.{}f} ± {:.{}f}", estimate.mean(), decimals, error, decimals);
}

std::string WithInterval(const v1::Estimate& estimate) {
  std::string mean = Number(estimate.mean(), kDigits);
  if (!(estimate.high() > estimate.low())) return mean;
  return fmt::format("{} ({} to {})", mean, Number(estimate.low(), kDigits),
                     Number(estimate.high(), kDigits));
}

// Empty for a figure that was left out.
std::string Mean(bool present, const v1::Estimate& estimate, int digits = kDigits) {
  return present ? Number(estimate.mean(), digits) : "";
}

// Nobody can picture 1350 d.
std::string After(const Moment& moment) {
  const double years = moment.after().seconds() / 31'557'600.0;
  return years < 2 ? Length(moment.after()) : Number(years, kDigits) + " y";
}

std::string When(const Moment& moment) {
  if (moment.steps_ahead() == 0) return "now";
  const std::string length = moment.has_after() ? " (" + After(moment) + ")" : "";
  return Joined({Count(moment.steps_ahead(), "step") + length,
                 moment.has_time() ? "on " + Date(moment.time()) : ""});
}

std::string In(const Moment& moment) {
  return (moment.steps_ahead() == 0 ? "" : "in ") + When(moment);
}

// An action's time is the start of its step.
std::string Due(const Moment& moment) {
  if (moment.steps_ahead() <= 1) return "now";
  const std::string start = Joined({moment.has_after() ? "in " + After(moment) : "",
                                    moment.has_time() ? "on " + Date(moment.time()) : ""});
  return Joined({fmt::format("in step {} from now", moment.steps_ahead()), start},
                ", which starts ");
}

using Wording = std::string (*)(const Moment&);

std::string Told(const Timing& timing, Wording wording) {
  const std::string searched = Count(timing.steps_searched(), "step");
  if (!timing.has_median()) {
    const bool possible = timing.chance().mean() > 0;
    return "not reached within " + searched +
           (possible ? "; its chance by then is " + WithError(timing.chance()) : "");
  }
  std::string median = wording(timing.median());
  if (timing.quantiles_size() < 2) return median;
  const auto end = [](const Timing::Quantile& quantile) {
    return quantile.has_at() ? std::to_string(quantile.at().steps_ahead()) : "not reached";
  };
  const Timing::Quantile& early = timing.quantiles(0);
  const Timing::Quantile& late = *timing.quantiles().rbegin();
  if (end(early) == end(late)) return median;
  const std::string range =
      end(early) + " to " + (late.has_at() ? Count(late.at().steps_ahead(), "step") : end(late));
  return fmt::format("{}; {:g}% to {:g}%: {}", median, 100 * early.level(), 100 * late.level(),
                     range);
}

std::string Spent(const v1::Spend& spend, int steps) {
  const auto part = [](const std::string& name, const v1::Estimate& estimate) {
    return estimate.mean() == 0 ? "" : name + " " + Number(estimate.mean(), kDigits);
  };
  const std::string parts =
      Joined({part("inspection", spend.inspection()), part("action", spend.action()),
              part("failure", spend.failure()), part("running", spend.running())});
  return Joined({WithError(spend.total()) + " over " + Count(steps, "step"), parts}, ": ");
}

std::string Headlines(const v1::Forecast& forecast) {
  Table table;
  table.AddIfAny("Asset", forecast.asset());
  const bool failed = !forecast.rows().empty() && forecast.rows(0).failed().mean() > kSure;
  if (failed) {
    table.Add({"Condition", "it has already failed"});
  } else if (forecast.has_remaining_life()) {
    table.Add({"Life if left alone", Told(forecast.remaining_life(), When)});
  }
  const auto add_next = [&](const std::string& heading, const Timing& timing, Wording wording) {
    const std::string name = timing.has_median() ? timing.name() : "";
    table.Add({heading, Joined({name, Told(timing, wording)}, " ")});
  };
  if (forecast.has_next_inspection()) add_next("Next inspection", forecast.next_inspection(), In);
  if (forecast.has_next_action()) add_next("Next action", forecast.next_action(), Due);
  if (forecast.has_next_failure() && !(failed && forecast.no_action())) {
    const Timing& failure = forecast.next_failure();
    table.Add({failed ? "Chance of another failure" : "Chance of failure",
               WithError(failure.chance()) + " within " + Count(failure.steps_searched(), "step")});
  }
  table.Add({"Expected spend", Spent(forecast.spend(), forecast.rows_size() - 1)});
  table.Add({"Following", forecast.no_action() ? "no action" : forecast.policy()});
  return table.Text();
}

// Every variable, or else the ratings that are likeliest at some step, in the model's order.
Phrases ShownNames(const v1::Forecast& forecast) {
  constexpr std::size_t kMostRatings = 8;
  std::map<std::string, double> peak;
  for (const Row& row : forecast.rows()) {
    for (const auto& [name, chance] : row.chances())
      peak[name] = std::max(peak[name], chance.mean());
  }
  Phrases names(forecast.names().begin(), forecast.names().end());
  if (peak.empty() || names.size() <= kMostRatings) return names;
  Phrases likeliest = names;
  std::ranges::sort(likeliest, std::greater(), [&](const auto& name) { return peak[name]; });
  likeliest.resize(kMostRatings);
  std::erase_if(names, [&](const auto& name) { return std::ranges::count(likeliest, name) == 0; });
  return names;
}

// Of more than three levels, the outer two and the middle one.
std::vector<int> ShownLevels(const v1::Forecast& forecast) {
  const int count = forecast.levels_size();
  std::vector<int> shown;
  for (int level = 0; level < count; ++level) {
    if (level == 0 || level == count / 2 || level == count - 1) shown.push_back(level);
  }
  return shown;
}

std::string Course(const v1::Forecast& forecast, int every) {
  const Phrases names = ShownNames(forecast);
  const std::vector<int> levels = ShownLevels(forecast);
  const bool continuous = !forecast.rows(0).variables().empty();
  Table table;
  Phrases cells = {"STEP", "DATE", "AFTER"};
  for (const std::string& name : names) {
    const auto unit = forecast.units().find(name);
    std::string title = name + (unit == forecast.units().end() ? "" : " (" + unit->second + ")");
    if (!continuous) cells.push_back(title);
    for (const int level : continuous ? levels : std::vector<int>()) {
      const std::string percent = fmt::format("{:g}%", 100 * forecast.levels(level));
      cells.push_back(Joined({std::exchange(title, ""), percent}, ": "));
    }
  }
  cells.insert(cells.end(), {"FAILED BY", "SPENT"});
  table.Add(cells);

  double spent = 0;
  for (int ahead = 0; ahead < forecast.rows_size(); ++ahead) {
    const Row& row = forecast.rows(ahead);
    spent += row.spend().total().mean();
    if (ahead % every != 0 && ahead != forecast.rows_size() - 1) continue;
    const Moment& at = row.at();
    cells = {std::to_string(at.step()), at.has_time() ? Date(at.time()) : "",
             at.has_after() && !at.has_time() && ahead > 0 ? After(at) : ""};
    for (const std::string& name : names) {
      const auto chance = row.chances().find(name);
      if (!continuous) {
        cells.push_back(chance == row.chances().end() ? "0" : Number(chance->second.mean(), 2));
        continue;
      }
      for (const int level : levels) {
        cells.push_back(Number(row.variables().at(name).quantiles(level), kDigits));
      }
    }
    cells.insert(cells.end(),
                 {Mean(row.has_failed_by(), row.failed_by(), 2), Number(spent, kDigits)});
    table.Add(cells);
  }
  table.DropEmptyColumns();
  return table.Text();
}

}  // namespace

std::string Render(const v1::Forecast& forecast, int every) {
  constexpr int kUsualRows = 12;
  if (forecast.rows().empty()) return Headlines(forecast);
  if (every < 1) every = std::max(1, (forecast.rows_size() + kUsualRows - 2) / kUsualRows);
  const std::string basis =
      forecast.episodes() == 0
          ? ""
          : fmt::format("\n± is a 95% interval, from {}.\n", Count(forecast.episodes(), "episode"));
  return Headlines(forecast) + "\n" + Course(forecast, every) + basis;
}

std::string Render(const v1::CompareResult& result) {
  Table costs;
  costs.Add({"STRATEGY", "COST", "INSPECTION", "ACTION", "FAILURE", "RUNNING",
             "MORE THAN THE POLICY", "POLICY SAVES"});
  Table descriptions;
  for (const v1::CompareResult::Strategy& strategy : result.strategies()) {
    if (!strategy.not_applicable().empty()) {
      descriptions.Add({strategy.name(), "does not apply: " + strategy.not_applicable()});
      continue;
    }
    const v1::Spend& cost = strategy.cost();
    costs.Add({strategy.name(), WithError(cost.total()), Mean(true, cost.inspection()),
               Mean(true, cost.action()), Mean(true, cost.failure()),
               Mean(cost.has_running(), cost.running()),
               strategy.has_extra_cost() ? WithInterval(strategy.extra_cost()) : "",
               strategy.has_saving() ? Percent(strategy.saving().mean()) : ""});
    const std::string breach = strategy.breaks_cap()
                                   ? "passes the cap on the chance of failure in " +
                                         Percent(strategy.share_over_cap()) + " of steps"
                                   : "";
    descriptions.AddIfAny(strategy.name(), Joined({strategy.description(), breach}, "; "));
  }
  costs.DropEmptyColumns();

  Phrases notes;
  if (result.has_cost_of_rules()) {
    notes.push_back("The hard rules cost " + WithInterval(result.cost_of_rules()) + ".");
  }
  notes.push_back("Costs are expected discounted totals, with 95% intervals from " +
                  Count(result.episodes(), "episode") + ".");
  if (result.terms() == v1::TERMS_REWARDS) notes.emplace_back("A reward is a cost below 0.");
  return Joined({costs.Text(), descriptions.Text(), Lines(notes)}, "\n");
}

std::string Render(const v1::ReportResult& result) {
  return Lines({result.summary().begin(), result.summary().end()});
}

}  // namespace fettle::cli
