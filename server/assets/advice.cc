#include "server/assets/advice.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/errors.h"
#include "server/assets/checks.h"

namespace fettle::server {
namespace {

void WarnOfAwaited(const StoredAsset& asset, Advice& advice) {
  if (asset.awaited().empty()) return;
  const auto& [id, amendment] =
      *std::min_element(asset.awaited().begin(), asset.awaited().end(),
                        [](const auto& a, const auto& b) { return a.first < b.first; });
  const std::size_t others = asset.awaited().size() - 1;
  advice.warnings.push_back(
      fmt::format("The event '{}' {} '{}', which has not arrived{}.", amendment.event_id(),
                  amendment.retracts() ? "retracts" : "corrects", id,
                  others == 0 ? "" : fmt::format(", and {} more are awaited likewise", others)));
}

Advice Summarised(const Replay& replay, std::int64_t place) {
  Advice advice;
  replay.tracker().Summarise(advice.summary);
  advice.summary.set_surprise(replay.surprise());
  if (replay.calendar().dated()) advice.as_of = TimestampOf(replay.calendar().TimeAt(place));
  return advice;
}

Advice AdviseHere(const StoredAsset& asset, const Adviser& adviser, const Replay& replay,
                  std::int64_t place) {
  Advice advice = Summarised(replay, place);
  v1::Query query;
  query.mutable_belief()->Swap(advice.summary.mutable_belief());
  const absl::Status status = adviser.policy->Query(query, advice.recommendation.emplace());
  query.mutable_belief()->Swap(advice.summary.mutable_belief());
  // What happened must be logged even where the policy has nothing to say, as past its horizon.
  if (!status.ok()) {
    advice.recommendation.reset();
    advice.warnings.push_back(
        fmt::format("The policy has no advice: {}.", std::string(status.message())));
  }
  WarnOfAwaited(asset, advice);
  return advice;
}

}  // namespace

absl::StatusOr<Advice> AdviseAt(const StoredAsset& asset, const Adviser& adviser, Replay& replay,
                                std::int64_t place) {
  FETTLE_RETURN_IF_ERROR(replay.IdleUntil(replay.calendar().StepAt(place)));
  return AdviseHere(asset, adviser, replay, place);
}

Advice AdviseNow(const StoredAsset& asset, const Adviser& adviser, Replay& replay, absl::Time now,
                 int most_idle) {
  if (most_idle == kNoAdvice) return Summarised(replay, replay.place());
  const Calendar& calendar = replay.calendar();
  // A report from a clock that runs fast still counts.
  if (!calendar.dated() || now <= calendar.TimeAt(replay.place())) {
    return AdviseHere(asset, adviser, replay, replay.place());
  }
  const std::int64_t place = absl::ToInt64Microseconds(now - calendar.TimeAt(0));
  const std::int64_t idle = calendar.StepAt(place) - replay.step();
  // A model that refuses an idle step refuses the first, and leaves the belief as it was.
  absl::StatusOr<Advice> current =
      idle <= most_idle ? AdviseAt(asset, adviser, replay, place)
                        : absl::OutOfRangeError(fmt::format("{} steps have passed since", idle));
  if (current.ok()) return *std::move(current);
  Advice advice = AdviseHere(asset, adviser, replay, replay.place());
  advice.warnings.push_back(fmt::format("This is as of {}, and not of now: {}.",
                                        calendar.Describe(replay.place()),
                                        std::string(current.status().message())));
  return advice;
}

}  // namespace fettle::server
