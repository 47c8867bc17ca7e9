// The commands and their flags as plain data, which the parser and the shell's completion both
// read.

#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fettle::cli {

struct Arguments;
class Session;

// Prints its answer, or throws a `Failure`.
using Action = void (*)(const Arguments&, Session&);

// Each throws a `Failure` that names the flag.
void Read(const std::string& flag, const std::string& text, std::string& value);
void Read(const std::string& flag, const std::string& text, int& value);
void Read(const std::string& flag, const std::string& text, unsigned& value);
void Read(const std::string& flag, const std::string& text, double& value);

template <typename Value>
void Read(const std::string& flag, const std::string& text, std::optional<Value>& value) {
  Read(flag, text, value.emplace());
}

struct Flag {
  using Store = std::function<void(const std::string&)>;

  Flag& Required();
  Flag& Alias(std::string other_name);
  // The other flag must have been added first.
  Flag& Needs(std::string other);
  Flag& Excludes(std::string other);
  // The variable of the environment that stands in for it.
  Flag& From(std::string name_of_variable);
  // What completion offers in place of files.
  Flag& Suggest(std::vector<std::string> values);

  std::string name;  // Without dashes, it is an argument known by its place.
  std::string alias;
  std::string type;  // What help calls its value. Empty for a switch.
  std::string help;
  std::string heading;
  Store store;
  bool repeated = false;
  bool required = false;
  std::vector<std::string> needs;
  std::vector<std::string> excludes;
  std::string variable;
  std::vector<std::string> suggestions;
};

// The flags of the outermost command may also follow any command within it.
struct Command {
  Command& AddGroup(std::string group_name, std::string group_help);
  Command& AddCommand(std::string command_name, Action command_action, std::string command_help,
                      std::string command_examples);

  // The flags that follow are listed under it.
  void Heading(std::string text) { heading = std::move(text); }

  Flag& Add(std::string flag, std::string type, Flag::Store store, std::string flag_help);
  Flag& Argument(std::string argument, std::string& value, std::string argument_help = "");
  Flag& Switch(std::string flag, bool& value, std::string flag_help);
  Flag& Repeated(std::string flag, std::string type, std::vector<std::string>& values,
                 const std::string& flag_help);

  template <typename Value>
  Flag& Option(const std::string& flag, std::string type, Value& value, std::string flag_help) {
    const auto store = [flag, &value](const std::string& text) { Read(flag, text, value); };
    return Add(flag, std::move(type), store, std::move(flag_help));
  }

  // Sets a field of a request, so that a flag left out leaves the field unset.
  template <typename Message, typename Value>
  Flag& Field(const std::string& flag, std::string type, Message& message,
              void (Message::*set)(Value), std::string flag_help) {
    const auto store = [flag, &message, set](const std::string& text) {
      Value value{};
      Read(flag, text, value);
      (message.*set)(value);
    };
    return Add(flag, std::move(type), store, std::move(flag_help));
  }

  template <typename Message>
  Flag& Switch(std::string flag, Message& message, void (Message::*set)(bool),
               std::string flag_help) {
    const auto store = [&message, set](const std::string& /*nothing*/) { (message.*set)(true); };
    return Add(std::move(flag), "", store, std::move(flag_help));
  }

  std::string name;
  std::string help;
  std::string examples;
  Action action = nullptr;  // A group has none.
  std::string heading = "Options";
  std::list<Flag> flags;
  std::list<Command> commands;
};

}  // namespace fettle::cli
