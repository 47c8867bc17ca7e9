// The belief and the recommendation that a replay has led to, as replies give them.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/assets/advisers.h"
#include "server/assets/replay.h"

namespace fettle::server {

struct Advice {
  v1::UpdatedBelief summary;
  std::optional<v1::Answer> recommendation;
  std::optional<google::protobuf::Timestamp> as_of;
  std::vector<std::string> warnings;

  // `Reply` is an asset or an event, which have these fields in common.
  template <typename Reply>
  void MoveTo(Reply& reply) && {
    *reply.mutable_belief() = std::move(*summary.mutable_belief());
    reply.mutable_mean()->swap(*summary.mutable_mean());
    reply.mutable_sd()->swap(*summary.mutable_sd());
    reply.mutable_chances()->swap(*summary.mutable_chances());
    reply.mutable_marginals()->swap(*summary.mutable_marginals());
    reply.set_surprise(summary.surprise());
    if (recommendation) *reply.mutable_recommendation() = *std::move(recommendation);
    if (as_of) *reply.mutable_as_of() = *std::move(as_of);
    for (std::string& warning : warnings) reply.add_warnings(std::move(warning));
  }
};

// Takes the steps from the replay's end until `place` as idle.
absl::StatusOr<Advice> AdviseAt(const StoredAsset& asset, const Adviser& adviser, Replay& replay,
                                std::int64_t place);

// In place of a number of idle steps: only the belief at the replay's end is wanted.
inline constexpr int kNoAdvice = -1;

// For a dated asset at `now`, and for any other at the replay's end. Where the steps until now
// cannot be taken, or are more than `most_idle`, it is for the replay's end too, with a warning.
Advice AdviseNow(const StoredAsset& asset, const Adviser& adviser, Replay& replay, absl::Time now,
                 int most_idle = kMaxIdleSteps);

}  // namespace fettle::server
