// Other tools' files, from their bytes to a value and back.

#include <gmock/gmock.h>

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "server/registry/entries.h"
#include "tests/support/matchers.h"

namespace fettle::server {
namespace {

using Files = std::vector<std::pair<std::string, std::string>>;
using ::testing::Contains;
using ::testing::HasSubstr;
using testing::IsRefused;
using testing::ValueOf;

// One model in each format. From state 1, "try" reaches the goal, 2, with a chance of at least 0.4
// against 0.3 of being lost, and "pay" reaches it for sure.
constexpr char kTra[] = R"(# Transitions (IMDP)
3 4 6
0 0 0 [1,1]
1 0 0 [0.1,0.3] try
1 0 1 [0.1,0.5] try
1 0 2 [4e-1,0.6] try
1 1 2 [1,1] pay
2 0 2 [1,1]
)";
constexpr char kLab[] = "# Labels\n0=\"init\" 1=\"deadlock\" 2=\"goal\"\n1: 0\n2: 2";
constexpr char kSrew[] = "# Reward structure \"cost\"\n# State rewards\n3 1\n1 2\n";
constexpr char kTrew[] = "# Reward structure \"cost\"\n3 4 1\n1 1 2 7\n";

constexpr char kDrn[] = R"(// A comment
@type: MDP
@value_type: double-interval
@parameters

@placeholders
$0 : [1/10, 3/10]
@reward_models
cost
@nr_states
3
@nr_choices
4
@model
state 0 [0]
	action __NOLABEL__
		0 : 1
state 1 init [[2, 2]]
	action try [0]
		0 : $0
		1 : (0.1, 0.5)
		2 : [0.4, 0.6]
	action pay [7]
		2 : [1, 1]
state 2 "goal"
	action 0
		2 : [1, 1])";

// Here the start and the lost state have changed places, and the lines are in no order.
constexpr char kBmdp[] =
    "3 2 1\n2\n0 1 2 1 1\n0 0 0 0.1 0.5 \n1 0 1 1 1\n0 0 1 0.1 0.3\n0 0 2\n0.4 0.6\n";

constexpr char kRiskiest[] = R"(Pminmin=? [ F "goal" ])";
constexpr char kCheapest[] = R"(R{"cost"}minmax=? [ F "goal" ])";

Files Prism() { return {{"m.tra", kTra}, {"m.lab", kLab}, {"m.srew", kSrew}, {"m.trew", kTrew}}; }
Files Drn() { return {{"m.drn", kDrn}}; }
Files Bmdp() { return {{"m.txt", kBmdp}}; }

absl::StatusOr<ModelEntry> Load(const v1::FileSet& files) {
  absl::StatusOr<ModelDraft> draft = ReadModelFiles(files);
  return draft.ok() ? MakeModelEntry(*std::move(draft), {}) : draft.status();
}

absl::StatusOr<ModelEntry> Load(const Files& files) {
  v1::FileSet set;
  for (const auto& [name, content] : files) {
    v1::File& file = *set.add_files();
    file.set_name(name);
    file.set_content(content);
  }
  return Load(set);
}

absl::StatusOr<ModelEntry> LoadChanged(Files files, const std::string& from,
                                       const std::string& to) {
  for (auto& [name, content] : files) absl::StrReplaceAll({{from, to}}, &content);
  return Load(files);
}

absl::StatusOr<v1::SolveResult> Solve(const absl::StatusOr<ModelEntry>& model,
                                      const std::string& property) {
  if (!model.ok()) return model.status();
  v1::SolveOptions options;
  options.set_property(property);
  if (absl::Status status = model->compiled->ValidateSolve(options); !status.ok()) return status;
  return ValueOf(model->compiled->Solve(options, {WorkerPool::Default(), {}, [](const auto&) {}}))
      .result;
}

MATCHER_P(Gives, value, "") {
  *result_listener << (arg.ok() ? arg->ShortDebugString() : arg.status().ToString());
  return arg.ok() && std::abs(arg->value() - value) <= 1e-6 * value;
}

TEST(IntervalFormats, EveryFormatGivesTheValuesWorkedByHandAlsoAsWindowsSavesIt) {
  for (Files files : {Prism(), Drn(), Bmdp()}) {
    SCOPED_TRACE(files[0].first);
    EXPECT_THAT(Solve(Load(files), kRiskiest), Gives(4.0 / 7));
    if (files != Bmdp()) {
      EXPECT_THAT(Solve(Load(files), kCheapest), Gives(9));
    }
    for (auto& [name, content] : files) content.insert(0, "\xef\xbb\xbf");
    EXPECT_THAT(Solve(LoadChanged(files, "\n", "\r\n"), kRiskiest), Gives(4.0 / 7));
    EXPECT_THAT(Solve(LoadChanged(files, "\n", "\r"), kRiskiest), Gives(4.0 / 7));
  }
}

TEST(IntervalFormats, WhatIsWrittenReadsBackToTheSameValues) {
  const ModelEntry model = ValueOf(Load(Prism()));
  for (const std::string name : {"m.tra", "m.drn", "m.txt", "m.yaml"}) {
    SCOPED_TRACE(name);
    const absl::StatusOr<ModelEntry> copy = Load(ValueOf(model.Export({name})).files());
    EXPECT_THAT(Solve(copy, kRiskiest), Gives(4.0 / 7));
    if (name != "m.txt") {
      EXPECT_THAT(Solve(copy, kCheapest), Gives(9));
    }
  }
  EXPECT_EQ(Load(model.Export({"m.yaml"})->files())->record.hash(), model.record.hash());
  EXPECT_THAT(model.Export({"m.txt"})->warnings(),
              Contains(HasSubstr("states 0 and 1 have changed places")));
  EXPECT_THAT(model.Export({"m.csv"}), IsRefused("must end in"));
}

TEST(IntervalFormats, ARewardOnOneTransitionIsWeightedByItsChance) {
  const absl::StatusOr<ModelEntry> model = LoadChanged(Prism(), "1 1 2 7", "1 0 2 100");
  const std::string property = "Rmaxmin=? [ C<=1 ]";
  EXPECT_THAT(Solve(model, property), Gives(2 + 0.4 * 100));
  EXPECT_THAT(Solve(Load(model->Export({"m.tra"})->files()), property), Gives(42));
  EXPECT_THAT(model->Export({"m.drn"}), IsRefused("depend on the successor"));
}

TEST(IntervalFormats, AChainAndAPlainModelAreSpecialCases) {
  const Files chain = {{"c.tra", "3 2\n0 1 [0.2,0.5]\n0 2 [0.5,0.8]\n"},
                       {"c.lab", "0=\"goal\"\n1: 0\n"}};
  EXPECT_THAT(Solve(Load(chain), R"(Pmax=? [ F "goal" ])"), Gives(0.5));
  EXPECT_THAT(Solve(Load(Load(chain)->Export({"c.drn"})->files()), R"(Pmin=? [ F "goal" ])"),
              Gives(0.2));
  EXPECT_THAT(
      Solve(LoadChanged(chain, "[0.2,0.5]\n0 2 [0.5,0.8]", "0.25\n0 2 3/4"), R"(P=? [ F "goal" ])"),
      Gives(0.25));
}

TEST(IntervalFormats, FaultsInPrismFilesAreRefusedWithTheirLine) {
  const auto changed = [](const char* from, const char* to) {
    return LoadChanged(Prism(), from, to);
  };
  EXPECT_THAT(
      changed("[0.1,0.5]", "[0.6,0.5]"),
      IsRefused(
          "m.tra, line 5: the bounds [0.6, 0.5] from state '1' under action 'try' to '1' cross"));
  EXPECT_THAT(changed("[0.1,0.5]", "[0.6,0.7]"),
              IsRefused("m.tra, line 4: the bounds from state '1'"));
  EXPECT_THAT(changed("2 0 2 [1,1]\n", ""),
              IsRefused("line 7: the header declares 6 transitions, but there are 5"));
  EXPECT_THAT(changed("2 0 2 [1,1]\n", "2 0 2 [1,"), IsRefused("line 8: expected"));
  EXPECT_THAT(changed("3 4 6", "3 4 5"), IsRefused("line 8: the header declares 5 transitions"));
  EXPECT_THAT(changed("3 4 6", "3 5 6"), IsRefused("declares 5 choices, but there are 4"));
  EXPECT_THAT(changed("1 1 2 [", "1 1 3 ["), IsRefused("line 7: there is no state 3"));
  EXPECT_THAT(changed("1 1 2 [", "1 2 2 ["),
              IsRefused("line 7: state 1 has a choice 2 but no choice 1"));
  EXPECT_THAT(changed("1 0 1 [", "1 0 0 ["), IsRefused("line 5: successor 0 is listed twice"));
  EXPECT_THAT(changed("[0.1,0.5]", "[nan,0.5]"), IsRefused("line 5: expected"));
  EXPECT_THAT(changed(kLab, ""), IsRefused("m.lab, line 1: the file is cut short"));
  EXPECT_THAT(changed("2: 2", "2: 3"), IsRefused("m.lab, line 4: unknown label 3"));
  EXPECT_THAT(changed("3 1\n1 2", "4 1\n1 2"), IsRefused("m.srew, line 3: the header disagrees"));
  EXPECT_THAT(changed("3 1\n1 2", "3 2\n1 2"), IsRefused("declares 2 rewards, but there are 1"));
  EXPECT_THAT(changed("1 1 2 7", "1 1 0 7"),
              IsRefused("m.trew, line 3: the .tra file has no such transition"));
}

TEST(IntervalFormats, FaultsInDrnAndBmdpFilesAreRefusedWithTheirLine) {
  EXPECT_THAT(LoadChanged(Drn(), "MDP", "CTMC"),
              IsRefused("line 2: expected the type MDP or DTMC"));
  EXPECT_THAT(LoadChanged(Drn(), "[0.4, 0.6]", "[0.4, 1.6]"),
              IsRefused("m.drn, line 22: the bounds"));
  EXPECT_THAT(LoadChanged(Drn(), "state 1", "state 2"), IsRefused("line 18: expected 'state 1'"));
  EXPECT_THAT(LoadChanged(Drn(), "[[2, 2]]", "[2, 3]"),
              IsRefused("line 18: expected a reward for each"));
  EXPECT_THAT(LoadChanged(Drn(), "[[2, 2]]", "[[2, 3]]"), IsRefused("not an interval"));
  EXPECT_THAT(LoadChanged(Drn(), "\n4\n", "\n5\n"),
              IsRefused("declares 5 choices, but there are 4"));
  EXPECT_THAT(LoadChanged(Drn(), "goal", "g\xf6l"), IsRefused("not in UTF-8"));
  EXPECT_THAT(LoadChanged(Bmdp(), "1 0 1 1 1\n", ""), IsRefused("state 1 has no transitions"));
  EXPECT_THAT(LoadChanged(Bmdp(), "0 1 2 1 1", "0 2 2 1 1"),
              IsRefused("m.txt, line 3: there is no action 2"));
  EXPECT_THAT(LoadChanged(Bmdp(), "0.1 0.3", "0.4 0.3"), IsRefused("m.txt, line 6: the bounds"));
}

TEST(IntervalFormats, AFileCutAnywhereIsRefused) {
  for (Files files : {Prism(), Drn()}) {
    for (std::string& main = files[0].second; main.size() > 1;) {
      main.resize(main.size() - (main.ends_with('\n') ? 2 : 1));
      EXPECT_THAT(Load(files), IsRefused(files[0].first + ", line ")) << main;
    }
  }
}

TEST(IntervalFormats, AHeaderCannotClaimMoreThanItsFileHolds) {
  EXPECT_THAT(LoadChanged(Prism(), "3 4 6", "2000000000 2000000000 2000000000"),
              IsRefused("cut short"));
  EXPECT_THAT(LoadChanged(Prism(), "3 4 6", "2000000000 4 6"),
              IsRefused("line 2: the header declares"));
  EXPECT_THAT(LoadChanged(Prism(), "3 4 6", "3 4 99999999999"),
              IsRefused("line 2: expected a header"));
  EXPECT_THAT(LoadChanged(Drn(), "\n3\n", "\n2000000000\n"), IsRefused("but there are 3"));
  EXPECT_THAT(LoadChanged(Bmdp(), "3 2 1\n", "2000000000 2 1\n"),
              IsRefused("more than the file can hold"));
}

TEST(Properties, OperatorsBindAsInPrism) {
  const absl::StatusOr<ModelEntry> model = Load(Prism());
  EXPECT_THAT(Solve(model, R"(Pminmin=?[X "goal"|"init"&false])"), Gives(0.4));
  EXPECT_THAT(Solve(model, R"(Pminmin=?[X !"goal"=>"init"])"), Gives(0.7));
  EXPECT_THAT(Solve(model, R"(Pminmax=? [ "init" U<=2 !("init" | !"goal") ];)"),
              Gives(0.6 + 0.3 * 0.6));
  EXPECT_THAT(Solve(model, R"("soon": Pminmin=? [ F<2 "goal" ] // One step.)"), Gives(0.4));
  EXPECT_THAT(Solve(model, R"(Pmaxmin=? [ G !"goal" ])"), Gives(1.0 / 7));
}

TEST(Properties, MistakesAreRefusedWithWhatWasExpected) {
  const absl::StatusOr<ModelEntry> model = Load(Prism());
  EXPECT_THAT(Solve(model, "Pmaxmin=? [ F goal ]"),
              IsRefused("at 'goal ]', expected a label in double quotes"));
  EXPECT_THAT(Solve(model, R"(P>=1 [ F "goal" ])"), IsRefused("tests no thresholds"));
  EXPECT_THAT(Solve(model, R"(Pmaxmin=? [ F<=1.5 "goal" ])"), IsRefused("a whole number of steps"));
  EXPECT_THAT(Solve(model, R"(Pmaxmin=? [ F "goal")"), IsRefused("at the end, expected ']'"));
  EXPECT_THAT(Solve(model, R"(R{"costs"}minmax=? [ C ])"), IsRefused("did you mean 'cost'?"));
  EXPECT_THAT(Solve(Load(Bmdp()), ""), IsRefused("property: the model has no costs or rewards"));
  EXPECT_THAT(Solve(model, "Pmax=? [ F " + std::string(10'000, '(')), IsRefused("limit of 100"));
}

TEST(Properties, TheFirstQuestionOfAFileIsTheDefault) {
  Files files = Prism();
  files.emplace_back("m.pctl",
                     "// Checks\nconst int K=1;\nP>=1 [ F \"goal\" ]\n\"first\":\nPminmin=? [\n "
                     "F<=K \"goal\" ];\nRmax=? [ C ]");
  EXPECT_THAT(Solve(Load(files), ""), Gives(0.4));
  EXPECT_THAT(Solve(Load(files), kCheapest), Gives(9));
  EXPECT_THAT(Solve(LoadChanged(files, "K \"goal\"", "K \"gaol\""), ""),
              IsRefused("line 4 of the model's properties: unknown label 'gaol'"));
}

}  // namespace
}  // namespace fettle::server
