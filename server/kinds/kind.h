// What the daemon needs of a kind of model. Handlers and jobs see only this; each kind's adapter
// converts between the API's messages and its part of the core.
//
// Errors about a request are `FieldError`s whose path starts inside the message that was passed.

#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "absl/status/statusor.h"
#include "fettle/v1/model.pb.h"
#include "fettle/v1/policy.pb.h"
#include "fettle/v1/simulation.pb.h"
#include "server/kinds/job_context.h"
#include "server/kinds/tracker.h"

namespace fettle {
class ContinuousPolicy;
class DiscretePolicy;
class IntervalPolicy;
class SystemPolicy;
}  // namespace fettle

namespace fettle::server {

class Decider;

using CorePolicy = std::variant<std::monostate, const ContinuousPolicy*, const DiscretePolicy*,
                                const IntervalPolicy*, const SystemPolicy*>;

// Files, and what their format could not hold.
using Exported = v1::ExportModelResponse;

struct ExportOptions {
  std::string file_name;  // Its ending tells the format.
  int step = 0;           // Of a policy. Not yet checked.
  // Files that would be larger are refused before they are written.
  std::size_t memory_bytes = kUnlimitedBytes;
};

// Immutable and thread-safe. It keeps alive all that it needs of its model.
class CompiledPolicy {
 public:
  virtual ~CompiledPolicy() = default;

  // The memory that it keeps.
  virtual std::size_t bytes() const = 0;

  // Fills in the advice. The caller adds what the policy's record says, and has already set
  // `value_checked`, which may be cleared.
  virtual absl::Status Query(const v1::Query& query, v1::Answer& answer) const = 0;

  // Refuses at once the options that `Simulate` would refuse.
  virtual absl::Status ValidateSimulate(const v1::SimulateOptions& options) const = 0;

  // The caller adds the policy's name.
  virtual absl::StatusOr<v1::SimulateResult> Simulate(const v1::SimulateOptions& options,
                                                      const JobContext& job) const = 0;

  // For `CompiledModel::Restore`, in this release and all later ones. Refuses past 2 GB.
  virtual absl::StatusOr<std::string> Save() const = 0;

  // For forecasts, comparisons and plans. Null if the kind has none. It lives as long as the
  // policy.
  virtual const Decider* decider() const { return nullptr; }

  // For drawing it. It lives as long as this does.
  virtual CorePolicy core() const { return {}; }

  // Refuses, unless the kind has a format for its policies.
  virtual absl::StatusOr<Exported> Export(const ExportOptions& options) const;
};

struct Solution {
  std::shared_ptr<const CompiledPolicy> policy;
  v1::SolveResult result;  // Without the policy's name.
};

struct AbstractedModel {
  v1::Model model;  // Not yet checked.
  std::string resolution;
};

// Immutable and thread-safe.
class CompiledModel {
 public:
  virtual ~CompiledModel() = default;

  // The memory that it keeps.
  virtual std::size_t bytes() const = 0;

  // The caller adds the step length and the parameters, which every kind has.
  virtual v1::ModelOutline Outline() const = 0;

  // The caller adds the model's name.
  virtual absl::Status Update(const v1::Update& update, v1::UpdatedBelief& updated) const = 0;

  // Starts from a user's belief, which is checked as in `Update`, or from the model's first.
  virtual absl::StatusOr<std::unique_ptr<Tracker>> Track(const v1::Belief& first) const = 0;

  // Goes on from what one of this model's trackers wrote, exactly as that tracker would.
  virtual absl::StatusOr<std::unique_ptr<Tracker>> Resume(const v1::Belief& written) const;

  // A policy of this model, from what it saved. DATA_LOSS if the bytes are damaged.
  virtual absl::StatusOr<std::shared_ptr<const CompiledPolicy>> Restore(
      std::string_view saved) const = 0;

  // Refuses at once the options that `Solve` would refuse.
  virtual absl::Status ValidateSolve(const v1::SolveOptions& options) const = 0;

  // A limit or a cancellation gives the best policy so far.
  virtual absl::StatusOr<Solution> Solve(const v1::SolveOptions& options,
                                         const JobContext& job) const = 0;

  // In another tool's format, and refuses unless the kind has one. YAML is not the kind's concern.
  virtual absl::StatusOr<Exported> Export(const ExportOptions& options) const;

  // As a policy's, for forecasts with no action.
  virtual const Decider* decider() const { return nullptr; }

  // Both refuse, unless the model is a stochastic system.
  virtual absl::Status ValidateAbstract(const v1::AbstractOptions& options) const;
  virtual absl::StatusOr<AbstractedModel> Abstract(const v1::AbstractOptions& options,
                                                   const JobContext& job) const;
};

// Checks a model by the rules of its kind: the only place that asks which kind it is. A table or a
// grid that needs more than `memory_bytes` is refused before it is allocated.
absl::StatusOr<std::shared_ptr<const CompiledModel>> Compile(const v1::Model& model,
                                                             std::size_t memory_bytes);

}  // namespace fettle::server
