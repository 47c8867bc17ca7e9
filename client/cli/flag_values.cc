#include "client/cli/flag_values.h"

#include <fmt/core.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"

namespace fettle::cli {
namespace {

// Splits "a=1,b=2" into its names and values. `form` shows the user what an item looks like.
std::map<std::string, std::string> SplitAssignments(const std::string& flag,
                                                    const std::string& text,
                                                    const std::string& form) {
  std::map<std::string, std::string> values;
  for (const absl::string_view item : absl::StrSplit(text, ',')) {
    const std::vector<std::string> sides = absl::StrSplit(item, '=');
    if (sides.size() != 2) {
      Refuse(fmt::format("{}: expected {}, not '{}'", flag, form, std::string(item)));
    }
    const std::string name(absl::StripAsciiWhitespace(sides[0]));
    if (!values.emplace(name, sides[1]).second) {
      Refuse(fmt::format("{}: '{}' is given twice", flag, name));
    }
  }
  return values;
}

double Number(const std::string& flag, const std::string& name, const std::string& text) {
  double number = 0;
  if (!absl::SimpleAtod(text, &number) || !std::isfinite(number)) {
    Refuse(fmt::format("{}: {}: expected a finite number, not '{}'", flag, name, text));
  }
  return number;
}

v1::Belief ParseNormals(const std::string& text) {
  v1::Belief belief;
  for (const auto& [name, value] : SplitAssignments("--belief", text, "NAME=MEAN:SD")) {
    const std::vector<std::string> parts = absl::StrSplit(value, ':');
    if (parts.size() != 2) {
      Refuse(fmt::format("--belief: {}: expected MEAN:SD, not '{}'; an sd of 0 means known exactly",
                         name, value));
    }
    v1::IndependentNormals::Normal& normal = (*belief.mutable_normals()->mutable_variables())[name];
    normal.set_mean(Number("--belief", name, parts[0]));
    normal.set_sd(Number("--belief", name, parts[1]));
  }
  return belief;
}

v1::Belief ParseChances(const std::string& text) {
  v1::Belief belief;
  for (const auto& [name, value] :
       SplitAssignments("--belief", text, "NAME=MEAN:SD or NAME=CHANCE")) {
    (*belief.mutable_chances()->mutable_by_name())[name] = Number("--belief", name, value);
  }
  return belief;
}

void ReadCounts(const std::string& flag, const std::optional<std::string>& text,
                google::protobuf::Map<std::string, int>& counts) {
  if (!text) return;
  for (const auto& [name, value] : SplitAssignments(flag, *text, "NAME=N")) {
    if (!absl::SimpleAtoi(value, &counts[name])) {
      Refuse(fmt::format("{}: {}: expected a whole number, not '{}'", flag, name, value));
    }
  }
}

void RequireJson(const google::protobuf::util::Status& status) {
  if (status.ok()) return;
  const std::string cause = status.message().ToString();
  Refuse("--belief: expected a belief in JSON, or an answer that holds one: " +
         cause.substr(0, cause.find('\n')));
}

// Takes a Belief, or the reply of an update or a query that has one inside.
v1::Belief ReadJsonBelief(std::istream& file) {
  constexpr std::size_t kMaxBytes = 64'000'000;
  std::string json;
  for (char c = 0; json.size() < kMaxBytes && file.get(c);) json += c;

  google::protobuf::Struct whole;
  RequireJson(google::protobuf::util::JsonStringToMessage(json, &whole));
  const google::protobuf::Struct* part = &whole;
  for (const char* key : {"update", "belief"}) {
    if (part->fields().contains(key)) part = &part->fields().at(key).struct_value();
  }
  if (part->fields().empty()) Refuse("--belief: the JSON holds no belief");
  json.clear();
  RequireJson(google::protobuf::util::MessageToJsonString(*part, &json));
  v1::Belief belief;
  RequireJson(google::protobuf::util::JsonStringToMessage(json, &belief));
  return belief;
}

v1::Belief ParseBelief(const std::string& text) {
  if (text == "-") return ReadJsonBelief(std::cin);
  if (!text.starts_with('@')) {
    // A rating's name may have a colon, but its chance has none.
    const bool normals = text.find(':', text.rfind('=')) != std::string::npos;
    return normals ? ParseNormals(text) : ParseChances(text);
  }
  std::ifstream file(text.substr(1));
  if (!file) Refuse("--belief: cannot read " + text.substr(1));
  return ReadJsonBelief(file);
}

void AddReadings(const AssetArguments& flags, v1::Report& report) {
  const std::size_t count =
      flags.readings.empty() ? flags.inspections.size() : flags.readings.size();
  if (flags.inspections.size() > 1 && flags.inspections.size() != count) {
    Refuse("--inspection: give one for all readings, or one for each");
  }
  if (!flags.sds.empty() && flags.sds.size() != flags.readings.size()) {
    Refuse("--sd: give one for each reading, with - where the gauge's own holds");
  }
  for (std::size_t i = 0; i < count; ++i) {
    v1::Reading& reading = *report.add_readings();
    if (!flags.inspections.empty()) {
      reading.set_inspection(flags.inspections[std::min(i, flags.inspections.size() - 1)]);
    }
    // Always sent as text, since a grade may be named "3".
    if (!flags.readings.empty()) reading.set_result(flags.readings[i]);
    if (!flags.sds.empty() && flags.sds[i] != "-") {
      reading.set_sd(Number("--sd", fmt::format("reading {}", i + 1), flags.sds[i]));
    }
  }
}

// `Span` has `steps` and a `duration`, with the units of a model file.
template <typename Span>
void ReadSpan(const std::string& flag, const std::string& text, Span& span) {
  constexpr double kDay = 86'400;
  constexpr double kYear = 365.25 * kDay;
  if (int steps = 0; absl::SimpleAtoi(text, &steps)) {
    if (steps < 1) Refuse(flag + ": must be at least 1 step");
    return span.set_steps(steps);
  }
  const std::size_t digits = text.find_last_of("0123456789. ") + 1;
  const std::string unit = absl::AsciiStrToLower(text.substr(digits));
  for (const auto& [symbol, word, size] : {std::tuple("s", std::string("second"), 1.0),
                                           {"min", "minute", 60},
                                           {"h", "hour", 3'600},
                                           {"d", "day", kDay},
                                           {"w", "week", 7 * kDay},
                                           {"mo", "month", kYear / 12},
                                           {"y", "year", kYear}}) {
    if (unit != symbol && unit != word && unit != word + "s") continue;
    const double seconds = size * Number(flag, text, text.substr(0, digits));
    if (seconds <= 0 || seconds > 10'000 * kYear)
      Refuse(flag + ": must be above 0 and at most 10000y");
    *span.mutable_duration() =
        google::protobuf::util::TimeUtil::MicrosecondsToDuration(std::llround(seconds * 1e6));
    return;
  }
  Refuse(
      fmt::format("{}: expected a whole number of steps, or a number and one of s, min, h, d, w, "
                  "mo and y, not '{}'",
                  flag, text));
}

template <typename Options>
void CopyLimits(const v1::SolveOptions& limits, Options& options) {
  if (limits.has_time_limit()) options.set_time_limit(limits.time_limit());
  if (limits.has_memory_limit()) options.set_memory_limit(limits.memory_limit());
  options.set_threads(limits.threads());
}

}  // namespace

v1::Belief BeliefOf(const Arguments& arguments) {
  v1::Belief belief = arguments.belief ? ParseBelief(*arguments.belief) : v1::Belief();
  if (arguments.state) belief.set_state(*arguments.state);
  if (arguments.step) belief.set_step(*arguments.step);
  if (const auto& steps = arguments.steps_since_inspection)
    belief.set_steps_since_inspection(*steps);
  if (arguments.ordered) belief.set_ordered(*arguments.ordered);
  if (arguments.due_in) belief.set_due_in(*arguments.due_in);
  return belief;
}

v1::StepReport ReportOf(const Arguments& arguments) {
  v1::StepReport report = arguments.report;
  if (!arguments.observed) return report;
  for (const auto& [name, value] :
       SplitAssignments("--observed", *arguments.observed, "NAME=VALUE")) {
    (*report.mutable_observed())[name] = std::string(absl::StripAsciiWhitespace(value));
  }
  return report;
}

v1::Report AssetReportOf(const Arguments& arguments) {
  const AssetArguments& flags = arguments.asset;
  const v1::StepReport step = ReportOf(arguments);
  v1::Report report;
  if (arguments.step) report.set_step(*arguments.step);
  if (flags.time) *report.mutable_time() = TimeOf("--time", *flags.time);
  report.set_action(step.action());
  report.set_failed(step.failed());
  *report.mutable_observed() = step.observed();
  if (flags.control) {
    for (const auto& [name, value] : SplitAssignments("--control", *flags.control, "NAME=X")) {
      (*report.mutable_control())[name] = Number("--control", name, value);
    }
  }
  AddReadings(flags, report);
  if (arguments.state) report.set_state(*arguments.state);
  if (flags.corrects) report.set_corrects(*flags.corrects);
  if (flags.retracts) report.set_retracts(*flags.retracts);
  return report;
}

google::protobuf::Map<std::string, std::string> PairsOf(const std::string& flag,
                                                        const std::vector<std::string>& items) {
  google::protobuf::Map<std::string, std::string> pairs;
  for (const std::string& item : items) {
    const std::size_t equals = item.find('=');
    if (equals == item.npos) Refuse(fmt::format("{}: expected KEY=VALUE, not '{}'", flag, item));
    if (!pairs.insert({item.substr(0, equals), item.substr(equals + 1)}).second) {
      Refuse(fmt::format("{}: '{}' is given twice", flag, item.substr(0, equals)));
    }
  }
  return pairs;
}

google::protobuf::RepeatedPtrField<std::string> ItemsOf(const std::optional<std::string>& text) {
  google::protobuf::RepeatedPtrField<std::string> items;
  if (!text) return items;
  for (const absl::string_view item : absl::StrSplit(*text, ',')) {
    items.Add(std::string(absl::StripAsciiWhitespace(item)));
  }
  return items;
}

google::protobuf::Timestamp TimeOf(const std::string& flag, const std::string& text) {
  for (const char* form : {"%E4Y-%m-%d", "%E4Y-%m-%d%ET%H:%M:%E*S %Ez", "%E4Y-%m-%d %H:%M:%E*S %Ez",
                           "%E4Y-%m-%d%ET%H:%M %Ez", "%E4Y-%m-%d %H:%M %Ez"}) {
    absl::Time time;
    if (!absl::ParseTime(form, text, &time, nullptr)) continue;
    if (time == absl::InfiniteFuture() || time == absl::InfinitePast()) break;
    return google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(absl::ToUnixMicros(time));
  }
  Refuse(
      fmt::format("{}: expected a date such as 2024-03-01, or a time with its zone such as "
                  "2024-03-01T14:30:00Z or 2024-03-01T14:30:00+01:00, not '{}'",
                  flag, text));
}

v1::AbstractOptions AbstractOptionsOf(const Arguments& arguments) {
  v1::AbstractOptions options;
  ReadCounts("--cells", arguments.cells, *options.mutable_cells());
  ReadCounts("--pieces", arguments.pieces, *options.mutable_pieces());
  CopyLimits(arguments.solve, options);
  return options;
}

v1::FitTask FitTaskOf(const Arguments& arguments) {
  v1::FitTask task;
  *task.mutable_read() = arguments.records.read;
  *task.mutable_columns() = arguments.records.columns;
  v1::FitOptions& options = *task.mutable_options() = arguments.records.fit;
  *options.mutable_ratings() = ItemsOf(arguments.records.ratings);
  CopyLimits(arguments.solve, options);
  return task;
}

v1::ForecastOptions ForecastOptionsOf(const Arguments& arguments) {
  constexpr double kLongestForecastSeconds = 60;
  const DecisionArguments& flags = arguments.decision;
  v1::ForecastOptions options;
  options.set_no_action(flags.no_action);
  if (flags.length) ReadSpan("--for", *flags.length, options);
  for (const std::string& level : ItemsOf(flags.levels)) {
    options.add_levels(Number("--levels", *flags.levels, level));
  }
  if (flags.episodes) options.set_episodes(*flags.episodes);
  options.set_seed(arguments.solve.seed());
  if (arguments.solve.has_time_limit()) {
    options.set_time_limit(std::min(arguments.solve.time_limit(), kLongestForecastSeconds));
  }
  return options;
}

v1::CompareOptions CompareOptionsOf(const Arguments& arguments) {
  const DecisionArguments& flags = arguments.decision;
  v1::MaintenanceRule rule = flags.own_rule;
  if (flags.age) ReadSpan("--age", *flags.age, *rule.mutable_age());
  if (flags.period) ReadSpan("--every", *flags.period, *rule.mutable_period());
  if (const auto& first = flags.first_inspection) {
    ReadSpan("--first", *first, *rule.mutable_first_inspection());
  }
  v1::CompareOptions options;
  if (rule.ByteSizeLong() > 0) *options.mutable_own_rule() = rule;
  if (flags.episodes) options.set_episodes(*flags.episodes);
  options.set_seed(arguments.solve.seed());
  options.set_threads(arguments.solve.threads());
  if (arguments.solve.has_time_limit()) options.set_time_limit(arguments.solve.time_limit());
  return options;
}

v1::ModelOverrides OverridesOf(const Arguments& arguments) {
  v1::ModelOverrides overrides = arguments.overrides;
  if (arguments.settings.empty()) return overrides;
  const std::string settings = absl::StrJoin(arguments.settings, ",");
  for (const auto& [name, value] : SplitAssignments("--set", settings, "NAME=X")) {
    (*overrides.mutable_parameters())[name] = Number("--set", name, value);
  }
  return overrides;
}

}  // namespace fettle::cli
