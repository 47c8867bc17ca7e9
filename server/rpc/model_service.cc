#include <algorithm>
#include <functional>
#include <utility>

#include "core/base/huge_pages.h"
#include "fettle/v1/model.grpc.pb.h"
#include "server/kinds/solver_messages.h"
#include "server/registry/registry.h"
#include "server/rpc/batch.h"
#include "server/rpc/export_stream.h"
#include "server/rpc/handler.h"
#include "server/rpc/services.h"

namespace fettle::server {
namespace {

using grpc::ServerContext;

constexpr std::size_t kMaxUploadMegabytes = 256;
constexpr int kMaxModelFiles = 64;
constexpr int kMaxModelsInReading = 32;
// Reading a model takes about 16 times its size, and may have half of the memory.
constexpr int kMemoryPerByteRead = 32;

absl::Status CheckFileCount(std::string_view field, int count) {
  if (count <= kMaxModelFiles) return absl::OkStatus();
  return FieldError(field, fmt::format("past the limit of {} files", kMaxModelFiles));
}

// Joins an upload's pieces, from `message` on, into the request that would have carried them whole.
absl::StatusOr<v1::CreateModelRequest> Gather(v1::UploadModelRequest& message,
                                              grpc::ServerReader<v1::UploadModelRequest>& stream) {
  const std::uint64_t total = message.total_bytes();
  v1::CreateModelRequest request;
  *request.mutable_overrides() = message.overrides();
  request.set_validate_only(message.validate_only());
  if (message.has_memory_limit()) request.set_memory_limit(message.memory_limit());

  auto& files = *request.mutable_files()->mutable_files();
  std::uint64_t received = 0;
  do {
    const v1::File& piece = message.piece();
    received += piece.content().size();
    if (received > total) break;
    if (files.empty() || files.rbegin()->name() != piece.name()) {
      FETTLE_RETURN_IF_ERROR(CheckFileCount("piece", files.size() + 1));
      files.Add()->set_name(piece.name());
      ReserveLarge(*files.rbegin()->mutable_content(), total - received + piece.content().size());
    }
    files.rbegin()->mutable_content()->append(piece.content());
  } while (stream.Read(&message));
  if (received != total) {
    return FieldError("total_bytes", fmt::format("is {}, but {} arrived", total, received));
  }
  return request;
}

absl::StatusOr<ModelDraft> DraftOfMessage(const v1::Model& model) {
  ModelDraft draft{.model = model};
  FETTLE_RETURN_IF_ERROR(CheckFieldsKnown(draft.model));
  return draft;
}

class ModelService final : public v1::ModelService::Service {
 public:
  ModelService(Registry& registry, BatchRunner& batches, const MemoryLimits& memory)
      : registry_(registry),
        batches_(batches),
        job_bytes_(memory.job_bytes),
        least_share_(memory.machine_bytes / kMemoryPerByteRead / kMaxModelsInReading),
        reading_(least_share_ * kMaxModelsInReading,
                 fmt::format(
                     "with its memory, the daemon can read at most {} models or {} MB at once",
                     kMaxModelsInReading, memory.machine_bytes / kMemoryPerByteRead / 1'000'000)) {}

  grpc::Status CreateModel(ServerContext* /*context*/, const v1::CreateModelRequest* request,
                           v1::StoredModel* reply) override {
    return Handle(
        [&] { return Reading(request->ByteSizeLong(), [&] { return Create(*request, *reply); }); });
  }

  grpc::Status UploadModel(ServerContext* /*context*/,
                           grpc::ServerReader<v1::UploadModelRequest>* stream,
                           v1::StoredModel* reply) override {
    return Handle([&] {
      v1::UploadModelRequest first;
      if (!stream->Read(&first)) return FieldError("piece", "no file was sent");
      return Reading(first.total_bytes(), [&] {
        FETTLE_ASSIGN_OR_RETURN(const v1::CreateModelRequest request, Gather(first, *stream));
        return Create(request, *reply);
      });
    });
  }

  grpc::Status GetModel(ServerContext* /*context*/, const v1::GetModelRequest* request,
                        v1::StoredModel* reply) override {
    return Handle([&] {
      FETTLE_ASSIGN_OR_RETURN(const auto model, registry_.FindModel(request->name()));
      *reply = model->record;
      *reply->mutable_definition() = model->definition;
      return absl::OkStatus();
    });
  }

  grpc::Status ExportModel(ServerContext* /*context*/, const v1::ExportModelRequest* request,
                           v1::ExportModelResponse* reply) override {
    return Handle([&] {
      FETTLE_ASSIGN_OR_RETURN(*reply, Export(request->name(), request->file_name()));
      return absl::OkStatus();
    });
  }

  grpc::Status DownloadModel(ServerContext* /*context*/, const v1::DownloadModelRequest* request,
                             grpc::ServerWriter<v1::ExportPiece>* stream) override {
    return Handle([&] {
      FETTLE_ASSIGN_OR_RETURN(const Exported exported,
                              Export(request->name(), request->file_name()));
      return SendPieces(exported, *stream);
    });
  }

  grpc::Status ListModels(ServerContext* /*context*/, const v1::ListModelsRequest* request,
                          v1::ListModelsResponse* reply) override {
    return Handle([&] { return registry_.ListModels(*request, *reply); });
  }

  grpc::Status DeleteModel(ServerContext* /*context*/, const v1::DeleteModelRequest* request,
                           google::protobuf::Empty* /*reply*/) override {
    return Handle([&] { return registry_.DeleteModel(request->name(), request->force()); });
  }

  grpc::Status UpdateBelief(ServerContext* /*context*/, const v1::UpdateBeliefRequest* request,
                            v1::UpdatedBelief* reply) override {
    return Handle([&] {
      FETTLE_ASSIGN_OR_RETURN(const auto model, registry_.FindModel(request->model()));
      return model->Update(request->update(), *reply);
    });
  }

  grpc::Status BatchUpdateBeliefs(ServerContext* context,
                                  const v1::BatchUpdateBeliefsRequest* request,
                                  v1::BatchUpdateBeliefsResponse* reply) override {
    return Handle([&] {
      FETTLE_ASSIGN_OR_RETURN(const auto model, registry_.FindModel(request->model()));
      return batches_.Run(*context, "updates", request->updates(), *reply->mutable_beliefs(),
                          std::bind_front(&ModelEntry::Update, model));
    });
  }

 private:
  absl::Status Reading(std::size_t bytes, const std::function<absl::Status()>& read) {
    if (bytes > kMaxUploadMegabytes * 1'000'000) {
      return absl::InvalidArgumentError(
          fmt::format("the files are past the limit of {} MB", kMaxUploadMegabytes));
    }
    return reading_.Using(std::max(bytes, least_share_), read);
  }

  absl::StatusOr<Exported> Export(const std::string& name, const std::string& file_name) const {
    FETTLE_ASSIGN_OR_RETURN(const auto model, registry_.FindModel(name));
    return model->Export({.file_name = file_name, .memory_bytes = job_bytes_});
  }

  absl::StatusOr<ModelDraft> DraftOf(const v1::CreateModelRequest& request,
                                     std::size_t memory_bytes) const {
    if (request.has_model()) return DraftOfMessage(request.model());
    FETTLE_RETURN_IF_ERROR(CheckFileCount("files", request.files().files_size()));
    if (request.has_files()) return ReadModelFiles(request.files(), memory_bytes);
    if (!request.has_base_model()) return FieldError("source", "no model was sent");
    FETTLE_ASSIGN_OR_RETURN(const auto base, registry_.FindModel(request.base_model()));
    return ModelDraft{.model = base->definition};
  }

  absl::Status Create(const v1::CreateModelRequest& request, v1::StoredModel& reply) {
    const std::size_t memory_bytes = request.has_memory_limit()
                                         ? std::min(job_bytes_, BytesOf(request.memory_limit()))
                                         : job_bytes_;
    if (memory_bytes == 0) return FieldError("memory_limit", "must be above 0");
    FETTLE_ASSIGN_OR_RETURN(ModelDraft draft, DraftOf(request, memory_bytes));
    FETTLE_ASSIGN_OR_RETURN(ModelEntry model,
                            MakeModelEntry(std::move(draft), request.overrides(), memory_bytes));
    if (request.validate_only()) {
      reply = std::move(model.record);
    } else {
      FETTLE_ASSIGN_OR_RETURN(reply, registry_.AddModel(std::move(model)));
    }
    return absl::OkStatus();
  }

  Registry& registry_;
  BatchRunner& batches_;
  const std::size_t job_bytes_;
  const std::size_t least_share_;
  Allowance reading_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewModelService(Registry& registry, BatchRunner& batches,
                                               const MemoryLimits& memory) {
  return std::make_unique<ModelService>(registry, batches, memory);
}

}  // namespace fettle::server
