#include "server/formats/records/encoding.h"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "server/formats/records/table.h"

namespace fettle::records {
namespace {

using namespace std::string_view_literals;

constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kOtherFormats = {{
    {"PK\x03\x04", "a workbook (.xlsx or .ods) or a zip archive; save the sheet as CSV"},
    {"\xD0\xCF\x11\xE0", "an Excel workbook (.xls); save the sheet as CSV"},
    {"\x1F\x8B", "compressed; unpack it first"},
    {"%PDF-", "a PDF document; export the table as CSV"},
    {"\xFF\xFE\0\0"sv, "in UTF-32; save it in UTF-8"},
}};

// False if the bytes are not in that encoding. Without a place for the text it only checks.
bool Convert(std::string_view bytes, const char* from, const char* to, std::string* text) {
  iconv_t converter = iconv_open(to, from);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return false;
  const absl::Cleanup close = [&] { iconv_close(converter); };
  char* in = const_cast<char*>(bytes.data());
  std::array<char, 1 << 16> buffer;
  for (std::size_t left = bytes.size(); left > 0;) {
    char* out = buffer.data();
    std::size_t room = buffer.size();
    const bool stopped = iconv(converter, &in, &left, &out, &room) == static_cast<std::size_t>(-1);
    if (stopped && errno != E2BIG) return false;
    if (text == nullptr) continue;
    text->append(buffer.data(), out);
    if (text->size() > kMaxFileBytes) break;
  }
  return true;
}

bool IsAscii(std::string_view bytes) {
  unsigned char all = 0;
  for (const char c : bytes) all |= c;
  return all < 0x80;
}

// Null if the bytes are UTF-8 already.
const char* EncodingOf(std::string_view bytes) {
  if (bytes.size() >= 2) {
    if (bytes.starts_with("\xFF\xFE") || (bytes[0] != 0 && bytes[1] == 0)) return "UTF-16LE";
    if (bytes.starts_with("\xFE\xFF") || (bytes[0] == 0 && bytes[1] != 0)) return "UTF-16BE";
  }
  return IsAscii(bytes) || Convert(bytes, "UTF-8", "UTF-16LE", nullptr) ? nullptr : "WINDOWS-1252";
}

}  // namespace

absl::StatusOr<std::string> ToUtf8(std::string bytes) {
  for (const auto& [start, what] : kOtherFormats) {
    if (bytes.starts_with(start)) return absl::InvalidArgumentError(fmt::format("it is {}", what));
  }
  if (const char* encoding = EncodingOf(bytes)) {
    std::string text;
    if (!Convert(bytes, encoding, "UTF-8", &text)) {
      return absl::InvalidArgumentError(
          "it is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV in UTF-8");
    }
    bytes = std::move(text);
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes;
}

}  // namespace fettle::records
