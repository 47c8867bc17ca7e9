// Writes a fitted chain of ratings as a model.

#pragma once

#include <span>
#include <string>

#include "core/fit/fit_ratings.h"
#include "server/fit/model_text.h"

namespace fettle::server {

// In both, the ratings go from the best to the worst, and those from `failed` on count as failed.

// A discrete POMDP, whose inspections err.
ModelFile WriteRatingPomdp(const fit::RatingFit& fit, std::span<const std::string> ratings,
                           int failed, const ModelBrief& brief);

// An interval MDP, whose bounds are the confidence intervals.
ModelFile WriteRatingIntervals(const fit::RatingFit& fit, std::span<const std::string> ratings,
                               int failed, const ModelBrief& brief);

}  // namespace fettle::server
