// Discrete POMDPs from other tools' files, whose ending tells the format.

#pragma once

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "fettle/v1/model.pb.h"
#include "server/formats/model_files.h"

namespace fettle::server {

// With its dot, in lower case: many of these files end in ".POMDP".
std::string EndingOf(const std::string& file_name);

bool IsDiscreteFile(const std::string& name);

// Refuses a model that would take more than `memory_bytes`, before it is built.
absl::StatusOr<ModelDraft> ReadDiscreteFile(const v1::File& file, std::size_t memory_bytes);

}  // namespace fettle::server
