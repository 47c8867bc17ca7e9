// Reads a text file line by line and token by token, without copying it.

#pragma once

#include <fast_float/fast_float.h>

#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"

namespace fettle::server {

// Each reading method skips blanks first, and stays on the current line.
class TextReader {
 public:
  // Both views must outlive it. `comment` starts one, and may be empty.
  TextReader(std::string_view file, std::string_view text, std::string_view comment);

  // Moves to the next line that is neither blank nor a comment. False at the end of the file.
  bool NextLine();

  // Whether only a comment is left of the line, if anything.
  bool AtLineEnd() {
    SkipBlanks();
    return next_ == line_end_ || (comment_.starts_with(*next_) && rest().starts_with(comment_));
  }

  bool Take(char symbol) {
    SkipBlanks();
    if (next_ == line_end_ || *next_ != symbol) return false;
    ++next_;
    return true;
  }

  bool Take(std::string_view text);

  // A whole number from 0 up. Most of a file is these, and `std::from_chars` takes twice as long.
  bool ReadIndex(int& index) {
    SkipBlanks();
    const char* end = next_;
    std::int64_t number = 0;
    for (; end != line_end_ && *end >= '0' && *end <= '9' && number <= INT_MAX; ++end) {
      number = 10 * number + (*end - '0');
    }
    if (end == next_ || number > INT_MAX || (end != line_end_ && *end == '.')) return false;
    index = static_cast<int>(number);
    next_ = end;
    return true;
  }

  // A finite decimal number or a fraction.
  bool ReadNumber(double& number) {
    SkipBlanks();
    const auto [end, error] = fast_float::from_chars(next_, line_end_, number);
    next_ = end;
    if (error != std::errc() || !std::isfinite(number)) return false;
    return end == line_end_ || *end != '/' || ReadDenominator(number);
  }

  // `[lower, upper]`, with square or round brackets, or one number that is both.
  bool ReadInterval(double& lower, double& upper) {
    const bool bracket = Take('[') || Take('(');
    if (!ReadNumber(lower)) return false;
    upper = lower;
    return !bracket || (Take(',') && ReadNumber(upper) && (Take(']') || Take(')')));
  }

  // Up to the next blank, or between double quotes. Empty at the end of the line.
  std::string_view ReadWord();

  // What is left of the line, up to any comment.
  std::string_view ReadRest();

  std::size_t line() const { return line_; }
  std::size_t bytes_left() const { return end_ - next_; }

  // A `LineError` for the current line.
  absl::Status Error(std::string_view cause) const;

  // The same, which quotes the line beside what it should be.
  absl::Status Expected(std::string_view form) const;

 private:
  bool ReadDenominator(double& number);

  void SkipBlanks() {
    while (next_ != line_end_ && (*next_ == ' ' || *next_ == '\t' || *next_ == '\r')) ++next_;
  }

  std::string_view rest() const { return {next_, line_end_}; }

  std::string_view file_;
  std::string_view comment_;
  const char* end_;
  const char* next_line_;
  const char* line_start_;
  const char* line_end_;
  const char* next_;
  std::size_t line_ = 0;
  char newline_ = '\n';
};

}  // namespace fettle::server
