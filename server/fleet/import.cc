#include <fmt/core.h>

#include <cmath>
#include <map>
#include <mutex>

#include "core/base/errors.h"
#include "server/access/caller.h"
#include "server/fleet/readings.h"
#include "server/fleet/tasks.h"
#include "server/fleet/timeline.h"
#include "server/kinds/solver_messages.h"
#include "server/records/messages.h"
#include "server/rpc/status_text.h"

namespace fettle::server {
namespace {

constexpr std::size_t kSurprisesListed = 10;

// What became of one asset, or of all.
struct Tally {
  void Add(Tally other) {
    for (const auto count : {&Tally::created, &Tally::recorded, &Tally::repeated, &Tally::surprises,
                             &Tally::worn, &Tally::past_limit, &Tally::widened,
                             &Tally::unlogged_failures, &Tally::on_other_policies}) {
      this->*count += other.*count;
    }
    std::ranges::move(other.refused, std::back_inserter(refused));
    first_surprises.merge(other.first_surprises);
    while (first_surprises.size() > kSurprisesListed)
      first_surprises.erase(--first_surprises.end());
  }

  int created = 0;
  int recorded = 0;
  int repeated = 0;
  int surprises = 0;
  int worn = 0;
  int past_limit = 0;
  int widened = 0;
  int unlogged_failures = 0;
  int on_other_policies = 0;
  std::vector<RefusedRow> refused;
  std::map<int, int> first_surprises;  // Their units, by row.
};

// An asset's new events are in memory until they are committed together, and any row may be
// refused.
std::size_t BytesToImport(const records::Histories& histories, int threads) {
  constexpr std::size_t kBytesPerEvent = 3'000;
  constexpr std::size_t kBytesPerRefusal = 200;
  std::size_t longest = 0;
  for (int unit = 0; unit < histories.size(); ++unit)
    longest = std::max(longest, histories.of(unit).size());
  const std::size_t all = histories.entries.size();
  return kBytesPerEvent * std::min(all, threads * longest) + kBytesPerRefusal * all;
}

class Import {
 public:
  Import(const v1::ImportTask& task, const Sheet& sheet, std::shared_ptr<const ModelEntry> model,
         std::stop_token stop)
      : task_(task),
        sheet_(sheet),
        histories_(sheet.histories),
        model_(std::move(model)),
        stop_(std::move(stop)) {}

  absl::StatusOr<v1::ImportResult> Run(const TaskResources& resources, Budget& budget,
                                       const JobContext& job) {
    if (model_ != nullptr) FETTLE_RETURN_IF_ERROR(VocabularyOf(model_).status());
    Tally total;
    for (const records::BadRow& bad : histories_.refused) {
      total.refused.push_back({sheet_.table.line(bad.row),
                               std::string(sheet_.table.cell(bad.row, histories_.unit_column)),
                               bad.cause});
    }
    std::vector<Tally> tallies(histories_.size());
    const BulkEdit bulk = {
        .ids = histories_.units,
        .events =
            [&](std::size_t unit) { return 1 + static_cast<int>(histories_.of(unit).size()); },
        .edit = [&](std::size_t unit, AssetLog& log) { tallies[unit] = Edit(unit, log); },
        .done = [&](std::size_t unit) { total.Add(std::exchange(tallies[unit], {})); }};
    FETTLE_RETURN_IF_ERROR(EditInBulk(bulk, resources.database, resources.registry, budget, job));

    v1::ImportResult result = ResultOf(total);
    FETTLE_ASSIGN_OR_RETURN(*result.mutable_refused(),
                            Publish(std::move(total.refused), RecordsShelf(resources.database)));
    result.set_stop_reason(ToProto(budget.reason().value_or(StopReason::kConverged)));
    result.set_seconds(budget.elapsed_seconds());
    if (!task_.preview()) {
      LogChange(fmt::format("imported {}: {} new assets and {} events", task_.records(),
                            total.created, total.recorded));
    }
    return result;
  }

 private:
  absl::StatusOr<const Vocabulary*> VocabularyOf(const std::shared_ptr<const ModelEntry>& model) {
    const std::scoped_lock lock(mutex_);
    const auto [known, added] = vocabularies_.try_emplace(model->record.name());
    if (added) {
      known->second =
          Vocabulary::Of(model, task_, histories_, sheet_.inspection_column.has_value());
    }
    FETTLE_RETURN_IF_ERROR(known->second.status());
    return known->second->get();
  }

  Tally Edit(int unit, AssetLog& log) {
    Tally tally;
    const absl::Status status = Record(unit, log, tally);
    if (task_.preview() || !status.ok()) log.Discard();
    if (status.ok()) return tally;
    tally = {};
    for (const records::Entry& entry : histories_.of(unit)) Refuse(unit, entry.row, status, tally);
    return tally;
  }

  void Refuse(int unit, int row, const absl::Status& status, Tally& tally) const {
    tally.refused.push_back({sheet_.table.line(row), histories_.units[unit], TextOf(status)});
  }

  // An error refuses all of the unit's rows.
  absl::Status Record(int unit, AssetLog& log, Tally& tally) {
    std::shared_ptr<const ModelEntry> model = model_;
    if (log.exists()) {
      FETTLE_ASSIGN_OR_RETURN(const Adviser* adviser, log.adviser());
      model = adviser->model;
      FETTLE_RETURN_IF_ERROR(CheckSameSort(*model));
      FETTLE_RETURN_IF_ERROR(CheckClock(log.record()));
      tally.on_other_policies = model_ != nullptr && log.record().policy() != task_.policy();
    } else if (model == nullptr) {
      return absl::NotFoundError("there is no such asset; give --policy to create it");
    }
    FETTLE_ASSIGN_OR_RETURN(const Vocabulary* vocabulary, VocabularyOf(model));
    const std::optional<double> new_at = WhenNew(unit, *vocabulary);
    double start = new_at.value_or(histories_.of(unit).front().time);
    Labels labels = sheet_.labeller.common();
    for (const records::Entry& entry : histories_.of(unit))
      sheet_.labeller.SetFrom(entry.row, labels);
    FETTLE_RETURN_IF_ERROR(CheckLabels(labels));
    FETTLE_ASSIGN_OR_RETURN(const auto logged, log.PlacesOf(kImportPrefix));

    if (log.exists()) {
      FETTLE_RETURN_IF_ERROR(EnsureLabels(log, labels));
      const google::protobuf::Timestamp& time = log.record().start_time();
      if (histories_.dated) start = static_cast<double>(time.seconds()) + 1e-9 * time.nanos();
      // A log that does not say otherwise was counted from 0.
      if (!histories_.dated && !logged.empty()) start = 0;
    } else {
      v1::CreateAssetRequest request;
      request.set_asset_id(histories_.units[unit]);
      request.set_policy(task_.policy());
      request.mutable_labels()->swap(labels);
      if (histories_.dated) *request.mutable_start_time() = TimestampOf(TimeOfSeconds(start));
      if (auto belief = new_at ? std::nullopt : FirstBelief(sheet_, unit, *vocabulary)) {
        *request.mutable_first_belief() = *std::move(belief);
        tally.worn = 1;
      }
      FETTLE_RETURN_IF_ERROR(Check(request));
      FETTLE_RETURN_IF_ERROR(log.Begin(request, kNoAdvice).status());
      tally.created = 1;
    }
    const Timeline timeline = MakeTimeline(sheet_, unit, *vocabulary, start, logged);
    FETTLE_RETURN_IF_ERROR(timeline.conflict);
    Add(unit, timeline, log, tally);
    return absl::OkStatus();
  }

  // Units are often just numbered, so another plant's table may use the same names.
  absl::Status CheckSameSort(const ModelEntry& existing) const {
    if (model_ == nullptr || existing.definition.name() == model_->definition.name())
      return absl::OkStatus();
    return absl::AlreadyExistsError(
        fmt::format("an asset of this id exists under the model '{:.60}'; if it is the same unit, "
                    "move it, or leave out --policy",
                    existing.definition.name()));
  }

  absl::Status CheckClock(const v1::Asset& asset) const {
    if (asset.has_start_time() == histories_.dated) return absl::OkStatus();
    return absl::FailedPreconditionError(
        histories_.dated
            ? "the asset counts in steps, and the table has dates; delete it, and create "
              "it with a start date"
            : "the asset is dated, and the table's times are numbers");
  }

  // Nothing if its age is not known.
  std::optional<double> WhenNew(int unit, const Vocabulary& vocabulary) const {
    std::optional<double> start;
    for (const records::Entry& entry : histories_.of(unit)) {
      if (sheet_.starts.empty() || std::isnan(sheet_.starts[entry.row])) continue;
      start = std::min(start.value_or(sheet_.starts[entry.row]), sheet_.starts[entry.row]);
    }
    if (start || sheet_.start) return start ? start : sheet_.start;
    if (task_.start() == "first" || histories_.dated || vocabulary.has_calendar_clock()) {
      return std::nullopt;
    }
    return 0.0;
  }

  void Add(int unit, const Timeline& timeline, AssetLog& log, Tally& tally) const {
    tally.unlogged_failures = timeline.unlogged_failures;
    for (const TimelineEvent& event : timeline.events) {
      if (stop_.stop_requested()) return;
      if (event.repeated) {
        ++tally.repeated;
        continue;
      }
      // Advice on the past is of no use to anyone.
      const int most_idle = &event == &timeline.events.back() ? kMostIdleInBulk : kNoAdvice;
      const absl::Status valid =
          event.request.ok() ? Check(*event.request) : event.request.status();
      const absl::StatusOr<bool> surprise =
          valid.ok() ? log.Add(*event.request, most_idle, event.instant) : valid;
      if (!surprise.ok()) {
        Refuse(unit, event.row, surprise.status(), tally);
        continue;
      }
      ++tally.recorded;
      tally.surprises += *surprise;
      if (*surprise) tally.first_surprises.emplace(event.row, unit);
      tally.past_limit += event.past_limit;
      tally.widened += event.widened;
    }
  }

  v1::ImportResult ResultOf(const Tally& total) const {
    v1::ImportResult result;
    *result.mutable_read() = ToProto(histories_.summary);
    result.set_assets(histories_.size());
    result.set_created_assets(total.created);
    result.set_recorded_events(total.recorded);
    result.set_repeated_events(total.repeated);
    result.set_surprises(total.surprises);
    result.set_preview(task_.preview());
    const std::pair<int, std::string_view> remarks[] = {
        {total.worn, "Assets that were not new at their first reading, and start from it"},
        {total.past_limit, "Readings past the model's limit, logged as failures"},
        {total.unlogged_failures,
         "Failures not logged, since the model's do not announce themselves"},
        {total.on_other_policies, "Assets that exist with another policy, and keep it"}};
    for (const auto& [count, remark] : remarks) {
      if (count > 0) result.add_warnings(fmt::format("{}: {}.", remark, count));
    }
    for (const auto& [row, unit] : total.first_surprises) {
      result.add_warnings(
          fmt::format("Line {} is a surprise: the belief of '{}' all but ruled it out. Check it, "
                      "and the model.",
                      sheet_.table.line(row), histories_.units[unit]));
    }
    if (total.first_surprises.size() == kSurprisesListed &&
        total.surprises > std::ssize(total.first_surprises)) {
      result.add_warnings(fmt::format("Further surprises, which 'asset history' shows: {}.",
                                      total.surprises - kSurprisesListed));
    }
    if (total.widened > 0) {
      result.mutable_read()->add_notes(fmt::format(
          "Times between steps gave {} of the readings a wider sd, which covers the wear between.",
          total.widened));
    }
    return result;
  }

  const v1::ImportTask& task_;
  const Sheet& sheet_;
  const records::Histories& histories_;
  const std::shared_ptr<const ModelEntry> model_;  // Of the task's policy, if it has one.
  const std::stop_token stop_;
  std::mutex mutex_;
  std::map<std::string, absl::StatusOr<std::unique_ptr<const Vocabulary>>> vocabularies_;
};

}  // namespace

absl::StatusOr<Work> PrepareImport(const v1::ImportTask& task, const TaskResources& resources) {
  FETTLE_RETURN_IF_ERROR(WithinField("read", Check(FromProto(task.read()))));
  FETTLE_RETURN_IF_ERROR(CheckLabels(task.labels()));
  if (task.has_step() && !(task.step() > 0 && std::isfinite(task.step()))) {
    return FieldError("step", "must be finite and above 0");
  }
  FETTLE_ASSIGN_OR_RETURN(const v1::Records file,
                          RecordsShelf(resources.database).Find(task.records()));
  std::shared_ptr<const ModelEntry> model;
  if (!task.policy().empty()) {
    FETTLE_ASSIGN_OR_RETURN(const v1::Policy policy,
                            resources.registry.FindPolicyRecord(task.policy()));
    FETTLE_ASSIGN_OR_RETURN(model, resources.registry.FindModel(policy.model()));
  }
  return [=](const std::string& /*id*/, const JobContext& job) -> absl::StatusOr<v1::TaskResult> {
    Budget budget({.memory_bytes = resources.memory_bytes, .pool = &job.pool}, job.stop);
    FETTLE_ASSIGN_OR_RETURN(
        const records::Table table,
        ReadWithin(budget, RecordsShelf(resources.database), file, task.read()));
    FETTLE_ASSIGN_OR_RETURN(const Sheet sheet, ReadSheet(table, task, model.get()));
    FETTLE_RETURN_IF_ERROR(
        HoldFor(file, BytesToImport(sheet.histories, job.pool.threads()), budget));
    v1::TaskResult result;
    FETTLE_ASSIGN_OR_RETURN(*result.mutable_import_assets(),
                            Import(task, sheet, model, job.stop).Run(resources, budget, job));
    return result;
  };
}

}  // namespace fettle::server
