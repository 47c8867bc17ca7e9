// The decider of each kind of POMDP. `policy` may be null. What it is given must outlive it.

#pragma once

#include <memory>

#include "server/kinds/decider.h"

namespace fettle {
struct ContinuousModel;
class ContinuousPolicy;
class DiscretePolicy;
}  // namespace fettle

namespace fettle::server {

class DiscreteBeliefs;

std::unique_ptr<const Decider> NewDecider(const ContinuousModel& model,
                                          const ContinuousPolicy* policy);
std::unique_ptr<const Decider> NewDecider(const DiscreteBeliefs& beliefs,
                                          const DiscretePolicy* policy);

}  // namespace fettle::server
