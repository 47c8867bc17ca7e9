// Writes any protobuf message as the YAML that `FillMessage` reads back.

#pragma once

#include <string>

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace fettle::server {

std::string WriteYaml(const google::protobuf::Message& message);

}  // namespace fettle::server
