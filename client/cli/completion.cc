#include "client/cli/completion.h"

#include <algorithm>
#include <string_view>

namespace fettle::cli {
namespace {

template <typename Named>
const Named* Find(const std::list<Named>& list, std::string_view name) {
  const auto found = std::ranges::find(list, name, &Named::name);
  return found == list.end() ? nullptr : &*found;
}

}  // namespace

std::string Completions(const Command& program, std::span<const char* const> words) {
  if (words.empty()) return "";
  const Command* command = &program;
  const Flag* awaiting_value = nullptr;
  for (const std::string_view word : words.first(words.size() - 1)) {
    if (std::exchange(awaiting_value, nullptr) != nullptr) continue;
    if (const Command* inner = Find(command->commands, word)) command = inner;
    for (const Command* owner : {&program, command}) {
      const Flag* flag = Find(owner->flags, word);
      if (flag != nullptr && !flag->type.empty()) awaiting_value = flag;
    }
  }

  const std::string_view typed = words.back();
  std::string lines;
  const auto offer = [&](const std::string& candidate, std::string help) {
    std::ranges::replace(help, '\n', ' ');
    if (candidate.starts_with(typed)) lines += candidate + "\t" + help + "\n";
  };
  if (awaiting_value != nullptr) {
    for (const std::string& value : awaiting_value->suggestions) offer(value, "");
  } else if (typed.starts_with('-')) {
    if (command != &program) {
      for (const Flag& flag : command->flags) offer(flag.name, flag.help);
    }
    for (const Flag& flag : program.flags) offer(flag.name, flag.help);
    if (command == &program) offer("--version", "Print the version");
    offer("--help", "Print help");
  } else {
    for (const Command& inner : command->commands) offer(inner.name, inner.help);
  }
  return lines;
}

}  // namespace fettle::cli
