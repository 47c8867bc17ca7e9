// Puts NaN and each infinity in every number of every request, and expects a refusal.

#include <fettle/client.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/text_format.h>

#include <cmath>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/end_to_end/raw_client.h"
#include "tests/support/matchers.h"
#include "tests/support/models.h"

namespace fettle::testing {
namespace {

using absl::StrCat;
using google::protobuf::Descriptor;
using google::protobuf::DescriptorPool;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::MethodDescriptor;
using Names = std::set<std::string>;

bool IsNumber(const FieldDescriptor& field) {
  return field.cpp_type() == FieldDescriptor::CPPTYPE_DOUBLE ||
         field.cpp_type() == FieldDescriptor::CPPTYPE_FLOAT;
}

// No message of the API holds one of its own type.
void AddNumbersOf(const Descriptor& type, Names& names) {
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    if (IsNumber(field)) names.insert(field.full_name());
    if (field.message_type() != nullptr) AddNumbersOf(*field.message_type(), names);
  }
}

Names NumbersOfAllRequests() {
  Names names;
  for (const auto& entry : std::filesystem::directory_iterator(FETTLE_PROTO_DIR "/fettle/v1")) {
    const std::string path = "fettle/v1/" + entry.path().filename().string();
    const auto* file = DescriptorPool::generated_pool()->FindFileByName(path);
    if (file == nullptr) throw std::runtime_error("the SDK lacks " + path);
    for (int i = 0; i < file->service_count(); ++i) {
      for (int j = 0; j < file->service(i)->method_count(); ++j) {
        AddNumbersOf(*file->service(i)->method(j)->input_type(), names);
      }
    }
  }
  return names;
}

// Sets one of the numbers in `part`, where a list counts by its first item. Returns its field, or
// null if there are no more than `skipped`.
const FieldDescriptor* SetNumber(Message& part, int& skipped, double number) {
  const google::protobuf::Reflection& reflection = *part.GetReflection();
  for (int i = 0; i < part.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = part.GetDescriptor()->field(i);
    const bool listed = field->is_repeated();
    const bool given =
        listed ? reflection.FieldSize(part, field) > 0 : reflection.HasField(part, field);
    if (field->message_type() != nullptr && given) {
      Message& inner = listed ? *reflection.MutableRepeatedMessage(&part, field, 0)
                              : *reflection.MutableMessage(&part, field);
      if (const FieldDescriptor* found = SetNumber(inner, skipped, number)) return found;
    }
    const bool can_add = !listed && field->real_containing_oneof() == nullptr;
    if (!IsNumber(*field) || (!given && !can_add) || skipped-- > 0) continue;
    listed ? reflection.SetRepeatedDouble(&part, field, 0, number)
           : reflection.SetDouble(&part, field, number);
    return field;
  }
  return nullptr;
}

class NotFinite : public ::testing::Test {
 protected:
  // `text` is a request that succeeds.
  void Try(const std::string& name, const std::string& text) {
    const MethodDescriptor& method =
        *DescriptorPool::generated_pool()->FindMethodByName("fettle.v1." + name);
    const std::unique_ptr<Message> request(google::protobuf::MessageFactory::generated_factory()
                                               ->GetPrototype(method.input_type())
                                               ->New());
    ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(text, request.get())) << text;
    for (const double number : {std::nan(""), HUGE_VAL, -HUGE_VAL}) {
      for (int position = 0;; ++position) {
        const std::unique_ptr<Message> spoilt(request->New());
        spoilt->CopyFrom(*request);
        int skipped = position;
        const FieldDescriptor* field = SetNumber(*spoilt, skipped, number);
        if (field == nullptr) break;
        tried_.insert(field->full_name());
        if (number > 0 && field->name().ends_with("_limit")) continue;
        EXPECT_THAT(Call(method, *spoilt), IsRefused(""))
            << field->full_name() << " = " << number << " in " << text.substr(0, 100);
      }
    }
    EXPECT_EQ(Call(method, *request), absl::OkStatus()) << text;
  }

  void TryTask(const std::string& text) { Try("JobService.CreateJob", "task {" + text + "}"); }

  // Returns the name under which it is stored.
  std::string TryModel(const absl::StatusOr<v1::StoredModel>& stored) {
    const std::string name = ValueOf(stored).name();
    const v1::Model model = ValueOf(client_.GetModel(name)).definition();
    Try("ModelService.CreateModel", "model {" + model.DebugString() + "}");
    return name;
  }

  std::string TryExample(const std::string& file) {
    return TryModel(client_.CreateModelFromFile(Example(file)));
  }

  // Solves it, and asks about a belief in each way. Returns the policy's name in quotes.
  std::string TryPolicy(const std::string& model, const std::string& belief) {
    TryTask(StrCat("solve {model: '", model, "' options {gap: 0.5}}"));
    v1::SolveOptions options;
    options.set_gap(0.5);
    const std::string policy = StrCat("'", ValueOf(client_.Solve(model, options)).policy(), "'");
    TryTask(StrCat("simulate {policy: ", policy, " options {episodes: 2}}"));
    Try("PolicyService.QueryPolicy", StrCat("policy: ", policy, " query {belief {", belief, "}}"));
    Try("AssetService.CreateAsset",
        StrCat("asset_id: 'a", ++assets_, "' policy: ", policy, " first_belief {", belief, "}"));
    return policy;
  }

  // To the asset that was made last.
  void TryReport(const std::string& report) {
    Try("AssetService.RecordEvent",
        StrCat("asset: 'assets/a", assets_, "' event_id: 'e' report {step: 1 ", report, "}"));
  }

  std::string Upload(const std::string& text) const {
    v1::File file;
    file.set_name("table.csv");
    file.set_content(text);
    return StrCat("records: '", ValueOf(client_.UploadRecords(file)).name(), "'");
  }

  // A job's refusal may come when it runs.
  absl::Status Call(const MethodDescriptor& method, const Message& request) const {
    const absl::StatusOr<std::string> reply =
        raw_.Call(StrCat("/", method.service()->full_name(), "/", method.name()),
                  request.SerializeAsString());
    v1::Job job;
    if (!reply.ok() || method.name() != "CreateJob" || !job.ParseFromString(*reply)) {
      return reply.status();
    }
    return ResultOf(ValueOf(client_.WatchJob(job.name()))).status();
  }

  RunningDaemon daemon_{{"--store", ":memory:", "--job-priority", "normal"}};
  Client client_{daemon_.address()};
  RawClient raw_{daemon_.address(), {}};
  int assets_ = 0;
  Names tried_;
};

constexpr const char* kTables[] = {
    R"(interval_mdp: {discount: 0.9, table: {choice_counts: [1], successor_counts: [1],
         successors: [0], lower: [1], upper: [1],
         rewards: [{states: [1], choices: [1], transitions: [1]}]}})",
    R"(interval_mdp: {discount: 0.9, controls: [{name: u, min: 0, max: 1}],
         table: {choice_counts: [1], successor_counts: [1], successors: [0], degree: 1,
                 coefficients: [1, 0, 1, 0]}})"};

TEST_F(NotFinite, IsRefusedInEveryNumberOfEveryRequest) {
  for (const char* table : kTables) TryModel(client_.CreateModel(FileRequest(table)));
  TryExample("corridor.yaml");
  TryPolicy(TryExample("pump-8.yaml"), "state: 'wear0'");
  TryReport("state: 'wear1' control [{key: 'derate' value: 0}, {key: 'service' value: 0}]");
  TryPolicy(TryExample("seal.pomdp"), "chances {by_name {key: 'tight' value: 1}}");

  const std::string point = "point {variables [{key: 'x' value: 1}, {key: 'y' value: 1}]}";
  const std::string system = TryExample("parking.yaml");
  TryPolicy(system, point);
  TryReport(point + " control [{key: 'u' value: 0}, {key: 'v' value: 0}]");
  TryTask(StrCat("abstract {model: '", system,
                 "' options {cells [{key: 'x' value: 2}, {key: 'y' value: 2}]}}"));

  const std::string wear = TryModel(client_.CreateModel(FileRequest(kWearModel)));
  const std::string overrides = " overrides {parameters {key: 'drift' value: 0.2}}";
  Try("ModelService.CreateModel", StrCat("base_model: '", wear, "'", overrides));
  v1::UploadModelRequest upload;
  upload.mutable_piece()->set_content(kWearModel);
  upload.set_total_bytes(upload.piece().content().size());
  Try("ModelService.UploadModel", upload.DebugString() + overrides);
  const std::string normal = "normals {variables {key: 'wear' value {mean: 0.2 sd: 0.1}}}";
  TryPolicy(wear, "mixture {variables: 'wear' components {weight: 1 mean: 0 covariance: 0.01}}");
  const std::string policy = TryPolicy(wear, normal);
  TryReport("readings {inspection: 'gauge' reading: 0.3}");
  Try("ModelService.UpdateBelief",
      StrCat("model: '", wear, "' update {belief {", normal,
             "} report {action: 'run' inspection: 'gauge' reading: 0.3}}"));

  const std::string compare = " {episodes: 100 own_rule {period {steps: 2} reading: 0.7}}";
  Try("ForecastService.GetForecast",
      StrCat("policy: ", policy, " belief {", normal, "} options {levels: 0.5 episodes: 100}"));
  TryTask(StrCat("compare {policy: ", policy, " options", compare, "}"));
  Try("PlanService.PlanWork", "");
  TryTask(StrCat("report {policy: ", policy, " forecast {episodes: 100} compare", compare,
                 " fleet {}}"));
  const std::string readings = Upload(
      "unit,time,wear\np,1,0.21\np,2,0.28\np,3,0.43\nq,1,0.17\nq,2,0.33\nq,3,0.39\n"
      "r,1,0.24\nr,2,0.31\nr,3,0.47\n");
  TryTask(StrCat("fit {", readings, " options {form: 'drift'}}"));
  TryTask(StrCat("import_assets {", readings, " policy: ", policy, " step: 1}"));
  TryTask(StrCat("fleet {model: '", wear, "' ", Upload("unit,drift\nf,0.1\n"), " options {}}"));

  EXPECT_THAT(NumbersOfAllRequests(), ::testing::IsSubsetOf(tried_));
}

}  // namespace
}  // namespace fettle::testing
