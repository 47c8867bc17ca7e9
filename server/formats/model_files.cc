#include "server/formats/model_files.h"

#include <filesystem>
#include <memory>
#include <string>
#include <utility>

#include "core/base/errors.h"
#include "server/formats/yaml_message.h"
#include "server/formats/yaml_tree.h"

namespace fettle::server {
namespace {

absl::StatusOr<ModelDraft> ReadYaml(const v1::File& file) {
  FETTLE_ASSIGN_OR_RETURN(YamlTree parsed, YamlTree::Parse(file.name(), file.content()));
  const auto tree = std::make_shared<const YamlTree>(std::move(parsed));
  ModelDraft draft;
  FETTLE_RETURN_IF_ERROR(FillMessage(file.name(), *tree, draft.model));
  draft.locate = [tree, name = file.name()](const absl::Status& error) {
    if (!absl::IsInvalidArgument(error)) return error;
    return LineError(name, tree->LineOf(FieldOf(error).value_or("")), std::string(error.message()));
  };
  return draft;
}

}  // namespace

absl::StatusOr<ModelDraft> ReadModelFiles(const v1::FileSet& files) {
  if (files.files().empty()) return FieldError("files", "no file was sent");
  const v1::File& main = files.files(0);
  FETTLE_ASSIGN_OR_RETURN(ModelDraft draft, ReadYaml(main));
  if (draft.model.name().empty()) draft.model.set_name(std::filesystem::path(main.name()).stem());
  return draft;
}

}  // namespace fettle::server
