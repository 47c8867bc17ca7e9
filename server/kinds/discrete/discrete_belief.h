// Beliefs and reports of a discrete POMDP, between the API's names and the core's numbers.

#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/discrete/filter.h"
#include "core/discrete/name_index.h"
#include "server/kinds/tracker.h"

namespace fettle::server {

// Immutable and thread-safe.
class DiscreteBeliefs {
 public:
  explicit DiscreteBeliefs(std::shared_ptr<const DiscreteModel> model);

  // The belief that was sent, moved on by `report` unless that is null. An error's path starts
  // with "belief" or "report".
  absl::StatusOr<DiscreteUpdate> Follow(const v1::Belief& sent, const v1::StepReport* report) const;

  absl::StatusOr<DiscreteBelief> BeliefOf(const v1::Belief& sent) const;

  // For a belief that `ToProto` wrote. Its chances are not scaled again, which would round them.
  absl::StatusOr<DiscreteBelief> OwnBeliefOf(const v1::Belief& written) const;

  absl::StatusOr<int> StateOf(std::string_view text) const;
  absl::StatusOr<int> ActionOf(std::string_view name) const;

  // `action` is the last one taken, if that is known.
  absl::StatusOr<DiscreteNews> ResultOf(const Sighting& sighting, std::optional<int> action) const;

  // The value of `DiscreteModel::observed` after a move. `values` may be null.
  absl::StatusOr<std::optional<int>> ObservedOf(
      bool failed, const google::protobuf::Map<std::string, std::string>* values) const;

  void ToProto(const DiscreteBelief& belief, v1::Belief& message) const;
  void ToProto(const DiscreteBelief& belief,
               v1::UpdatedBelief& message) const;  // Not the surprise.
  void ToProto(const DiscreteUpdate& update, v1::UpdatedBelief& message) const;

  const DiscreteModel& model() const { return *model_; }
  const std::vector<std::string>& action_names() const { return action_names_; }

 private:
  using ByName = google::protobuf::Map<std::string, double>;

  absl::StatusOr<std::vector<Chance>> DistributionOf(const v1::Belief& sent) const;
  absl::StatusOr<std::vector<Chance>> ChancesOf(const ByName& chances) const;
  absl::StatusOr<std::vector<Chance>> ProductOf(const ByName& marginals) const;

  absl::StatusOr<DiscreteUpdate> Update(const DiscreteBelief& belief,
                                        const v1::StepReport& report) const;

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
