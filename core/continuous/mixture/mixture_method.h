// The mixture backup, after Porta, Vlassis, Spaan and Poupart (2006) and Schöbi and Chatzi (2014):
// point-based value iteration on alpha-functions that are sums of free Gaussian components.
//
// It lays no lattice over the state, so it scales to every number of variables.
// docs/mixture-backup.md derives it.

#pragma once

#include <memory>

#include "core/base/budget.h"
#include "core/continuous/method.h"
#include "core/continuous/model.h"

namespace fettle {

std::unique_ptr<Method> NewMixtureMethod(std::shared_ptr<const ContinuousModel> model,
                                         const MethodOptions& options, Budget& budget);

}  // namespace fettle
