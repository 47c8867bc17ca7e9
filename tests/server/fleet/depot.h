// A real daemon, and short ways to give it tables.

#pragma once

#include "tests/server/assets/plant.h"

namespace fettle::testing {

struct Depot : Plant {
  using Plant::Plant;

  std::string Upload(const std::string& text) const {
    v1::File file;
    file.set_name("t.csv");
    file.set_content(text);
    return ValueOf(client.UploadRecords(file)).name();
  }

  // `more` is the rest of the task, in the text format.
  absl::StatusOr<v1::ImportResult> Import(const std::string& table, const std::string& policy,
                                          const std::string& more = "") const {
    auto task = Parsed<v1::ImportTask>(more);
    task.set_records(Upload(table));
    task.set_policy(policy);
    return client.ImportAssets(task);
  }

  absl::StatusOr<v1::FleetResult> Fleet(const std::string& table, const std::string& more = "",
                                        const std::string& yaml = kWearModel) const {
    auto task = Parsed<v1::FleetTask>(more);
    task.set_records(Upload(table));
    task.set_model(ValueOf(client.CreateModel(FileRequest(yaml))).name());
    return client.CreateFleet(task);
  }

  v1::Plan Plan(const std::string& request) const {
    return ValueOf(client.PlanWork(Parsed<v1::PlanWorkRequest>(request)));
  }
};

inline std::vector<int> LinesOf(const v1::RefusedRows& refused) {
  std::vector<int> lines;
  for (const v1::RefusedRows::Row& row : refused.first()) lines.push_back(row.line());
  return lines;
}

}  // namespace fettle::testing
