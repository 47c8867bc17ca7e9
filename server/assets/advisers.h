// Policies with their models, for use inside a transaction. The registry cannot be asked there,
// since it may itself read the store.

#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "absl/functional/function_ref.h"
#include "server/registry/entries.h"

namespace fettle::server {

class Registry;

struct Adviser {
  std::shared_ptr<const PolicyEntry> policy;
  std::shared_ptr<const ModelEntry> model;
};

// Those that earlier calls have used, for as long as the registry keeps them. Thread-safe.
class AdviserCache {
 public:
  explicit AdviserCache(Registry& registry) : registry_(registry) {}

  std::optional<Adviser> Recall(const std::string& policy);
  // Not inside a transaction.
  absl::StatusOr<Adviser> Fetch(const std::string& policy);

 private:
  Registry& registry_;
  std::mutex mutex_;
  std::map<std::string,
           std::pair<std::weak_ptr<const PolicyEntry>, std::weak_ptr<const ModelEntry>>>
      known_;
  std::size_t sweep_size_ = 0;  // When `known_` is next cleared of what has gone.
};

// Those of one call.
class Advisers {
 public:
  explicit Advisers(AdviserCache& cache) : cache_(cache) {}

  // Runs `transact` again, after fetching them, for as long as it lacks policies.
  absl::Status Run(absl::FunctionRef<absl::Status()> transact);

  // Once this has lacked a policy, the attempt is void, and must not be committed.
  absl::StatusOr<const Adviser*> Find(const std::string& policy);
  bool lacking() const { return !lacking_.empty(); }

 private:
  AdviserCache& cache_;
  std::map<std::string, absl::StatusOr<Adviser>> held_;
  std::set<std::string> lacking_;
};

}  // namespace fettle::server
