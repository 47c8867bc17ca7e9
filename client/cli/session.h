// A command's link to its daemon and to its user.

#pragma once

#include <optional>
#include <set>
#include <string>

#include "client/cli/arguments.h"
#include "client/cli/phrases.h"
#include "client/cli/private_daemon.h"
#include "client/cli/render.h"
#include "client/cli/warnings.h"
#include "fettle/client.h"

namespace fettle::cli {

class Session {
 public:
  explicit Session(const Arguments& arguments) : arguments_(arguments) {}

  // The daemon at `--server`, or else a private one, started on first use.
  const Client& client();

  // For what makes sense only on a daemon that outlives the command. `need` says what that is.
  const Client& server(const std::string& need = "this command");

  // Runs a job to its end, with a progress bar. Ctrl-C cancels it: its best result so far is then
  // printed, and the command fails.
  v1::TaskResult Run(const v1::Task& task);

  // Waits for a job to end, with a progress bar.
  v1::Job Watch(const std::string& name);

  // Prints the command's one answer, for a person or as JSON, and then its warnings. A person also
  // gets the `last_line`.
  template <typename Answer>
  void Print(const Answer& answer, const std::string& last_line = "") {
    PrintAs(answer, arguments_.json ? "" : Joined({Render(answer), Lines({last_line})}, "\n"));
  }

  template <typename Answer>
  void PrintAs(const Answer& answer, const std::string& text) {
    Write(arguments_.json ? ToJson(answer) : text);
    Warn(WarningsOf(answer));
  }

  // On standard output, as it is.
  void Write(const std::string& text);

  // Prints on standard error those that have not been printed yet.
  void Warn(const Warnings& warnings);

 private:
  const Arguments& arguments_;
  std::optional<PrivateDaemon> daemon_;
  std::optional<Client> client_;
  std::set<std::string> warned_;
};

}  // namespace fettle::cli
