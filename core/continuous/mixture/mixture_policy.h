// The policy that the mixture backup makes.

#pragma once

#include <memory>
#include <vector>

#include "core/continuous/mixture/calendar.h"
#include "core/continuous/mixture/value_table.h"
#include "core/continuous/policy.h"

namespace fettle::mixture {

class MixturePolicy : public ContinuousPolicy {
 public:
  struct Parts {
    // Decides, and values its decision. Each stage has an open choice, with a failure and without.
    std::shared_ptr<const ValueTable> main;
    // Tells how much dearer each other choice is. Each stage has every open one.
    std::shared_ptr<const ValueTable> alternatives;
    // By step: added to every value.
    std::vector<double> offsets;
  };

  MixturePolicy(std::shared_ptr<const ContinuousModel> model, Parts parts)
      : ContinuousPolicy(std::move(model)), calendar_(this->model()), parts_(std::move(parts)) {}

  std::unique_ptr<Pilot> NewPilot() const override;
  std::size_t bytes() const override;
  const Calendar& calendar() const { return calendar_; }
  const Parts& parts() const { return parts_; }

 protected:
  void Appraise(const Belief& belief, std::vector<Choice>& choices) const override;

 private:
  class MixturePilot;
  struct Decision {
    const Alpha* alpha = nullptr;
    double value = 0;  // Without the failure cost that is due now.
  };

  Decision Decide(const Belief& belief, ValueTable::Scratch& scratch) const;

  Calendar calendar_;
  Parts parts_;
};

}  // namespace fettle::mixture
