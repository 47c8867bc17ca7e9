// Systems that tests and benchmarks share.

#pragma once

#include "core/abstraction/spec.h"

namespace fettle {

// Benchmarks of the ARCH-COMP stochastic models category.
SystemSpec ParkingSystem();
SystemSpec RobotSystem();
SystemSpec BuildingSystem();

// A discounted cost, in which load earns money and heats a bearing.
SystemSpec BearingSystem();

}  // namespace fettle
