#include "core/decision/continuous/seer.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/base/errors.h"
#include "core/continuous/filter.h"
#include "core/continuous/moments.h"
#include "core/decision/continuous/failure_sampler.h"

namespace fettle::decision {
namespace {

constexpr int kPathsPerLeg = 4;
constexpr int kPointPairs = 4;  // From each belief, on either side of a component's mean.

// The belief's tail past the limit is no part of the truth, where silence rules a failure out.
constexpr double kNegligibleLeak = 1e-3;

constexpr double kEffortOfMove = 0.02;  // And as much again for each variable.
constexpr double kEffortOfCurve = 0.04;
constexpr double kEffortOfPoint = 0.03;
constexpr double kEffortOfEpisode = 1;

int CurvesOf(const Action& action) {
  int curves = 0;
  for (const Move& move : action.moves) curves += !move.mean.affine() + !move.sd.constant();
  return curves;
}

// What is known of an episode as a leg starts.
struct Leg {
  int row = 0;
  double sound_share = 0;    // Of the belief, where paths that start failed are ruled out. Else 0.
  bool first_counts = true;  // No failure is known to lie behind.
  bool after_failure = false;  // It starts from one that came before the forecast.
};

class ContinuousSeer final : public Seer {
 public:
  ContinuousSeer(const ContinuousSetting& setting, const Course& course, const Halted& halted)
      : setting_(setting),
        model_(setting.model),
        course_(course),
        halted_(halted),
        asset_(setting) {
    const Belief& start = setting.start;
    const int curves = CurvesOf(model_.actions[model_.idle.value_or(0)]);
    move_effort_ = kEffortOfMove * (1 + model_.size()) + kEffortOfCurve * curves;
    const double leak = model_.failure ? FailedShare(model_, start.mixture) : 0;
    linear_ = course.no_action && curves == 0 && start.mixture.size() <= kMaxBeliefComponents &&
              (!setting.starts_sound || leak < kNegligibleLeak);
    first_leg_ = {.sound_share = setting.starts_sound ? 1 - leak : 0,
                  .first_counts = !start.failed};
    if (!model_.failure || setting.starts_sound) return;
    failed_at_start_ = start.failed ? 1 : leak;
    cost_at_start_ = ExpectedFailureCost(model_, {start.mixture, 0, start.failed});
    first_leg_.after_failure = !course.no_action && IsSure(failed_at_start_);
    first_leg_.first_counts |= first_leg_.after_failure;
  }

  absl::Status Foresee(Random& random, Sketch& sketch, std::vector<Step>& taken) override {
    asset_.Start(random);
    ++episodes_;
    sound_ = first_leg_.after_failure || !asset_.failed();
    draws_points_ = !linear_ && sketch.wants_points();
    Sketch::Row& start = sketch.rows[0];
    const double first_failure = first_leg_.after_failure ? 0 : failed_at_start_;
    start.first_failure += first_failure;
    start.failed += failed_at_start_;
    start.sound += 1 - first_failure;
    start.working += 1 - failed_at_start_;
    sketch.rows[1].paid.failure += cost_at_start_;
    if (!course_.no_action) return FollowPolicy(random, sketch, taken);
    LeaveAlone(random, sketch);
    return absl::OkStatus();
  }

  std::vector<Mixture> KnownStates() const override {
    std::vector<Mixture> states = {setting_.start.mixture};
    while (linear_ && states.size() <= course_.steps)
      states.push_back(Predict(model_, states.back(), *model_.idle));
    return states;
  }

  double effort() const override {
    const double moves = moves_ + (first_sampler_ ? first_sampler_->moves() : 0);
    return asset_.effort() + move_effort_ * moves + kEffortOfPoint * points_ +
           kEffortOfEpisode * episodes_;
  }

 private:
  void LeaveAlone(Random& random, Sketch& sketch) {
    const Step idle = setting_.outline.Plain(*model_.idle);
    for (int row = 1; row <= course_.steps || (sound_ && row <= course_.search); ++row) {
      if (HaltedAt(row, halted_)) return;
      if (row <= course_.steps && (sound_ || !model_.announces_failure())) {
        const Costs paid = asset_.Pay(idle);
        sketch.rows[row].paid.Add({.action = paid.action, .running = paid.running});
      }
      Move(idle.action, random, sketch.rows[row]);
      if (row > course_.steps || !draws_points_) continue;
      for (int i = 0; i < model_.size(); ++i) sketch.points.push_back(asset_.state()[i]);
      points_ += model_.size();
    }
    if (!model_.failure) return;
    if (!first_sampler_) {
      first_sampler_.emplace(model_, setting_.start.mixture,
                             std::vector(course_.search, idle.action),
                             FailureSampler::Aim::kEveryStep, halted_);
    }
    AddFailures(*first_sampler_, first_leg_, 1, random, sketch);
  }

  absl::Status FollowPolicy(Random& random, Sketch& sketch, std::vector<Step>& taken) {
    sketch.points_each = 2 * kPointPairs;
    bool mended = false;  // A failure has come and gone.
    for (int row = 0; row < course_.steps;) {
      FETTLE_RETURN_IF_ERROR(PlanLeg(course_.steps - row));
      if (model_.failure) AddLeg(row, mended, random, sketch);
      for (const Step step : plan_) {
        if (halted_()) return HaltedError();
        Costs paid = asset_.Pay(step);
        paid.failure = 0;
        sketch.rows[++row].paid.Add(paid);
        taken.push_back(step);
        Move(step.action, random, sketch.rows[row]);
        asset_.Observe(step);
        if (draws_points_) DrawPoints(asset_.place()->belief.mixture, random, sketch.points);
        mended |= !sound_ && !asset_.failed();
        if (asset_.alarmed()) break;
      }
    }
    return absl::OkStatus();
  }

  void Move(int action, Random& random, Sketch::Row& row) {
    asset_.Move(action, random);
    ++moves_;
    sound_ &= !asset_.failed();
    row.sound += sound_;
    row.working += !asset_.failed();
  }

  // The policy's steps, unless a failure announces itself. They end before a new action, so that
  // the last is the riskiest.
  absl::Status PlanLeg(int most) {
    plan_.clear();
    for (ContinuousAsset::Tree::Place place = asset_.place(); !halted_();) {
      const Step step = asset_.ChoiceAt(*place);
      if (!plan_.empty() && step.action != model_.idle && step.action != plan_.back().action)
        return absl::OkStatus();
      plan_.push_back(step);
      if (setting_.outline.inspections[step.inspection].sees || plan_.size() == most)
        return absl::OkStatus();
      place = asset_.After(place, step, false, {});
    }
    return HaltedError();
  }

  void AddLeg(int row, bool mended, Random& random, Sketch& sketch) {
    std::vector<int> actions;
    for (const Step step : plan_) actions.push_back(step.action);
    if (row == 0) {
      if (!first_sampler_) {
        first_sampler_.emplace(model_, setting_.start.mixture, std::move(actions),
                               FailureSampler::Aim::kEveryStep, halted_);
      }
      AddFailures(*first_sampler_, first_leg_, 2 * kPathsPerLeg, random, sketch);
      return;
    }
    const Mixture& from = asset_.place()->belief.mixture;
    Leg leg = {.row = row, .first_counts = !mended && !asset_.alarmed()};
    if (model_.announces_failure() && !asset_.alarmed())
      leg.sound_share = std::max(kLeastSound, 1 - FailedShare(model_, from));
    FailureSampler sampler(model_, from, std::move(actions), FailureSampler::Aim::kLastStep,
                           halted_);
    AddFailures(sampler, leg, kPathsPerLeg, random, sketch);
    moves_ += sampler.moves();
  }

  void AddFailures(FailureSampler& sampler, const Leg& leg, int paths, Random& random,
                   Sketch& sketch) const {
    const bool announced = model_.announces_failure();
    const double share = 1 / (paths * (leg.sound_share > 0 ? leg.sound_share : 1));
    const std::size_t first_turn = sketch.offset + std::size_t{1} * sketch.episodes * paths;
    for (int i = 0; i < paths; ++i) {
      const FailureSampler::Path& path =
          sampler.Draw(first_turn + i, announced ? 0 : course_.steps, random);
      const bool is_first = leg.first_counts && (leg.after_failure || !path.failed_at_start);
      if (path.failures.empty() || (path.failed_at_start && leg.sound_share > 0)) continue;
      // Left alone, an asset announces its failure only once.
      if (announced && course_.no_action && !is_first) continue;
      const double weight = share * path.weight;
      if (is_first) sketch.rows[leg.row + path.failures.front().step].first_failure += weight;
      for (const auto& [step, cost] : path.failures) {
        sketch.rows[leg.row + step].failed += weight;
        sketch.rows[leg.row + step + 1].paid.failure += weight * cost;
      }
    }
  }

  // Only each variable's own distribution is wanted, so they share their draws.
  void DrawPoints(const Mixture& mixture, Random& random, std::vector<double>& points) {
    const std::size_t first = points.size();
    points.resize(first + 2 * kPointPairs * model_.size());
    points_ += 2 * kPointPairs * model_.size();
    const double offset = random.Uniform();
    for (int pair = 0; pair < kPointPairs; ++pair) {
      const Gaussian& component =
          mixture[DrawPosition(mixture, (pair + offset) / kPointPairs, &Gaussian::weight)];
      const double z = random.Normal();
      for (int i = 0; i < model_.size(); ++i) {
        const double away = z * std::sqrt(std::max(0.0, component.covariance[i][i]));
        double* const both = &points[first + 2 * (i * kPointPairs + pair)];
        both[0] = component.mean[i] - away;
        both[1] = component.mean[i] + away;
      }
    }
  }

  const ContinuousSetting& setting_;
  const ContinuousModel& model_;
  const Course course_;
  const Halted& halted_;
  ContinuousAsset asset_;
  bool linear_ = false;  // The filter's prediction is exact.
  double failed_at_start_ = 0;
  double cost_at_start_ = 0;
  Leg first_leg_;
  std::optional<FailureSampler> first_sampler_;
  double move_effort_ = 0;
  double moves_ = 0;
  double points_ = 0;
  double episodes_ = 0;

  // Of the episode in hand.
  std::vector<Step> plan_;
  bool sound_ = true;
  bool draws_points_ = false;
};

}  // namespace

std::unique_ptr<Seer> NewSeer(const ContinuousSetting& setting, const Course& course,
                              const Halted& halted) {
  return std::make_unique<ContinuousSeer>(setting, course, halted);
}

}  // namespace fettle::decision
