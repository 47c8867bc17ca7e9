// What each asset of a fleet could be given in the coming step, and what that would save.

#pragma once

#include <cstdint>
#include <deque>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "core/plan/knapsack.h"
#include "server/fleet/plan.h"

namespace fettle::server {

struct Choice {
  std::string_view action;
  std::string_view inspection;
  bool idle = false;  // It is no work.
};

struct Need {
  std::string id;
  std::string_view policy;
  Choice least;  // The least that is allowed.
  double least_price = 0;
  std::string_view forced;  // Why that is not nothing.
  // Those that save more than the least, and than any cheaper, by rising price. Their prices are
  // what they add to the least.
  std::vector<plan::Option> options;
  std::vector<Choice> choices;
  std::string warning;  // What its asset's own advice warns of.
};

struct Needs {
  int asset_count = 0;
  std::vector<Need> needs;                     // By id, of those with work or a warning.
  std::vector<v1::Plan::Unadvised> unadvised;  // By name.
  int unchecked = 0;                      // How many have a policy whose values are not borne out.
  std::set<absl::Duration> step_lengths;  // Of their models, where those say.
  std::deque<std::set<std::string, std::less<>>> names;  // What the needs view.
};

// Each page of assets is read as it stands at one moment.
absl::StatusOr<Needs> FindNeeds(const v1::PlanWorkRequest& request, absl::Time time,
                                store::Database& database, Registry& registry,
                                const PlanOptions& options);

}  // namespace fettle::server
