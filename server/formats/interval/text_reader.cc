#include "server/formats/interval/text_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "server/formats/yaml_tree.h"

namespace fettle::server {

TextReader::TextReader(std::string_view file, std::string_view text, std::string_view comment)
    : file_(file), comment_(comment), end_(text.data() + text.size()) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.find('\n') == std::string_view::npos) newline_ = '\r';
  next_line_ = line_start_ = line_end_ = next_ = text.data();
}

bool TextReader::NextLine() {
  while (next_line_ != end_) {
    next_ = line_start_ = next_line_;
    const auto* newline = static_cast<const char*>(std::memchr(next_, newline_, end_ - next_));
    line_end_ = newline != nullptr ? newline : end_;
    next_line_ = newline != nullptr ? newline + 1 : end_;
    ++line_;
    if (!AtLineEnd()) return true;
  }
  next_ = line_start_ = line_end_ = end_;
  return false;
}

bool TextReader::Take(std::string_view text) {
  SkipBlanks();
  if (!rest().starts_with(text)) return false;
  next_ += text.size();
  return true;
}

bool TextReader::ReadDenominator(double& number) {
  double denominator = 0;
  const auto [end, error] = fast_float::from_chars(next_ + 1, line_end_, denominator);
  next_ = end;
  number /= denominator;
  return error == std::errc() && std::isfinite(number);
}

std::string_view TextReader::ReadWord() {
  if (AtLineEnd()) return {};
  const std::string_view text = rest();
  if (const std::size_t close = text.front() == '"' ? text.find('"', 1) : std::string_view::npos;
      close != std::string_view::npos) {
    next_ += close + 1;
    return text.substr(1, close - 1);
  }
  const char* const start = next_;
  next_ = std::find_if(next_, line_end_, [](char c) { return c == ' ' || c == '\t' || c == '\r'; });
  return {start, next_};
}

std::string_view TextReader::ReadRest() {
  const std::string_view text = rest();
  next_ = line_end_;
  const std::string_view code = comment_.empty() ? text : text.substr(0, text.find(comment_));
  return code.substr(0, code.find_last_not_of(" \t\r") + 1);
}

absl::Status TextReader::Error(std::string_view cause) const {
  return LineError(file_, std::max<std::size_t>(line_, 1), cause);
}

absl::Status TextReader::Expected(std::string_view form) const {
  constexpr std::size_t kMaxQuoted = 60;
  if (line_start_ == end_) return Error(fmt::format("the file is cut short; expected {}", form));
  const absl::string_view line(line_start_, line_end_ - line_start_);
  if (line.find('\0') != absl::string_view::npos) {
    return Error("this is not plain text; unpack the file, or save it as UTF-8");
  }
  return Error(fmt::format("expected {}, not '{}'{}", form,
                           absl::CHexEscape(absl::StripAsciiWhitespace(line).substr(0, kMaxQuoted)),
                           line_end_ == end_ ? "; the file may be cut short" : ""));
}

}  // namespace fettle::server
