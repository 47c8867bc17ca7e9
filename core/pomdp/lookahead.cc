#include "core/pomdp/lookahead.h"

#include <algorithm>
#include <numeric>

namespace fettle {
namespace {

constexpr int kUnreached = -1;

// An outcome that cannot happen at this belief still needs a plan: its neighbour's, since outcomes
// that are bins of a reading come in order.
void FillUnreached(std::span<int> successors, int fallback) {
  const auto first =
      std::ranges::find_if(successors, [](int alpha) { return alpha != kUnreached; });
  int nearest = first == successors.end() ? fallback : *first;
  for (int& alpha : successors) nearest = alpha = alpha == kUnreached ? nearest : alpha;
}

}  // namespace

std::size_t Stages::bytes() const {
  std::size_t total = 0;
  for (const Stage& stage : *this) total += stage.alphas.bytes();
  return total;
}

const std::vector<Rating>& Lookahead::Rate(const PointModel& model, const Stages& stages, int step,
                                           std::span<const Entry> belief, bool alarmed) {
  model_ = &model;
  next_ = &stages[stages.IndexAt(step + 1)];
  last_step_ = model.horizon == step + 1;
  prospects_.resize(model.actions.size());
  inspection_costs_.clear();
  for (const Sensor& sensor : model.sensors)
    inspection_costs_.push_back(sensor.costs.Expect(belief));
  ratings_.clear();
  for (int a = 0; a < model.actions.size(); ++a) {
    if (!model.Allows(a, alarmed)) continue;
    const PointAction& action = model.actions[a];
    if (!action.transition->forgets()) Foresee(next_->alphas, belief, a, prospects_[a]);
    const float cost =
        action.costs.Expect(belief) + (last_step_ ? 0 : action.arrival_costs.Expect(belief));
    for (int i = 0; i < model.sensors.size(); ++i) {
      Rating& rating = ratings_.emplace_back(Rating{a, i, cost + inspection_costs_[i]});
      rating.cost += static_cast<float>(model.discount * prospect(rating).cost);
    }
  }
  return ratings_;
}

const Rating& Lookahead::best() const {
  return *std::ranges::min_element(ratings_, {}, &Rating::cost);
}

const Prospect& Lookahead::prospect(const Rating& rating) const {
  const bool forgets = model_->actions[rating.action].transition->forgets();
  return (forgets ? next_->fresh_starts : prospects_)[rating.action][rating.inspection];
}

void Lookahead::RenewFreshStarts(const PointModel& model, Stage& stage) {
  model_ = &model;
  stage.fresh_starts.resize(model.actions.size());
  for (int a = 0; a < model.actions.size(); ++a) {
    if (model.actions[a].transition->forgets())
      Foresee(stage.alphas, model.start, a, stage.fresh_starts[a]);
  }
}

void Lookahead::Foresee(const AlphaSet& next, std::span<const Entry> belief, int action,
                        std::vector<Prospect>& prospects) {
  predicted_ = maker_.Predict(*model_, belief, action);
  prospects.resize(model_->sensors.size());
  for (int view = 0; view < model_->views.size(); ++view) {
    SumClasses(next, model_->views[view]);
    for (int i = 0; i < model_->sensors.size(); ++i) {
      if (model_->sensors[i].view == view) ScoreOutcomes(next, i, prospects[i]);
    }
  }
}

void Lookahead::SumClasses(const AlphaSet& next, const View& view) {
  for (const int old : reached_classes_) reached_[old] = {};
  reached_classes_.clear();
  if (reached_.size() < view.classes) reached_.resize(view.classes);

  // Where each class is one state, the alphas' own rows serve.
  if (view.classes == model_->states) {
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

void Lookahead::ScoreOutcomes(const AlphaSet& next, int inspection, Prospect& prospect) {
  const Sensor& sensor = model_->sensors[inspection];
  const auto [lowest, highest] = std::ranges::minmax(reached_classes_);
  // The alarm is last whatever the class, so it is left out of the span and tried by itself.
  const int ordinary = sensor.outcomes() - (model_->forced_action ? 1 : 0);
  int first = ordinary;
  int last = -1;
  for (const int of : reached_classes_) {
    std::span<const Entry> outcomes = sensor.by_class[of];
    if (outcomes.back().index == ordinary) outcomes = outcomes.first(outcomes.size() - 1);
    if (outcomes.empty()) continue;
    first = std::min(first, outcomes.front().index);
    last = std::max(last, outcomes.back().index);
  }
  if (entries_.size() <= reached_classes_.size()) entries_.resize(reached_classes_.size() + 1);
  prospect.successors.assign(sensor.outcomes(), kUnreached);
  prospect.cost = 0;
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
  };
  for (int outcome = first; outcome <= last; ++outcome) score(outcome, false);
  FillUnreached(std::span(prospect.successors).first(ordinary), 0);
  if (!model_->forced_action) return;
  score(ordinary, true);
  if (int& answer = prospect.successors[ordinary]; answer == kUnreached) {
    const Entry typical = {predicted_[predicted_.size() / 2].index, 1};
    answer = next.Best({&typical, 1}, true).column;
  }
}

// Leaves in `alpha_` the value of arriving at each state, averaged over its outcomes.
void Lookahead::MixSuccessors(const Sensor& sensor, const Prospect& prospect) {
  // Neighbouring outcomes mostly share a successor, so each class needs only a few terms.
  const View& view = model_->views[sensor.view];
  entries_.clear();
  entry_starts_.assign(1, 0);
  for (int of = 0; of < view.classes; ++of) {
    for (const Entry& outcome : sensor.by_class[of]) {
      const int alpha = prospect.successors[outcome.index];
      if (entries_.size() > entry_starts_.back() && entries_.back().index == alpha) {
        entries_.back().weight += outcome.weight;
      } else {
        entries_.push_back({alpha, outcome.weight});
      }
    }
    entry_starts_.push_back(static_cast<int>(entries_.size()));
  }
  for (int state = 0; state < model_->states; ++state) {
    const float* const row = next_->alphas.row(state);
    const int of = view.class_of[state];
    float value = 0;
    for (int k = entry_starts_[of]; k < entry_starts_[of + 1]; ++k)
      value += entries_[k].weight * row[entries_[k].index];
    alpha_[state] = value;
  }
}

std::span<const float> Lookahead::BuildAlpha(const Rating& rating) {
  const PointAction& action = model_->actions[rating.action];
  const Sensor& sensor = model_->sensors[rating.inspection];
  alpha_.resize(model_->states);
  if (action.transition->forgets()) {
    std::ranges::fill(alpha_, prospect(rating).cost);
  } else {
    MixSuccessors(sensor, prospect(rating));
    action.transition->Pull(alpha_, scratch_);
  }
  const auto discount = static_cast<float>(model_->discount);
  for (float& value : alpha_) value *= discount;
  action.costs.AddTo(alpha_);
  sensor.costs.AddTo(alpha_);
  if (!last_step_) action.arrival_costs.AddTo(alpha_);
  return alpha_;
}

}  // namespace fettle
