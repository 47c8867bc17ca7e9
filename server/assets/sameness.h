// Whether two messages say the same to a model, however their values are written.

#pragma once

#include "fettle/v1/asset.pb.h"
#include "server/registry/entries.h"

namespace fettle::server {

// What the model cannot read is the same only as its very copy.
bool SameBelief(const ModelEntry& model, const v1::Belief& a, const v1::Belief& b);

// Of the reports, only `state` and `point` count.
bool SameState(const ModelEntry& model, const v1::Report& a, const v1::Report& b);

// Of the events, only what their writers sent counts, and not the replies.
bool SameContent(const ModelEntry& model, const v1::Event& a, const v1::Event& b);

}  // namespace fettle::server
