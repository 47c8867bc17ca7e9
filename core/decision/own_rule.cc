#include "core/decision/own_rule.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <vector>

#include "core/base/errors.h"

namespace fettle::decision {
namespace {

constexpr int kLongestSpan = 1'000'000'000;

template <typename Named>
std::vector<std::string> NamesOf(const std::vector<Named>& items) {
  std::vector<std::string> names;
  for (const Named& item : items) names.push_back(item.name);
  return names;
}

// The only one of `fitting`, which is not empty.
absl::StatusOr<int> OnlyOne(std::string_view field, const std::vector<int>& fitting,
                            const std::vector<std::string>& names) {
  constexpr std::size_t kMostListed = 8;
  if (fitting.size() == 1) return fitting.front();
  std::vector<std::string_view> listed;
  for (std::size_t i = 0; i < std::min(fitting.size(), kMostListed); ++i)
    listed.push_back(names[fitting[i]]);
  return FieldError(
      field, fmt::format("must be named, as it could be any of: {}", fmt::join(listed, ", ")));
}

absl::StatusOr<int> ReadAction(const Outline& outline, const std::string& name) {
  const std::vector<std::string> names = NamesOf(outline.actions);
  if (!name.empty()) {
    const absl::StatusOr<int> action = FindName("action", name, names);
    if (!action.ok()) return WithinField("action", action.status());
    if (*action == outline.idle) return FieldError("action", "is the idle action");
    if (outline.IsOrder(*action))
      return FieldError("action", "is an order; name the action itself, which is ordered ahead");
    return *action;
  }
  for (const bool must_renew : {true, false}) {
    std::vector<int> fitting;
    for (int a = 0; a < outline.actions.size(); ++a) {
      const Outline::Action& action = outline.actions[a];
      if (action.mends && (action.renews || !must_renew)) fitting.push_back(a);
    }
    if (!fitting.empty()) return OnlyOne("action", fitting, names);
  }
  return FieldError("action", "no action of this model changes the asset's condition");
}

absl::StatusOr<double> ReadThreshold(const Outline::Probe& probe, const RuleSpec& spec) {
  if (!probe.results.empty()) {
    const std::string text = spec.reading ? fmt::format("{}", *spec.reading) : spec.result;
    FETTLE_ASSIGN_OR_RETURN(const int result, FindName("result", text, probe.results));
    return result;
  }
  double reading = spec.reading.value_or(0);
  const char* const end = spec.result.data() + spec.result.size();
  const auto [stop, error] = std::from_chars(spec.result.data(), end, reading);
  if ((!spec.reading && (stop != end || error != std::errc())) || !std::isfinite(reading)) {
    return absl::InvalidArgumentError(
        fmt::format("'{}' is a gauge, so it needs a finite number, as in 0.5", probe.name));
  }
  return reading;
}

absl::StatusOr<int> ReadProbe(const Outline& outline, const RuleSpec& spec) {
  if (outline.probes.empty())
    return FieldError("period", "no inspection of this model sees anything");
  const std::vector<std::string> names = NamesOf(outline.probes);
  if (!spec.inspection.empty()) {
    const absl::StatusOr<int> probe = FindName("inspection", spec.inspection, names);
    return probe.ok() ? probe : WithinField("inspection", probe.status());
  }
  std::vector<int> fitting;
  for (int i = 0; i < outline.probes.size(); ++i) {
    if (outline.probes.size() == 1 || ReadThreshold(outline.probes[i], spec).ok())
      fitting.push_back(i);
  }
  if (fitting.empty())
    return FieldError("threshold", fmt::format("no inspection shows '{:.60}'", spec.result));
  return OnlyOne("inspection", fitting, names);
}

absl::Status CheckParts(const RuleSpec& spec) {
  for (const auto& [field, steps] :
       {std::pair("age", spec.age), {"period", spec.period}, {"first_inspection", spec.first}}) {
    if (steps && (*steps < 1 || *steps > kLongestSpan))
      return FieldError(field, fmt::format("must be from 1 to {} steps", kLongestSpan));
  }
  const bool has_threshold = spec.reading || !spec.result.empty();
  if (spec.period && !has_threshold)
    return FieldError("threshold", "is missing; give the reading or result that calls for action");
  if (!spec.period && (has_threshold || spec.first || !spec.inspection.empty()))
    return FieldError("period", "is missing; give the time between inspections");
  if (!spec.period && !spec.age)
    return FieldError("age", "is missing; a rule needs an age, a period, or both");
  return absl::OkStatus();
}

}  // namespace

std::string WhyNoRule(const Outline& outline) {
  if (!outline.idle) return "the model has no idle action; name one with `idle`";
  if (!outline.actions[*outline.idle].always_allowed)
    return "some rating forbids the idle action, and a rule cannot know when";
  return "";
}

absl::StatusOr<OwnRule> ReadOwnRule(const Outline& outline, const RuleSpec& spec) {
  if (const std::string why = WhyNoRule(outline); !why.empty())
    return absl::InvalidArgumentError(why);
  FETTLE_RETURN_IF_ERROR(CheckParts(spec));
  FETTLE_ASSIGN_OR_RETURN(const int action, ReadAction(outline, spec.action));
  if (!outline.actions[action].always_allowed) {
    return FieldError("action", fmt::format("some rating forbids '{}', and a rule cannot know when",
                                            outline.actions[action].name));
  }
  OwnRule own = {.rule = {.action = action, .age = spec.age}};
  if (!spec.period) return own;
  FETTLE_ASSIGN_OR_RETURN(const int probe, ReadProbe(outline, spec));
  own.probe = &outline.probes[probe];
  const absl::StatusOr<double> seen = ReadThreshold(*own.probe, spec);
  if (!seen.ok()) return WithinField("threshold", seen.status());
  own.seen = *seen;
  own.rule.watch = Rule::Watch{.first = spec.first.value_or(*spec.period), .period = *spec.period};
  return own;
}

absl::Status SetThreshold(std::span<const WearScale> scales, OwnRule& own) {
  std::optional<Rule::Watch>& watch = own.rule.watch;
  if (!watch) return absl::OkStatus();
  watch->scale = &*std::ranges::find(scales, own.probe, &WearScale::probe);
  watch->threshold = watch->scale->Wear(own.seen);
  if (watch->scale->clear) return absl::OkStatus();
  return FieldError("threshold",
                    fmt::format("which side of it means more wear cannot be told, as what '{}' "
                                "shows has no trend with failure, running cost or age",
                                own.probe->name));
}

}  // namespace fettle::decision
