// What the words in a table mean, however they are spelt.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fettle::records {

// Without spaces at either end, those that do not show included.
std::string_view Trim(std::string_view text);

// With ASCII for full-width characters, typographic dashes and apostrophes, and no-break spaces.
std::string Plain(std::string_view text);

// Plain, and in lower case.
std::string Folded(std::string_view text);

// The folded runs of letters and digits. "assetId" and "asset_id" have two.
std::vector<std::string> WordsOf(std::string_view text);

// Its words end to end, by which names are compared.
std::string KeyOf(std::string_view text);

// Whether `word` is among those of `list`, which has a space between each two.
bool IsAmong(std::string_view word, std::string_view list);
bool HasWord(std::string_view text, std::string_view list);

// An empty cell, "NA", "-" and the like.
bool IsMissing(std::string_view cell);

// "mm", "hours" and the like.
bool IsUnit(std::string_view text);

// What a cell says in a column of marks. Nothing if it is neither a yes nor a no.
std::optional<bool> MarkIn(std::string_view cell);

// Whether it has a word such as "replaced", whatever else it says.
bool MentionsRenewal(std::string_view text);

// These three go by the whole phrase, so "replaced insulation" says none of them.
// "replaced", "Renewal", "failed, replaced" and the like.
bool SaysRenewed(std::string_view text);
// "failed", "Failure" and the like.
bool SaysFailed(std::string_view text);
// "none", "inspection" and the like, in a column that says what was done.
bool SaysNothingDone(std::string_view text);

}  // namespace fettle::records
