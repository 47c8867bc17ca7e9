#include "server/formats/yaml_writer.h"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/message.h>
#include <google/protobuf/reflection.h>
#include <yaml.h>

#include <algorithm>
#include <map>
#include <new>
#include <stdexcept>
#include <vector>

namespace fettle::server {
namespace {

using google::protobuf::Duration;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

constexpr int kSingular = -1;
constexpr int kWidth = 100;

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

template <typename Number>
void AppendNumbers(const google::protobuf::RepeatedFieldRef<Number>& numbers, std::size_t indent,
                   std::string& text) {
  std::size_t line_start = text.rfind('\n') + 1;
  for (int i = 0; i < numbers.size(); ++i) {
    char digits[32];
    const std::string_view number(digits,
                                  fmt::format_to(digits, FMT_COMPILE("{}"), numbers.Get(i)));
    if (i > 0 && text.size() - line_start + number.size() + 2 >= kWidth) {
      line_start = text.size() + 2;
      text.append(",\n").append(indent, ' ');
    } else if (i > 0) {
      text += ", ";
    }
    text += number;
  }
}

// Hands libyaml one event at a time, so that a large table is never held as a tree.
class Writer {
 public:
  explicit Writer(std::string& text) : text_(text) {
    yaml_emitter_initialize(&emitter_);
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_width(&emitter_, kWidth);
    const auto append = [](void* sink, unsigned char* bytes, std::size_t size) {
      static_cast<std::string*>(sink)->append(reinterpret_cast<const char*>(bytes), size);
      return 1;
    };
    yaml_emitter_set_output(&emitter_, append, &text);
  }
  ~Writer() { yaml_emitter_delete(&emitter_); }
  Writer(const Writer&) = delete;

  void AddDocument(const Message& message) {
    Emit(yaml_stream_start_event_initialize, YAML_UTF8_ENCODING);
    Emit(yaml_document_start_event_initialize, nullptr, nullptr, nullptr, 1);
    AddMessage(message);
    Emit(yaml_document_end_event_initialize, 1);
    Emit(yaml_stream_end_event_initialize);
  }

 private:
  // The text of a message is UTF-8, so only memory can be lacking.
  template <typename Initialize, typename... Arguments>
  void Emit(Initialize initialize, Arguments... arguments) {
    yaml_event_t event;
    if (initialize(&event, arguments...) == 0 || yaml_emitter_emit(&emitter_, &event) == 0) {
      throw std::bad_alloc();
    }
  }

  void AddMessage(const Message& message) {
    const google::protobuf::Descriptor& type = *message.GetDescriptor();
    if (&type == Duration::descriptor()) {
      const auto& length = static_cast<const Duration&>(message);
      AddScalar(fmt::format("{}s", length.seconds() + length.nanos() * 1e-9));
    } else if (type.field_count() == 1 && type.field(0)->is_map()) {
      AddMap(message, type.field(0));
    } else {
      AddFields(message);
    }
  }

  void AddFields(const Message& message) {
    std::vector<const FieldDescriptor*> fields;
    message.GetReflection()->ListFields(message, &fields);
    const bool flat = std::ranges::none_of(fields, &FieldDescriptor::message_type);
    Emit(yaml_mapping_start_event_initialize, nullptr, nullptr, 1,
         flat ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE);
    for (const FieldDescriptor* field : fields) {
      AddScalar(field->name());
      if (field->is_map()) {
        AddMap(message, field);
      } else if (field->is_repeated() && field->cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE) {
        AddNumbers(message.GetReflection()->GetRepeatedFieldRef<double>(message, field));
      } else if (field->is_repeated() && field->cpp_type() == FieldDescriptor::CPPTYPE_INT32) {
        AddNumbers(message.GetReflection()->GetRepeatedFieldRef<int>(message, field));
      } else if (field->is_repeated()) {
        AddList(message, field);
      } else {
        AddValue(message, field, kSingular);
      }
    }
    Emit(yaml_mapping_end_event_initialize);
  }

  void AddScalar(const std::string& text) {
    const bool means_nothing = text.empty() || text == "null" || text == "~" || text == "<<";
    // The reader takes a bracket that is left open for an expression that YAML has split.
    const bool quoted = means_nothing || text.find('(') != std::string::npos;
    Emit(yaml_scalar_event_initialize, nullptr, nullptr,
         reinterpret_cast<const yaml_char_t*>(text.data()), static_cast<int>(text.size()), 1, 1,
         quoted ? YAML_SINGLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE);
  }

  void AddValue(const Message& message, const FieldDescriptor* field, int index) {
    const Reflection& reflection = *message.GetReflection();
    if (field->message_type() == nullptr) {
      AddScalar(ScalarText(message, field, index));
    } else {
      AddMessage(index == kSingular ? reflection.GetMessage(message, field)
                                    : reflection.GetRepeatedMessage(message, field, index));
    }
  }

  void AddMap(const Message& message, const FieldDescriptor* field) {
    const google::protobuf::Descriptor& type = *field->message_type();
    std::map<std::string, const Message*> sorted;
    for (int i = 0; i < message.GetReflection()->FieldSize(message, field); ++i) {
      const Message& entry = message.GetReflection()->GetRepeatedMessage(message, field, i);
      sorted[ScalarText(entry, type.map_key(), kSingular)] = &entry;
    }
    Emit(yaml_mapping_start_event_initialize, nullptr, nullptr, 1, YAML_BLOCK_MAPPING_STYLE);
    for (const auto& [key, entry] : sorted) {
      AddScalar(key);
      AddValue(*entry, type.map_value(), kSingular);
    }
    Emit(yaml_mapping_end_event_initialize);
  }

  void AddList(const Message& message, const FieldDescriptor* field) {
    Emit(yaml_sequence_start_event_initialize, nullptr, nullptr, 1,
         field->message_type() == nullptr ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE);
    const int size = message.GetReflection()->FieldSize(message, field);
    for (int i = 0; i < size; ++i) AddValue(message, field, i);
    Emit(yaml_sequence_end_event_initialize);
  }

  // Nearly all of a large table is such lists, and an event costs ten times what a number does. So
  // libyaml writes the brackets, and the numbers go straight between them.
  template <typename Number>
  void AddNumbers(const google::protobuf::RepeatedFieldRef<Number>& numbers) {
    Emit(yaml_sequence_start_event_initialize, nullptr, nullptr, 1, YAML_FLOW_SEQUENCE_STYLE);
    Emit(yaml_sequence_end_event_initialize);
    yaml_emitter_flush(&emitter_);
    if (!text_.ends_with("[]")) throw std::logic_error("libyaml has held back a list");
    text_.pop_back();
    AppendNumbers(numbers, emitter_.indent + 2, text_);
    text_ += ']';
  }

  std::string& text_;
  yaml_emitter_t emitter_{};
};

}  // namespace

std::string WriteYaml(const Message& message) {
  std::string text;
  Writer(text).AddDocument(message);
  return text;
}

}  // namespace fettle::server
