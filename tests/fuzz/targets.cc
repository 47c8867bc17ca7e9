#include "tests/fuzz/targets.h"

#include <google/protobuf/stubs/common.h>
#include <google/protobuf/stubs/logging.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "client/cli/flag_values.h"
#include "core/expression/affine.h"
#include "core/expression/curvature.h"
#include "core/expression/finiteness.h"
#include "core/expression/identity.h"
#include "core/expression/parse.h"
#include "server/access/caller_list.h"
#include "server/assets/checks.h"
#include "server/formats/records/histories.h"
#include "server/formats/scalars.h"
#include "server/formats/yaml_writer.h"
#include "server/kinds/saved/envelope.h"
#include "server/monitoring/http_endpoint.h"
#include "server/registry/entries.h"
#include "server/registry/paging.h"
#include "tests/server/kinds/support.h"

namespace fettle::testing {
namespace {

// Small, so that an input which is within it is also quick.
constexpr std::size_t kMemoryBytes = 2'000'000;

void Require(bool holds, const std::string& promise) {
  if (!holds) throw std::logic_error(promise);
}

// Whether the input was taken. If not, the error must blame the input, and say why.
template <typename Result>
bool Taken(const Result& result) {
  const absl::Status status = StatusOf(result);
  const bool of_input = absl::IsInvalidArgument(status) || absl::IsResourceExhausted(status) ||
                        absl::IsFailedPrecondition(status) || absl::IsDataLoss(status);
  Require(status.ok() || (of_input && !status.message().empty()), status.ToString());
  return status.ok();
}

void FuzzExpression(std::string_view text) {
  static const Symbols symbols = {{"x", "y"}, {{"k", 0.5}}};
  constexpr std::array<Interval, 2> kBox = {{{-1, 2}, {0.5, 3}}};
  constexpr std::array<double, 2> kPoint = {0.25, 1};
  Taken(ParseCondition(text, symbols));
  const absl::StatusOr<Expression> expression = ParseExpression(text, symbols);
  if (!Taken(expression)) return;
  IsIdenticallyZero(*expression);
  if (FindNonFinitePoint(*expression, kBox)) return;
  EncloseAffine(*expression, kBox);
  FindCurvature(*expression, kBox);
  const double value = expression->Evaluate(kPoint.data());
  const Image image = Enclose(*expression, kBox);
  Require(!image.surely_defined || !std::isfinite(value) || image.values.Contains(value),
          "the bounds hold the value");
}

// Form feeds part the bytes into a file for each name. A model that is taken must come back the
// same from the store and from YAML.
void FuzzFiles(std::initializer_list<const char*> names, std::string_view bytes) {
  v1::FileSet files;
  for (const char* name : names) {
    const std::size_t end = files.files_size() + 1 < names.size() ? bytes.find('\f') : bytes.npos;
    v1::File& file = *files.add_files();
    file.set_name(name);
    file.set_content(std::string(bytes.substr(0, end)));
    if (end == bytes.npos) break;
    bytes.remove_prefix(end + 1);
  }
  absl::StatusOr<server::ModelDraft> draft = server::ReadModelFiles(files, kMemoryBytes);
  if (!Taken(draft)) return;
  const auto entry = server::MakeModelEntry(*std::move(draft), {}, kMemoryBytes);
  if (!Taken(entry)) return;
  Taken(entry->compiled->ValidateSolve({}));

  const std::string stored = ValueOf(server::SaveModel(*entry));
  Require(v1::Model().ParseFromString(stored), "a stored model opens");
  if (stored.size() > 4 * files.ByteSizeLong()) return;
  const server::ModelEntry copy = {.definition =
                                       DefinitionOf(server::WriteYaml(entry->definition))};
  Require(ValueOf(server::SaveModel(copy)) == stored, "YAML keeps the model");
}

void FuzzYaml(std::string_view bytes) {
  FuzzFiles({bytes.starts_with('{') ? "m.json" : "m.yaml"}, bytes);
}
void FuzzPomdp(std::string_view bytes) { FuzzFiles({"m.pomdp"}, bytes); }
void FuzzPomdpx(std::string_view bytes) { FuzzFiles({"m.pomdpx"}, bytes); }
void FuzzPrism(std::string_view bytes) {
  FuzzFiles({"m.tra", "m.lab", "m.srew", "m.trew", "m.pctl"}, bytes);
}
void FuzzDrn(std::string_view bytes) { FuzzFiles({"m.drn"}, bytes); }
void FuzzBmdp(std::string_view bytes) { FuzzFiles({"m.txt"}, bytes); }

// As a fit reads them, and as an import does.
void FuzzRecords(std::string_view bytes) {
  const absl::StatusOr<records::Table> table = records::Table::Read("t.csv", std::string(bytes));
  if (!Taken(table)) return;
  const auto require_text = [](const std::string& text) {
    Require(google::protobuf::internal::IsStructurallyValidUTF8(text), "a reply can hold the text");
  };
  const auto skipped_in = [](const records::Summary& summary) {
    int rows = 0;
    for (const auto& skipped : summary.skipped) rows += skipped.count;
    return rows;
  };
  for (const bool keeps_going : {false, true}) {
    const auto kind = keeps_going ? records::ValueKind::kMixed : records::ValueKind::kEither;
    const auto histories =
        records::ReadHistories(*table, {.kind = kind, .keeps_going = keeps_going});
    if (!Taken(histories)) continue;
    const records::Summary& summary = histories->summary;
    Require(summary.rows + skipped_in(summary) + histories->refused.size() ==
                table->rows() + skipped_in(table->summary()),
            "no row is dropped in silence");
    for (int unit = 0; unit < histories->size(); ++unit) {
      require_text(histories->units[unit]);
      double last = -HUGE_VAL;
      for (const records::Entry& entry : histories->of(unit)) {
        Require(std::isfinite(entry.time) && entry.time >= last, "a history is in order of time");
        Require(entry.kind != records::Entry::Kind::kReading || keeps_going ||
                    std::isfinite(entry.value),
                "a reading is finite");
        last = entry.time;
      }
    }
    std::ranges::for_each(histories->ratings, require_text);
    std::ranges::for_each(histories->summary.notes, require_text);
    for (const records::BadRow& bad : histories->refused) require_text(bad.cause);
  }
}

// One of each kind, which the saved policies were made for.
const std::vector<CompiledModelPtr>& Models() {
  static const std::vector<CompiledModelPtr> models = [] {
    std::vector<CompiledModelPtr> all = {Compiled(ExampleDefinition("filter.pomdpx"))};
    for (const std::string name : {"heat", "rail", "valve", "wear"}) {
      all.push_back(Compiled(DefinitionOf(BytesOfFile(FETTLE_SAVED_DIR "/" + name + ".yaml"))));
    }
    return all;
  }();
  return models;
}

// The checksum at the end is made anew, or nothing would get past it.
void FuzzSavedPolicy(std::string_view bytes) {
  constexpr int kChecksumBytes = 32;
  const google::protobuf::LogSilencer silencer;
  saved::Policy form;
  if (bytes.size() < kChecksumBytes ||
      !form.ParseFromArray(bytes.data(), bytes.size() - kChecksumBytes)) {
    return;
  }
  const std::string sealed = ValueOf(server::Seal(form));
  for (const CompiledModelPtr& model : Models()) {
    const auto policy = model->Restore(sealed);
    if (!Taken(policy)) continue;
    v1::Answer answer;
    (*policy)->Query({}, answer).IgnoreError();
    Taken((*policy)->Save());
  }
}

// To an endpoint of this process, on loopback.
void SendHttp(std::string_view request) {
  static const auto endpoint = ValueOf(server::HttpEndpoint::Start(
      {"127.0.0.1"}, {.metrics = [] { return "up 1\n"; }, .is_ready = [] { return true; }}));
  const sockaddr_in address = {.sin_family = AF_INET,
                               .sin_port = htons(endpoint->address().port),
                               .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int connection = socket(AF_INET, SOCK_STREAM, 0);
  const linger free_port_at_once = {.l_onoff = 1};
  setsockopt(connection, SOL_SOCKET, SO_LINGER, &free_port_at_once, sizeof(linger));
  Require(connect(connection, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
          "the endpoint listens");
  send(connection, request.data(), request.size(), MSG_NOSIGNAL);
  shutdown(connection, SHUT_WR);
  char first = 0;
  recv(connection, &first, 1, 0);
  close(connection);
}

// As the value of each flag that has a syntax of its own.
void FuzzFlags(const std::string& text) {
  const auto read = [](const auto& parse) {
    try {
      parse();
    } catch (const cli::Failure& failure) {
      Require(failure.exit_status() == cli::kExitRefused, failure.what());
    }
  };
  cli::Arguments flags;
  // Otherwise it would name a file.
  if (text != "-" && !text.starts_with('@')) flags.belief = text;
  flags.cells = flags.asset.control = flags.decision.age = flags.decision.levels = text;
  flags.settings = {text};
  read([&] { cli::BeliefOf(flags); });
  read([&] { cli::OverridesOf(flags); });
  read([&] { cli::AssetReportOf(flags); });
  read([&] { cli::AbstractOptionsOf(flags); });
  read([&] { cli::ForecastOptionsOf(flags); });
  read([&] { cli::CompareOptionsOf(flags); });
  read([&] { cli::PairsOf("--label", flags.settings); });
  read([&] { cli::TimeOf("--time", text); });
}

// The small parsers, each on the same text.
void FuzzText(std::string_view bytes) {
  const std::string text(bytes);
  if (text.starts_with("GET ")) SendHttp(text);
  FuzzFlags(text);
  Taken(server::ParseSeconds(text));
  Taken(server::Address::Parse(text));
  Taken(server::NumberIn("token", text));
  Taken(server::AssetIdOf("name", text));
  if (const auto callers = server::CallerList::Parse(text, "callers"); Taken(callers)) {
    callers->Identify({.authorization = text}).IgnoreError();
  }
  v1::ListModelsRequest list;
  list.set_page_token(text);
  Taken(server::PageOf(list, "models/"));

  v1::SolveOptions options;
  options.set_property(text);
  v1::Belief belief;
  belief.set_state(text);
  for (const CompiledModelPtr& model : Models()) {
    Taken(model->ValidateSolve(options));
    Taken(model->Track(belief));
  }
}

constexpr FuzzTarget kTargets[] = {
    {"bmdp", FuzzBmdp},       {"drn", FuzzDrn},           {"expression", FuzzExpression},
    {"pomdp", FuzzPomdp},     {"pomdpx", FuzzPomdpx},     {"prism", FuzzPrism},
    {"records", FuzzRecords}, {"saved", FuzzSavedPolicy}, {"text", FuzzText},
    {"yaml", FuzzYaml}};

}  // namespace

std::span<const FuzzTarget> FuzzTargets() { return kTargets; }

}  // namespace fettle::testing
