#include "server/formats/discrete/discrete_files.h"

#include <fmt/core.h>

#include <filesystem>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "server/formats/discrete/readers.h"
#include "server/formats/yaml_tree.h"

namespace fettle::server {

std::string EndingOf(const std::string& file_name) {
  return absl::AsciiStrToLower(std::filesystem::path(file_name).extension().string());
}

bool IsDiscreteFile(const std::string& name) {
  return EndingOf(name) == ".pomdp" || EndingOf(name) == ".pomdpx";
}

absl::StatusOr<ModelDraft> ReadDiscreteFile(const v1::File& file, std::size_t memory_bytes) {
  Source source(file.name(), file.content(), memory_bytes);
  ModelDraft draft;
  const auto read = EndingOf(file.name()) == ".pomdp" ? ReadPomdp : ReadPomdpx;
  FETTLE_ASSIGN_OR_RETURN(const std::size_t line,
                          read(source, *draft.model.mutable_discrete_pomdp()));
  draft.locate = [name = file.name(), line](const absl::Status& error) {
    const std::string message(error.message());
    if (FieldOf(error) == "discrete_pomdp.discount") {
      return LineError(name, line, message.substr(message.find('.') + 1));
    }
    return absl::Status(error.code(), fmt::format("{}: {}", name, message));
  };
  return draft;
}

}  // namespace fettle::server
