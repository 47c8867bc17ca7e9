#include "server/fit/fit.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/base/errors.h"
#include "server/fit/births.h"
#include "server/fit/findings.h"
#include "server/fit/rating_scale.h"
#include "server/formats/records/words.h"
#include "server/formats/scalars.h"
#include "server/jobs/tasks.h"
#include "server/kinds/solver_messages.h"
#include "server/records/messages.h"
#include "server/records/shelf.h"

namespace fettle::server {
namespace {

constexpr std::size_t kBytesPerRow = 250;  // Of a fit, with one reading in each life.
constexpr std::size_t kLongestText = 200;

std::optional<double> Given(bool has, double value) {
  return has ? std::optional(value) : std::nullopt;
}

std::optional<fit::Form> WearForm(std::string_view name) {
  for (const fit::Form form : {fit::Form::kDrift, fit::Form::kRandomRate, fit::Form::kPowerLaw}) {
    if (name == NameOf(form)) return form;
  }
  return std::nullopt;
}

bool AsksForMeasurements(const v1::FitOptions& options) {
  return WearForm(options.form()) || options.has_gauge_sd() || options.has_start();
}

bool AsksForRatings(const v1::FitOptions& options) {
  return options.form().ends_with("ratings") || !options.ratings().empty();
}

absl::Status CheckChoice(std::string_view field, const std::string& text,
                         std::vector<std::string> known) {
  return text.empty() ? absl::OkStatus()
                      : WithinField(field, FindName(field, text, known).status());
}

absl::Status CheckOptions(const v1::FitOptions& options) {
  FETTLE_RETURN_IF_ERROR(
      CheckChoice("form", options.form(),
                  {"drift", "random-rate", "power-law", "ratings", "interval-ratings"}));
  FETTLE_RETURN_IF_ERROR(CheckChoice("clock", options.clock(), {"age", "calendar"}));
  if (AsksForMeasurements(options) && AsksForRatings(options)) {
    return FieldError("form",
                      "a form of wear, a start and a gauge are for measurements, not for ratings");
  }
  for (const auto& [field, size] : {std::pair{"gauge_sd", options.gauge_sd()},
                                    {"inspection_cost", options.inspection_cost()},
                                    {"renewal_cost", options.renewal_cost()},
                                    {"failure_cost", options.failure_cost()}}) {
    if (!(size >= 0 && size <= 1e20)) return FieldError(field, "must be from 0 to 1e20");
  }
  if (!std::isfinite(options.start())) return FieldError("start", "must be finite");
  if (options.has_discount() && !(options.discount() > 0 && options.discount() < 1)) {
    return FieldError("discount", "must be above 0 and below 1");
  }
  if (options.has_confidence() &&
      !(options.confidence() >= 0.5 && options.confidence() <= 0.9999)) {
    return FieldError("confidence", "must be from 0.5 to 0.9999");
  }
  for (const auto& [field, size] : {std::pair{"name", options.name().size()},
                                    {"limit", options.limit().size()},
                                    {"step", options.step().size()},
                                    {"time_unit", options.time_unit().size()},
                                    {"value_unit", options.value_unit().size()}}) {
    if (size > kLongestText)
      return FieldError(field, fmt::format("is past the limit of {} bytes", kLongestText));
  }
  return absl::OkStatus();
}

absl::StatusOr<Limits> LimitsOf(const v1::FitOptions& options, WorkerPool* pool) {
  v1::SolveOptions shared;
  if (options.has_time_limit()) shared.set_time_limit(options.time_limit());
  if (options.has_memory_limit()) shared.set_memory_limit(options.memory_limit());
  shared.set_threads(options.threads());
  FETTLE_ASSIGN_OR_RETURN(const SolveOptions solve, FromProto(shared, pool));
  return solve.limits;
}

// As in "Wall (mm)", "wall_mm" or "Inches".
std::string UnitOf(const records::Header& header) {
  const std::vector<std::string> words = records::WordsOf(header.text);
  const bool in_name = header.unit.empty() && !words.empty() && records::IsUnit(words.back());
  return in_name ? words.back() : header.unit;
}

ModelBrief BriefOf(const v1::FitOptions& options, const records::Histories& histories,
                   FitClock clock) {
  const std::filesystem::path path(histories.summary.file_name);
  return {.name = options.name().empty() ? path.stem().string() : options.name(),
          .file_name = path.filename(),
          .value_name = histories.value_header.name,
          .value_unit =
              options.value_unit().empty() ? UnitOf(histories.value_header) : options.value_unit(),
          .clock = std::move(clock),
          .confidence = options.has_confidence() ? options.confidence() : ModelBrief().confidence,
          .inspection_cost = Given(options.has_inspection_cost(), options.inspection_cost()),
          .renewal_cost = Given(options.has_renewal_cost(), options.renewal_cost()),
          .failure_cost = Given(options.has_failure_cost(), options.failure_cost()),
          .discount = Given(options.has_discount(), options.discount()),
          .hidden_failure = options.hidden_failure()};
}

void ToProto(const std::vector<FitSeries>& all,
             google::protobuf::RepeatedPtrField<v1::FitPlot::Series>& out) {
  for (const FitSeries& series : all) {
    v1::FitPlot::Series& message = *out.Add();
    message.set_name(series.name);
    message.mutable_ages()->Add(series.ages.begin(), series.ages.end());
    message.mutable_values()->Add(series.values.begin(), series.values.end());
  }
}

void ToProto(const NamedEstimate& estimate, v1::FitEstimate& message) {
  message.set_name(estimate.name);
  message.set_meaning(estimate.meaning);
  message.set_value(estimate.value);
  if (estimate.lower) message.set_lower(*estimate.lower);
  if (estimate.upper) message.set_upper(*estimate.upper);
  message.set_fixed(estimate.fixed);
  message.set_identified(estimate.identified);
  message.set_written(estimate.written);
  message.set_rating(estimate.rating);
  message.set_to(estimate.to);
}

void ToProto(const Findings& findings, const ModelBrief& brief, v1::FitResult& result) {
  result.set_form(findings.form);
  result.set_log_likelihood(findings.log_likelihood);
  for (const NamedEstimate& estimate : findings.estimates)
    ToProto(estimate, *result.add_estimates());
  result.set_confidence(brief.confidence);
  for (const fit::FormScore& score : findings.scores) {
    v1::FitScore& message = *result.add_scores();
    message.set_form(std::string(NameOf(score.form)));
    message.set_score(score.score);
    message.set_coverage(score.coverage);
    message.set_forecasts(score.forecasts);
    message.set_skipped(score.skipped);
  }
  result.set_summary(findings.summary);
  result.mutable_notes()->Add(findings.notes.begin(), findings.notes.end());
  result.mutable_warnings()->Add(findings.warnings.begin(), findings.warnings.end());
  result.set_model_file(findings.model.text);
  result.mutable_blanks()->Add(findings.model.blanks.begin(), findings.model.blanks.end());
  result.set_step(findings.step);
  result.set_time_unit(brief.clock.unit);
  result.set_value_unit(brief.value_unit);
  result.mutable_ratings()->Add(findings.ratings.begin(), findings.ratings.end());

  const auto label = [](const std::string& name, const std::string& unit) {
    return unit.empty() ? name : fmt::format("{} ({})", name, unit);
  };
  v1::FitPlot& plot = *result.mutable_plot();
  plot.set_age_label(label("Age", brief.clock.units));
  plot.set_value_label(findings.ratings.empty() ? label(brief.value_name, brief.value_unit)
                                                : "Share of ratings");
  ToProto(findings.lines.observed, *plot.mutable_observed());
  ToProto(findings.lines.fitted, *plot.mutable_fitted());
}

void Count(const fit::Lives& lives, v1::FitResult& result) {
  int last_unit = -1;
  for (const fit::Life& life : lives.all()) {
    if (std::exchange(last_unit, life.unit) != life.unit)
      result.set_unit_count(result.unit_count() + 1);
  }
  result.set_life_count(lives.size());
  result.set_reading_count(lives.reading_count());
}

absl::StatusOr<v1::FitResult> FitTable(const records::Table& table, const v1::FitTask& task,
                                       Budget& budget) {
  const v1::FitOptions& options = task.options();
  records::HistoryOptions columns = FromProto(task.columns());
  columns.clock_is_given = !options.clock().empty();
  if (AsksForMeasurements(options)) columns.kind = records::ValueKind::kNumbers;
  if (AsksForRatings(options)) columns.kind = records::ValueKind::kRatings;
  FETTLE_ASSIGN_OR_RETURN(const std::optional<int> installed, FindBirthColumn(table, columns));
  if (installed) columns.other_columns.push_back(*installed);
  FETTLE_ASSIGN_OR_RETURN(records::Histories histories, records::ReadHistories(table, columns));
  FETTLE_RETURN_IF_ERROR(fit::CheckBudget(budget));
  if (std::ranges::count(histories.entries, records::Entry::Kind::kReading,
                         &records::Entry::kind) == 0) {
    return table.Error("there are no readings");
  }

  FETTLE_ASSIGN_OR_RETURN(const Births births, ReadBirths(table, installed, histories));

  v1::FitResult result;
  *result.mutable_read() = server::ToProto(histories.summary);
  if (columns.kind == records::ValueKind::kEither && histories.ratings.empty() &&
      TakeNumbersAsRatings(histories)) {
    result.add_notes(
        "The values were taken as ratings, being a few whole numbers. For measurements, give a "
        "form.");
  }
  FETTLE_ASSIGN_OR_RETURN(const FitClock clock,
                          ReadClock(histories, options.clock(), options.time_unit(),
                                    Given(options.has_start(), options.start())));
  if (!births.empty()) {
    result.add_notes(fmt::format("Ages count from '{}'.", table.header(*installed).text));
  }
  const bool all_born = !births.empty() && std::ranges::count(births, std::optional<double>()) == 0;
  if (!clock.dated && options.clock().empty() && !all_born) {
    result.add_notes(
        clock.calendar
            ? "The times were taken as a calendar's, not as ages. If they are ages, give the clock."
            : "The times were taken as ages: every unit was new at 0.");
  }
  const fit::Lives lives = SplitIntoLives(table, histories, clock, births);
  FETTLE_RETURN_IF_ERROR(fit::CheckBudget(budget));
  Count(lives, result);
  FETTLE_ASSIGN_OR_RETURN(const std::optional<double> step, ReadStep(options.step(), clock, lives));
  const ModelBrief brief = BriefOf(options, histories, clock);

  absl::StatusOr<Findings> findings;
  if (histories.ratings.empty()) {
    MeasurementRequest request = {
        .wear = {.form = WearForm(options.form()),
                 .start = Given(options.has_start(), options.start()),
                 .gauge_sd = Given(options.has_gauge_sd(), options.gauge_sd()),
                 .confidence = brief.confidence},
        .step = step,
        .widened = !options.as_estimated(),
        .said_to_be_new = options.clock() == "age",
        .units = histories.units};
    if (!options.limit().empty()) {
      const absl::StatusOr<double> limit = ParseNumber(options.limit());
      FETTLE_RETURN_IF_ERROR(WithinField("limit", limit.status()));
      request.wear.limit = *limit;
      result.mutable_plot()->set_limit(*limit);
    }
    if (const auto fall =
            columns.renewal == "none" ? std::nullopt : fit::FindUnmarkedRenewal(lives)) {
      return absl::InvalidArgumentError(
          fmt::format("{}:{}: the value goes back to {} as after a renewal, but none is marked. "
                      "Mark renewals in a "
                      "column, or give 'none' as that column to fit the records as they stand",
                      histories.summary.file_name, fall->line, fall->value));
    }
    findings = FitMeasurements(lives, request, brief, budget);
  } else {
    findings = FitRated(lives,
                        {.labels = histories.ratings,
                         .order = {options.ratings().begin(), options.ratings().end()},
                         .limit = options.limit(),
                         .step = step,
                         .intervals = options.form() == "interval-ratings",
                         .form_is_given = !options.form().empty()},
                        brief, budget);
  }
  if (absl::IsInvalidArgument(findings.status()) && !FieldOf(findings.status())) {
    return table.Error(std::string(findings.status().message()));
  }
  FETTLE_RETURN_IF_ERROR(findings.status());
  ToProto(*findings, brief, result);
  return result;
}

absl::StatusOr<v1::StoredModel> Store(const std::string& text, Registry& registry) {
  v1::FileSet files;
  v1::File& file = *files.add_files();
  file.set_name("fitted.yaml");
  file.set_content(text);
  FETTLE_ASSIGN_OR_RETURN(ModelDraft draft, ReadModelFiles(files));
  FETTLE_ASSIGN_OR_RETURN(ModelEntry entry, MakeModelEntry(std::move(draft), {}));
  return registry.AddModel(std::move(entry));
}

}  // namespace

absl::Status ValidateFit(const v1::FitTask& task, const TaskResources& resources) {
  FETTLE_RETURN_IF_ERROR(CheckOptions(task.options()));
  FETTLE_RETURN_IF_ERROR(LimitsOf(task.options(), nullptr).status());
  return RecordsShelf(resources.database).Find(task.records()).status();
}

absl::StatusOr<v1::FitResult> RunFit(const v1::FitTask& task, const TaskResources& resources,
                                     const JobContext& job) {
  FETTLE_RETURN_IF_ERROR(CheckOptions(task.options()));
  FETTLE_ASSIGN_OR_RETURN(const Limits limits, LimitsOf(task.options(), &job.pool));
  Budget budget(limits, job.stop);
  const auto begin = [&](const char* phase, std::size_t bytes) {
    v1::Progress progress;
    progress.set_phase(phase);
    job.report(progress);
    budget.Hold(bytes);
    return fit::CheckBudget(budget);
  };

  const RecordsShelf shelf(resources.database);
  FETTLE_ASSIGN_OR_RETURN(const v1::Records records, shelf.Find(task.records()));
  FETTLE_RETURN_IF_ERROR(begin("reading", BytesToRead(records)));
  const auto go_on = [&] { return fit::CheckBudget(budget); };
  FETTLE_ASSIGN_OR_RETURN(const records::Table table,
                          shelf.ReadTable(task.records(), task.read(), go_on));
  FETTLE_RETURN_IF_ERROR(begin("fitting", BytesToRead(records) + kBytesPerRow * table.rows()));
  FETTLE_ASSIGN_OR_RETURN(v1::FitResult result, FitTable(table, task, budget));
  if (result.blanks().empty()) {
    FETTLE_ASSIGN_OR_RETURN(*result.mutable_model(),
                            Store(result.model_file(), resources.registry));
  }
  result.set_seconds(budget.elapsed_seconds());
  return result;
}

}  // namespace fettle::server
