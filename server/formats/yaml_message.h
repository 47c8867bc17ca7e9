// Fills any protobuf message from YAML, field by field, through reflection.
//
// There are two shorthands: a list where a message is expected fills its fields in order, and a
// message whose only field is a map is written as that map. A Duration is written as "30d".

#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "server/formats/yaml_tree.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace fettle::server {

// Errors give `file`, the line, the field's path and the cause.
absl::Status FillMessage(std::string_view file, const YamlTree& tree,
                         google::protobuf::Message& message);

}  // namespace fettle::server
