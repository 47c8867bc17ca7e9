#include "core/discrete/solver/parted_model.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/discrete/solver/listed_transition.h"

namespace fettle {
namespace {

// Dropping so small a chance costs nothing that floats could see. It also keeps their products
// clear of the slow subnormal numbers.
constexpr float kNegligible = 1e-13F;

constexpr std::size_t kTypicalStates = 24;

class PartBuilder {
 public:
  PartBuilder(const PartedModel& parted, int part)
      : parted_(parted), model_(*parted.source), members_(parted.partition.members[part]) {}

  PointPart Run() && {
    part_.states = static_cast<int>(members_.size());
    part_.negligible.assign(WholeBlocks(part_.states), static_cast<float>(parted_.negligible));
    for (const DiscreteAction& action : model_.actions) AddAction(action);
    for (const DiscreteInspection& inspection : model_.inspections) AddSensor(inspection);
    return std::move(part_);
  }

 private:
  std::vector<double> Costs(const std::vector<double>& by_state) const {
    std::vector<double> costs;
    for (const int state : members_) costs.push_back(by_state[state] / parted_.cost_unit);
    return costs;
  }

  void AddAction(const DiscreteAction& action) {
    const Partition& partition = parted_.partition;
    std::vector<double> costs = Costs(action.costs);
    std::map<int, ChanceRows> by_part;
    for (int place = 0; place < part_.states; ++place) {
      if (!action.AllowedIn(members_[place])) costs[place] = kBarred;
      auto rows = by_part.end();
      for (const Chance& to : action.to[members_[place]]) {
        const int part = partition.part_of[to.index];
        if (rows == by_part.end() || rows->first != part) rows = by_part.try_emplace(part).first;
        while (rows->second.rows() < place) rows->second.EndRow();
        rows->second.Add(partition.place_in_part[to.index], to.weight);
      }
    }
    PointAction& added = part_.actions.emplace_back();
    added.costs = StateValues(std::move(costs));
    for (auto& [part, rows] : by_part) {
      while (rows.rows() < part_.states) rows.EndRow();
      PointMove& move = added.moves.emplace_back(PointMove{part});
      if (by_part.size() > 1) {
        std::vector<double> chances(part_.states);
        for (int place = 0; place < part_.states; ++place) {
          for (const Chance& to : rows[place]) chances[place] += to.weight;
        }
        move.chance = StateValues(std::move(chances));
      }
      move.transition =
          std::make_unique<ListedTransition>(std::move(rows), partition.members[part].size());
    }
  }

  void AddSensor(const DiscreteInspection& inspection) {
    // States are alike if they show the same and are observed alike.
    const auto hash = [&](int state) {
      std::size_t sum = model_.ObservedIn(state);
      for (const Chance& result : inspection.shows[state])
        sum = absl::HashOf(sum, result.index, result.weight);
      return sum;
    };
    const auto alike = [&](int one, int other) {
      return model_.ObservedIn(one) == model_.ObservedIn(other) &&
             std::ranges::equal(inspection.shows[one], inspection.shows[other]);
    };
    absl::flat_hash_map<int, int, decltype(hash), decltype(alike)> classes(0, hash, alike);
    View view;
    std::vector<int> examples;  // A state of each class.
    std::vector<std::pair<int, int>> outcomes;
    for (const int state : members_) {
      const auto [found, is_new] = classes.try_emplace(state, view.classes);
      view.class_of.push_back(found->second);
      if (!is_new) continue;
      ++view.classes;
      examples.push_back(state);
      for (const Chance& result : inspection.shows[state])
        outcomes.emplace_back(model_.ObservedIn(state), result.index);
    }
    view.in_order = std::ranges::is_sorted(view.class_of);
    std::ranges::sort(outcomes);
    outcomes.erase(std::ranges::unique(outcomes).begin(), outcomes.end());

    Sensor& sensor = part_.sensors.emplace_back();
    for (const int state : examples) {
      for (const Chance& result : inspection.shows[state]) {
        const std::pair outcome(model_.ObservedIn(state), result.index);
        sensor.by_class.Add(std::ranges::lower_bound(outcomes, outcome) - outcomes.begin(),
                            result.weight);
      }
      sensor.by_class.EndRow();
    }
    sensor.by_outcome = sensor.by_class.Transposed<float>(static_cast<int>(outcomes.size()));
    sensor.typical = TypicalBeliefs(sensor, view);
    if (!inspection.costs.empty()) sensor.costs = StateValues(Costs(inspection.costs));
    const auto same = std::ranges::find(part_.views, view.class_of, &View::class_of);
    sensor.view = static_cast<int>(same - part_.views.begin());
    if (same == part_.views.end()) part_.views.push_back(std::move(view));
  }

  // Some of the states that show each outcome, evenly spread, weighed by how often they do.
  static SparseRows TypicalBeliefs(const Sensor& sensor, const View& view) {
    ChanceRows by_state;
    for (const int of : view.class_of) {
      for (const Chance& outcome : sensor.by_class[of]) by_state.Add(outcome.index, outcome.weight);
      by_state.EndRow();
    }
    const SparseRows all = by_state.Transposed<float>(sensor.outcomes());
    SparseRows typical;
    for (int outcome = 0; outcome < all.rows(); ++outcome) {
      const std::size_t count = std::min(kTypicalStates, all[outcome].size());
      for (std::size_t i = 0; i < count; ++i) {
        const Entry& state = all[outcome][(2 * i + 1) * all[outcome].size() / (2 * count)];
        typical.Add(state.index, std::max(state.weight, kNegligible));
      }
      typical.EndRow();
    }
    return typical;
  }

  const PartedModel& parted_;
  const DiscreteModel& model_;
  const std::vector<int>& members_;
  PointPart part_;
};

void MeasureCosts(const DiscreteModel& model, PartedModel& parted) {
  double least = std::numeric_limits<double>::infinity();
  double greatest = -least;
  std::vector<double> cheapest(model.states, least);
  for (const PointChoice& choice : parted.choices) {
    const DiscreteAction& action = model.actions[choice.action];
    const std::vector<double>& extra = model.inspections[choice.inspection].costs;
    for (int state = 0; state < model.states; ++state) {
      if (!action.AllowedIn(state)) continue;
      const double cost = action.costs[state] + (extra.empty() ? 0 : extra[state]);
      cheapest[state] = std::min(cheapest[state], cost);
      greatest = std::max(greatest, cost);
    }
  }
  least = std::ranges::min(cheapest);
  const double size = std::max(-least, greatest);
  parted.cost_unit = std::isnormal(size) ? std::exp2(std::ilogb(size)) : 1;
  parted.least_cost = least / parted.cost_unit;
  parted.greatest_cost = greatest / parted.cost_unit;
  const double unavoidable = std::max(-least, std::ranges::max(cheapest)) / parted.cost_unit;
  parted.closed_gap = PartedModel::kClosedGap * std::max(unavoidable, PartedModel::kClosedGap);
}

bool HasHiddenBans(const DiscreteModel& model, const Partition& partition) {
  for (const DiscreteAction& action : model.actions) {
    for (int state = 0; state < model.states; ++state) {
      if (action.AllowedIn(state) != action.AllowedIn(partition.atom_of[state])) return true;
    }
  }
  return false;
}

}  // namespace

double PartedModel::StepsLeft(int step) const {
  if (!points.horizon) return 1 / (1 - points.discount);
  const int steps = *points.horizon - step;
  return points.discount == 1 ? steps
                              : (1 - std::pow(points.discount, steps)) / (1 - points.discount);
}

// Each step rounds sums of a few terms for each state of a part, which is an error relative to the
// gross sum of gains and losses. That exceeds the net by twice the smaller of the two.
double PartedModel::RoundingError(double cost) const {
  const double steps = points.effective_horizon();
  const double gross =
      std::abs(cost) + 2 * steps * std::max(0.0, std::min(-least_cost, greatest_cost));
  return points.step_rounding() * steps * gross;
}

std::pair<double, double> PartedModel::BoundsInOwnTerms(double least, double most) const {
  return std::minmax(
      {InOwnTerms(least - RoundingError(least)), InOwnTerms(most + RoundingError(most))});
}

std::vector<PointStart> PartedModel::Split(std::span<const Chance> belief, bool by_observed) const {
  std::vector<PointStart> pieces;
  absl::flat_hash_map<std::pair<int, int>, int> numbers;
  std::pair last_key(-1, -1);
  int number = 0;
  for (const Chance& state : belief) {
    const std::pair key(partition.part_of[state.index],
                        by_observed ? source->ObservedIn(state.index) : 0);
    if (std::exchange(last_key, key) != key)
      number = numbers.try_emplace(key, pieces.size()).first->second;
    if (number == pieces.size()) pieces.push_back({.part = key.first, .chance = 0});
    pieces[number].chance += state.weight;
    pieces[number].belief.push_back({partition.place_in_part[state.index], state.weight});
  }
  for (PointStart& piece : pieces) {
    for (Chance& state : piece.belief) state.weight /= piece.chance;
  }
  return pieces;
}

std::size_t PartedModel::bytes() const { return points.bytes() + 4 * sizeof(int) * states(); }

std::size_t PartedBytes(const DiscreteModel& model) {
  return 2 * model.bytes() + 16 * sizeof(int) * model.states;
}

std::shared_ptr<const PartedModel> MakePartedModel(std::shared_ptr<const DiscreteModel> model,
                                                   Partition partition) {
  auto parted = std::make_shared<PartedModel>(PartedModel{std::move(model), std::move(partition)});
  const DiscreteModel& source = *parted->source;

  PointModel& points = parted->points;
  points.discount = source.discount;
  points.horizon = source.horizon;
  for (int action = 0; action < source.actions.size(); ++action) {
    for (const int inspection : points.inspections.emplace_back(source.actions[action].inspections))
      parted->choices.push_back({action, inspection});
  }
  MeasureCosts(source, *parted);
  parted->negligible = HasHiddenBans(source, parted->partition) ? 0 : kNegligible;
  for (int part = 0, first = 0; part < parted->partition.members.size(); ++part) {
    parted->first_of_part.push_back(first);
    first += points.parts.emplace_back(PartBuilder(*parted, part).Run()).states;
  }
  points.starts = parted->Split(source.start, /*by_observed=*/true);
  return parted;
}

}  // namespace fettle
