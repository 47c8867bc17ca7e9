// From the files that a user sends to a model: the one place that knows which formats there are.

#pragma once

#include <cstddef>
#include <functional>

#include "absl/status/statusor.h"
#include "core/base/worker_pool.h"
#include "fettle/v1/model.pb.h"

namespace fettle::server {

// A model that has been read, and not yet checked.
struct ModelDraft {
  v1::Model model;
  // Puts the file and the line before a `FieldError` about `model`. Empty if there was no file.
  std::function<absl::Status(const absl::Status&)> locate;
};

// The first file's ending tells the format; one that no other format claims is YAML or JSON. A
// model without a name takes that file's stem. A header that asks for more than `memory_bytes` is
// refused before anything is allocated.
absl::StatusOr<ModelDraft> ReadModelFiles(const v1::FileSet& files,
                                          std::size_t memory_bytes = kUnlimitedBytes);

}  // namespace fettle::server
