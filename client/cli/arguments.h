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

struct RecordsArguments {
  std::string table;  // Where it is not the subject.
  v1::ReadOptions read;
  v1::HistoryColumns columns;
  v1::FitOptions fit;                  // Without the ratings and the limits.
  std::optional<std::string> ratings;  // NAME,...
  v1::ImportTask histories;            // Without what a fleet has too.
  std::vector<std::string> label_columns;
  std::string start_column;
  std::string start;
};

struct DecisionArguments {
  std::optional<unsigned> episodes;
  bool no_action = false;
  std::optional<std::string> length;  // This and the rule's are each steps or a length of time.
  std::optional<std::string> levels;  // P,...
  int rows_every = 0;
  v1::MaintenanceRule own_rule;  // Without these three.
  std::optional<std::string> age;
  std::optional<std::string> period;
  std::optional<std::string> first_inspection;
  v1::ReportTask report;  // Its title and budget.
  std::string asset;
  bool with_fleet = false;
  std::optional<std::string> axes;  // NAME,...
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
  std::optional<int> steps_since_inspection;
  std::optional<std::string> ordered;
  std::optional<int> due_in;
  bool with_distribution = false;
  std::string output;                   // The file to write.
  v1::StepReport report;                // Without what was observed.
  std::optional<std::string> observed;  // NAME=VALUE,...
  std::optional<std::string> cells;     // NAME=N,...
  std::optional<std::string> pieces;
  AssetArguments asset;
  RecordsArguments records;
  DecisionArguments decision;
  v1::PlanWorkRequest plan;  // Without the labels and the time.
  bool detach = false;
  bool force = false;
};

}  // namespace fettle::cli
