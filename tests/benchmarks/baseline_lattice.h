// A continuous model as a practitioner would give it to a discrete solver.

#pragma once

#include <filesystem>

#include "core/continuous/model.h"

namespace fettle {

// Writes a `.pomdp` file in rewards, with nodes and reading bins about one sd apart. Each pair of
// an action and an inspection is one action there. Failure must not announce itself.
void WriteBaselineLattice(const ContinuousModel& model, const std::filesystem::path& path);

}  // namespace fettle
