// Any order of the same events, with repeats, gives the same belief: that of the stateless update.

#include <algorithm>
#include <random>

#include "tests/server/assets/plant.h"

namespace fettle::testing {
namespace {

constexpr int kLogs = 4;
constexpr int kOrders = 4;
constexpr int kSteps = 12;
constexpr std::int64_t kStart = 1'000'000'000;

struct Kind {
  std::string name;
  std::string file;
  std::vector<std::string> actions;  // The idle one first.
  std::string inspection;
  std::vector<std::string> results;
  std::vector<std::string> states;  // In place of results, where the state is seen.
  bool dated = false;
};

void PrintTo(const Kind& kind, std::ostream* out) { *out << kind.name; }

// The truth of one asset, and messages that tell it along with slips and their amendments.
class Story {
 public:
  Story(const Kind& kind, std::int64_t step_seconds, unsigned seed)
      : kind_(kind), step_seconds_(step_seconds), random_(seed) {
    for (int step = 1; step <= kSteps; ++step) {
      v1::StepReport& truth = steps_.emplace_back();
      if (!kind.actions.empty()) truth.set_action(kind.actions[0]);
      if (step < kSteps && OneIn(4)) continue;
      v1::Report report = Sighting(step);
      if (!kind.states.empty()) state_ = report.state();
      for (const v1::Reading& reading : report.readings()) {
        truth.set_inspection(reading.inspection());
        truth.set_result(reading.result());
      }
      if (!kind.actions.empty() && OneIn(2)) {
        truth.set_action(Any(kind.actions));
        if (kind.dated || OneIn(2)) {
          report.set_action(truth.action());
        } else {
          v1::Report deed = At(step);
          deed.set_action(truth.action());
          Tell(deed);
        }
      }
      for (int slips = 0; slips < 2 && OneIn(3); ++slips) {
        pending_correction_ = Tell(Corrected(Sighting(step)));
      }
      Tell(Corrected(report));
      if (kind.states.empty() && !kind.dated && OneIn(4)) {
        v1::Report retraction;
        retraction.set_retracts(Tell(Sighting(step + 3)));
        Tell(retraction);
      }
    }
  }

  std::vector<v1::RecordEventRequest> Shuffled(const std::string& asset) {
    std::vector<v1::RecordEventRequest> events = events_;
    std::ranges::sample(events_, std::back_inserter(events), kSteps / 2, random_);
    std::ranges::shuffle(events, random_);
    for (v1::RecordEventRequest& event : events) event.set_asset("assets/" + asset);
    return events;
  }

  int event_count() const { return static_cast<int>(events_.size()); }
  const std::vector<v1::StepReport>& steps() const { return steps_; }
  const std::string& state() const { return state_; }

 private:
  bool OneIn(unsigned count) { return random_() % count == 0; }
  std::string Any(const std::vector<std::string>& names) { return names[random_() % names.size()]; }

  // A time is up to two fifths of a step early or late.
  v1::Report At(int step) {
    v1::Report report;
    report.set_step(step);
    const auto jitter = static_cast<std::int64_t>(random_() % 81) - 40;
    if (kind_.dated) {
      report.mutable_time()->set_seconds(kStart + step * step_seconds_ +
                                         jitter * step_seconds_ / 100);
    }
    return report;
  }

  v1::Report Sighting(int step) {
    v1::Report report = At(step);
    if (!kind_.states.empty()) {
      report.set_state(Any(kind_.states));
    } else {
      v1::Reading& reading = *report.add_readings();
      reading.set_inspection(kind_.inspection);
      reading.set_result(Any(kind_.results));
    }
    return report;
  }

  v1::Report Corrected(v1::Report report) {
    if (!pending_correction_.empty()) report.set_corrects(std::exchange(pending_correction_, ""));
    return report;
  }

  std::string Tell(const v1::Report& report) {
    v1::RecordEventRequest& event = events_.emplace_back();
    event.set_event_id(std::to_string(random_()));
    *event.mutable_report() = report;
    return event.event_id();
  }

  const Kind& kind_;
  const std::int64_t step_seconds_;
  std::mt19937 random_;
  std::vector<v1::StepReport> steps_;
  std::string state_;
  std::vector<v1::RecordEventRequest> events_;
  std::string pending_correction_;
};

// In batches of `size`. What clashes with a slip that is not yet amended is sent again at the end.
void Deliver(const Client& client, std::vector<v1::RecordEventRequest> events, std::size_t size) {
  const std::size_t most = 3 * events.size();
  for (std::size_t next = 0; next < events.size();) {
    v1::BatchRecordEventsRequest batch;
    while (next < events.size() && batch.requests_size() < size)
      *batch.add_requests() = events[next++];
    const auto reply = ValueOf(client.BatchRecordEvents(batch));
    for (int i = 0; i < batch.requests_size(); ++i) {
      if (reply.outcomes(i).has_event()) continue;
      ASSERT_THAT(reply.outcomes(i).refusal().message(),
                  ::testing::HasSubstr("give different states"));
      ASSERT_LT(events.size(), most);
      events.push_back(batch.requests(i));
    }
  }
}

class Order : public ::testing::TestWithParam<Kind> {};

TEST_P(Order, NeverMatters) {
  const Kind& kind = GetParam();
  const Plant plant;
  v1::CreateModelRequest request = FileRequest(kWearModel);
  if (!kind.file.empty()) *request.mutable_files() = ValueOf(ReadModelFiles(Example(kind.file)));
  if (kind.file.ends_with(".pomdp")) request.mutable_overrides()->set_idle(kind.actions[0]);
  const v1::StoredModel model = ValueOf(plant.client.CreateModel(request));
  const std::string policy = ValueOf(plant.client.Solve(model.name())).policy();
  const std::int64_t length = model.outline().step_length().seconds();
  const auto time = [&](const std::string& field, int step) {
    return kind.dated ? field + " {seconds: " + std::to_string(kStart + step * length) + "}" : "";
  };

  for (int seed = 0; seed < kLogs; ++seed) {
    Story story(kind, length, seed);
    v1::Update stateless;
    if (kind.states.empty()) {
      for (const v1::StepReport& step : story.steps()) {
        *stateless.mutable_report() = step;
        *stateless.mutable_belief() =
            ValueOf(plant.client.UpdateBelief(model.name(), stateless)).belief();
      }
    } else {
      stateless.mutable_belief()->set_state(story.state());
      stateless.mutable_belief()->set_step(kSteps);
    }
    if (kind.dated) {
      *stateless.mutable_report() = Parsed<v1::StepReport>("action: '" + kind.actions[0] + "'");
      *stateless.mutable_belief() =
          ValueOf(plant.client.UpdateBelief(model.name(), stateless)).belief();
    }
    v1::Query query;
    *query.mutable_belief() = stateless.belief();
    const v1::Answer advice = ValueOf(plant.client.QueryPolicy(policy, query));

    for (int order = 0; order < kOrders; ++order) {
      const std::string id = std::to_string(seed) + "-" + std::to_string(order);
      SCOPED_TRACE(id);
      ValueOf(plant.Create(id, policy, time("start_time", 0)));
      Deliver(plant.client, story.Shuffled(id), 1 + order * order * order);
      const v1::Asset asset = plant.Show(id, time("as_of", kSteps + 1));
      EXPECT_EQ(asset.event_count(), story.event_count());
      EXPECT_THAT(asset.warnings(), ::testing::IsEmpty());
      EXPECT_THAT(asset.recommendation(), EqualsMessage(advice));
      if (!asset.belief().has_point()) {
        EXPECT_THAT(asset.belief(), EqualsMessage(stateless.belief()));
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    EveryKind, Order,
    ::testing::Values(
        Kind{"Gauge",
             "pipe.yaml",
             {"wait", "inhibit", "replace"},
             "ultrasonic",
             {"0.1", "0.25", "0.4"}},
        Kind{"Grades", "", {"run", "renew"}, "look", {"1", "2"}},
        Kind{"Dated", "", {"run", "renew"}, "gauge", {"0.2", "0.5"}, {}, true},
        Kind{"Ratings",
             "transformer.yaml",
             {"run", "dry-out", "replace"},
             "oil-sample",
             {"clear", "wet"}},
        Kind{"Observations", "seal.pomdp", {"run", "reseal"}, "", {"dry", "damp"}},
        Kind{"IntervalMdp", "valve.yaml", {"run", "overhaul"}, "", {}, {"good", "stuck"}},
        Kind{"System", "bearing.yaml", {}, "", {}, {"heat=0.1", "heat=0.4", "heat=0.8"}}),
    ::testing::PrintToStringParamName());

}  // namespace
}  // namespace fettle::testing
