#include "server/records/records_service.h"

#include <algorithm>

#include "core/base/huge_pages.h"
#include "fettle/v1/records_service.grpc.pb.h"
#include "server/records/shelf.h"
#include "server/rpc/export_stream.h"
#include "server/rpc/handler.h"

namespace fettle::server {
namespace {

using grpc::ServerContext;

// Files on their way in or out may have this share of the memory, or else room for the largest.
constexpr int kShareOfMemory = 8;

// Joins an upload's pieces, from `message` on.
absl::StatusOr<std::string> Gather(v1::UploadRecordsRequest& message,
                                   grpc::ServerReader<v1::UploadRecordsRequest>& stream) {
  const std::uint64_t total = message.total_bytes();
  std::string bytes;
  ReserveLarge(bytes, total);
  std::uint64_t received = 0;
  do {
    received += message.piece().content().size();
    if (received > total) break;
    bytes += message.piece().content();
  } while (stream.Read(&message));
  if (received == total) return bytes;
  return FieldError("total_bytes", fmt::format("is {}, but {} arrived", total, received));
}

class RecordsService final : public v1::RecordsService::Service {
 public:
  RecordsService(store::Database& database, std::size_t bytes)
      : shelf_(database),
        in_transit_(bytes, fmt::format("at the limit of {} MB of records in transit; try again",
                                       bytes / 1'000'000)) {}

  grpc::Status UploadRecords(ServerContext* /*context*/,
                             grpc::ServerReader<v1::UploadRecordsRequest>* stream,
                             v1::Records* reply) override {
    return Handle([&] {
      v1::UploadRecordsRequest first;
      if (!stream->Read(&first)) return FieldError("piece", "no file was sent");
      const std::string file_name = first.piece().name();
      if (first.total_bytes() > records::kMaxFileBytes) {
        return absl::InvalidArgumentError(fmt::format("{:.200}: it is past the limit of {} MB",
                                                      file_name,
                                                      records::kMaxFileBytes / 1'000'000));
      }
      return in_transit_.Using(first.total_bytes(), [&] {
        FETTLE_ASSIGN_OR_RETURN(std::string bytes, Gather(first, *stream));
        FETTLE_ASSIGN_OR_RETURN(*reply, shelf_.Add(file_name, std::move(bytes)));
        return absl::OkStatus();
      });
    });
  }

  grpc::Status GetRecords(ServerContext* /*context*/, const v1::GetRecordsRequest* request,
                          v1::Records* reply) override {
    return Handle([&] {
      FETTLE_ASSIGN_OR_RETURN(*reply, shelf_.Find(request->name()));
      return absl::OkStatus();
    });
  }

  grpc::Status DownloadRecords(ServerContext* /*context*/,
                               const v1::DownloadRecordsRequest* request,
                               grpc::ServerWriter<v1::ExportPiece>* stream) override {
    return Handle([&] {
      FETTLE_ASSIGN_OR_RETURN(const v1::Records record, shelf_.Find(request->name()));
      return in_transit_.Using(record.size_bytes(), [&] {
        Exported exported;
        v1::File& file = *exported.mutable_files()->add_files();
        file.set_name(record.file_name());
        FETTLE_RETURN_IF_ERROR(shelf_.Find(record.name(), file.mutable_content()).status());
        return SendPieces(exported, *stream);
      });
    });
  }

  grpc::Status ListRecords(ServerContext* /*context*/, const v1::ListRecordsRequest* request,
                           v1::ListRecordsResponse* reply) override {
    return Handle([&] { return shelf_.List(*request, *reply); });
  }

  grpc::Status DeleteRecords(ServerContext* /*context*/, const v1::DeleteRecordsRequest* request,
                             google::protobuf::Empty* /*reply*/) override {
    return Handle([&] { return shelf_.Delete(request->name()); });
  }

 private:
  const RecordsShelf shelf_;
  Allowance in_transit_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewRecordsService(store::Database& database,
                                                 const MemoryLimits& memory) {
  return std::make_unique<RecordsService>(
      database, std::max(memory.machine_bytes / kShareOfMemory, records::kMaxFileBytes));
}

}  // namespace fettle::server
