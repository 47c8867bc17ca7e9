#include "client/cli/grammar.h"

#include "absl/strings/numbers.h"
#include "client/cli/failure.h"

namespace fettle::cli {
namespace {

void Expect(bool met, const std::string& flag, const std::string& what, const std::string& text) {
  if (!met) Refuse(flag + ": expected " + what + ", not '" + text + "'");
}

}  // namespace

void Read(const std::string& /*flag*/, const std::string& text, std::string& value) {
  value = text;
}

void Read(const std::string& flag, const std::string& text, int& value) {
  Expect(absl::SimpleAtoi(text, &value), flag, "a whole number below 2^31", text);
}

void Read(const std::string& flag, const std::string& text, unsigned& value) {
  Expect(absl::SimpleAtoi(text, &value), flag, "a whole number from 0 to 2^32 - 1", text);
}

void Read(const std::string& flag, const std::string& text, double& value) {
  Expect(absl::SimpleAtod(text, &value), flag, "a number such as 2.5", text);
}

Flag& Flag::Required() {
  required = true;
  return *this;
}

Flag& Flag::Alias(std::string other_name) {
  alias = std::move(other_name);
  return *this;
}

Flag& Flag::Needs(std::string other) {
  needs.push_back(std::move(other));
  return *this;
}

Flag& Flag::Excludes(std::string other) {
  excludes.push_back(std::move(other));
  return *this;
}

Flag& Flag::From(std::string name_of_variable) {
  variable = std::move(name_of_variable);
  return *this;
}

Flag& Flag::Suggest(std::vector<std::string> values) {
  suggestions = std::move(values);
  return *this;
}

Command& Command::AddGroup(std::string group_name, std::string group_help) {
  return AddCommand(std::move(group_name), nullptr, std::move(group_help), "");
}

Command& Command::AddCommand(std::string command_name, Action command_action,
                             std::string command_help, std::string command_examples) {
  return commands.emplace_back(Command{.name = std::move(command_name),
                                       .help = std::move(command_help),
                                       .examples = std::move(command_examples),
                                       .action = command_action});
}

Flag& Command::Add(std::string flag, std::string type, Flag::Store store, std::string flag_help) {
  return flags.emplace_back(Flag{.name = std::move(flag),
                                 .type = std::move(type),
                                 .help = std::move(flag_help),
                                 .heading = heading,
                                 .store = std::move(store)});
}

Flag& Command::Argument(std::string argument, std::string& value, std::string argument_help) {
  const auto store = [&value](const std::string& text) { value = text; };
  return Add(std::move(argument), "", store, std::move(argument_help));
}

Flag& Command::Switch(std::string flag, bool& value, std::string flag_help) {
  const auto store = [&value](const std::string& /*nothing*/) { value = true; };
  return Add(std::move(flag), "", store, std::move(flag_help));
}

Flag& Command::Repeated(std::string flag, std::string type, std::vector<std::string>& values,
                        const std::string& flag_help) {
  const auto store = [&values](const std::string& text) { values.push_back(text); };
  Flag& added = Add(std::move(flag), std::move(type), store, flag_help + "; may be repeated");
  added.repeated = true;
  return added;
}

}  // namespace fettle::cli
