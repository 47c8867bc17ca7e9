// Times calls of the C++ SDK for benchmark.py: sdk_probe HOST:PORT
//
// Each line of input is a verb, a file with an encoded request, and a file to read or write, with
// tabs between them. Each line of output is the seconds that the call took.

#include <fettle/client.h>

#include <chrono>
#include <functional>
#include <iostream>
#include <map>
#include <sstream>
#include <string>

namespace fettle {
namespace {

using Call = std::function<absl::Status()>;
// Decodes the request, which is not timed.
using Verb = std::function<Call(const std::string& request, const std::filesystem::path& file)>;
using Path = std::filesystem::path;

template <typename Request, typename Body>
Verb Taking(const Body& body) {
  return [body](const std::string& encoded, const Path& file) -> Call {
    Request request;
    request.ParseFromString(encoded);
    return [=] { return body(request, file); };
  };
}

// For a method that takes the request as it is.
template <typename Request, typename Reply>
Verb Plain(const Client& client, absl::StatusOr<Reply> (Client::*method)(const Request&) const) {
  return Taking<Request>([&client, method](const Request& request, const Path& /*file*/) {
    return (client.*method)(request).status();
  });
}

absl::Status Write(const v1::FileSet& files, const Path& file) {
  return WriteModelFiles(files, file.parent_path());
}

absl::Status Write(std::string content, const Path& file) {
  v1::FileSet files;
  files.add_files()->set_name(file.filename());
  files.mutable_files(0)->set_content(std::move(content));
  return Write(files, file);
}

absl::Status Run(const Client& client, v1::Task task, const Path& file) {
  const auto upload = [&] { return client.UploadRecordsFromFile(file).value().name(); };
  if (task.has_solve()) return client.Solve(task.solve().model(), task.solve().options()).status();
  if (task.has_simulate()) {
    return client.Simulate(task.simulate().policy(), task.simulate().options()).status();
  }
  if (task.has_abstract()) {
    return client.Abstract(task.abstract().model(), task.abstract().options()).status();
  }
  if (task.has_compare()) {
    return client.Compare(task.compare().policy(), task.compare().options()).status();
  }
  if (task.has_fit()) {
    task.mutable_fit()->set_records(upload());
    return client.Fit(task.fit()).status();
  }
  if (task.has_import_assets()) {
    task.mutable_import_assets()->set_records(upload());
    return client.ImportAssets(task.import_assets()).status();
  }
  if (task.has_fleet()) {
    task.mutable_fleet()->set_records(upload());
    return client.CreateFleet(task.fleet()).status();
  }
  task.mutable_report()->mutable_fit()->set_records(upload());
  return Write(client.Report(task.report()).value().html, file.parent_path() / "output/page.html");
}

std::map<std::string, Verb> Verbs(const Client& client) {
  using Nothing = google::protobuf::Empty;
  using In = const Path&;
  return {
      {"nothing", Taking<Nothing>([&](auto&, In) {
         client.GetJob("jobs/none").IgnoreError();
         return absl::OkStatus();
       })},
      {"create-model",
       Taking<Nothing>([&](auto&, In file) { return client.CreateModelFromFile(file).status(); })},
      {"upload-records", Taking<Nothing>([&](auto&, In file) {
         return client.UploadRecordsFromFile(file).status();
       })},
      {"export-model", Taking<v1::DownloadModelRequest>([&](auto& request, In file) {
         return Write(client.ExportModel(request.name(), file.filename()).value().files(), file);
       })},
      {"export-policy", Taking<v1::ExportPolicyRequest>([&](auto& request, In file) {
         return Write(client.ExportPolicy(request.name(), file.filename()).value().files(), file);
       })},
      {"query", Taking<v1::QueryPolicyRequest>([&](auto& request, In) {
         return client.QueryPolicy(request.policy(), request.query()).status();
       })},
      {"update", Taking<v1::UpdateBeliefRequest>([&](auto& request, In) {
         return client.UpdateBelief(request.model(), request.update()).status();
       })},
      {"move", Taking<v1::MoveAssetsRequest>(
                   [&](auto& request, In) { return client.MoveAssets(request).status(); })},
      {"plan", Taking<v1::PlanWorkRequest>([&](auto& request, In file) {
         return Write(client.PlanWork(request).value().csv(), file);
       })},
      {"job", Taking<v1::Task>([&](auto& task, In file) { return Run(client, task, file); })},
      {"query-batch", Plain(client, &Client::BatchQueryPolicy)},
      {"update-batch", Plain(client, &Client::BatchUpdateBeliefs)},
      {"forecast", Plain(client, &Client::GetForecast)},
      {"record", Plain(client, &Client::RecordEvent)},
      {"record-batch", Plain(client, &Client::BatchRecordEvents)},
      {"get-asset", Plain<v1::GetAssetRequest>(client, &Client::GetAsset)},
      {"list-assets", Plain(client, &Client::ListAssets)},
      {"list-events", Plain(client, &Client::ListEvents)},
  };
}

int Serve(const Client& client) {
  const std::map<std::string, Verb> verbs = Verbs(client);
  for (std::string line, verb, request, file; std::getline(std::cin, line);) {
    std::istringstream fields(line);
    std::getline(std::getline(std::getline(fields, verb, '\t'), request, '\t'), file);
    const Call call = verbs.at(verb)(ReadFile(request).value().content(), file);
    const auto start = std::chrono::steady_clock::now();
    const absl::Status status = call();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (!status.ok()) {
      std::cerr << verb << ": " << status << '\n';
      return 1;
    }
    std::cout << taken.count() << '\n' << std::flush;
  }
  return 0;
}

}  // namespace
}  // namespace fettle

int main(int argc, char** argv) { return argc == 2 ? fettle::Serve(fettle::Client(argv[1])) : 2; }
