// An interceptor cannot refuse a call in gRPC 1.51, so the gate wraps each method's handler,
// through the interface by which generated code registers them.

#include "server/access/gate.h"

#include <google/protobuf/descriptor.h>
#include <grpc/byte_buffer.h>
#include <grpc/byte_buffer_reader.h>
#include <grpc/grpc_security_constants.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/method_handler.h>

#include <chrono>
#include <optional>
#include <stdexcept>

#include "server/access/caller.h"
#include "server/log.h"
#include "server/monitoring/metrics.h"
#include "server/rpc/request_parts.h"

namespace fettle::server {
namespace {

using grpc::internal::MethodHandler;
using grpc::internal::RpcMethod;

RpcMethod::RpcType TypeOf(const google::protobuf::MethodDescriptor& method) {
  if (method.client_streaming()) {
    return method.server_streaming() ? RpcMethod::BIDI_STREAMING : RpcMethod::CLIENT_STREAMING;
  }
  return method.server_streaming() ? RpcMethod::SERVER_STREAMING : RpcMethod::NORMAL_RPC;
}

Proof ProofOf(const grpc::ServerContextBase& context, const AccessOptions& options) {
  if (options.callers.empty()) return {};
  const auto header = context.client_metadata().find("authorization");
  if (header != context.client_metadata().end() && !header->second.empty()) {
    return {.authorization = {header->second.begin(), header->second.end()}};
  }
  if (options.tls.client_ca.empty()) return {};
  const auto names = context.auth_context()->FindPropertyValues(GRPC_X509_CN_PROPERTY_NAME);
  if (names.empty()) return {};
  return {.common_name = {names.front().begin(), names.front().end()}};
}

std::size_t SizeOf(grpc_byte_buffer* bytes) {
  return bytes != nullptr ? grpc_byte_buffer_length(bytes) : 0;
}

absl::Status CheckRequest(grpc_byte_buffer* bytes, const google::protobuf::Descriptor& type) {
  grpc_byte_buffer_reader reader;
  if (SizeOf(bytes) < kLeastBytesToCount || grpc_byte_buffer_reader_init(&reader, bytes) == 0) {
    return absl::OkStatus();
  }
  const grpc::Slice whole(grpc_byte_buffer_reader_readall(&reader), grpc::Slice::STEAL_REF);
  grpc_byte_buffer_reader_destroy(&reader);
  return CheckParts({reinterpret_cast<const char*>(whole.begin()), whole.size()}, type);
}

template <grpc::StatusCode Code>
bool RefuseIf(const absl::Status& refusal, const MethodHandler::HandlerParameter& call) {
  if (refusal.raw_code() != Code) return false;
  grpc::internal::ErrorMethodHandler<Code>(std::string(refusal.message())).RunHandler(call);
  return true;
}

}  // namespace

struct Gate::Method {
  std::string name;  // "JobService.GetJob"
  std::optional<Role> role;
  bool is_stream;
  bool is_watch;
  const google::protobuf::Descriptor& request_type;
  CallMeter& meter;
};

struct Gate::Stream {
  const Method& method;
  const Proof& proof;
  grpc::ServerContextBase& context;
};

class Gate::GuardedHandler final : public MethodHandler {
 public:
  GuardedHandler(Gate& gate, const Method& method, MethodHandler& inner)
      : gate_(gate), method_(method), inner_(inner) {}

  // A request stays as bytes until its call is admitted.
  void* Deserialize(grpc_call* /*call*/, grpc_byte_buffer* bytes, grpc::Status* /*status*/,
                    void** /*handler_data*/) override {
    return bytes;
  }

  void RunHandler(const HandlerParameter& call) override {
    const auto start = std::chrono::steady_clock::now();
    auto* bytes = static_cast<grpc_byte_buffer*>(call.request);
    const absl::Status refusal = gate_.Admit(method_, *call.server_context, SizeOf(bytes), [&] {
      absl::Status status = CheckRequest(bytes, method_.request_type);
      if (status.ok()) Run(call);
      return status;
    });
    method_.meter.Record(refusal.ok() ? handled_code : refusal.code(),
                         std::chrono::steady_clock::now() - start);
    if (refusal.ok()) return;
    grpc_byte_buffer_destroy(bytes);
    RefuseIf<grpc::UNAUTHENTICATED>(refusal, call) ||
        RefuseIf<grpc::PERMISSION_DENIED>(refusal, call) ||
        RefuseIf<grpc::INVALID_ARGUMENT>(refusal, call) ||
        RefuseIf<grpc::RESOURCE_EXHAUSTED>(refusal, call);
  }

 private:
  void Run(const HandlerParameter& call) {
    grpc::Status parsed;
    void* request = inner_.Deserialize(
        call.call->call(), static_cast<grpc_byte_buffer*>(call.request), &parsed, nullptr);
    // What gRPC answers where the handler is not reached, or throws.
    handled_code = parsed.ok() ? absl::StatusCode::kUnknown : absl::StatusCode::kInternal;
    inner_.RunHandler({call.call, call.server_context, request, parsed, nullptr, nullptr});
  }

  Gate& gate_;
  const Method& method_;
  MethodHandler& inner_;
};

class Gate::GuardedService final : public grpc::Service {
 public:
  GuardedService(Gate& gate, const google::protobuf::ServiceDescriptor& descriptor,
                 std::unique_ptr<grpc::Service> inner)
      : inner_(std::move(inner)) {
    for (int i = 0; i < descriptor.method_count(); ++i) {
      const google::protobuf::MethodDescriptor& described = *descriptor.method(i);
      const std::string name = descriptor.name() + "." + described.name();
      const RpcMethod::RpcType type = TypeOf(described);
      const auto& [path, method] =
          *gate.methods_
               .emplace("/" + descriptor.full_name() + "/" + described.name(),
                        new Method{.name = name,
                                   .role = RoleFor(name),
                                   .is_stream = type != RpcMethod::NORMAL_RPC,
                                   .is_watch = described.name().starts_with("Watch"),
                                   .request_type = *described.input_type(),
                                   .meter = gate.metrics_.NewCallMeter(name)})
               .first;
      MethodHandler& handler = *std::invoke(&GuardedService::GetHandler, *inner_, i);
      AddMethod(new grpc::internal::RpcServiceMethod(path.c_str(), type,
                                                     new GuardedHandler(gate, *method, handler)));
    }
  }

 private:
  std::unique_ptr<grpc::Service> inner_;
};

Gate::Gate(const Credentials& credentials, const CallLimits& limits, Metrics& metrics)
    : credentials_(credentials),
      metrics_(metrics),
      calls_(limits.calls, fmt::format("at the limit of {} calls at once", limits.calls)),
      watches_(limits.calls / 2,
               fmt::format("at the limit of {} watches at once", limits.calls / 2)),
      request_bytes_(limits.request_bytes, fmt::format("at the limit of {} MB of requests at once",
                                                       limits.request_bytes / 1'000'000)) {
  metrics.AddGauge("fettle_calls_in_progress", "Calls in progress, watches included.",
                   [this] { return calls_.used(); });
}

Gate::~Gate() = default;

std::unique_ptr<grpc::Service> Gate::Guard(const std::string& name,
                                           std::unique_ptr<grpc::Service> service) {
  const auto* descriptor =
      google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(name);
  if (descriptor == nullptr || service->has_async_methods() || service->has_callback_methods()) {
    throw std::logic_error("cannot guard " + name);
  }
  return std::make_unique<GuardedService>(*this, *descriptor, std::move(service));
}

absl::Status Gate::Screen(std::string_view path, const Proof& proof) const {
  if (path.starts_with("/grpc.health.v1.Health/")) return absl::OkStatus();
  absl::Status refusal = credentials_.Identify(proof).status();
  if (refusal.ok()) return refusal;
  const auto found = methods_.find(path);
  if (found != methods_.end()) found->second->meter.Record(refusal.code(), {});
  return refusal;
}

void Gate::EndWithdrawnStreams() {
  const std::lock_guard lock(streams_mutex_);
  for (const Stream* stream : streams_) {
    if (!Authorize(stream->method, stream->proof).ok()) stream->context.TryCancel();
  }
}

absl::StatusOr<Caller> Gate::Authorize(const Method& method, const Proof& proof) const {
  FETTLE_ASSIGN_OR_RETURN(Caller caller, credentials_.Identify(proof));
  if (!method.role) return absl::PermissionDeniedError("no role may call " + method.name);
  if (caller.role >= *method.role) return caller;
  return absl::PermissionDeniedError(fmt::format("{} needs the role {}, but {} has the role {}",
                                                 method.name, NameOf(*method.role), caller.name,
                                                 NameOf(caller.role)));
}

absl::Status Gate::Admit(const Method& method, grpc::ServerContextBase& context,
                         std::size_t request_bytes, const Handling& run) {
  const Proof proof = ProofOf(context, credentials_.options());
  absl::StatusOr<Caller> caller = Authorize(method, proof);
  if (absl::IsPermissionDenied(caller.status())) {
    Log(LogLevel::kWarning, "refused: " + std::string(caller.status().message()));
  }
  if (!caller.ok()) return caller.status();
  const CallerScope scope(std::move(caller->name));
  const auto admitted = [&] {
    return method.is_stream ? RunStream({method, proof, context}, run) : run();
  };
  const auto within_limits = [&] {
    return calls_.Using(1, [&] { return request_bytes_.Using(request_bytes, admitted); });
  };
  return method.is_watch ? watches_.Using(1, within_limits) : within_limits();
}

absl::Status Gate::RunStream(const Stream& stream, const Handling& run) {
  std::unique_lock lock(streams_mutex_);
  const auto entry = streams_.insert(streams_.end(), &stream);
  lock.unlock();
  const absl::Cleanup forget = [&] {
    lock.lock();
    streams_.erase(entry);
  };
  return run();
}

}  // namespace fettle::server
