// The policies that list a decision for each state or cell: an interval MDP's, and a system's.

#include <utility>

#include "core/abstraction/policy.h"
#include "core/base/errors.h"
#include "core/imdp/policy.h"
#include "server/kinds/saved/envelope.h"
#include "server/kinds/saved/forms.h"

namespace fettle::server {
namespace {

absl::StatusOr<PlanStage> RestoreStage(const IntervalModel& model, int most_controls,
                                       const saved::IntervalPolicy::Stage& form) {
  const int states = model.rows.state_count();
  if (form.choices_size() != states || form.lower_size() != states || form.upper_size() != states) {
    return Misfit("states");
  }
  PlanStage stage = {.lower = ToVector(form.lower()), .upper = ToVector(form.upper())};
  Decisions& decisions = stage.decisions;
  decisions.stride = form.controls_size() / states;
  if (decisions.stride < most_controls) return Misfit("controls");
  decisions.controls = ToVector(form.controls());
  decisions.rows.reserve(states);
  for (StateIndex state = 0; state < states; ++state) {
    const int choice = form.choices(state);
    if (choice < 0 || choice >= model.rows.RowsOf(state).size()) return Misfit("choices");
    decisions.rows.push_back(model.rows.first_row[state] + choice);
  }
  return stage;
}

}  // namespace

absl::StatusOr<std::string> SavePolicy(const IntervalPolicy& policy,
                                       const IntervalQuestion& question) {
  const IntervalPlan& plan = policy.plan();
  const RowTable& rows = policy.model().rows;
  saved::Policy whole;
  saved::IntervalPolicy& form = *whole.mutable_interval();
  form.set_property(question.property);
  form.set_optimistic(question.optimistic);
  for (const PlanStage& stage : plan.stages) {
    saved::IntervalPolicy::Stage& added = *form.add_stages();
    added.mutable_choices()->Reserve(rows.state_count());
    for (StateIndex state = 0; state < rows.state_count(); ++state) {
      added.add_choices(stage.decisions.rows[state] - rows.first_row[state]);
    }
    Append(stage.decisions.controls, added.mutable_controls());
    Append(stage.lower, added.mutable_lower());
    Append(stage.upper, added.mutable_upper());
  }
  form.set_drift_lower(plan.drift.lower);
  form.set_drift_upper(plan.drift.upper);
  Append(plan.natures_values, form.mutable_natures_values());
  Append(plan.natures_tie_breaks, form.mutable_natures_tie_breaks());
  return Seal(whole);
}

absl::StatusOr<IntervalPlan> RestorePlan(const IntervalModel& model, std::string_view bytes,
                                         IntervalQuestion& question) {
  FETTLE_ASSIGN_OR_RETURN(const saved::Policy whole, Unseal(bytes));
  if (!whole.has_interval()) return Misfit("kind");
  const saved::IntervalPolicy& form = whole.interval();
  if (form.stages().empty()) return Misfit("steps");
  for (const int size : {form.natures_values_size(), form.natures_tie_breaks_size()}) {
    if (size != 0 && size != model.rows.state_count()) return Misfit("states");
  }
  question = {form.property(), form.optimistic()};
  IntervalPlan plan = {.drift = {form.drift_lower(), form.drift_upper()},
                       .natures_values = ToVector(form.natures_values()),
                       .natures_tie_breaks = ToVector(form.natures_tie_breaks())};
  const int most_controls = model.MostControls();
  for (const saved::IntervalPolicy::Stage& stage : form.stages()) {
    FETTLE_ASSIGN_OR_RETURN(plan.stages.emplace_back(), RestoreStage(model, most_controls, stage));
  }
  return plan;
}

absl::StatusOr<std::string> SavePolicy(const SystemPolicy& policy) {
  saved::Policy whole;
  saved::SystemPolicy& form = *whole.mutable_system();
  for (int axis = 0; axis < policy.grid().size(); ++axis) {
    Append(policy.grid().edges(axis), form.add_edges()->mutable_values());
  }
  for (const abstraction::Stage& stage : policy.plan().stages) {
    saved::SystemPolicy::Stage& added = *form.add_stages();
    Append(stage.lower, added.mutable_lower());
    Append(stage.upper, added.mutable_upper());
    Append(stage.controls, added.mutable_controls());
  }
  if (const std::optional<Interval>& start = policy.plan().start) {
    Append(std::array{start->low, start->high}, form.mutable_at_start());
  }
  return Seal(whole);
}

absl::StatusOr<std::shared_ptr<const SystemPolicy>> RestorePolicy(
    std::shared_ptr<const SystemModel> model, std::string_view bytes) {
  FETTLE_ASSIGN_OR_RETURN(const saved::Policy whole, Unseal(bytes));
  if (!whole.has_system()) return Misfit("kind");
  const saved::SystemPolicy& form = whole.system();
  std::vector<std::vector<double>> edges;
  for (const saved::Numbers& along : form.edges()) edges.push_back(ToVector(along.values()));
  std::optional<abstraction::Grid> grid = abstraction::Grid::WithEdges(*model, std::move(edges));
  if (!grid) return Misfit("grid");
  if (!form.stages().empty() && form.stages_size() != model->horizon.value_or(1)) {
    return Misfit("steps");
  }

  abstraction::Plan plan;
  const std::size_t cells = grid->cell_count();
  for (const saved::SystemPolicy::Stage& saved : form.stages()) {
    if (saved.lower_size() != cells || saved.upper_size() != cells ||
        saved.controls_size() != cells * model->control_count()) {
      return Misfit("cells");
    }
    abstraction::Stage& stage = plan.stages.emplace_back(0, 0);
    stage.lower = ToVector(saved.lower());
    stage.upper = ToVector(saved.upper());
    stage.controls = ToVector(saved.controls());
  }
  if (form.at_start_size() == 2) plan.start = {form.at_start(0), form.at_start(1)};
  return std::make_shared<SystemPolicy>(std::move(model), *std::move(grid), std::move(plan));
}

}  // namespace fettle::server
