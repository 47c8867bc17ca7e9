#include "core/pomdp/engine.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <utility>

namespace fettle {
namespace {

// A walk spans this many effective horizons, so that most of a gain reaches the start at once.
constexpr double kWalkHorizons = 2;
constexpr int kMaxWalkLength = 4000;

// Of each cycle of walks, one makes a detour and one starts from a drawn belief. The latter wait
// until the value at the start has had its turn, and may be served less exactly.
constexpr int kWalkCycle = 4;
constexpr int kFocusedWalks = 48;
constexpr float kDrawnLeeway = 25;

constexpr double kGrowthBetweenPrunings = 1.25;

std::size_t BytesOf(const std::vector<Visit>& visits) {
  std::size_t bytes = 0;
  for (const Visit& visit : visits) bytes += sizeof(visit) + visit.belief.size() * sizeof(Entry);
  return bytes;
}

}  // namespace

PointEngine::PointEngine(const PointModel& model, Options options)
    : model_(model), options_(std::move(options)), stages_(std::make_shared<Stages>()) {
  stages_->resize(model.horizon.value_or(0) + 1, Stage(model.states));
  ledgers_.resize(stages_->size());
  StartPessimistic();
  UpdateValue();
}

std::size_t PointEngine::InitialBytes(int states, std::optional<int> horizon) {
  return sizeof(float) * kBlock * states * (horizon.value_or(0) + 1);
}

// Repeating one action costs at most its worst step each time, or the forced action's.
void PointEngine::StartPessimistic() {
  std::vector<Floats> step_costs;
  std::vector<float> worst_steps;
  for (const PointAction& action : model_.actions) {
    Floats& costs = step_costs.emplace_back(model_.states);
    for (int s = 0; s < model_.states; ++s) {
      costs[s] =
          action.costs[s] + model_.sensors[0].costs[s] + std::max(0.0F, action.arrival_costs[s]);
    }
    worst_steps.push_back(std::ranges::max(costs));
  }
  const int safest = static_cast<int>(std::ranges::min_element(worst_steps) - worst_steps.begin());
  const int forced = model_.forced_action.value_or(safest);
  const double worst = worst_steps[forced];

  double beyond = model_.horizon ? 0 : worst / (1 - model_.discount);
  if (model_.horizon) {
    Add(Floats(model_.states), {forced, 0}, {model_.start, *model_.horizon});
    Renew(*model_.horizon);
  }
  for (int step = model_.horizon.value_or(1) - 1; step >= 0; --step) {
    for (const int action : {safest, forced}) {
      Floats alpha = step_costs[action];
      for (float& cost : alpha) cost += static_cast<float>(model_.discount * beyond);
      Add(alpha, {action, 0}, {model_.start, step, action == model_.forced_action});
    }
    Renew(step);
    beyond = worst + model_.discount * beyond;
  }
}

double PointEngine::effective_horizon() const {
  const double endless = 1 / std::max(1 - model_.discount, 1e-9);
  return model_.horizon ? std::min<double>(endless, *model_.horizon) : endless;
}

// A gain passed over at each step adds up along the horizon. Below a few roundings it is noise.
float PointEngine::tolerance() const {
  constexpr double kRounding = 1e-6;
  return static_cast<float>(scale_ * std::max(2 * options_.gap / effective_horizon(), kRounding));
}

void PointEngine::Improve(int walks, Budget& budget) {
  if (stages_.use_count() > 1) {
    if (!budget.Hold(held_bytes_ + stages_->bytes())) return;
    stages_ = std::make_shared<Stages>(*stages_);
  }
  for (int walk = 1; walk <= walks && !budget.Spent(); ++walk) {
    const std::vector<Visit> visits = SampleWalk(budget);
    held_bytes_ = options_.other_bytes + stages_->bytes() + BytesOf(visits);
    for (const Ledger& ledger : ledgers_) held_bytes_ += BytesOf(ledger.witnesses);
    budget.Hold(held_bytes_);
    for (auto visit = visits.rbegin(); visit != visits.rend() && !budget.Spent(); ++visit) {
      BackUp(*visit, budget);
    }
    for (int stage = 0; stage < ledgers_.size(); ++stage) {
      const int pruned = ledgers_[stage].size_when_pruned;
      const double limit = walk == walks ? pruned : kGrowthBetweenPrunings * pruned;
      if ((*stages_)[stage].alphas.size() > limit + kBlock / 2.0) Prune(stage, visits, budget);
    }
    ++walks_;
    UpdateValue();
  }
}

std::vector<Visit> PointEngine::SampleWalk(Budget& budget) {
  Random random(options_.seed, walks_);
  const int length = model_.horizon.value_or(
      static_cast<int>(std::clamp<double>(kWalkHorizons * effective_horizon(), 8, kMaxWalkLength)));
  if (walks_ >= kFocusedWalks && walks_ % kWalkCycle == 0 && options_.draw_belief) {
    Visit drawn = {.belief = options_.draw_belief(random),
                   .step = random.Below(model_.horizon.value_or(1)),
                   .leeway = kDrawnLeeway};
    return Walk(model_, *stages_, std::move(drawn), length / 4 + 2, /*detour=*/false, random,
                budget);
  }
  return Walk(model_, *stages_, {model_.start}, length, /*detour=*/walks_ % kWalkCycle == 1, random,
              budget);
}

void PointEngine::BackUp(const Visit& visit, Budget& budget) {
  const int next = stages_->IndexAt(visit.step + 1);
  const int stale = ledgers_[next].added_since_renewal;
  if (stale >= (visit.leads_to_fresh_start || model_.horizon ? 1 : kBlock / 2)) Renew(next);

  ++backups_;
  const int stage = stages_->IndexAt(visit.step);
  const AlphaSet& alphas = (*stages_)[stage].alphas;
  const float before = alphas.Best(visit.belief, visit.alarmed).value;
  lookahead_.Rate(model_, *stages_, visit.step, visit.belief, visit.alarmed);
  const Rating best = lookahead_.best();
  // Admission stays finer than pruning, so that small gains still travel back to the start.
  if (!(best.cost < before - visit.leeway * tolerance() * std::sqrt(ledgers_[stage].coarseness)))
    return;
  if (const std::size_t growth = alphas.growth_bytes(); growth > 0) {
    if (!budget.Hold(held_bytes_ + growth)) return;
    held_bytes_ += growth - alphas.bytes();
  }
  Add(lookahead_.BuildAlpha(best), best, visit);
}

void PointEngine::Add(std::span<const float> alpha, const Rating& rating, const Visit& witness) {
  const int stage = stages_->IndexAt(witness.step);
  (*stages_)[stage].alphas.Add(
      alpha, {rating.action, rating.inspection, rating.action == model_.forced_action});
  ledgers_[stage].witnesses.push_back(witness);
  ++ledgers_[stage].added_since_renewal;
}

void PointEngine::Renew(int stage) {
  lookahead_.RenewFreshStarts(model_, (*stages_)[stage]);
  ledgers_[stage].added_since_renewal = 0;
}

// Keeps a set that is within the tolerance of the whole at every witness. Newer witnesses go first,
// since their alphas tend to cover the older ones.
void PointEngine::Prune(int stage, const std::vector<Visit>& recent, Budget& budget) {
  AlphaSet& alphas = (*stages_)[stage].alphas;
  Ledger& ledger = ledgers_[stage];
  std::vector<const Visit*> chosen(alphas.size());
  Floats scores(WholeBlocks(alphas.size()));
  Floats only_chosen(scores.size(), std::numeric_limits<float>::infinity());
  const Entry whole_row = {0, 1};
  const Rows score_row = {scores.data(), 0, alphas.size()};
  const auto cover = [&](const Visit& visit, float slack) {
    SumRows(alphas.rows(), visit.belief, false, scores.data());
    const Least best = LeastOfSum(score_row, {&whole_row, 1}, alphas.penalty(visit.alarmed));
    const Least kept = LeastOfSum(score_row, {&whole_row, 1}, only_chosen.data());
    if (!visit.alarmed && kept.value <= best.value + slack * visit.leeway) return;
    if (chosen[best.column] == nullptr || visit.alarmed) chosen[best.column] = &visit;
    only_chosen[best.column] = 0;
  };
  const float slack = tolerance() * (3 + ledger.coarseness) / 2;
  const Visit start = {model_.start};
  if (stage == 0) cover(start, 0);
  for (const Visit& visit : recent) {
    if (stages_->IndexAt(visit.step) == stage) cover(visit, slack);
  }
  for (const Visit& witness : std::views::reverse(ledger.witnesses)) {
    if (budget.Spent()) return;
    cover(witness, slack);
  }

  std::vector<bool> kept(chosen.size());
  for (std::size_t alpha = 0; alpha < kept.size(); ++alpha) kept[alpha] = chosen[alpha] != nullptr;
  std::vector<Visit> witnesses;
  for (const int origin : alphas.KeepOnly(kept)) witnesses.push_back(*chosen[origin]);
  ledger.witnesses = std::move(witnesses);
  ledger.size_when_pruned = alphas.size();
  // This settles where the size is `usual_alphas` times the root of the coarseness.
  const float excess =
      static_cast<float>(alphas.size()) / static_cast<float>(options_.usual_alphas);
  ledger.coarseness = std::max(1.0F, std::sqrt(ledger.coarseness) * excess);
  Renew(stage);
}

void PointEngine::UpdateValue() {
  // Gains and losses can cancel at the start, but not in every state that the start might be.
  constexpr double kShareOfGross = 0.1;
  const AlphaSet& alphas = stages_->front().alphas;
  const Least best = alphas.Best(model_.start, false);
  double gross = 0;
  for (const Entry& entry : model_.start)
    gross += entry.weight * std::abs(alphas.row(entry.index)[best.column]);
  value_ = best.value;
  scale_ = std::max({std::abs(value_), kShareOfGross * gross, options_.least_scale});
}

std::shared_ptr<const Stages> PointEngine::Snapshot() {
  for (int stage = 0; stage < ledgers_.size(); ++stage) {
    if (ledgers_[stage].added_since_renewal > 0) Renew(stage);
  }
  return stages_;
}

}  // namespace fettle
