#include "server/decision/forecast.h"

#include <fmt/core.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "core/base/errors.h"
#include "core/decision/forecast.h"
#include "server/assets/replay.h"
#include "server/decision/messages.h"
#include "server/kinds/solver_messages.h"

namespace fettle::server {
namespace {

using google::protobuf::util::TimeUtil;
using Clock = std::chrono::steady_clock;

constexpr double kDefaultSeconds = 10;
constexpr double kMaxSeconds = 60;
constexpr auto kBetweenPolls = std::chrono::milliseconds(1);
constexpr double kRounding = 1e-9;

absl::StatusOr<decision::ForecastOptions> FromProto(const v1::ForecastOptions& sent,
                                                    const ModelEntry& model) {
  decision::ForecastOptions options = {.no_action = sent.no_action(),
                                       .levels = {sent.levels().begin(), sent.levels().end()},
                                       .seed = sent.seed()};
  if (sent.has_episodes()) options.episodes = sent.episodes();
  if (sent.has_steps()) options.steps = sent.steps();
  if (sent.has_duration()) {
    const absl::StatusOr<double> steps = StepsIn(sent.duration(), model);
    if (!steps.ok()) return WithinField("duration", steps.status());
    if (!(*steps > 0 && *steps <= decision::kMaxSteps)) {
      return FieldError("duration",
                        fmt::format("must be above 0, and at most {} steps", decision::kMaxSteps));
    }
    options.steps = static_cast<int>(std::ceil(*steps * (1 - kRounding)));
  }
  if (sent.has_time_limit() && !(sent.time_limit() > 0 && sent.time_limit() <= kMaxSeconds))
    return FieldError("time_limit", fmt::format("must be above 0, and at most {}", kMaxSeconds));
  return options;
}

bool IsValid(const google::protobuf::Timestamp& time) {
  return time.seconds() >= TimeUtil::kTimestampMinSeconds &&
         time.seconds() <= TimeUtil::kTimestampMaxSeconds && time.nanos() >= 0 &&
         time.nanos() < 1'000'000'000;
}

class Writer {
 public:
  Writer(const ModelEntry& model, const decision::Outline& outline,
         const v1::GetForecastRequest& request, const decision::Forecast& forecast)
      : model_(model), outline_(outline), request_(request), forecast_(forecast) {}

  void Write(v1::Forecast& message) const {
    message.mutable_levels()->Add(forecast_.levels.begin(), forecast_.levels.end());
    for (const std::string& name : outline_.variables) message.add_names(name);
    for (const std::string& name : outline_.ratings) message.add_names(name);
    for (const v1::ModelOutline::Variable& variable : model_.record.outline().variables()) {
      if (!variable.unit().empty()) (*message.mutable_units())[variable.name()] = variable.unit();
    }
    for (int ahead = 0; ahead < forecast_.rows.size(); ++ahead)
      WriteRow(ahead, *message.add_rows());
    if (forecast_.remaining_life)
      Write(*forecast_.remaining_life, *message.mutable_remaining_life());
    if (forecast_.next_failure) Write(*forecast_.next_failure, *message.mutable_next_failure());
    if (forecast_.next_inspection)
      Write(*forecast_.next_inspection, *message.mutable_next_inspection());
    // An action is taken as its step begins.
    if (forecast_.next_action) Write(*forecast_.next_action, *message.mutable_next_action(), 1);
    ToProto(forecast_.spend, outline_, *message.mutable_spend());
    ToProto(forecast_.discounted_spend, outline_, *message.mutable_discounted_spend());
    message.set_episodes(ToCount(forecast_.episodes));
    for (const std::string& warning : forecast_.warnings) message.add_warnings(warning);
  }

 private:
  // Its time is `early` steps before the step's end.
  void Write(int ahead, v1::Forecast::Moment& moment, int early = 0) const {
    moment.set_steps_ahead(ahead);
    moment.set_step(outline_.first_step + ahead);
    const std::optional<google::protobuf::Duration> after = LengthOf(ahead - early, model_);
    if (!after) return;
    *moment.mutable_after() = *after;
    if (request_.has_as_of() &&
        request_.as_of().seconds() + after->seconds() < TimeUtil::kTimestampMaxSeconds) {
      *moment.mutable_time() = request_.as_of() + *after;
    }
  }

  void Write(const decision::Timing& timing, v1::Forecast::Timing& message, int early = 0) const {
    if (timing.median) Write(*timing.median, *message.mutable_median(), early);
    for (std::size_t i = 0; i < timing.quantiles.size(); ++i) {
      const auto& [at, earliest, latest] = timing.quantiles[i];
      v1::Forecast::Timing::Quantile& quantile = *message.add_quantiles();
      quantile.set_level(forecast_.levels[i]);
      if (at) Write(*at, *quantile.mutable_at(), early);
      if (earliest) quantile.set_earliest(*earliest);
      if (latest) quantile.set_latest(*latest);
    }
    ToProto(timing.chance, *message.mutable_chance());
    message.set_steps_searched(timing.steps_searched);
    message.set_name(timing.name);
  }

  void WriteRow(int ahead, v1::Forecast::Row& message) const {
    const decision::Forecast::Row& row = forecast_.rows[ahead];
    Write(ahead, *message.mutable_at());
    for (std::size_t i = 0; i < row.variables.size(); ++i) {
      const auto& [mean, quantiles, errors] = row.variables[i];
      v1::Forecast::Spread& spread = (*message.mutable_variables())[outline_.variables[i]];
      ToProto(mean, *spread.mutable_mean());
      spread.mutable_quantiles()->Add(quantiles.begin(), quantiles.end());
      spread.mutable_standard_errors()->Add(errors.begin(), errors.end());
    }
    for (std::size_t i = 0; i < row.ratings.size(); ++i) {
      if (row.ratings[i].mean > 0)
        ToProto(row.ratings[i], (*message.mutable_chances())[outline_.ratings[i]]);
    }
    if (outline_.can_fail) {
      ToProto(row.failed_by, *message.mutable_failed_by());
      ToProto(row.failed, *message.mutable_failed());
    }
    if (ahead > 0) ToProto(row.spend, outline_, *message.mutable_spend());
  }

  const ModelEntry& model_;
  const decision::Outline& outline_;
  const v1::GetForecastRequest& request_;
  const decision::Forecast& forecast_;
};

absl::StatusOr<decision::Forecast> ForetellWithin(double seconds, const decision::Process& process,
                                                  const decision::ForecastOptions& options,
                                                  const std::function<bool()>& cancelled) {
  const Clock::time_point start = Clock::now();
  Clock::time_point next_poll = start + kBetweenPolls;
  absl::Status stop;
  const auto halted = [&] {
    const Clock::time_point now = Clock::now();
    if (now < next_poll || !stop.ok()) return !stop.ok();
    next_poll = now + kBetweenPolls;
    if (cancelled && cancelled()) stop = absl::CancelledError("the call was cancelled");
    if (std::chrono::duration<double>(now - start).count() >= seconds) {
      stop = absl::DeadlineExceededError(fmt::format(
          "the forecast passed its time limit of {} s; ask for fewer steps or episodes", seconds));
    }
    return !stop.ok();
  };
  absl::StatusOr<decision::Forecast> forecast = decision::Foretell(process, options, halted);
  FETTLE_RETURN_IF_ERROR(stop);
  if (FieldOf(forecast.status())) return WithinField("options", forecast.status());
  return forecast;
}

}  // namespace

absl::Status MakeForecast(const ModelEntry& model, const PolicyEntry* policy,
                          const v1::GetForecastRequest& request,
                          const std::function<bool()>& cancelled, v1::Forecast& forecast) {
  FETTLE_ASSIGN_OR_RETURN(
      const auto process,
      ProcessOf(model, policy != nullptr ? policy->compiled.get() : nullptr, request.belief()));
  absl::StatusOr<decision::ForecastOptions> options = FromProto(request.options(), model);
  if (!options.ok()) return WithinField("options", options.status());
  options->no_action |= policy == nullptr;
  if (request.has_as_of() && !IsValid(request.as_of()))
    return FieldError("as_of", "must be a time in the years 1 to 9999");
  if (request.has_as_of() && !model.definition.has_step_length())
    return FieldError("as_of", "the model has no `step_length`, so its steps have no dates");

  const v1::ForecastOptions& sent = request.options();
  FETTLE_ASSIGN_OR_RETURN(
      const decision::Forecast made,
      ForetellWithin(sent.has_time_limit() ? sent.time_limit() : kDefaultSeconds, *process,
                     *options, cancelled));
  forecast.set_model(model.record.name());
  forecast.set_no_action(options->no_action);
  if (!options->no_action) forecast.set_policy(policy->record.name());
  Writer(model, process->outline(), request, made).Write(forecast);
  return absl::OkStatus();
}

absl::Status MakeForecast(const ModelEntry& model, const PolicyEntry* policy,
                          const v1::Asset& asset, const v1::ForecastOptions& options,
                          const std::function<bool()>& cancelled, v1::Forecast& forecast) {
  v1::GetForecastRequest request;
  *request.mutable_belief() = asset.belief();
  *request.mutable_options() = options;
  if (asset.has_as_of()) {
    // The belief is for the nearest whole step of the asset's calendar.
    FETTLE_ASSIGN_OR_RETURN(const Calendar calendar, Calendar::Of(asset, model));
    const std::int64_t step =
        calendar.StepAt(TimeUtil::DurationToMicroseconds(asset.as_of() - asset.start_time()));
    *request.mutable_as_of() = asset.start_time() + model.definition.step_length() * step;
  }
  FETTLE_RETURN_IF_ERROR(MakeForecast(model, policy, request, cancelled, forecast));
  forecast.set_asset(asset.name());
  if (!asset.has_as_of() || !forecast.has_next_action()) return absl::OkStatus();
  // The coming step may have begun already.
  const auto not_past = [&](v1::Forecast::Moment& moment) {
    if (moment.has_time() && moment.time() < asset.as_of()) *moment.mutable_time() = asset.as_of();
  };
  v1::Forecast::Timing& action = *forecast.mutable_next_action();
  if (action.has_median()) not_past(*action.mutable_median());
  for (v1::Forecast::Timing::Quantile& quantile : *action.mutable_quantiles()) {
    if (quantile.has_at()) not_past(*quantile.mutable_at());
  }
  return absl::OkStatus();
}

}  // namespace fettle::server
