#include "server/daemon.h"

#include <fmt/format.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>

#include <array>
#include <chrono>

#include "absl/strings/numbers.h"
#include "absl/synchronization/mutex.h"
#include "core/base/errors.h"
#include "grpc/health/v1/health.pb.h"
#include "server/jobs/tasks.h"
#include "server/kinds/solver_messages.h"
#include "server/log.h"
#include "server/machine.h"
#include "server/registry/registry.h"
#include "server/rpc/batch.h"
#include "server/rpc/services.h"

namespace fettle::server {
namespace {

constexpr int kMaxMessageBytes = 64'000'000;
constexpr int kMaxCalls = 2 * kMaxWatches;
// gRPC ends a thread whenever more than this many are idle, and its default of 2 makes a few
// clients start a thread for most calls.
constexpr int kMaxIdleThreads = 64;
constexpr int kKeepaliveMilliseconds = 60'000;
constexpr auto kShutdownGrace = std::chrono::seconds(1);

std::size_t BytesOr(std::optional<double> megabytes, std::size_t otherwise) {
  return megabytes ? BytesOf(*megabytes) : otherwise;
}

// gRPC would take a port of 70000 for 4464, a missing one for 443, and `unix:PATH` for leave to
// replace that file.
absl::StatusOr<std::string> HostOf(const std::string& address) {
  const std::size_t colon = address.rfind(':');
  int port = -1;
  if (colon == std::string::npos || colon == 0 || address.starts_with("unix") ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port < 0 || port > 65'535) {
    return absl::InvalidArgumentError(fmt::format("expected HOST:PORT, not '{}'", address));
  }
  // This name has two addresses, and gRPC is content with one, so a port in use would go unseen.
  const std::string host = address.substr(0, colon);
  return host == "localhost" ? "127.0.0.1" : host;
}

void Configure(grpc::ServerBuilder& builder) {
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Frees what a client held when it vanished without closing its connection.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kMaxIdleThreads);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxCalls));
}

}  // namespace

struct Daemon::Parts {
  Parts(const DaemonOptions& options, std::size_t memory, std::unique_ptr<store::Database> opened)
      : database(std::move(opened)),
        limits{.machine_bytes = memory, .job_bytes = BytesOr(options.job_megabytes, memory / 2)},
        pool({.threads = options.threads,
              .memory_bytes = limits.job_bytes,
              .prepare_thread = options.jobs_yield ? YieldToOtherThreads : nullptr}),
        registry(*database, BytesOr(options.registry_megabytes, memory / 4)),
        jobs(
            {.max_running = options.max_running_jobs, .max_queued = options.max_queued_jobs}, pool,
            *database,
            [this](const v1::Task& task) { return PrepareTask(task, registry, limits.job_bytes); }),
        batches(pool.threads() - 1),
        services{NewModelService(registry, batches, limits),
                 NewPolicyService(registry, batches, limits), NewJobService(jobs)} {}

  std::unique_ptr<store::Database> database;
  MemoryLimits limits;
  WorkerPool pool;
  Registry registry;
  JobRunner jobs;
  BatchRunner batches;
  std::array<std::unique_ptr<grpc::Service>, 3> services;
  std::unique_ptr<grpc::Server> server;
};

Daemon::Daemon(const DaemonOptions& options, std::unique_ptr<store::Database> database)
    : parts_(std::make_unique<Parts>(options, UsableMemoryBytes(), std::move(database))) {}

absl::StatusOr<std::unique_ptr<Daemon>> Daemon::Start(const DaemonOptions& options) {
  FETTLE_ASSIGN_OR_RETURN(const std::string host, HostOf(options.listen));
  const std::string wanted = host + options.listen.substr(options.listen.rfind(':'));
  // Debian's Abseil tracks the order of all locks, which slows every call.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  grpc::EnableDefaultHealthCheckService(true);
  // Reflection can describe the health service only if its messages are linked in.
  google::protobuf::LinkMessageReflection<grpc::health::v1::HealthCheckRequest>();
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  FETTLE_ASSIGN_OR_RETURN(auto database, store::Database::Open({.location = options.store}));
  std::unique_ptr<Daemon> daemon(new Daemon(options, std::move(database)));
  Parts& parts = *daemon->parts_;
  grpc::ServerBuilder builder;
  Configure(builder);
  for (const auto& service : parts.services) builder.RegisterService(service.get());
  int port = 0;
  if (!options.connection)
    builder.AddListeningPort(wanted, grpc::InsecureServerCredentials(), &port);
  parts.server = builder.BuildAndStart();
  if (!parts.server) {
    return absl::UnavailableError(fmt::format(
        "cannot listen on {}: the port is in use, or the address is not this machine's", wanted));
  }

  if (options.connection) {
    grpc::AddInsecureChannelFromFd(parts.server.get(), *options.connection);
    parts.jobs.Resume();
    return daemon;
  }
  daemon->address_ = fmt::format("{}:{}", host, port);
  Log(LogLevel::kInfo, fmt::format("fettled {} with {} threads, listening on {}", FETTLE_VERSION,
                                   parts.pool.threads(), daemon->address_));
  Log(LogLevel::kInfo, "the store is in " + parts.database->description());
  parts.jobs.Resume();
  if (!host.starts_with("127.") && host != "[::1]") {
    Log(LogLevel::kWarning, "calls are not encrypted, and whoever reaches this port may make any");
  }
  return daemon;
}

Daemon::~Daemon() {
  if (!parts_->server) return;
  parts_->server->GetHealthCheckService()->Shutdown();
  parts_->jobs.Close();
  parts_->server->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
}

}  // namespace fettle::server
