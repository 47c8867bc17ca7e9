// Splits a .pomdp file into words and colons. Line ends matter only to comments.

#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace fettle::server {

// Cheap to copy, which is how to look ahead.
class PomdpWords {
 public:
  explicit PomdpWords(std::string_view text) : text_(text), word_(text.substr(0, 0)) {
    constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
    if (text.starts_with(kByteOrderMark)) word_ = text.substr(0, kByteOrderMark.size());
    Next();
  }

  // Empty at the end of the file.
  std::string_view word() const { return word_; }
  std::uint32_t place() const { return static_cast<std::uint32_t>(word_.data() - text_.data()); }

  void Next() {
    const char* next = word_.data() + word_.size();
    const char* const end = text_.data() + text_.size();
    while (next != end && (KindOf(*next) == kBlank || *next == '#')) {
      if (*next++ != '#') continue;
      while (next != end && *next != '\n' && *next != '\r') ++next;
    }
    const char* const first = next;
    while (next != end && KindOf(*next) == kLetter) ++next;
    if (next == first && next != end) ++next;
    word_ = {first, next};
  }

  bool Take(std::string_view expected) {
    if (word_ != expected) return false;
    Next();
    return true;
  }

  // Whether the file ends or a statement starts here. Only the colon tells, so no name is reserved.
  bool AtStatement() const {
    PomdpWords ahead = *this;
    ahead.Next();
    if (word_ == "start" && !ahead.Take("include")) ahead.Take("exclude");
    return word_.empty() || word_ == ":" || ahead.word_ == ":";
  }

 private:
  enum Kind : std::uint8_t { kLetter, kBlank, kMark };

  static Kind KindOf(char c) {
    static constexpr std::array<Kind, 256> kKinds = [] {
      std::array<Kind, 256> kinds{};
      for (const unsigned char blank : std::string_view(" \t\n\r\f\v")) kinds[blank] = kBlank;
      kinds[':'] = kinds['#'] = kMark;
      return kinds;
    }();
    return kKinds[static_cast<unsigned char>(c)];
  }

  std::string_view text_;
  std::string_view word_;
};

}  // namespace fettle::server
