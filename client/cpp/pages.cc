// Lists. Decoding a page takes nearly as long as the daemon does to make it, so each is decoded
// while the daemon makes the next.

#include <google/protobuf/empty.pb.h>
#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <algorithm>
#include <string>
#include <utility>

#include "client/cpp/calls.h"

namespace fettle {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::Message;

// The first pages are small, so that decoding starts soon.
constexpr int kFirstPageSize = 250;
constexpr int kPageSize = 1'000;

std::string PathFor(const Descriptor& request) {
  for (int i = 0; i < request.file()->service_count(); ++i) {
    const google::protobuf::ServiceDescriptor& service = *request.file()->service(i);
    for (int j = 0; j < service.method_count(); ++j) {
      if (service.method(j)->input_type() != &request) continue;
      return "/" + service.full_name() + "/" + service.method(j)->name();
    }
  }
  return "";
}

// A page that is not yet decoded: it keeps all fields as unknown ones.
using RawPage = google::protobuf::Empty;

std::string TokenIn(const RawPage& page, const Descriptor& type) {
  const int number = type.FindFieldByName("next_page_token")->number();
  const google::protobuf::UnknownFieldSet& fields =
      RawPage::GetReflection()->GetUnknownFields(page);
  for (int i = fields.field_count(); i-- > 0;) {
    if (fields.field(i).number() == number) return fields.field(i).length_delimited();
  }
  return "";
}

}  // namespace

absl::Status JoinPages(const CallSettings& options, Message& request, Message& all) {
  const Descriptor& type = *request.GetDescriptor();
  const google::protobuf::Reflection& reflection = *request.GetReflection();
  const std::string path = PathFor(type);
  grpc::TemplatedGenericStub<Message, RawPage> stub(options.channel);
  std::string waiting;  // The last page, until it is decoded.
  bool decoded = true;
  const auto decode = [&] { decoded &= all.MergeFromString(std::exchange(waiting, {})); };
  for (int size = kFirstPageSize;; size = std::min(2 * size, kPageSize)) {
    reflection.SetInt32(&request, type.FindFieldByName("page_size"), size);
    RawPage page;
    const absl::Status status = Retry(options, [&](grpc::ClientContext& context) {
      grpc::CompletionQueue queue;
      grpc::Status ending;
      const auto call = stub.PrepareUnaryCall(&context, path, request, &queue);
      call->StartCall();
      call->Finish(&page, &ending, &page);
      decode();
      void* tag = nullptr;
      bool finished = false;
      queue.Next(&tag, &finished);
      return ending;
    });
    if (!status.ok()) return status;
    waiting = page.SerializeAsString();
    const std::string token = TokenIn(page, *all.GetDescriptor());
    if (token.empty()) break;
    reflection.SetString(&request, type.FindFieldByName("page_token"), token);
  }
  decode();
  return decoded ? absl::OkStatus() : absl::InternalError("a page cannot be decoded");
}

}  // namespace fettle
