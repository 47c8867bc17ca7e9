// Sends exported files in pieces that any client's limit on messages admits.

#pragma once

#include <grpcpp/support/sync_stream.h>

#include "absl/status/status.h"
#include "server/kinds/kind.h"

namespace fettle::server {

inline absl::Status SendPieces(const Exported& exported,
                               grpc::ServerWriter<v1::ExportPiece>& stream) {
  constexpr std::size_t kPieceBytes = 1 << 20;
  v1::ExportPiece message;
  *message.mutable_warnings() = exported.warnings();
  for (const v1::File& file : exported.files().files()) {
    message.mutable_piece()->set_name(file.name());
    for (std::size_t sent = 0; sent == 0 || sent < file.content().size(); sent += kPieceBytes) {
      message.mutable_piece()->mutable_content()->assign(file.content(), sent, kPieceBytes);
      if (!stream.Write(message)) return absl::CancelledError();
      message.clear_warnings();
    }
  }
  return absl::OkStatus();
}

}  // namespace fettle::server
