// Serves the policy of an interval MDP.

#pragma once

#include <memory>

#include "core/imdp/policy.h"
#include "server/kinds/kind.h"

namespace fettle::server {

std::shared_ptr<const CompiledPolicy> Adapt(std::shared_ptr<const IntervalPolicy> policy);

v1::Terms TermsOf(const Objective& objective);

}  // namespace fettle::server
