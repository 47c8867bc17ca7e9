#include <algorithm>

#include "core/base/errors.h"
#include "server/fit/findings.h"
#include "server/fit/rating_model.h"
#include "server/fit/rating_scale.h"

namespace fettle::server {
namespace {

constexpr double kFewestSteps = 4;  // In a life. Ratings say little of what happens within a gap.

// `doubt` goes before the ratings whose rows are not identified.
void AddEstimates(const fit::EstimateTable& table, const std::string& name,
                  const std::string& meaning, std::string_view doubt, Findings& findings) {
  std::vector<std::string> doubtful;
  for (int i = 0; i < std::ssize(table); ++i) {
    if (!table[i][i].identified) doubtful.push_back(findings.ratings[i]);
    for (int j = 0; j < std::ssize(table); ++j) {
      const fit::Estimate& estimate = table[i][j];
      if (estimate.fixed) continue;
      findings.estimates.push_back(
          {estimate, name, meaning, estimate.value, findings.ratings[i], findings.ratings[j]});
    }
  }
  if (doubtful.empty()) return;
  findings.warnings.push_back(
      fmt::format("The records cannot identify {} '{}'.", doubt, fmt::join(doubtful, "', '")));
}

void Explain(const fit::RatingFit& fit, const RatingRequest& request, Findings& findings) {
  AddEstimates(fit.moves, "moves", "The chance of this move in a step", "how soon units leave",
               findings);
  AddEstimates(fit.shows, "shows", "The chance of this report", "how inspectors report", findings);
  if (request.order.empty()) {
    findings.notes.emplace_back(
        "The order of the ratings was inferred. If it is wrong, give the ratings.");
  }
  if (request.limit.empty()) {
    findings.notes.push_back(fmt::format("'{}' was taken as failed. Give the limit if another is.",
                                         findings.ratings.back()));
  }
  if (fit.improvements > 0) {
    findings.notes.push_back(
        fmt::format("{} of {} ratings are better than the one before, with no renewal. They were "
                    "taken as inspectors' errors.",
                    fit.improvements, fit.successions));
  }
  if (request.intervals && fit.errors) {
    findings.warnings.emplace_back(
        "The bounds are for the true rating, which an interval MDP takes as known. These reports "
        "err, which "
        "the form 'ratings' plans for.");
  }
}

absl::Status CheckReportsHold(const fit::RatingFit& fit, const RatingRequest& request,
                              Findings& findings) {
  for (int i = 0; i < std::ssize(fit.shows); ++i) {
    if (fit.shows[i][i].upper.value_or(1) >= 0.5) continue;
    const std::string doubt = fmt::format(
        "reports of a unit that is truly '{}' seem wrong, as if repairs were missing from the "
        "records",
        findings.ratings[i]);
    if (!request.form_is_given) {
      return absl::InvalidArgumentError(fmt::format(
          "most {}; mark them as renewals, or give --form ratings to fit the records as they stand",
          doubt));
    }
    findings.warnings.push_back(fmt::format("Most {}.", doubt));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Findings> FitRated(const fit::Lives& lives, const RatingRequest& request,
                                  ModelBrief brief, Budget& budget) {
  FETTLE_ASSIGN_OR_RETURN(const RankedLives ranked, Rank(lives, request.labels, request.order));
  const int count = static_cast<int>(ranked.ratings.size());
  const absl::StatusOr<int> failed =
      request.limit.empty() ? count - 1 : FindRating(request.limit, ranked.ratings);
  FETTLE_RETURN_IF_ERROR(WithinField("limit", failed.status()));
  if (*failed == 0) return FieldError("limit", "is the best rating");

  brief.hidden_failure = true;
  brief.life = fit::RoughLife(ranked.lives, count);
  brief.step = request.step ? *request.step
                            : ChooseStep(ranked.lives, brief.life, kFewestSteps, brief.clock);
  FETTLE_ASSIGN_OR_RETURN(const fit::RatingFit fit,
                          fit::FitRatings(ranked.lives,
                                          {.ratings = count,
                                           .step = brief.step,
                                           .trusts_reports = request.intervals,
                                           .confidence = brief.confidence},
                                          budget));

  Findings findings = {.form = request.intervals ? "interval-ratings" : "ratings",
                       .log_likelihood = fit.log_likelihood,
                       .summary = fmt::format("{} worsens through {}.", brief.value_name,
                                              fmt::join(ranked.ratings, ", ")),
                       .model = (request.intervals ? WriteRatingIntervals : WriteRatingPomdp)(
                           fit, ranked.ratings, *failed, brief),
                       .step = brief.step,
                       .ratings = ranked.ratings,
                       .lines = PlotRatings(ranked.lives, fit.chain, brief.step, ranked.ratings)};
  FETTLE_RETURN_IF_ERROR(CheckReportsHold(fit, request, findings));
  Explain(fit, request, findings);
  return findings;
}

}  // namespace fettle::server
