#include "tests/end_to_end/raw_client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <cstdio>
#include <future>
#include <stdexcept>
#include <utility>

#include "fettle/v1/model.grpc.pb.h"

namespace fettle::testing {
namespace {

absl::Status ToAbsl(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

void AddToken(const std::string& token, grpc::ClientContext& context) {
  if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
}

}  // namespace

RawClient::RawClient(const std::string& address, Options options) : options_(std::move(options)) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  channel_ = grpc::CreateCustomChannel(
      address,
      options_.trusted.empty()
          ? grpc::InsecureChannelCredentials()
          : grpc::SslCredentials({options_.trusted, options_.key, options_.certificate}),
      arguments);
}

absl::StatusOr<std::string> RawClient::Call(const std::string& path,
                                            const std::string& request) const {
  grpc::ClientContext context;
  AddToken(options_.token, context);
  const grpc::Slice slice(request);
  const grpc::ByteBuffer sent(&slice, 1);
  grpc::ByteBuffer received;
  std::promise<grpc::Status> done;
  grpc::GenericStub stub(channel_);
  stub.UnaryCall(&context, path, {}, &sent, &received,
                 [&](const grpc::Status& status) { done.set_value(status); });
  grpc::Status status = done.get_future().get();
  grpc::Slice reply;
  if (status.ok()) status = received.DumpToSingleSlice(&reply);
  if (!status.ok()) return ToAbsl(status);
  return std::string(reply.begin(), reply.end());
}

absl::Status RawClient::HoldUpload(const std::function<void()>& meanwhile) const {
  grpc::ClientContext context;
  AddToken(options_.token, context);
  v1::StoredModel reply;
  const auto upload = v1::ModelService::NewStub(channel_)->UploadModel(&context, &reply);
  meanwhile();
  upload->WritesDone();
  return ToAbsl(upload->Finish());
}

std::string Shell(const std::string& command) {
  // NOLINTNEXTLINE(bugprone-command-processor): the tests write every command.
  FILE* pipe = popen(("(" + command + ") 2>&1").c_str(), "r");
  std::string output;
  for (int byte = 0; (byte = std::fgetc(pipe)) != EOF;) output += static_cast<char>(byte);
  if (pclose(pipe) != 0) throw std::runtime_error(command + ": " + output);
  return output;
}

Monitor::Monitor(Process& daemon) {
  const std::string words = "metrics and probes on ";
  AwaitCondition([&] { return daemon.Errors().find(words) != std::string::npos; });
  const std::string log = daemon.Errors();
  const std::size_t start = log.find(words) + words.size();
  address_ = log.substr(start, log.find('\n', start) - start);
}

std::string Monitor::Get(const std::string& path) const {
  return Shell("curl -qsS --noproxy '*' -w '%{http_code}' http://" + address_ + path);
}

void Monitor::Await(const std::string& line) const {
  AwaitCondition([&] { return Get("/metrics").find("\n" + line + "\n") != std::string::npos; });
}

}  // namespace fettle::testing
