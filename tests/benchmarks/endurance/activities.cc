#include "tests/benchmarks/endurance/activities.h"

#include <fettle/client.h>
#include <fmt/core.h>

#include <chrono>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <stdexcept>
#include <thread>

#include "tests/support/matchers.h"
#include "tests/support/models.h"
#include "tests/support/process.h"

namespace fettle::testing {
namespace {

using std::chrono::milliseconds;

void Require(bool holds, const std::string& fault) {
  if (!holds) throw std::runtime_error(fault);
}

void RequireOk(const absl::Status& status) { Require(status.ok(), status.ToString()); }

v1::Query QueryAt(int turn) {
  v1::Query query;
  query.mutable_report()->set_action("run");
  query.mutable_report()->set_inspection("gauge");
  query.mutable_report()->set_reading(turn % 50 / 100.0);
  return query;
}

// Eight units, read six times each.
v1::File Readings(int turn) {
  std::mt19937 random(turn);
  std::normal_distribution<> noise(0, 0.03);
  v1::File file;
  file.set_name("wear.csv");
  std::string& text = *file.mutable_content() = "unit,time,wear\n";
  for (int unit = 0; unit < 8; ++unit) {
    double wear = 0.1;
    for (int time = 1; time <= 6; ++time) {
      wear += 0.1 + noise(random);
      text += fmt::format("u{}-{},{},{:.3f}\n", turn, unit, time, wear + noise(random));
    }
  }
  return file;
}

class Plant {
 public:
  explicit Plant(const std::string& address)
      : address_(address),
        client_(address, {.deadline = std::chrono::minutes(2), .max_attempts = 1}),
        model_(ValueOf(client_.CreateModel(FileRequest(kWearModel))).name()),
        policy_(ValueOf(client_.Solve(model_)).policy()),
        first_value_(ValueOf(client_.QueryPolicy(policy_, QueryAt(0))).value()) {}

  void Query(int turn) {
    const double value = ValueOf(client_.QueryPolicy(policy_, QueryAt(turn))).value();
    Require(turn % 50 != 0 || value == first_value_, "an answer has changed");
  }

  void Update(int turn) {
    v1::Update update;
    *update.mutable_report() = QueryAt(turn).report();
    ValueOf(client_.UpdateBelief(model_, update));
    update.mutable_report()->set_action("no such action");
    Require(absl::IsInvalidArgument(client_.UpdateBelief(model_, update).status()),
            "a bad update was not refused");
  }

  void QueryBatch(int /*turn*/) {
    v1::BatchQueryPolicyRequest request;
    request.set_policy(policy_);
    for (int i = 0; i < 300; ++i) *request.add_queries() = QueryAt(i);
    Require(ValueOf(client_.BatchQueryPolicy(request)).answers_size() == 300, "answers are lost");
  }

  // One asset's life. Some events are sent twice, late or in a batch, and some first by a client
  // that gives up at once.
  void RecordEvents(int turn) {
    constexpr int kEvents = 30;
    const std::string asset = CreateAsset(fmt::format("logged-{}", turn));
    const Client hasty(address_, {.deadline = milliseconds(1 + turn % 3), .max_attempts = 1});
    std::multiset<std::string> acknowledged = {""};
    v1::BatchRecordEventsRequest batch;
    for (int i = 1; i <= kEvents; ++i) {
      v1::RecordEventRequest request;
      request.set_asset(asset);
      request.set_event_id(*acknowledged.insert(std::to_string(i)));
      v1::Report& report = *request.mutable_report();
      report.set_step(i % 7 == 0 ? 1 : 1 + i / 6);
      report.add_readings()->set_inspection("gauge");
      report.mutable_readings(0)->set_reading(0.1 + 0.1 * report.step());
      if (i % 10 == 0) report.set_corrects(std::to_string(i - 2));
      if (i % 4 == 1) hasty.RecordEvent(request).IgnoreError();
      if (i % 3 == 0) *batch.add_requests() = request;
      if (i % 6 != 0) ValueOf(client_.RecordEvent(request));
    }
    const v1::BatchRecordEventsResponse replies = ValueOf(client_.BatchRecordEvents(batch));
    for (const auto& reply : replies.outcomes()) {
      Require(reply.has_event(), reply.refusal().message());
    }
    v1::ListEventsRequest list;
    list.set_parent(asset);
    const v1::ListEventsResponse log = ValueOf(client_.ListEvents(list));
    std::multiset<std::string> logged;
    for (const v1::Event& event : log.events()) logged.insert(event.event_id());
    Require(logged == acknowledged, asset + " has lost or doubled an event");
    Require(ValueOf(client_.GetAsset(asset)).event_count() == kEvents, asset + " is miscounted");
    RequireOk(client_.DeleteAsset(asset));
  }

  // Leaves after a second, and resumes. Only the events of a deleted asset may be missed.
  void Watch(int /*turn*/) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    std::string fault;
    RequireOk(client_.WatchAssets(watch_, [&](const v1::WatchAssetsResponse& news) {
      for (const v1::Event& event : news.events()) {
        const auto last = watched_.try_emplace(event.asset(), event.sequence() - 1).first;
        if (event.kind() == v1::Event::KIND_DELETED) {
          watched_.erase(last);
        } else if (event.sequence() != ++last->second) {
          fault = "a watch has lost or doubled " + event.name();
        }
      }
      watch_.set_resume_token(news.resume_token());
      return std::chrono::steady_clock::now() < end;
    }));
    Require(fault.empty(), fault);
  }

  // A model of each kind in turn, from its file to its deletion.
  void Solve(int turn) {
    const std::vector<std::string> files = {"bridge.yaml", "rail.yaml",   "valve.yaml",
                                            "seal.pomdp",  "pump-8.yaml", "bearing.yaml"};
    v1::ModelOverrides overrides;
    overrides.set_discount(0.8 + 1e-5 * turn);
    const std::string model =
        ValueOf(client_.CreateModelFromFile(Example(files[turn % files.size()]), overrides)).name();
    v1::SolveOptions options;
    options.set_time_limit(0.1);
    const std::string policy = ValueOf(client_.Solve(model, options)).policy();
    ValueOf(client_.QueryPolicy(policy));
    v1::SimulateOptions few;
    few.set_episodes(50);
    ValueOf(client_.Simulate(policy, few));
    ValueOf(client_.ExportModel(model, "m.yaml"));
    RequireOk(client_.DeleteModel(model, /*with_policies=*/true));
  }

  void Cancel(int turn) {
    const std::string job = ValueOf(client_.CreateJob(EndlessTask(policy_))).name();
    std::this_thread::sleep_for(milliseconds(turn % 40));
    Require(ValueOf(client_.CancelJob(job)).state() == v1::Job::STATE_CANCELLED, job + " ran on");
    RequireOk(client_.DeleteJob(job));
  }

  // Large enough to be streamed. The first attempt is cut short, and stores nothing in any case.
  void Upload(int turn) {
    v1::CreateModelRequest request = FileRequest(WearModelWith("Shaft", std::to_string(turn)) +
                                                 "#" + std::string(3'000'000, '.'));
    request.set_validate_only(true);
    Client(address_, {.model_deadline = milliseconds(1 + turn % 8), .max_attempts = 1})
        .CreateModel(request)
        .IgnoreError();
    request.set_validate_only(false);
    RequireOk(client_.DeleteModel(ValueOf(client_.CreateModel(request)).name()));
  }

  void KillWatcher(int turn) {
    const Process watcher("fettle", {"--server", address_, "asset", "watch"});
    std::this_thread::sleep_for(milliseconds(20 * (turn % 20)));
  }

  // Records to a fit and to assets, and those to a forecast and a plan.
  void UseRecords(int turn) {
    const std::string records = ValueOf(client_.UploadRecords(Readings(turn))).name();
    v1::FitTask fit;
    fit.set_records(records);
    fit.mutable_options()->set_form("drift");
    ValueOf(client_.Fit(fit));
    v1::ImportTask histories;
    histories.set_records(records);
    histories.set_policy(policy_);
    histories.set_inspection("gauge");
    histories.set_step(1);
    (*histories.mutable_labels())["batch"] = std::to_string(turn);
    Require(ValueOf(client_.ImportAssets(histories)).refused().count() == 0, "rows are refused");

    v1::GetForecastRequest forecast;
    forecast.set_asset(fmt::format("assets/u{}-0", turn));
    forecast.mutable_options()->set_episodes(200);
    ValueOf(client_.GetForecast(forecast));
    v1::PlanWorkRequest plan;
    *plan.mutable_labels() = histories.labels();
    plan.set_budget(10);
    Require(ValueOf(client_.PlanWork(plan)).asset_count() == 8, "a plan has lost assets");
    DeleteAssets(histories.labels());
    RequireOk(client_.DeleteRecords(records));
  }

  void CreateFleet(int turn) {
    v1::File file;
    file.set_name("fleet.csv");
    file.set_content(fmt::format("unit,drift\nf{0}-a,0.11\nf{0}-b,0.12\nf{0}-c,0.12\n", turn));
    v1::FleetTask fleet;
    fleet.set_model(model_);
    fleet.set_records(ValueOf(client_.UploadRecords(file)).name());
    (*fleet.mutable_labels())["fleet"] = std::to_string(turn);
    Require(ValueOf(client_.CreateFleet(fleet)).created_assets() == 3, "members are missing");
    DeleteAssets(fleet.labels());
    RequireOk(client_.DeleteRecords(fleet.records()));
  }

  // It compares too.
  void Report(int /*turn*/) {
    v1::ReportTask report;
    report.set_policy(policy_);
    report.mutable_forecast()->set_episodes(200);
    report.mutable_compare()->set_episodes(200);
    Require(!ValueOf(client_.Report(report)).html.empty(), "the report is empty");
  }

 private:
  std::string CreateAsset(const std::string& id) const {
    v1::CreateAssetRequest request;
    request.set_asset_id(id);
    request.set_policy(policy_);
    return ValueOf(client_.CreateAsset(request)).name();
  }

  void DeleteAssets(const google::protobuf::Map<std::string, std::string>& labels) const {
    v1::ListAssetsRequest request;
    *request.mutable_labels() = labels;
    const v1::ListAssetsResponse listed = ValueOf(client_.ListAssets(request));
    for (const v1::Asset& asset : listed.assets()) RequireOk(client_.DeleteAsset(asset.name()));
  }

  const std::string address_;
  const Client client_;  // Never retries, so that no error is hidden.
  const std::string model_;
  const std::string policy_;
  const double first_value_;
  v1::WatchAssetsRequest watch_;        // These two are for `Watch` alone.
  std::map<std::string, int> watched_;  // The last sequence number of each asset.
};

}  // namespace

std::vector<Activity> PrepareActivities(const std::string& address) {
  const auto plant = std::make_shared<Plant>(address);
  const auto of = [&](void (Plant::*method)(int)) { return std::bind_front(method, plant); };
  return {{"queries", 50, of(&Plant::Query)},
          {"updates", 20, of(&Plant::Update)},
          {"batches", 1, of(&Plant::QueryBatch)},
          {"logs", 1, of(&Plant::RecordEvents)},
          {"watches", 0.5, of(&Plant::Watch)},
          {"solves", 0.5, of(&Plant::Solve)},
          {"cancellations", 0.5, of(&Plant::Cancel)},
          {"uploads", 0.2, of(&Plant::Upload)},
          {"killed clients", 0.5, of(&Plant::KillWatcher)},
          {"records", 0.2, of(&Plant::UseRecords)},
          {"fleets", 0.1, of(&Plant::CreateFleet)},
          {"reports", 0.1, of(&Plant::Report)}};
}

}  // namespace fettle::testing
