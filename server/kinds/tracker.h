// Follows one asset through its log, whatever the kind of its model.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "fettle/v1/model.pb.h"

namespace fettle::server {

// What one inspection showed, as in `v1::StepReport`.
struct Sighting {
  std::string_view inspection;  // Empty where observations belong to actions, as in a .pomdp file.
  std::optional<double> reading;
  std::optional<std::string_view> result;
  std::optional<double> sd;  // In place of the gauge's own.
};

// At most one move, and then news of the state. It views its caller's data; null means none.
struct Happening {
  bool moves = false;
  // Empty: the idle action, which a fully observed model does not need. Without a move it is the
  // last move's action, which matters only where observations belong to actions.
  std::string_view action;
  const google::protobuf::Map<std::string, double>* controls = nullptr;

  // A failure announced itself. In a model that announces failure, false is news after a move,
  // unless the asset had already failed and the action does not mend it: then it stays failed.
  // Without a move, false says nothing.
  bool failed = false;
  std::span<const Sighting> readings;  // Independent, given the state.
  const google::protobuf::Map<std::string, std::string>* observed = nullptr;  // As in a report.

  // The state itself, as in `v1::Belief`: for a fully observed model or a discrete POMDP.
  std::string_view state;
  const v1::Point* point = nullptr;
};

// Holds a belief. For one thread at a time, and must not outlive its model.
class Tracker {
 public:
  virtual ~Tracker() = default;

  // Returns whether the news is a surprise. A move with one reading gives the very belief that
  // `CompiledModel::Update` does. Only the model and the happening decide whether it is refused,
  // never the belief, which is then unchanged. An error's path is "action", "controls", "failed",
  // "readings[i]", "observed", "state" or "point".
  virtual absl::StatusOr<bool> Apply(const Happening& happening) = 0;

  // Into an empty message: the whole belief, for `CompiledModel::Resume` or a query.
  virtual void Write(v1::Belief& belief) const = 0;

  // The same, with its mean and sd or its chances. The caller adds the surprise and the model.
  virtual void Summarise(v1::UpdatedBelief& summary) const = 0;
};

// FAILED_PRECONDITION if the models measure a variable or a control in different units, so that a
// log kept by the first cannot be read by the second. `Tracker::Apply` finds the missing names.
absl::Status ExpectSameUnits(const v1::ModelOutline& from, const v1::ModelOutline& to);

}  // namespace fettle::server
