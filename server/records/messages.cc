#include "server/records/messages.h"

#include <algorithm>

namespace fettle::server {

records::ReadOptions FromProto(const v1::ReadOptions& options) {
  return {options.separator(), options.decimal(), options.date_order(), options.header_line()};
}

records::HistoryOptions FromProto(const v1::HistoryColumns& columns) {
  return {columns.unit(), columns.time(), columns.value(), columns.renewal(),
          columns.renewal_reading()};
}

v1::ReadSummary ToProto(const records::Summary& summary) {
  v1::ReadSummary message;
  message.set_file_name(summary.file_name);
  message.set_header_line(summary.header_line);
  message.set_separator(summary.separator);
  message.mutable_columns()->insert(summary.columns.begin(), summary.columns.end());
  message.set_rows(summary.rows);
  for (const records::Summary::Skipped& skipped : summary.skipped) {
    v1::ReadSummary::Skipped& added = *message.add_skipped();
    added.set_reason(skipped.reason);
    added.set_count(skipped.count);
    added.mutable_lines()->Add(skipped.lines.begin(), skipped.lines.end());
  }
  message.mutable_notes()->Add(summary.notes.begin(), summary.notes.end());
  return message;
}

// A row takes some 100 bytes beside its text, and few have under 12 of that.
std::size_t BytesToRead(const v1::Records& records) {
  const std::size_t size = records.size_bytes();
  return size + 100 * std::min<std::size_t>(size / 12, records::kMaxRows);
}

}  // namespace fettle::server
