// Records drawn from known processes, and how often fits to them cover the truth.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "core/fit/fit_ratings.h"
#include "core/fit/fit_wear.h"

namespace fettle::fit {

struct WearStudy {
  Form form;
  Wear truth;
  int lives;
  int readings;  // In each, at uneven gaps of 1 on average.
};

// The usual cases, each with 15 lives of 12 readings.
WearStudy DriftStudy();
WearStudy RandomRateStudy();  // It falls, from starts that vary.
WearStudy PowerLawStudy();

// A power law is integrated in small steps of its differential equation, not by its linear scale.
Lives Simulate(const WearStudy& study, std::uint64_t seed);

// The share of `fits` of the true form whose interval covers the truth, in the estimates' order.
std::vector<std::pair<Parameter, double>> Coverage(const WearStudy& study, int fits);

// The share of `fits` that choose each form, or that are refused and so have none.
std::map<std::optional<Form>, double> Choices(const WearStudy& study, int fits);

struct RatingStudy {
  Chain truth;  // In a tick.
  int lives;
  int readings;
  int ticks_in_step = 1;  // A step takes a time of 1.
  int longest_gap = 1;    // In ticks. Gaps are from 1 to this.
};

// Each tick leaves a rating for the next with chance `wear`, and a report is one off with chance
// `error` each way. Every other life is a renewed one.
Chain Ladder(int ratings, double wear, double error);

Lives Simulate(const RatingStudy& study, std::uint64_t seed);

struct RatingCoverage {
  double moves;  // Of the chances of staying.
  double shows;  // Of the chances of a true report.
  double all;    // Of every chance, those that are 0 included.
};

RatingCoverage Coverage(const RatingStudy& study, int fits, bool trusts_reports = false);

}  // namespace fettle::fit
