// The part of fettled's command line that concerns the store. All in this header, since the parser
// is slow to compile.

#pragma once

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <string>

#include "server/store/backup.h"
#include "server/store/database.h"

namespace fettle::server {

class StoreCommands {
 public:
  void Define(CLI::App& app) {
    backup_ =
        app.add_subcommand("backup", "Copy the store into a new file, even while it is served");
    restore_ = app.add_subcommand("restore", "Fill an empty store from a backup");
    for (CLI::App* command : {backup_, restore_}) {
      command->add_option("FILE", file_, "The backup")->required();
      command->footer("Example:\n  fettled " + command->get_name() +
                      " monday.backup --store /var/lib/fettle");
    }
    for (CLI::App* command : {&app, backup_, restore_}) {
      command
          ->add_option("--store", location_,
                       "A folder, a postgresql:// URL, or :memory: (default: $FETTLE_STORE, or "
                       "else ~/.local/state/fettle)")
          ->type_name("FOLDER_OR_URL")
          ->take_last();
    }
  }

  // A private daemon keeps nothing unless it is told to.
  std::string Location(bool is_private) const {
    if (location_) return *location_;
    if (is_private) return store::kInMemory;
    const char* from_environment = std::getenv("FETTLE_STORE");
    return from_environment != nullptr ? from_environment : store::DefaultLocation();
  }

  bool HasCommand() const { return backup_->parsed() || restore_->parsed(); }

  // Gives the exit status.
  int RunCommand() const {
    const std::string location = Location(/*is_private=*/false);
    const absl::Status status =
        backup_->parsed() ? store::BackUp(location, file_) : store::Restore(file_, location);
    if (status.ok()) return 0;
    std::cerr << "fettled: " << status.message() << '\n';
    const bool refused = absl::IsInvalidArgument(status) || absl::IsFailedPrecondition(status) ||
                         absl::IsDataLoss(status);
    return refused ? 2 : 1;
  }

 private:
  std::optional<std::string> location_;
  std::string file_;
  CLI::App* backup_ = nullptr;
  CLI::App* restore_ = nullptr;
};

}  // namespace fettle::server
