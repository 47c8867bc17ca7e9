// The SDK's methods for records, and for what is made of them: fits, fleets, plans and reports.

#include <vector>

#include "client/cpp/calls.h"

namespace fettle {
namespace {

using Tables = v1::RecordsService::Stub;

// `MergeFrom`, but it moves the messages of lists, which takes a fraction of the time of a copy.
void Absorb(google::protobuf::Message& part, google::protobuf::Message& whole) {
  const google::protobuf::Reflection& reflection = *part.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(part, &fields);
  for (const google::protobuf::FieldDescriptor* field : fields) {
    if (!field->is_repeated() || field->is_map() || field->message_type() == nullptr) continue;
    std::vector<google::protobuf::Message*> items(reflection.FieldSize(part, field));
    for (std::size_t i = items.size(); i-- > 0;) items[i] = reflection.ReleaseLast(&part, field);
    for (auto* item : items) reflection.AddAllocatedMessage(&whole, field, item);
  }
  whole.MergeFrom(part);
}

}  // namespace

absl::StatusOr<v1::Records> Client::UploadRecords(const v1::File& file) const {
  v1::Records records;
  absl::Status status = Retry(Patient(options_), [&](grpc::ClientContext& context) {
    const auto stream = stubs_->records.UploadRecords(&context, &records);
    v1::UploadRecordsRequest message;
    message.set_total_bytes(file.content().size());
    if (SendPieces(file, message, *stream)) stream->WritesDone();
    return stream->Finish();
  });
  if (!status.ok()) return status;
  return records;
}

absl::StatusOr<v1::Records> Client::UploadRecordsFromFile(const std::filesystem::path& path) const {
  const absl::StatusOr<v1::File> file = ReadFile(path);
  if (!file.ok()) return file.status();
  return UploadRecords(*file);
}

absl::StatusOr<v1::Records> Client::GetRecords(const std::string& name) const {
  return Call(options_, stubs_->records, &Tables::GetRecords, Named<v1::GetRecordsRequest>(name));
}

absl::StatusOr<v1::ExportModelResponse> Client::DownloadRecords(const std::string& name) const {
  return Download(options_, [&](grpc::ClientContext& context) {
    return stubs_->records.DownloadRecords(&context, Named<v1::DownloadRecordsRequest>(name));
  });
}

absl::StatusOr<v1::ListRecordsResponse> Client::ListRecords() const {
  return ListAll<v1::ListRecordsResponse>(options_, v1::ListRecordsRequest());
}

absl::Status Client::DeleteRecords(const std::string& name) const {
  return Delete(options_, stubs_->records, &Tables::DeleteRecords,
                Named<v1::DeleteRecordsRequest>(name));
}

absl::StatusOr<v1::FitResult> Client::Fit(const v1::FitTask& fit,
                                          const JobObserver& observer) const {
  v1::Task task;
  *task.mutable_fit() = fit;
  return PartOf(Run(task, observer), &v1::TaskResult::mutable_fit);
}

absl::StatusOr<v1::ImportResult> Client::ImportAssets(const v1::ImportTask& histories,
                                                      const JobObserver& observer) const {
  v1::Task task;
  *task.mutable_import_assets() = histories;
  return PartOf(Run(task, observer), &v1::TaskResult::mutable_import_assets);
}

absl::StatusOr<v1::FleetResult> Client::CreateFleet(const v1::FleetTask& fleet,
                                                    const JobObserver& observer) const {
  v1::Task task;
  *task.mutable_fleet() = fleet;
  return PartOf(Run(task, observer), &v1::TaskResult::mutable_fleet);
}

absl::StatusOr<ReportPage> Client::Report(const v1::ReportTask& report,
                                          const JobObserver& observer) const {
  v1::Task task;
  *task.mutable_report() = report;
  auto result = PartOf(Run(task, observer), &v1::TaskResult::mutable_report);
  if (!result.ok()) return result.status();
  return TakePage(*std::move(result));
}

absl::StatusOr<ReportPage> Client::TakePage(v1::ReportResult result) const {
  absl::StatusOr<v1::ExportModelResponse> page = DownloadRecords(result.file().name());
  if (!page.ok()) return page.status();
  // It expires anyway, if the caller may not delete it.
  DeleteRecords(result.file().name()).IgnoreError();
  v1::File& file = page->mutable_files()->mutable_files()->at(0);
  return ReportPage{std::move(result), std::move(*file.mutable_content())};
}

absl::StatusOr<v1::Plan> Client::PlanWork(const v1::PlanWorkRequest& request) const {
  v1::Plan plan;
  absl::Status status = Retry(Patient(options_), [&](grpc::ClientContext& context) {
    plan.Clear();
    std::string csv;
    const auto stream = stubs_->plans.PlanWork(&context, request);
    for (v1::Plan piece; stream->Read(&piece);) {
      csv += piece.csv();
      piece.clear_csv();
      Absorb(piece, plan);
    }
    plan.set_csv(std::move(csv));
    return stream->Finish();
  });
  if (!status.ok()) return status;
  return plan;
}

}  // namespace fettle
