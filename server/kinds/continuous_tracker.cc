#include "server/kinds/continuous_tracker.h"

#include <fmt/core.h>

#include <utility>
#include <vector>

#include "core/base/errors.h"
#include "server/kinds/continuous_belief.h"
#include "server/kinds/happening.h"

namespace fettle::server {
namespace {

class ContinuousTracker final : public Tracker {
 public:
  ContinuousTracker(const ContinuousModel& model, Belief belief)
      : model_(model), belief_(std::move(belief)) {}

  absl::StatusOr<bool> Apply(const Happening& happening) override {
    FETTLE_RETURN_IF_ERROR(RefuseUnused(happening, "a continuous POMDP", {}));
    FETTLE_RETURN_IF_ERROR(ValidateReport(model_, {.failed = happening.failed}));
    Evidence evidence;
    if (happening.moves) {
      FETTLE_ASSIGN_OR_RETURN(evidence.action, ActionOf(happening));
      if (happening.failed && evidence.action != model_.idle && !CanFail(*evidence.action)) {
        return FailureAfterRepair(happening.action);
      }
    }
    findings_.clear();
    for (const Sighting& sighting : happening.readings) {
      const absl::StatusOr<Finding> finding = FindingOf(model_, sighting);
      if (!finding.ok()) return WithinReading(findings_.size(), finding.status());
      findings_.push_back(*finding);
    }
    evidence.findings = findings_;
    if (evidence.action && model_.announces_failure()) {
      evidence.failed = happening.failed || StaysFailed(*evidence.action);
    } else if (happening.failed && !belief_.failed) {
      evidence.failed = true;
    }
    if (!evidence.action && !evidence.failed && findings_.empty()) return false;

    UpdatedBelief updated = Weigh(model_, belief_, evidence);
    belief_ = std::move(updated.belief);
    return updated.surprise;
  }

  void Write(v1::Belief& belief) const override { ToProto(model_, belief_, belief); }

  void Summarise(v1::UpdatedBelief& summary) const override { ToProto(model_, belief_, summary); }

 private:
  absl::StatusOr<int> ActionOf(const Happening& happening) const {
    if (happening.action.empty() || IsNeedlessOrder(happening.action, model_.action_names))
      return model_.idle ? absl::StatusOr<int>(*model_.idle) : NoIdleAction();
    const absl::StatusOr<int> action = FindName("action", happening.action, model_.action_names);
    return action.ok() ? action : WithinField("action", action.status());
  }

  // A normal's tail reaches everywhere, so it asks whether a failure would be no surprise from some
  // state: each variable at either end of its range, or in the middle.
  bool CanFail(int action) const {
    const Range& range = model_.range;
    int states = 1;
    for (int i = 0; i < range.size; ++i) states *= 3;
    const Evidence failure = {.action = action, .failed = true};
    for (int state = 0; state < states; ++state) {
      Gaussian from{.size = range.size};
      for (int i = 0, rest = state; i < range.size; ++i, rest /= 3) {
        from.mean[i] = range.max[i] - range.width(i) * (rest % 3) / 2;
      }
      if (!Weigh(model_, {.mixture = {from}}, failure).surprise) return true;
    }
    return false;
  }

  // A failure is announced once, so silence says nothing until something has mended it.
  bool StaysFailed(int action) const {
    if (!belief_.failed || action == model_.failure->forced_action) return false;
    return action == model_.idle ||
           model_.failure->Holds(Moments(Predict(model_, belief_.mixture, action)).mean);
  }

  const ContinuousModel& model_;
  Belief belief_;
  std::vector<Finding> findings_;
};

}  // namespace

std::unique_ptr<Tracker> NewTracker(const ContinuousModel& model, Belief belief) {
  return std::make_unique<ContinuousTracker>(model, std::move(belief));
}

}  // namespace fettle::server
