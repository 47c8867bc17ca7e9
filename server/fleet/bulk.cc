#include "server/fleet/bulk.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <tuple>

#include "core/base/errors.h"
#include "server/access/caller.h"
#include "server/formats/csv_writer.h"
#include "server/formats/records/words.h"
#include "server/jobs/job_runner.h"
#include "server/records/messages.h"

namespace fettle::server {
namespace {

constexpr std::size_t kRefusalsInResult = 100;
// Enough to repay a sync, and few enough that other writes hardly wait.
constexpr int kEventsInAGroup = 2'000;

}  // namespace

absl::StatusOr<v1::RefusedRows> Publish(std::vector<RefusedRow> refused,
                                        const RecordsShelf& shelf) {
  std::ranges::sort(refused, {},
                    [](const RefusedRow& row) { return std::tie(row.line, row.cause); });
  const auto repeats = std::ranges::unique(refused, {}, &RefusedRow::line);
  refused.erase(repeats.begin(), repeats.end());
  v1::RefusedRows message;
  message.set_count(static_cast<int>(refused.size()));
  if (refused.empty()) return message;
  CsvWriter csv;
  csv.Row({"line", "asset", "cause"});
  for (const RefusedRow& row : refused) {
    csv.Number(row.line).Row({row.asset_id, row.cause});
    if (message.first_size() == kRefusalsInResult) continue;
    v1::RefusedRows::Row& listed = *message.add_first();
    listed.set_line(row.line);
    listed.set_asset_id(fmt::format("{:.200}", row.asset_id));
    listed.set_cause(row.cause);
  }
  FETTLE_ASSIGN_OR_RETURN(const v1::Records file, shelf.Add("refused.csv", std::move(csv).Take()));
  message.set_records(file.name());
  return message;
}

absl::Status Labeller::AddNamed(const google::protobuf::RepeatedPtrField<std::string>& names,
                                records::Columns& columns) {
  for (const std::string& name : names) {
    FETTLE_ASSIGN_OR_RETURN(const int column, columns.Named("label-column", name));
    columns.Take(column);
    columns_.push_back(column);
    keys_.push_back(KeyOf(column));
  }
  return absl::OkStatus();
}

bool Labeller::AddIfFit(int column) {
  Labels labels = common_;
  for (const std::string& key : keys_) labels[key];
  const std::string key = KeyOf(column);
  if (!labels.insert({key, ""}).second || !CheckLabels(labels).ok()) return false;
  labels.clear();
  for (int row = 0; row < table_.rows(); ++row) {
    labels[key].assign(table_.cell(row, column));
    if (!CheckLabels(labels).ok()) return false;
  }
  columns_.push_back(column);
  keys_.push_back(key);
  return true;
}

void Labeller::SetFrom(int row, Labels& labels) const {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const std::string_view cell = table_.cell(row, columns_[i]);
    if (!cell.empty()) labels[keys_[i]].assign(cell);
  }
}

std::string Labeller::KeyOf(int column) const {
  return records::Folded(table_.header(column).name);
}

absl::Status EnsureLabels(AssetLog& log, const Labels& labels) {
  if (HasAll(log.record().labels(), labels)) return absl::OkStatus();
  v1::LabelAssetRequest request;
  request.set_event_id(fmt::format("labels-from-table-{}", log.record().event_count() + 1));
  *request.mutable_labels() = labels;
  return log.Label(request).status();
}

absl::Status EditInBulk(const BulkEdit& bulk, store::Database& database, Registry& registry,
                        Budget& budget, const JobContext& job) {
  std::vector<std::size_t> starts;
  int events = kEventsInAGroup;
  for (std::size_t i = 0; i < bulk.ids.size(); events += bulk.events(i++)) {
    if (events < kEventsInAGroup) continue;
    starts.push_back(i);
    events = 0;
  }
  starts.push_back(bulk.ids.size());

  const std::string& caller = CurrentCaller();
  AdviserCache cache(registry);
  std::mutex mutex;
  absl::Status failure;
  std::size_t finished = 0;
  budget.ParallelFor(static_cast<int>(starts.size()) - 1, [&](int group) {
    if (const std::scoped_lock lock(mutex); !failure.ok()) return;
    const std::size_t first = starts[group];
    const std::span<const std::string> ids = bulk.ids.subspan(first, starts[group + 1] - first);
    const auto edit = [&](const Visit& visit, AssetLog& log) {
      bulk.edit(first + visit.index, log);
      return job.stop.stop_requested() ? absl::CancelledError() : absl::OkStatus();
    };
    // Not within an edit, which would give up its seat while it holds a connection.
    if (budget.Spent()) return;
    const absl::Status status =
        Persist(job.stop, [&] { return EditAssets(database, cache, caller, ids, edit); });
    const std::scoped_lock lock(mutex);
    if (!status.ok()) {
      if (!budget.reason() && !absl::IsCancelled(status)) failure.Update(status);
      return;
    }
    for (std::size_t i = 0; i < ids.size(); ++i) bulk.done(first + i);
    v1::Progress progress;
    progress.set_phase("recording");
    progress.set_fraction(static_cast<double>(finished += ids.size()) / bulk.ids.size());
    job.report(progress);
  });
  if (finished < bulk.ids.size()) budget.Spent();
  return failure;
}

absl::Status HoldFor(const v1::Records& records, std::size_t more_bytes, Budget& budget) {
  const std::size_t bytes = BytesToRead(records) + more_bytes;
  if (budget.Hold(bytes)) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      fmt::format("{} needs about {} MB, which is more than the daemon has left for jobs; split it",
                  records.file_name(), bytes / 1'000'000 + 1));
}

absl::StatusOr<records::Table> ReadWithin(Budget& budget, const RecordsShelf& shelf,
                                          const v1::Records& records,
                                          const v1::ReadOptions& options) {
  FETTLE_RETURN_IF_ERROR(HoldFor(records, 0, budget));
  return shelf.ReadTable(records.name(), options, [&budget] {
    return budget.Spent() ? absl::CancelledError("the job was cancelled while it read the table")
                          : absl::OkStatus();
  });
}

}  // namespace fettle::server
