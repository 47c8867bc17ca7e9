// The models and policies in the store, by name, with a cache of those that are in use.

#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "server/registry/cache.h"
#include "server/registry/entries.h"
#include "server/store/database.h"

namespace fettle::server {

// Thread-safe. Finding what is in the cache does not touch the store.
class Registry {
 public:
  // What would not fit in `capacity_bytes` even alone gives RESOURCE_EXHAUSTED. A database that is
  // not durable gets the records only, so then everything together must fit.
  Registry(store::Database& database, std::size_t capacity_bytes);

  // Gives the stored model's record: the earlier one, if the same model is there already.
  absl::StatusOr<v1::StoredModel> AddModel(ModelEntry model);
  absl::StatusOr<std::shared_ptr<const ModelEntry>> FindModel(const std::string& name) const;
  absl::Status ListModels(const v1::ListModelsRequest& request, v1::ListModelsResponse& page) const;
  absl::Status DeleteModel(const std::string& name, bool with_policies);

  // NOT_FOUND if its model has been deleted. Safe to repeat.
  absl::Status AddPolicy(const PolicyEntry& policy);
  absl::StatusOr<std::shared_ptr<const PolicyEntry>> FindPolicy(const std::string& name) const;
  // Without loading the policy.
  absl::StatusOr<v1::Policy> FindPolicyRecord(const std::string& name) const;
  absl::Status ListPolicies(const v1::ListPoliciesRequest& request,
                            v1::ListPoliciesResponse& page) const;
  absl::Status DeletePolicy(const std::string& name);

  std::size_t cached_bytes() const { return cache_.bytes(); }

 private:
  // `kept_bytes` are those of a cached entry that the new one needs.
  absl::Status CheckRoom(std::size_t bytes, std::size_t kept_bytes) const;
  void CacheOnCommit(store::WriteTransaction& transaction, const std::string& name,
                     Cache::Entry entry);
  void EraseOnCommit(store::WriteTransaction& transaction, const std::string& name);

  store::Database& database_;
  const std::size_t capacity_bytes_;
  mutable Cache cache_;
  store::Subscription deletions_;
};

}  // namespace fettle::server
