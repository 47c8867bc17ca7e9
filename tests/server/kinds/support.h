// Models for the tests of the kinds' adapters.

#pragma once

#include <fstream>
#include <memory>
#include <sstream>
#include <string>

#include "server/formats/model_files.h"
#include "server/kinds/kind.h"
#include "tests/support/matchers.h"
#include "tests/support/process.h"

namespace fettle::testing {

using CompiledModelPtr = std::shared_ptr<const server::CompiledModel>;

inline std::string BytesOfFile(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

inline v1::Model DefinitionOf(const std::string& text, const std::string& name = "m.yaml") {
  v1::FileSet files;
  files.add_files()->set_name(name);
  files.mutable_files(0)->set_content(text);
  return ValueOf(server::ReadModelFiles(files)).model;
}

inline v1::Model ExampleDefinition(const std::string& name) {
  return DefinitionOf(BytesOfFile(Example(name)), name);
}

inline CompiledModelPtr Compiled(const v1::Model& definition) {
  return ValueOf(server::Compile(definition, kUnlimitedBytes));
}

}  // namespace fettle::testing
