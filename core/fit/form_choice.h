// Chooses the form of wear by how well each forecasts lives that were left out of its fit.
//
// Decisions rest on long forecasts. The likelihood, and so AIC, scores each reading given all those
// before it, which are short ones.

#pragma once

#include <string>
#include <vector>

#include "core/fit/wear.h"

namespace fettle::fit {

struct FormScore {
  Form form = Form::kDrift;
  std::string skipped;  // Why it has no score.
  double score = 0;     // The mean log density of the readings that were forecast.
  double coverage = 0;  // Of the 90% intervals.
  // The mean error, in standard deviations, of each life's forecast from half way. It is above 0 if
  // the wear goes further than forecast.
  double overrun = 0;
  int forecasts = 0;
  int lives = 0;  // That had a forecast.

  std::optional<Wear> wear;  // Fitted to all the lives, unless the form cannot be.
  double log_likelihood = 0;
};

// Why `givens.form` cannot be fitted to these lives, or nothing.
std::string Obstacle(const Lives& lives, const Givens& givens);

FormScore ScoreForm(const Lives& lives, const Givens& givens, Budget& budget);

// How the forecasts were too sure, by far more than luck gives a true form, or nothing.
std::string Misfit(const FormScore& score);

// Of the three forms' scores, in order. A power law must win by more than luck would.
Form ChooseForm(std::span<const FormScore> scores, int lives);
Form ChooseStraightForm(std::span<const FormScore> scores, int lives);

}  // namespace fettle::fit
