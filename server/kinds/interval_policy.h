// Serves the policy of an interval MDP.

#pragma once

#include <memory>

#include "core/imdp/policy.h"
#include "server/kinds/kind.h"
#include "server/kinds/saved/forms.h"

namespace fettle::server {

std::shared_ptr<const CompiledPolicy> Adapt(std::shared_ptr<const IntervalPolicy> policy,
                                            IntervalQuestion question);

v1::Terms TermsOf(const Objective& objective);

}  // namespace fettle::server
