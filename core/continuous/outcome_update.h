// Bayes' rule for an outcome, whose chance may be any function of the state.

#pragma once

#include "core/continuous/outcome_chances.h"
#include "core/continuous/posterior.h"

namespace fettle {

// Adds what becomes of one component: by quadrature over the directions that the chance depends on,
// in as many pieces as the posterior's shape along the first of them needs.
void UpdateByOutcome(const Gaussian& prior, const OutcomeChances& chances, int outcome,
                     Posterior& posterior);

}  // namespace fettle
