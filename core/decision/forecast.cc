#include "core/decision/forecast.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/base/errors.h"
#include "core/decision/lives.h"
#include "core/decision/survey.h"

namespace fettle::decision {
namespace {

constexpr int kMaxLevels = 25;
constexpr int kMaxEpisodes = 10'000'000;
constexpr int kMaxFigures = 200'000;  // Of chances or quantiles, in all rows.

// The default length.
constexpr int kFewestSteps = 10;
constexpr int kMostSteps = 5'000;
constexpr double kLateLevel = 0.97;
constexpr int kMostMedians = 4;
constexpr double kWeightLeft = 0.15;  // Where no life sets the length, like the next.
constexpr int kMostStepsWithoutLife = 100;

// The default work, in the units of `Asset::effort`, and the fewest episodes whatever they take.
constexpr double kEffort = 12'000;
constexpr double kEffortOnLife = 1'500;
constexpr int kFewestUnderPolicy = 20;
constexpr int kFewestWithNoAction = 400;

absl::Status Validate(const Outline& outline, const ForecastOptions& options) {
  if (options.steps && (*options.steps < 1 || *options.steps > kMaxSteps))
    return FieldError("steps", fmt::format("must be from 1 to {}", kMaxSteps));
  if (options.levels.size() > kMaxLevels)
    return FieldError("levels", fmt::format("there may be at most {}", kMaxLevels));
  if (!std::ranges::all_of(options.levels, [](double level) { return level > 0 && level < 1; }))
    return FieldError("levels", "each must be above 0 and below 1, as in 0.95");
  if (options.episodes &&
      (*options.episodes < Survey::kBatches || *options.episodes > kMaxEpisodes)) {
    return FieldError("episodes",
                      fmt::format("must be from {} to {}", Survey::kBatches, kMaxEpisodes));
  }
  if (options.no_action && !outline.idle) {
    return absl::FailedPreconditionError(
        "the model has no idle action, so nothing says what happens with no action; name one with "
        "`idle`");
  }
  if (options.no_action) return absl::OkStatus();
  if (!outline.has_policy) return absl::FailedPreconditionError("there is no policy to follow");
  if (outline.horizon && outline.first_step >= *outline.horizon) {
    return absl::FailedPreconditionError(fmt::format(
        "the policy's horizon of {} steps has passed, so only a forecast with no action is left",
        *outline.horizon));
  }
  return absl::OkStatus();
}

std::vector<double> LevelsOf(std::vector<double> levels) {
  if (levels.empty()) return {0.05, 0.25, 0.5, 0.75, 0.95};
  std::ranges::sort(levels);
  levels.erase(std::ranges::unique(levels).begin(), levels.end());
  return levels;
}

int DefaultSteps(const Outline& outline, const Lives& lives) {
  const std::optional<int> median = lives.Quantile(0.5);
  const int steps =
      median ? std::min(lives.Quantile(kLateLevel).value_or(kMaxSteps), kMostMedians * *median)
             : outline.StepsToWeigh(kWeightLeft, kMostStepsWithoutLife);
  return std::clamp(steps, kFewestSteps, kMostSteps);
}

// Under a policy, a worn asset's forecast goes on into the life of the next.
int NextLife(const Process& process, const Halted& halted) {
  const std::vector<Outline::Action>& actions = process.outline().actions;
  const auto renewal = std::ranges::find_if(
      actions, [](const Outline::Action& action) { return action.renews && action.mends; });
  if (renewal == actions.end()) return 0;
  const Lives lives(process, halted, static_cast<int>(renewal - actions.begin()));
  return std::min(lives.Quantile(0.5).value_or(0), kMostSteps);
}

absl::StatusOr<int> ChooseSteps(const Outline& outline, const ForecastOptions& options, int suited,
                                Forecast& forecast) {
  const std::size_t width =
      outline.ratings.size() + outline.variables.size() * forecast.levels.size();
  const int most = static_cast<int>(kMaxFigures / std::max<std::size_t>(width, 1));
  const int steps = options.steps.value_or(std::min(most, suited));
  if (steps > most) {
    return FieldError("steps", fmt::format("may be at most {}, as each has {} figures and a "
                                           "forecast's limit is {}",
                                           most, width, kMaxFigures));
  }
  if (options.no_action || !outline.horizon) return steps;
  const int left = *outline.horizon - outline.first_step;
  if (options.steps > left) {
    forecast.warnings.push_back(
        fmt::format("The forecast ends at the policy's horizon, {} steps ahead.", left));
  }
  return std::min(steps, left);
}

}  // namespace

absl::StatusOr<Forecast> Foretell(const Process& process, const ForecastOptions& options,
                                  const Halted& halted) {
  const Outline& outline = process.outline();
  FETTLE_RETURN_IF_ERROR(Validate(outline, options));
  Forecast forecast = {.levels = LevelsOf(options.levels)};
  const Lives lives(process, halted);
  const int suited = std::max(DefaultSteps(outline, lives),
                              options.no_action || options.steps ? 0 : NextLife(process, halted));
  FETTLE_ASSIGN_OR_RETURN(const int steps, ChooseSteps(outline, options, suited, forecast));
  const int search = std::max(steps, lives.Reach().value_or(0));

  Survey survey(process, {options.no_action, steps, options.no_action ? search : steps}, halted);
  const int fewest = options.no_action ? kFewestWithNoAction : kFewestUnderPolicy;
  FETTLE_RETURN_IF_ERROR(
      survey.Run(options.episodes.value_or(fewest), options.episodes ? 0 : kEffort, options.seed));
  FETTLE_RETURN_IF_ERROR(survey.Fill(forecast));
  if (!std::isfinite(forecast.spend.total.standard_error)) {
    return absl::OutOfRangeError("the simulated cost grew past any finite number");
  }

  if (options.no_action) {
    forecast.remaining_life = forecast.next_failure;
  } else if (outline.can_fail && outline.idle) {
    Survey life(process, {.no_action = true, .search = search}, halted);
    FETTLE_RETURN_IF_ERROR(life.Run(std::max<std::int64_t>(kFewestWithNoAction, forecast.episodes),
                                    kEffortOnLife, options.seed));
    forecast.remaining_life = life.FirstFailure(forecast.levels);
  }
  if (outline.variables.empty() && outline.ratings.empty()) {
    forecast.warnings.emplace_back("The model has too many states to give the chance of each.");
  }
  return forecast;
}

}  // namespace fettle::decision
