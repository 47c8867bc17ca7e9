// gRPC's own watcher of certificate files takes up whatever it reads, sound or not. Its C interface
// asks before each handshake, which lets us hand over only what has been checked.

#include "server/access/tls_port.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>
#include <grpcpp/security/server_credentials.h>

#include <mutex>
#include <span>
#include <stdexcept>
#include <utility>

#include "server/access/gate.h"

namespace fettle::server {
namespace {

std::string_view ViewOf(const grpc_slice& slice) {
  return {reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(slice)), GRPC_SLICE_LENGTH(slice)};
}

class TlsPort final : public grpc::ServerCredentials {
 public:
  TlsPort(const Credentials& credentials, const Gate& gate)
      : credentials_(credentials), gate_(gate) {}

  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {
    throw std::logic_error("the gate screens this port's calls");
  }

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    grpc_server_credentials* made = grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            IsMutual() ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
                       : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE,
            FetchCertificate, this));
    grpc_server_credentials_set_auth_metadata_processor(made, {ScreenCall, nullptr, this});
    const int port = grpc_server_add_http2_port(server, address.c_str(), made);
    grpc_server_credentials_release(made);
    return port;
  }

  bool IsMutual() const { return !credentials_.options().tls.client_ca.empty(); }

  static grpc_ssl_certificate_config_reload_status FetchCertificate(
      void* self, grpc_ssl_server_certificate_config** config) {
    TlsPort& port = *static_cast<TlsPort*>(self);
    const std::lock_guard lock(port.mutex_);
    const auto tls = port.credentials_.tls();
    if (std::exchange(port.served_, tls) == tls) {
      return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    }
    const grpc_ssl_pem_key_cert_pair pair{tls->texts.key.c_str(), tls->texts.certificate.c_str()};
    // gRPC aborts without an authority, even where it asks clients for no certificate.
    const std::string& authority = port.IsMutual() ? tls->texts.client_ca : tls->texts.certificate;
    *config = grpc_ssl_server_certificate_config_create(authority.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  static void ScreenCall(void* self, grpc_auth_context* peer, const grpc_metadata* headers,
                         std::size_t count, grpc_process_auth_metadata_done_cb done, void* call) {
    std::string_view path;
    Proof proof;
    for (const grpc_metadata& header : std::span(headers, count)) {
      if (ViewOf(header.key) == ":path") path = ViewOf(header.value);
      if (ViewOf(header.key) == "authorization") proof.authorization = ViewOf(header.value);
    }
    auto names = grpc_auth_context_find_properties_by_name(peer, GRPC_X509_CN_PROPERTY_NAME);
    if (const grpc_auth_property* name = grpc_auth_property_iterator_next(&names)) {
      proof.common_name.assign(name->value, name->value_length);
    }
    const absl::Status verdict = static_cast<TlsPort*>(self)->gate_.Screen(path, proof);
    done(call, nullptr, 0, nullptr, 0, static_cast<grpc_status_code>(verdict.code()),
         std::string(verdict.message()).c_str());
  }

  const Credentials& credentials_;
  const Gate& gate_;
  std::mutex mutex_;
  std::shared_ptr<const Credentials::Tls> served_;
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> NewTlsPort(const Credentials& credentials,
                                                    const Gate& gate) {
  return std::make_shared<TlsPort>(credentials, gate);
}

}  // namespace fettle::server
