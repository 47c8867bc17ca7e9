#include "core/abstraction/policy.h"

#include <algorithm>
#include <utility>

namespace fettle {
namespace {

Interval Overlap(Interval a, Interval b) {
  return {std::max(a.low, b.low), std::min(a.high, b.high)};
}

}  // namespace

double abstraction::PlanBytes(const SystemModel& model, double cells) {
  return model.horizon.value_or(1) * cells * (2 + model.control_count()) * sizeof(double);
}

SystemPolicy::SystemPolicy(std::shared_ptr<const SystemModel> model, abstraction::Grid grid,
                           abstraction::Plan plan)
    : model_(std::move(model)), grid_(std::move(grid)), plan_(std::move(plan)) {
  for (const SystemModel::Control& control : model_->controls) {
    default_control_.push_back(control.Nearest(control.range.middle()));
  }
  const std::optional<int> horizon = model_->horizon;
  for (int step = 0; step < horizon.value_or(1); ++step) {
    cost_ranges_.push_back(model_->CostRange(horizon ? *horizon - step : horizon));
  }
  if (plan_.stages.empty()) {
    mean_gap_ = cost_ranges_[0].width();
    return;
  }
  double volume = 0;
  for (int cell = 0; cell < grid_.cell_count(); ++cell) {
    const abstraction::CellPosition position = grid_.PositionOf(cell);
    if (grid_.PlaceOf(position) != Place::kOpen) continue;
    const double share = grid_.ShareOfVolume(position);
    volume += share;
    mean_gap_ += share * CostsAt(cell, 0).width();
  }
  if (volume > 0) mean_gap_ /= volume;
}

SystemAdvice SystemPolicy::Advise(const SystemState& state, int step) const {
  const Place place = model_->PlaceOf(state);
  return Answer(place, place == Place::kOpen ? grid_.Locate(state) : 0, step,
                state == model_->start);
}

SystemAdvice SystemPolicy::AdviseCell(int cell, int step) const {
  return Answer(grid_.PlaceOf(grid_.PositionOf(cell)), cell, step, false);
}

std::size_t SystemPolicy::bytes() const {
  const double cells = plan_.stages.empty() ? 0 : grid_.cell_count();
  return grid_.bytes() + static_cast<std::size_t>(abstraction::PlanBytes(*model_, cells));
}

Interval SystemPolicy::CostsAt(int cell, int step) const {
  if (plan_.stages.empty()) return cost_ranges_[step];
  const abstraction::Stage& stage = plan_.stages[step];
  return Overlap(cost_ranges_[step], {stage.lower[cell], stage.upper[cell]});
}

SystemAdvice SystemPolicy::Answer(Place place, int cell, int step, bool at_start) const {
  Interval costs = {model_->FinalCost(place), model_->FinalCost(place)};
  std::span<const double> control;
  if (place == Place::kOpen && step != model_->horizon) {
    if (!model_->horizon) step = 0;
    costs = CostsAt(cell, step);
    if (at_start && step == 0 && plan_.start) costs = Overlap(costs, *plan_.start);
    const std::size_t count = model_->control_count();
    control = plan_.stages.empty()
                  ? std::span(default_control_)
                  : std::span(plan_.stages[step].controls).subspan(cell * count, count);
  }
  const Interval bounds = model_->InOwnTerms(costs);
  return {place, control, model_->InOwnTerms(costs.high), bounds.low, bounds.high};
}

}  // namespace fettle
