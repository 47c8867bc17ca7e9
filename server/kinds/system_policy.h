// A stochastic system's controller behind the interface of a policy.

#pragma once

#include <memory>

#include "core/abstraction/policy.h"
#include "server/kinds/kind.h"

namespace fettle::server {

std::shared_ptr<const CompiledPolicy> Adapt(std::shared_ptr<const SystemPolicy> policy);

v1::Terms TermsOf(const SystemModel& model);

}  // namespace fettle::server
