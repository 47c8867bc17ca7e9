#include "core/discrete/filter.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/discrete/name_index.h"

namespace fettle {
namespace {

// News less likely than this, counting all that is less likely still, is a surprise.
constexpr double kRareNews = 1e-5;

// A move with fewer entries than the states over this sorts them, and never touches every state.
constexpr std::size_t kSparseMove = 16;

std::vector<Chance> Normalised(std::vector<Chance> chances) {
  std::erase_if(chances, [](const Chance& chance) { return chance.weight == 0; });
  double sum = 0;
  for (const Chance& chance : chances) sum += chance.weight;
  for (Chance& chance : chances) chance.weight /= sum;
  return chances;
}

// In order of index, with one entry for each.
std::vector<Chance> Merged(std::vector<Chance> chances) {
  std::ranges::stable_sort(chances, {}, &Chance::index);
  std::vector<Chance> merged;
  for (const Chance& chance : chances) {
    if (merged.empty() || merged.back().index != chance.index) merged.push_back({chance.index, 0});
    merged.back().weight += chance.weight;
  }
  return merged;
}

double Likelihood(const DiscreteModel& model, int state, const DiscreteNews& news) {
  if (news.observed && model.ObservedIn(state) != *news.observed) return 0;
  if (!news.inspection) return 1;
  const std::span<const Chance> shows = model.inspections[*news.inspection].shows[state];
  const auto found = std::ranges::lower_bound(shows, news.result, {}, &Chance::index);
  return found != shows.end() && found->index == news.result ? found->weight : 0;
}

// The same chances of the hidden variables, beside other values of the observed ones.
std::vector<Chance> WithObserved(const DiscreteModel& model, std::span<const Chance> chances,
                                 int observed) {
  const int hidden = model.states / (model.ObservedIn(model.states - 1) + 1);
  std::vector<Chance> moved(chances.begin(), chances.end());
  for (Chance& chance : moved) chance.index = observed * hidden + chance.index % hidden;
  return Merged(std::move(moved));
}

bool IsSurprise(const DiscreteModel& model, std::span<const Chance> predicted,
                const DiscreteNews& news) {
  double own = 0;
  for (const Chance& chance : predicted)
    own += chance.weight * Likelihood(model, chance.index, news);
  if (own >= kRareNews) return false;
  double as_rare = 0;
  for (const DiscreteOutcome& outcome : OutcomesOf(model, predicted, news.inspection)) {
    if (outcome.chance <= own * (1 + 1e-9)) as_rare += outcome.chance;
  }
  return as_rare < kRareNews;
}

}  // namespace

std::vector<Chance> Predict(const DiscreteModel& model, std::span<const Chance> belief,
                            int action) {
  const ChanceRows& to = model.actions[action].to;
  std::size_t entries = 0;
  for (const Chance& from : belief) entries += to[from.index].size();
  std::vector<Chance> moved;
  if (entries * kSparseMove < model.states) {
    for (const Chance& from : belief) {
      for (const Chance& next : to[from.index])
        moved.push_back({next.index, from.weight * next.weight});
    }
    return Normalised(Merged(std::move(moved)));
  }
  moved.resize(model.states);
  for (const Chance& from : belief) {
    for (const Chance& next : to[from.index]) moved[next.index].weight += from.weight * next.weight;
  }
  for (int state = 0; state < model.states; ++state) moved[state].index = state;
  return Normalised(std::move(moved));
}

std::vector<Chance> Conditioned(const DiscreteModel& model, std::span<const Chance> predicted,
                                const DiscreteNews& news) {
  std::vector<Chance> posterior(predicted.begin(), predicted.end());
  for (Chance& chance : posterior) chance.weight *= Likelihood(model, chance.index, news);
  return Normalised(std::move(posterior));
}

std::vector<DiscreteOutcome> OutcomesOf(const DiscreteModel& model,
                                        std::span<const Chance> predicted,
                                        std::optional<int> inspection) {
  static constexpr Chance kNothing = {0, 1};
  std::map<std::pair<int, int>, double> chances;
  for (const Chance& state : predicted) {
    for (const Chance& result :
         inspection ? model.inspections[*inspection].shows[state.index] : std::span(&kNothing, 1)) {
      chances[{model.ObservedIn(state.index), result.index}] += state.weight * result.weight;
    }
  }
  std::vector<DiscreteOutcome> outcomes;
  for (const auto& [seen, chance] : chances) {
    if (chance > 0) outcomes.push_back({seen.first, seen.second, chance});
  }
  return outcomes;
}

std::vector<Chance> Believe(const DiscreteModel& model, std::span<const Chance> predicted,
                            std::optional<int> action, const DiscreteNews& news) {
  std::vector<Chance> posterior = Conditioned(model, predicted, news);
  if (posterior.empty() && news.observed && !model.variables.empty()) {
    posterior = Conditioned(model, WithObserved(model, predicted, *news.observed), news);
  }
  if (!posterior.empty()) return posterior;

  // The old belief was wrong; failing that the move was; failing that the result is.
  const std::vector<Chance> anywhere = Anywhere(model);
  if (action) posterior = Conditioned(model, Predict(model, anywhere, *action), news);
  if (posterior.empty()) posterior = Conditioned(model, anywhere, news);
  if (!posterior.empty() || !news.inspection) return posterior;
  return Believe(model, predicted, action, {.observed = news.observed});
}

DiscreteUpdate TakeIn(const DiscreteModel& model, const DiscreteBelief& predicted,
                      std::optional<int> action, DiscreteNews news) {
  if (!news.observed) news.observed = SureObserved(model, predicted.chances);
  const Counters counters = news.inspection
                                ? model.rules.AfterInspection(predicted.counters, *news.inspection)
                                : predicted.counters;
  return {{Believe(model, predicted.chances, action, news), predicted.step, counters},
          IsSurprise(model, predicted.chances, news)};
}

double FailedChance(const DiscreteModel& model, std::span<const Chance> belief) {
  double chance = 0;
  for (const Chance& state : belief) chance += model.failed[state.index] ? state.weight : 0;
  return chance;
}

double FailureChance(const DiscreteModel& model, std::span<const Chance> belief, int action) {
  return FailedChance(model, Predict(model, belief, action));
}

std::vector<Chance> Anywhere(const DiscreteModel& model) {
  std::vector<Chance> anywhere(model.states);
  for (int state = 0; state < model.states; ++state) anywhere[state] = {state, 1};
  return anywhere;
}

absl::StatusOr<DiscreteUpdate> UpdateBelief(const DiscreteModel& model,
                                            const DiscreteBelief& belief, int action,
                                            const DiscreteNews& news) {
  const DiscreteBelief predicted = {Predict(model, belief.chances, action), belief.step + 1,
                                    model.rules.AfterMove(belief.counters, action)};
  if (!predicted.chances.empty()) return TakeIn(model, predicted, action, news);
  const int state = belief.chances.front().index;
  if (model.forced_action && model.FailedIn(state)) {
    return absl::InvalidArgumentError(fmt::format("the asset has failed, which forces '{}'",
                                                  model.actions[*model.forced_action].name));
  }
  return absl::InvalidArgumentError(
      fmt::format("'{}' is not allowed in '{}'{}", model.actions[action].name,
                  NameOrNumber(model.state_names, state),
                  belief.chances.size() > 1 ? ", nor wherever else the asset may be" : ""));
}

std::optional<int> SureObserved(const DiscreteModel& model, std::span<const Chance> chances) {
  const int first = model.ObservedIn(chances.front().index);
  const auto agrees = [&](const Chance& chance) { return model.ObservedIn(chance.index) == first; };
  return std::ranges::all_of(chances, agrees) ? std::optional(first) : std::nullopt;
}

}  // namespace fettle
