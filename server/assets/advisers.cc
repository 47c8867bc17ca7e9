#include "server/assets/advisers.h"

#include <utility>

#include "core/base/errors.h"
#include "server/registry/registry.h"

namespace fettle::server {

std::optional<Adviser> AdviserCache::Recall(const std::string& policy) {
  const std::scoped_lock lock(mutex_);
  const auto found = known_.find(policy);
  if (found == known_.end()) return std::nullopt;
  Adviser adviser{found->second.first.lock(), found->second.second.lock()};
  if (!adviser.policy || !adviser.model) return std::nullopt;
  return adviser;
}

absl::StatusOr<Adviser> AdviserCache::Fetch(const std::string& policy) {
  Adviser adviser;
  FETTLE_ASSIGN_OR_RETURN(adviser.policy, registry_.FindPolicy(policy));
  FETTLE_ASSIGN_OR_RETURN(adviser.model, registry_.FindModel(adviser.policy->record.model()));
  const std::scoped_lock lock(mutex_);
  if (known_.size() >= sweep_size_) {
    std::erase_if(known_, [](const auto& entry) { return entry.second.first.expired(); });
    sweep_size_ = 2 * known_.size();
  }
  known_[policy] = {adviser.policy, adviser.model};
  return adviser;
}

absl::Status Advisers::Run(absl::FunctionRef<absl::Status()> transact) {
  while (true) {
    absl::Status status = transact();
    if (lacking_.empty()) return status;
    for (const std::string& policy : std::exchange(lacking_, {})) {
      const auto& fetched = held_.emplace(policy, cache_.Fetch(policy)).first->second;
      // Other errors concern only that policy's assets.
      if (absl::IsUnavailable(fetched.status())) return fetched.status();
    }
  }
}

absl::StatusOr<const Adviser*> Advisers::Find(const std::string& policy) {
  auto held = held_.find(policy);
  if (held == held_.end()) {
    std::optional<Adviser> recalled = cache_.Recall(policy);
    if (!recalled) {
      lacking_.insert(policy);
      return absl::AbortedError("the policy is not at hand");
    }
    held = held_.emplace(policy, *std::move(recalled)).first;
  }
  if (!held->second.ok()) return held->second.status();
  return &*held->second;
}

}  // namespace fettle::server
