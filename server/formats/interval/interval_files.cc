#include "server/formats/interval/interval_files.h"

#include <fmt/core.h>
#include <google/protobuf/stubs/common.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "server/formats/interval/readers.h"
#include "server/formats/interval/text_reader.h"
#include "server/formats/interval/writers.h"
#include "server/formats/yaml_tree.h"

namespace fettle::server {
namespace {

constexpr std::size_t kMaxPropertyMegabytes = 1;

struct Format {
  const char* ending;
  absl::StatusOr<TableDraft> (*read)(const v1::FileSet&);
  absl::Status (*write)(const IntervalModel&, const std::string&, v1::ExportModelResponse&);
};

constexpr Format kFormats[] = {
    {".tra", ReadPrism, WritePrism}, {".drn", ReadDrn, WriteDrn}, {".txt", ReadBmdp, WriteBmdp}};

const Format* FormatOf(const std::string& name) {
  const std::string ending =
      absl::AsciiStrToLower(std::filesystem::path(name).extension().string());
  const auto* found = std::ranges::find(kFormats, ending, &Format::ending);
  return found == std::end(kFormats) ? nullptr : found;
}

// Names become strings of the API, which carries only UTF-8.
bool IsText(const std::string& text) {
  return google::protobuf::internal::IsStructurallyValidUTF8(text);
}

absl::Status CheckNames(const v1::File& file, const v1::IntervalTable& table) {
  bool text = std::ranges::all_of(table.action_names(), IsText);
  for (const auto& [name, states] : table.labels()) text = text && IsText(name);
  for (const auto& rewards : table.rewards()) text = text && IsText(rewards.name());
  if (text) return absl::OkStatus();
  return absl::InvalidArgumentError(
      fmt::format("{}: a name is not in UTF-8; save the files as that", file.name()));
}

bool SaysCosts(const v1::File& file) {
  TextReader reader(file.name(), file.content(), "");
  while (reader.NextLine() && (reader.Take('#') || reader.Take("//"))) {
    if (reader.ReadRest().find(kCostsRemark) != std::string_view::npos) return true;
  }
  return false;
}

// Turns an error about a transition or a choice of the table into one about its line.
struct Locator {
  absl::Status operator()(const absl::Status& error) const {
    const std::string field = FieldOf(error).value_or("");
    const bool of_choice = field.starts_with("interval_mdp.table.successor_counts[");
    if (!of_choice && !field.starts_with("interval_mdp.table.successors[")) return error;
    int index = std::stoi(field.substr(field.find('[') + 1));
    if (of_choice) index = std::reduce(successor_counts.begin(), successor_counts.begin() + index);
    return LineError(file, lines[index], std::string(error.message().substr(field.size() + 2)));
  }

  std::string file;
  std::vector<std::uint32_t> lines;
  google::protobuf::RepeatedField<int> successor_counts;
};

}  // namespace

bool IsIntervalFile(const std::string& name) { return FormatOf(name) != nullptr; }

absl::StatusOr<ModelDraft> ReadIntervalFiles(const v1::FileSet& files) {
  const v1::File& main = files.files(0);
  FETTLE_ASSIGN_OR_RETURN(TableDraft read, FormatOf(main.name())->read(files));
  v1::IntervalTable& table = read.table;
  FETTLE_RETURN_IF_ERROR(CheckNames(main, table));
  table.set_costs(std::ranges::any_of(files.files(), SaysCosts));
  if (const auto init = table.labels().find("init");
      init != table.labels().end() && !init->second.states().empty()) {
    table.set_start(std::ranges::min(init->second.states()));
  }
  ModelDraft draft = {.locate =
                          Locator{main.name(), std::move(read.lines), table.successor_counts()}};
  *draft.model.mutable_interval_mdp()->mutable_table() = std::move(table);
  return draft;
}

absl::Status AddPropertyFile(const v1::FileSet& files, v1::Model& model) {
  for (const v1::File& file : files.files()) {
    if (!model.has_interval_mdp() || !model.interval_mdp().property().empty()) break;
    if (!file.name().ends_with(".pctl") && !file.name().ends_with(".props")) continue;
    if (file.content().size() > kMaxPropertyMegabytes * 1'000'000) {
      return LineError(file.name(), 1,
                       fmt::format("the file is past the limit of {} MB", kMaxPropertyMegabytes));
    }
    if (!IsText(file.content())) return LineError(file.name(), 1, "save the file as UTF-8 text");
    model.mutable_interval_mdp()->set_property(file.content());
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::ExportModelResponse> WriteIntervalFiles(const IntervalModel& model,
                                                           const std::string& property,
                                                           const std::string& file_name) {
  const Format* format = FormatOf(file_name);
  if (format == nullptr) return FieldError("file_name", "must end in .yaml, .tra, .drn or .txt");
  if (!model.controlled.empty()) {
    return FieldError("file_name", "only .yaml can hold a model with controls");
  }
  v1::ExportModelResponse out;
  const std::string stem = std::filesystem::path(file_name).stem();
  FETTLE_RETURN_IF_ERROR(format->write(model, stem, out));
  if (!property.empty()) AddFile(stem + ".pctl", out) = property;
  if (model.discount.value_or(1) < 1 || model.horizon) {
    out.add_warnings("The format holds no discount or horizon; give them again when solving.");
  }
  if (!model.rewards.empty() && !model.in_rewards) {
    out.add_warnings(
        "The format calls the costs rewards; in another tool, minimise them, as with "
        "'Rminmax=? [ C ]'.");
  }
  if (!model.state_names.empty())
    out.add_warnings("The states are numbered from 0, in their order.");
  return out;
}

}  // namespace fettle::server
