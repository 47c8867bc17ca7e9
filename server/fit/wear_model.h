// Writes fitted wear as a continuous POMDP.

#pragma once

#include <optional>
#include <string_view>

#include "core/fit/fit_wear.h"
#include "server/fit/model_text.h"

namespace fettle::server {

struct ParameterWords {
  std::string_view name;
  std::string_view meaning;
};

ParameterWords WordsFor(fit::Parameter parameter);
std::string_view NameOf(fit::Form form);

ModelFile WriteWearModel(const fit::WearFit& fit, bool widened, std::optional<double> limit,
                         const ModelBrief& brief);

}  // namespace fettle::server
