// Records, and the fits, imports, fleets and plans that come of them, as text for people.

#include <fmt/format.h>

#include "client/cli/phrases.h"
#include "client/cli/render.h"
#include "client/cli/terminal.h"

namespace fettle::cli {
namespace {

constexpr int kDigits = 4;

std::string Reading(const v1::ReadSummary& read) {
  Phrases columns;
  for (const auto& [role, header] : Sorted(read.columns())) {
    columns.push_back(Joined({role, header}, ": "));
  }
  Phrases lines = {fmt::format("Read {} of {} ({}).", Count(read.rows(), "row"), read.file_name(),
                               Joined(columns))};
  for (const v1::ReadSummary::Skipped& skipped : read.skipped()) {
    lines.push_back(fmt::format("Skipped {}: {} (line{} {}{}).", Count(skipped.count(), "row"),
                                skipped.reason(), skipped.count() == 1 ? "" : "s",
                                fmt::join(skipped.lines(), ", "),
                                skipped.count() > skipped.lines_size() ? ", ..." : ""));
  }
  lines.insert(lines.end(), read.notes().begin(), read.notes().end());
  return Lines(lines);
}

// Enough to tell the ends of its interval apart.
int DigitsFor(const v1::FitEstimate& estimate) {
  constexpr int kMostDigits = 12;
  int digits = kDigits;
  while (digits < kMostDigits && estimate.lower() < estimate.upper() &&
         Number(estimate.lower(), digits - 1) == Number(estimate.upper(), digits - 1)) {
    ++digits;
  }
  return digits;
}

std::string IntervalOf(const v1::FitEstimate& estimate) {
  if (estimate.fixed()) return "fixed";
  const std::string lower = Number(estimate.lower(), DigitsFor(estimate));
  const std::string upper = Number(estimate.upper(), DigitsFor(estimate));
  std::string ends;
  if (estimate.has_lower()) ends = lower + (estimate.has_upper() ? " to " + upper : " or more");
  if (!estimate.has_lower() && estimate.has_upper()) ends = "at most " + upper;
  return Joined({ends, estimate.identified() ? "" : "not identified"});
}

std::string Estimates(const v1::FitResult& fit) {
  constexpr double kLeastChanceShown = 0.001;
  Table table;
  table.Add({"ESTIMATE", "VALUE", fmt::format("{:g}% INTERVAL", 100 * fit.confidence()),
             "IN THE MODEL", "MEANING"});
  for (const v1::FitEstimate& estimate : fit.estimates()) {
    const bool of_ratings = !estimate.rating().empty();
    if (of_ratings && estimate.value() < kLeastChanceShown) continue;
    table.Add(
        {of_ratings ? fmt::format("{} {} {}", estimate.rating(), estimate.name(),
                                  (estimate.name() == "moves" ? "to " : "as ") + estimate.to())
                    : estimate.name(),
         Number(estimate.value(), DigitsFor(estimate)), IntervalOf(estimate),
         Number(estimate.written(), DigitsFor(estimate)), of_ratings ? "" : estimate.meaning()});
  }
  table.DropEmptyColumns();
  return table.Text();
}

std::string Scores(const v1::FitResult& fit) {
  if (fit.scores().empty()) return "";
  Table table;
  table.Add({"FORM", "SCORE ON UNITS LEFT OUT", "WITHIN 90% FORECASTS", ""});
  for (const v1::FitScore& score : fit.scores()) {
    const bool scored = score.skipped().empty();
    const bool chosen = score.form() == fit.form() && fit.scores_size() > 1;
    table.Add({score.form(), scored ? Number(score.score(), kDigits) : "",
               scored ? fmt::format("{} of {}", Percent(score.coverage()), score.forecasts()) : "",
               Joined({chosen ? "<- chosen" : "", score.skipped()}, "; ")});
  }
  table.DropEmptyColumns();
  return table.Text();
}

std::string Stopped(v1::StopReason reason) {
  if (reason == v1::STOP_REASON_CONVERGED) return "";
  return fmt::format("Stopped early ({}). Run it again to finish.", Words(reason));
}

std::string Work(const std::string& action, const std::string& inspection) {
  return Joined({action, inspection}, " + ");
}

std::string Id(const std::string& asset) { return asset.substr(asset.find('/') + 1); }

// A table of the first `shown` of `count` items, under a title. Nothing if there are none.
std::string Section(const std::string& title, Table table, int shown, int count) {
  if (count == 0) return "";
  table.DropEmptyColumns();
  return title + ":\n" + (shown > 0 ? table.Text() : "") +
         (shown < count ? fmt::format("... and {} more\n", count - shown) : "");
}

std::string Headlines(const v1::Plan& plan) {
  Table table;
  table.Add({"Assets", fmt::format("{}: {} with work, {} deferred", plan.asset_count(),
                                   plan.work_count(), plan.deferred_count())});
  table.Add(
      {"Spend",
       Joined({Number(plan.spend()) + (plan.has_budget() ? " of " + Number(plan.budget()) : ""),
               plan.forced_spend() > 0 ? Number(plan.forced_spend()) + " of it forced" : "",
               plan.over_budget() ? "OVER THE BUDGET" : ""})});
  table.Add(
      {"Saves", Number(plan.saving()) +
                    (plan.gap() > 0 ? ", at most " + Number(plan.gap(), 2) + " short of the best"
                                    : ", and no plan saves more")});
  if (plan.deferred_count() > 0) {
    table.Add({"Deferring costs",
               fmt::format("{}; all the advised work would take {}", Number(plan.deferral_cost()),
                           Number(plan.advised_spend()))});
  }
  if (plan.marginal_saving() > 0) {
    table.Add({"More budget", "saves about " + Number(plan.marginal_saving(), 2) + " for each 1"});
  }
  if (plan.has_as_of()) table.Add({"As of", Time(plan.as_of())});
  return table.Text();
}

}  // namespace

std::string Render(const v1::Records& records) {
  Table table;
  table.Add({"Records", records.name()});
  table.Add({"File", records.file_name() + ", " + Count(records.size_bytes(), "byte")});
  table.Add({"Uploaded", Time(records.upload_time())});
  table.Add({"Kept until", Time(records.expire_time())});
  return table.Text();
}

std::string Render(const v1::ListRecordsResponse& list) {
  Table table;
  table.Add({"NAME", "FILE", "BYTES", "UPLOADED"});
  for (const v1::Records& records : list.records()) {
    table.Add({records.name(), records.file_name(), std::to_string(records.size_bytes()),
               Time(records.upload_time())});
  }
  return table.Text();
}

std::string Render(const v1::FitResult& fit) {
  Table table;
  table.Add({"Form", fit.form()});
  table.AddIfAny("Wear", fit.summary());
  const std::string lives =
      fit.life_count() > fit.unit_count() ? fmt::format("in {} lives", fit.life_count()) : "";
  table.Add({"From", Joined({Count(fit.reading_count(), "reading") + " of " +
                                 Count(fit.unit_count(), "unit"),
                             lives})});
  table.Add({"Log-likelihood", fmt::format("{:.3f}", fit.log_likelihood())});
  return Joined({Reading(fit.read()), table.Text(), Estimates(fit), Scores(fit),
                 Lines({fit.notes().begin(), fit.notes().end()})},
                "\n");
}

std::string Render(const v1::ImportResult& result) {
  Table table;
  table.Add(
      {"Assets", fmt::format("{}, of which {} new", result.assets(), result.created_assets())});
  table.Add({"Events", fmt::format("{} new, {} there already", result.recorded_events(),
                                   result.repeated_events())});
  if (result.surprises() > 0) table.Add({"Surprises", std::to_string(result.surprises())});
  return Joined({Reading(result.read()), table.Text(),
                 Lines({result.preview() ? "A preview: no asset has changed." : "",
                        Stopped(result.stop_reason())})},
                "\n");
}

std::string Render(const v1::FleetResult& result) {
  Table table;
  table.Add({"Members", fmt::format("{}: {} new, {} moved to another policy", result.members(),
                                    result.created_assets(), result.moved_assets())});
  table.Add({"Sets", fmt::format("{}: {} solved, {} solved before", result.group_count(),
                                 result.solved(), result.reused())});
  Table groups;
  groups.Add({"PARAMETERS", "MEMBERS", "VALUE", "POLICY"});
  const int shown = std::min(result.groups_size(), kMostListed);
  for (int i = 0; i < shown; ++i) {
    const v1::FleetResult::Group& group = result.groups(i);
    groups.Add({Pairs(group.parameters()), std::to_string(group.members()),
                Value(group.value(), group.value_checked()), group.policy()});
  }
  return Joined({Reading(result.read()), table.Text(),
                 Section("Policies", groups, shown, result.solved() + result.reused()),
                 Lines({Stopped(result.stop_reason())})},
                "\n");
}

std::string Render(const v1::Plan& plan) {
  Table work;
  work.Add({"RANK", "ASSET", "WORK", "PRICE", "SAVES", "FORCED"});
  for (int rank = 0; const v1::Plan::Item& item : plan.work()) {
    work.Add({std::to_string(++rank), Id(item.asset()), Work(item.action(), item.inspection()),
              Number(item.price()), Number(item.saving(), kDigits), item.forced()});
  }
  Table deferred;
  deferred.Add({"ASSET", "ADVISED", "PRICE", "GETS", "DEFERRING COSTS"});
  for (const v1::Plan::Item& item : plan.deferred()) {
    deferred.Add({Id(item.asset()), Work(item.advised_action(), item.advised_inspection()),
                  Number(item.advised_price()), Work(item.action(), item.inspection()),
                  Number(item.deferral_cost(), kDigits)});
  }
  Table unadvised;
  unadvised.Add({"ASSET", "WHY"});
  for (const v1::Plan::Unadvised& item : plan.unadvised()) {
    unadvised.Add({Id(item.asset()), item.reason()});
  }
  return Joined({Headlines(plan), Section("Work", work, plan.work_size(), plan.work_count()),
                 Section("Deferred", deferred, plan.deferred_size(), plan.deferred_count()),
                 Section("No advice", unadvised, plan.unadvised_size(), plan.unadvised_count())},
                "\n");
}

}  // namespace fettle::cli
