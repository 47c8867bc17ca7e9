// Past each limit, the daemon refuses by name, within 5 s of processor time and 500 MB.

#include <fettle/client.h>
#include <google/protobuf/unknown_field_set.h>
#include <grpcpp/create_channel.h>
#include <sys/resource.h>

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/end_to_end/raw_client.h"
#include "tests/support/matchers.h"
#include "tests/support/models.h"
#include "tests/support/usage.h"

namespace fettle::testing {
namespace {

using absl::StrCat;
constexpr auto kExhausted = absl::StatusCode::kResourceExhausted;

std::string Times(int count, const std::string& text) {
  std::string all = text;
  while (all.size() < count * text.size()) all += all;
  all.resize(count * text.size());
  return all;
}

// With a number of its own in place of each $.
std::string Numbered(int count, const std::string& text) {
  std::string all;
  for (int i = 0; i < count; ++i) all += absl::StrReplaceAll(text, {{"$", StrCat(i)}});
  return all;
}

// A field of a message, as it is sent.
std::string Field(int number, const std::string& content) {
  google::protobuf::UnknownFieldSet fields;
  fields.AddLengthDelimited(number, content);
  std::string bytes;
  fields.SerializeToString(&bytes);
  return bytes;
}

class Limits : public ::testing::Test {
 protected:
  Limits() {
    const rlimit seconds = {5, 5};
    EXPECT_EQ(prlimit(daemon_.id(), RLIMIT_CPU, &seconds, nullptr), 0);
    // This counts stacks and all else that is only reserved. The peak in use is checked at the end.
    const rlimit bytes = {2'000'000'000, 2'000'000'000};
    EXPECT_EQ(prlimit(daemon_.id(), RLIMIT_DATA, &bytes, nullptr), 0);
  }

  void TearDown() override {
    ASSERT_EQ(client_.ListModels().status(), absl::OkStatus());
    EXPECT_LT(UsageOf(daemon_.id()).peak_megabytes, 500);
  }

  absl::Status Send(const std::vector<std::pair<std::string, std::string>>& files) const {
    v1::CreateModelRequest request;
    for (const auto& [name, content] : files) {
      v1::File& file = *request.mutable_files()->add_files();
      file.set_name(name);
      file.set_content(content);
    }
    return client_.CreateModel(request).status();
  }

  absl::Status Send(const std::string& name, const std::string& text) const {
    return Send({{name, text}});
  }

  absl::Status SendWear(const std::string& from, const std::string& to) const {
    return Send("m.yaml", WearModelWith(from, to));
  }

  std::string SolveWear() const {
    const std::string model = ValueOf(client_.CreateModel(FileRequest(kWearModel))).name();
    return ValueOf(client_.Solve(model)).policy();
  }

  absl::Status Call(const std::string& method, const std::string& bytes) const {
    return RawClient(daemon_.address(), {}).Call("/fettle.v1." + method, bytes).status();
  }

  // The memory limit of a large machine, which a small file can come near.
  RunningDaemon daemon_{
      {"--store", ":memory:", "--memory-limit", "16000", "--job-priority", "normal"}};
  Client client_{daemon_.address(), {.max_attempts = 1}};
};

TEST_F(Limits, OfYaml) {
  EXPECT_THAT(Send("m.yaml", Times(1'000'000, "[")), IsRefused("limit of 32 levels"));
  EXPECT_THAT(Send("m.json", Times(1'000'000, "{\"a\":")), IsRefused("limit of 32 levels"));
  EXPECT_THAT(Send("m.yaml", Times(1'000'000, "- ")), IsRefused("limit of 32 levels"));
  std::string lists = "a0: &a0 [x, x]\n";
  std::string merges = "a0: &a0 {x: 1}\n";
  for (int i = 1; i < 100; ++i) {
    lists += StrCat("a", i, ": &a", i, " [*a", i - 1, ", *a", i - 1, "]\n");
    merges += StrCat("a", i, ": &a", i, " {<<: [*a", i - 1, ", *a", i - 1, "]}\n");
  }
  EXPECT_THAT(Send("m.yaml", lists), IsRefused("limit of 16 MB"));
  EXPECT_THAT(Send("m.yaml", merges), IsRefused("limit of 16 MB"));
  EXPECT_THAT(Send("m.yaml", Numbered(100'000, "%TAG !a$! x\n")), IsRefused("'%TAG'"));
  EXPECT_THAT(Send("m.yaml", "[" + Times(50'000'000, "1,")), IsRefused("limit of 25000000 values"));
}

TEST_F(Limits, OfExpressions) {
  for (const char* opening : {"(", "-", "exp(", "2^"}) {
    EXPECT_THAT(SendWear("wear + drift", "'" + Times(4'000, opening) + "1'"),
                IsRefused("limit of 100"));
  }
  EXPECT_THAT(SendWear("drift,", Times(1'000'000, "wear + ") + "1,"),
              IsRefused("limit of 20000 bytes"));
  EXPECT_EQ(SendWear("drift,", Times(2'800, "wear + ") + "1,"), absl::OkStatus());
  for (const char* number : {".nan", ".inf", "inf", "NaN", "1e999"}) {
    EXPECT_THAT(SendWear("0.8", number), IsRefused("finite")) << number;
  }
  for (const char* number : {"1e999", "1/0", "0/0", "exp(1000)"}) {
    EXPECT_THAT(SendWear("cost: 10", StrCat("cost: ", number)), IsRefused("finite")) << number;
  }
}

TEST_F(Limits, OfAContinuousModel) {
  const auto with = [&](const std::string& start, int count, const std::string& item) {
    return SendWear(start, start + Numbered(count, item));
  };
  EXPECT_THAT(with("parameters: {", 1'000, "p$: 1, "), IsRefused("limit of 1000"));
  EXPECT_THAT(with("variables:", 6, "\n    - {name: v$}"), IsRefused("the limit is 6"));
  EXPECT_THAT(with("actions:", 100'000, "\n    - {name: a$}"), IsRefused("the limit is 64"));
  EXPECT_THAT(with("inspections:", 30, "\n    - {name: i$}"), IsRefused("the limit is 32"));
  EXPECT_THAT(with("grades: [", 255, "{name: g$}, "), IsRefused("the limit is 256"));
  EXPECT_THAT(with("name: renew", 200, "x"), IsRefused("limit of 200 bytes"));
  EXPECT_THAT(with("discount: 0.8", 1, "\n  horizon: 10001"), IsRefused("to 10000"));
}

TEST_F(Limits, OfASystem) {
  const auto system = [&](int variables, const std::string& cells, const std::string& rest) {
    return Send("m.yaml",
                StrCat("stochastic_system: {horizon: 3, variables: [",
                       Numbered(variables, "{name: x$, min: 0, max: 1, cells: " + cells + "}, "),
                       "], start: {", Numbered(variables, "x$: 0.5, "), "}, next: {",
                       Numbered(variables, "x$: {mean: x$, sd: 0.1}, "), "}, ", rest, "}"));
  };
  EXPECT_THAT(system(5, "2", ""), IsRefused("the limit is 4"));
  EXPECT_THAT(system(4, "2000000000", ""), IsRefused("limit"));
  EXPECT_THAT(system(1, "2000000000", ""), IsRefused("limit"));
  EXPECT_THAT(system(2, "100000", ""), IsRefused("limit"));
  EXPECT_THAT(system(1, "2", "controls: [" + Numbered(9, "{name: u$, min: 0, max: 1}, ") + "]"),
              IsRefused("the limit is 8"));
  EXPECT_THAT(system(1, "2", "avoid: [" + Times(257, "{x0: [0, 0.1]}, ") + "]"),
              IsRefused("the limit is 256"));
}

TEST_F(Limits, OfIntervalFiles) {
  EXPECT_THAT(Send("m.tra", "2000000000 2000000000 2000000000\n0 0 0 1\n"),
              IsRefused("declares 2000000000 transitions"));
  EXPECT_THAT(Send("m.tra", "3000000000 1 1\n"), IsRefused("under 2^31"));
  EXPECT_THAT(Send("m.txt", "2000000000 1 0\n"), IsRefused("more than the file can hold"));
  EXPECT_THAT(Send("m.drn", "@nr_states 2000000000\n@model\nstate 0\naction 0\n0 : 1\n"),
              IsRefused("declares 2000000000 states"));
  EXPECT_THAT(Send("m.drn", "@reward_models\n" + Numbered(101, "r$ ")),
              IsRefused("limit of 100 reward models"));
  EXPECT_THAT(Send(std::vector(65, std::pair<std::string, std::string>("m.tra", "1"))),
              IsRefused("limit of 64 files"));
  const std::string chain = "1 1\n0 0 1\n";
  EXPECT_THAT(Send({{"m.tra", chain}, {"m.pctl", Times(1'000'000, "a;")}}),
              IsRefused("limit of 1 MB"));
  EXPECT_THAT(Send("m.yaml", "interval_mdp: {controls: [" +
                                 Numbered(13, "{name: u$, min: 0, max: 1}, ") + "]}"),
              IsRefused("12"));

  ASSERT_EQ(Send("m.tra", chain), absl::OkStatus());
  const auto solve = [&](const std::string& goal) {
    v1::SolveOptions options;
    options.set_property("Pmax=? [ F " + goal + "true ]");
    return client_.Solve(ValueOf(client_.ListModels()).models(0).name(), options);
  };
  for (const char* opening : {"(", "!", "true => "}) {
    EXPECT_THAT(solve(Times(2'000, opening)), IsRefused("limit of 100"));
  }
  EXPECT_THAT(solve(Times(1'000'000, "true | ")), IsRefused("limit of 20000 bytes"));
}

TEST_F(Limits, OfAPomdpFile) {
  const auto send = [&](const std::string& sizes, const std::string& entries) {
    return Send("m.pomdp", "discount: 0.9 values: cost " + sizes + " " + entries);
  };
  const std::string dense = "T: * uniform O: * uniform";
  EXPECT_THAT(send("states: 3000000000", ""), IsRefused("memory limit of 16000 MB"));
  EXPECT_THAT(send("states: 100000001", ""), IsRefused("to 100000000"));
  EXPECT_THAT(send("states: 2 actions: 100001", ""), IsRefused("to 100000"));
  EXPECT_THAT(send("states: 100000 actions: 100000", ""), IsRefused("memory limit"));
  EXPECT_THAT(send("states: 20000 actions: 1 observations: 1", dense), IsRefused("of 150000000"));
  EXPECT_THAT(send("states: 50000000 actions: 2 observations: 2", dense), IsRefused("limit"));
  EXPECT_THAT(send("states: 50000000 actions: 2 observations: 2", ""), IsRefused("no entry"));
  EXPECT_THAT(send("states: a" + Times(1'000, "a"), ""), IsRefused("1000 bytes"));
  EXPECT_THAT(send("states: 1 actions: 1", "R: * : * : * 1e31"), IsRefused("at most 1e+30"));
}

TEST_F(Limits, OfAPomdpxFile) {
  const auto send = [&](int variables, int values) {
    const auto uniform = [&](const std::string& name, const std::string& parent) {
      return Numbered(
          variables, StrCat("<CondProb><Var>", name, "</Var><Parent>", parent,
                            "</Parent><Parameter><Entry><Instance>", parent == "null" ? "-" : "* -",
                            "</Instance><ProbTable>uniform</ProbTable></Entry>"
                            "</Parameter></CondProb>"));
    };
    return Send(
        "m.pomdpx",
        StrCat("<pomdpx><Discount>0.9</Discount><Variable>",
               Numbered(variables, StrCat("<StateVar vnamePrev='p$' vnameCurr='q$'>", "<NumValues>",
                                          values, "</NumValues></StateVar>")),
               "<ActionVar vname='a'><NumValues>1</NumValues></ActionVar>"
               "<RewardVar vname='r'/></Variable><InitialStateBelief>",
               uniform("p$", "null"), "</InitialStateBelief><StateTransitionFunction>",
               uniform("q$", "p$"),
               "</StateTransitionFunction><RewardFunction><Func><Var>r</Var>"
               "<Parent>null</Parent><Parameter/></Func></RewardFunction></pomdpx>"));
  };
  EXPECT_EQ(send(2, 3), absl::OkStatus());
  EXPECT_THAT(send(101, 1), IsRefused("the limit is 200 variables"));
  EXPECT_THAT(send(1, 40'000'000), IsRefused("limit of 2000000 values"));
  EXPECT_THAT(send(90, 2), IsRefused("memory limit"));
  EXPECT_THAT(send(24, 2), IsRefused("memory limit"));
  EXPECT_THAT(send(2, 8'000), IsRefused("limit"));
  EXPECT_THAT(send(1, 10'000), IsRefused("limit of 150000000"));
  EXPECT_THAT(Send("m.pomdpx", Times(1'000'000, "<a>")), IsRefused("not whole XML"));
}

TEST_F(Limits, OfRecords) {
  const auto fit = [&](const std::string& text) {
    v1::File file;
    file.set_name("t.csv");
    file.set_content(text);
    v1::FitTask task;
    task.set_records(ValueOf(client_.UploadRecords(file)).name());
    return client_.Fit(task).status();
  };
  const std::string start = "unit,time,wear\na,1,1\n";
  EXPECT_THAT(fit(Numbered(1'001, "c$,") + "\n" + Times(1'001, "1,")), IsRefused("1000 columns"));
  EXPECT_THAT(fit(start + Times(100'001, "x") + ",2,2\n"), IsRefused("100000 bytes"));
  EXPECT_THAT(fit(start + Times(20'000'000, "\n") + "a,2,2\n"), IsRefused("20000000 lines"));
  EXPECT_THAT(fit(start + Numbered(17, "b,$,grade $\n")), IsRefused("16"));
}

TEST_F(Limits, OfAForecastOrAComparison) {
  v1::GetForecastRequest forecast;
  forecast.set_policy(SolveWear());
  forecast.mutable_options()->set_steps(2'000'000'000);
  EXPECT_THAT(client_.GetForecast(forecast), IsRefused("10000"));
  forecast.mutable_options()->set_steps(1);
  forecast.mutable_options()->set_episodes(4'000'000'000);
  EXPECT_THAT(client_.GetForecast(forecast), IsRefused("10000000"));
  v1::CompareOptions options;
  options.set_episodes(4'000'000'000);
  EXPECT_THAT(client_.Compare(forecast.policy(), options), IsRefused("10000000"));
}

TEST_F(Limits, OfARequest) {
  const std::string empty_items = Times(30'000'000, Field(2, ""));
  EXPECT_THAT(Call("PolicyService/BatchQueryPolicy", empty_items),
              IsRefused("queries: past the limit of 10000 in a batch"));
  EXPECT_THAT(Call("AssetService/BatchRecordEvents", Times(30'000'000, Field(1, ""))),
              IsRefused("requests: past the limit of 10000 in a batch"));
  EXPECT_THAT(Call("PolicyService/QueryPolicy", Field(2, Field(1, Field(1, empty_items)))),
              FailsWith(kExhausted, "limit of 5000000 messages"));
  EXPECT_THAT(Call("PolicyService/QueryPolicy", Field(1, Times(64'000'000, "x"))),
              FailsWith(kExhausted, "64000000"));
}

TEST_F(Limits, ARequestMayNotBeCompressed) {
  grpc::ChannelArguments arguments;
  arguments.SetCompressionAlgorithm(GRPC_COMPRESS_GZIP);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const Client packing(
      grpc::CreateCustomChannel(daemon_.address(), grpc::InsecureChannelCredentials(), arguments));
  EXPECT_THAT(packing.GetModel(Times(1'000'000, "x")),
              FailsWith(absl::StatusCode::kUnimplemented, "gzip"));
}

TEST_F(Limits, ConnectionsAreTakenAgainAfterOpenFilesRanOut) {
  const rlimit files = {40, 40};
  ASSERT_EQ(prlimit(daemon_.id(), RLIMIT_NOFILE, &files, nullptr), 0);
  const std::string port = daemon_.address().substr(daemon_.address().find(':') + 1);
  {
    const Process crowd("/bin/bash",
                        {"-c", "for i in {1..60}; do exec {file}<>/dev/tcp/127.0.0.1/" + port +
                                   "; done; exec sleep 600"});
    AwaitCondition([&] { return daemon_.Errors().find("open files") != std::string::npos; });
  }
  AwaitCondition([&] {
    return Client(daemon_.address(), {.deadline = std::chrono::seconds(1)}).ListModels().ok();
  });
}

TEST_F(Limits, OfAnAsset) {
  v1::CreateAssetRequest asset;
  asset.set_policy(SolveWear());
  asset.set_asset_id(Times(201, "x"));
  EXPECT_THAT(client_.CreateAsset(asset), IsRefused("limit of 200 bytes"));
  asset.set_asset_id("a");
  ValueOf(client_.CreateAsset(asset));
  for (int i = 0; i < 65; ++i) (*asset.mutable_labels())[StrCat(i)] = "x";
  EXPECT_THAT(client_.CreateAsset(asset), IsRefused("limit of 64"));

  v1::GetAssetRequest far;
  far.set_name("assets/a");
  far.set_as_of_step(2'000'000'000);
  EXPECT_THAT(client_.GetAsset(far), FailsWith(absl::StatusCode::kOutOfRange, "limit of 100000"));

  v1::RecordEventRequest event;
  event.set_asset("assets/a");
  event.set_event_id("e");
  event.mutable_report()->set_step(10'001);
  EXPECT_THAT(client_.RecordEvent(event), IsRefused("more than 10000 past"));
  event.mutable_report()->set_step(1);
  (*event.mutable_annotations())["note"] = Times(16'001, "x");
  EXPECT_THAT(client_.RecordEvent(event), IsRefused("16000 bytes"));
  event.clear_annotations();
  for (int i = 0; i < 1'001; ++i) event.mutable_report()->add_readings()->set_reading(0);
  EXPECT_THAT(client_.RecordEvent(event), IsRefused("limit of 1000 readings"));
}

}  // namespace
}  // namespace fettle::testing
