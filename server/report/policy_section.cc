#include "server/report/policy_section.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "core/abstraction/policy.h"
#include "core/base/errors.h"
#include "core/continuous/policy.h"
#include "server/kinds/continuous_belief.h"
#include "server/kinds/system_state.h"
#include "server/report/blocks.h"
#include "server/report/condition.h"
#include "server/report/maps.h"
#include "server/report/sections.h"

namespace fettle::report {
namespace {

MapSetting SettingOf(const Findings& findings) {
  const v1::ModelOutline& outline = findings.model->outline();
  MapSetting setting = {.clock = findings.clock,
                        .value_name = ValueName(findings),
                        .axes = *AxesOf(findings.task, outline),
                        .reading_title = findings.reading_title,
                        .step = findings.belief().step(),
                        .subject = findings.subject()};
  for (const auto& variable : outline.variables()) setting.units[variable.name()] = variable.unit();
  for (const auto& control : outline.control_ranges())
    setting.units[control.name()] = control.unit();
  return setting;
}

struct Painter {
  void operator()(std::monostate /*none*/) const {}
  void operator()(const ContinuousPolicy* policy) const {
    const absl::StatusOr<Belief> marked = server::FromProto(policy->model(), findings.belief());
    DrawPolicy(section, *policy, marked.ok() ? &*marked : nullptr, SettingOf(findings), budget);
  }
  void operator()(const SystemPolicy* policy) const {
    const SystemModel& model = policy->model();
    const SystemState marked =
        server::SystemStates(model).Of(findings.belief()).value_or(model.start);
    DrawPolicy(section, *policy, marked, SettingOf(findings), budget);
  }
  void operator()(const auto* policy) const {
    DrawPolicy(section, *policy, SettingOf(findings), budget);
  }

  Element section;
  const Findings& findings;
  Budget& budget;
};

}  // namespace

absl::StatusOr<std::vector<int>> AxesOf(const v1::ReportTask& task,
                                        const v1::ModelOutline& outline) {
  std::vector<int> axes;
  if (task.axes().empty()) return axes;
  if (outline.variables().empty()) {
    return FieldError("axes", "only a continuous POMDP or a stochastic system takes them");
  }
  if (task.axes_size() > 2 || (task.axes_size() == 2 && task.axes(0) == task.axes(1))) {
    return FieldError("axes", "give one variable, or two different ones");
  }
  std::vector<std::string> names;
  for (const auto& variable : outline.variables()) names.push_back(variable.name());
  for (const std::string& name : task.axes()) {
    const absl::StatusOr<int> axis = FindName("variable", name, names);
    if (!axis.ok()) return WithinField("axes", axis.status());
    axes.push_back(*axis);
  }
  return axes;
}

void FindCondition(const server::CompiledPolicy& policy, Findings& findings) {
  const server::CorePolicy core = policy.core();
  const auto* const continuous = std::get_if<const ContinuousPolicy*>(&core);
  if (continuous == nullptr) return;
  const ContinuousModel& model = (*continuous)->model();
  const std::vector<int> axes = *AxesOf(findings.task, findings.model->outline());
  const Vector condition = ConditionOf(model);
  const auto first = std::ranges::find_if(condition, [](double entry) { return entry != 0; });
  const int variable = axes.empty() ? static_cast<int>(first - condition.begin()) : axes.front();
  findings.condition = model.variable_names[variable];
  findings.failure_limit = FailureLimit(model, DirectionOf(variable));
  const std::optional<GaugeScale> scale = GaugeScale::Find(model, variable);
  const bool has_unit = !findings.model->outline().variables(variable).unit().empty();
  if (!scale || has_unit || !axes.empty() || !VariableOf(condition)) return;
  findings.shown = std::bind_front(&GaugeScale::Reading, *scale);
  findings.reading_title = findings.fit && IsTheFittedModel(findings)
                               ? findings.fit->plot().value_label()
                               : "reading of " + scale->inspection();
}

void AddPolicy(Element section, const server::CompiledPolicy& policy, const Findings& findings,
               const Limits& limits, std::stop_token stop) {
  Budget budget(limits, std::move(stop));
  std::visit(Painter{section, findings, budget}, policy.core());
  if (budget.reason()) AddNote(section, "The drawing was cut short by a limit on time or memory.");
}

}  // namespace fettle::report
