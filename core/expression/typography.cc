#include "core/expression/typography.h"

#include <fmt/core.h>

#include <algorithm>

#include "absl/strings/ascii.h"

namespace fettle {
namespace {

struct Family {
  std::string_view signs;  // Each followed by a space.
  const char* plain;       // Null if there is none.
  // What to write instead: always if there is no plain form, and otherwise between digits.
  const char* advice = nullptr;
};

constexpr Family kFamilies[] = {
    {"\u2212 ", "-"},
    {"\u2010 \u2011 \u2012 \u2013 \u2014 ", "-",
     "could be a range or a minus; write one number, or a plain -"},
    {"\u00d7 \u2217 ", "*"},
    {"\u00b7 \u2219 \u22c5 ", "*", "could be a decimal point or a product; write . or *"},
    {"\u00f7 \u2044 \u2215 ", "/"},
    {"\u2264 \u2a7d ", "<="},
    {"\u2265 \u2a7e ", ">="},
    {"\u00a0 \u2007 \u2009 \u202f ", " ", "splits a number; write it without separators"},
    {"\u200b \u2060 \ufeff ", ""},
    {"\u2070 \u00b9 \u00b2 \u00b3 \u2074 \u2075 \u2076 \u2077 \u2078 \u2079 \u207b ", nullptr,
     "is a superscript; write a power with ^"},
    {"\u2018 \u2019 \u201c \u201d \u201e ", nullptr,
     "is a curly quote; put a straight one, \", at each end"},
    {"\u221a ", nullptr, "is no operator; write sqrt(x)"}};

// The first character, if it is past ASCII.
std::string_view FirstSign(std::string_view text) {
  if ((text.front() & 0xc0) != 0xc0) return {};
  const std::string_view sign = text.substr(0, (text.front() & 0x20) != 0 ? 3 : 2);
  return sign.size() > 1 ? sign : std::string_view();
}

const Family* FamilyOf(std::string_view sign) {
  if (sign.empty()) return nullptr;
  const std::string word = std::string(sign) + ' ';
  const auto* found = std::ranges::find_if(
      kFamilies, [&](const Family& family) { return family.signs.find(word) != word.npos; });
  return found == std::end(kFamilies) ? nullptr : found;
}

}  // namespace

absl::StatusOr<std::string> WithKeyboardSigns(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const std::string_view sign = FirstSign(text);
    const Family* const family = FamilyOf(sign);
    if (family == nullptr) {
      plain += text.front();
      text.remove_prefix(1);
      continue;
    }
    text.remove_prefix(sign.size());
    const bool between_digits = !plain.empty() && absl::ascii_isdigit(plain.back()) &&
                                !text.empty() && absl::ascii_isdigit(text.front());
    if (family->plain == nullptr || (between_digits && family->advice != nullptr)) {
      return absl::InvalidArgumentError(fmt::format("'{}' {}", sign, family->advice));
    }
    plain += family->plain;
  }
  return plain;
}

}  // namespace fettle
