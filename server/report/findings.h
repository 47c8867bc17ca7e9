// All that a page tells, before it is written.

#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "fettle/v1/asset.pb.h"
#include "fettle/v1/plan.pb.h"
#include "fettle/v1/report.pb.h"
#include "server/report/wording.h"

namespace fettle::report {

// Each part is there only where it applies.
struct Findings {
  // What the advice and the forecasts start from, such as "asset P-101".
  std::string subject() const {
    if (asset) return "asset " + std::string(IdOf(asset->name()));
    return task.has_belief() ? "the given start" : "the model's start";
  }

  std::string for_subject() const { return (asset ? "for " : "from ") + subject(); }

  const v1::Belief& belief() const { return asset ? asset->belief() : task.belief(); }

  v1::ReportTask task;
  std::string title;
  Clock clock;
  std::int64_t unix_seconds = 0;  // When the page is made.
  std::optional<v1::FitResult> fit;
  std::optional<v1::StoredModel> model;
  std::optional<v1::Policy> policy;
  std::optional<v1::Asset> asset;
  std::optional<v1::Answer> advice;
  std::optional<v1::Forecast> forecast;  // Under the policy.
  std::optional<v1::Forecast> neglect;   // With no action, over the same steps.
  std::optional<v1::CompareResult> comparison;
  std::optional<v1::Plan> plan;
  std::vector<std::string> warnings;  // The report's own.

  // Of a continuous POMDP: the variable that tells most, and where it fails if that is known.
  std::string condition;
  std::optional<double> failure_limit;
  // If it is better known by a gauge's reading: what that is called, and the reading of a value.
  std::string reading_title;
  std::function<double(double)> shown = std::identity();
};

// Of each forecast: the fan's two bands, and its median.
inline constexpr std::array<double, 5> kFanLevels = {0.05, 0.25, 0.5, 0.75, 0.95};

}  // namespace fettle::report
