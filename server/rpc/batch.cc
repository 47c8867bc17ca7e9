#include "server/rpc/batch.h"

#include <fmt/core.h>
#include <grpcpp/server_context.h>

#include <atomic>
#include <future>
#include <vector>

#include "absl/cleanup/cleanup.h"

namespace fettle::server {
namespace {

// A millisecond or so of work, which repays the start of a thread many times.
constexpr int kItemsForAHelper = 100;

}  // namespace

absl::Status BatchRunner::CheckReplyBytes(std::size_t bytes) {
  if (bytes <= kMaxReplyMegabytes * 1'000'000) return absl::OkStatus();
  return absl::ResourceExhaustedError(fmt::format(
      "the reply is past the limit of {} MB; send smaller batches", kMaxReplyMegabytes));
}

absl::Status BatchRunner::ForEach(const grpc::ServerContext& context, int count,
                                  const std::function<absl::Status(int)>& answer) {
  std::vector<absl::Status> statuses(count);
  std::atomic<int> next = 0;
  // Items are taken in order, so all those before a refused one are still answered.
  const auto answer_next = [&] {
    const int i = next++;
    if (i < count && !(statuses[i] = answer(i)).ok()) next = count;
    return i < count;
  };

  int helper_count = 0;
  while (helper_count < count / kItemsForAHelper - 1 && spare_helpers_.try_acquire())
    ++helper_count;
  const absl::Cleanup return_helpers = [&] { spare_helpers_.release(helper_count); };
  std::vector<std::future<void>> helpers(helper_count);
  for (std::future<void>& helper : helpers) {
    helper = std::async(std::launch::async, [&] {
      while (answer_next()) {
      }
    });
  }
  for (int done = 1; answer_next(); ++done) {
    if (done % kItemsForAHelper != 0 || !context.IsCancelled()) continue;
    next = count;
    return absl::CancelledError();
  }
  for (std::future<void>& helper : helpers) helper.get();

  for (int i = 0; i < count; ++i) {
    if (!statuses[i].ok()) return WithinField(fmt::format("[{}]", i), statuses[i]);
  }
  return absl::OkStatus();
}

}  // namespace fettle::server
