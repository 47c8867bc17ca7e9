#include "core/decision/discrete/seer.h"

#include <utility>

#include "core/decision/discrete/process.h"

namespace fettle::decision {
namespace {

constexpr double kEffortOfStep = 0.15;
constexpr double kEffortOfState = 0.04;

class DiscreteSeer final : public Seer {
 public:
  DiscreteSeer(const DiscreteSetting& setting, const Course& course, const Halted& halted)
      : setting_(setting),
        model_(setting.model),
        course_(course),
        halted_(halted),
        asset_(setting) {}

  absl::Status Foresee(Random& random, Sketch& sketch, std::vector<Step>& taken) override {
    const std::vector<Chance>& start = setting_.start.chances;
    AddCondition(start, 0, sketch);
    const Sides sides = SidesOf(start);
    failure_behind_ = !course_.no_action && IsSure(sides.failed);
    sketch.rows[0].first_failure += failure_behind_ ? 0 : sides.failed;
    sketch.rows[0].sound += failure_behind_ ? 1 : sides.working;
    sketch.rows[1].paid.failure += sides.cost;
    return course_.no_action ? LeaveAlone(sketch) : FollowPolicy(random, sketch, taken);
  }

  bool exact() const override { return course_.no_action; }
  double effort() const override { return asset_.effort() + effort_; }

 private:
  struct Sides {
    double failed = 0;
    double working = 0;
    double cost = 0;
  };

  bool IsFailed(const Chance& chance) const {
    return !model_.failed.empty() && model_.failed[chance.index];
  }

  Sides SidesOf(std::span<const Chance> chances) const {
    Sides sides;
    for (const Chance& chance : chances) {
      (IsFailed(chance) ? sides.failed : sides.working) += chance.weight;
      if (IsFailed(chance)) sides.cost += chance.weight * model_.failure_costs[chance.index];
    }
    return sides;
  }

  std::vector<Chance> Working(std::vector<Chance> chances) const {
    std::erase_if(chances, [&](const Chance& chance) { return IsFailed(chance); });
    return chances;
  }

  Sides AddCondition(std::span<const Chance> chances, int row, Sketch& sketch) const {
    const Sides sides = SidesOf(chances);
    sketch.rows[row].failed += sides.failed;
    sketch.rows[row].working += sides.working;
    const std::size_t ratings = setting_.outline.ratings.size();
    if (ratings == 0) return sides;
    for (const auto& [state, chance] : chances) {
      double* sums = &sketch.chances[row * ratings];
      if (model_.variables.empty()) sums[state] += chance;
      for (const DiscreteVariable& variable : model_.variables) {
        sums[variable.ValueIn(state)] += chance;
        sums += variable.values.size();
      }
    }
    return sides;
  }

  // Unlike `Predict`, it keeps the weights' sum, and a state that forbids the action stays.
  std::vector<Chance> Idle(std::span<const Chance> chances) const {
    std::vector<Chance> moved(model_.states);
    for (int state = 0; state < model_.states; ++state) moved[state].index = state;
    for (const auto& [state, chance] : chances) {
      const std::span<const Chance> row = model_.actions[*model_.idle].to[state];
      if (row.empty()) moved[state].weight += chance;
      for (const Chance& next : row) moved[next.index].weight += chance * next.weight;
    }
    std::erase_if(moved, [](const Chance& chance) { return chance.weight == 0; });
    return moved;
  }

  absl::Status LeaveAlone(Sketch& sketch) const {
    const Step idle = setting_.outline.Plain(*model_.idle);
    DiscreteBelief all = setting_.start;
    DiscreteBelief sound = {Working(all.chances)};
    for (int row = 1; row <= course_.search; ++row) {
      if (halted_()) return HaltedError();
      const Costs paid = PriceAt(model_, model_.forced_action ? sound : all, idle);
      sketch.rows[row].paid.Add({.action = paid.action, .running = paid.running});
      std::vector<Chance> moved = Idle(sound.chances);
      const Sides first = SidesOf(moved);
      sound.chances = Working(std::move(moved));
      sketch.rows[row].first_failure += first.failed;
      sketch.rows[row].sound += first.working;
      if (row > course_.steps) continue;
      all.chances = Idle(all.chances);
      const Sides now = AddCondition(all.chances, row, sketch);
      sketch.rows[row + 1].paid.failure += model_.forced_action ? first.cost : now.cost;
    }
    return absl::OkStatus();
  }

  absl::Status FollowPolicy(Random& random, Sketch& sketch, std::vector<Step>& taken) {
    asset_.Start(random);
    bool sound = failure_behind_ || !asset_.failed();
    // Where failure is hidden: the belief, given too that there has been none yet.
    const bool hidden = setting_.outline.can_fail && !model_.forced_action;
    std::vector<Chance> survivor = asset_.belief().chances;
    if (!failure_behind_) survivor = Working(std::move(survivor));
    for (int row = 1; row <= course_.steps; ++row) {
      if (halted_()) return HaltedError();
      const std::optional<Step> step = asset_.Choose();
      if (!step) return NoAnswerError();
      taken.push_back(*step);
      Costs paid = asset_.Attribute(*step, PriceAt(model_, asset_.belief(), *step));
      paid.failure = 0;
      sketch.rows[row].paid.Add(paid);

      const std::vector<Chance> predicted = Predict(model_, asset_.belief().chances, step->action);
      const Sides sides = AddCondition(predicted, row, sketch);
      sketch.rows[row + 1].paid.failure += sides.cost;
      effort_ += (hidden ? 2 : 1) * (kEffortOfStep + kEffortOfState * predicted.size());
      if (sound && hidden) survivor = Predict(model_, survivor, step->action);
      if (sound) sketch.rows[row].first_failure += (hidden ? SidesOf(survivor) : sides).failed;

      asset_.Move(step->action, random);
      asset_.Observe(*step);
      sound &= !asset_.failed();
      sketch.rows[row].sound += sound;
      if (sound && hidden)
        survivor = Conditioned(model_, Working(survivor), asset_.NewsOf(step->inspection));
    }
    return absl::OkStatus();
  }

  const DiscreteSetting& setting_;
  const DiscreteModel& model_;
  const Course course_;
  const Halted& halted_;
  DiscreteAsset asset_;
  bool failure_behind_ = false;
  double effort_ = 0;
};

}  // namespace

std::unique_ptr<Seer> NewSeer(const DiscreteSetting& setting, const Course& course,
                              const Halted& halted) {
  return std::make_unique<DiscreteSeer>(setting, course, halted);
}

}  // namespace fettle::decision
