// A solve as every job makes it: within the daemon's memory, and with a record of its convergence.

#pragma once

#include <cstddef>
#include <string>

#include "server/kinds/solver_messages.h"
#include "server/registry/entries.h"

namespace fettle::server {

// Keeps a solve's reports, evenly spread over the logarithm of time.
class ConvergenceLog {
 public:
  static constexpr int kMaxMilestones = 100;

  void Add(v1::Policy::Milestone milestone);

  const google::protobuf::RepeatedPtrField<v1::Policy::Milestone>& milestones() const {
    return milestones_;
  }

 private:
  google::protobuf::RepeatedPtrField<v1::Policy::Milestone> milestones_;
};

// No job can have more than the daemon has, and one that knows so can refuse or stop in good time.
template <typename Options>
Options Within(std::size_t memory_bytes, Options options) {
  const double megabytes = static_cast<double>(memory_bytes) / kBytesPerMegabyte;
  if (!options.has_memory_limit() || options.memory_limit() > megabytes) {
    options.set_memory_limit(megabytes);
  }
  return options;
}

// The policy is named after `id`, and is not yet stored.
absl::StatusOr<PolicyEntry> SolveToPolicy(const ModelEntry& model, const std::string& id,
                                          const v1::SolveOptions& asked, std::size_t memory_bytes,
                                          const JobContext& job);

}  // namespace fettle::server
