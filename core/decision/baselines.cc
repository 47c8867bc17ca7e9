#include "core/decision/baselines.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/base/errors.h"
#include "core/decision/own_rule.h"
#include "core/decision/tune.h"

namespace fettle::decision {
namespace {

constexpr std::size_t kMostTried = 8;  // Of the actions, and of the inspections.

template <typename Item>
void KeepFirst(std::vector<Item>& items, std::string_view what, Baselines& baselines) {
  if (items.size() <= kMostTried) return;
  baselines.warnings.push_back(fmt::format("The rules were tuned with only {} of the {} {}.",
                                           kMostTried, items.size(), what));
  items.resize(kMostTried);
}

std::vector<int> ActionsToTry(const Outline& outline, Baselines& baselines) {
  std::vector<int> actions;
  for (int a = 0; a < outline.actions.size(); ++a) {
    if (outline.actions[a].mends && outline.actions[a].always_allowed) actions.push_back(a);
  }
  std::ranges::stable_sort(actions, {}, [&](int a) {
    return std::pair(!outline.actions[a].renews, outline.actions[a].price);
  });
  KeepFirst(actions, "actions: those that renew, and then the cheapest", baselines);
  return actions;
}

std::vector<const Outline::Probe*> ProbesToTry(const Outline& outline, Baselines& baselines) {
  std::vector<const Outline::Probe*> probes;
  for (const Outline::Probe& probe : outline.probes) probes.push_back(&probe);
  std::ranges::stable_sort(probes, {},
                           [&](const auto* probe) { return outline.PriceOf(probe->step); });
  KeepFirst(probes, "inspections: the cheapest", baselines);
  return probes;
}

}  // namespace

absl::StatusOr<Baselines> FindBaselines(const Process& process, const std::optional<RuleSpec>& own,
                                        const Lives& lives, std::uint64_t seed, Budget& budget) {
  const Outline& outline = process.outline();
  std::optional<OwnRule> read;
  if (own) {
    FETTLE_ASSIGN_OR_RETURN(read, ReadOwnRule(outline, *own));
  }
  Baselines baselines;
  if (const std::string why = WhyNoRule(outline); !why.empty()) {
    for (const Kind kind : {Kind::kRunToFailure, Kind::kFixedAge, Kind::kPeriodic})
      baselines.entries.push_back({.kind = kind, .not_applicable = why});
    return baselines;
  }

  const std::vector<int> actions = ActionsToTry(outline, baselines);
  std::vector<const Outline::Probe*> probes = ProbesToTry(outline, baselines);
  const std::size_t tried = probes.size();
  if (read && read->probe != nullptr && std::ranges::count(probes, read->probe) == 0)
    probes.push_back(read->probe);
  if (!budget.Hold(Cycles::BytesFor(tried))) return baselines;
  baselines.scales.resize(probes.size());
  const Halted halted = [&] { return budget.Spent(); };
  // The first unit may be worn already, and show only the end of a life.
  std::vector<Lives> starts = {lives};
  for (const int action : actions) starts.emplace_back(process, halted, action);
  budget.ParallelFor(static_cast<int>(probes.size()), [&](int i) {
    baselines.scales[i] = FindWearScale(process, *probes[i], starts, halted);
  });
  if (budget.Spent()) return baselines;
  if (read) FETTLE_RETURN_IF_ERROR(WithinField("own_rule", SetThreshold(baselines.scales, *read)));

  Tuner tuner(process, actions, std::span(baselines.scales).first(tried), lives, seed, budget);
  if (read) tuner.Enter(read->rule);
  const auto add = [&](Kind kind, Rule (Tuner::*tune)(), std::string_view why_not) {
    baselines.entries.push_back(
        {kind, why_not.empty() ? (tuner.*tune)() : Rule(), std::string(why_not)});
  };
  const std::string_view no_action =
      actions.empty() ? "no action that is always allowed changes the asset's condition" : "";
  add(Kind::kRunToFailure, &Tuner::RunToFailure,
      !outline.can_fail       ? "the model has no failure"
      : outline.forced_action ? ""
                              : no_action);
  add(Kind::kFixedAge, &Tuner::FixedAge, no_action);
  add(Kind::kPeriodic, &Tuner::Periodic, tried == 0 ? "no inspection sees anything" : no_action);
  if (read) baselines.entries.push_back({Kind::kOwnRule, read->rule});
  return baselines;
}

}  // namespace fettle::decision
