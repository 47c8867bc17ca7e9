// Turns an asset's reports, taken in order of place, into moves and news for its model.
//
// A place is a step, or for a dated asset the microseconds since its start. A time belongs to the
// nearest step. An action or a failure takes that step's move; if earlier news has already been
// seen after that move, it takes the next one, so that the order in time is kept.

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/time/time.h"
#include "server/assets/stored_asset.pb.h"
#include "server/registry/entries.h"

namespace fettle::server {

// The most steps in a row that may pass without a report.
inline constexpr int kMaxIdleSteps = 100'000;

struct Told {
  std::string_view event_id;
  const v1::Report* report;
  bool instant = false;  // As in `EventNote`.
};

// How one asset's places, times and steps correspond under one model.
class Calendar {
 public:
  // Refuses a dated asset whose model has no `step_length`.
  static absl::StatusOr<Calendar> Of(const v1::Asset& asset, const ModelEntry& model);

  bool dated() const { return start_.has_value(); }

  // Refuses a step for a dated asset, a time for any other, and a time before the start.
  absl::StatusOr<std::int64_t> PlaceOfStep(std::string_view field, int step) const;
  absl::StatusOr<std::int64_t> PlaceOfTime(std::string_view field, absl::Time time) const;

  // Only for a dated asset.
  absl::Time TimeAt(std::int64_t place) const;
  std::int64_t StepAt(std::int64_t place) const;
  std::string Describe(std::int64_t place) const;

 private:
  std::optional<absl::Time> start_;
  absl::Duration step_length_;
};

// It must not outlive its model. After an error it is good for nothing.
class Replay {
 public:
  // Without a checkpoint, from the asset's first belief.
  static absl::StatusOr<Replay> From(const v1::Asset& asset, const ModelEntry& model,
                                     const Checkpoint* checkpoint);
  // From the end of the log.
  static absl::StatusOr<Replay> From(const StoredAsset& asset, const ModelEntry& model) {
    return From(asset.record(), model, asset.has_latest() ? &asset.latest() : nullptr);
  }

  // Takes all the reports of the next place, in order of id.
  absl::Status Pass(std::int64_t place, std::span<const Told> reports);

  absl::Status IdleUntil(std::int64_t step);

  Checkpoint Save() const;

  const Calendar& calendar() const { return calendar_; }
  const Tracker& tracker() const { return *tracker_; }
  int step() const { return step_; }
  std::int64_t place() const { return state_.place(); }
  bool surprise() const { return state_.surprise(); }

 private:
  struct Order {
    std::string action;
    int lead_time;
  };

  Replay(const ModelEntry& model, const Calendar& calendar, std::unique_ptr<Tracker> tracker)
      : model_(&model), calendar_(calendar), tracker_(std::move(tracker)) {}

  absl::Status PassDated(std::int64_t place, Happening happening, bool instant);
  absl::Status CountDeed(const Happening& happening, bool newly_failed);
  absl::StatusOr<std::optional<Order>> OrderBy(std::string_view action) const;
  absl::Status Place(const Order& order, int steps_ahead);
  absl::Status TakeBackStep(int earlier_due_in);
  absl::Status Apply(Happening happening);
  v1::Belief Written() const;

  const ModelEntry* model_;
  Calendar calendar_;
  std::unique_ptr<Tracker> tracker_;
  int step_ = 0;
  Checkpoint state_;  // Without the belief, which the tracker has.
};

}  // namespace fettle::server
