// The two kinds of fit, from lives to a model file and the words that explain it.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/fit/fit_wear.h"
#include "server/fit/model_text.h"
#include "server/fit/plot.h"

namespace fettle::server {

struct NamedEstimate : fit::Estimate {
  std::string name;
  std::string meaning;
  double written = 0;
  std::string rating;
  std::string to;
};

// As `v1::FitResult`.
struct Findings {
  std::string form;
  double log_likelihood = 0;
  std::vector<NamedEstimate> estimates;
  std::vector<fit::FormScore> scores;
  std::string summary;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  ModelFile model;
  double step = 0;
  std::vector<std::string> ratings;
  FitLines lines;
};

// In both, `brief` lacks the step and the life, and a step that is left out is chosen.

struct MeasurementRequest {
  fit::WearOptions wear;
  std::optional<double> step;
  bool widened = true;
  bool said_to_be_new = false;  // At their first rows.
  std::span<const std::string> units;
};

absl::StatusOr<Findings> FitMeasurements(const fit::Lives& lives, const MeasurementRequest& request,
                                         ModelBrief brief, Budget& budget);

struct RatingRequest {
  std::span<const std::string> labels;  // The lives' values are positions among these.
  std::vector<std::string> order;
  std::string limit;
  std::optional<double> step;
  bool intervals = false;
  bool form_is_given = false;
};

absl::StatusOr<Findings> FitRated(const fit::Lives& lives, const RatingRequest& request,
                                  ModelBrief brief, Budget& budget);

}  // namespace fettle::server
