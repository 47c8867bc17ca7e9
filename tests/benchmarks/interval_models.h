// The models on which interval MDP solvers are compared, as files that the peer reads too.

#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace fettle {

// Writes each model as PRISM files in `folder`, with the labels "reach" and "avoid", a property,
// and the reward (7919 s mod 1000) / 1000 in state s. Returns their stems. `cases` holds the
// published models; if it is empty, only the random ones are written.
std::vector<std::string> WriteIntervalModels(const std::filesystem::path& cases,
                                             const std::filesystem::path& folder);

}  // namespace fettle
