#include <algorithm>
#include <cmath>

#include "core/base/errors.h"
#include "server/fit/findings.h"
#include "server/fit/wear_model.h"

namespace fettle::server {
namespace {

using fit::Wear;

constexpr double kFewestSteps = 15;   // In a life.
constexpr double kWidestStart = 0.1;  // Its sd, as a share of the way to the limit.

std::string Summary(const fit::WearFit& fit, const ModelBrief& brief) {
  const Wear& wear = fit.wear;
  const bool bent = fit.form == fit::Form::kPowerLaw;
  const std::string speed =
      bent ? fmt::format("{:.4g} x^{:.4g}",
                         std::abs(wear.rate) / std::pow(wear.reference, wear.exponent),
                         wear.exponent)
           : fmt::format("{:.4g}", std::abs(wear.rate));
  std::string text = fmt::format("{} {} from {:.4g} by {}{}{} per {}{}", brief.value_name,
                                 wear.rate < 0 ? "falls" : "rises", wear.start, speed,
                                 brief.value_unit.empty() ? "" : " ", brief.value_unit,
                                 brief.clock.One(), bent ? ", where x is its value" : "");
  if (wear.rate_sd > 0)
    text += fmt::format("; units differ by {:.2g}%", 100 * wear.rate_sd / std::abs(wear.rate));
  return text + ".";
}

void NoteChoices(const fit::WearFit& fit, const fit::WearOptions& options,
                 std::vector<std::string>& notes) {
  if (!options.form) {
    const fit::FormScore& chosen = fit.scores[static_cast<int>(fit.form)];
    const bool beaten = std::ranges::any_of(fit.scores, [&](const fit::FormScore& other) {
      return other.skipped.empty() && other.score > chosen.score;
    });
    notes.push_back(
        fmt::format("{} was chosen {}.", NameOf(fit.form),
                    fit.drift_in_doubt ? "as safer than drift, since the units' rates may differ"
                    : !chosen.skipped.empty() ? "by its likelihood, since no life could be left out"
                    : beaten ? "since no other form forecasts better by more than luck would"
                             : "since it best forecasts the lives that were left out"));
  }
  if (fit.started.start && !options.start) {
    notes.push_back(fmt::format("Every reading at age 0 is {}, which was taken as the known start.",
                                *fit.started.start));
  }
  const bool in_service = fit.started.lives.size() > 1 &&
                          !std::ranges::all_of(fit.started.lives.all(), &fit::Life::age_known);
  if (in_service) {
    notes.emplace_back(
        "The units were not new when first seen, so their first readings say nothing of the "
        "start.");
  } else if (fit.started.first_seen_new && !options.start) {
    notes.emplace_back(
        "The units were taken as new at their first rows. If they were not, give the start.");
  }
}

// Worn units that pass for new would have every renewal install a worn part.
absl::Status CheckAlikeWhenNew(const fit::WearFit& fit, const fit::WearOptions& options) {
  if (!fit.started.first_seen_new || options.start) return absl::OkStatus();
  const auto [least, most] =
      std::ranges::minmax(fit.started.lives.readings(), {}, &fit::Reading::value);
  const double way = options.limit ? std::abs(*options.limit - fit.wear.start) : 0;
  const auto spread =
      std::ranges::find(fit.estimates, &Wear::start_sd, &fit::WearEstimate::parameter);
  if (spread == fit.estimates.end() ||
      spread->lower.value_or(0) <= kWidestStart * (way > 0 ? way : most.value - least.value)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      fmt::format("the units' first readings differ by about {:.2g}, so they may not have been new "
                  "then; if they were, give --clock age, and otherwise a column such as Installed, "
                  "or --start, the value of every new unit",
                  fit.wear.start_sd));
}

std::string Doubt(const fit::WearEstimate& estimate) {
  const std::string_view name = WordsFor(estimate.parameter).name;
  if (!estimate.lower && !estimate.upper)
    return fmt::format("The records cannot identify {} at all.", name);
  if (!estimate.lower || !estimate.upper) {
    return fmt::format("The records cannot identify {}: they set it no {} bound.", name,
                       estimate.lower ? "upper" : "lower");
  }
  return fmt::format("The records cannot identify {}: it may be anything from {:.3g} to {:.3g}.",
                     name, *estimate.lower, *estimate.upper);
}

void Warn(const fit::WearFit& fit, std::optional<double> limit,
          std::vector<std::string>& warnings) {
  if (!fit.misfit.empty()) warnings.push_back(MisfitWarning(fit));
  for (const fit::WearEstimate& estimate : fit.estimates) {
    if (!estimate.identified) warnings.push_back(Doubt(estimate));
  }
  if (!fit.outliers.empty()) {
    constexpr int kListed = 5;
    std::vector<std::string> places;
    for (const fit::Outlier& outlier :
         std::span(fit.outliers).first(std::min<int>(kListed, fit.outliers.size()))) {
      places.push_back(fmt::format("{} on line {} ({:.1f} sd)", outlier.reading.value,
                                   outlier.reading.line, outlier.error));
    }
    warnings.push_back(
        fmt::format("Some readings, {} in all, are far from what those before them lead to. They "
                    "were kept, so check them: {}.",
                    fit.outliers.size(), fmt::join(places, ", ")));
  }
  if (!limit) return;
  const auto [least, most] =
      std::ranges::minmax(fit.started.lives.readings(), {}, &fit::Reading::value);
  const double share =
      ((fit.rises ? most : least).value - fit.wear.start) / (*limit - fit.wear.start);
  if (share < 0.5) {
    warnings.push_back(fmt::format(
        "No reading is more than {:.0f}% of the way to the limit, so the records cannot "
        "show that the wear goes on like this.",
        100 * std::max(share, 0.0)));
  }
}

}  // namespace

absl::StatusOr<Findings> FitMeasurements(const fit::Lives& lives, const MeasurementRequest& request,
                                         ModelBrief brief, Budget& budget) {
  FETTLE_ASSIGN_OR_RETURN(const fit::WearFit fit, fit::FitWear(lives, request.wear, budget));
  if (!request.said_to_be_new) FETTLE_RETURN_IF_ERROR(CheckAlikeWhenNew(fit, request.wear));
  brief.life = fit.life;
  brief.step = request.step ? *request.step
                            : ChooseStep(fit.started.lives, fit.life, kFewestSteps, brief.clock);
  const Wear& written = request.widened ? fit.widened : fit.wear;
  Findings findings = {.form = std::string(NameOf(fit.form)),
                       .log_likelihood = fit.log_likelihood,
                       .scores = fit.scores,
                       .summary = Summary(fit, brief),
                       .model = WriteWearModel(fit, request.widened, request.wear.limit, brief),
                       .step = brief.step,
                       .lines = PlotWear(fit, written, request.units)};
  for (const fit::WearEstimate& estimate : fit.estimates) {
    const ParameterWords words = WordsFor(estimate.parameter, brief.clock.One());
    findings.estimates.push_back(
        {estimate, std::string(words.name), words.meaning, written.*estimate.parameter});
  }
  NoteChoices(fit, request.wear, findings.notes);
  Warn(fit, request.wear.limit, findings.warnings);
  return findings;
}

}  // namespace fettle::server
