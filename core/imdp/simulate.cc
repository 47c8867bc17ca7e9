#include "core/imdp/simulate.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/base/episode_batch.h"
#include "core/base/errors.h"
#include "core/base/random.h"
#include "core/base/tally.h"
#include "core/imdp/certify/attractor.h"
#include "core/imdp/model_backup.h"

namespace fettle {
namespace {

constexpr int kEpisodesPerReport = 1024;
constexpr int kEpisodesPerTask = 32;
constexpr int kStepsBetweenPolls = 32;

// Below this weight, the discount becomes a chance of going on. That ends an episode with no bias.
constexpr double kLeastWeight = 1e-3;

class Simulator {
 public:
  Simulator(const IntervalPolicy& policy, Nature nature, Budget& budget)
      : policy_(policy),
        model_(policy.model()),
        objective_(policy.objective()),
        nature_(nature),
        budget_(budget),
        over_(objective_.ends) {}

  // With neither horizon nor discount, an episode is over once nothing more can happen in it.
  absl::Status FindWhereEpisodesEnd() {
    if (objective_.horizon || objective_.discount < 1) return absl::OkStatus();
    std::vector<char> costly(over_.size());
    const RowTable graph = PolicyGraph(costly);
    if (objective_.kind != Objective::Kind::kToGoal) {
      const bool chance = objective_.kind == Objective::Kind::kChance;
      for (const StateIndex state : CutOffFrom(graph, chance ? objective_.ends : costly)) {
        over_[state] = true;
      }
    }
    std::vector<char> endless(over_.size());
    for (const StateIndex state : CutOffFrom(graph, over_)) endless[state] = true;
    const std::vector<StateIndex> finite = CutOffFrom(graph, endless);
    if (budget_.Spent() || std::ranges::count(finite, model_.start) > 0) return absl::OkStatus();
    return absl::OutOfRangeError("the total is infinite: an episode has a chance of never ending");
  }

  // Nothing, if the budget ran out.
  std::optional<double> RunEpisode(Random random) const {
    StateIndex state = model_.start;
    double total = 0;
    double weight = 1;
    for (std::int64_t done = 0; !over_[state] && done != objective_.horizon; ++done) {
      if (done % kStepsBetweenPolls == 0 && budget_.Spent()) return std::nullopt;
      const int step = objective_.horizon ? static_cast<int>(done) : 0;
      const Advice advice = policy_.Advise(state, step);
      const std::vector<Hop> moves = nature_ == Nature::kRandom ? RandomReply(advice, random)
                                                                : policy_.NaturesReply(state, step);
      const int position = DrawPosition(moves, random.Uniform(), &Hop::chance);
      total += weight * StepCost(advice, position);
      state = moves[position].to;
      if (weight > kLeastWeight) {
        weight *= objective_.discount;
      } else if (random.Uniform() > objective_.discount) {
        return total;
      }
    }
    return total + weight * objective_.final_costs[state];
  }

 private:
  std::vector<Hop> RandomReply(const Advice& advice, Random& random) const {
    const RowAtControl row(model_, advice.row, advice.control);
    std::vector<double> whims(row.bounds().size);
    for (double& whim : whims) whim = random.Uniform();
    return BestReply(row.bounds(), {objective_.final_costs.data(), whims.data(), 0}, {});
  }

  double StepCost(const Advice& advice, int position) const {
    const double* entry_costs = objective_.EntryCosts(model_.rows, advice.row);
    return CostOfRow(model_, objective_, advice.row, advice.control) +
           (entry_costs != nullptr ? entry_costs[position] : 0);
  }

  // The steps that can be taken, as one row a state. Marks the states where one costs something.
  RowTable PolicyGraph(std::vector<char>& costly) const {
    RowTable graph;
    for (StateIndex state = 0; state < over_.size(); ++state) {
      if (!over_[state] && !budget_.Spent()) {
        const Advice advice = policy_.Advise(state, 0);
        const RowAtControl row(model_, advice.row, advice.control);
        const std::vector<Hop> moves = policy_.NaturesReply(state, 0);
        for (int i = 0; i < moves.size(); ++i) {
          if ((nature_ == Nature::kRandom ? row.bounds().upper[i] : moves[i].chance) == 0) continue;
          graph.successors.push_back(moves[i].to);
          costly[state] |= std::abs(StepCost(advice, i)) > objective_.AllowedWidth(0, 0);
        }
      }
      graph.first_row.push_back(state + 1);
      graph.first_entry.push_back(graph.entry_count());
    }
    return graph;
  }

  // The states from which no path leads into the set.
  std::vector<StateIndex> CutOffFrom(const RowTable& graph, std::vector<char> set) const {
    std::vector<StateIndex> others;
    for (StateIndex state = 0; state < set.size(); ++state) {
      if (!set[state]) others.push_back(state);
    }
    Attractor(graph, budget_).Grow(others, [&](StateIndex state) {
      set[state] =
          std::ranges::any_of(graph.SuccessorsOf(state), [&](StateIndex to) { return set[to]; });
      return set[state];
    });
    return others;
  }

  const IntervalPolicy& policy_;
  const IntervalModel& model_;
  const Objective& objective_;
  const Nature nature_;
  Budget& budget_;
  std::vector<char> over_;
};

}  // namespace

absl::StatusOr<Simulation> Simulate(const IntervalPolicy& policy, Nature nature,
                                    const SimulateOptions& options, std::stop_token stop,
                                    const std::function<void(const Simulation&)>& on_progress) {
  FETTLE_RETURN_IF_ERROR(options.Validate());
  Budget budget(options.limits, std::move(stop));
  Simulator simulator(policy, nature, budget);
  FETTLE_RETURN_IF_ERROR(simulator.FindWhereEpisodesEnd());
  const auto new_runner = [&] {
    return
        [&](std::int64_t episode) { return simulator.RunEpisode(Random(options.seed, episode)); };
  };
  Tally cost;
  Simulation simulation;
  while (cost.count() < options.episodes && !budget.Spent()) {
    const auto count = static_cast<int>(
        std::min<std::int64_t>(kEpisodesPerReport, options.episodes - cost.count()));
    for (const double total :
         RunEpisodes<double>(cost.count(), count, kEpisodesPerTask, budget, new_runner)) {
      cost.Add(total);
    }
    simulation = {policy.objective().InOwnTerms(cost.mean()), cost.standard_error(), cost.count()};
    if (on_progress) on_progress(simulation);
  }
  return Conclude(simulation, options, budget);
}

}  // namespace fettle
