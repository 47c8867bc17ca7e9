// Fits measured wear by maximum likelihood: the form, the estimates and the process to plan with.

#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "core/fit/estimate.h"
#include "core/fit/form_choice.h"
#include "core/fit/wear_start.h"

namespace fettle::fit {

struct WearOptions {
  std::optional<Form> form;  // Left out: the one that forecasts best.
  std::optional<double> start;
  std::optional<double> gauge_sd;
  std::optional<double> limit;
  double confidence = 0.95;
};

struct WearEstimate : Estimate {
  Parameter parameter = nullptr;
};

struct Outlier {
  Reading reading;
  double error;  // In standard deviations of its forecast.
};

struct WearFit {
  Form form = Form::kDrift;
  Started started;
  Wear wear;
  double log_likelihood = 0;
  std::vector<WearEstimate> estimates;  // Of the parameters that the form has.
  std::vector<FormScore> scores;
  bool drift_in_doubt = false;  // It scored best, but a spread of rates could not be ruled out.
  std::string misfit;           // As `Misfit`. Only a form that was asked for is kept with one.
  Wear widened;  // What to expect of one more unit, given how uncertain the estimates are.
  bool rises = true;
  // About how long a unit takes to reach the limit. With no limit, the greatest age.
  double life = 0;
  std::vector<Outlier> outliers;  // The worst first.
};

// The result does not depend on the number of threads.
absl::StatusOr<WearFit> FitWear(const Lives& lives, const WearOptions& options, Budget& budget);

}  // namespace fettle::fit
