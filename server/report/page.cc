#include "server/report/page.h"

#include <algorithm>

#include "server/report/blocks.h"
#include "server/report/sections.h"

namespace fettle::report {
namespace {

constexpr std::size_t kShortFigureBytes = 11;
constexpr std::size_t kLongFigureBytes = 80;

void AddCards(Element section, const std::vector<Statement>& statements) {
  if (std::ranges::all_of(statements, &std::string::empty, &Statement::figure)) return;
  const Element cards = section.Add("dl", "cards");
  for (const Statement& statement : statements) {
    if (statement.figure.empty()) continue;
    const Element card = cards.Add("div", "card");
    card.Add("dt").Text(statement.label);
    card.Add("dd", statement.figure.size() > kShortFigureBytes ? "figure long" : "figure")
        .Text(Shortened(statement.figure, kLongFigureBytes));
    card.Add("dd").Text(statement.detail);
  }
}

void AddSummary(Element section, const Findings& findings, v1::ReportResult& result) {
  const std::vector<Statement> statements = Summarise(findings);
  AddCards(section, statements);
  const Facts facts(section);
  for (const Statement& statement : statements) {
    facts.Add(statement.topic, statement.text);
    result.add_summary(statement.topic + ": " + statement.text);
  }
  if (const std::vector<std::string> warnings = WarningsOf(findings); !warnings.empty()) {
    const Element box = section.Add("div", "warnings");
    box.Add("h3").Text("Read before signing");
    const Element list = box.Add("ul");
    for (const std::string& warning : warnings) {
      list.Add("li").Text(warning);
      result.add_warnings(warning);
    }
  }
  const Element signatures = section.Add("div", "signatures");
  for (const char* label : {"Prepared by", "Approved by", "Date"})
    signatures.Add("div").Text(label);
}

}  // namespace

std::string WritePage(const Findings& findings, const std::function<void(Element)>& draw_policy,
                      v1::ReportResult& result) {
  result.set_title(findings.title);
  const Page page(findings.title);
  const Element header = page.body().Add("header");
  header.Add("p", "kicker")
      .Text(findings.policy || findings.plan ? "Maintenance plan" : "Wear report");
  header.Add("h1").Text(findings.title);
  header.Add("p").Text(Date(findings.unix_seconds));
  const Element links = header.Add("nav");
  const Element main = page.body().Add("main");
  const auto open = [&](const std::string& id, std::string_view heading) {
    result.add_sections(id);
    links.Add("a").Set("href", "#" + id).Text(Capitalised(id));
    const Element section = main.Add("section").Set("id", id);
    section.Add("h2").Text(heading);
    return section;
  };
  AddSummary(open("summary", "Summary"), findings, result);
  if (findings.fit) AddFit(open("fit", "How the units wear"), *findings.fit);
  if (findings.policy) draw_policy(open("policy", "What the policy does"));
  if (findings.forecast || findings.neglect)
    AddForecast(open("forecast", "What lies ahead"), findings);
  if (findings.comparison) AddComparison(open("comparison", "Beside the usual rules"), findings);
  if (findings.policy) AddConvergence(open("convergence", "How the solver converged"), findings);
  if (findings.plan) AddFleet(open("fleet", "The fleet's coming step"), findings);
  AddSource(open("source", "Where this came from"), findings);
  return page.Html();
}

}  // namespace fettle::report
