// The search for the likeliest wear of one form.
//
// The mean start and the mean rate are found in closed form. The other parameters are searched, a
// standard deviation s as log(1 + s^2 / small^2): that is a variance near 0, where the likelihood
// has a slope in it, and a logarithm further out.

#pragma once

#include <optional>
#include <vector>

#include "core/fit/minimize.h"
#include "core/fit/wear_guess.h"
#include "core/fit/wear_likelihood.h"

namespace fettle::fit {

enum class Criterion {
  kLikelihood,
  kRestricted,  // With the two means integrated out, which takes the bias from the variances.
};

struct Candidate {
  Wear wear;
  double loss = 0;  // Minus the logarithm of the criterion.
  // Of the estimated means, were the other parameters known. The start's is on the linear scale.
  double start_variance = 0;
  double rate_variance = 0;
};

// A searched parameter as a coordinate.
struct Axis {
  Parameter parameter;
  double scale;
  double lower;
  double upper;

  double Coordinate(double value) const;
  double Value(double coordinate) const;
};

// Not thread-safe. The lives and the budget must outlive it.
class WearSearch {
 public:
  // `near` is an estimate from other lives like these, if there is one.
  WearSearch(const Lives& lives, const Givens& givens, const std::optional<Wear>& near,
             Budget& budget);

  // The likeliest wear. It also sets `curvature`.
  Candidate FindLikeliest();

  // Sets `curvature`, which `Improve` needs, to the likelihood's at `wear`.
  void MeasureCurvature(const Wear& wear);

  // The best from `wear` along the axes at the positions `free`, and in the means but for `held`.
  Candidate Improve(const Wear& wear, Criterion criterion, std::span<const int> free,
                    double tolerance, Parameter held = nullptr);

  // The best in the means alone.
  Candidate Evaluate(Wear wear, Criterion criterion, Parameter held = nullptr);

  // Those that need a pass over the readings come last.
  const std::vector<Axis>& axes() const { return axes_; }
  std::vector<int> all_axes() const;
  const Table& curvature() const { return curvature_; }

  const Lives& lives() const { return lives_; }
  const Givens& givens() const { return givens_; }
  // How many lives show a start.
  int starts() const { return starts_; }
  // The degrees of freedom behind the variance of the mean rate.
  int rate_freedom() const;

 private:
  struct Beginning {
    Guess guess;
    std::optional<Axis> exponent;
  };

  static Beginning Begin(const Lives& lives, const Givens& givens, const std::optional<Wear>& near,
                         Budget& budget);
  Objective Along(const Wear& wear, Criterion criterion, std::span<const int> free, Parameter held);
  Wear Moved(Wear wear, std::span<const int> free, const Point& point) const;
  Point Coordinates(const Wear& wear, std::span<const int> free) const;
  Candidate Descend(const Wear& wear);

  const Lives& lives_;
  Givens givens_;
  std::optional<Wear> near_;
  int starts_;
  Beginning beginning_;
  WearLikelihood likelihood_;
  std::vector<Axis> axes_;
  Table curvature_;
};

// Up to this many readings, a pass over them is too quick to be worth saving.
inline constexpr int kFewReadings = 20'000;

}  // namespace fettle::fit
