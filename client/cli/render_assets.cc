// Assets and their logs as text for people.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "client/cli/phrases.h"
#include "client/cli/render.h"
#include "client/cli/terminal.h"
#include "client/cli/warnings.h"

namespace fettle::cli {
namespace {

std::string Choice(const v1::Answer& answer) {
  if (answer.policy().empty()) return "none";
  if (answer.place() > v1::Answer::PLACE_OPEN) return "none: the run has ended";
  Phrases phrases;
  for (const auto& [name, value] : answer.control()) phrases.push_back(name + "=" + Number(value));
  std::ranges::sort(phrases);
  if (!answer.action().empty()) phrases.insert(phrases.begin(), answer.action());
  if (phrases.empty()) phrases.push_back(fmt::format("choice {}", answer.choice()));
  if (!answer.inspection().empty()) phrases.push_back("inspection " + answer.inspection());
  return Joined(phrases);
}

// `Reply` is an asset or an event, here and below.
template <typename Reply>
std::string BeliefInALine(const Reply& reply) {
  constexpr std::size_t kMostRatings = 3;
  const v1::Belief& belief = reply.belief();
  Phrases phrases;
  if (belief.has_state()) {
    phrases.push_back(belief.state());
  } else if (belief.has_point()) {
    phrases.push_back(Pairs(belief.point().variables()));
  } else {
    for (const auto& [name, mean] : reply.mean()) {
      phrases.push_back(fmt::format("{} {} ± {:.2g}", name, Number(mean), reply.sd().at(name)));
    }
    std::ranges::sort(phrases);
    std::vector<std::pair<double, std::string>> ranked;
    for (const auto& [name, chance] : reply.chances()) ranked.emplace_back(-chance, name);
    std::ranges::sort(ranked);
    ranked.resize(std::min(ranked.size(), kMostRatings));
    for (const auto& [rank, name] : ranked)
      phrases.push_back(fmt::format("{} {:.3g}", name, -rank));
  }
  if (belief.failed()) phrases.emplace_back("failed");
  return Joined(phrases);
}

template <typename Reply>
std::string BeliefAndAdvice(const Reply& reply) {
  if (!reply.has_belief()) return "";
  v1::UpdatedBelief summary;
  *summary.mutable_belief() = reply.belief();
  *summary.mutable_mean() = reply.mean();
  *summary.mutable_sd() = reply.sd();
  *summary.mutable_chances() = reply.chances();
  *summary.mutable_marginals() = reply.marginals();
  const bool seen = reply.belief().has_state() || reply.belief().has_point();
  const std::string belief = seen ? fmt::format("State at step {}: {}\n", reply.belief().step(),
                                                Printable(BeliefInALine(reply)))
                                  : Render(summary);
  return "\n" + belief + (reply.has_recommendation() ? "\n" + Render(reply.recommendation()) : "");
}

std::string Reported(const v1::Report& report) {
  if (report.has_retracts()) return fmt::format("retracts '{}'", report.retracts());
  Phrases phrases;
  if (!report.action().empty()) phrases.push_back(report.action());
  if (!report.control().empty()) phrases.push_back(Pairs(report.control()));
  for (const v1::Reading& reading : report.readings()) {
    const Phrases words = {
        reading.inspection(),
        reading.has_reading() ? fmt::format("{}", reading.reading()) : reading.result(),
        reading.has_sd() ? fmt::format("(sd {})", reading.sd()) : ""};
    phrases.push_back(Joined(words, " "));
  }
  if (!report.observed().empty()) phrases.push_back(Pairs(report.observed()));
  if (report.has_state()) phrases.push_back("state " + report.state());
  if (report.has_point()) phrases.push_back("state " + Pairs(report.point().variables()));
  if (report.failed()) phrases.emplace_back("failed");
  return fmt::format(
      "{}{}: {}", report.has_corrects() ? fmt::format("corrects '{}'; ", report.corrects()) : "",
      report.has_time() ? Time(report.time()) : fmt::format("step {}", report.step()),
      phrases.empty() ? "nothing done or seen" : Joined(phrases));
}

std::string Deed(const v1::Event& event) {
  if (event.has_report()) return Reported(event.report());
  if (event.kind() == v1::Event::KIND_MOVED) return "moved from " + event.previous_policy();
  if (event.kind() == v1::Event::KIND_DELETED) return "deleted";
  Phrases phrases = {event.kind() == v1::Event::KIND_CREATED ? "created" : "labels changed"};
  if (!event.labels().empty()) phrases.push_back(Pairs(event.labels()));
  for (const std::string& key : event.removed_labels()) phrases.push_back("no " + key);
  return Joined(phrases);
}

void AddRows(const v1::Event& event, Table& table) {
  const std::string id = event.event_id().empty() ? "" : "'" + event.event_id() + "', ";
  table.Add({fmt::format("Event {}", event.sequence()),
             fmt::format("{}received {} from {}", id, Time(event.receive_time()), event.caller())});
  table.Add({"Says", Deed(event)});
  table.AddIfAny("Annotations", Pairs(event.annotations()));
  if (!event.amended_by().empty()) {
    table.Add({"Out of force", fmt::format("amended by '{}'", event.amended_by())});
  }
  if (event.has_as_of()) table.Add({"As of", Time(event.as_of())});
}

}  // namespace

std::string Render(const v1::Asset& asset) {
  Table table;
  table.Add({"Asset", asset.name()});
  table.AddIfAny("Labels", Pairs(asset.labels()));
  if (asset.has_start_time()) table.Add({"Start", Time(asset.start_time())});
  table.Add({"Events", std::to_string(asset.event_count())});
  table.Add({"Updated", Time(asset.update_time())});
  if (asset.has_as_of()) table.Add({"As of", Time(asset.as_of())});
  if (!asset.has_recommendation()) table.Add({"Policy", asset.policy()});
  return table.Text() + BeliefAndAdvice(asset);
}

std::string Render(const v1::Event& event) {
  Table table;
  table.Add({"Asset", event.asset()});
  AddRows(event, table);
  if (event.repeated()) table.Add({"Repeat", "it was there already, and nothing has changed"});
  if (!event.has_recommendation()) table.Add({"Policy", event.policy()});
  return table.Text() + BeliefAndAdvice(event);
}

std::string Render(const v1::ListAssetsResponse& list) {
  Table table;
  table.Add({"NAME", "EVENTS", "STEP", "ADVICE", "LABELS", "POLICY"});
  for (const v1::Asset& asset : list.assets()) {
    table.Add({asset.name(), std::to_string(asset.event_count()),
               std::to_string(asset.belief().step()),
               Choice(asset.recommendation()) + (WarningsOf(asset).empty() ? "" : " (!)"),
               Pairs(asset.labels()), asset.policy()});
  }
  return table.Text();
}

std::string Render(const v1::ListEventsResponse& history) {
  Phrases entries;
  for (const v1::Event& event : history.events()) {
    Table table;
    AddRows(event, table);
    table.Add(
        {"Known", fmt::format("at step {}: {}", event.belief().step(), BeliefInALine(event))});
    table.Add({"Advised", Choice(event.recommendation())});
    table.Add({"Policy", event.policy()});
    for (const std::string& warning : WarningsOf(event)) table.Add({"Warned", warning});
    entries.push_back(table.Text());
  }
  return Joined(entries, "\n");
}

std::string Render(const v1::WatchAssetsResponse& news) {
  std::string text;
  for (const v1::Event& event : news.events()) {
    Phrases phrases = {Time(event.receive_time()), event.asset(), event.event_id(), Deed(event)};
    if (event.has_belief()) phrases.push_back("-> " + Choice(event.recommendation()));
    if (event.surprise()) phrases.emplace_back("SURPRISE");
    text += Printable(Joined(phrases, "  ")) + "\n";
  }
  return text;
}

std::string Render(const v1::MoveAssetsResponse& moves) {
  Table table;
  int moved = 0;
  int changed = 0;
  int refused = 0;
  for (const v1::MoveAssetsResponse::Outcome& outcome : moves.outcomes()) {
    moved += outcome.moved() ? 1 : 0;
    if (!outcome.changed() && !outcome.has_refusal()) continue;
    if (changed + refused == 0) table.Add({"ASSET", "OLD ADVICE", "NEW ADVICE"});
    ++(outcome.has_refusal() ? refused : changed);
    table.Add({outcome.asset(), Choice(outcome.before()),
               outcome.has_refusal() ? "REFUSED: " + outcome.refusal().message()
                                     : Choice(outcome.after())});
  }
  return table.Text() + fmt::format("Assets: {}; moved: {}; with other advice: {}; refused: {}\n",
                                    moves.outcomes_size(), moved, changed, refused);
}

}  // namespace fettle::cli
