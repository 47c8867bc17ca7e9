#include "server/kinds/happening.h"

#include <fmt/core.h>

#include <cmath>

#include "core/base/errors.h"
#include "core/rules/compile.h"

namespace fettle::server {

absl::Status RefuseUnused(const Happening& happening, std::string_view kind, PartsTaken taken) {
  const auto refuse = [&](std::string_view field) {
    return FieldError(field, fmt::format("{} does not take this", kind));
  };
  const auto given = [](const auto* map) { return map != nullptr && !map->empty(); };
  if (given(happening.controls) && !taken.controls) return refuse("controls");
  if (given(happening.observed) && !taken.observed) return refuse("observed");
  if (!happening.state.empty() && !taken.state) return refuse("state");
  if (happening.point != nullptr && !taken.point) return refuse("point");
  return absl::OkStatus();
}

absl::Status WithinReading(std::size_t index, const absl::Status& error) {
  return WithinField(fmt::format("readings[{}]", index), error);
}

bool IsNeedlessOrder(std::string_view name, std::span<const std::string> actions) {
  return name.starts_with(kOrderPrefix) && std::ranges::count(actions, name) == 0 &&
         std::ranges::count(actions, name.substr(kOrderPrefix.size())) > 0;
}

absl::Status NoIdleAction() {
  return FieldError("action",
                    "is needed for every step, since the model names no `idle` action and has no "
                    "single action without a cost; name one in the model, or with --idle ACTION "
                    "(`ModelOverrides.idle`) when it is loaded or solved");
}

absl::Status FailureAfterRepair(std::string_view action) {
  return FieldError(
      "failed",
      fmt::format("a failure counts as seen after the action, and '{0}' cannot lead to one; if the "
                  "asset failed first, send two events, with '{0}' at a later step or time than "
                  "the failure",
                  action));
}

absl::Status CheckControls(const Happening& happening, std::span<const std::string> names) {
  if (happening.controls == nullptr) return absl::OkStatus();
  for (const auto& [name, value] : *happening.controls) {
    FETTLE_RETURN_IF_ERROR(WithinField("controls", FindName("control", name, names).status()));
    if (!std::isfinite(value)) return FieldError("controls." + name, "must be finite");
  }
  return absl::OkStatus();
}

Sighting SightingOf(const v1::StepReport& report) {
  Sighting sighting = {.inspection = report.inspection()};
  if (report.has_reading()) sighting.reading = report.reading();
  if (report.has_result()) sighting.result = report.result();
  return sighting;
}

}  // namespace fettle::server
