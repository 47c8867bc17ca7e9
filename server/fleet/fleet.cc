#include <fmt/core.h>

#include <atomic>
#include <chrono>
#include <future>
#include <map>
#include <mutex>

#include "core/base/errors.h"
#include "server/access/caller.h"
#include "server/fleet/members.h"
#include "server/fleet/tasks.h"
#include "server/jobs/solving.h"
#include "server/records/fingerprint.h"
#include "server/records/messages.h"
#include "server/rpc/status_text.h"

namespace fettle::server {
namespace {

constexpr int kGroupsInResult = 1'000;
constexpr int kWarningsInResult = 10;

// The same for the same options, so that a later job finds the policy.
std::string PolicyIdFor(v1::SolveOptions options) {
  options.clear_threads();
  return "fleet-" + Fingerprint(options.SerializeAsString(), 8);
}

class Fleet {
 public:
  Fleet(const v1::FleetTask& task, const ModelEntry& base, const TaskResources& resources,
        const JobContext& job)
      : task_(task), base_(base), resources_(resources), job_(job) {}

  absl::StatusOr<v1::FleetResult> Run(const v1::Records& file) && {
    const auto start = std::chrono::steady_clock::now();
    const RecordsShelf shelf(resources_.database);
    std::optional<Budget> budget(std::in_place, limits(), job_.stop);
    FETTLE_ASSIGN_OR_RETURN(const records::Table table,
                            ReadWithin(*budget, shelf, file, task_.read()));
    FETTLE_ASSIGN_OR_RETURN(Members fleet, ReadMembers(table, task_, base_.definition));
    budget.reset();  // Each solve has one of its own, and needs the seat.
    FETTLE_RETURN_IF_ERROR(SolveAll(fleet.groups));
    FETTLE_RETURN_IF_ERROR(Enrol(table, fleet));

    Summarise(fleet);
    FETTLE_ASSIGN_OR_RETURN(*result_.mutable_refused(), Publish(std::move(fleet.refused), shelf));
    result_.set_seconds(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    LogChange(fmt::format("made a fleet of {}: {} new assets, and {} moved", file.name(),
                          result_.created_assets(), result_.moved_assets()));
    return std::move(result_);
  }

 private:
  using Group = v1::FleetResult::Group;

  Limits limits() const { return {.memory_bytes = resources_.memory_bytes, .pool = &job_.pool}; }

  // Solves side by side waste less than one solve on several threads.
  absl::Status SolveAll(std::vector<Group>& groups) {
    const int count = static_cast<int>(groups.size());
    const int asked = task_.options().threads();
    const int threads = asked > 0 ? std::min(asked, job_.pool.threads()) : job_.pool.threads();
    faults_.resize(count);
    std::atomic<int> next = 0;
    int done = 0;
    const auto solve_some = [&, caller = CurrentCaller()] {
      const CallerScope scope(caller);
      for (int i = next++; i < count && !job_.stop.stop_requested(); i = next++) {
        faults_[i] = Solve(groups[i], count - i < threads ? threads : 1);
        if (absl::IsUnavailable(faults_[i])) return faults_[i];
        v1::Progress progress;
        progress.set_phase("solving");
        const std::scoped_lock lock(mutex_);
        progress.set_fraction(static_cast<double>(++done) / count);
        job_.report(progress);
      }
      return absl::OkStatus();
    };
    std::vector<std::future<absl::Status>> helpers;
    for (int i = 1; i < std::min(threads, count); ++i) {
      helpers.push_back(std::async(std::launch::async, solve_some));
    }
    absl::Status status = solve_some();
    for (std::future<absl::Status>& helper : helpers) status.Update(helper.get());
    return status;
  }

  absl::Status Solve(Group& group, int threads) {
    Registry& registry = resources_.registry;
    v1::ModelOverrides overrides;
    *overrides.mutable_parameters() = group.parameters();
    FETTLE_ASSIGN_OR_RETURN(
        const ModelEntry model,
        MakeModelEntry({.model = base_.definition}, overrides, resources_.memory_bytes));
    const std::string id = PolicyIdFor(task_.options());
    absl::StatusOr<v1::Policy> record =
        registry.FindPolicyRecord(model.record.name() + "/policies/" + id);
    group.set_reused(record.ok());
    if (absl::IsNotFound(record.status())) {
      v1::SolveOptions options = task_.options();
      options.set_threads(threads);
      const JobContext quiet = {job_.pool, job_.stop, [](const v1::Progress& /*progress*/) {}};
      FETTLE_ASSIGN_OR_RETURN(const PolicyEntry policy,
                              SolveToPolicy(model, id, options, resources_.memory_bytes, quiet));
      // What was cut short must not be taken for solved by the next run.
      if (job_.stop.stop_requested()) return absl::CancelledError();
      FETTLE_RETURN_IF_ERROR(Persist(job_.stop, [&] { return registry.AddModel(model).status(); }));
      FETTLE_RETURN_IF_ERROR(Persist(job_.stop, [&] { return registry.AddPolicy(policy); }));
      record = policy.record;
    }
    FETTLE_RETURN_IF_ERROR(record.status());
    const v1::SolveResult& solved = record->result();
    group.set_policy(record->name());
    group.set_value(solved.value());
    group.set_value_checked(solved.value_checked());
    group.set_stop_reason(solved.stop_reason());
    const std::scoped_lock lock(mutex_);
    for (const std::string& warning : solved.warnings()) warned_.emplace(warning, record->name());
    return absl::OkStatus();
  }

  enum class Fate { kKept, kCreated, kMoved };

  absl::Status Enrol(const records::Table& table, Members& fleet) {
    std::vector<absl::StatusOr<Fate>> fates(fleet.members.size());
    const auto done = [&](std::size_t i) {
      if (!fates[i].ok()) {
        fleet.refused.push_back(
            {table.line(fleet.members[i].row), fleet.ids[i], TextOf(fates[i].status())});
        return;
      }
      result_.set_created_assets(result_.created_assets() + (*fates[i] == Fate::kCreated));
      result_.set_moved_assets(result_.moved_assets() + (*fates[i] == Fate::kMoved));
    };
    const auto edit = [&](std::size_t i, AssetLog& log) {
      fates[i] = Place(fleet, i, log);
      if (!fates[i].ok()) log.Discard();
    };
    Budget budget(limits(), job_.stop);
    FETTLE_RETURN_IF_ERROR(EditInBulk({fleet.ids, [](std::size_t /*i*/) { return 2; }, edit, done},
                                      resources_.database, resources_.registry, budget, job_));
    result_.set_stop_reason(ToProto(budget.reason().value_or(StopReason::kConverged)));
    return absl::OkStatus();
  }

  absl::StatusOr<Fate> Place(const Members& fleet, std::size_t index, AssetLog& log) const {
    const Member& member = fleet.members[index];
    FETTLE_RETURN_IF_ERROR(faults_[member.group]);
    v1::CreateAssetRequest request;
    request.set_asset_id(fleet.ids[index]);
    request.set_policy(fleet.groups[member.group].policy());
    *request.mutable_labels() = fleet.labeller.common();
    fleet.labeller.SetFrom(member.row, *request.mutable_labels());
    if (member.start) *request.mutable_start_time() = TimestampOf(TimeOfSeconds(*member.start));
    FETTLE_RETURN_IF_ERROR(Check(request));
    if (!log.exists()) {
      FETTLE_RETURN_IF_ERROR(log.Begin(request, kMostIdleInBulk).status());
      return Fate::kCreated;
    }
    if (member.start && (!log.record().has_start_time() ||
                         log.record().start_time().seconds() != request.start_time().seconds())) {
      return absl::AlreadyExistsError("the asset exists with another start, which cannot change");
    }
    FETTLE_RETURN_IF_ERROR(EnsureLabels(log, request.labels()));
    if (log.record().policy() == request.policy()) return Fate::kKept;
    v1::MoveAssetsRequest move;
    move.set_policy(request.policy());
    move.set_event_id(fmt::format("move-by-fleet-{}", log.record().event_count() + 1));
    v1::MoveAssetsResponse::Outcome outcome;
    FETTLE_RETURN_IF_ERROR(log.Move(move, outcome).status());
    return Fate::kMoved;
  }

  void Summarise(const Members& fleet) {
    *result_.mutable_read() = ToProto(fleet.summary);
    result_.set_members(static_cast<int>(fleet.members.size()));
    result_.set_group_count(static_cast<int>(fleet.groups.size()));
    result_.set_terms(base_.record.outline().terms());
    int unsure = 0;
    for (const Group& group : fleet.groups) {
      if (group.policy().empty()) continue;
      result_.set_reused(result_.reused() + group.reused());
      result_.set_solved(result_.solved() + !group.reused());
      unsure += !group.value_checked() || group.stop_reason() != v1::STOP_REASON_CONVERGED;
      if (result_.groups_size() < kGroupsInResult) *result_.add_groups() = group;
    }
    if (unsure > 0) {
      result_.add_warnings(fmt::format(
          "Sets whose solve did not converge, or whose value was not borne out: {}.", unsure));
    }
    for (const auto& [warning, policy] : warned_) {
      if (result_.warnings_size() == kWarningsInResult) {
        result_.add_warnings("Other solves have warnings too, which their policies keep.");
        break;
      }
      result_.add_warnings(fmt::format("{}: {}", policy, warning));
    }
  }

  const v1::FleetTask& task_;
  const ModelEntry& base_;
  const TaskResources& resources_;
  const JobContext& job_;
  std::vector<absl::Status> faults_;  // By group.
  std::mutex mutex_;
  std::map<std::string, std::string> warned_;  // A policy that has it, by warning.
  v1::FleetResult result_;
};

}  // namespace

absl::StatusOr<Work> PrepareFleet(const v1::FleetTask& task, const TaskResources& resources) {
  FETTLE_RETURN_IF_ERROR(WithinField("read", Check(FromProto(task.read()))));
  FETTLE_RETURN_IF_ERROR(CheckLabels(task.labels()));
  FETTLE_ASSIGN_OR_RETURN(const auto base, resources.registry.FindModel(task.model()));
  FETTLE_RETURN_IF_ERROR(
      base->compiled->ValidateSolve(Within(resources.memory_bytes, task.options())));
  FETTLE_ASSIGN_OR_RETURN(const v1::Records file,
                          RecordsShelf(resources.database).Find(task.records()));
  return [=](const std::string& /*id*/, const JobContext& job) -> absl::StatusOr<v1::TaskResult> {
    v1::TaskResult result;
    FETTLE_ASSIGN_OR_RETURN(*result.mutable_fleet(), Fleet(task, *base, resources, job).Run(file));
    return result;
  };
}

}  // namespace fettle::server
