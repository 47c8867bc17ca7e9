// Small models and tasks for the tests of the service.

#pragma once

#include <string>

#include "fettle/v1/job.pb.h"
#include "fettle/v1/model.pb.h"

namespace fettle::testing {

// Linear and Gaussian, so that its updates can be worked by hand. Tests rely on its line numbers.
inline constexpr char kWearModel[] = R"(name: Shaft wear
step_length: 30d
parameters: {drift: 0.1}
continuous_pomdp:
  discount: 0.8
  variables:
    - {name: wear, min: -0.5, max: 2, unit: mm}
  initial:
    wear: {mean: 0.1, sd: 0.1}
  failure: {when: wear > 1, cost: 50}
  actions:
    - name: run
      next:
        wear: {mean: wear + drift, sd: 0.1}
    - name: renew
      cost: 10
      next:
        wear: {mean: 0.1, sd: 0.1}
  inspections:
    - name: none
    - {name: gauge, cost: 0.2, reads: wear, sd: 0.1}
    - name: look
      cost: 0.1
      reads: wear
      sd: 0.2
      grades: [{name: 1, below: 0.6}, {name: 2}]
)";

// `kWearModel` with the first `from` replaced by `to`.
inline std::string WearModelWith(const std::string& from, const std::string& to) {
  std::string text = kWearModel;
  return text.replace(text.find(from), from.size(), to);
}

inline v1::CreateModelRequest FileRequest(const std::string& text) {
  v1::CreateModelRequest request;
  v1::File& file = *request.mutable_files()->add_files();
  file.set_name("m.yaml");
  file.set_content(text);
  return request;
}

// So many that a simulation runs until it is cancelled.
inline constexpr int kEndlessEpisodes = 1'000'000'000;

inline v1::Task EndlessTask(const std::string& policy) {
  v1::Task task;
  task.mutable_simulate()->set_policy(policy);
  task.mutable_simulate()->mutable_options()->set_episodes(kEndlessEpisodes);
  return task;
}

}  // namespace fettle::testing
