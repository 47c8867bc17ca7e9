#include "server/rpc/request_parts.h"

#include <fmt/core.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include "core/base/errors.h"

namespace fettle::server {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::io::CodedInputStream;
using Wire = google::protobuf::internal::WireFormatLite;

constexpr int kMaxBatchSize = 10'000;
constexpr int kMaxParts = 5'000'000;

// A part is a message, an entry of a map, a text in a list, or a field that the type does not have.
absl::Status Count(CodedInputStream& input, const Descriptor& type, int& parts) {
  const bool is_batch = type.name().starts_with("Batch");
  int items = 0;
  while (const std::uint32_t tag = input.ReadTag()) {
    const FieldDescriptor* field = type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
    const bool has_length = Wire::GetTagWireType(tag) == Wire::WIRETYPE_LENGTH_DELIMITED;
    const bool is_message = field != nullptr && has_length && field->message_type() != nullptr;
    const bool is_part = field == nullptr || is_message || (has_length && field->is_repeated());
    if (is_part && ++parts > kMaxParts) {
      return absl::ResourceExhaustedError(fmt::format(
          "the request is past the limit of {} messages, entries and listed texts", kMaxParts));
    }
    if (!is_message) {
      if (!Wire::SkipField(&input, tag)) break;
      continue;
    }
    if (is_batch && field->is_repeated()) {
      FETTLE_RETURN_IF_ERROR(CheckBatchSize(field->name(), ++items));
    }
    if (!input.IncrementRecursionDepth()) break;
    const CodedInputStream::Limit outer = input.ReadLengthAndPushLimit();
    FETTLE_RETURN_IF_ERROR(Count(input, *field->message_type(), parts));
    if (!input.DecrementRecursionDepthAndPopLimit(outer)) break;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckBatchSize(std::string_view field, int size) {
  if (size <= kMaxBatchSize) return absl::OkStatus();
  return FieldError(field, fmt::format("past the limit of {} in a batch", kMaxBatchSize));
}

absl::Status CheckParts(std::string_view bytes, const Descriptor& type) {
  CodedInputStream input(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                         static_cast<int>(bytes.size()));
  int parts = 0;
  return Count(input, type, parts);
}

}  // namespace fettle::server
