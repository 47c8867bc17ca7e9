#include "server/fleet/sheet.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/errors.h"
#include "server/fleet/vocabulary.h"
#include "server/formats/records/numbers.h"
#include "server/formats/records/times.h"
#include "server/formats/records/unit_columns.h"
#include "server/formats/records/words.h"
#include "server/records/messages.h"

namespace fettle::server {
namespace {

using records::Role;

bool HoldsWords(const records::Table& table, int column) {
  return !records::HoldsTimes(table, column);
}

const Role kInspectionRole = {.name = "inspection-column",
                              .words = "inspection inspectiontype inspectionmethod",
                              .whole = true,
                              .suits = HoldsWords};
const Role kActionRole = {.name = "action-column",
                          .words = "action actiontaken event work workdone maintenance",
                          .whole = true,
                          .suits = HoldsWords};
const Role kFailedRole = {.name = "failed-column", .words = "failed failure", .whole = true};
const Role kSdRole = {.name = "sd-column", .words = "sd stdev stddev sigma", .whole = true};

class SheetReader {
 public:
  SheetReader(const records::Table& table, const v1::ImportTask& task, const ModelEntry* model)
      : table_(table),
        task_(task),
        model_(model),
        columns_(table),
        options_(FromProto(task.columns())),
        sheet_{table, Labeller(table, task.labels())} {}

  absl::StatusOr<Sheet> Read() && {
    FETTLE_RETURN_IF_ERROR(FindColumns());
    ChooseWords();
    options_.keeps_going = true;
    options_.clock_is_given = !task_.start().empty();
    FETTLE_ASSIGN_OR_RETURN(sheet_.histories, records::ReadHistories(table_, options_));
    records::Histories& histories = sheet_.histories;
    columns_.AddTo(histories.summary);
    sheet_.tells_of_failures = options_.failed_column.has_value();
    records::BadRows strict(table_, false);
    if (sd_column_) {
      const int peers[] = {histories.value_column};
      FETTLE_ASSIGN_OR_RETURN(records::Numbers sds,
                              ReadNumbers(table_, *sd_column_, peers, strict));
      sheet_.sds = std::move(sds.values);
    }
    FETTLE_RETURN_IF_ERROR(ReadStarts(strict));
    return std::move(sheet_);
  }

 private:
  absl::Status FindColumns() {
    std::vector<std::string_view> named = UnitHeadersIn(columns_, options_.unit);
    named.insert(named.end(), {options_.time, options_.value, options_.renewal});
    for (const std::string_view name : named) {
      if (name.empty()) continue;
      if (const absl::StatusOr<int> column = columns_.Named("", name); column.ok())
        columns_.Take(*column);
    }
    const std::tuple<const Role&, const std::string&, std::optional<int>&> roles[] = {
        {kInspectionRole, task_.inspection_column(), sheet_.inspection_column},
        {kActionRole, task_.action_column(), sheet_.action_column},
        {kFailedRole, task_.failed_column(), options_.failed_column},
        {kSdRole, task_.sd_column(), sd_column_},
        {records::kStartRole, task_.start_column(), start_column_}};
    for (const auto& [role, name, column] : roles)
      FETTLE_RETURN_IF_ERROR(columns_.Reserve(role, name));
    FETTLE_RETURN_IF_ERROR(sheet_.labeller.AddNamed(task_.label_columns(), columns_));
    for (const auto& [role, name, column] : roles) {
      FETTLE_ASSIGN_OR_RETURN(column, columns_.Find(role));
      if (column) options_.other_columns.push_back(*column);
    }
    // A column of actions that is to be ignored is no column of renewals either.
    for (const int column : columns_.Free()) {
      if (task_.action_column() == "none" &&
          records::IsAmong(records::KeyOf(table_.header(column).name), kActionRole.words)) {
        options_.other_columns.push_back(column);
        options_.detail_columns.push_back(column);
      }
    }
    for (const int column : sheet_.labeller.columns()) options_.other_columns.push_back(column);
    for (const std::optional<int> column :
         {sheet_.inspection_column, sheet_.action_column, sd_column_}) {
      if (column) options_.detail_columns.push_back(*column);
    }
    return absl::OkStatus();
  }

  void ChooseWords() {
    if (sheet_.inspection_column) options_.kind = records::ValueKind::kMixed;
    options_.action_column = sheet_.action_column;
    if (model_ != nullptr) actions_.emplace(*model_);
    options_.is_idle = [this](std::string_view text) {
      if (const std::string* name = actions_ ? actions_->Find(text) : nullptr) {
        return *name == model_->record.outline().idle();
      }
      return records::SaysNothingDone(text) || records::MarkIn(text) == false;
    };
    options_.renews = [this](std::string_view text) {
      return records::MarkIn(text) == true ||
             (!task_.renewal_action().empty() &&
              records::KeyOf(text) == records::KeyOf(task_.renewal_action()));
    };
  }

  absl::Status ReadStarts(records::BadRows& strict) {
    const records::Histories& histories = sheet_.histories;
    if (start_column_) {
      const int peers[] = {histories.time_column};
      FETTLE_ASSIGN_OR_RETURN(records::Times starts,
                              ReadTimes(table_, *start_column_, peers, strict));
      // Beside ages, a date of installation says nothing that is needed.
      if (starts.dated == histories.dated) {
        sheet_.starts = std::move(starts.values);
      } else if (histories.dated || !task_.start_column().empty()) {
        return table_.Error(fmt::format("'{}' and '{}' must both hold dates, or both numbers",
                                        table_.header(*start_column_).text,
                                        histories.time_header.text));
      } else {
        sheet_.histories.summary.columns.erase("start");
      }
    }
    if (task_.start().empty() || task_.start() == "first") return absl::OkStatus();
    if (!histories.dated) {
      sheet_.start = records::NumberIn(task_.start());
      return sheet_.start ? absl::OkStatus()
                          : FieldError("start", "must be a number, as the times are, or 'first'");
    }
    const absl::StatusOr<double> date = records::DateIn(task_.start(), table_.options());
    if (date.ok()) sheet_.start = *date;
    return WithinField("start", date.status());
  }

  const records::Table& table_;
  const v1::ImportTask& task_;
  const ModelEntry* model_;
  std::optional<Actions> actions_;
  records::Columns columns_;
  records::HistoryOptions options_;
  std::optional<int> sd_column_;
  std::optional<int> start_column_;
  Sheet sheet_;
};

}  // namespace

absl::StatusOr<Sheet> ReadSheet(const records::Table& table, const v1::ImportTask& task,
                                const ModelEntry* model) {
  return SheetReader(table, task, model).Read();
}

}  // namespace fettle::server
