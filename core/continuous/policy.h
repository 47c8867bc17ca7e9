// What a solved continuous POMDP advises, whichever backup made it.

#pragma once

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/continuous/model.h"

namespace fettle {

struct Choice {
  int action = 0;
  int inspection = 0;
  double value = 0;  // Of making this choice now and following the policy afterwards.
};

// Follows a policy through simulated episodes. It keeps scratch space, so each thread has its own.
class Pilot {
 public:
  virtual ~Pilot() = default;

  // The first choice of `ContinuousPolicy::Query`, with its value as a cost.
  virtual Choice Choose(const Belief& belief) = 0;

  // A guess at the cost from the next step on, should the last choice lead to the true state `next`
  // with this news. It leaves out the failure cost due at `next` itself. The check uses it as a
  // control variate, so a poor guess costs time and never biases the result.
  virtual double GuessCostToGo(const Vector& next, bool failed, const Observation& seen) = 0;
};

// Immutable and thread-safe.
class ContinuousPolicy {
 public:
  explicit ContinuousPolicy(std::shared_ptr<const ContinuousModel> model)
      : model_(std::move(model)) {}
  virtual ~ContinuousPolicy() = default;

  // Every allowed pair of action and inspection, the best first, valued in the model's own terms.
  // `belief` must have passed `AdmitBelief`. Refuses a step past the horizon.
  absl::StatusOr<std::vector<Choice>> Query(const Belief& belief) const;

  // The pilot must not outlive the policy.
  virtual std::unique_ptr<Pilot> NewPilot() const = 0;

  // The memory that the policy keeps.
  virtual std::size_t bytes() const = 0;

  const ContinuousModel& model() const { return *model_; }

 protected:
  // Appends each allowed choice with its value as a cost, by action and then by inspection. Of
  // equal values the first wins.
  virtual void Appraise(const Belief& belief, std::vector<Choice>& choices) const = 0;

 private:
  std::shared_ptr<const ContinuousModel> model_;
};

}  // namespace fettle
