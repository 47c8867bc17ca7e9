// Channels, credentials and retries.

#include <arpa/inet.h>
#include <grpcpp/channel.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/create_channel_posix.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/cpp/calls.h"

namespace fettle {
namespace {

grpc::ChannelArguments ChannelArguments(const ClientOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // The daemon would take in a larger message before it refused it.
  arguments.SetMaxSendMessageSize(64'000'000);
  // By default gRPC would wait a second or more to reconnect, and every retry would fail at once.
  const int backoff = std::max(100, static_cast<int>(options.first_backoff.count()));
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, backoff);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 5 * backoff);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // A web proxy named in the environment is not meant for this traffic.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return arguments;
}

// Without pings, calls would go on using a dead connection for a quarter of an hour.
grpc::ChannelArguments WithPings(grpc::ChannelArguments arguments) {
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 15'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  return arguments;
}

// Reads nothing for an empty path. No error quotes the content.
absl::Status ReadCredential(const std::string& path, const char* marker, std::string& content) {
  constexpr std::size_t kMaxBytes = 4'000'000;
  if (path.empty()) return absl::OkStatus();
  std::ifstream file(path, std::ios::binary);
  content.resize(kMaxBytes);
  content.resize(file.read(content.data(), kMaxBytes).gcount());
  if (!file.eof()) return absl::InvalidArgumentError("cannot read " + path);
  content = std::string(absl::StripAsciiWhitespace(absl::StripPrefix(content, "\xEF\xBB\xBF")));
  if (content.empty()) return absl::InvalidArgumentError(path + " is empty");
  if (content.find(marker) != std::string::npos) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(path, " holds no ", marker, " in PEM form"));
}

CallSettings SettingsOf(const ClientOptions& options) {
  CallSettings settings{options};
  settings.fault = ReadCredential(options.token_file, "", settings.token);
  absl::StripAsciiWhitespace(&settings.token);
  if (settings.fault.ok() && !std::ranges::all_of(settings.token, absl::ascii_isgraph)) {
    settings.fault = absl::InvalidArgumentError("a token is one word of printable ASCII");
  }
  return settings;
}

bool IsLoopback(const std::string& address) {
  const std::string host = address.substr(0, address.rfind(':'));
  in_addr number{};
  return host == "localhost" || host == "[::1]" ||
         (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &number) == 1);
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> CredentialsOf(
    const std::string& address, const ClientOptions& options) {
  if (options.tls_cert.empty() != options.tls_key.empty()) {
    return absl::InvalidArgumentError("a client certificate and its key are needed together");
  }
  if (!options.tls && options.tls_ca.empty() && options.tls_cert.empty()) {
    if (options.token.empty() || IsLoopback(address)) return grpc::InsecureChannelCredentials();
    return absl::InvalidArgumentError("a token is sent to " + address + " only over TLS");
  }
  grpc::SslCredentialsOptions tls;
  absl::Status status = ReadCredential(options.tls_ca, "CERTIFICATE", tls.pem_root_certs);
  status.Update(ReadCredential(options.tls_cert, "CERTIFICATE", tls.pem_cert_chain));
  status.Update(ReadCredential(options.tls_key, "PRIVATE KEY", tls.pem_private_key));
  if (!status.ok()) return status;
  return grpc::SslCredentials(tls);
}

// Ends early once a lost channel is back. gRPC reconnects only while something waits for it, or
// else every five seconds.
void Pause(grpc::Channel& channel, std::chrono::system_clock::time_point end) {
  const grpc_connectivity_state state = channel.GetState(/*try_to_connect=*/false);
  // To wait on a channel that was made from a socket, which counts as shut down, would abort.
  if (state == GRPC_CHANNEL_READY || state == GRPC_CHANNEL_SHUTDOWN) {
    std::this_thread::sleep_until(end);
  } else {
    channel.WaitForConnected(end);
  }
}

}  // namespace

absl::Status Retry(const CallSettings& options,
                   const std::function<grpc::Status(grpc::ClientContext&)>& attempt) {
  if (!options.fault.ok()) return options.fault;
  const auto deadline = std::chrono::system_clock::now() + options.deadline;
  std::chrono::milliseconds backoff = options.first_backoff;
  for (int attempts = 1;; ++attempts, backoff *= 2) {
    grpc::ClientContext context;
    context.set_deadline(deadline);
    if (!options.token.empty()) context.AddMetadata("authorization", "Bearer " + options.token);
    const grpc::Status status = attempt(context);
    if (status.error_code() != grpc::StatusCode::UNAVAILABLE || attempts >= options.max_attempts ||
        std::chrono::system_clock::now() + backoff >= deadline) {
      return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
    }
    Pause(*options.channel, std::chrono::system_clock::now() + backoff);
  }
}

std::string NewRequestId() {
  std::random_device random;
  return absl::StrCat(random(), "-", random(), "-", random(), "-", random());
}

Client::Client(const std::string& address, const ClientOptions& options)
    : options_(SettingsOf(options)) {
  const auto credentials = CredentialsOf(address, options_);
  options_.fault.Update(credentials.status());
  // After a fault no call is made, so this channel never connects.
  options_.channel =
      grpc::CreateCustomChannel(address, credentials.value_or(grpc::InsecureChannelCredentials()),
                                WithPings(ChannelArguments(options)));
  stubs_ = std::make_shared<Stubs>(options_.channel);
}

Client::Client(const std::shared_ptr<grpc::Channel>& channel, const ClientOptions& options)
    : stubs_(std::make_shared<Stubs>(channel)), options_(SettingsOf(options)) {
  options_.channel = channel;
}

Client Client::OverSocket(int socket, const ClientOptions& options) {
  ClientOptions once = options;
  once.max_attempts = 1;  // A socket cannot be connected again.
  return Client(
      grpc::CreateCustomInsecureChannelFromFd("fettled", socket, ChannelArguments(options)), once);
}

}  // namespace fettle
