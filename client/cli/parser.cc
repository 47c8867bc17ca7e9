// The only file that includes CLI11, which is slow to compile.

#include "client/cli/parser.h"

#include <CLI/CLI.hpp>
#include <string>

#include "client/cli/failure.h"

namespace fettle::cli {
namespace {

CLI::Option& AddFlag(const Flag& flag, CLI::App& app) {
  if (flag.name.starts_with('-') && flag.type.empty()) {
    return *app.add_flag_callback(flag.name, [&flag] { flag.store(""); }, flag.help);
  }
  const CLI::callback_t store = [&flag](const CLI::results_t& values) {
    for (const std::string& value : values) flag.store(value);
    return true;
  };
  const std::string names = flag.alias.empty() ? flag.name : flag.alias + "," + flag.name;
  CLI::Option& option = *app.add_option(names, store, flag.help)->type_name(flag.type);
  if (flag.repeated) option.take_all();
  return option;
}

class Parser {
 public:
  explicit Parser(const Command& program) : program_(program), app_(program.help, program.name) {
    app_.set_version_flag("--version", program.name + " " FETTLE_VERSION);
    app_.get_formatter()->column_width(28);
    Fill(program, app_);
  }

  std::variant<Action, int> Parse(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? kExitDone : kExitRefused;
    }
    if (chosen_ != nullptr) return chosen_;
    std::cerr << app_.help();
    return kExitRefused;
  }

 private:
  void Fill(const Command& command, CLI::App& app) {
    app.footer(command.examples.empty() ? "" : "Examples:\n" + command.examples);
    if (&command != &program_) {
      // Only the first page of help lists those that have a heading of their own.
      for (const Flag& flag : program_.flags) {
        AddFlag(flag, app).group(flag.heading == Command().heading ? flag.heading : "");
      }
    }
    for (const Flag& flag : command.flags) {
      CLI::Option& option = AddFlag(flag, app);
      option.group(flag.heading)->required(flag.required)->envname(flag.variable);
      for (const std::string& other : flag.needs) option.needs(app.get_option(other));
      for (const std::string& other : flag.excludes) option.excludes(app.get_option(other));
    }
    if (!command.commands.empty()) app.require_subcommand(0, 1);
    for (const Command& inner : command.commands) {
      CLI::App& inner_app = *app.add_subcommand(inner.name, inner.help);
      // Giving every command its flags would take longer than a query does.
      inner_app.preparse_callback([this, &inner, &inner_app](std::size_t /*words left*/) {
        chosen_ = inner.action;
        Fill(inner, inner_app);
      });
    }
  }

  const Command& program_;
  CLI::App app_;
  Action chosen_ = nullptr;
};

}  // namespace

std::variant<Action, int> Parse(const Command& program, int argc, const char* const* argv) {
  return Parser(program).Parse(argc, argv);
}

}  // namespace fettle::cli
