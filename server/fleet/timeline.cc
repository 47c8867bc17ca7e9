#include "server/fleet/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/errors.h"
#include "core/base/numbers.h"
#include "server/assets/checks.h"
#include "server/fleet/readings.h"
#include "server/formats/scalars.h"
#include "server/formats/seconds.h"

namespace fettle::server {
namespace {

using records::Entry;
using Kind = Entry::Kind;

constexpr char kRenewal[] = "renewal";
constexpr char kStart[] = "start";
constexpr double kLastStep = 1e9;

bool Moves(const Entry& entry) {
  return entry.kind == Kind::kRenewal || entry.kind == Kind::kAction;
}

class Builder {
 public:
  Builder(const Sheet& sheet, int unit, const Vocabulary& vocabulary, double start,
          const std::map<std::string, std::int64_t>& logged)
      : sheet_(sheet),
        entries_(sheet.histories.of(unit)),
        dated_(sheet.histories.dated),
        vocabulary_(vocabulary),
        step_(vocabulary.step()),
        start_(start),
        logged_(logged) {}

  Timeline Build() && {
    FindLives();
    timeline_.conflict = CheckStarts();
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      const Entry& entry = entries_[i];
      if (entry.kind == Kind::kMissing) continue;
      if (entry.kind == Kind::kRenewal && entry.time == start_ && i == 0) continue;
      const bool unloggable = entry.kind == Kind::kFailure && !vocabulary_.announces_failure();
      if (unloggable && !IsLastNews(i)) {
        ++timeline_.unlogged_failures;
        continue;
      }
      TimelineEvent event;
      event.row = entry.row;
      event.request =
          unloggable ? absl::InvalidArgumentError(
                           "the model's failures do not announce themselves, so this one cannot "
                           "be logged; add the reading that showed it, or the renewal")
                     : RequestFor(i, event);
      timeline_.events.push_back(std::move(event));
    }
    RefuseRivals();
    timeline_.conflict.Update(CheckSameClock());
    return std::move(timeline_);
  }

 private:
  static constexpr std::int64_t kNoPlace = -1;

  // The prefix of the ids of all that happened at one time.
  std::string Stamp(double time) const {
    return dated_ ? fmt::format("{}{}:", kImportPrefix, TimeText(TimeOfSeconds(time)))
                  : fmt::format("{}{}:", kImportPrefix, time + 0.0);
  }

  // Those that earlier imports have begun.
  void FindLives() {
    for (const auto& [id, place] : logged_) {
      const std::string_view rest = std::string_view(id).substr(sizeof kImportPrefix - 1);
      const std::size_t colon = rest.rfind(':');
      const std::string_view what = rest.substr(colon + 1);
      if (place == kNoPlace) continue;
      if (dated_) {
        if (what != kRenewal && what != kStart) continue;
        const double time = start_ + 1e-6 * static_cast<double>(place);
        lives_[std::round(time * 1e3) / 1e3] = std::round((time - start_) / step_);
      } else if (const absl::StatusOr<double> time = ParseNumber(rest.substr(0, colon));
                 time.ok()) {
        last_logged_ = std::max(last_logged_, *time);
        if (what == kStart) start_ = *time;
        if (what == kRenewal) lives_[*time] = static_cast<double>(place);
      }
    }
    if (!lives_.empty()) last_logged_renewal_ = lives_.rbegin()->first;
    if (dated_ || start_ == 0 || !logged_.empty()) return;
    // The start is logged, so that a later table counts from the same.
    v1::RecordEventRequest request;
    request.set_event_id(Stamp(start_) + kStart);
    request.mutable_report()->set_step(0);
    timeline_.events.push_back({entries_.front().row, std::move(request)});
  }

  // A time at which the unit is said to have been new must be its start, or that of a renewal.
  absl::Status CheckStarts() const {
    const double slack = dated_ ? kDay : 0;
    std::set<double> known = {start_};
    for (const auto& life : lives_) known.insert(life.first);
    for (const Entry& entry : entries_) {
      if (entry.kind == Kind::kRenewal) known.insert(entry.time);
    }
    std::vector<double> stated;
    for (const Entry& entry : entries_) {
      if (sheet_.starts.empty() || std::isnan(sheet_.starts[entry.row])) continue;
      stated.push_back(sheet_.starts[entry.row]);
    }
    if (stated.empty() && sheet_.start) stated.push_back(*sheet_.start);
    const auto text = [&](double time) {
      return dated_ ? TimeText(TimeOfSeconds(time)) : fmt::format("{}", time);
    };
    for (const double time : stated) {
      const auto near = known.lower_bound(time - slack);
      if (near != known.end() && *near <= time + slack) continue;
      return absl::FailedPreconditionError(fmt::format(
          "it is said to have been new at {}, but its start is {}, which cannot change; "
          "add the row of a renewal, or give --start-column none and no --start",
          text(time), text(start_)));
    }
    return absl::OkStatus();
  }

  // Whether no reading or renewal, then or later, tells the belief what became of the unit.
  bool IsLastNews(std::size_t index) const {
    const auto then = std::ranges::lower_bound(entries_, entries_[index].time, {}, &Entry::time);
    return std::none_of(then, entries_.end(), [](const Entry& entry) {
      return entry.kind == Kind::kReading || entry.kind == Kind::kRenewal;
    });
  }

  // A later table's ages may count from a renewal, and nothing in it need show that.
  absl::Status CheckSameClock() const {
    const double first = entries_.front().time;
    const bool renewed_at_start = entries_.front().kind == Kind::kRenewal && first == start_;
    if (dated_ || first >= last_logged_ || (!last_logged_renewal_ && !renewed_at_start)) {
      return absl::OkStatus();
    }
    // Other events, such as a reading of 0 at age 0, can have the same id in each life.
    const std::string anchor =
        Stamp(last_logged_renewal_.value_or(last_logged_)) + (last_logged_renewal_ ? kRenewal : "");
    const auto logged = [&](const std::string& id) { return logged_.contains(id); };
    const auto anchors = [&](const std::string& id) {
      return id.starts_with(anchor) && logged(id);
    };
    if (std::ranges::any_of(ids_, anchors) ||
        (!ids_.empty() && std::ranges::all_of(ids_, logged))) {
      return absl::OkStatus();
    }
    return absl::FailedPreconditionError(fmt::format(
        "its time {} comes before {}, which an earlier import gave, so it may be an age since a "
        "renewal; import one table with the unit's earlier rows and these",
        first, last_logged_));
  }

  std::map<double, double>::const_iterator NextLife(const Entry& entry) const {
    return entry.time == renewed_at_ ? lives_.upper_bound(entry.time)
                                     : lives_.lower_bound(entry.time);
  }

  // In steps, counted from the start of its life, so that rounding there does not shift the rest.
  double Position(const Entry& entry) const {
    auto life = NextLife(entry);
    if (life == lives_.begin() || keeps_steps_) return (entry.time - start_) / step_;
    --life;
    return life->second + (entry.time - life->first) / step_;
  }

  double StepOfNextMove(const Entry& entry) {
    const Entry* const end = entries_.data() + entries_.size();
    if (next_move_ <= &entry) next_move_ = std::find_if(&entry, end, Moves);
    return next_move_ == end ? kLastStep + 1 : std::floor(Position(*next_move_) + 0.5);
  }

  // A step has one move, and what was seen after it cannot be of the time before.
  double StepFor(const Entry& entry) {
    const bool next = Moves(entry) || (entry.kind == Kind::kFailure && last_step_ == acted_step_);
    double step = std::max(std::floor(Position(entry) + 0.5), last_step_ + (next ? 1 : 0));
    if (keeps_steps_ && !Moves(entry))
      step = std::max(last_step_, std::min(step, StepOfNextMove(entry) - 1));
    const auto later = NextLife(entry);
    if (later != lives_.end()) step = std::min(step, later->second - 1);
    return step;
  }

  // Things of one time are a microsecond apart, in the order in which they happened.
  absl::Time TimeFor(const Entry& entry) {
    if (last_ == nullptr || last_->time != entry.time) {
      lag_ = 0;
    } else if (Moves(entry) || Moves(*last_)) {
      ++lag_;
    }
    last_ = &entry;
    return TimeOfSeconds(entry.time) + absl::Microseconds(lag_);
  }

  absl::StatusOr<v1::RecordEventRequest> RequestFor(std::size_t index, TimelineEvent& event) {
    const Entry& entry = entries_[index];
    const absl::Time time = dated_ ? TimeFor(entry) : absl::UnixEpoch();
    double step = dated_ ? std::floor((entry.time - start_) / step_ + 0.5) : StepFor(entry);
    if (!dated_ && entry.time < start_) {
      return absl::InvalidArgumentError(
          fmt::format("its time, {}, is before the asset's start, {}", entry.time, start_));
    }
    if (!(step < kLastStep)) return absl::InvalidArgumentError("its time is too many steps ahead");

    v1::RecordEventRequest request;
    v1::Report& report = *request.mutable_report();
    std::string what = "failure";
    if (entry.kind == Kind::kReading) {
      FETTLE_ASSIGN_OR_RETURN(const AddedReading added,
                              AddReading(sheet_, entries_, index, vocabulary_,
                                         std::abs(Position(entry) - step), report));
      what = (entry.time == renewed_at_ ? "new-" : "") + added.name;
      event.past_limit = report.failed();
      event.widened = added.widened;
    } else if (entry.kind == Kind::kFailure) {
      report.set_failed(true);
    } else {
      FETTLE_ASSIGN_OR_RETURN(*report.mutable_action(), ActionOf(entry));
      event.instant = entry.kind == Kind::kRenewal;
      what = event.instant ? kRenewal : "action=" + Slug(report.action());
    }
    request.set_event_id(Stamp(entry.time) + what);
    const auto earlier = logged_.find(request.event_id());
    event.repeated = !ids_.insert(request.event_id()).second || earlier != logged_.end();
    if (earlier != logged_.end() && earlier->second == kNoPlace) return request;
    if (earlier != logged_.end() && !dated_) step = static_cast<double>(earlier->second);

    last_step_ = std::max(last_step_, step);
    if (!report.action().empty()) acted_step_ = step;
    if (entry.kind == Kind::kRenewal) lives_[renewed_at_ = entry.time] = step;
    if (dated_) {
      *report.mutable_time() = TimestampOf(time);
    } else {
      report.set_step(static_cast<int>(step));
    }
    return request;
  }

  absl::StatusOr<std::string> ActionOf(const Entry& entry) const {
    const std::string_view text =
        sheet_.action_column ? sheet_.table.cell(entry.row, *sheet_.action_column) : "";
    if (entry.kind == Kind::kAction) {
      absl::StatusOr<std::string> action = vocabulary_.actions().Require(text);
      if (action.ok()) return action;
      return absl::InvalidArgumentError(
          fmt::format("{} (write 'replaced' for a renewal of the whole unit, or nothing for work "
                      "that leaves the wear as it was; --action-column none ignores the column)",
                      std::string(action.status().message())));
    }
    const std::string* named = text.empty() ? nullptr : vocabulary_.actions().Find(text);
    if (named != nullptr && *named != vocabulary_.model().record.outline().idle()) return *named;
    return vocabulary_.renewal();
  }

  // A reading that was changed in the table would otherwise count beside its old self.
  void RefuseRivals() {
    if (logged_.empty()) return;
    for (TimelineEvent& event : timeline_.events) {
      if (event.repeated || !event.request.ok() || !event.request->report().action().empty())
        continue;
      const std::string& id = event.request->event_id();
      if (id.find('=') == id.npos) continue;
      const std::string prefix = id.substr(0, id.find('=') + 1);
      for (auto other = logged_.lower_bound(prefix);
           other != logged_.end() && other->first.starts_with(prefix); ++other) {
        if (other->second == kNoPlace || ids_.contains(other->first)) continue;
        event.request = absl::AlreadyExistsError(fmt::format(
            "an earlier import gave another reading for this time, as the event '{}'; retract that "
            "if this replaces it, or put both in one table",
            other->first));
        break;
      }
    }
  }

  const Sheet& sheet_;
  const std::span<const Entry> entries_;
  const bool dated_;
  const Vocabulary& vocabulary_;
  const double step_;
  double start_;
  const std::map<std::string, std::int64_t>& logged_;

  Timeline timeline_;
  std::set<std::string> ids_;
  std::map<double, double> lives_;   // The step of each renewal, by its time.
  double last_logged_ = -kInfinity;  // The latest time that an earlier import gave, if a number.
  std::optional<double> last_logged_renewal_;
  double renewed_at_ = kNan;
  double last_step_ = 0;
  double acted_step_ = -1;
  // Then what was seen before a move goes to the step before, so that the move is not put off.
  const bool keeps_steps_ = !dated_ && vocabulary_.counts_steps();
  const Entry* next_move_ = entries_.data();
  const Entry* last_ = nullptr;
  int lag_ = 0;
};

}  // namespace

Timeline MakeTimeline(const Sheet& sheet, int unit, const Vocabulary& vocabulary, double start,
                      const std::map<std::string, std::int64_t>& logged) {
  return Builder(sheet, unit, vocabulary, start, logged).Build();
}

}  // namespace fettle::server
