#include "server/registry/registry.h"

#include <fmt/format.h>

#include <iterator>
#include <mutex>
#include <utility>
#include <vector>

#include "core/base/errors.h"
#include "server/kinds/solver_messages.h"
#include "server/log.h"
#include "server/registry/clock.h"
#include "server/registry/lookup.h"
#include "server/registry/paging.h"

namespace fettle::server {

absl::StatusOr<v1::StoredModel> Registry::AddModel(ModelEntry model) {
  *model.record.mutable_create_time() = Now();
  const auto entry = std::make_shared<const ModelEntry>(std::move(model));
  const std::string& name = entry->record.name();
  {
    const std::unique_lock lock(mutex_);
    if (const auto found = models_.find(name); found != models_.end()) {
      if (found->second->record.hash() == entry->record.hash()) return found->second->record;
      return absl::AlreadyExistsError(fmt::format("another model is named '{}'", name));
    }
    FETTLE_RETURN_IF_ERROR(TakeRoom(entry->bytes));
    models_.emplace(name, entry);
  }
  Log(LogLevel::kInfo, "stored " + name);
  return entry->record;
}

absl::StatusOr<std::shared_ptr<const ModelEntry>> Registry::FindModel(
    const std::string& name) const {
  const std::shared_lock lock(mutex_);
  return Lookup(models_, "model", name);
}

absl::Status Registry::ListModels(const v1::ListModelsRequest& request,
                                  v1::ListModelsResponse& page) const {
  const std::shared_lock lock(mutex_);
  return FillPage(models_, "models/", request, page,
                  [&](const auto& model) { *page.add_models() = model->record; });
}

absl::Status Registry::DeleteModel(const std::string& name, bool with_policies) {
  // Freeing a large entry takes a while, so these outlive the lock.
  std::shared_ptr<const ModelEntry> model;
  std::vector<std::shared_ptr<const PolicyEntry>> policies;
  {
    const std::unique_lock lock(mutex_);
    FETTLE_ASSIGN_OR_RETURN(model, Lookup(models_, "model", name));
    const auto first = policies_.lower_bound(name + "/");
    auto last = first;
    for (; last != policies_.end() && last->second->record.model() == name; ++last) {
      policies.push_back(last->second);
    }
    if (!policies.empty() && !with_policies) {
      return absl::FailedPreconditionError(
          fmt::format("'{}' has policies; delete them first, or use force", name));
    }
    for (const auto& policy : policies) used_bytes_ -= policy->bytes;
    used_bytes_ -= model->bytes;
    policies_.erase(first, last);
    models_.erase(name);
  }
  Log(LogLevel::kInfo, fmt::format("deleted {} with {} policies", name, policies.size()));
  return absl::OkStatus();
}

absl::Status Registry::AddPolicy(PolicyEntry policy) {
  const auto entry = std::make_shared<const PolicyEntry>(std::move(policy));
  {
    const std::unique_lock lock(mutex_);
    FETTLE_RETURN_IF_ERROR(Lookup(models_, "model", entry->record.model()).status());
    FETTLE_RETURN_IF_ERROR(TakeRoom(entry->bytes));
    policies_.emplace(entry->record.name(), entry);
  }
  Log(LogLevel::kInfo, "stored " + entry->record.name());
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const PolicyEntry>> Registry::FindPolicy(
    const std::string& name) const {
  const std::shared_lock lock(mutex_);
  return Lookup(policies_, "policy", name);
}

absl::Status Registry::ListPolicies(const v1::ListPoliciesRequest& request,
                                    v1::ListPoliciesResponse& page) const {
  const std::shared_lock lock(mutex_);
  const std::string& parent = request.parent();
  if (!parent.empty()) FETTLE_RETURN_IF_ERROR(Lookup(models_, "model", parent).status());
  return FillPage(policies_, parent.empty() ? "models/" : parent + "/", request, page,
                  [&](const auto& policy) { *page.add_policies() = policy->record; });
}

absl::Status Registry::DeletePolicy(const std::string& name) {
  std::shared_ptr<const PolicyEntry> policy;
  {
    const std::unique_lock lock(mutex_);
    FETTLE_ASSIGN_OR_RETURN(policy, Lookup(policies_, "policy", name));
    used_bytes_ -= policy->bytes;
    policies_.erase(name);
  }
  Log(LogLevel::kInfo, "deleted " + name);
  return absl::OkStatus();
}

absl::Status Registry::TakeRoom(std::size_t bytes) {
  if (bytes > capacity_bytes_ - used_bytes_) {
    return absl::ResourceExhaustedError(
        fmt::format("models and policies would pass the limit of {:g} MB; delete some, or raise "
                    "the daemon's --registry-limit",
                    capacity_bytes_ / kBytesPerMegabyte));
  }
  used_bytes_ += bytes;
  return absl::OkStatus();
}

}  // namespace fettle::server
