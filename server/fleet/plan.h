// Shares a budget for the coming step among assets.

#pragma once

#include <functional>

#include "absl/status/statusor.h"
#include "fettle/v1/plan.pb.h"

namespace fettle::store {
class Database;
}  // namespace fettle::store

namespace fettle::server {

class Registry;

struct PlanOptions {
  int threads = 1;  // The caller's, and helpers of its own. None takes a seat of the pool.
  std::function<bool()> cancelled;  // Is asked only on the caller's thread.
};

absl::StatusOr<v1::Plan> MakePlan(const v1::PlanWorkRequest& request, store::Database& database,
                                  Registry& registry, const PlanOptions& options = {});

}  // namespace fettle::server
