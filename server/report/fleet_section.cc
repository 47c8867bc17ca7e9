#include <fmt/core.h>

#include <algorithm>

#include "server/report/blocks.h"
#include "server/report/sections.h"

namespace fettle::report {
namespace {

using Item = v1::Plan::Item;
using Items = google::protobuf::RepeatedPtrField<Item>;
using Holds = Table::Holds;

void NoteLeftOut(Element section, int count, int listed) {
  if (listed >= count) return;
  AddNote(section, fmt::format("These are the first {} of {}. The plan's CSV lists them all.",
                               Number(listed), Number(count)));
}

void AddBar(Table& table, const Items& items, const Item& item, double (Item::*amount)() const,
            Colour colour) {
  double most = 0;
  for (const Item& other : items) most = std::max(most, (other.*amount)());
  AddBlock(table.BarCell(), 0, (item.*amount)() / most, Table::kBarHeight, colour);
}

void ListWork(Element section, const v1::Plan& plan) {
  if (plan.work().empty()) return;
  section.Add("h3").Text("Work, in order of priority");
  Table table(section, {{"Rank", Holds::kNumber},
                        {"Asset"},
                        {"Action"},
                        {"Inspection"},
                        {"Price", Holds::kNumber},
                        {"Saves", Holds::kNumber},
                        {"", Holds::kBar}});
  int rank = 0;
  for (const Item& item : plan.work()) {
    table.Row()
        .Cell(Number(++rank))
        .Cell(IdOf(item.asset()), item.forced().empty() ? "" : "cannot wait: " + item.forced());
    table.Cell(item.action()).Cell(item.inspection());
    table.Cell(Number(item.price())).Cell(Measured(item.saving()));
    AddBar(table, plan.work(), item, &Item::saving, kBlue);
  }
  NoteLeftOut(section, plan.work_count(), plan.work_size());
}

void ListDeferred(Element section, const v1::Plan& plan) {
  if (plan.deferred().empty()) return;
  section.Add("h3").Text("Deferred, the dearest to defer first");
  Table table(section, {{"Asset"},
                        {"Advised action"},
                        {"Advised inspection"},
                        {"Price", Holds::kNumber},
                        {"Deferring costs", Holds::kNumber},
                        {"", Holds::kBar}});
  for (const Item& item : plan.deferred()) {
    table.Row().Cell(IdOf(item.asset()), item.price() > 0 ? "gets lesser work" : "");
    table.Cell(item.advised_action()).Cell(item.advised_inspection());
    table.Cell(Number(item.advised_price())).Cell(Measured(item.deferral_cost()));
    AddBar(table, plan.deferred(), item, &Item::deferral_cost, kOrange);
  }
  NoteLeftOut(section, plan.deferred_count(), plan.deferred_size());
}

void ListUnadvised(Element section, const v1::Plan& plan) {
  if (plan.unadvised().empty()) return;
  section.Add("h3").Text("Without advice");
  Table table(section, {{"Asset"}, {"Why"}});
  for (const v1::Plan::Unadvised& item : plan.unadvised()) {
    table.Row().Cell(IdOf(item.asset())).Cell(item.reason());
  }
  NoteLeftOut(section, plan.unadvised_count(), plan.unadvised_size());
}

}  // namespace

std::string PlanPhrase(const v1::Plan& plan) {
  std::string text = fmt::format("The coming step has work for {} of {}, at a price of {}",
                                 Number(plan.work_count()), Count(plan.asset_count(), "asset"),
                                 Number(plan.spend()));
  if (plan.has_budget()) text += " against a budget of " + Number(plan.budget());
  text += plan.saving() == 0
              ? "."
              : fmt::format(". Net of that price, it saves {}.", Number(plan.saving()));
  if (plan.work_count() == 0)
    text =
        fmt::format("The coming step has no work for the {}.", Count(plan.asset_count(), "asset"));
  if (plan.deferred_count() > 0) {
    text += fmt::format(" Deferring work on {} costs {}; all the advised work would take {}.",
                        Count(plan.deferred_count(), "asset"), Number(plan.deferral_cost()),
                        Number(plan.advised_spend()));
  }
  return text;
}

void AddFleet(Element section, const Findings& findings) {
  const v1::Plan& plan = *findings.plan;
  AddLead(section, PlanPhrase(plan));
  std::vector<std::string> labels;
  for (const auto& [key, value] : findings.task.fleet().labels()) {
    labels.push_back(fmt::format("{}={}", key, value));
  }
  std::ranges::sort(labels);
  const Facts facts(section);
  facts.Add("Assets", labels.empty() ? "all" : "those labelled " + Listed(labels));
  if (plan.has_as_of()) facts.Add("As of", Date(plan.as_of().seconds()));
  if (plan.forced_spend() > 0)
    facts.Add("Cannot wait", Number(plan.forced_spend()) + " of the price");
  if (plan.has_budget()) {
    facts.Add("How good it is",
              plan.gap() > 0
                  ? fmt::format("no plan within the budget saves over {} more", Number(plan.gap()))
                  : "no plan within the budget saves more");
  }
  ListWork(section, plan);
  ListDeferred(section, plan);
  ListUnadvised(section, plan);
  AddNote(section,
          "A saving is expected and discounted. It is measured against doing the least that is "
          "allowed in this step, and following the policy afterwards.");
}

}  // namespace fettle::report
