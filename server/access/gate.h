// What every call passes before its handler: who makes it, whether they may, and whether there is
// room for it. A handler cannot forget the checks, since it has no part in them.

#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/access/credentials.h"
#include "server/rpc/handler.h"

namespace grpc {
class ServerContextBase;
class Service;
}  // namespace grpc

namespace fettle::server {

class Metrics;

struct CallLimits {
  int calls;                  // In progress at once, of which half may be watches.
  std::size_t request_bytes;  // Of all their requests together.
};

// Thread-safe once the services are guarded. What it is given must outlive it.
class Gate {
 public:
  Gate(const Credentials& credentials, const CallLimits& limits, Metrics& metrics);
  ~Gate();

  // The service to register in place of `service`, which must be synchronous and be the one that
  // the API calls `name`, such as "fettle.v1.JobService".
  std::unique_ptr<grpc::Service> Guard(const std::string& name,
                                       std::unique_ptr<grpc::Service> service);

  // A first look at a call to `path`, from its headers alone. It lets only health checks through
  // unidentified, so a stranger can take up neither a thread nor memory.
  absl::Status Screen(std::string_view path, const Proof& proof) const;

  // Cancels the streams whose callers may no longer make them.
  void EndWithdrawnStreams();

 private:
  struct Method;
  struct Stream;
  class GuardedHandler;
  class GuardedService;
  using Handling = std::function<absl::Status()>;  // Answers a call, or gives the reason not to.

  absl::StatusOr<Caller> Authorize(const Method& method, const Proof& proof) const;
  // Calls `run` as the caller, or gives the reason not to.
  absl::Status Admit(const Method& method, grpc::ServerContextBase& context,
                     std::size_t request_bytes, const Handling& run);
  absl::Status RunStream(const Stream& stream, const Handling& run);

  const Credentials& credentials_;
  Metrics& metrics_;
  std::map<std::string, std::unique_ptr<Method>, std::less<>> methods_;  // By path.
  Allowance calls_;
  Allowance watches_;
  Allowance request_bytes_;

  std::mutex streams_mutex_;
  std::list<const Stream*> streams_;
};

}  // namespace fettle::server
