// What the command line said.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fettle/v1/model.pb.h"
#include "fettle/v1/simulation.pb.h"

namespace fettle::cli {

struct Arguments {
  std::string server;  // Empty: start a private daemon.
  bool json = false;

  std::string subject;                // A file, or the name of a resource.
  std::vector<std::string> settings;  // Each NAME=X.
  v1::ModelOverrides overrides;       // Without the settings.
  v1::SolveOptions solve;
  v1::SimulateOptions simulate;  // Its seed and threads are those of `solve`.
  std::optional<std::string> belief;
  std::optional<std::string> state;
  std::optional<int> step;
  bool with_distribution = false;
  std::string output;                   // The file to export to.
  v1::StepReport report;                // Without what was observed.
  std::optional<std::string> observed;  // NAME=VALUE,...
  std::optional<std::string> cells;     // NAME=N,...
  std::optional<std::string> pieces;
  bool detach = false;
  bool force = false;
};

}  // namespace fettle::cli
