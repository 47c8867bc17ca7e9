#include "server/formats/records/words.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>

#include "absl/strings/ascii.h"

namespace fettle::records {
namespace {

constexpr std::array<std::string_view, 4> kUnseen = {"\u00A0", "\u202F", "\u200B", "\uFEFF"};
constexpr std::array<std::pair<std::string_view, char>, 8> kLookalikes = {{{"\u00A0", ' '},
                                                                           {"\u202F", ' '},
                                                                           {"\u2009", ' '},
                                                                           {"\u3000", ' '},
                                                                           {"\u2212", '-'},
                                                                           {"\u2013", '-'},
                                                                           {"\u2014", '-'},
                                                                           {"\u2019", '\''}}};
constexpr std::size_t kLongestKeyword = 40;

unsigned char Byte(char c) { return static_cast<unsigned char>(c); }

// The ASCII for the full-width character at the start, or 0.
char FullWidth(std::string_view text) {
  if (text.size() < 3 || Byte(text[0]) != 0xEF) return 0;
  const int code = 0xF000 | (Byte(text[1]) & 0x3F) << 6 | (Byte(text[2]) & 0x3F);
  return code >= 0xFF01 && code <= 0xFF5E ? static_cast<char>(code - 0xFEE0) : 0;
}

constexpr std::size_t kLongestPhrase = 80;
constexpr std::string_view kRenewed = "renewed replaced overhauled rebuilt";
constexpr std::string_view kRenewal =
    "renew renewal renewals replace replacement replacements overhaul rebuild new install "
    "installed "
    "installation";
constexpr std::string_view kFailure = "fail failed failure broke broken breakdown";
constexpr std::string_view kLook =
    "inspect inspected inspection measure measured measurement reading survey surveyed routine "
    "check checked";
constexpr std::string_view kSortsOfLook =
    "annual yearly monthly periodic regular scheduled initial baseline final visual ut ultrasonic "
    "thickness wall only ok taken";
constexpr std::string_view kFillers =
    "a the and then after with by is was done unit asset item whole full fully complete completely "
    "completed in kind service";

// Its words without the fillers. None if any is in none of the lists, since that one may change the
// sense, as in "replaced insulation" or "renewal planned".
std::vector<std::string> PhraseOf(std::string_view text,
                                  std::initializer_list<std::string_view> lists) {
  if (text.size() > kLongestPhrase) return {};
  std::vector<std::string> words = WordsOf(text);
  std::erase_if(words, [](const std::string& word) { return IsAmong(word, kFillers); });
  for (const std::string& word : words) {
    if (std::ranges::none_of(lists, [&](auto list) { return IsAmong(word, list); })) return {};
  }
  return words;
}

struct Deeds {
  bool failed = false;
  bool renewed = false;
};

Deeds DeedsIn(std::string_view text) {
  const std::vector<std::string> words = PhraseOf(text, {kRenewed, kRenewal, kFailure});
  const auto fails = [](const std::string& word) { return IsAmong(word, kFailure); };
  const Deeds deeds = {std::ranges::any_of(words, fails), !std::ranges::all_of(words, fails)};
  if (!deeds.failed || !deeds.renewed) return deeds;
  // "Failed replacement" and "replacement failed" tell of neither.
  const bool after = HasWord(text, "after");
  return (fails(words.front()) ? !after && HasWord(text, kRenewed) : after) ? deeds : Deeds();
}

}  // namespace

std::string_view Trim(std::string_view text) {
  for (std::size_t size = 0; size != text.size();) {
    while (!text.empty() && Byte(text.front()) <= ' ') text.remove_prefix(1);
    while (!text.empty() && Byte(text.back()) <= ' ') text.remove_suffix(1);
    if (text.empty() || (Byte(text.front()) | Byte(text.back())) < 0x80) break;
    size = text.size();
    for (const std::string_view unseen : kUnseen) {
      if (text.starts_with(unseen)) text.remove_prefix(unseen.size());
      if (text.ends_with(unseen)) text.remove_suffix(unseen.size());
    }
  }
  return text;
}

std::string Plain(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    std::pair<std::string_view, char> next = {text.substr(0, 1), text.front()};
    if (Byte(text.front()) >= 0xC2) {
      if (const char narrow = FullWidth(text)) next = {text.substr(0, 3), narrow};
      for (const auto& lookalike : kLookalikes) {
        if (text.starts_with(lookalike.first)) next = lookalike;
      }
    }
    plain += next.second;
    text.remove_prefix(next.first.size());
  }
  return plain;
}

std::string Folded(std::string_view text) {
  std::string folded = Plain(text);
  for (std::size_t i = 0; i < folded.size(); ++i) {
    const unsigned char c = folded[i];
    const bool accented_capital = i > 0 && Byte(folded[i - 1]) == 0xC3 && c <= 0x9E && c != 0x97;
    folded[i] = accented_capital ? static_cast<char>(c + 0x20) : absl::ascii_tolower(c);
  }
  return folded;
}

std::vector<std::string> WordsOf(std::string_view text) {
  const std::string plain = Plain(text);
  const std::string folded = Folded(text);
  std::vector<std::string> words;
  bool within = false;
  for (std::size_t i = 0; i < plain.size(); ++i) {
    const bool letter = absl::ascii_isalnum(plain[i]) || Byte(plain[i]) >= 0x80;
    const bool hump = within && absl::ascii_isupper(plain[i]) && absl::ascii_islower(plain[i - 1]);
    if (letter && (!within || hump)) words.emplace_back();
    if (letter) words.back() += folded[i];
    within = letter;
  }
  return words;
}

std::string KeyOf(std::string_view text) {
  std::string key = Folded(text);
  std::erase_if(key, [](char c) { return !absl::ascii_isalnum(c) && Byte(c) < 0x80; });
  return key;
}

bool IsAmong(std::string_view word, std::string_view list) {
  for (std::size_t start = 0; start < list.size();) {
    const std::size_t end = std::min(list.find(' ', start), list.size());
    if (list.substr(start, end - start) == word) return true;
    start = end + 1;
  }
  return false;
}

bool HasWord(std::string_view text, std::string_view list) {
  return std::ranges::any_of(WordsOf(text),
                             [&](const std::string& word) { return IsAmong(word, list); });
}

bool IsMissing(std::string_view cell) {
  if (cell.empty()) return true;
  if (cell.size() > 12 || absl::ascii_isdigit(cell.back())) return false;
  return IsAmong(Folded(cell), "- -- --- . ? na n/a n.a. n.a #n/a #na <na> nan nat null missing");
}

bool IsUnit(std::string_view text) {
  return text.size() <= kLongestKeyword &&
         IsAmong(Folded(text),
                 "% pct percent mm cm m km um µm μm nm in inch inches mil mils ft s sec h hr hrs "
                 "hour hours d day days week weeks month months y yr yrs year years cycles g kg "
                 "mg ma mv bar kpa mpa psi ppm db °c");
}

std::optional<bool> MarkIn(std::string_view cell) {
  if (cell == "0" || IsMissing(cell)) return false;
  std::string word = Folded(cell.substr(0, kLongestKeyword));
  if (word.ends_with('.')) word.pop_back();
  if (IsAmong(word, "1 1.0 1,0 1.00 1,00 x y yes t true j ja wahr oui vrai si sí * ✓")) return true;
  if (IsAmong(word, "0 0.0 0,0 0.00 0,00 n no f false nein falsch non faux")) return false;
  return std::nullopt;
}

bool SaysRenewed(std::string_view text) { return DeedsIn(text).renewed; }

bool MentionsRenewal(std::string_view text) {
  text = text.substr(0, kLongestPhrase);
  return HasWord(text, kRenewed) || HasWord(text, kRenewal);
}

bool SaysFailed(std::string_view text) { return DeedsIn(text).failed; }

bool SaysNothingDone(std::string_view text) {
  return (!PhraseOf(text, {kLook, kSortsOfLook}).empty() && HasWord(text, kLook)) ||
         IsAmong(KeyOf(text), "none nothing nil noaction donothing run running wait idle ok");
}

}  // namespace fettle::records
