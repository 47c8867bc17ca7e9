#include "server/formats/yaml_writer.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/message.h>
#include <yaml.h>

#include <algorithm>
#include <map>
#include <vector>

namespace fettle::server {
namespace {

using google::protobuf::Duration;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

constexpr int kSingular = -1;

// `index` is a position in a repeated field, or `kSingular`.
std::string ScalarText(const Message& message, const FieldDescriptor* field, int index) {
  const auto text = [&](auto get, auto get_repeated) {
    const Reflection* reflection = message.GetReflection();
    return fmt::to_string(index == kSingular ? (reflection->*get)(message, field)
                                             : (reflection->*get_repeated)(message, field, index));
  };
  using R = Reflection;
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return text(&R::GetDouble, &R::GetRepeatedDouble);
    case FieldDescriptor::CPPTYPE_INT32:
      return text(&R::GetInt32, &R::GetRepeatedInt32);
    case FieldDescriptor::CPPTYPE_UINT32:
      return text(&R::GetUInt32, &R::GetRepeatedUInt32);
    case FieldDescriptor::CPPTYPE_BOOL:
      return text(&R::GetBool, &R::GetRepeatedBool);
    default:
      return text(&R::GetString, &R::GetRepeatedString);
  }
}

// Builds libyaml's tree. Each method returns the number of a node.
class Document {
 public:
  Document() { yaml_document_initialize(&document_, nullptr, nullptr, nullptr, 1, 1); }
  ~Document() { yaml_document_delete(&document_); }
  Document(const Document&) = delete;

  int AddMessage(const Message& message) {
    const google::protobuf::Descriptor& type = *message.GetDescriptor();
    if (&type == Duration::descriptor()) {
      const auto& length = static_cast<const Duration&>(message);
      return AddScalar(fmt::format("{}s", length.seconds() + length.nanos() * 1e-9));
    }
    if (type.field_count() == 1 && type.field(0)->is_map()) return AddField(message, type.field(0));
    std::vector<const FieldDescriptor*> fields;
    message.GetReflection()->ListFields(message, &fields);
    const bool flat = std::ranges::none_of(fields, &FieldDescriptor::message_type);
    const int map = yaml_document_add_mapping(
        &document_, nullptr, flat ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE);
    for (const FieldDescriptor* field : fields)
      AddPair(map, field->name(), AddField(message, field));
    return map;
  }

  std::string Text() && {
    constexpr int kWidth = 100;
    std::string text;
    yaml_emitter_t emitter;
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, kWidth);
    const auto append = [](void* sink, unsigned char* bytes, std::size_t size) {
      static_cast<std::string*>(sink)->append(bytes, bytes + size);
      return 1;
    };
    yaml_emitter_set_output(&emitter, append, &text);
    yaml_emitter_dump(&emitter, &document_);
    yaml_emitter_delete(&emitter);
    return text;
  }

 private:
  int AddScalar(const std::string& text) {
    const bool means_nothing = text.empty() || text == "null" || text == "~" || text == "<<";
    return yaml_document_add_scalar(
        &document_, nullptr, reinterpret_cast<const yaml_char_t*>(text.data()),
        static_cast<int>(text.size()),
        means_nothing ? YAML_SINGLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE);
  }

  void AddPair(int map, const std::string& key, int value) {
    yaml_document_append_mapping_pair(&document_, map, AddScalar(key), value);
  }

  int AddValue(const Message& message, const FieldDescriptor* field, int index) {
    if (field->message_type() == nullptr) return AddScalar(ScalarText(message, field, index));
    const Reflection& reflection = *message.GetReflection();
    return AddMessage(index == kSingular ? reflection.GetMessage(message, field)
                                         : reflection.GetRepeatedMessage(message, field, index));
  }

  int AddField(const Message& message, const FieldDescriptor* field) {
    if (!field->is_repeated()) return AddValue(message, field, kSingular);
    const int size = message.GetReflection()->FieldSize(message, field);
    if (field->is_map()) {
      std::map<std::string, int> sorted;
      for (int i = 0; i < size; ++i) {
        const Message& entry = message.GetReflection()->GetRepeatedMessage(message, field, i);
        sorted[ScalarText(entry, field->message_type()->map_key(), kSingular)] =
            AddValue(entry, field->message_type()->map_value(), kSingular);
      }
      const int map = yaml_document_add_mapping(&document_, nullptr, YAML_BLOCK_MAPPING_STYLE);
      for (const auto& [key, value] : sorted) AddPair(map, key, value);
      return map;
    }
    const int list = yaml_document_add_sequence(
        &document_, nullptr,
        field->message_type() == nullptr ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE);
    for (int i = 0; i < size; ++i) {
      yaml_document_append_sequence_item(&document_, list, AddValue(message, field, i));
    }
    return list;
  }

  yaml_document_t document_{};
};

}  // namespace

std::string WriteYaml(const Message& message) {
  Document document;
  document.AddMessage(message);
  return std::move(document).Text();
}

}  // namespace fettle::server
