// What a running job is given.

#pragma once

#include <functional>
#include <stop_token>

#include "core/base/worker_pool.h"
#include "fettle/v1/job.pb.h"

namespace fettle::server {

struct JobContext {
  WorkerPool& pool;
  std::stop_token stop;
  std::function<void(const v1::Progress&)> report;  // Returns quickly.
};

}  // namespace fettle::server
