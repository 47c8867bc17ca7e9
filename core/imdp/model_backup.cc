#include "core/imdp/model_backup.h"

#include <algorithm>
#include <limits>

namespace fettle {
namespace {

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

}  // namespace

Enclosure Enclose(const Reply& reply) {
  const double rounding = IsHuge(reply.value) ? 0 : reply.rounding;
  return {reply.value - rounding, reply.value + rounding};
}

Enclosure AddCost(double cost, const Enclosure& rest) {
  const auto add = [&](double value, double side) {
    if (IsHuge(value)) return std::copysign(kHuge, value);
    return cost + value + side * kEpsilon * (std::abs(cost) + std::abs(value));
  };
  return {add(rest.lower, -1), add(rest.upper, 1)};
}

RowAtControl::RowAtControl(const IntervalModel& model, RowIndex row,
                           std::span<const double> control)
    : bounds_(model.rows.Row(row)) {
  const ControlledRow* controlled = model.ControlsOf(row);
  if (controlled == nullptr) return;
  storage_.resize(2 * bounds_.size);
  const std::span<double> lower = std::span(storage_).first(bounds_.size);
  const std::span<double> upper = std::span(storage_).last(bounds_.size);
  controlled->BoundsAt(control, lower, upper);
  bounds_.slack = SettleBounds(lower, upper);
  bounds_.lower = lower.data();
  bounds_.upper = upper.data();
}

Stakes StakesOf(const IntervalModel& model, const Objective& objective, RowIndex row,
                const double* values) {
  return {values, objective.EntryCosts(model.rows, row), objective.discount,
          objective.nature_helps};
}

double CostOfRow(const IntervalModel& model, const Objective& objective, RowIndex row,
                 std::span<const double> control) {
  const ControlledRow* controlled = objective.pays_control_cost ? model.ControlsOf(row) : nullptr;
  return objective.row_costs[row] +
         (controlled != nullptr ? controlled->controls().CostAt(control) : 0);
}

ModelBackup::ModelBackup(const IntervalModel& model, const Objective& objective,
                         ControlMethod method, Budget& budget)
    : model_(model),
      objective_(objective),
      method_(method),
      budget_(budget),
      decisions_(FirstDecisions(model)),
      pivots_(model.rows.row_count(), kNoPivot),
      memories_(model.controlled.size()),
      controls_(model.controlled.size() * decisions_.stride) {}

std::size_t ModelBackup::Bytes(const IntervalModel& model) {
  constexpr std::size_t kBytesPerMemory = 128;
  const std::size_t control = model.MostControls() * sizeof(double);
  return model.rows.state_count() * (sizeof(RowIndex) + control) +
         model.rows.row_count() * sizeof(int) +
         model.controlled.size() * (kBytesPerMemory + 2 * control);
}

Decisions ModelBackup::FirstDecisions(const IntervalModel& model) {
  Decisions decisions(model.rows.state_count(), model.MostControls());
  for (StateIndex state = 0; state < model.rows.state_count(); ++state) {
    decisions.rows[state] = model.rows.first_row[state];
    if (const ControlledRow* row = model.ControlsOf(decisions.rows[state])) {
      std::ranges::copy(row->controls().default_control(), decisions.ControlOf(state).begin());
    }
  }
  return decisions;
}

void ModelBackup::Apply(std::span<const StateIndex> states, const double* values,
                        const Tolerance& tolerance, Enclosure* results) {
  for (const StateIndex state : states) {
    const double allowed = tolerance.At(values[state]);
    RowIndex chosen = model_.rows.first_row[state];
    Enclosure best = ApplyToRow(chosen, values, allowed);
    for (RowIndex row = chosen + 1; row < model_.rows.first_row[state + 1]; ++row) {
      const Enclosure other = ApplyToRow(row, values, allowed);
      chosen = other.upper < best.upper ? row : chosen;
      best = {std::min(best.lower, other.lower), std::min(best.upper, other.upper)};
    }
    Decide(state, chosen);
    *results++ = best;
  }
}

Enclosure ModelBackup::ApplyToRow(RowIndex row, const double* values, double tolerance) {
  return AddCost(objective_.row_costs[row],
                 model_.ControlsOf(row) != nullptr
                     ? ApplyToControlledRow(row, values, tolerance)
                     : Enclose(FindReply(model_.rows.Row(row),
                                         StakesOf(model_, objective_, row, values), pivots_[row])));
}

// The search over controls takes finite values. An infinite one is replaced by the most extreme of
// the others, which leaves a bound on one side only.
Enclosure ModelBackup::ApplyToControlledRow(RowIndex row, const double* values, double tolerance) {
  const IntervalRow hull = model_.rows.Row(row);
  Stakes stakes = StakesOf(model_, objective_, row, values);
  thread_local std::vector<double> worths;
  worths.resize(hull.size);
  bool any_huge = false;
  for (int i = 0; i < hull.size; ++i) {
    worths[i] = stakes.discount * values[hull.successors[i]] +
                (stakes.entry_costs != nullptr ? stakes.entry_costs[i] : 0);
    any_huge |= IsHuge(worths[i]);
  }
  if (!any_huge) return ApplyToControls(row, worths, tolerance);

  Enclosure finite = {0, 0};
  for (const double worth : worths) {
    if (!IsHuge(worth)) finite = {std::min(finite.lower, worth), std::max(finite.upper, worth)};
  }
  for (double& worth : worths) worth = std::clamp(worth, finite.lower, finite.upper);
  Enclosure result = ApplyToControls(row, worths, tolerance);
  for (const bool minimise : {true, false}) {
    stakes.minimise = minimise;
    const double extreme = FindReply(hull, stakes, pivots_[row]).value;
    if (IsHuge(extreme)) (minimise ? result.lower : result.upper) = extreme;
  }
  return result;
}

Enclosure ModelBackup::ApplyToControls(RowIndex row, std::span<const double> worths,
                                       double tolerance) {
  const ControlledRow& controlled = *model_.ControlsOf(row);
  const ControlBackupOptions options = {.maximise = false,
                                        .nature_helps = objective_.nature_helps,
                                        .pay_control_cost = objective_.pays_control_cost,
                                        .tolerance = tolerance,
                                        .method = method_};
  const ControlBackup result = BackUpControls(
      controlled, worths, options, budget_, memories_[model_.controlled_index[row]],
      std::span(controls_).subspan(ControlOffset(row), controlled.controls().size()));
  return {result.bound, result.value};
}

double ModelBackup::UseCheapestControl(RowIndex row) {
  const ControlledRow* controlled = model_.ControlsOf(row);
  if (controlled == nullptr) return objective_.row_costs[row];
  const double least = ApplyToControls(row, std::vector<double>(controlled->size()), 0).upper;
  // A search for a least cost of 0 may end a trifle away from it.
  const bool free = std::abs(least) <= objective_.AllowedWidth(0, 0);
  return objective_.row_costs[row] + (free ? 0 : least);
}

void ModelBackup::Decide(StateIndex state, RowIndex row) {
  decisions_.rows[state] = row;
  if (model_.ControlsOf(row) == nullptr) return;
  std::copy_n(&controls_[ControlOffset(row)], decisions_.stride,
              decisions_.ControlOf(state).begin());
}

Enclosure ModelBackup::Reconsider(StateIndex state, const double* values) {
  return ReconsiderRow(decisions_.rows[state], values);
}

Enclosure ModelBackup::ReconsiderRow(RowIndex row, const double* values) {
  const RowAtControl at(model_, row, ControlOf(row));
  return AddCost(
      CostOfRow(model_, objective_, row, ControlOf(row)),
      Enclose(FindReply(at.bounds(), StakesOf(model_, objective_, row, values), pivots_[row])));
}

void ModelBackup::AppendMoves(StateIndex state, const double* values,
                              std::vector<Hop>& moves) const {
  AppendRowMoves(decisions_.rows[state], values, moves);
}

void ModelBackup::AppendRowMoves(RowIndex row, const double* values,
                                 std::vector<Hop>& moves) const {
  const RowAtControl at(model_, row, ControlOf(row));
  const Stakes stakes = StakesOf(model_, objective_, row, values);
  int pivot = pivots_[row];
  if (model_.ControlsOf(row) != nullptr) FindReply(at.bounds(), stakes, pivot);
  AppendReply(at.bounds(), stakes, pivot, {}, moves);
}

int ModelBackup::Work(StateIndex state) const {
  constexpr int kPerRow = 8;
  constexpr int kPerControlledEntry = 40;
  constexpr int kPerSearch = 100'000;
  std::int64_t work = 0;
  for (const RowIndex row : model_.rows.RowsOf(state)) {
    const std::int64_t size = model_.rows.first_entry[row + 1] - model_.rows.first_entry[row];
    const ControlledRow* controlled = model_.ControlsOf(row);
    if (controlled == nullptr) {
      work += kPerRow + size;
    } else if (controlled->control_case() == ControlCase::kGeneral || objective_.nature_helps) {
      work += kPerSearch;
    } else {
      work += kPerControlledEntry * size;
    }
  }
  return static_cast<int>(std::min<std::int64_t>(work, std::numeric_limits<int>::max()));
}

std::span<const double> ModelBackup::ControlOf(RowIndex row) const {
  const ControlledRow* controlled = model_.ControlsOf(row);
  if (controlled == nullptr) return {};
  return std::span(controls_).subspan(ControlOffset(row), controlled->controls().size());
}

std::size_t ModelBackup::ControlOffset(RowIndex row) const {
  return model_.controlled_index[row] * decisions_.stride;
}

}  // namespace fettle
