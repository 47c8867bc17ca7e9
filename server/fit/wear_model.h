// Writes fitted wear as a continuous POMDP.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/fit/fit_wear.h"
#include "server/fit/model_text.h"

namespace fettle::server {

struct ParameterWords {
  std::string_view name;
  std::string meaning;
};

// `time` is what a time of 1 is called.
ParameterWords WordsFor(fit::Parameter parameter, std::string_view time = "unit of time");

// For a fit that has a `misfit`.
std::string MisfitWarning(const fit::WearFit& fit);

ModelFile WriteWearModel(const fit::WearFit& fit, bool widened, std::optional<double> limit,
                         const ModelBrief& brief);

}  // namespace fettle::server
