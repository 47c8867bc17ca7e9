// What the command line said.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fettle/client.h"
#include "fettle/v1/model.pb.h"
#include "fettle/v1/simulation.pb.h"

namespace fettle::cli {

struct AssetArguments {
  std::string policy;
  std::string event_id;
  std::vector<std::string> labels;  // Each KEY=VALUE.
  std::vector<std::string> removed_labels;
  std::vector<std::string> annotations;
  std::optional<std::string> time;  // Each command has one flag for a time at most.
  std::vector<std::string> inspections;
  std::vector<std::string> readings;
  std::vector<std::string> sds;
  std::optional<std::string> control;  // NAME=X,...
  std::optional<std::string> corrects;
  std::optional<std::string> retracts;
  std::string resume_token;
  bool preview = false;
};

struct Arguments {
  std::string server;  // Empty: start a private daemon.
  ClientOptions connection;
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
  AssetArguments asset;
  bool detach = false;
  bool force = false;
};

}  // namespace fettle::cli
