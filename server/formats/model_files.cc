#include "server/formats/model_files.h"

#include <fmt/core.h>

#include <charconv>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>

#include "core/base/errors.h"
#include "server/formats/discrete/discrete_files.h"
#include "server/formats/interval/interval_files.h"
#include "server/formats/yaml_message.h"
#include "server/formats/yaml_tree.h"

namespace fettle::server {
namespace {

// The code of the escape \uXXXX at the start of `text`, or else 0.
unsigned EscapedCode(std::string_view text) {
  unsigned code = 0;
  if (text.size() >= 6 && text.starts_with("\\u"))
    std::from_chars(&text[2], text.data() + 6, code, 16);
  return code;
}

// JSON is YAML but for one thing: it escapes a character past U+FFFF as a pair of surrogates.
std::string JsonAsYaml(std::string_view json) {
  std::string yaml;
  for (std::size_t slash = 0; (slash = json.find('\\')) != std::string_view::npos;) {
    const unsigned high = EscapedCode(json.substr(slash)) - 0xd800;
    const unsigned low = high < 0x400 ? EscapedCode(json.substr(slash + 6)) - 0xdc00 : high;
    const bool pair = low < 0x400;
    yaml += json.substr(0, pair ? slash : slash + 2);
    if (pair) yaml += fmt::format("\\U{:08x}", 0x10000 + (high << 10) + low);
    json.remove_prefix(std::min(json.size(), slash + (pair ? 12 : 2)));
  }
  return yaml.append(json);
}

absl::StatusOr<ModelDraft> ReadYaml(const v1::File& file) {
  FETTLE_ASSIGN_OR_RETURN(YamlTree parsed,
                          file.name().ends_with(".json")
                              ? YamlTree::Parse(file.name(), JsonAsYaml(file.content()))
                              : YamlTree::Parse(file.name(), file.content()));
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

absl::StatusOr<ModelDraft> ReadModelFiles(const v1::FileSet& files, std::size_t memory_bytes) {
  if (files.files().empty()) return FieldError("files", "no file was sent");
  const v1::File& main = files.files(0);
  FETTLE_ASSIGN_OR_RETURN(ModelDraft draft, IsIntervalFile(main.name()) ? ReadIntervalFiles(files)
                                            : IsDiscreteFile(main.name())
                                                ? ReadDiscreteFile(main, memory_bytes)
                                                : ReadYaml(main));
  FETTLE_RETURN_IF_ERROR(AddPropertyFile(files, draft.model));
  if (draft.model.name().empty()) draft.model.set_name(std::filesystem::path(main.name()).stem());
  return draft;
}

}  // namespace fettle::server
