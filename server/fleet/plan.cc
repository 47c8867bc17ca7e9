#include "server/fleet/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "absl/time/clock.h"
#include "core/base/errors.h"
#include "core/base/numbers.h"
#include "server/assets/checks.h"
#include "server/fleet/needs.h"
#include "server/formats/csv_writer.h"

namespace fettle::server {
namespace {

constexpr int kWarnedAssetsListed = 10;

// One of a need's options, or the least that is allowed.
struct Share {
  Share(const Need& need, int option)
      : choice(option < 0 ? need.least : need.choices[option]),
        extra(option < 0 ? plan::Option() : need.options[option]),
        price(need.least_price + extra.price) {}

  Choice choice;
  plan::Option extra;
  double price;
};

struct Outcome {
  Share given() const { return {*need, option}; }
  Share advised() const { return {*need, static_cast<int>(need->options.size()) - 1}; }
  double deferral_cost() const { return advised().extra.saving - given().extra.saving; }

  const Need* need;
  int option;
};

void Fill(const Outcome& outcome, v1::Plan::Item& item) {
  const Share given = outcome.given();
  const Share advised = outcome.advised();
  item.set_asset(kAssetPrefix + outcome.need->id);
  item.mutable_policy()->assign(outcome.need->policy);
  item.mutable_action()->assign(given.choice.action);
  item.mutable_inspection()->assign(given.choice.inspection);
  item.set_price(given.price);
  item.set_saving(given.extra.saving);
  item.mutable_forced()->assign(outcome.need->forced);
  item.mutable_advised_action()->assign(advised.choice.action);
  item.mutable_advised_inspection()->assign(advised.choice.inspection);
  item.set_advised_price(advised.price);
  item.set_deferral_cost(outcome.deferral_cost());
}

class Planner {
 public:
  Planner(const v1::PlanWorkRequest& request, const Needs& needs)
      : request_(request), needs_(needs) {}

  v1::Plan Make() && {
    Choose();
    std::ranges::sort(work_, {}, [](const Outcome& outcome) {
      const Share given = outcome.given();
      const double rate = given.price > 0 ? given.extra.saving / given.price : kInfinity;
      return std::tuple(outcome.need->forced.empty(), -rate, -given.extra.saving, outcome.need);
    });
    std::ranges::sort(deferred_, {}, [](const Outcome& outcome) {
      return std::pair(-outcome.deferral_cost(), outcome.need);
    });
    List();
    Warn();
    if (request_.with_csv()) plan_.set_csv(Csv());
    return std::move(plan_);
  }

 private:
  void Choose() {
    std::vector<std::span<const plan::Option>> groups;
    // Long sums of prices such as 0.02 would show their rounding.
    long double forced = 0;
    long double spend = 0;
    long double advised = 0;
    for (const Need& need : needs_.needs) {
      groups.emplace_back(need.options);
      forced += need.least_price;
    }
    plan_.set_forced_spend(static_cast<double>(forced));
    if (request_.has_budget()) plan_.set_budget(request_.budget());
    const double budget = request_.has_budget() ? request_.budget() : kInfinity;
    const double left = budget * (1 + 1e-14) - plan_.forced_spend();
    plan_.set_over_budget(left < 0);
    const plan::Selection selection = plan::Select(groups, std::max(0.0, left));
    plan_.set_saving(selection.saving);
    plan_.set_saving_bound(selection.bound);
    plan_.set_gap(selection.bound - selection.saving);
    plan_.set_marginal_saving(selection.marginal);
    for (std::size_t i = 0; i < groups.size(); ++i) {
      const Outcome outcome{&needs_.needs[i], selection.chosen[i]};
      spend += outcome.given().price;
      advised += outcome.advised().price;
      plan_.set_deferral_cost(plan_.deferral_cost() + outcome.deferral_cost());
      if (!outcome.given().choice.idle) work_.push_back(outcome);
      if (outcome.deferral_cost() > 0) deferred_.push_back(outcome);
      if (!outcome.need->warning.empty()) warned_.push_back(outcome);
    }
    plan_.set_spend(static_cast<double>(spend));
    plan_.set_advised_spend(static_cast<double>(advised));
  }

  void List() {
    plan_.set_asset_count(needs_.asset_count);
    plan_.set_work_count(static_cast<int>(work_.size()));
    plan_.set_deferred_count(static_cast<int>(deferred_.size()));
    plan_.set_unadvised_count(static_cast<int>(needs_.unadvised.size()));
    const auto first = [&](const auto& all) {
      const std::size_t most = request_.has_max_items() ? request_.max_items() : all.size();
      return std::span(all).first(std::min(most, all.size()));
    };
    for (const Outcome& outcome : first(work_)) Fill(outcome, *plan_.add_work());
    for (const Outcome& outcome : first(deferred_)) Fill(outcome, *plan_.add_deferred());
    for (const auto& unadvised : first(needs_.unadvised)) *plan_.add_unadvised() = unadvised;
  }

  void Warn() {
    if (needs_.asset_count == 0) {
      plan_.add_warnings(request_.labels().empty() ? "There are no assets."
                                                   : "No asset has those labels.");
    }
    if (plan_.over_budget()) {
      plan_.add_warnings(fmt::format(
          "The work that cannot wait takes {:.6g}, which alone passes the budget by {:.6g}.",
          plan_.forced_spend(), plan_.forced_spend() - plan_.budget()));
    }
    if (needs_.unchecked > 0) {
      plan_.add_warnings(fmt::format(
          "The policies of {} of the assets have values that were not borne out, so do not rely on "
          "their savings.",
          needs_.unchecked));
    }
    const int unlisted = std::max(0, static_cast<int>(warned_.size()) - kWarnedAssetsListed);
    for (const Outcome& outcome : std::span(warned_).first(warned_.size() - unlisted)) {
      plan_.add_warnings(fmt::format("Check '{}'. {}", outcome.need->id, outcome.need->warning));
    }
    if (unlisted > 0) {
      plan_.add_warnings(
          fmt::format("Further assets to check, which the CSV lists: {}.", unlisted));
    }
    if (needs_.step_lengths.size() > 1) {
      plan_.add_warnings(
          "The assets' models have steps of different lengths, so the budget and a deferral cover "
          "different times for them.");
    }
  }

  std::string Csv() const {
    CsvWriter csv;
    csv.Row({"rank", "asset", "status", "action", "inspection", "price", "saving", "advised_action",
             "advised_inspection", "advised_price", "deferral_cost", "reason", "policy",
             "warning"});
    const auto write = [&](const Outcome& outcome, std::string_view status) {
      const Share given = outcome.given();
      const Share advised = outcome.advised();
      csv.Text(outcome.need->id)
          .Text(status)
          .Text(given.choice.action)
          .Text(given.choice.inspection);
      csv.Number(given.price).Number(given.extra.saving);
      csv.Text(advised.choice.action).Text(advised.choice.inspection).Number(advised.price);
      csv.Number(outcome.deferral_cost())
          .Row({outcome.need->forced, outcome.need->policy, outcome.need->warning});
    };
    int rank = 0;
    for (const Outcome& outcome : work_) {
      csv.Number(++rank);
      write(outcome, !outcome.need->forced.empty() ? "forced"
                     : outcome.deferral_cost() > 0 ? "reduced"
                                                   : "planned");
    }
    for (const Outcome& outcome : deferred_) {
      if (!outcome.given().choice.idle) continue;
      csv.Text("");
      write(outcome, "deferred");
    }
    for (const Outcome& outcome : warned_) {
      if (!outcome.given().choice.idle || outcome.deferral_cost() > 0) continue;
      csv.Text("");
      write(outcome, "no work");
    }
    for (const v1::Plan::Unadvised& unadvised : needs_.unadvised) {
      const std::string id = unadvised.asset().substr(std::string_view(kAssetPrefix).size());
      csv.Row({"", id, "no advice", "", "", "", "", "", "", "", "", unadvised.reason(), "", ""});
    }
    return std::move(csv).Take();
  }

  const v1::PlanWorkRequest& request_;
  const Needs& needs_;
  v1::Plan plan_;
  std::vector<Outcome> work_;
  std::vector<Outcome> deferred_;
  std::vector<Outcome> warned_;
};

}  // namespace

absl::StatusOr<v1::Plan> MakePlan(const v1::PlanWorkRequest& request, store::Database& database,
                                  Registry& registry, const PlanOptions& options) {
  FETTLE_RETURN_IF_ERROR(CheckLabels(request.labels()));
  if (!(request.budget() >= 0 && std::isfinite(request.budget()))) {
    return FieldError("budget", "must be finite and not negative");
  }
  if (request.max_items() < 0) return FieldError("max_items", "must not be negative");
  FETTLE_ASSIGN_OR_RETURN(const absl::Time time,
                          request.has_as_of() ? TimeOf("as_of", request.as_of()) : absl::Now());
  FETTLE_ASSIGN_OR_RETURN(const Needs needs, FindNeeds(request, time, database, registry, options));
  v1::Plan plan = Planner(request, needs).Make();
  *plan.mutable_as_of() = TimestampOf(time);
  return plan;
}

}  // namespace fettle::server
