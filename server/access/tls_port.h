// TLS on the daemon's port.

#pragma once

#include <memory>

namespace grpc {
class ServerCredentials;
}  // namespace grpc

namespace fettle::server {

class Credentials;
class Gate;

// Each handshake gets the certificate then in force, and each call's headers go to `Gate::Screen`.
// The arguments and the result must outlive the server.
std::shared_ptr<grpc::ServerCredentials> NewTlsPort(const Credentials& credentials,
                                                    const Gate& gate);

}  // namespace fettle::server
