// Models and policies as the daemon holds them. Shared as `shared_ptr<const T>`, so that a call or
// a job keeps what it uses alive without a lock.

#pragma once

#include <memory>

#include "server/formats/model_files.h"
#include "server/kinds/kind.h"

namespace fettle::server {

struct ModelEntry {
  v1::StoredModel record;  // Without the definition.
  v1::Model definition;
  std::shared_ptr<const CompiledModel> compiled;
  std::size_t bytes = 0;

  absl::Status Update(const v1::Update& update, v1::UpdatedBelief& updated) const;
  absl::StatusOr<Exported> Export(const ExportOptions& options) const;
};

struct PolicyEntry {
  v1::Policy record;
  std::shared_ptr<const CompiledPolicy> compiled;
  std::size_t bytes = 0;

  bool values_checked() const {
    return record.result().value_checked() && !record.result().has_refuted_estimate();
  }

  absl::Status Query(const v1::Query& query, v1::Answer& answer) const;
};

// Applies the overrides, checks the model, and names it by its content.
absl::StatusOr<ModelEntry> MakeModelEntry(ModelDraft draft, const v1::ModelOverrides& overrides,
                                          std::size_t memory_bytes = kUnlimitedBytes);

// A newer client or replica may set a field that changes the model's meaning, and dropping it would
// be wrong.
absl::Status CheckFieldsKnown(v1::Model& model);

// The definition's bytes, of which the record has the hash.
absl::StatusOr<std::string> SaveModel(const ModelEntry& model);
absl::StatusOr<ModelEntry> RestoreModelEntry(v1::StoredModel record, std::string saved);

absl::StatusOr<PolicyEntry> RestorePolicyEntry(const ModelEntry& model, v1::Policy record,
                                               std::string_view saved);

// Names the policy, and records how it came about.
PolicyEntry MakePolicyEntry(const ModelEntry& model, const std::string& id,
                            const v1::SolveOptions& options, Solution solution);

}  // namespace fettle::server
