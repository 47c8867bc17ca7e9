// What imports and fleets share in turning a table's rows into assets.

#pragma once

#include <cmath>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/base/budget.h"
#include "server/assets/editor.h"
#include "server/formats/records/columns.h"
#include "server/kinds/job_context.h"
#include "server/records/shelf.h"

namespace fettle::server {

// To bring every asset of an old table up to the present would take longer than all else.
inline constexpr int kMostIdleInBulk = 100;

// From seconds since 1970.
inline absl::Time TimeOfSeconds(double seconds) {
  return absl::FromUnixMicros(std::llround(seconds * 1e6));
}

struct RefusedRow {
  int line;
  std::string asset_id;
  std::string cause;
};

// Also puts them all on the shelf, as CSV.
absl::StatusOr<v1::RefusedRows> Publish(std::vector<RefusedRow> refused, const RecordsShelf& shelf);

// The labels of a table's assets: some for all, and some from columns.
class Labeller {
 public:
  Labeller(const records::Table& table, Labels common)
      : table_(table), common_(std::move(common)) {}

  absl::Status AddNamed(const google::protobuf::RepeatedPtrField<std::string>& names,
                        records::Columns& columns);
  // False, and it is not added, if its header or a cell cannot be a label.
  bool AddIfFit(int column);

  const Labels& common() const { return common_; }
  const std::vector<int>& columns() const { return columns_; }
  // An empty cell sets nothing.
  void SetFrom(int row, Labels& labels) const;

 private:
  std::string KeyOf(int column) const;

  const records::Table& table_;
  Labels common_;
  std::vector<int> columns_;
  std::vector<std::string> keys_;
};

// Logs a change of labels, unless the asset has them.
absl::Status EnsureLabels(AssetLog& log, const Labels& labels);

struct BulkEdit {
  std::span<const std::string> ids;
  std::function<int(std::size_t index)> events;  // About how many the asset will gain.
  // As `Edit`, on any thread. Once the job is stopped it may leave off, and is not committed.
  std::function<void(std::size_t index, AssetLog& log)> edit;
  // Once that asset's edit is on disk. For one at a time.
  std::function<void(std::size_t index)> done;
};

// Commits the edits in groups, side by side, until the budget is spent. Reports the phase
// "recording".
absl::Status EditInBulk(const BulkEdit& bulk, store::Database& database, Registry& registry,
                        Budget& budget, const JobContext& job);

// RESOURCE_EXHAUSTED unless the budget has room to read the records, and for `more_bytes`.
absl::Status HoldFor(const v1::Records& records, std::size_t more_bytes, Budget& budget);

// The budget must last for as long as the table's columns are being read.
absl::StatusOr<records::Table> ReadWithin(Budget& budget, const RecordsShelf& shelf,
                                          const v1::Records& records,
                                          const v1::ReadOptions& options);

}  // namespace fettle::server
