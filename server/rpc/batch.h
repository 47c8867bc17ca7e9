// Answers the items of a batch, on several cores when it is large.

#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <semaphore>
#include <string_view>

#include "absl/status/status.h"
#include "core/base/errors.h"
#include "server/rpc/request_parts.h"

namespace grpc {
class ServerContext;
}  // namespace grpc

namespace fettle::server {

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
    FETTLE_RETURN_IF_ERROR(CheckBatchSize(field, items.size()));
    while (replies.size() < items.size()) replies.Add();
    std::atomic<std::size_t> reply_bytes = 0;
    const auto answer_item = [&](int i) {
      FETTLE_RETURN_IF_ERROR(answer(items[i], replies[i]));
      return CheckReplyBytes(reply_bytes += replies[i].ByteSizeLong());
    };
    return WithinField(field, ForEach(context, items.size(), answer_item));
  }

 private:
  static absl::Status CheckReplyBytes(std::size_t bytes);
  absl::Status ForEach(const grpc::ServerContext& context, int count,
                       const std::function<absl::Status(int)>& answer);

  std::counting_semaphore<> spare_helpers_;
};

}  // namespace fettle::server
