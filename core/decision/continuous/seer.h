// The episodes of a continuous POMDP's forecast.
//
// From one reading to the next the policy's actions are fixed. An episode is cut into such legs,
// and beside its own true state it draws the failures of each with a `FailureSampler`, from the
// belief at the leg's start. With no action, the whole forecast is one leg.

#pragma once

#include <memory>

#include "core/decision/continuous/asset.h"

namespace fettle::decision {

std::unique_ptr<Seer> NewSeer(const ContinuousSetting& setting, const Course& course,
                              const Halted& halted);

}  // namespace fettle::decision
