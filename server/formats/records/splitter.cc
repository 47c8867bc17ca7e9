#include "server/formats/records/splitter.h"

#include "absl/strings/ascii.h"
#include "server/formats/records/table.h"
#include "server/formats/records/words.h"

namespace fettle::records {
namespace {

using enum Dialect::Gap;

bool StartsWithClock(std::string_view text) {
  const std::size_t colon = text.substr(0, 3).find(':');
  return colon != text.npos && absl::ascii_isdigit(text[0]);
}

}  // namespace

Splitter::Splitter(std::string_view text, const Dialect& dialect) : text_(text), dialect_(dialect) {
  stops_['\n'] = stops_['\r'] = stops_[dialect.separator] = true;
  if (dialect.gap != kOne) stops_['\t'] = true;
}

bool Splitter::Next(Row& row) {
  if (at_ == text_.size()) return false;
  row.line = line_;
  row.cells.clear();
  row.used = 0;
  for (std::size_t count = 1;; ++count) {
    while (IsPadding(at_)) ++at_;
    if (dialect_.gap != kOne && AtLineEnd(at_)) break;
    const Cell cell = ReadCell();
    if (!cell.text.empty()) row.used = count;
    if (count <= kMaxColumns) row.cells.push_back(cell);
    if (AtLineEnd(at_)) break;
    ++at_;
  }
  row.last_line = line_++;
  if (at_ < text_.size() && text_[at_] == '\r') ++at_;
  if (at_ < text_.size() && text_[at_] == '\n') ++at_;
  return true;
}

bool Splitter::IsPadding(std::size_t at) const {
  return at < text_.size() && (text_[at] == ' ' || text_[at] == '\t') &&
         (dialect_.gap != kOne || text_[at] != dialect_.separator);
}

bool Splitter::EndsCell(std::size_t at) const {
  if (at == text_.size()) return true;
  if (!stops_[static_cast<unsigned char>(text_[at])]) return false;
  if (text_[at] != ' ' || dialect_.gap == kOne || dialect_.gap == kRun) return true;
  if (dialect_.gap == kDated) return !StartsWithClock(text_.substr(at + 1));
  return IsPadding(at + 1);
}

bool Splitter::ReadQuoted(Cell& cell) {
  std::size_t end = text_.find('"', at_ + 1);
  while (end != text_.npos && end + 1 < text_.size() && text_[end + 1] == '"') {
    end = text_.find('"', end + 2);
  }
  if (end == text_.npos) return false;
  std::size_t after = end + 1;
  while (!EndsCell(after) && IsPadding(after)) ++after;
  if (!EndsCell(after)) return false;
  for (std::size_t i = at_ + 1; i < end; ++i) {
    line_ += text_[i] == '\n' || (text_[i] == '\r' && text_[i + 1] != '\n');
  }
  cell = {Trim(text_.substr(at_ + 1, end - at_ - 1)), true};
  at_ = after;
  return true;
}

Cell Splitter::ReadCell() {
  // Exports write ="007" to keep a spreadsheet from dropping the zeros.
  const std::size_t start = at_;
  if (text_.substr(at_).starts_with("=\"")) ++at_;
  if (Cell cell; at_ < text_.size() && text_[at_] == '"' && ReadQuoted(cell)) return cell;
  while (!EndsCell(at_)) ++at_;
  return {Trim(text_.substr(start, at_ - start))};
}

}  // namespace fettle::records
