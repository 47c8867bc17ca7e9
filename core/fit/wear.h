// The process that measured wear follows.
//
// On a linear scale, a unit's condition is z(t) = z(0) + b t + diffusion W(t), where W is a Wiener
// process, and z(0) and the rate b are normal and drawn once for each life. A reading is the
// condition on the measured scale, plus the gauge's normal error. Under a power law,
// dx/dt = b (x / reference)^exponent gives the linear scale; otherwise the two scales are one.

#pragma once

#include <cmath>
#include <optional>
#include <string_view>

#include "core/fit/lives.h"

namespace fettle::fit {

enum class Form { kDrift, kRandomRate, kPowerLaw };

std::string_view NameOf(Form form);

struct Wear {
  double rate = 0;
  double rate_sd = 0;
  double diffusion = 0;
  double gauge_sd = 0;
  double start = 0;  // On the measured scale.
  double start_sd = 0;
  double exponent = 0;
  double reference = 0;  // Where the two scales meet and have one slope. 0: there is no power law.

  double Linear(double measured) const {
    return reference == 0 ? measured : LinearOfLog(std::log(measured / reference));
  }
  // Given log(measured / reference).
  double LinearOfLog(double log) const {
    const double power = 1 - exponent;
    return reference * (1 + (power == 0 ? log : std::expm1(power * log) / power));
  }
  // Past the end of the scale, 0 or infinity.
  double Measured(double linear) const;
  // Of `Linear`.
  double Slope(double measured) const {
    return reference == 0 ? 1 : std::pow(measured / reference, -exponent);
  }
  // Of a new unit's condition at `age`, on the linear scale.
  double VarianceAt(double age) const {
    return start_sd * start_sd + age * (diffusion * diffusion + age * rate_sd * rate_sd);
  }
};

using Parameter = double Wear::*;

// What a fit takes as given.
struct Givens {
  Form form = Form::kDrift;
  std::optional<double> start;
  std::optional<double> gauge_sd;
};

// The Kalman filter of one life's condition and rate.
class Track {
 public:
  struct Seen {
    double error = 0;  // In standard deviations of its forecast.
    double log_density = 0;
    double condition = 0;  // The likeliest once it is seen, on the measured scale.
    double variance = 0;   // Of that.
  };

  Track(const Wear& wear, const Life& life);

  // Readings come in order of age. The first of a life of unknown age has no forecast.
  Seen See(const Reading& reading);

 private:
  Wear wear_;
  bool placed_;
  double age_ = 0;
  double level_;
  double rate_;
  double level_variance_;
  double covariance_ = 0;
  double rate_variance_;
};

}  // namespace fettle::fit
