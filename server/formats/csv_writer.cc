#include "server/formats/csv_writer.h"

#include <fmt/compile.h>
#include <fmt/format.h>

namespace fettle::server {
namespace {

// A spreadsheet may trim the cell first, and in some locales takes the full-width signs too.
bool StartsFormula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  if (first == text.npos) return false;
  for (const std::string_view sign :
       {"=", "+", "-", "@", "\t", "\r", "\n", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"}) {
    if (text.substr(first).starts_with(sign)) return true;
  }
  return false;
}

}  // namespace

CsvWriter& CsvWriter::Text(std::string_view text) {
  Cells("");
  const bool quoted = text.find_first_of(",;\"\t\r\n") != text.npos;
  if (quoted) text_ += '"';
  if (StartsFormula(text)) text_ += '\'';
  for (std::size_t i = 0; i < text.size(); ++i) {
    text_ += text[i];
    if (text[i] == '"') text_ += '"';
    // Where semicolons part cells, a spreadsheet ignores quotes that open in mid-cell.
    if (text[i] == ';' && StartsFormula(text.substr(i + 1))) text_ += '\'';
  }
  if (quoted) text_ += '"';
  return *this;
}

CsvWriter& CsvWriter::Number(double number) {
  char digits[kLongestNumber];
  return Cells({digits, fmt::format_to(digits, FMT_COMPILE("{}"), number)});
}

CsvWriter& CsvWriter::Cells(std::string_view written) {
  if (std::exchange(within_row_, true)) text_ += ',';
  text_ += written;
  return *this;
}

void CsvWriter::EndRow() {
  text_ += '\n';
  within_row_ = false;
}

void CsvWriter::Row(std::initializer_list<std::string_view> texts) {
  for (const std::string_view text : texts) Text(text);
  EndRow();
}

}  // namespace fettle::server
