// How uncertain the estimates of wear are, and a process that allows for that.

#pragma once

#include "core/fit/estimate.h"
#include "core/fit/wear_search.h"

namespace fettle::fit {

// The two optima of a search.
struct Optima {
  Candidate likeliest;
  Candidate restricted;
};

// The profile-likelihood interval of a mean or a searched parameter. With few lives the usual one
// is too short, so a mean's threshold comes from Student's t, and the rest use the restricted
// likelihood.
Estimate Profile(WearSearch& search, const Optima& optima, Parameter parameter, double confidence);

// The wear to expect of one more unit: the restricted estimates, with the errors of the two means
// added to the spreads. A drift has no spread of rates, so its diffusion takes that error, as it
// stands after `horizon`.
Wear Widen(const WearSearch& search, const Candidate& restricted, double horizon);

}  // namespace fettle::fit
