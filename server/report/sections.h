// The sections of a page. Each fills one that already has its heading, and needs its part of the
// findings.

#pragma once

#include <string>
#include <vector>

#include "server/report/findings.h"
#include "server/report/markup.h"
#include "server/report/palette.h"

namespace fettle::report {

// One thing that the summary says.
struct Statement {
  std::string topic;
  std::string text;
  // For a card, if the statement has a headline.
  std::string figure;
  std::string label;
  std::string detail;
};

std::vector<Statement> Summarise(const Findings& findings);
std::vector<std::string> WarningsOf(const Findings& findings);

void AddFit(Element section, const v1::FitResult& fit);
void AddForecast(Element section, const Findings& findings);
void AddComparison(Element section, const Findings& findings);
void AddConvergence(Element section, const Findings& findings);
void AddFleet(Element section, const Findings& findings);
void AddSource(Element section, const Findings& findings);

// What a cost is paid for. It has the same colour in every chart.
struct CostPart {
  std::string_view name;
  Colour colour;
  const v1::Estimate& (v1::Spend::*of)() const;
};

std::vector<CostPart> CostPartsOf(const v1::Spend& spend);

// Whether the model's parameters are the fit's estimates. A fit to ratings has none to compare.
bool IsTheFittedModel(const Findings& findings);

// Phrases that the summary shares with a section.

// What the policy's values are, such as "cost" or "chance of reaching the goal".
std::string ValueName(const Findings& findings);
// "proven to lie from 1.02 to 1.04". The result must have bounds.
std::string ProvenPhrase(const v1::SolveResult& result);
std::string StopPhrase(v1::StopReason reason);

// How long until an event, and its date if it has one.
struct Wait {
  std::string span;
  std::string date;
};
Wait Until(const v1::Forecast::Moment& moment, const Clock& clock);
// The policy acts at the start of a step, whereas inspections and failures come at its end.
Wait UntilAction(const v1::Forecast::Moment& moment, const Clock& clock);

std::string OverCapPhrase(const v1::CompareResult::Strategy& strategy);
std::string RulesPhrase(const Findings& findings);
std::string PlanPhrase(const v1::Plan& plan);

}  // namespace fettle::report
