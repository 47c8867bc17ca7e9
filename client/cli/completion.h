// What a shell may offer for the word under the cursor.

#pragma once

#include <span>
#include <string>

#include "client/cli/grammar.h"

namespace fettle::cli {

// `words` follow the program's name, and the last is the one being typed. Gives a line for each
// candidate, with its help after a tab. Nothing means that the shell should offer files.
std::string Completions(const Command& program, std::span<const char* const> words);

}  // namespace fettle::cli
