// Beliefs and reports of a discrete POMDP, between the API's names and the core's numbers.

#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/discrete/filter.h"
#include "core/discrete/name_index.h"
#include "fettle/v1/belief.pb.h"

namespace fettle::server {

// Immutable and thread-safe.
class DiscreteBeliefs {
 public:
  explicit DiscreteBeliefs(std::shared_ptr<const DiscreteModel> model);

  // The belief that was sent, moved on by `report` unless that is null. An error's path starts
  // with "belief" or "report".
  absl::StatusOr<DiscreteUpdate> Follow(const v1::Belief& sent, const v1::StepReport* report) const;

  void ToProto(const DiscreteUpdate& update, v1::UpdatedBelief& message) const;

 private:
  using ByName = google::protobuf::Map<std::string, double>;

  absl::StatusOr<DiscreteBelief> BeliefOf(const v1::Belief& sent) const;
  absl::StatusOr<std::vector<Chance>> DistributionOf(const v1::Belief& sent) const;
  absl::StatusOr<std::vector<Chance>> ChancesOf(const ByName& chances) const;
  absl::StatusOr<std::vector<Chance>> ProductOf(const ByName& marginals) const;

  absl::StatusOr<DiscreteUpdate> Update(const DiscreteBelief& belief,
                                        const v1::StepReport& report) const;
  absl::Status ReadResult(const v1::StepReport& report, int action, DiscreteNews& news) const;
  absl::Status ReadObserved(const v1::StepReport& report, DiscreteNews& news) const;

  std::shared_ptr<const DiscreteModel> model_;
  std::vector<std::string> action_names_;
  std::vector<std::string> inspection_names_;
  std::vector<std::string> variable_names_;
  std::vector<std::string> observed_names_;  // The first few of the variables.
  NameIndex states_;
  NameIndex actions_;
  std::vector<NameIndex> results_;  // By inspection.
  std::vector<NameIndex> values_;   // By variable.
};

// Whether each action brings its own way of seeing, as in a .pomdp file.
inline bool HasObservations(const DiscreteModel& model) {
  return model.inspections.front().name.empty();
}

}  // namespace fettle::server
