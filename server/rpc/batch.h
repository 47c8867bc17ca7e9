// Answers the items of a batch, on several cores when it is large.

#pragma once

#include <functional>
#include <semaphore>
#include <string_view>

#include "absl/status/status.h"
#include "core/base/errors.h"

namespace grpc {
class ServerContext;
}  // namespace grpc

namespace fettle::server {

inline constexpr int kMaxBatchSize = 10'000;

// Thread-safe. It does not use the worker pool, where a batch would wait behind the solves.
class BatchRunner {
 public:
  // All batches together have at most `helpers` threads beside those of their calls.
  explicit BatchRunner(int helpers) : spare_helpers_(helpers) {}

  // Calls `answer(item, reply)` for each item of the request's field `field`. The error is that of
  // the first item refused.
  template <typename Items, typename Replies, typename Answer>
  absl::Status Run(const grpc::ServerContext& context, std::string_view field, const Items& items,
                   Replies& replies, const Answer& answer) {
    FETTLE_RETURN_IF_ERROR(CheckSize(field, items.size()));
    while (replies.size() < items.size()) replies.Add();
    return WithinField(
        field, ForEach(context, items.size(), [&](int i) { return answer(items[i], replies[i]); }));
  }

 private:
  static absl::Status CheckSize(std::string_view field, int size);
  absl::Status ForEach(const grpc::ServerContext& context, int count,
                       const std::function<absl::Status(int)>& answer);

  std::counting_semaphore<> spare_helpers_;
};

}  // namespace fettle::server
