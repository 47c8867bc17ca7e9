// The rules that keep time, judged from a history of choices as the manual words them, with none of
// the product's counters. The models' actions are run, renew and order-renew, and their inspections
// none and look.

#pragma once

#include <string>
#include <vector>

#include "core/rules/spec.h"

namespace fettle {

enum : int { kRun, kRenew, kOrder };

struct Done {
  int action = kRun;
  bool looked = false;
};

struct Law {
  int inspect_every = 0;  // 0: no such rule.
  bool renewal_restarts = false;
  int only_every = 1;
  int lead_time = 0;

  RulesSpec Spec(const std::string& renew) const {
    RulesSpec spec = {.only_every = {{renew, std::to_string(only_every)}},
                      .lead_time = {{renew, std::to_string(lead_time)}}};
    if (inspect_every > 0) spec.inspect = {std::to_string(inspect_every)};
    if (inspect_every > 0 && renewal_restarts) spec.inspect->restarted_by = {renew};
    return spec;
  }

  bool Permits(const std::vector<Done>& history, bool failed, Done next) const {
    int last_look = 0;  // Moves count from 1.
    int due = 0;
    const auto restarts = [&](Done done) {
      return done.looked || (renewal_restarts && done.action == kRenew);
    };
    int step = 1;
    for (const Done done : history) {
      if (restarts(done)) last_look = step;
      if (done.action == kOrder) due = step + lead_time;
      if (done.action == kRenew) due = 0;
      ++step;
    }
    if (inspect_every > 0 && step - last_look >= inspect_every && !restarts(next)) return false;
    if (failed || due == step) return next.action == kRenew;
    if (next.action == kRenew) return lead_time == 0 && (step - 1) % only_every == 0;
    return next.action == kRun ||
           (lead_time > 0 && due == 0 && (step - 1 + lead_time) % only_every == 0);
  }
};

}  // namespace fettle
