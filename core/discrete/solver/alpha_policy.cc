#include "core/discrete/solver/alpha_policy.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/base/errors.h"
#include "core/pomdp/lookahead.h"

namespace fettle {
namespace {

class AlphaPolicy final : public DiscretePolicy {
 public:
  AlphaPolicy(std::shared_ptr<const PartedModel> model, std::shared_ptr<const Stages> stages,
              CertainCosts corners, double at_start)
      : parted_(std::move(model)),
        stages_(std::move(stages)),
        corners_(std::move(corners)),
        at_start_(at_start) {}

  const DiscreteModel& model() const override { return *parted_->source; }

  absl::StatusOr<DiscreteAdvice> Query(const DiscreteBelief& belief) const override {
    if (model().horizon && belief.step >= *model().horizon) {
      return FieldError("step", fmt::format("the horizon is {}, so the last decision is at step {}",
                                            *model().horizon, *model().horizon - 1));
    }
    const std::vector<PointStart> pieces = parted_->Split(belief.chances, /*by_observed=*/false);
    DiscreteAdvice advice = {.options = Rate(pieces, belief.step)};
    if (advice.options.empty())
      return absl::InvalidArgumentError("no action is allowed in every rating that is possible");
    std::ranges::stable_sort(advice.options, {}, &DiscreteAdvice::Option::value);
    DiscreteAdvice::Option& best = advice.options.front();
    best.value = ExactCost(pieces, belief.step, best);
    // Floats can miss a tiny chance of a state that bars the plan which they chose.
    if (best.value > WorstCost(belief.step) + 1) FallBack(pieces, belief.step, advice.options);
    advice.guaranteed = best.value <= WorstCost(belief.step) + 1 && IsGuaranteed(belief, best);
    best.value = std::min(best.value, WorstCost(belief.step) + 1);

    std::vector<double> floors(parted_->choices.size());
    for (const PointStart& piece : pieces)
      corners_.AddTo({belief.step, piece.part}, piece.belief, piece.chance, floors);
    double least = std::ranges::min(floors);
    if (belief.chances == model().start && (belief.step == 0 || !model().horizon))
      least = std::max(least, at_start_);
    const double most = advice.guaranteed ? best.value : WorstCost(belief.step);
    std::tie(advice.lower, advice.upper) = parted_->BoundsInOwnTerms(least, most);
    if (advice.guaranteed) best.value += parted_->RoundingError(best.value);
    const double first = best.value;
    for (DiscreteAdvice::Option& option : advice.options)
      option.value = parted_->InOwnTerms(
          std::clamp(option.value, first, std::max(first, WorstCost(belief.step))));
    return advice;
  }

  Step Choose(const DiscreteBelief& belief) const override {
    const auto best = std::ranges::min(Rate(parted_->Split(belief.chances, false), belief.step), {},
                                       &DiscreteAdvice::Option::value);
    return {best.action, best.inspection};
  }

  std::size_t PlanAt(const DiscreteBelief& belief) const override {
    const PointStart piece = parted_->Split(belief.chances, false).front();
    SparseBelief rounded;
    ToBelief(piece.belief, rounded);
    const std::size_t alpha = stages_->At(belief.step, piece.part).alphas.Best(rounded).column;
    return alpha * stages_->size() + stages_->index(belief.step, piece.part);
  }

  void ForEachPlan(int step, const std::function<void(const DiscretePlan&)>& take) const override {
    // A barred cost counts as far worse than any other, but stays a number that other tools read.
    constexpr double kBarredExcess = 1e9;
    const double worst = WorstCost(step);
    std::vector<double> values(model().states);
    for (int part = 0; part < parted_->points.parts.size(); ++part) {
      std::ranges::fill(values, parted_->InOwnTerms(worst));
      const std::vector<int>& members = parted_->partition.members[part];
      std::set<int> observed;
      for (const int state : members) observed.insert(model().ObservedIn(state));
      const AlphaSet& alphas = stages_->At(step, part).alphas;
      for (int a = 0; a < alphas.size(); ++a) {
        for (std::size_t place = 0; place < members.size(); ++place)
          values[members[place]] =
              parted_->InOwnTerms(std::min(alphas[a].values[place], worst + kBarredExcess));
        for (const int seen : observed)
          take({alphas[a].choice.action, alphas[a].choice.inspection, seen, values});
      }
    }
  }

  std::size_t bytes() const override {
    return parted_->bytes() + stages_->bytes() + corners_.bytes();
  }

  AlphaPolicyParts parts() const { return {*parted_, *stages_, corners_, at_start_}; }

 private:
  double WorstCost(int step) const { return parted_->greatest_cost * parted_->StepsLeft(step); }

  // The allowed choices, with their costs as floats find them.
  std::vector<DiscreteAdvice::Option> Rate(const std::vector<PointStart>& pieces, int step) const {
    std::vector<DiscreteAdvice::Option> options;
    for (const PointChoice& choice : parted_->choices)
      options.push_back({choice.action, choice.inspection});
    for (const PointStart& piece : pieces) {
      ToBelief(piece.belief, rounded_);
      const std::vector<Rating>& ratings =
          lookahead_.Rate(parted_->points, *stages_, {step, piece.part}, rounded_);
      auto rating = ratings.begin();
      for (DiscreteAdvice::Option& option : options) {
        const bool rated = rating != ratings.end() && rating->action == option.action;
        const PointAction& action = parted_->points.parts[piece.part].actions[option.action];
        const double cost = rated ? (rating++)->cost : kBarred;
        option.value +=
            action.costs.Expect(piece.belief) < kLargestCost ? piece.chance * cost : kBarred;
      }
    }
    std::erase_if(options, [](const auto& option) { return option.value >= kBarred; });
    return options;
  }

  double ExactCost(const std::vector<PointStart>& pieces, int step,
                   const DiscreteAdvice::Option& option) const {
    double cost = 0;
    for (const PointStart& piece : pieces) {
      ToBelief(piece.belief, rounded_);
      const std::vector<Rating>& ratings = lookahead_.Rate(
          parted_->points, *stages_, {step, piece.part}, rounded_, {&option.action, 1});
      const Alpha alpha = lookahead_.BuildAlpha(
          *std::ranges::find(ratings, option.inspection, &Rating::inspection));
      cost += piece.chance * Expect(piece.belief, alpha.values.get());
    }
    return cost;
  }

  // Puts first the choice of the best alpha by doubles, with that alpha's cost.
  void FallBack(const std::vector<PointStart>& pieces, int step,
                std::vector<DiscreteAdvice::Option>& options) const {
    if (pieces.size() > 1) return;
    const AlphaSet& alphas = stages_->At(step, pieces[0].part).alphas;
    for (int a = 0; a < alphas.size(); ++a) {
      const double cost = Expect(pieces[0].belief, alphas[a].values.get());
      const auto own = std::ranges::find_if(options, [&](const DiscreteAdvice::Option& option) {
        return PointChoice{option.action, option.inspection} == alphas[a].choice;
      });
      if (cost >= options[0].value || own == options.end()) continue;
      own->value = cost;
      std::rotate(options.begin(), own, own + 1);
    }
  }

  // Whether knowing the part tells nothing, at least from the next step on.
  bool IsGuaranteed(const DiscreteBelief& belief, const DiscreteAdvice::Option& option) const {
    const std::vector<int>& atom_of = parted_->partition.atom_of;
    const auto in_first_atom = [&](const Chance& state) {
      return atom_of[state.index] == atom_of[belief.chances[0].index];
    };
    if (parted_->points.parts.size() == 1 || std::ranges::all_of(belief.chances, in_first_atom) ||
        model().horizon == belief.step + 1)
      return true;
    const ChanceRows& rows = model().actions[option.action].to;
    const std::vector<int>& part_of = parted_->partition.part_of;
    const bool forgets = std::ranges::all_of(belief.chances, [&](const Chance& from) {
      return std::ranges::equal(rows[from.index], rows[belief.chances[0].index]);
    });
    // Each part follows plans of its own, so what is seen must tell which part it was, or else
    // leave no doubt of the state.
    struct Way {
      int from_part;
      int to;
      bool many_parts = false;
      bool many_states = false;
    };
    std::map<std::pair<int, int>, Way> ways;  // By what is seen.
    for (const Chance& from : belief.chances) {
      for (const Chance& to : rows[from.index]) {
        const int observed = model().ObservedIn(to.index);
        for (const Chance& result : model().inspections[option.inspection].shows[to.index]) {
          Way& way = ways.try_emplace({observed, result.index}, Way{part_of[from.index], to.index})
                         .first->second;
          way.many_parts |= way.from_part != part_of[from.index];
          way.many_states |= way.to != to.index;
          if (atom_of[way.to] != atom_of[to.index] ||
              (way.many_parts && way.many_states && !forgets))
            return false;
        }
      }
    }
    return true;
  }

  static inline thread_local Lookahead lookahead_;
  static inline thread_local SparseBelief rounded_;

  std::shared_ptr<const PartedModel> parted_;
  std::shared_ptr<const Stages> stages_;
  CertainCosts corners_;
  double at_start_;
};

}  // namespace

std::shared_ptr<const DiscretePolicy> NewAlphaPolicy(std::shared_ptr<const PartedModel> model,
                                                     std::shared_ptr<const Stages> stages,
                                                     CertainCosts corners, double at_start) {
  return std::make_shared<AlphaPolicy>(std::move(model), std::move(stages), std::move(corners),
                                       at_start);
}

AlphaPolicyParts AlphaPartsOf(const DiscretePolicy& policy) {
  return dynamic_cast<const AlphaPolicy&>(policy).parts();
}

}  // namespace fettle
