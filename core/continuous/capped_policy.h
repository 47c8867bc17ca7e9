// A continuous POMDP's policy under a cap on the chance of failure, as core/rules/cap.h describes.

#pragma once

#include <memory>
#include <vector>

#include "core/continuous/policy.h"
#include "core/rules/cap.h"

namespace fettle {

// The model without its cap, and with a failure that costs `price` more.
std::shared_ptr<const ContinuousModel> PricedModel(const ContinuousModel& model, double price);

class CappedPolicy final : public ContinuousPolicy {
 public:
  // `priced` is a policy of `PricedModel(*model, terms.price)`.
  CappedPolicy(std::shared_ptr<const ContinuousModel> model,
               std::shared_ptr<const ContinuousPolicy> priced, CapTerms terms);

  std::unique_ptr<Pilot> NewPilot() const override;
  std::size_t bytes() const override { return priced_->bytes(); }

  const ContinuousPolicy& priced() const { return *priced_; }
  const CapFilter& filter() const { return filter_; }

  void Appraise(const Belief& belief, std::vector<Choice>& choices) const override;

 private:
  std::shared_ptr<const ContinuousPolicy> priced_;
  CapFilter filter_;
};

}  // namespace fettle
