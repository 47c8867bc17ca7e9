#include "server/monitoring/http_endpoint.h"

#include <civetweb.h>
#include <fmt/core.h>

#include <array>
#include <string_view>

namespace fettle::server {
namespace {

constexpr int kOk = 200;
constexpr int kNotFound = 404;
constexpr int kUnavailable = 503;

int Send(mg_connection* connection, int status, const std::string& body) {
  std::string reply = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
      "Content-Length: {}\r\nConnection: close\r\n\r\n",
      status, mg_get_response_code_text(connection, status), body.size());
  if (std::string_view(mg_get_request_info(connection)->request_method) != "HEAD") reply += body;
  mg_write(connection, reply.data(), reply.size());
  return status;
}

}  // namespace

absl::StatusOr<std::unique_ptr<HttpEndpoint>> HttpEndpoint::Start(const Address& address,
                                                                  Sources sources) {
  std::unique_ptr<HttpEndpoint> endpoint(new HttpEndpoint(address, std::move(sources)));
  const std::string listen = address.ToString();
  std::array<const char*, 7> options = {"listening_ports",    listen.c_str(), "num_threads", "8",
                                        "request_timeout_ms", "2000",         nullptr};
  mg_callbacks callbacks{};
  callbacks.begin_request = Answer;
  endpoint->server_ = mg_start(&callbacks, endpoint.get(), options.data());
  mg_server_port port{};
  if (endpoint->server_ == nullptr || mg_get_server_ports(endpoint->server_, 1, &port) != 1) {
    return address.CannotListen();
  }
  endpoint->address_.port = port.port;
  return endpoint;
}

HttpEndpoint::~HttpEndpoint() { mg_stop(server_); }

int HttpEndpoint::Answer(mg_connection* connection) {
  const mg_request_info& request = *mg_get_request_info(connection);
  const Sources& sources = static_cast<HttpEndpoint*>(request.user_data)->sources_;
  const std::string_view path = request.local_uri != nullptr ? request.local_uri : "";
  if (path == "/metrics") return Send(connection, kOk, sources.metrics());
  if (path == "/livez") return Send(connection, kOk, "live\n");
  if (path != "/readyz") return Send(connection, kNotFound, "try /metrics, /livez or /readyz\n");
  return sources.is_ready() ? Send(connection, kOk, "ready\n")
                            : Send(connection, kUnavailable, "not ready\n");
}

absl::Status AskIfReady(const Address& address) {
  std::array<char, 256> error{};
  const std::unique_ptr<mg_connection, decltype(&mg_close_connection)> connection(
      mg_download(address.host.c_str(), address.port, /*use_ssl=*/0, error.data(), error.size(),
                  "GET /readyz HTTP/1.0\r\n\r\n"),
      mg_close_connection);
  if (!connection) {
    return absl::UnavailableError(
        fmt::format("no answer from {}: {}", address.ToString(), error.data()));
  }
  if (mg_get_response_info(connection.get())->status_code == kOk) return absl::OkStatus();
  return absl::UnavailableError("not ready");
}

}  // namespace fettle::server
