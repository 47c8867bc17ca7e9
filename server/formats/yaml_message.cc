#include "server/formats/yaml_message.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/base/errors.h"
#include "server/formats/scalars.h"

namespace fettle::server {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::Duration;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;
using Node = YamlTree::Node;

const FieldDescriptor* FindField(const Descriptor& type, std::string_view key) {
  for (int i = 0; i < type.field_count(); ++i) {
    if (type.field(i)->name() == key || type.field(i)->json_name() == key) return type.field(i);
  }
  return nullptr;
}

std::vector<std::string> FieldNames(const Descriptor& type) {
  std::vector<std::string> names;
  names.reserve(type.field_count());
  for (int i = 0; i < type.field_count(); ++i) names.push_back(type.field(i)->name());
  return names;
}

template <typename Integer>
absl::StatusOr<Integer> ParseWhole(std::string_view text) {
  using Range = std::numeric_limits<Integer>;
  FETTLE_ASSIGN_OR_RETURN(const double number, ParseNumber(text));
  if (number != std::floor(number) || number < Range::min() || number > Range::max()) {
    return absl::InvalidArgumentError(
        fmt::format("expected a whole number up to {}, not '{:.60}'", Range::max(), text));
  }
  return static_cast<Integer>(number);
}

absl::StatusOr<bool> ParseFlag(std::string_view text) {
  for (const std::string_view yes : {"true", "True", "TRUE", "yes"}) {
    if (text == yes) return true;
  }
  for (const std::string_view no : {"false", "False", "FALSE", "no"}) {
    if (text == no) return false;
  }
  return absl::InvalidArgumentError(fmt::format("expected true or false, not '{:.60}'", text));
}

// Sets the field, or adds to it if it is repeated.
template <typename Value, typename Setter>
absl::Status Store(absl::StatusOr<Value> value, Setter set, Setter add, Message& message,
                   const FieldDescriptor& field) {
  if (!value.ok()) return value.status();
  (message.GetReflection()->*(field.is_repeated() ? add : set))(&message, &field,
                                                                *std::move(value));
  return absl::OkStatus();
}

absl::Status StoreScalar(std::string_view text, Message& message, const FieldDescriptor& field) {
  using R = Reflection;
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      return Store<std::string>(std::string(text), &R::SetString, &R::AddString, message, field);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return Store(ParseNumber(text), &R::SetDouble, &R::AddDouble, message, field);
    case FieldDescriptor::CPPTYPE_INT32:
      return Store(ParseWhole<std::int32_t>(text), &R::SetInt32, &R::AddInt32, message, field);
    case FieldDescriptor::CPPTYPE_UINT32:
      return Store(ParseWhole<std::uint32_t>(text), &R::SetUInt32, &R::AddUInt32, message, field);
    case FieldDescriptor::CPPTYPE_BOOL:
      return Store(ParseFlag(text), &R::SetBool, &R::AddBool, message, field);
    default:
      return absl::InvalidArgumentError("cannot be given in a file");
  }
}

absl::Status StoreDuration(std::string_view text, Duration& duration) {
  FETTLE_ASSIGN_OR_RETURN(const double seconds, ParseSeconds(text));
  const std::int64_t microseconds = std::llround(seconds * 1e6);
  duration.set_seconds(microseconds / 1'000'000);
  duration.set_nanos(static_cast<std::int32_t>(microseconds % 1'000'000 * 1'000));
  return absl::OkStatus();
}

// An error gains its path on the way out, so that a file without errors pays nothing for paths.
class Filler {
 public:
  explicit Filler(const YamlTree& tree) : tree_(tree) {}

  absl::Status FillMessage(const Node& node, Message& message) {
    const Descriptor& type = *message.GetDescriptor();
    if (&type == Duration::descriptor()) {
      FETTLE_ASSIGN_OR_RETURN(const std::string_view text, ScalarText(node));
      return At(node, StoreDuration(text, static_cast<Duration&>(message)));
    }
    if (type.field_count() == 1 && type.field(0)->is_map()) {
      return FillField(node, message, *type.field(0));
    }
    if (node.kind == Node::Kind::kMap) return FillByName(node, message);
    // A list of maps is far more likely a stray dash than the shorthand.
    const bool in_order = node.kind == Node::Kind::kList && node.size > 0 &&
                          tree_.Children(node).front().kind != Node::Kind::kMap;
    if (in_order) return FillInOrder(node, message);
    return Refuse(
        node, fmt::format("expected a map with keys among {}", fmt::join(FieldNames(type), ", ")));
  }

  std::size_t error_line() const { return error_line_; }

 private:
  absl::Status At(const Node& node, absl::Status status) {
    if (!status.ok()) error_line_ = node.line;
    return status;
  }

  absl::Status Refuse(const Node& node, const std::string& cause) {
    return At(node, absl::InvalidArgumentError(cause));
  }

  absl::Status RefuseRepeat(const Node& key, std::size_t first_line) {
    return Refuse(key, fmt::format("the key '{:.60}' is given twice, first on line {}",
                                   tree_.Text(key), first_line));
  }

  static bool IsBlank(const Node& node) { return node.plain && node.size == 0; }

  bool IsNull(const Node& node) const {
    return node.plain && (tree_.Text(node) == "null" || tree_.Text(node) == "~");
  }

  // A parameter that a fitted model leaves to the user. The check refuses it, unless it is set.
  bool IsToFillIn(const Node& node) const { return node.plain && tree_.Text(node) == "FILL_IN"; }

  // What a key with no value in `{...}` most likely was meant to be.
  std::string HintForStrayKey(const Node& key, const Node& value) const {
    const std::string_view text = tree_.Text(key);
    if (!key.in_flow || !IsBlank(value) || text.empty()) return "";
    if (text.find(':') != std::string_view::npos) return "put a space after the colon";
    if (text.front() < '0' || text.front() > '9') return "";
    return "YAML splits at a comma, so write decimals with a point, and no other separator";
  }

  absl::Status RefuseStrayKey(const Node& key, const Node& value) {
    const std::string hint = HintForStrayKey(key, value);
    if (hint.empty()) return absl::OkStatus();
    return Refuse(key, fmt::format("'{:.60}' stands alone; {}", tree_.Text(key), hint));
  }

  absl::StatusOr<std::string_view> ScalarText(const Node& node) {
    if (node.kind != Node::Kind::kScalar) {
      return Refuse(node, "expected one value, not a list or a map");
    }
    if (IsBlank(node)) return Refuse(node, "has no value");
    const std::string_view text = tree_.Text(node);
    if (node.plain && node.in_flow &&
        std::ranges::count(text, '(') > std::ranges::count(text, ')')) {
      return Refuse(node,
                    fmt::format("'{:.60}' lacks a ')'; between {{}} or [] YAML splits at each "
                                "comma, so put the whole expression in quotes",
                                text));
    }
    return text;
  }

  absl::Status FillByName(const Node& map, Message& message) {
    const Descriptor& type = *message.GetDescriptor();
    const std::span<const Node> entries = tree_.Children(map);
    for (std::size_t i = 0; i < entries.size(); i += 2) {
      const Node& key = entries[i];
      const FieldDescriptor* field = FindField(type, tree_.Text(key));
      if (field == nullptr) {
        FETTLE_RETURN_IF_ERROR(RefuseStrayKey(key, entries[i + 1]));
        return Refuse(key, UnknownName("key", tree_.Text(key), FieldNames(type)));
      }
      // The keys so far are distinct fields, so there are few.
      for (std::size_t j = 0; j < i; j += 2) {
        const FieldDescriptor* other = FindField(type, tree_.Text(entries[j]));
        if (other == field) return RefuseRepeat(key, entries[j].line);
        if (field->containing_oneof() != nullptr &&
            field->containing_oneof() == other->containing_oneof()) {
          return Refuse(key,
                        fmt::format("give '{}' or '{}', not both", other->name(), field->name()));
        }
      }
      FETTLE_RETURN_IF_ERROR(
          WithinField(field->name(), FillField(entries[i + 1], message, *field)));
    }
    return absl::OkStatus();
  }

  absl::Status FillInOrder(const Node& list, Message& message) {
    const Descriptor& type = *message.GetDescriptor();
    const std::span<const Node> items = tree_.Children(list);
    for (int i = 0; i < items.size(); ++i) {
      if (i == type.field_count()) {
        return Refuse(list, fmt::format("has {} items, but stands for [{}]", items.size(),
                                        fmt::join(FieldNames(type), ", ")));
      }
      const FieldDescriptor& field = *type.field(i);
      FETTLE_RETURN_IF_ERROR(WithinField(field.name(), FillField(items[i], message, field)));
    }
    return absl::OkStatus();
  }

  absl::Status FillField(const Node& node, Message& message, const FieldDescriptor& field) {
    if (IsNull(node) || (field.is_repeated() && IsBlank(node))) return absl::OkStatus();
    if (field.is_map()) return FillMap(node, message, field);
    if (!field.is_repeated()) return FillValue(node, message, field);
    if (node.kind != Node::Kind::kList) {
      return Refuse(node, "expected a list; start each item with '- ', or write [a, b]");
    }
    const std::span<const Node> items = tree_.Children(node);
    for (std::size_t i = 0; i < items.size(); ++i) {
      const absl::Status status = FillValue(items[i], message, field);
      if (!status.ok()) return WithinField(fmt::format("[{}]", i), status);
    }
    return absl::OkStatus();
  }

  absl::Status FillMap(const Node& map, Message& message, const FieldDescriptor& field) {
    if (map.kind != Node::Kind::kMap) return Refuse(map, "expected a map of 'name: value'");
    const Descriptor& type = *field.message_type();
    const std::span<const Node> entries = tree_.Children(map);
    std::unordered_map<std::string_view, std::size_t> lines(entries.size() / 2);
    for (std::size_t i = 0; i < entries.size(); i += 2) {
      const Node& key = entries[i];
      const std::string_view name = tree_.Text(key);
      FETTLE_RETURN_IF_ERROR(RefuseStrayKey(key, entries[i + 1]));
      const auto [first, is_new] = lines.emplace(name, key.line);
      if (!is_new) return RefuseRepeat(key, first->second);
      // It would be taken for an empty map, which has a meaning of its own.
      if (IsBlank(entries[i + 1]) || IsNull(entries[i + 1])) {
        return WithinField(name, Refuse(key, "has no value"));
      }
      Message& entry = *message.GetReflection()->AddMessage(&message, &field);
      FETTLE_RETURN_IF_ERROR(FillValue(key, entry, *type.map_key()));
      if (field.name() == "parameters" && IsToFillIn(entries[i + 1])) {
        entry.GetReflection()->SetDouble(&entry, type.map_value(), std::nan(""));
        continue;
      }
      FETTLE_RETURN_IF_ERROR(
          WithinField(name, FillValue(entries[i + 1], entry, *type.map_value())));
    }
    return absl::OkStatus();
  }

  // Sets the field, or adds to it if it is repeated.
  absl::Status FillValue(const Node& node, Message& message, const FieldDescriptor& field) {
    if (field.cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE) {
      const Reflection& reflection = *message.GetReflection();
      return FillMessage(node, field.is_repeated() ? *reflection.AddMessage(&message, &field)
                                                   : *reflection.MutableMessage(&message, &field));
    }
    FETTLE_ASSIGN_OR_RETURN(const std::string_view text, ScalarText(node));
    return At(node, StoreScalar(text, message, field));
  }

  const YamlTree& tree_;
  std::size_t error_line_ = 1;
};

}  // namespace

absl::Status FillMessage(std::string_view file, const YamlTree& tree, Message& message) {
  Filler filler(tree);
  absl::Status status = filler.FillMessage(tree.root(), message);
  if (status.ok()) return status;
  return LineError(file, filler.error_line(), std::string(status.message()));
}

}  // namespace fettle::server
