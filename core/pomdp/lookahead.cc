#include "core/pomdp/lookahead.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/pomdp/work.h"

namespace fettle {
namespace {

constexpr int kUnreached = Prospect::kUnreached;

// An outcome that cannot happen at this belief still needs a plan. Outcomes that are bins of a
// reading come in order, so each takes its neighbour's.
void FillFromNeighbours(std::span<int> successors) {
  const auto first =
      std::ranges::find_if(successors, [](int alpha) { return alpha != kUnreached; });
  int nearest = first == successors.end() ? 0 : *first;
  for (int& alpha : successors) nearest = alpha = alpha == kUnreached ? nearest : alpha;
}

}  // namespace

const std::vector<Rating>& Lookahead::Rate(const PointModel& model, const Stages& stages,
                                           const Situation& situation,
                                           std::span<const Entry> belief,
                                           std::span<const int> actions) {
  model_ = &model;
  stages_ = &stages;
  situation_ = situation;
  last_step_ = model.horizon == situation.step + 1;
  ratings_.clear();
  used_prospects_ = 0;
  for (const int action : actions) RateAction(belief, action);
  for (int action = 0; actions.empty() && action < model.actions(); ++action)
    RateAction(belief, action);
  return ratings_;
}

void Lookahead::RateAction(std::span<const Entry> belief, int action) {
  if (!model_->Allows(situation_.part, action, situation_.alarmed)) return;
  const Rules& rules = model_->rules;
  if (rules.keep_time() && !rules.AllowAction(situation_.standing(), action)) return;
  const auto allowed = [&](int inspection) {
    return !rules.inspect_every || rules.AllowInspection(situation_.counters, action, inspection);
  };
  const PointPart& part = model_->parts[situation_.part];
  const PointAction& taken = part.actions[action];
  const std::vector<int>& inspections = model_->inspections[action];
  const int moves = static_cast<int>(taken.moves.size());
  int first = taken.forgets() ? 0 : used_prospects_;
  if (!taken.forgets()) {
    used_prospects_ += moves * static_cast<int>(inspections.size());
    if (prospects_.size() < used_prospects_) prospects_.resize(used_prospects_);
    for (int m = 0; m < moves; ++m) {
      const PointMove& move = taken.moves[m];
      const auto next_after = [&](int inspection) {
        return allowed(inspection)
                   ? &stages_->After(situation_, {action, inspection}, move.part).alphas
                   : nullptr;
      };
      Foresee(next_after, belief, action, move, &prospects_[first + m], moves);
    }
  }
  const double cost =
      taken.costs.Expect(belief) + (last_step_ ? 0 : taken.arrival_costs.Expect(belief));
  for (const int inspection : inspections) {
    const int own = std::exchange(first, first + moves);
    if (!allowed(inspection)) continue;
    Rating& rating = ratings_.emplace_back(
        Rating{{action, inspection}, cost + part.sensors[inspection].costs.Expect(belief), own});
    for (const Prospect& prospect : prospects(rating))
      rating.cost += model_->discount * prospect.cost;
  }
}

const Rating& Lookahead::best() const {
  return *std::ranges::min_element(ratings_, {}, &Rating::cost);
}

std::span<const Prospect> Lookahead::prospects(const Rating& rating) const {
  const PointAction& action = model_->parts[situation_.part].actions[rating.action];
  const std::vector<Prospect>& all =
      action.forgets() ? stages_->After(situation_, rating, 0).fresh_starts[rating.action]
                       : prospects_;
  return std::span(all).subspan(rating.first_prospect, action.moves.size());
}

void Lookahead::RenewFreshStarts(const PointModel& model, Stage& stage) {
  model_ = &model;
  const Entry anywhere = {0, 1};
  const auto next_after = [&](int /*inspection*/) { return &stage.alphas; };
  for (int a = 0; a < model.actions(); ++a) {
    const PointAction& action = model.parts[0].actions[a];
    if (!action.forgets()) continue;
    stage.fresh_starts.resize(model.actions());
    stage.fresh_starts[a].resize(model.inspections[a].size());
    Foresee(next_after, {&anywhere, 1}, a, action.moves[0], stage.fresh_starts[a].data(), 1);
  }
}

// Fills every `stride`th prospect, one for each of the action's inspections, but for those after
// which `next_after` gives no alphas.
template <typename NextAlphas>
void Lookahead::Foresee(const NextAlphas& next_after, std::span<const Entry> belief, int action,
                        const PointMove& move, Prospect* prospects, int stride) {
  const PointPart& part = model_->parts[move.part];
  const std::vector<int>& inspections = model_->inspections[action];
  const double chance = move.chance.Expect(belief);
  predicted_ = chance > 0 ? maker_.Predict(*model_, belief, move) : std::span<const Entry>();
  work_ += kScalarWork * (64 + 4.0 * predicted_.size());
  for (std::size_t i = 0; i < inspections.size(); ++i) prospects[i * stride].successors.clear();
  for (std::size_t i = 0; i < inspections.size(); ++i) {
    if (!prospects[i * stride].successors.empty()) continue;
    const AlphaSet* const next = next_after(inspections[i]);
    if (next == nullptr) continue;
    const int view = part.sensors[inspections[i]].view;
    SumClasses(*next, part.views[view]);
    for (std::size_t alike = i; alike < inspections.size(); ++alike) {
      const Sensor& sensor = part.sensors[inspections[alike]];
      if (sensor.view != view || (alike > i && next_after(inspections[alike]) != next)) continue;
      ScoreOutcomes(*next, sensor, prospects[alike * stride]);
      prospects[alike * stride].cost *= chance;
    }
  }
}

void Lookahead::SumClasses(const AlphaSet& next, const View& view) {
  for (const int old : reached_classes_) reached_[old] = {};
  reached_classes_.clear();
  if (reached_.size() < view.classes) reached_.resize(view.classes);

  // Where each class is one state, the alphas' own rows serve.
  if (view.classes == view.class_of.size()) {
    class_rows_ = next.rows();
    for (const Entry& entry : predicted_) {
      reached_[view.class_of[entry.index]] = {entry.index, entry.weight};
      reached_classes_.push_back(view.class_of[entry.index]);
    }
    return;
  }
  const std::size_t stride = WholeBlocks(next.size());
  const std::size_t room = stride * std::min<std::size_t>(view.classes, predicted_.size());
  if (class_sums_.size() < room) class_sums_.resize(room);
  class_rows_ = {class_sums_.data(), stride, next.size()};
  const std::span<const Entry> grouped = view.in_order ? predicted_ : GroupByClass(view);
  for (auto run = grouped.begin(); run != grouped.end();) {
    const int of = view.class_of[run->index];
    auto end = run + 1;
    while (end != grouped.end() && view.class_of[end->index] == of) ++end;
    reached_[of] = {static_cast<int>(reached_classes_.size()), 1};
    SumRows(next.rows(), {run, end}, /*add=*/false, &class_sums_[reached_classes_.size() * stride]);
    reached_classes_.push_back(of);
    run = end;
  }
  work_ += static_cast<double>(stride * predicted_.size());
}

// A counting sort.
std::span<const Entry> Lookahead::GroupByClass(const View& view) {
  entry_starts_.assign(view.classes + 1, 0);
  for (const Entry& entry : predicted_) ++entry_starts_[view.class_of[entry.index] + 1];
  std::partial_sum(entry_starts_.begin(), entry_starts_.end(), entry_starts_.begin());
  if (entries_.size() < predicted_.size()) entries_.resize(predicted_.size());
  for (const Entry& entry : predicted_)
    entries_[entry_starts_[view.class_of[entry.index]]++] = entry;
  return std::span(entries_).first(predicted_.size());
}

void Lookahead::ScoreOutcomes(const AlphaSet& next, const Sensor& sensor, Prospect& prospect) {
  prospect.successors.assign(sensor.outcomes(), kUnreached);
  prospect.cost = next.level();
  if (predicted_.empty()) return;
  const auto [lowest, highest] = std::ranges::minmax(reached_classes_);
  // The alarm is last whatever the class, so it is left out of the span and tried by itself.
  const int ordinary = sensor.outcomes() - (model_->forced_action ? 1 : 0);
  int first = ordinary;
  int last = -1;
  for (const int of : reached_classes_) {
    std::span<const Chance> outcomes = sensor.by_class[of];
    if (outcomes.back().index == ordinary) outcomes = outcomes.first(outcomes.size() - 1);
    if (outcomes.empty()) continue;
    first = std::min(first, outcomes.front().index);
    last = std::max(last, outcomes.back().index);
  }
  if (entries_.size() <= reached_classes_.size()) entries_.resize(reached_classes_.size() + 1);
  const auto score = [&](int outcome, bool alarm) {
    const std::span<const Entry> classes = sensor.by_outcome[outcome];
    auto entry = classes.size() > 2 * kBlock
                     ? std::ranges::lower_bound(classes, lowest, {}, &Entry::index)
                     : classes.begin();
    std::size_t count = 0;
    for (; entry != classes.end() && entry->index <= highest; ++entry) {
      const Reached& reached = reached_[entry->index];
      entries_[count] = {reached.row, reached.factor * entry->weight};
      count += static_cast<std::size_t>(reached.row >= 0);
    }
    if (count == 0) return;
    const Least least = LeastOfSum(class_rows_, {entries_.data(), count}, next.penalty(alarm));
    prospect.cost += least.value;
    prospect.successors[outcome] = least.column;
    work_ += (next.size() + 2.0 * kScalarWork) * (2 + count);
  };
  for (int outcome = first; outcome <= last; ++outcome) score(outcome, false);
  if (sensor.typical.rows() == 0)
    FillFromNeighbours(std::span(prospect.successors).first(ordinary));
  if (!model_->forced_action) return;
  score(ordinary, true);
  if (int& answer = prospect.successors[ordinary]; answer == kUnreached) {
    const Entry typical = {predicted_[predicted_.size() / 2].index, 1};
    answer = next.Best({&typical, 1}, true).column;
  }
}

// Leaves in `arrival_values_` the discounted value of arriving at each state, averaged over its
// outcomes.
void Lookahead::MixSuccessors(const PointPart& part, const Sensor& sensor, const AlphaSet& next,
                              std::span<const int> successors, double discount) {
  // Neighbouring outcomes mostly share a successor, so each class needs only a few terms.
  const View& view = part.views[sensor.view];
  terms_.clear();
  entry_starts_.assign(1, 0);
  for (int of = 0; of < view.classes; ++of) {
    for (const Chance& outcome : sensor.by_class[of]) {
      const double* const values = next[successors[outcome.index]].values.get();
      if (terms_.size() > entry_starts_.back() && terms_.back().first == values) {
        terms_.back().second += outcome.weight;
      } else {
        terms_.emplace_back(values, outcome.weight);
      }
    }
    entry_starts_.push_back(static_cast<int>(terms_.size()));
  }
  arrival_values_.resize(part.states);
  for (int state = 0; state < part.states; ++state) {
    const int of = view.class_of[state];
    double value = 0;
    for (int k = entry_starts_[of]; k < entry_starts_[of + 1]; ++k)
      value += terms_[k].second * terms_[k].first[state];
    arrival_values_[state] = discount * value;
  }
  work_ += kScalarWork * (8.0 * part.states + 2.0 * sensor.by_class.entries().size());
}

Plan Lookahead::PlanOf(const Rating& rating) {
  Plan plan = {rating, stages_->index(situation_), situation_.part};
  const PointMove* move = model_->parts[situation_.part].actions[plan.action].moves.data();
  for (const Prospect& prospect : prospects(rating)) {
    const Sensor& sensor = model_->parts[move->part].sensors[plan.inspection];
    const AlphaSet& next = stages_->After(situation_, plan, (move++)->part).alphas;
    std::vector<int>& successors = plan.successors.emplace_back(prospect.successors);
    for (int outcome = 0; outcome < sensor.outcomes(); ++outcome) {
      if (successors[outcome] != kUnreached) continue;
      successors[outcome] = next.Best(sensor.typical[outcome]).column;
      work_ += (next.size() + 2 * kScalarWork) * (2.0 + sensor.typical[outcome].size());
    }
  }
  return plan;
}

Alpha Lookahead::BuildAlpha(const PointModel& model, const Stages& stages, const Plan& plan) {
  const Situation from = stages.index.SituationOf(plan.stage);
  const PointPart& part = model.parts[from.part];
  const PointAction& action = part.actions[plan.action];
  auto owner = std::make_shared<double[]>(part.states);
  const std::span<double> values(owner.get(), part.states);
  for (std::size_t m = 0; m < action.moves.size(); ++m) {
    const PointMove& move = action.moves[m];
    const Stage& next = stages.After(from, plan, move.part);
    if (action.forgets()) {
      std::ranges::fill(values,
                        model.discount * next.fresh_starts[plan.action][plan.inspection].cost);
      continue;
    }
    const PointPart& arrival = model.parts[move.part];
    MixSuccessors(arrival, arrival.sensors[plan.inspection], next.alphas, plan.successors[m],
                  model.discount);
    move.transition->Pull(arrival_values_, values, scratch_);
    work_ += static_cast<double>(move.transition->bytes());
  }
  action.costs.AddTo(values);
  part.sensors[plan.inspection].costs.AddTo(values);
  if (model.horizon != from.step + 1) action.arrival_costs.AddTo(values);
  for (double& value : values) value = value > kLargestCost ? kBarred : value;
  return MakeAlpha(model, from, plan, std::move(owner));
}

}  // namespace fettle
