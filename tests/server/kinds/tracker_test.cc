#include <google/protobuf/util/message_differencer.h>

#include <cmath>
#include <random>
#include <vector>

#include "tests/server/kinds/support.h"
#include "tests/support/models.h"

namespace fettle::testing {
namespace {

using google::protobuf::util::MessageDifferencer;
using server::Happening;
using server::Sighting;
using server::Tracker;

// A model with a tracker at its first belief.
class Followed {
 public:
  explicit Followed(const v1::Model& definition)
      : model(Compiled(definition)), tracker(ValueOf(model->Track({}))) {}

  absl::StatusOr<bool> Try(Happening happening, const std::vector<Sighting>& readings = {}) const {
    happening.readings = readings;
    return tracker->Apply(happening);
  }
  bool Surprises(const Happening& happening, const std::vector<Sighting>& readings = {}) const {
    return ValueOf(Try(happening, readings));
  }
  v1::UpdatedBelief Now() const {
    v1::UpdatedBelief summary;
    tracker->Summarise(summary);
    return summary;
  }

  CompiledModelPtr model;
  std::unique_ptr<Tracker> tracker;
};

v1::Model Announcing() {
  return DefinitionOf(WearModelWith("cost: 50}", "cost: 50, then: renew}"));
}

TEST(Tracker, WeighsBaselineReadingsByTheirOwnPrecisions) {
  const Followed shaft(DefinitionOf(kWearModel));
  EXPECT_FALSE(
      shaft.Surprises({}, {{"gauge", 0.2}, {.inspection = "gauge", .reading = 0.3, .sd = 0.05}}));
  // Precisions of 100, 100 and 400.
  EXPECT_NEAR(shaft.Now().mean().at("wear"), (10 + 20 + 120) / 600.0, 1e-12);
  EXPECT_NEAR(shaft.Now().sd().at("wear"), 1 / std::sqrt(600), 1e-12);
  EXPECT_EQ(shaft.Now().belief().step(), 0);

  EXPECT_FALSE(shaft.Surprises({.moves = true}));
  EXPECT_NEAR(shaft.Now().mean().at("wear"), 0.35, 1e-12);
  EXPECT_NEAR(shaft.Now().sd().at("wear"), std::sqrt(1 / 600.0 + 0.01), 1e-12);
  EXPECT_EQ(shaft.Now().belief().step(), 1);
  EXPECT_TRUE(shaft.Surprises({}, {{"gauge", 1.5}}));
}

TEST(Tracker, GivesTheStatelessUpdateAndResumesExactly) {
  for (const v1::Model& definition :
       {Announcing(), ExampleDefinition("laser.yaml"), ExampleDefinition("rail.yaml")}) {
    const Followed asset(definition);
    const v1::ModelOutline outline = asset.model->Outline();
    std::mt19937 random(7);
    for (int step = 0; step < 30; ++step) {
      const auto& inspection = outline.inspections(random() % outline.inspections_size());
      v1::Update update;
      asset.tracker->Write(*update.mutable_belief());
      v1::StepReport& report = *update.mutable_report();
      report.set_action(step % 6 == 5 ? *outline.actions().rbegin() : outline.idle());
      report.set_inspection(inspection.name());
      Sighting seen = {inspection.name()};
      if (inspection.gives_reading()) {
        report.set_reading(seen.reading.emplace(0.1 * (step % 6) + 0.01 * (random() % 10)));
      } else if (!inspection.results().empty()) {
        seen.result = inspection.results(random() % inspection.results_size());
        report.set_result(std::string(*seen.result));
      }
      const Happening happening = {
          .moves = true, .action = report.action(), .readings = {&seen, 1}};
      const auto resumed = ValueOf(asset.model->Resume(update.belief()));
      v1::UpdatedBelief stateless;
      ASSERT_TRUE(asset.model->Update(update, stateless).ok());

      EXPECT_EQ(ValueOf(asset.tracker->Apply(happening)), stateless.surprise());
      const v1::UpdatedBelief now = asset.Now();
      // The stateless update scales the weights that it is sent, which rounds them.
      for (const auto& [name, mean] : stateless.mean())
        EXPECT_NEAR(now.mean().at(name), mean, 1e-9);
      for (const auto& [name, sd] : stateless.sd()) EXPECT_NEAR(now.sd().at(name), sd, 1e-9);
      for (const auto& [name, p] : stateless.chances())
        EXPECT_NEAR(now.chances().at(name), p, 1e-12);
      v1::UpdatedBelief again;
      ValueOf(resumed->Apply(happening));
      resumed->Summarise(again);
      EXPECT_TRUE(MessageDifferencer::Equals(again, now)) << definition.name() << step;
    }
  }
}

TEST(Tracker, TakesSilenceAsSurvivalOnlyAfterAMoveOfAWorkingAsset) {
  v1::Model definition = Announcing();
  (*definition.mutable_continuous_pomdp()->mutable_initial())["wear"].set_mean("0.9");
  const Followed shaft(definition);
  shaft.Surprises({}, {{"none"}});
  EXPECT_NEAR(shaft.Now().mean().at("wear"), 0.9, 1e-12);
  shaft.Surprises({.moves = true});
  const double half_normal = std::sqrt(0.02 * 2 / M_PI);  // N(1, 0.02) is cut at its mean.
  EXPECT_NEAR(shaft.Now().mean().at("wear"), 1 - half_normal, 1e-6);

  const Followed broken(definition);
  broken.Surprises({.moves = true, .failed = true});
  EXPECT_NEAR(broken.Now().mean().at("wear"), 1 + half_normal, 1e-6);
  EXPECT_FALSE(broken.Surprises({.moves = true}));
  EXPECT_TRUE(broken.Now().belief().failed());
  EXPECT_GT(broken.Now().mean().at("wear"), 1.1 + half_normal - 1e-6);
  EXPECT_FALSE(broken.Surprises({.moves = true, .action = "renew"}));
  EXPECT_FALSE(broken.Now().belief().failed());
  EXPECT_NEAR(broken.Now().mean().at("wear"), 0.1, 1e-9);
}

TEST(Tracker, RefusesByTheModelAloneAndThenChangesNothing) {
  const Followed shaft(DefinitionOf(kWearModel));
  const v1::UpdatedBelief before = shaft.Now();
  EXPECT_THAT(shaft.Try({.moves = true, .action = "renwe"}), IsRefused("did you mean 'renew'"));
  EXPECT_THAT(shaft.Try({.moves = true}, {{"gauge", 0.2}, {"gauge"}}), IsRefused("readings[1]"));
  EXPECT_THAT(shaft.Try({}, {{"gauge", NAN}}), IsRefused("not finite"));
  EXPECT_THAT(shaft.Try({}, {{.inspection = "gauge", .reading = 0, .sd = -1}}), IsRefused("sd"));
  EXPECT_THAT(shaft.Try({}, {{.inspection = "none", .sd = 1}}), IsRefused("has no gauge"));
  EXPECT_THAT(shaft.Try({.failed = true}), IsRefused("does not announce"));
  EXPECT_THAT(shaft.Try({.state = "worn"}), IsRefused("state"));
  EXPECT_TRUE(MessageDifferencer::Equals(shaft.Now(), before));
}

TEST(Tracker, IdlesByTheOnlyFreeActionOrTheNamedOne) {
  v1::Model shaft = DefinitionOf(kWearModel);
  v1::ContinuousPomdp& pomdp = *shaft.mutable_continuous_pomdp();
  pomdp.mutable_actions()->SwapElements(0, 1);
  EXPECT_EQ(Compiled(shaft)->Outline().idle(), "run");
  pomdp.mutable_actions(0)->set_cost("0 * drift");
  EXPECT_THAT(Followed(shaft).Try({.moves = true}), IsRefused("no `idle` action"));
  EXPECT_THAT(Followed(shaft).Try({.moves = true}), IsRefused("--idle"));
  pomdp.set_idle("renew");
  EXPECT_EQ(Compiled(shaft)->Outline().idle(), "renew");
  pomdp.set_idle("rest");
  EXPECT_THAT(server::Compile(shaft, kUnlimitedBytes), IsRefused("continuous_pomdp.idle"));
  EXPECT_EQ(Compiled(ExampleDefinition("rail.yaml"))->Outline().idle(), "run");
  EXPECT_EQ(Compiled(ExampleDefinition("seal.pomdp"))->Outline().idle(), "");
}

TEST(Tracker, MultipliesTheLikelihoodsOfSeveralResults) {
  const Followed rail(ExampleDefinition("rail.yaml"));
  rail.Surprises({.moves = true}, {{.inspection = "walk", .result = "marked"}});
  rail.Surprises({}, {{.inspection = "walk", .result = "marked"},
                      {.inspection = "ultrasonic", .result = "clear"}});
  const double worn = 0.15 * 0.7 * 0.7 * 0.95;
  EXPECT_NEAR(rail.Now().chances().at("worn"), worn / (worn + 0.85 * 0.1 * 0.1 * 0.98), 1e-14);
  EXPECT_EQ(rail.Now().belief().step(), 1);
}

TEST(Tracker, RecordsWhatADiscreteModelForbids) {
  const Followed rail(ExampleDefinition("rail.yaml"));
  EXPECT_TRUE(rail.Surprises({.state = "cracked"}));
  EXPECT_FALSE(rail.Surprises({.moves = true, .failed = true}));
  EXPECT_FALSE(rail.Surprises({.moves = true}));
  EXPECT_TRUE(rail.Surprises({.moves = true, .action = "grind"}));
  EXPECT_TRUE(rail.Now().belief().failed());
  EXPECT_FALSE(rail.Surprises({.moves = true, .action = "renew"}));
  EXPECT_EQ(rail.Now().chances().at("sound"), 1);

  rail.Surprises({.state = "cracked"});
  EXPECT_TRUE(rail.Surprises({.moves = true, .action = "grind"}));
  EXPECT_EQ(rail.Now().chances().at("cracked"), 1);
  EXPECT_EQ(rail.Now().belief().step(), 5);
  EXPECT_THAT(rail.Try({.failed = true, .state = "worn"}), IsRefused("state"));
}

TEST(Tracker, KeepsTheChanceOfRatingsThatForbidWhatWasDone) {
  v1::Model definition = ExampleDefinition("rail.yaml");
  v1::Belief first;
  *first.mutable_chances()->mutable_by_name() = [] {
    google::protobuf::Map<std::string, double> chances;
    chances["worn"] = 0.2;
    chances["cracked"] = 0.8;
    return chances;
  }();
  // Left to run, a quarter of the cracked rails break, and this one has not.
  for (const auto& [idle, cracked] : {std::pair("run", 0.6 / 0.8), std::pair("grind", 0.8)}) {
    definition.mutable_discrete_pomdp()->set_idle(idle);
    Followed rail(definition);
    rail.tracker = ValueOf(rail.model->Track(first));
    EXPECT_TRUE(rail.Surprises({.moves = true, .action = "grind"}));
    EXPECT_NEAR(rail.Now().chances().at("cracked"), cracked, 1e-14);
    EXPECT_NEAR(rail.Now().chances().at("sound"), 0.9 * (1 - cracked), 1e-14);
  }
}

TEST(Tracker, RefusesAFailureAfterAnActionThatCannotLeadToOne) {
  const Happening both = {.moves = true, .action = "renew", .failed = true};
  const auto refused = IsRefused("'renew' at a later step or time");
  const Followed rail(ExampleDefinition("rail.yaml"));
  EXPECT_THAT(rail.Try(both), refused);
  EXPECT_THAT(rail.Try({.moves = true, .action = "renew", .state = "broken"}), refused);
  EXPECT_EQ(rail.Now().belief().step(), 0);
  rail.Surprises({.moves = true, .action = "grind", .failed = true});
  EXPECT_TRUE(rail.Now().belief().failed());

  v1::Model definition = Announcing();
  EXPECT_THAT(Followed(definition).Try(both), refused);
  auto& renewed =
      (*definition.mutable_continuous_pomdp()->mutable_actions(1)->mutable_next())["wear"];
  for (const char* mean : {"0.8", "wear - 0.05"}) {
    renewed.set_mean(mean);
    const Followed shaft(definition);
    shaft.Surprises(both);
    EXPECT_TRUE(shaft.Now().belief().failed());
  }
}

TEST(Tracker, ReadsAnObservationByTheActionBeforeIt) {
  const Followed tiger(DefinitionOf(R"(discount: 0.9
values: cost
states: left right
actions: listen stare
observations: l r
T: * identity
O: listen
0.8 0.2
0.2 0.8
O: stare uniform
R: * : * : * : * 1
)",
                                    "tiger.pomdp"));
  EXPECT_THAT(tiger.Try({}, {{.result = "l"}}), IsRefused("depends on the action"));
  tiger.Surprises({.moves = true, .action = "stare"}, {{.result = "l"}});
  EXPECT_NEAR(tiger.Now().chances().at("left"), 0.5, 1e-14);
  tiger.Surprises({.moves = true, .action = "listen"});
  tiger.Surprises({.action = "listen"}, {{.result = "l"}, {.result = "l"}});
  EXPECT_NEAR(tiger.Now().chances().at("left"), 0.64 / 0.68, 1e-14);
}

TEST(Tracker, TakesAnIntervalMdpsStateFromTheEvent) {
  const Followed valve(ExampleDefinition("valve.yaml"));
  EXPECT_FALSE(valve.Surprises({.moves = true, .action = "run", .state = "stuck"}));
  EXPECT_TRUE(valve.Surprises({.moves = true, .action = "run", .state = "good"}));
  EXPECT_EQ(valve.Now().belief().state(), "good");
  valve.Surprises({.moves = true});
  EXPECT_EQ(valve.Now().belief().unseen_steps(), 1);
  EXPECT_TRUE(valve.Now().chances().empty());
  valve.Surprises({.state = "stuck"});
  EXPECT_EQ(valve.Now().belief().unseen_steps(), 0);
  EXPECT_EQ(valve.Now().belief().step(), 3);
  EXPECT_THAT(valve.Try({.moves = true, .action = "oil"}), IsRefused("unknown action"));
  EXPECT_THAT(valve.Try({.state = "ajar"}), IsRefused("unknown state"));
  EXPECT_THAT(valve.Try({}, {{"gauge", 1}}), IsRefused("fully observed"));
}

TEST(Tracker, IsSurprisedByASystemFarFromWhereItsControlsLead) {
  const Followed bearing(ExampleDefinition("bearing.yaml"));
  google::protobuf::Map<std::string, double> controls;
  controls["load"] = 1;
  // The means are 0.386 and then 0.81, with an sd of 0.06.
  EXPECT_FALSE(bearing.Surprises({.moves = true, .controls = &controls, .state = "heat=0.6"}));
  EXPECT_TRUE(bearing.Surprises({.moves = true, .controls = &controls, .state = "heat=0.5"}));
  EXPECT_EQ(bearing.Now().mean().at("heat"), 0.5);
  controls["speed"] = 1;
  EXPECT_THAT(bearing.Try({.moves = true, .controls = &controls}), IsRefused("unknown control"));
}

TEST(Units, MustAgreeWhereBothModelsStateThem) {
  const auto outline = [](const std::string& name, const std::string& unit) {
    v1::ModelOutline made;
    made.add_variables()->set_name(name);
    made.mutable_variables(0)->set_unit(unit);
    return made;
  };
  const auto differ = FailsWith(absl::StatusCode::kFailedPrecondition, "'wear' in mm");
  EXPECT_THAT(server::ExpectSameUnits(outline("wear", "mm"), outline("wear", "in")), differ);
  EXPECT_THAT(server::ExpectSameUnits(outline("wear", "mm"), outline("loss", "in")), differ);
  EXPECT_TRUE(server::ExpectSameUnits(outline("wear", "mm"), outline("loss", "mm")).ok());
  EXPECT_TRUE(server::ExpectSameUnits(outline("wear", ""), outline("wear", "mm")).ok());
}

}  // namespace
}  // namespace fettle::testing
