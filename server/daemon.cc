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

#include <algorithm>
#include <chrono>
#include <functional>
#include <limits>
#include <map>
#include <thread>
#include <utility>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "core/base/errors.h"
#include "grpc/health/v1/health.pb.h"
#include "server/access/gate.h"
#include "server/access/tls_port.h"
#include "server/assets/asset_service.h"
#include "server/decision/forecast_service.h"
#include "server/fleet/plan_service.h"
#include "server/jobs/tasks.h"
#include "server/kinds/solver_messages.h"
#include "server/log.h"
#include "server/machine.h"
#include "server/monitoring/every_second.h"
#include "server/monitoring/http_endpoint.h"
#include "server/monitoring/metrics.h"
#include "server/monitoring/readiness.h"
#include "server/records/records_service.h"
#include "server/registry/registry.h"
#include "server/rpc/batch.h"
#include "server/rpc/services.h"

namespace fettle::server {
namespace {

constexpr int kMaxMessageBytes = 64'000'000;
// gRPC ends a thread whenever more than this many are idle, and its default of 2 makes a few
// clients start a thread for most calls.
constexpr int kMaxIdleThreads = 64;
constexpr int kKeepaliveMilliseconds = 60'000;
constexpr int kLeastMillisecondsBetweenPings = 5'000;
constexpr char kLiveness[] = "liveness";
constexpr auto kShutdownGrace = std::chrono::seconds(1);

std::size_t BytesOr(std::optional<double> megabytes, std::size_t otherwise) {
  return megabytes ? BytesOf(*megabytes) : otherwise;
}

CallLimits CallLimitsOf(const DaemonOptions& options, std::size_t memory) {
  return {.calls = options.max_calls,
          .request_bytes = std::max<std::size_t>(memory / 16, 2 * kMaxMessageBytes)};
}

// Pings free what a client held when it vanished without closing its connection. By default gRPC
// pings no idle connection, and drops a client that pings more often than every five minutes.
void ConfigurePings(grpc::ServerBuilder& builder) {
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kLeastMillisecondsBetweenPings);
}

void Configure(grpc::ServerBuilder& builder, const CallLimits& limits) {
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // gRPC unpacks a message whole before it looks at its size, which can grow a thousand times.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kMaxIdleThreads);
  // The gate refuses first. The threads beyond its limit are those that poll, or send its refusals.
  // A request is received whole before the gate sees it, so only this bounds those on their way.
  builder.SetResourceQuota(grpc::ResourceQuota()
                               .SetMaxThreads(limits.calls + 2 * kMaxIdleThreads)
                               .Resize(4 * limits.request_bytes));
}

}  // namespace

struct Daemon::Parts {
  Parts(const DaemonOptions& options, std::size_t memory, std::unique_ptr<store::Database> opened)
      : database(std::move(opened)),
        limits{.machine_bytes = memory, .job_bytes = BytesOr(options.job_megabytes, memory / 2)},
        pool({.threads = options.threads,
              .memory_bytes = limits.job_bytes,
              .prepare_thread = std::bind_front(LowerPriorityTo, options.job_priority)}),
        registry(*database, BytesOr(options.registry_megabytes, memory / 4)),
        jobs({.max_running = options.max_running_jobs, .max_queued = options.max_queued_jobs}, pool,
             *database,
             [this](const v1::Task& task) {
               return PrepareTask(task, {*database, registry, limits.job_bytes});
             }),
        batches(pool.threads() - 1) {}

  // Each under its name in the API.
  std::map<std::string, std::unique_ptr<grpc::Service>> NewServices() {
    std::map<std::string, std::unique_ptr<grpc::Service>> services;
    services["fettle.v1.ModelService"] = NewModelService(registry, batches, limits);
    services["fettle.v1.PolicyService"] = NewPolicyService(registry, batches, limits);
    services["fettle.v1.ForecastService"] = NewForecastService(*database, registry);
    services["fettle.v1.JobService"] = NewJobService(jobs);
    services["fettle.v1.AssetService"] = NewAssetService(*database, registry);
    services["fettle.v1.PlanService"] = NewPlanService(*database, registry, pool.threads());
    services["fettle.v1.RecordsService"] = NewRecordsService(*database, limits);
    return services;
  }

  void AddMetrics(Metrics& metrics) const {
    metrics.AddGauge("fettle_jobs_running", "Jobs that run here.",
                     [this] { return jobs.counts().running; });
    metrics.AddGauge("fettle_jobs_queued", "Jobs that wait here.",
                     [this] { return jobs.counts().queued; });
    metrics.AddGauge("fettle_store_queued_writes", "Writes that wait for a commit.",
                     [this] { return database->statistics().queued_writes; });
    metrics.AddCounter("fettle_store_writes_total", "Writes that were committed.",
                       [this] { return database->statistics().writes; });
    metrics.AddCounter("fettle_store_commits_total", "Commits, each of which syncs the disk.",
                       [this] { return database->statistics().commits; });
    metrics.AddCounter("fettle_store_commit_seconds_total", "The time that commits took.",
                       [this] { return database->statistics().commit_seconds; });
    metrics.AddCounter("fettle_store_failed_commits_total", "Commits that the database failed.",
                       [this] { return database->statistics().failed_commits; });
  }

  std::unique_ptr<store::Database> database;
  MemoryLimits limits;
  WorkerPool pool;
  Registry registry;
  JobRunner jobs;
  BatchRunner batches;
};

// The side that faces callers and operators. Each member may use those above it.
struct Daemon::Front {
  Front(std::unique_ptr<Credentials> loaded, const CallLimits& limits)
      : credentials(std::move(loaded)), gate(*credentials, limits, metrics) {}

  void AddMetrics() {
    metrics.AddGauge("fettle_ready", "1 while the store answers.",
                     [this] { return readiness.is_ready(); });
    metrics.AddGauge("fettle_credentials_stale", "1 while a bad replacement is being ignored.",
                     [this] { return credentials->is_stale(); });
    if (!credentials->tls()) return;
    metrics.AddGauge("fettle_certificate_expiry_timestamp_seconds",
                     "When the certificate in force expires.",
                     [this] { return credentials->tls()->expiry; });
  }

  void StartTending(store::Database& database) {
    tender = EverySecond([this] {
      credentials->Reload();
      gate.EndWithdrawnStreams();
      readiness.NoticeSilence();
    });
    store_checker = EverySecond([this, &database] { readiness.Report(database.Check()); });
  }

  std::unique_ptr<Credentials> credentials;
  Metrics metrics;
  Gate gate;
  std::vector<std::unique_ptr<grpc::Service>> services;
  std::shared_ptr<grpc::ServerCredentials> transport =
      credentials->tls() ? NewTlsPort(*credentials, gate) : grpc::InsecureServerCredentials();
  std::unique_ptr<grpc::Server> server;
  Readiness readiness{
      [this](bool ready) { server->GetHealthCheckService()->SetServingStatus("", ready); }};
  std::unique_ptr<HttpEndpoint> http;
  // Two threads, so that a store that hangs cannot keep a withdrawn token in force.
  std::jthread tender;
  std::jthread store_checker;
};

Daemon::Daemon(const DaemonOptions& options, std::unique_ptr<store::Database> database)
    : parts_(std::make_unique<Parts>(options, UsableMemoryBytes(), std::move(database))) {}

absl::StatusOr<std::unique_ptr<Daemon>> Daemon::Start(const DaemonOptions& options) {
  FETTLE_ASSIGN_OR_RETURN(const Address address, Address::Parse(options.listen));
  FETTLE_RETURN_IF_ERROR(CheckAccess(options.access, address));
  FETTLE_ASSIGN_OR_RETURN(auto credentials, Credentials::Load(options.access));
  AllowAllOpenFiles();
  // Debian's Abseil tracks the order of all locks, which slows every call.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);

  FETTLE_ASSIGN_OR_RETURN(auto database, store::Database::Open({.location = options.store}));
  std::unique_ptr<Daemon> daemon(new Daemon(options, std::move(database)));
  daemon->front_ = std::make_unique<Front>(
      std::move(credentials), CallLimitsOf(options, daemon->parts_->limits.machine_bytes));
  FETTLE_RETURN_IF_ERROR(daemon->Serve(options, address));
  if (!options.metrics_listen.empty()) {
    FETTLE_RETURN_IF_ERROR(daemon->ServeMetrics(options.metrics_listen));
  }
  if (!options.connection) {
    daemon->Greet(options.access, address);
    daemon->front_->StartTending(*daemon->parts_->database);
  }
  daemon->parts_->jobs.Resume();
  return daemon;
}

absl::Status Daemon::Serve(const DaemonOptions& options, Address address) {
  grpc::EnableDefaultHealthCheckService(true);
  // Reflection can describe the health service only if its messages are linked in.
  google::protobuf::LinkMessageReflection<grpc::health::v1::HealthCheckRequest>();
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  Front& front = *front_;
  grpc::ServerBuilder builder;
  Configure(builder, CallLimitsOf(options, parts_->limits.machine_bytes));
  if (options.connection) {
    // Its one client could not connect again, and may well be suspended from its terminal.
    builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, std::numeric_limits<int>::max());
  } else {
    ConfigurePings(builder);
  }
  for (auto& [name, service] : parts_->NewServices()) {
    builder.RegisterService(
        front.services.emplace_back(front.gate.Guard(name, std::move(service))).get());
  }
  int port = 0;
  if (!options.connection) builder.AddListeningPort(address.ToString(), front.transport, &port);
  front.server = builder.BuildAndStart();
  if (!front.server) return address.CannotListen();
  front.server->GetHealthCheckService()->SetServingStatus(kLiveness, true);

  if (options.connection) {
    grpc::AddInsecureChannelFromFd(front.server.get(), *options.connection);
  } else {
    address.port = port;
    address_ = address.ToString();
  }
  return absl::OkStatus();
}

absl::Status Daemon::ServeMetrics(const std::string& listen) {
  FETTLE_ASSIGN_OR_RETURN(const Address address, Address::Parse(listen));
  Front& front = *front_;
  parts_->AddMetrics(front.metrics);
  front.AddMetrics();
  FETTLE_ASSIGN_OR_RETURN(
      front.http,
      HttpEndpoint::Start(address, {.metrics = [&front] { return front.metrics.Render(); },
                                    .is_ready = [&front] { return front.readiness.is_ready(); }}));
  return absl::OkStatus();
}

void Daemon::Greet(const AccessOptions& access, const Address& address) const {
  Log(LogLevel::kInfo, fmt::format("fettled {} with {} threads, listening on {}", FETTLE_VERSION,
                                   parts_->pool.threads(), address_));
  Log(LogLevel::kInfo, "the store is in " + parts_->database->description());
  if (front_->http) {
    Log(LogLevel::kInfo, "metrics and probes on " + front_->http->address().ToString());
  }
  if (address.IsLoopback()) return;
  if (!front_->credentials->tls()) Log(LogLevel::kWarning, "calls are not encrypted");
  if (access.callers.empty()) {
    Log(LogLevel::kWarning, "whoever reaches this port may make any call");
  }
}

Daemon::~Daemon() {
  if (!front_ || !front_->server) return;
  front_->server->GetHealthCheckService()->Shutdown();
  front_->readiness.Close();
  parts_->jobs.Close();
  front_->server->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
}

}  // namespace fettle::server
