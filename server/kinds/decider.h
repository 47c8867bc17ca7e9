// What forecasts, comparisons and plans need of a POMDP, whatever its kind.
//
// Errors about a request are `FieldError`s whose path starts inside the request.

#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace fettle::decision {
class Process;
}  // namespace fettle::decision

namespace fettle::v1 {
class Belief;
}  // namespace fettle::v1

namespace fettle::server {

// A choice that is allowed at a belief. All its figures are costs: a reward is negated.
struct PricedChoice {
  std::string_view action;  // Both last as long as the decider.
  std::string_view inspection;
  double value = 0;  // Of making this choice now and following the policy afterwards.
  // What the coming step is expected to pay for each, without the costs of the condition itself and
  // of failure.
  double action_price = 0;
  double inspection_price = 0;
  double committed_price = 0;  // For an order: the price here of the action that it orders.
};

// Immutable and thread-safe.
class Decider {
 public:
  virtual ~Decider() = default;

  // The alternatives of `CompiledPolicy::Query`, in its order and with its refusals. Only a
  // policy's decider has them.
  virtual absl::StatusOr<std::vector<PricedChoice>> Price(const v1::Belief& belief) const = 0;

  // The model from this belief on, with the policy if there is one. It must not outlive this.
  virtual absl::StatusOr<std::unique_ptr<const decision::Process>> From(
      const v1::Belief& belief) const = 0;
};

}  // namespace fettle::server
