#include "server/access/roles.h"

#include <array>
#include <map>
#include <string>

#include "core/base/errors.h"

namespace fettle::server {
namespace {

const std::array<std::string, 3> kRoleNames = {"reader", "recorder", "admin"};

const std::map<std::string_view, Role> kMethodRoles = {
    {"AssetService.CreateAsset", Role::kAdmin},
    {"AssetService.GetAsset", Role::kReader},
    {"AssetService.ListAssets", Role::kReader},
    {"AssetService.LabelAsset", Role::kAdmin},
    {"AssetService.DeleteAsset", Role::kAdmin},
    {"AssetService.RecordEvent", Role::kRecorder},
    {"AssetService.BatchRecordEvents", Role::kRecorder},
    {"AssetService.GetEvent", Role::kReader},
    {"AssetService.ListEvents", Role::kReader},
    {"AssetService.WatchAssets", Role::kReader},
    {"AssetService.MoveAssets", Role::kAdmin},
    {"ForecastService.GetForecast", Role::kReader},
    {"JobService.CreateJob", Role::kAdmin},
    {"JobService.GetJob", Role::kReader},
    {"JobService.ListJobs", Role::kReader},
    {"JobService.WatchJob", Role::kReader},
    {"JobService.CancelJob", Role::kAdmin},
    {"JobService.DeleteJob", Role::kAdmin},
    {"ModelService.CreateModel", Role::kAdmin},
    {"ModelService.UploadModel", Role::kAdmin},
    {"ModelService.GetModel", Role::kReader},
    {"ModelService.ExportModel", Role::kReader},
    {"ModelService.DownloadModel", Role::kReader},
    {"ModelService.ListModels", Role::kReader},
    {"ModelService.DeleteModel", Role::kAdmin},
    {"ModelService.UpdateBelief", Role::kReader},
    {"ModelService.BatchUpdateBeliefs", Role::kReader},
    {"PlanService.PlanWork", Role::kReader},
    {"PolicyService.GetPolicy", Role::kReader},
    {"PolicyService.ExportPolicy", Role::kReader},
    {"PolicyService.ListPolicies", Role::kReader},
    {"PolicyService.DeletePolicy", Role::kAdmin},
    {"PolicyService.QueryPolicy", Role::kReader},
    {"PolicyService.BatchQueryPolicy", Role::kReader},
    {"RecordsService.UploadRecords", Role::kAdmin},
    {"RecordsService.GetRecords", Role::kReader},
    {"RecordsService.DownloadRecords", Role::kReader},
    {"RecordsService.ListRecords", Role::kReader},
    {"RecordsService.DeleteRecords", Role::kAdmin},
};

}  // namespace

std::string_view NameOf(Role role) { return kRoleNames[static_cast<int>(role)]; }

absl::StatusOr<Role> RoleNamed(std::string_view name) {
  FETTLE_ASSIGN_OR_RETURN(const int index, FindName("role", name, kRoleNames));
  return static_cast<Role>(index);
}

std::optional<Role> RoleFor(std::string_view method) {
  const auto found = kMethodRoles.find(method);
  if (found == kMethodRoles.end()) return std::nullopt;
  return found->second;
}

}  // namespace fettle::server
