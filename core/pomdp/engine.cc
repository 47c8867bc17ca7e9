#include "core/pomdp/engine.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "core/pomdp/controller.h"
#include "core/pomdp/prune.h"
#include "core/pomdp/work.h"

namespace fettle {
namespace {

// A walk spans this many effective horizons, so that most of a gain reaches the start at once.
constexpr double kWalkHorizons = 2;
// Long walks wait until the policy is worth following far.
constexpr int kFirstWalkLength = 200;
constexpr int kMaxWalkLength = 2000;

constexpr double kWalkWork = 500 * kScalarWork;  // Besides that of its backups.

// Of each cycle of walks, one makes a detour, two follow any guide, and one starts from a drawn
// belief. Those wait until the value at the start has had its turn, and may be served less exactly.
constexpr int kWalkCycle = 4;
constexpr int kFocusedWalks = 48;
constexpr float kDrawnLeeway = 25;

constexpr double kGrowthBetweenPrunings = 1.25;
constexpr double kGrowthWithinWalks = 6;
constexpr int kLevelsBetweenPrunings = 128;

// Walks made side by side do not build on each other, so they are a small share of all so far.
constexpr int kWalksPerBatched = 12;
constexpr int kTasksPerBatch = 24;

// With more actions than this, most backups rate only the likely ones.
constexpr int kFewActions = 14;
constexpr int kLeaders = 4;
constexpr int kStrangers = 3;
constexpr int kBackupsPerFull = 32;

// The share of a cost that floats can get wrong.
constexpr double kFloatNoise = 3e-7;

std::size_t BytesOf(const Visit& visit) {
  return sizeof(visit) + visit.belief.size() * sizeof(Entry);
}

bool Same(const Visit& one, const Visit& other) {
  return one.belief == other.belief && one.part == other.part && one.alarmed == other.alarmed &&
         one.counters == other.counters;
}

// The actions of the plans that do best at the belief, and a few others.
std::vector<int> LikelyActions(const PointModel& model, const AlphaSet& alphas, const Visit& visit,
                               Random random) {
  thread_local Floats scores;
  scores.resize(WholeBlocks(alphas.size()));
  SumRows(alphas.rows(), visit.belief, false, scores.data());
  std::vector<Entry> best(model.actions());
  for (int action = 0; action < best.size(); ++action) best[action] = {action, INFINITY};
  for (int alpha = 0; alpha < alphas.size(); ++alpha) {
    float& score = best[alphas[alpha].choice.action].weight;
    score = std::min(score, scores[alpha]);
  }
  std::ranges::partial_sort(best, best.begin() + kLeaders, {}, &Entry::weight);
  std::vector<int> actions;
  const auto add = [&](int action) {
    if (action >= 0 && std::ranges::count(actions, action) == 0) actions.push_back(action);
  };
  for (int i = 0; i < kLeaders; ++i) add(best[i].index);
  for (int i = 0; i < kStrangers; ++i) add(random.Below(model.actions()));
  add(visit.action);
  return actions;
}

}  // namespace

PointEngine::PointEngine(const PointModel& model, Stages first_plans, Options options)
    : model_(model),
      options_(std::move(options)),
      stages_(std::make_shared<Stages>(std::move(first_plans))),
      ledgers_(stages_->size()),
      own_bytes_(stages_->bytes() + ledgers_.size() * sizeof(Ledger)) {
  for (const PointStart& start : model.starts) {
    starts_.push_back(StartVisit(start));
    starts_.back().leeway = 0;
  }
  for (int action = 0; action < model.actions(); ++action) {
    if (!model.parts[0].actions[action].forgets()) continue;
    for (const int inspection : model.inspections[action])
      fresh_choices_.push_back({action, inspection});
  }
  for (int stage = 0; stage < ledgers_.size(); ++stage) Renew(stage);
  UpdateValue();
}

std::size_t PointEngine::InitialBytes(int states, int stages) {
  return (sizeof(float) * kBlock + 2 * sizeof(double)) * states * stages;
}

// A gain passed over at each step adds up along the horizon.
double PointEngine::tolerance() const {
  return scale_ * 2 * options_.gap / model_.effective_horizon();
}

// Admission stays finer than pruning, so that small gains still travel back to the start.
double PointEngine::LeastGain(const Visit& visit) const {
  return visit.leeway * tolerance() * std::sqrt(ledgers_[stages_->index(visit)].coarseness);
}

// Leaves the stages to any snapshot that shares them.
bool PointEngine::OwnStages(Budget& budget) {
  if (stages_.use_count() == 1) return true;
  if (!budget.Hold(options_.other_bytes + own_bytes_ + stages_->bytes())) return false;
  stages_ = std::make_shared<Stages>(*stages_);
  return true;
}

int PointEngine::BatchSize() const {
  const double per_task = std::ceil(kTaskWork / (1 + backup_work_));
  return static_cast<int>(std::min(kTasksPerBatch * per_task, 256.0));
}

void PointEngine::Improve(int walks, Budget& budget) {
  if (!OwnStages(budget)) return;
  while (walks > 0 && !budget.Spent()) {
    Walks batch(std::min({walks, 1 + effort_.walks / kWalksPerBatched, BatchSize()}));
    budget.ParallelFor(static_cast<int>(batch.size()),
                       [&](int i) { batch[i] = SampleWalk(effort_.walks + i, budget); });
    walks -= static_cast<int>(batch.size());
    effort_.walks += static_cast<int>(batch.size());
    effort_.work += kWalkWork * static_cast<double>(batch.size());
    BackUpWalks(batch, walks == 0 && options_.draw_visit ? 1 : kGrowthBetweenPrunings, budget);
  }
}

void PointEngine::ImproveAt(std::vector<Visit> visits, Budget& budget) {
  if (!OwnStages(budget)) return;
  // Dealt out so that neighbours in the list are backed up together.
  Walks hands(std::min<std::size_t>(1 + visits.size() / 64, BatchSize()));
  for (std::size_t i = 0; i < visits.size(); ++i)
    hands[i % hands.size()].push_back(std::move(visits[i]));
  BackUpWalks(hands, kGrowthBetweenPrunings, budget);
}

void PointEngine::ImproveLevel(std::vector<Visit> visits, double work, Budget& budget) {
  if (!OwnStages(budget)) return;
  // As many beliefs as sweeps, and each belief with those that follow it.
  const double backups = work / 2 / (1 + backup_work_);
  const std::size_t count = kBlock + static_cast<std::size_t>(std::sqrt(backups));
  visits.resize(std::min(visits.size(), count / 2));
  for (int number = effort_.walks; visits.size() < count && !budget.Spent(); number += kWalkCycle) {
    for (Visit& visit : SampleWalk(number / kWalkCycle * kWalkCycle, budget)) {
      const auto same = [&](const Visit& other) { return Same(other, visit); };
      if (visits.size() < count && std::ranges::none_of(visits, same))
        visits.push_back(std::move(visit));
    }
    if (number > effort_.walks + kBlock) break;
  }
  for (int part = 0; part < model_.parts.size(); ++part) visits.push_back(Anywhere(part));
  const int sweeps = kBlock + static_cast<int>(backups / visits.size());
  Controller controller =
      FindController(model_, *stages_, visits, sweeps, options_.gap * scale_, budget);
  effort_.work += controller.work;
  std::erase_if(controller.nodes,
                [&](const Controller::Node& node) { return !Gains(node.alpha, *node.witness); });
  for (Controller::Node& node : controller.nodes) Add(std::move(node.alpha), *node.witness, budget);
  for (int stage = 0; !controller.nodes.empty() && stage < ledgers_.size(); ++stage)
    Prune(stage, {}, budget);
  UpdateValue();
}

// Some plan must remain that is allowed in every state, and one that answers an alarm.
Visit PointEngine::Anywhere(int stage) const {
  Visit anywhere = {stages_->index.SituationOf(stage)};
  anywhere.alarmed = model_.forced_action.has_value();
  const int states = model_.parts[anywhere.part].states;
  for (int state = 0; state < states; ++state) anywhere.belief.push_back({state, 1.0F / states});
  return anywhere;
}

std::vector<Visit> PointEngine::SampleWalk(int number, Budget& budget) const {
  Random random(options_.seed, number);
  const double longest =
      std::min<double>(kFirstWalkLength + effort_.backups / 16.0, kMaxWalkLength);
  const int length = model_.horizon.value_or(
      static_cast<int>(std::clamp<double>(kWalkHorizons * model_.effective_horizon(), 8, longest)));
  if (number >= kFocusedWalks && number % kWalkCycle == 0 && options_.draw_visit) {
    Visit drawn = options_.draw_visit(random);
    // The nodes of the step past a horizon come last, and need no plans.
    const int nodes = model_.horizon ? stages_->index(*model_.horizon, 0) : stages_->size();
    static_cast<Situation&>(drawn) = stages_->index.SituationOf(random.Below(nodes));
    drawn.leeway = kDrawnLeeway;
    return Walk(model_, *stages_, std::move(drawn), {length / 4 + 2}, random, budget);
  }
  const PointStart& start =
      model_.starts[DrawPosition(model_.starts, random.Uniform(), &PointStart::chance)];
  const Route route = {.length = length,
                       .detour = number % kWalkCycle == 1,
                       .guide = options_.guide ? &*options_.guide : nullptr,
                       .tolerance = tolerance(),
                       .guided = options_.guide && number % kWalkCycle >= 2};
  return Walk(model_, *stages_, StartVisit(start), route, random, budget);
}

void PointEngine::BackUpWalks(const Walks& walks, double growth_between_prunings, Budget& budget) {
  std::size_t longest = 0;
  std::map<int, std::vector<const Visit*>> by_stage;
  walk_bytes_ = 0;
  for (const std::vector<Visit>& walk : walks) {
    longest = std::max(longest, walk.size());
    for (const Visit& visit : walk) {
      walk_bytes_ += BytesOf(visit);
      by_stage[stages_->index(visit)].push_back(&visit);
    }
  }
  budget.Hold(options_.other_bytes + own_bytes_ + walk_bytes_);
  // Shared plans also reach stages that no walk has visited.
  for (int stage = 0; model_.rules.inspect_every && stage < ledgers_.size(); ++stage)
    by_stage.try_emplace(stage);
  const auto prune_grown = [&](double growth) {
    for (const auto& [stage, recent] : by_stage) {
      const double limit = growth * (ledgers_[stage].size_when_pruned + kBlock / 2.0);
      if ((*stages_)[stage].alphas.size() > limit) Prune(stage, recent, budget);
    }
  };
  std::vector<const Visit*> together;
  for (std::size_t depth = longest; depth-- > 0 && !budget.Spent();) {
    together.clear();
    for (const std::vector<Visit>& walk : walks) {
      if (depth >= walk.size()) continue;
      const Visit& visit = walk[depth];
      const auto same = [&](const Visit* other) {
        return other->step == visit.step && Same(*other, visit);
      };
      if (std::ranges::none_of(together, same)) together.push_back(&visit);
    }
    BackUpTogether(together, budget);
    if (depth > 0 && depth % kLevelsBetweenPrunings == 0) prune_grown(kGrowthWithinWalks);
  }
  prune_grown(growth_between_prunings);
  UpdateValue();
}

void PointEngine::BackUpTogether(std::span<const Visit* const> visits, Budget& budget) {
  for (const Visit* visit : visits) {
    const bool urgent = stages_->index.schedule().size() > 1 ||
                        (visit->action >= 0 && model_.parts[0].actions[visit->action].forgets());
    for (const PointChoice& choice : fresh_choices_) {
      const int next = stages_->index.After(*visit, choice, 0);
      if (ledgers_[next].added_since_renewal >= (urgent ? 1 : kBlock / 2)) Renew(next);
    }
  }
  const int count = static_cast<int>(visits.size());
  std::vector<std::optional<Alpha>> found(count);
  std::vector<double> work(count);
  ForEach(count, count * backup_work_, budget, [&](int i) {
    thread_local Lookahead lookahead;
    const double before = lookahead.work();
    found[i] = BackUp(*visits[i], effort_.backups + i, lookahead);
    work[i] = lookahead.work() - before;
  });
  const std::int64_t earlier_gains = effort_.gains;
  for (int i = 0; i < count; ++i) {
    effort_.work += work[i];
    backup_work_ += (work[i] - backup_work_) / std::min<double>(++effort_.backups, 64);
    if (!found[i] || (effort_.gains > earlier_gains && !Gains(*found[i], *visits[i]))) continue;
    if (model_.rules.inspect_every) Share(*found[i], *visits[i], budget);
    Add(*std::move(found[i]), *visits[i], budget);
  }
}

std::optional<Alpha> PointEngine::BackUp(const Visit& visit, std::int64_t number,
                                         Lookahead& lookahead) const {
  const AlphaSet& alphas = stages_->At(visit).alphas;
  std::vector<int> actions;

  if (model_.actions() > kFewActions && !visit.alarmed && !model_.rules.keep_time() &&
      number % kBackupsPerFull != 0)
    actions = LikelyActions(model_, alphas, visit, Random(~options_.seed, number));
  lookahead.Rate(model_, *stages_, visit, visit.belief, actions);
  const Rating& best = lookahead.best();
  const double before = alphas.Best(visit.belief, visit.alarmed).value;
  if (!(best.cost < alphas.level() + before - LeastGain(visit) + kFloatNoise * std::abs(before)))
    return std::nullopt;
  Alpha alpha = lookahead.BuildAlpha(best);
  return Gains(alpha, visit) ? std::optional(std::move(alpha)) : std::nullopt;
}

bool PointEngine::Gains(const Alpha& alpha, const Visit& visit) const {
  const AlphaSet& alphas = stages_->At(visit).alphas;
  const Alpha& rival = alphas[alphas.Best(visit.belief, visit.alarmed).column];
  return Expect(visit.belief, alpha.values.get()) <
         Expect(visit.belief, rival.values.get()) - LeastGain(visit);
}

void PointEngine::Add(Alpha alpha, const Visit& witness, Budget& budget) {
  const int stage = stages_->index(witness);
  AlphaSet& alphas = (*stages_)[stage].alphas;
  if (!budget.Hold(options_.other_bytes + own_bytes_ + walk_bytes_ + alphas.growth_bytes())) return;
  own_bytes_ -= alphas.bytes();
  alphas.Add(std::move(alpha));
  own_bytes_ += alphas.bytes() + BytesOf(witness);
  Ledger& ledger = ledgers_[stage];
  ledger.witnesses.push_back(witness);
  ledger.witness_bytes += BytesOf(witness);
  ++ledger.added_since_renewal;
  ++effort_.gains;
}

// Gives a plan to the nodes that differ only in the time left to inspect, as long as it gains
// there. A walk would not go to a node before that had good plans.
void PointEngine::Share(const Alpha& alpha, const Visit& witness, Budget& budget) {
  const Schedule& schedule = stages_->index.schedule();
  const int node = stages_->index(witness);
  Visit there = witness;
  for (const std::vector<int>& nodes :
       {schedule.Freer(node),
        schedule.Tighter(node, alpha.choice.action, alpha.choice.inspection)}) {
    for (const int other : nodes) {
      there.counters = schedule.StandingOf(other).counters;
      if (!Gains(alpha, there)) break;
      Add(alpha, there, budget);
    }
  }
}

void PointEngine::Renew(int stage) {
  lookahead_.RenewFreshStarts(model_, (*stages_)[stage]);
  ledgers_[stage].added_since_renewal = 0;
}

// Keeps a set that is within the tolerance of the whole at every witness. Newer witnesses go first,
// since their alphas tend to cover the older ones.
void PointEngine::Prune(int stage, std::span<const Visit* const> recent, Budget& budget) {
  AlphaSet& alphas = (*stages_)[stage].alphas;
  Ledger& ledger = ledgers_[stage];
  std::vector<const Visit*> visits;
  for (const Visit& start : starts_) {
    if (stages_->index(0, start.part) == stage) visits.push_back(&start);
  }
  visits.insert(visits.end(), recent.begin(), recent.end());
  for (const Visit& witness : std::views::reverse(ledger.witnesses)) visits.push_back(&witness);
  std::vector<Visit> anywhere = {Anywhere(stage)};
  if (model_.rules.keep_time() && anywhere[0].alarmed) {
    anywhere.push_back(anywhere[0]);
    anywhere.back().alarmed = false;
  }
  for (const Visit& visit : anywhere) visits.insert(visits.begin(), &visit);

  const std::vector<const Visit*> chosen =
      Cover(alphas, visits, tolerance() * (3 + ledger.coarseness) / 2, budget);
  if (chosen.empty()) return;
  effort_.work += static_cast<double>(visits.size()) * alphas.size() * visits.back()->belief.size();
  own_bytes_ -= alphas.bytes() + std::exchange(ledger.witness_bytes, 0);
  std::vector<bool> kept(chosen.size());
  std::vector<Visit> witnesses;
  for (std::size_t alpha = 0; alpha < kept.size(); ++alpha) kept[alpha] = chosen[alpha] != nullptr;
  alphas.KeepOnly(kept);
  const absl::flat_hash_set<const Visit*> needed(chosen.begin(), chosen.end());
  int spares = options_.spare_witnesses * alphas.size();
  for (const Visit* visit : visits | std::views::drop(anywhere.size())) {
    if (needed.contains(visit) || (visit->leeway > 0 && spares-- > 0))
      ledger.witness_bytes += BytesOf(witnesses.emplace_back(*visit));
  }
  std::ranges::reverse(witnesses);
  ledger.witnesses = std::move(witnesses);
  own_bytes_ += alphas.bytes() + ledger.witness_bytes;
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
  double gross = 0;
  value_ = 0;
  for (std::size_t i = 0; i < starts_.size(); ++i) {
    const PointStart& start = model_.starts[i];
    const AlphaSet& alphas = stages_->At(0, start.part).alphas;
    const double* const values = alphas[alphas.Best(starts_[i].belief).column].values.get();
    for (const Chance& state : start.belief) {
      value_ += start.chance * state.weight * values[state.index];
      gross += start.chance * state.weight * std::abs(values[state.index]);
    }
  }
  scale_ = std::max({std::abs(value_), kShareOfGross * gross, options_.least_scale});
}

std::shared_ptr<const Stages> PointEngine::Snapshot() {
  for (int stage = 0; stage < ledgers_.size(); ++stage) {
    if (ledgers_[stage].added_since_renewal > 0) Renew(stage);
  }
  return stages_;
}

}  // namespace fettle
