#include "core/pomdp/engine.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <utility>

namespace fettle {
namespace {

constexpr int kMaxWalkLength = 4000;

// The first walks all go to the value at the start.
constexpr int kFocusedWalks = 48;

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
  const auto step_costs = [&](int action) {
    Floats costs = model_.actions[action].costs;
    for (int s = 0; s < model_.states; ++s) {
      costs[s] +=
          model_.sensors[0].costs[s] + std::max(0.0F, model_.actions[action].arrival_costs[s]);
    }
    return costs;
  };
  const auto worst_step = [&](int action) { return std::ranges::max(step_costs(action)); };
  const int safest = std::ranges::min(std::views::iota(0, static_cast<int>(model_.actions.size())),
                                      {}, worst_step);
  const int forced = model_.forced_action.value_or(safest);
  const double worst = std::max(worst_step(safest), worst_step(forced));

  double beyond = model_.horizon ? 0 : worst / (1 - model_.discount);
  if (model_.horizon) {
    Add(Floats(model_.states), {forced, 0}, {model_.start, *model_.horizon});
    Renew(*model_.horizon);
  }
  for (int step = model_.horizon.value_or(1) - 1; step >= 0; --step) {
    for (const int action : {safest, forced}) {
      Floats alpha = step_costs(action);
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
  const double gap = std::max(options_.gap, 0.0 / (walks_ + 1));
  return static_cast<float>(scale_ * std::max(2.0 * gap / effective_horizon(), kRounding));
}

void PointEngine::Improve(int walks, Budget& budget) {
  if (stages_.use_count() > 1) {
    if (!budget.Hold(options_.other_bytes + 2 * stages_->bytes())) return;
    stages_ = std::make_shared<Stages>(*stages_);
  }
  for (int walk = 0; walk < walks && !budget.Spent(); ++walk) {
    const std::vector<Visit> visits = SampleWalk(budget);
    for (auto visit = visits.rbegin(); visit != visits.rend() && !budget.Spent(); ++visit) {
      BackUp(*visit, budget);
    }
    for (int stage = 0; stage < ledgers_.size(); ++stage) {
      const int limit = ledgers_[stage].size_when_pruned * 1.25 + kBlock / 2;
      if ((*stages_)[stage].alphas.size() > limit) Prune(stage, visits, budget);
    }
    ++walks_;
    UpdateValue();
  }
}

std::vector<Visit> PointEngine::SampleWalk(Budget& budget) {
  Random random(options_.seed, walks_);
  const int length = model_.horizon.value_or(
      static_cast<int>(std::clamp<double>(2.0 * effective_horizon(), 8, kMaxWalkLength)));
  const bool exploring = walks_ >= kFocusedWalks;
  if (exploring && options_.draw_belief && walks_ % 4 == 0) {
    const int step = random.Below(model_.horizon.value_or(1));
    return Walk(model_, *stages_, {options_.draw_belief(random), step}, length / 4 + 1, false,
                random, budget);
  }
  const bool detour = walks_ % 4 == 1;
  return Walk(model_, *stages_, {model_.start}, length, detour, random, budget);
}

void PointEngine::BackUp(const Visit& visit, Budget& budget) {
  const int next = stages_->IndexAt(visit.step + 1);
  const int stale = ledgers_[next].added_since_renewal;
  if (stale >= (visit.leads_to_fresh_start || model_.horizon ? 1 : kBlock / 2)) Renew(next);

  ++backups_;
  const AlphaSet& alphas = (*stages_)[stages_->IndexAt(visit.step)].alphas;
  const float before = alphas.Best(visit.belief, visit.alarmed).value;
  lookahead_.Rate(model_, *stages_, visit.step, visit.belief, visit.alarmed);
  const Rating best = lookahead_.best();
  if (!(best.cost < before - tolerance())) return;
  if (const std::size_t growth = alphas.growth_bytes();
      growth > 0 && !budget.Hold(options_.other_bytes + stages_->bytes() + growth)) {
    return;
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
    if (!visit.alarmed && kept.value <= best.value + slack) return;
    if (chosen[best.column] == nullptr || visit.alarmed) chosen[best.column] = &visit;
    only_chosen[best.column] = 0;
  };
  const float slack = 0.5 * tolerance();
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
  scale_ = std::max(std::abs(value_), kShareOfGross * gross);
}

std::shared_ptr<const Stages> PointEngine::Snapshot() {
  for (int stage = 0; stage < ledgers_.size(); ++stage) {
    if (ledgers_[stage].added_since_renewal > 0) Renew(stage);
  }
  return stages_;
}

}  // namespace fettle
