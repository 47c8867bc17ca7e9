#include "server/assets/editor.h"

#include <algorithm>
#include <set>
#include <vector>

#include "absl/time/clock.h"
#include "core/base/errors.h"
#include "server/store/schema.h"

namespace fettle::server {
namespace {

class Editor {
 public:
  Editor(Advisers& advisers, const std::string& caller, std::span<const std::string> ids, Edit edit)
      : advisers_(advisers),
        receipt_{caller, absl::Now()},
        ids_(ids),
        edit_(edit),
        plans_(ids.size()) {}

  absl::Status Run(store::Database& database) {
    const auto work_out_all = [&](store::ReadTransaction& snapshot) {
      for (std::size_t i = 0; i < ids_.size(); ++i)
        FETTLE_RETURN_IF_ERROR(WorkOut(snapshot, {i, false}));
      return absl::OkStatus();
    };
    FETTLE_RETURN_IF_ERROR(database.Read(work_out_all));
    const auto idle = [](const Plan& plan) { return plan.changes.empty(); };
    if (advisers_.lacking() || std::ranges::all_of(plans_, idle)) return absl::OkStatus();
    return database.Write([&](store::WriteTransaction& write) { return Commit(write); });
  }

 private:
  struct Plan {
    std::optional<std::int64_t> version;  // Of the asset that it holds for.
    RowChanges changes;
  };

  absl::Status WorkOut(store::ReadTransaction& transaction, const Visit& visit) {
    const std::size_t index = visit.index;
    FETTLE_ASSIGN_OR_RETURN(AssetRow row, ReadAsset(transaction, ids_[index]));
    AssetLog log(transaction, advisers_, receipt_, ids_[index], std::move(row.head));
    FETTLE_RETURN_IF_ERROR(edit_(visit, log));
    plans_[index] = {row.version, log.Changes()};
    return absl::OkStatus();
  }

  absl::Status Commit(store::WriteTransaction& write) {
    FETTLE_ASSIGN_OR_RETURN(const std::vector<std::int64_t> versions, ReadVersions(write, ids_));
    std::set<std::string> policies;
    for (std::size_t i = 0; i < ids_.size(); ++i) {
      if (plans_[i].version != versions[i]) {
        const absl::Status status = WorkOut(write, {i, true});
        // What it has read may yet be rolled back, and that version be used again.
        plans_[i].version.reset();
        FETTLE_RETURN_IF_ERROR(status);
      }
      const std::vector<std::string>& added = plans_[i].changes.new_policies();
      policies.insert(added.begin(), added.end());
    }
    if (advisers_.lacking()) return absl::OkStatus();
    for (const std::string& policy : policies) {
      FETTLE_RETURN_IF_ERROR(store::CheckPolicyStored(write, policy));
    }
    FETTLE_ASSIGN_OR_RETURN(std::int64_t last_change, ReadLastChange(write));
    for (std::size_t i = 0; i < ids_.size(); ++i) {
      plans_[i].changes.Write(write, ids_[i], last_change);
    }
    write.Announce(kAssetsTopic, "");
    return absl::OkStatus();
  }

  Advisers& advisers_;
  const Receipt receipt_;
  const std::span<const std::string> ids_;
  const Edit edit_;
  std::vector<Plan> plans_;
};

}  // namespace

absl::Status EditAssets(store::Database& database, AdviserCache& cache, const std::string& caller,
                        std::span<const std::string> ids, Edit edit) {
  Advisers advisers(cache);
  return advisers.Run([&] { return Editor(advisers, caller, ids, edit).Run(database); });
}

}  // namespace fettle::server
