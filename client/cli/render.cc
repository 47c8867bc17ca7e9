#include "client/cli/render.h"

#include <fmt/format.h>
#include <google/protobuf/util/json_util.h>

#include <cmath>
#include <map>
#include <vector>

#include "absl/strings/ascii.h"
#include "client/cli/failure.h"
#include "client/cli/phrases.h"
#include "client/cli/terminal.h"

namespace fettle::cli {
namespace {

std::string StateOf(const v1::Job& job) {
  return Words(v1::Job::State_Name(job.state()), "STATE_");
}

std::string Noun(v1::Terms terms) {
  return terms == v1::TERMS_CHANCES ? "chance" : terms == v1::TERMS_REWARDS ? "reward" : "cost";
}

std::string Expected(v1::Terms terms) {
  return terms == v1::TERMS_CHANCES ? "Chance" : "Expected " + Noun(terms);
}

std::string Estimate(double mean, double standard_error, unsigned episodes) {
  return fmt::format("{} ± {:.2g} (standard error, {} episodes)", Number(mean), standard_error,
                     episodes);
}

std::string TaskName(const v1::Task& task) {
  if (task.has_solve()) return "solve " + task.solve().model();
  if (task.has_abstract()) return "abstract " + task.abstract().model();
  if (task.has_fit()) return "fit " + task.fit().records();
  if (task.has_compare()) return "compare " + task.compare().policy();
  if (task.has_fleet()) return "fleet " + task.fleet().model();
  if (task.has_import_assets()) return "import " + task.import_assets().records();
  if (task.has_report()) return "report";
  return "simulate " + task.simulate().policy();
}

template <typename Result>
void AddValue(const Result& result, Table& table) {
  table.Add({Expected(result.terms()), Value(result.value(), result.value_checked())});
  if (result.has_lower() && result.has_upper()) {
    table.Add({"Optimum",
               fmt::format("proven between {:.9g} and {:.9g}", result.lower(), result.upper())});
  }
}

template <typename Names>
void AddNames(const std::string& heading, const Names& names, Table& table) {
  if (!names.empty()) table.Add({heading, Listed(names)});
}

void AddRows(const v1::SolveResult& result, Table& table) {
  if (!result.property().empty()) table.Add({"Property", result.property()});
  AddValue(result, table);
  if (result.has_mean_gap()) table.Add({"Mean gap", Number(result.mean_gap())});
  if (result.has_check()) {
    const v1::SolveResult::Check& check = result.check();
    table.Add({"Simulated", Estimate(check.mean(), check.standard_error(), check.episodes())});
  }
  table.Add({"Stopped",
             fmt::format("{}, after {:.3g} s", Words(result.stop_reason()), result.seconds())});
  table.Add({"Method", result.method() + ": " + result.resolution()});
  if (!result.control_case().empty()) table.Add({"Control case", result.control_case()});
  table.Add({"Policy", result.policy()});
}

void AddRows(const v1::SimulateResult& result, Table& table) {
  table.Add({"Mean " + Noun(result.terms()),
             Estimate(result.mean(), result.standard_error(), result.episodes())});
  if (result.has_out_of_range()) {
    table.Add({"Out of range", fmt::format("{:.2f}% of steps", 100 * result.out_of_range())});
  }
  if (result.stop_reason() != v1::STOP_REASON_CONVERGED) {
    table.Add({"Stopped", Words(result.stop_reason())});
  }
  table.Add({"Policy", result.policy()});
}

void AddRows(const v1::ModelOutline& outline, Table& table) {
  if (!outline.goal().empty()) table.Add({"Goal", outline.goal()});
  table.Add({"Discount", fmt::format("{}", outline.discount())});
  table.Add(
      {"Horizon", outline.has_horizon() ? fmt::format("{} steps", outline.horizon()) : "no end"});
  if (outline.has_step_length()) table.Add({"Step length", Length(outline.step_length())});

  std::vector<std::string> lines;
  for (const auto& [name, value] : Sorted(outline.parameters())) {
    lines.push_back(fmt::format("{} = {}", name, value));
  }
  table.AddList("Parameters", std::exchange(lines, {}));
  for (const auto& variable : outline.variables()) {
    const std::string range =
        fmt::format("{} to {}", Number(variable.min()), Number(variable.max()));
    lines.push_back(variable.name() + ": " + WithUnit(range, variable.unit()) +
                    (variable.cells() > 0 ? fmt::format(", in {} cells", variable.cells()) : ""));
  }
  for (const auto& factor : outline.factors()) {
    lines.push_back(factor.name() + (factor.observed() ? " (always seen): " : ": ") +
                    Listed(factor.values()));
  }
  table.AddList("Variables", std::exchange(lines, {}));
  if (outline.choice_count() > 0) {
    table.Add({"Size", fmt::format("{} states, {} choices, {} transitions", outline.state_count(),
                                   outline.choice_count(), outline.transition_count())});
  } else if (outline.state_count() > outline.ratings_size()) {
    table.Add({"Size", fmt::format("{} states", outline.state_count())});
  }
  AddNames("Ratings", outline.ratings(), table);
  AddNames("Actions", outline.actions(), table);
  for (const auto& control : outline.control_ranges()) {
    const std::string range = control.values().empty()
                                  ? fmt::format("{} to {}", control.min(), control.max())
                                  : Listed(control.values());
    lines.push_back(control.name() + ": " + WithUnit(range, control.unit()));
  }
  if (lines.empty()) AddNames("Controls", outline.controls(), table);
  table.AddList("Controls", std::exchange(lines, {}));
  if (!outline.control_case().empty()) table.Add({"Control case", outline.control_case()});
  AddNames("Labels", outline.labels(), table);
  for (const auto& inspection : outline.inspections()) {
    std::string shows = fmt::format("{}", fmt::join(inspection.results(), ", "));
    if (shows.empty()) shows = inspection.gives_reading() ? "a reading" : "nothing";
    lines.push_back(fmt::format("{}: shows {}", inspection.name(), shows));
  }
  table.AddList("Inspections", lines);
  AddNames("Observations", outline.observations(), table);
  if (outline.observation_count() > outline.observations_size()) {
    table.Add({"Observations", std::to_string(outline.observation_count())});
  }
  table.AddList("Rules", {outline.rules().begin(), outline.rules().end()});
}

void AddRows(const v1::AbstractResult& result, Table& table) {
  table.Add({"Model", result.model().name()});
  table.Add({"Made", fmt::format("{}, in {:.3g} s", result.resolution(), result.seconds())});
  AddRows(result.model().outline(), table);
}

std::string Ending(v1::Answer::Place place) {
  if (place == v1::Answer::PLACE_OUTSIDE) return "the state is outside the range";
  return place == v1::Answer::PLACE_REACH ? "the state is in a 'reach' box"
                                          : "the state is in an 'avoid' box";
}

// The likeliest first.
std::string RenderChances(const std::string& heading,
                          const google::protobuf::Map<std::string, double>& chances) {
  std::multimap<double, std::string, std::greater<>> ranked;
  for (const auto& [name, chance] : Sorted(chances)) ranked.emplace(chance, name);
  Table table;
  table.Add({heading, "CHANCE"});
  double rest = 0;
  for (int rank = 0; const auto& [chance, name] : ranked) {
    if (rank++ < kMostListed) {
      table.Add({name, Number(chance)});
    } else {
      rest += chance;
    }
  }
  if (ranked.size() > kMostListed) {
    table.Add({fmt::format("{} others", ranked.size() - kMostListed), Number(rest)});
  }
  return table.Text();
}

std::string RenderDistribution(const v1::UpdatedBelief& updated) {
  std::map<std::string, std::string> factors;
  for (const auto& [name, chances] : updated.marginals()) {
    factors[name] = RenderChances(name, chances.by_name());
  }
  std::string text;
  for (const auto& [name, table] : factors) text += (text.empty() ? "" : "\n") + table;
  if (!text.empty()) return text;
  if (!updated.chances().empty()) return RenderChances("RATING", updated.chances());
  Table table;
  table.Add({"VARIABLE", "MEAN", "SD"});
  for (const auto& [name, mean] : Sorted(updated.mean())) {
    table.Add({name, Number(mean), Number(updated.sd().at(name))});
  }
  return table.Text();
}

// For a model whose state is seen.
std::string RenderControlAnswer(const v1::Answer& answer) {
  Table advice;
  if (answer.place() > v1::Answer::PLACE_OPEN) {
    advice.Add({"Control", "none: the run has ended, since " + Ending(answer.place())});
  } else if (!answer.action().empty()) {
    advice.Add({"Action", answer.action()});
  } else if (answer.control().empty() && answer.has_choice()) {
    advice.Add({"Action", fmt::format("choice {}", answer.choice())});
  }
  for (std::string heading = "Control"; const auto& [name, value] : Sorted(answer.control())) {
    advice.Add({std::exchange(heading, ""), fmt::format("{} = {}", name, Number(value))});
  }
  AddValue(answer, advice);
  advice.Add({"Policy", answer.policy()});
  if (answer.distribution().empty()) return advice.Text();

  Table chances;
  chances.Add({"SUCCESSOR", "CHANCE"});
  for (const auto& [name, chance] : Sorted(answer.distribution()))
    chances.Add({name, Number(chance)});
  return advice.Text() + "\n" + chances.Text();
}

template <typename Result>
std::string TableOf(const Result& result) {
  Table table;
  AddRows(result, table);
  return table.Text();
}

}  // namespace

std::string ToJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(message, &json, options);
  if (!status.ok()) throw Failure(absl::InternalError(status.ToString()));
  return json + "\n";
}

std::string Render(const v1::SolveResult& result) { return TableOf(result); }

std::string Render(const v1::SimulateResult& result) { return TableOf(result); }

std::string Render(const v1::AbstractResult& result) { return TableOf(result); }

std::string Render(const v1::Answer& answer) {
  if (answer.alternatives().empty()) return RenderControlAnswer(answer);
  // A model with observations has no inspections to name.
  const bool inspects = !answer.inspection().empty();
  Table advice;
  advice.Add({"Action", answer.action()});
  if (inspects) advice.Add({"Inspection", answer.inspection()});
  AddValue(answer, advice);
  if (answer.has_failure_chance()) {
    advice.Add({"Chance of failure", Number(answer.failure_chance(), 2) + " in the next step" +
                                         (answer.over_cap() ? " (OVER THE CAP)" : "")});
  }
  advice.Add({"Policy", answer.policy()});

  Table alternatives;
  const auto add = [&](std::vector<std::string> row) {
    if (!inspects) row.erase(row.begin() + 1);
    alternatives.Add(std::move(row));
  };
  add({"ACTION", "INSPECTION", absl::AsciiStrToUpper(Noun(answer.terms())), "WORSE BY"});
  for (const v1::Answer::Alternative& other : answer.alternatives()) {
    add({other.action(), other.inspection(), Number(other.value()),
         Number(std::abs(other.value() - answer.value()))});
  }
  return advice.Text() + "\n" + alternatives.Text() +
         (answer.has_update() ? "\n" + Render(answer.update()) : "");
}

std::string Render(const v1::UpdatedBelief& updated) {
  const v1::Belief& belief = updated.belief();
  Phrases known = {fmt::format("Belief at step {}", belief.step())};
  if (belief.steps_since_inspection() > 0) {
    known.push_back(Count(belief.steps_since_inspection(), "step") + " since an inspection");
  }
  if (!belief.ordered().empty()) {
    known.push_back(
        fmt::format("with {} on order and due {}", Printable(belief.ordered()),
                    belief.due_in() == 0 ? "next" : "after " + Count(belief.due_in(), "step")));
  }
  if (belief.failed()) known.emplace_back("with a failure announced");
  return Joined(known) + ":\n" + RenderDistribution(updated);
}

std::string Render(const v1::StoredModel& model) {
  Table table;
  table.Add({"Model", model.name() + (model.has_create_time() ? "" : " (valid; not stored)")});
  if (model.has_create_time()) table.Add({"Created", Time(model.create_time())});
  table.Add({"Kind", fmt::format("{}, in {}s", model.kind(), Noun(model.outline().terms()))});
  AddRows(model.outline(), table);
  return table.Text();
}

std::string Render(const v1::ExportModelResponse& exported) {
  Table table;
  for (const v1::File& file : exported.files().files()) table.Add({"Wrote", file.name()});
  return table.Text();
}

std::string Render(const v1::Policy& policy) {
  Table table;
  AddRows(policy.result(), table);
  table.Add({"Model hash", policy.model_hash()});
  table.Add({"Seed", std::to_string(policy.options().seed())});
  v1::SolveOptions others = policy.options();
  others.clear_seed();
  table.Add({"Options", others.ByteSizeLong() == 0 ? "the defaults" : others.ShortDebugString()});
  table.Add({"Created", Time(policy.create_time()) + ", by Fettle " + policy.fettle_version()});
  return table.Text();
}

std::string Render(const v1::Job& job) {
  Table table;
  table.Add({"Job", job.name()});
  table.Add({"Task", TaskName(job.task())});
  table.Add({"Created", Time(job.create_time())});
  table.Add({"State", StateOf(job)});
  if (job.state() == v1::Job::STATE_RUNNING) table.Add({"Progress", ProgressLabel(job)});
  if (job.has_error()) table.Add({"Error", job.error().message()});
  if (job.result().has_solve()) AddRows(job.result().solve(), table);
  if (job.result().has_simulate()) AddRows(job.result().simulate(), table);
  if (job.result().has_abstract()) AddRows(job.result().abstract(), table);
  const v1::TaskResult& result = job.result();
  table.AddIfAny("Page", result.report().file().name());
  return Joined({table.Text(), result.has_fit() ? Render(result.fit()) : "",
                 result.has_compare() ? Render(result.compare()) : "",
                 result.has_fleet() ? Render(result.fleet()) : "",
                 result.has_import_assets() ? Render(result.import_assets()) : ""},
                "\n");
}

std::string Render(const v1::ListModelsResponse& list) {
  Table table;
  table.Add({"NAME", "KIND", "CREATED"});
  for (const v1::StoredModel& model : list.models()) {
    table.Add({model.name(), model.kind(), Time(model.create_time())});
  }
  return table.Text();
}

std::string Render(const v1::ListPoliciesResponse& list) {
  Table table;
  table.Add({"NAME", "VALUE", "STOPPED", "CREATED"});
  for (const v1::Policy& policy : list.policies()) {
    const v1::SolveResult& result = policy.result();
    table.Add({policy.name(), Value(result.value(), result.value_checked()),
               Words(result.stop_reason()), Time(policy.create_time())});
  }
  return table.Text();
}

std::string Render(const v1::ListJobsResponse& list) {
  Table table;
  table.Add({"NAME", "STATE", "SECONDS", "CREATED", "TASK"});
  for (const v1::Job& job : list.jobs()) {
    table.Add({job.name(), StateOf(job), fmt::format("{:.2f}", job.seconds()),
               Time(job.create_time()), TaskName(job.task())});
  }
  return table.Text();
}

double FractionDone(const v1::Job& job) {
  constexpr double kDefaultTimeLimit = 60;
  if (job.progress().has_fraction()) return job.progress().fraction();
  const v1::SolveOptions& options = job.task().solve().options();
  return job.seconds() / (options.has_time_limit() ? options.time_limit() : kDefaultTimeLimit);
}

std::string ProgressLabel(const v1::Job& job) {
  const v1::Progress& progress = job.progress();
  std::string label = fmt::format("{:.1f} s, {}", job.seconds(),
                                  progress.phase().empty() ? StateOf(job) : progress.phase());
  if (progress.has_value()) label += ", value " + Number(progress.value());
  if (progress.has_lower() && progress.has_upper()) {
    label += fmt::format(", between {} and {}", Number(progress.lower()), Number(progress.upper()));
  }
  return label;
}

}  // namespace fettle::cli
