#include "server/registry/entries.h"

#include <fmt/format.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/time_util.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <limits>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "server/formats/yaml_writer.h"
#include "server/registry/clock.h"

namespace fettle::server {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr std::size_t kMaxParameters = 1'000;
constexpr std::size_t kMaxSlugLength = 40;
constexpr std::size_t kHashDigitsInName = 12;

// Null if the model states no kind.
const FieldDescriptor* KindField(const v1::Model& model) {
  return v1::Model::descriptor()->FindFieldByNumber(model.kind_case());
}

absl::Status UnknownParameter(const std::string& name, const v1::Model& model) {
  std::vector<std::string> known;
  for (const auto& parameter : model.parameters()) known.push_back(parameter.first);
  std::ranges::sort(known);
  return absl::InvalidArgumentError(UnknownName("parameter", name, known));
}

// Returns the paths of the fields that it set. Every kind calls its horizon and its discount by
// those names, so reflection serves them all.
absl::StatusOr<std::set<std::string>> Override(const v1::ModelOverrides& overrides,
                                               v1::Model& model) {
  std::set<std::string> paths;
  for (const auto& [name, value] : overrides.parameters()) {
    if (!model.parameters().contains(name)) return UnknownParameter(name, model);
    (*model.mutable_parameters())[name] = value;
    paths.insert("parameters." + name);
  }

  const FieldDescriptor* kind = KindField(model);
  if (kind == nullptr) return paths;
  Message& problem = *v1::Model::GetReflection()->MutableMessage(&model, kind);
  const auto set = [&](const std::string& name, auto setter, auto value) {
    const FieldDescriptor* field = problem.GetDescriptor()->FindFieldByName(name);
    if (field == nullptr) return FieldError(name, "this kind of model has none");
    (problem.GetReflection()->*setter)(&problem, field, std::move(value));
    paths.insert(kind->name() + "." + name);
    return absl::OkStatus();
  };
  using google::protobuf::Reflection;
  if (overrides.has_horizon()) {
    FETTLE_RETURN_IF_ERROR(set("horizon", &Reflection::SetInt32, overrides.horizon()));
  }
  if (overrides.has_discount()) {
    FETTLE_RETURN_IF_ERROR(set("discount", &Reflection::SetDouble, overrides.discount()));
  }
  if (overrides.has_idle()) {
    FETTLE_RETURN_IF_ERROR(set("idle", &Reflection::SetString, overrides.idle()));
  }
  if (const FieldDescriptor* rules = problem.GetDescriptor()->FindFieldByName("rules");
      rules != nullptr && overrides.without_rules()) {
    problem.GetReflection()->ClearField(&problem, rules);
  }
  return paths;
}

// The fields that stand beside the kind, and then the kind.
absl::StatusOr<std::shared_ptr<const CompiledModel>> Check(const v1::Model& model,
                                                           std::size_t memory_bytes) {
  if (model.parameters().size() > kMaxParameters) {
    return FieldError("parameters", fmt::format("past the limit of {}", kMaxParameters));
  }
  std::set<std::string> blanks;
  for (const auto& [name, value] : model.parameters()) {
    if (std::isinf(value)) return FieldError("parameters." + name, "must be finite");
    if (std::isnan(value)) blanks.insert(name);
  }
  if (!blanks.empty()) {
    return FieldError(
        "parameters." + *blanks.begin(),
        fmt::format("is blank, and must be finite; fill in {}, or give each with --set NAME=X",
                    fmt::join(blanks, ", ")));
  }
  if (model.has_step_length()) {
    const google::protobuf::Duration& length = model.step_length();
    const bool valid = length.seconds() >= 0 && length.nanos() >= 0 && length.nanos() < 1e9 &&
                       length.seconds() <= google::protobuf::util::TimeUtil::kDurationMaxSeconds;
    if (!valid || length.seconds() + length.nanos() == 0) {
      return FieldError("step_length", "must be above 0 and at most 10,000 years");
    }
  }
  return Compile(model, memory_bytes);
}

// Digests a message as it is serialised, so that a large one is never held twice.
class Digest final : public google::protobuf::io::CopyingOutputStream {
 public:
  Digest() { EVP_DigestInit(context_.get(), EVP_sha256()); }

  bool Write(const void* bytes, int size) override {
    return EVP_DigestUpdate(context_.get(), bytes, size) == 1;
  }

  std::string Hex() && {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    EVP_DigestFinal(context_.get(), digest.data(), nullptr);
    return fmt::format("{:02x}", fmt::join(digest, ""));
  }

 private:
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

void Serialize(const v1::Model& model, google::protobuf::io::ZeroCopyOutputStream&& sink) {
  google::protobuf::io::CodedOutputStream stream(&sink);
  stream.SetSerializationDeterministic(true);  // Otherwise a map's order varies.
  model.SerializeToCodedStream(&stream);
}

std::string Hash(const v1::Model& model) {
  Digest digest;
  Serialize(model, google::protobuf::io::CopyingOutputStreamAdaptor(&digest));
  return std::move(digest).Hex();
}

// Lower-case letters and digits, each run of them followed by a dash.
std::string Slug(const std::string& name) {
  std::string slug;
  for (const char c : name.substr(0, kMaxSlugLength) + ' ') {
    if (absl::ascii_isalnum(c)) {
      slug += absl::ascii_tolower(c);
    } else if (!slug.empty() && slug.back() != '-') {
      slug += '-';
    }
  }
  return slug;
}

// Adds to the record all that follows from the model.
ModelEntry Assemble(v1::StoredModel record, v1::Model model,
                    std::shared_ptr<const CompiledModel> compiled) {
  record.set_kind(KindField(model)->name());
  v1::ModelOutline& outline = *record.mutable_outline() = compiled->Outline();
  if (model.has_step_length()) *outline.mutable_step_length() = model.step_length();
  *outline.mutable_parameters() = model.parameters();
  const std::size_t bytes = record.SpaceUsedLong() + model.SpaceUsedLong() + compiled->bytes();
  return {std::move(record), std::move(model), std::move(compiled), bytes};
}

}  // namespace

absl::Status ModelEntry::Update(const v1::Update& update, v1::UpdatedBelief& updated) const {
  updated.set_model(record.name());
  return compiled->Update(update, updated);
}

absl::StatusOr<Exported> ModelEntry::Export(const ExportOptions& options) const {
  const std::string& file_name = options.file_name;
  if (!file_name.ends_with(".yaml") && !file_name.ends_with(".yml"))
    return compiled->Export(options);
  Exported exported;
  v1::File& file = *exported.mutable_files()->add_files();
  file.set_name(std::filesystem::path(file_name).filename());
  file.set_content(WriteYaml(definition));
  return exported;
}

absl::Status PolicyEntry::Query(const v1::Query& query, v1::Answer& answer) const {
  answer.set_value_checked(values_checked());
  FETTLE_RETURN_IF_ERROR(compiled->Query(query, answer));
  answer.set_policy(record.name());
  answer.set_terms(record.result().terms());
  if (answer.has_update()) answer.mutable_update()->set_model(record.model());
  return absl::OkStatus();
}

absl::StatusOr<ModelEntry> MakeModelEntry(ModelDraft draft, const v1::ModelOverrides& overrides,
                                          std::size_t memory_bytes) {
  v1::Model& model = draft.model;
  FETTLE_ASSIGN_OR_RETURN(const std::set<std::string> overridden, Override(overrides, model));
  auto compiled = Check(model, memory_bytes);
  if (!compiled.ok()) {
    const bool in_file =
        draft.locate && !overridden.contains(FieldOf(compiled.status()).value_or(""));
    return in_file ? draft.locate(compiled.status()) : compiled.status();
  }

  v1::StoredModel record;
  record.set_hash(Hash(model));
  record.set_name("models/" + Slug(model.name()) + record.hash().substr(0, kHashDigitsInName));
  return Assemble(std::move(record), std::move(model), *std::move(compiled));
}

absl::StatusOr<std::string> SaveModel(const ModelEntry& model) {
  const std::size_t size = model.definition.ByteSizeLong();
  if (size > std::numeric_limits<int>::max()) {
    return absl::ResourceExhaustedError("the model is past the store's limit of 2 GB");
  }
  std::string saved(size, '\0');
  Serialize(model.definition, google::protobuf::io::ArrayOutputStream(saved.data(), size));
  return saved;
}

absl::StatusOr<ModelEntry> RestoreModelEntry(v1::StoredModel record, std::string saved) {
  Digest digest;
  digest.Write(saved.data(), saved.size());
  v1::Model model;
  if (std::move(digest).Hex() != record.hash() || !model.ParseFromString(saved)) {
    return absl::DataLossError(fmt::format("'{}' is damaged in the store", record.name()));
  }
  std::string().swap(saved);  // Makes room for compiling.
  FETTLE_RETURN_IF_ERROR(CheckFieldsKnown(model));
  FETTLE_ASSIGN_OR_RETURN(auto compiled, Compile(model, kUnlimitedBytes));
  return Assemble(std::move(record), std::move(model), std::move(compiled));
}

absl::Status CheckFieldsKnown(v1::Model& model) {
  const std::size_t size = model.ByteSizeLong();
  model.DiscardUnknownFields();
  if (model.ByteSizeLong() == size) return absl::OkStatus();
  return FieldError("model", "has fields that Fettle " FETTLE_VERSION " does not know");
}

absl::StatusOr<PolicyEntry> RestorePolicyEntry(const ModelEntry& model, v1::Policy record,
                                               std::string_view saved) {
  PolicyEntry entry{.record = std::move(record)};
  FETTLE_ASSIGN_OR_RETURN(entry.compiled, model.compiled->Restore(saved));
  entry.bytes = entry.record.SpaceUsedLong() + entry.compiled->bytes();
  return entry;
}

PolicyEntry MakePolicyEntry(const ModelEntry& model, const std::string& id,
                            const v1::SolveOptions& options, Solution solution) {
  PolicyEntry entry{.compiled = std::move(solution.policy)};
  v1::Policy& record = entry.record;
  record.set_name(model.record.name() + "/policies/" + id);
  record.set_model(model.record.name());
  record.set_model_hash(model.record.hash());
  *record.mutable_options() = options;
  record.set_fettle_version(FETTLE_VERSION);
  *record.mutable_create_time() = Now();
  solution.result.set_policy(record.name());
  *record.mutable_result() = std::move(solution.result);
  entry.bytes = record.SpaceUsedLong() + entry.compiled->bytes();
  return entry;
}

}  // namespace fettle::server
