// The models and policies that the daemon holds, by name.

#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <shared_mutex>
#include <string>

#include "server/registry/entries.h"

namespace fettle::server {

// Thread-safe. Its lock is held only to find or file an entry, never while one is used.
class Registry {
 public:
  // Past `capacity_bytes`, adding gives RESOURCE_EXHAUSTED.
  explicit Registry(std::size_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  // Gives the stored model's record: the earlier one, if the same model is there already.
  absl::StatusOr<v1::StoredModel> AddModel(ModelEntry model);
  absl::StatusOr<std::shared_ptr<const ModelEntry>> FindModel(const std::string& name) const;
  absl::Status ListModels(const v1::ListModelsRequest& request, v1::ListModelsResponse& page) const;
  absl::Status DeleteModel(const std::string& name, bool with_policies);

  // NOT_FOUND if its model has been deleted.
  absl::Status AddPolicy(PolicyEntry policy);
  absl::StatusOr<std::shared_ptr<const PolicyEntry>> FindPolicy(const std::string& name) const;
  absl::Status ListPolicies(const v1::ListPoliciesRequest& request,
                            v1::ListPoliciesResponse& page) const;
  absl::Status DeletePolicy(const std::string& name);

 private:
  absl::Status TakeRoom(std::size_t bytes);

  const std::size_t capacity_bytes_;
  mutable std::shared_mutex mutex_;
  std::size_t used_bytes_ = 0;
  std::map<std::string, std::shared_ptr<const ModelEntry>> models_;
  std::map<std::string, std::shared_ptr<const PolicyEntry>> policies_;
};

}  // namespace fettle::server
