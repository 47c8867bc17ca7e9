// The sections on the solve and on what it was given.

#include <fmt/core.h>

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "server/report/chart.h"
#include "server/report/sections.h"

namespace fettle::report {
namespace {

constexpr int kMostNames = 24;

using Milestone = v1::Policy::Milestone;

struct Course {
  Points values, lower, upper, gaps;
  Extent seconds, late_values, gap_extent;
};

Course CourseOf(const v1::Policy& policy) {
  Course course;
  const int count = policy.convergence_size();
  const double last = policy.result().value();
  for (int i = 0; i < count; ++i) {
    const Milestone& at = policy.convergence(i);
    if (!(at.seconds() > 0)) continue;
    course.seconds.Add(at.seconds());
    course.values.push_back({at.seconds(), at.value()});
    std::vector<double> values = {at.value()};
    if (at.has_lower() && at.has_upper()) {
      course.lower.push_back({at.seconds(), at.lower()});
      course.upper.push_back({at.seconds(), at.upper()});
      values = {at.lower(), at.upper()};
      if (const double gap = at.upper() - at.lower(); gap > 0) {
        course.gaps.push_back({at.seconds(), gap});
        course.gap_extent.Add(gap);
      }
    }
    // The first guesses may be so far off that the rest would be a flat line.
    for (const double value : values) {
      if (i + 2 >= count || last == 0 || std::abs(value - last) <= 2 * std::abs(last)) {
        course.late_values.Add(value);
      }
    }
  }
  return course;
}

void DrawCourse(Element panels, const Findings& findings) {
  const Course course = CourseOf(*findings.policy);
  const Axis time("Time spent solving (seconds)", course.seconds, Axis::Scale::kLog);
  Chart chart(panels, "Value at the start", time,
              {Capitalised(ValueName(findings)), course.late_values});
  if (!course.lower.empty()) {
    chart.Band(course.lower, course.upper, kSky.Paler(0.7), "proven bounds on the optimum");
  }
  chart.Line(course.values, kBlue,
             course.lower.empty() ? "the solver's estimate" : "what the policy guarantees");
  chart.Dots(course.values, kBlue, {}, Mark::kSmallDot);
  if (const v1::SolveResult& result = findings.policy->result(); result.has_check()) {
    chart.Level(result.check().mean(), kInk, "what it achieved in simulation");
  }
  if (course.lower.empty() && findings.policy->result().has_check()) {
    chart.Caption("The estimate starts again whenever the solver makes its approximation finer.");
  }
  if (course.gaps.size() < 2) return;
  Chart gaps(panels, "Distance between the bounds", time,
             {"Upper bound less lower bound", course.gap_extent, Axis::Scale::kLog});
  gaps.Line(course.gaps, kBlue);
  gaps.Dots(course.gaps, kBlue, {}, Mark::kSmallDot);
}

std::string NamesOf(const google::protobuf::RepeatedPtrField<std::string>& names) {
  return Listed({names.begin(), names.end()}, kMostNames);
}

void AddModelFacts(const Facts& facts, const v1::StoredModel& model, const Clock& clock) {
  const v1::ModelOutline& outline = model.outline();
  facts.Add("Model",
            fmt::format("{} ({})", model.name(),
                        absl::StrReplaceAll(model.kind(),
                                            {{"_pomdp", " POMDP"}, {"_mdp", " MDP"}, {"_", " "}})));
  facts.Add("Its SHA-256", model.hash());
  std::string time = clock.real() ? fmt::format("A step is {}. ", clock.Span(1)) : "";
  time += outline.has_horizon() ? fmt::format("The horizon is {}", Count(outline.horizon(), "step"))
                                : "There is no horizon";
  facts.Add("Time", time + (outline.discount() < 1 ? fmt::format(", and the discount is {} a step.",
                                                                 Number(outline.discount(), 6))
                                                   : ", and nothing is discounted."));
  std::vector<std::string> variables, inspections, parameters;
  for (const auto& variable : outline.variables()) {
    variables.push_back(WithUnit(variable.name(), variable.unit()));
  }
  for (const auto& factor : outline.factors()) variables.push_back(factor.name());
  for (const auto& inspection : outline.inspections()) inspections.push_back(inspection.name());
  for (const auto& [name, value] : outline.parameters()) {
    parameters.push_back(fmt::format("{} = {}", name, Number(value, 6)));
  }
  std::ranges::sort(parameters);
  facts.Add("Variables", Listed(variables, kMostNames));
  facts.Add("States", outline.state_count() > 0 ? Number(outline.state_count()) : "");
  facts.Add("Actions", NamesOf(outline.actions()));
  facts.Add("Controls", NamesOf(outline.controls()));
  facts.Add("Inspections", Listed(inspections, kMostNames));
  facts.Add("Parameters", Listed(parameters, kMostNames));
}

}  // namespace

std::string ValueName(const Findings& findings) {
  const v1::Terms terms = findings.policy->result().terms();
  if (terms != v1::TERMS_CHANCES) return terms == v1::TERMS_COSTS ? "cost" : "reward";
  const std::string& goal = findings.model->outline().goal();
  if (goal.empty()) return "chance";
  return goal == "reach" ? "chance of reaching the goal" : "chance of staying safe";
}

std::string ProvenPhrase(const v1::SolveResult& result) {
  const std::string lower = Number(result.lower(), 5);
  if (lower == Number(result.upper(), 5)) return "proven to be " + lower;
  return "proven to lie from " + Between(result.lower(), result.upper());
}

std::string StopPhrase(v1::StopReason reason) {
  switch (reason) {
    case v1::STOP_REASON_CONVERGED:
      return "converged";
    case v1::STOP_REASON_TIME_LIMIT:
      return "stopped at its time limit";
    case v1::STOP_REASON_MEMORY_LIMIT:
      return "stopped at its memory limit";
    case v1::STOP_REASON_RESOLUTION_LIMIT:
      return "stopped at its finest resolution";
    default:
      return "was cancelled";
  }
}

void AddConvergence(Element section, const Findings& findings) {
  const v1::SolveResult& result = findings.policy->result();
  AddLead(section, fmt::format("The solve {} after {}.", StopPhrase(result.stop_reason()),
                               result.seconds() < 1 ? Number(1e3 * result.seconds(), 2) + " ms"
                                                    : Count(result.seconds(), "second")));
  const auto& course = findings.policy->convergence();
  const auto differs = [&](const Milestone& at) {
    return at.value() != result.value() || at.lower() != result.lower() ||
           at.upper() != result.upper();
  };
  if (std::ranges::any_of(course, differs)) {
    DrawCourse(AddPanels(section), findings);
  } else {
    AddNote(section, course.empty()
                         ? "This policy was stored without the course of its solve."
                         : "Its first answer was its last, so there is no course to draw.");
  }
  section.Add("h3").Text("Where it ended");
  const Facts facts(section);
  facts.Add("Value", Number(result.value(), 6));
  facts.Add("Property", result.property());
  if (result.has_lower() && result.has_upper()) {
    facts.Add("The optimum", ProvenPhrase(result));
  }
  if (result.has_mean_gap()) facts.Add("Mean gap", Number(result.mean_gap()));
  if (result.has_check()) {
    facts.Add("Simulation", fmt::format("{}, with a standard error of {}, over {}",
                                        Number(result.check().mean(), 4),
                                        Number(result.check().standard_error(), 2),
                                        Count(result.check().episodes(), "episode")));
  }
  facts.Add("Method",
            result.method() + (result.resolution().empty() ? "" : ": ") + result.resolution());
}

void AddSource(Element section, const Findings& findings) {
  const Facts facts(section);
  if (findings.fit) {
    facts.Add("Records", fmt::format("{} ({})", findings.fit->read().file_name(),
                                     findings.task.fit().records()));
  }
  if (findings.model) AddModelFacts(facts, *findings.model, findings.clock);
  if (const auto& policy = findings.policy) {
    facts.Add("Policy", fmt::format("{}, solved on {} by Fettle {} with seed {}", policy->name(),
                                    Date(policy->create_time().seconds()), policy->fettle_version(),
                                    policy->options().seed()));
  }
  if (const auto& asset = findings.asset) {
    facts.Add("Asset", fmt::format("{}, at step {}, with {} in its log", IdOf(asset->name()),
                                   asset->belief().step(), Count(asset->event_count(), "event")));
  }
  facts.Add("This page", fmt::format("written on {} (UTC) by Fettle " FETTLE_VERSION,
                                     Date(findings.unix_seconds)));
}

}  // namespace fettle::report
