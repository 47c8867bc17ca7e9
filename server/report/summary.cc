// What a manager signs: the findings in a few sentences, and every warning.

#include <fmt/core.h>

#include <algorithm>

#include "core/decision/sketch.h"
#include "server/report/choice_colours.h"
#include "server/report/sections.h"

namespace fettle::report {
namespace {

constexpr std::size_t kHashDigits = 12;
constexpr std::size_t kMostWarnings = 20;

using Strategy = v1::CompareResult::Strategy;

// At the model's start it is the solve's value, which is the one that was checked.
std::string ValueText(const Findings& findings) {
  const v1::SolveResult& result = findings.policy->result();
  const double value =
      findings.asset || findings.task.has_belief() ? findings.advice->value() : result.value();
  if (result.terms() != v1::TERMS_CHANCES || value < 1e-4) return Measured(value);
  return value > 0.999 ? Percent(value) : Measured(100 * value) + "%";
}

bool Sees(const v1::ModelOutline& outline, const std::string& name) {
  return std::ranges::any_of(outline.inspections(), [&](const auto& inspection) {
    return inspection.name() == name &&
           (inspection.gives_reading() || inspection.results_size() > 1);
  });
}

std::string ControlsOf(const v1::Answer& advice) {
  std::vector<std::string> settings;
  for (const auto& [name, value] : advice.control()) {
    settings.push_back(Setting(name, value));
  }
  std::ranges::sort(settings);
  return Listed(settings);
}

std::string Next(std::string_view event, const v1::Forecast::Timing& timing, const Wait& wait) {
  if (!timing.has_median()) return {};
  return fmt::format(" Expect the next {} ({}) {}.", event, timing.name(),
                     wait.date.empty() ? "in " + wait.span : "on " + wait.date);
}

Statement WhatToDo(const Findings& findings) {
  const v1::Answer& advice = *findings.advice;
  const v1::ModelOutline& outline = findings.model->outline();
  const bool sees = Sees(outline, advice.inspection());
  const std::string controls = ControlsOf(advice);
  std::string work = ChoiceName(advice.action(), sees ? advice.inspection() : "");
  if (!controls.empty()) work += (work.empty() ? "" : ": ") + controls;
  if (work.empty()) {
    work = advice.has_choice() ? fmt::format("choice {}", advice.choice()) : "nothing to set";
  }
  Statement statement = {
      "What to do",
      fmt::format("{}, in the coming step{}: {}", Capitalised(findings.for_subject()),
                  findings.clock.real() ? " of " + findings.clock.Span(1) : "", work),
      work, "Do now", findings.for_subject()};
  statement.text += sees || outline.inspections().empty() ? "." : ", with no inspection.";
  if (const auto& forecast = findings.forecast) {
    const v1::Forecast::Timing& inspection = forecast->next_inspection();
    const v1::Forecast::Timing& action = forecast->next_action();
    if (!sees && !outline.inspections().empty())
      statement.text += Next("inspection", inspection, Until(inspection.median(), findings.clock));
    if (action.median().steps_ahead() > 1) {
      statement.text += Next("action", action, UntilAction(action.median(), findings.clock));
    }
  }
  return statement;
}

Statement WhatItCosts(const Findings& findings) {
  const v1::Answer& advice = *findings.advice;
  const std::string name = ValueName(findings);
  const std::string value = ValueText(findings);
  const std::string& property = findings.policy->result().property();
  const bool is_cost = advice.terms() == v1::TERMS_COSTS;
  const bool guaranteed = advice.has_choice() || advice.place() != v1::Answer::PLACE_UNSPECIFIED;
  const bool discounted = findings.model->outline().discount() < 1;
  const std::string kind =
      advice.terms() == v1::TERMS_CHANCES
          ? name
          : fmt::format("expected {}{}", discounted ? "discounted " : "total ", name);
  Statement statement = {is_cost ? "What it costs" : "What it achieves",
                         fmt::format("From there on, the {}{} is {}.", kind,
                                     property.empty() ? "" : " for " + property, value),
                         value, Capitalised(name), kind == name ? "from there on" : kind};
  if (guaranteed && !findings.policy->options().optimistic() && property.empty()) {
    statement.text += " The policy is sure to do at least as well.";
  }
  if (const auto& forecast = findings.forecast; forecast && is_cost) {
    statement.text += fmt::format(" Over the next {} it is expected to spend {}, not discounted.",
                                  findings.clock.Span(forecast->rows_size() - 1),
                                  Number(forecast->spend().total().mean()));
  }
  return statement;
}

// The user's own rule, or else the cheapest of the usual ones.
const Strategy* RivalIn(const v1::CompareResult& comparison) {
  const Strategy* rival = nullptr;
  for (const Strategy& strategy : comparison.strategies()) {
    if (!strategy.has_extra_cost()) continue;
    if (strategy.kind() == v1::CompareResult::KIND_OWN_RULE) return &strategy;
    if (strategy.kind() == v1::CompareResult::KIND_POLICY_WITHOUT_RULES) continue;
    if (rival == nullptr || strategy.extra_cost().mean() < rival->extra_cost().mean()) {
      rival = &strategy;
    }
  }
  return rival;
}

Statement WhatItSaves(const Strategy& rival, v1::Terms terms) {
  const bool own = rival.kind() == v1::CompareResult::KIND_OWN_RULE;
  const std::string against = own ? "today's rule" : rival.name();
  const v1::Estimate& extra = rival.extra_cost();
  const std::string amount =
      rival.has_saving() ? Percent(rival.saving().mean()) : Measured(extra.mean());
  const std::string range = rival.has_saving()
                                ? PercentsBetween(rival.saving().low(), rival.saving().high())
                                : Between(extra.low(), extra.high());
  std::string text =
      own ? fmt::format("Against today's rule ({}), ", rival.description())
          : fmt::format("Today's rule was not given. Against the cheapest usual one ({}: {}), ",
                        rival.name(), rival.description());
  if (extra.low() > 0) {
    text += fmt::format("the policy saves {} (95% interval: {}).", amount, range);
  } else {
    text += fmt::format("the policy {}: the saving is {} (95% interval: {}).",
                        extra.high() < 0 ? "costs more" : "shows no clear gain", amount, range);
  }
  const double cost = rival.cost().total().mean();
  const bool earns = terms == v1::TERMS_REWARDS;
  const auto told = [&](double value) {
    return earns ? "earns " + Measured(0 - value) : "costs " + Measured(value);
  };
  text += fmt::format(" Simulated from the model's start, it {} where that rule {}.",
                      told(cost - extra.mean()), told(cost));
  if (rival.breaks_cap()) text += " That rule is " + OverCapPhrase(rival) + ".";
  return {"What it saves", text, amount, "Saving", "against " + against};
}

Statement Risk(const Findings& findings) {
  const v1::Forecast& forecast = findings.forecast ? *findings.forecast : *findings.neglect;
  const std::string span = findings.clock.Span(forecast.rows_size() - 1);
  const bool failed = decision::IsSure(forecast.rows(0).failed().mean());
  if (failed && !findings.forecast) return {"Risk", "It has already failed."};
  const v1::Estimate& chance = forecast.rows().rbegin()->failed_by();
  // A simulation that saw no failure does not show that there is none.
  const std::string figure = chance.mean() == 0 && chance.high() >= 1e-6
                                 ? "under " + Percent(chance.high())
                                 : Percent(chance.mean());
  const std::string_view under = findings.forecast ? "with the policy" : "if nothing is done";
  std::string text =
      fmt::format("{} failure within {} is {} {}",
                  failed ? "It has already failed. The chance of another" : "The chance of a", span,
                  figure, under);
  if (chance.mean() > 0 && Percent(chance.low()) != Percent(chance.high())) {
    text += fmt::format(" (95% interval: {})", PercentsBetween(chance.low(), chance.high()));
  }
  if (findings.forecast && findings.neglect && !failed) {
    text += fmt::format(", and {} if nothing is done",
                        Percent(findings.neglect->rows().rbegin()->failed_by().mean()));
  }
  return {"Risk", text + ".", figure, failed ? "Chance of another failure" : "Chance of failure",
          fmt::format("within {} {}", span, under)};
}

Statement HowSure(const Findings& findings) {
  const v1::SolveResult& result = findings.policy->result();
  std::string text = fmt::format("The solve {}. ", StopPhrase(result.stop_reason()));
  if (result.has_lower() && result.has_upper()) {
    text += fmt::format("From the model's start, the best possible {} is {}. ", ValueName(findings),
                        ProvenPhrase(result));
  } else if (result.value_checked()) {
    text +=
        "Simulation confirms its value to within 1.5%, but no proof rules out a better policy. ";
  } else {
    text += "Its value is not confirmed. ";
  }
  return {"How sure", text + "Every figure takes the model to be right."};
}

std::vector<Statement> Wear(const v1::FitResult& fit, bool alone) {
  const std::string units = Count(fit.unit_count(), "unit");
  const std::string fitted = fmt::format("The {} form was fitted to {} of {}.", fit.form(),
                                         Count(fit.reading_count(), "reading"), units);
  const auto score = std::ranges::find(fit.scores(), fit.form(), &v1::FitScore::form);
  const bool scored = score != fit.scores().end() && score->skipped().empty();
  const std::string coverage = scored ? Percent(score->coverage()) : "";
  const std::string tested = fmt::format(
      "For units left out of the fit, its 90% forecasts held {} of the readings.", coverage);
  if (!alone) return {{"The records", scored ? fitted + " " + tested : fitted}};
  std::vector<Statement> statements = {
      {"The wear", Capitalised(fit.summary()), fit.form(), "Form", "of the wear"},
      {"The records", fitted, Number(fit.reading_count()), "Readings", "of " + units}};
  if (scored) statements.push_back({"How sure", tested, coverage, "Coverage", "of 90% forecasts"});
  return statements;
}

Statement Fleet(const v1::Plan& plan) {
  return {"The fleet", PlanPhrase(plan), Count(plan.work_count(), "asset"), "Fleet's work",
          fmt::format("of {}, at a price of {}", Number(plan.asset_count()), Number(plan.spend()))};
}

Statement Source(const Findings& findings) {
  std::string text;
  if (const auto& policy = findings.policy) {
    text = fmt::format("Model hash {}; policy {}; ", policy->model_hash().substr(0, kHashDigits),
                       policy->name().substr(policy->name().rfind('/') + 1));
  }
  if (findings.fit) text += fmt::format("records {}; ", findings.fit->read().file_name());
  return {"Source", Capitalised(fmt::format("{}Fettle " FETTLE_VERSION "; {}.", text,
                                            Date(findings.unix_seconds)))};
}

}  // namespace

std::vector<Statement> Summarise(const Findings& findings) {
  std::vector<Statement> statements;
  if (findings.advice) statements = {WhatToDo(findings), WhatItCosts(findings)};
  if (const Strategy* rival = findings.comparison ? RivalIn(*findings.comparison) : nullptr) {
    statements.push_back(WhatItSaves(*rival, findings.comparison->terms()));
  }
  const auto& forecast = findings.forecast ? findings.forecast : findings.neglect;
  if (forecast && forecast->has_next_failure()) statements.push_back(Risk(findings));
  if (const std::string rules = RulesPhrase(findings); !rules.empty()) {
    statements.push_back({"Hard rules", rules});
  }
  if (findings.plan) statements.push_back(Fleet(*findings.plan));
  if (findings.fit) {
    std::ranges::move(Wear(*findings.fit, !findings.policy), std::back_inserter(statements));
  }
  if (findings.policy) statements.push_back(HowSure(findings));
  statements.push_back(Source(findings));
  for (Statement& statement : statements) statement.text = Shortened(statement.text, kMaxTextBytes);
  return statements;
}

std::vector<std::string> WarningsOf(const Findings& findings) {
  std::vector<std::string> warnings;
  const auto add = [&](const std::string& warning) {
    std::string text = Shortened(warning, kMaxTextBytes);
    if (std::ranges::count(warnings, text) == 0) warnings.push_back(std::move(text));
  };
  const auto add_those_of = [&](const auto& part) {
    if (part) std::ranges::for_each(part->warnings(), add);
  };
  if (findings.policy) {
    const v1::SolveResult& result = findings.policy->result();
    if (!result.value_checked()) add("The policy's value is not confirmed. Do not rely on it.");
    if (result.stop_reason() != v1::STOP_REASON_CONVERGED) {
      add(fmt::format("The solve {}, before it converged.", StopPhrase(result.stop_reason())));
    }
    add_those_of(&result);
  }
  if (findings.model && findings.fit && findings.fit->ratings().empty() &&
      !IsTheFittedModel(findings)) {
    add("The policy's model does not hold the estimates that these records give. The fit is shown "
        "beside it, and is not what the advice rests on.");
  }
  if (findings.advice && findings.advice->over_cap()) {
    add("No action meets the cap on the chance of failure, so the advice is the safest one.");
  }
  if (findings.asset && findings.asset->surprise()) {
    add("The asset's latest reading was a surprise. Check it, and the model.");
  }
  std::ranges::for_each(findings.warnings, add);
  add_those_of(findings.asset);
  add_those_of(findings.advice);
  add_those_of(findings.fit);
  add_those_of(findings.forecast);
  add_those_of(findings.neglect);
  add_those_of(findings.comparison);
  add_those_of(findings.plan);
  if (const auto count = std::ssize(warnings); count > kMostWarnings + 1) {
    warnings.resize(kMostWarnings);
    warnings.push_back(fmt::format("Left out: {}.", Count(count - kMostWarnings, "more warning")));
  }
  return warnings;
}

}  // namespace fettle::report
