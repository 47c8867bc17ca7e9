#include <gmock/gmock.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <string>

#include "core/base/errors.h"
#include "server/formats/model_files.h"
#include "server/formats/scalars.h"
#include "server/formats/yaml_message.h"
#include "tests/support/matchers.h"
#include "tests/support/models.h"

namespace fettle::server {
namespace {

using testing::IsRefused;
using testing::kWearModel;
using testing::ValueOf;
using testing::WearModelWith;

absl::StatusOr<ModelDraft> Read(const std::string& text) {
  return ReadModelFiles(testing::FileRequest(text).files());
}

// Text format sorts maps, so equal models give equal text.
std::string Meaning(const std::string& text) { return ValueOf(Read(text)).model.DebugString(); }

TEST(ModelFile, FillsTheMessageFieldByField) {
  const v1::Model model = ValueOf(Read(kWearModel)).model;
  EXPECT_EQ(model.name(), "Shaft wear");
  EXPECT_EQ(model.step_length().seconds(), 30 * 86'400);
  EXPECT_EQ(model.parameters().at("drift"), 0.1);
  const v1::ContinuousPomdp& pomdp = model.continuous_pomdp();
  EXPECT_FALSE(pomdp.has_horizon());
  EXPECT_EQ(pomdp.variables(0).unit(), "mm");
  EXPECT_EQ(pomdp.actions(0).next().at("wear").mean(), "wear + drift");
  EXPECT_EQ(pomdp.inspections(2).grades(1).name(), "2");
}

TEST(ModelFile, WithoutANameTakesTheFilesStem) {
  EXPECT_EQ(ValueOf(Read(WearModelWith("name: Shaft wear", ""))).model.name(), "m");
}

TEST(ModelFile, ProtobufsOwnJsonReadsBack) {
  std::string json;
  ASSERT_TRUE(
      google::protobuf::util::MessageToJsonString(ValueOf(Read(kWearModel)).model, &json).ok());
  EXPECT_EQ(Meaning(json), Meaning(kWearModel));
}

TEST(ModelFile, JsonMayEscapeACharacterAsAPairOfSurrogates) {
  v1::FileSet files = testing::FileRequest(R"({"name": "\ud83d\udd27 \\ud83d \u00e4"})").files();
  files.mutable_files(0)->set_name("m.json");
  EXPECT_EQ(ValueOf(ReadModelFiles(files)).model.name(), "\U0001f527 \\ud83d \u00e4");
}

TEST(ModelFile, WindowsLineEndsAndByteOrderMarksChangeNothing) {
  std::string utf8 = "\xef\xbb\xbf";
  std::string utf16 = "\xff\xfe";
  for (const char c : std::string(kWearModel)) {
    utf8 += c == '\n' ? "\r\n" : std::string(1, c);
    utf16 += {c, '\0'};
  }
  EXPECT_EQ(Meaning(utf8), Meaning(kWearModel));
  EXPECT_EQ(Meaning(utf16), Meaning(kWearModel));
}

TEST(ModelFile, ATypographicMinusIsAMinus) {
  EXPECT_EQ(Meaning(WearModelWith("drift: 0.1", "drift: \u22120.1")),
            Meaning(WearModelWith("drift: 0.1", "drift: -0.1")));
}

TEST(ModelFile, OnlyAParameterMayBeLeftToFillIn) {
  EXPECT_THAT(ValueOf(Read("parameters: {a: FILL_IN}")).model.parameters().at("a"),
              ::testing::IsNan());
  EXPECT_THAT(Read(WearModelWith("0.8", "FILL_IN")), IsRefused("expected a finite number"));
}

TEST(ModelFile, AListFillsAMessagesFieldsInOrder) {
  EXPECT_EQ(Meaning(WearModelWith("{mean: 0.1, sd: 0.1}", "[0.1, 0.1]")), Meaning(kWearModel));
}

TEST(ModelFile, AMessageOfOneMapIsWrittenAsThatMap) {
  v1::IndependentNormals normals;
  ASSERT_TRUE(FillMessage("f", ValueOf(YamlTree::Parse("f", "x: [1, 2]")), normals).ok());
  EXPECT_EQ(normals.variables().at("x").sd(), 2);
}

TEST(ModelFile, AMergeKeyAddsOnlyWhatIsNotGiven) {
  const v1::Model model = ValueOf(Read(R"(continuous_pomdp:
  initial:
    a: &new {mean: 1, sd: 2}
    b: {<<: *new, sd: 3}
    c: *new)"))
                              .model;
  const auto& initial = model.continuous_pomdp().initial();
  EXPECT_EQ(initial.at("b").mean(), "1");
  EXPECT_EQ(initial.at("b").sd(), "3");
  EXPECT_EQ(initial.at("c").sd(), "2");
}

TEST(ModelFile, EachMistakeIsRefusedWithItsLineFieldAndCause) {
  struct Mistake {
    std::string from;
    std::string to;
    std::string message;
  };
  const Mistake mistakes[] = {
      {"discount", "discuont",
       "line 5: continuous_pomdp: unknown key 'discuont'; did you mean 'discount'?"},
      {"cost: 10", "cost: 10\n      cost: 9",
       "line 17: continuous_pomdp.actions[1]: the key 'cost' is given twice, first on line 16"},
      {"{drift: 0.1}", "{drift: 0.1, drift: 0.2}",
       "line 3: parameters: the key 'drift' is given twice"},
      {"wear + drift", "max(0, wear)",
       "line 14: continuous_pomdp.actions[0].next.wear.mean: 'max(0' lacks a ')'"},
      {"drift: 0.1", "drift: 0,1", "line 3: parameters: '1' stands alone; YAML splits at a comma"},
      {"cost: 50", "cost:50", "put a space after the colon"},
      {"0.8", "0,8", "line 5: continuous_pomdp.discount: expected a finite number, not '0,8'"},
      {"0.8", ".nan", "expected a finite number"},
      {"0.8", "1e999", "expected a finite number"},
      {"discount: 0.8", "horizon: 2.5",
       "line 5: continuous_pomdp.horizon: expected a whole number"},
      {"discount: 0.8", "horizon: 3000000000", "expected a whole number up to 2147483647"},
      {"cost: 10", "cost:", "line 16: continuous_pomdp.actions[1].cost: has no value"},
      {"cost: 10", "cost: [10]", "expected one value"},
      {"cost: 10", "cost: !env COST", "line 16: the tag '!env'"},
      {"cost: 10", "cost: *dear", "line 16: no anchor '&dear'"},
      {"{mean: 0.1, sd: 0.1}", "[0, 1, 2]", "has 3 items, but stands for [mean, sd]"},
      {"{mean: 0.1, sd: 0.1}", "0.1",
       "line 9: continuous_pomdp.initial.wear: expected a map with keys among mean, sd"},
      {"- {name: wear", "{name: wear", "line 7: continuous_pomdp.variables: expected a list"},
      {"30d", "30m", "line 2: step_length: expected a number and one of"},
      {"  discount", "\tdiscount", "use spaces, not tabs"},
      {"Shaft",
       "Sch\xe4"
       "ft",
       "line 1: invalid trailing UTF-8 octet; save the file as UTF-8"},
      {"name: Shaft", "name:\u00a0Shaft", "line 1 has a no-break space"},
      {"step_length", "---\nstep_length", "line 3: a second document"},
  };
  for (const auto& [from, to, message] : mistakes) {
    EXPECT_THAT(Read(WearModelWith(from, to)), IsRefused(message));
  }
  EXPECT_THAT(Read("# Nothing yet.\n"), IsRefused("m.yaml, line 1: the file is empty"));
}

TEST(ModelFile, AFieldErrorGetsTheLineOfItsFieldOrOfTheNearestAroundIt) {
  const ModelDraft draft = ValueOf(Read(kWearModel));
  EXPECT_THAT(draft.locate(FieldError("continuous_pomdp.inspections[2].sd", "bad")),
              IsRefused("m.yaml, line 25: continuous_pomdp.inspections[2].sd: bad"));
  EXPECT_THAT(draft.locate(FieldError("continuous_pomdp.actions[1].reward", "bad")),
              IsRefused("line 15"));
}

TEST(YamlTree, FindsAKeyThatHasDots) {
  EXPECT_EQ(ValueOf(YamlTree::Parse("f", "a: 1\na.b:\n  c: 2\n")).LineOf("a.b.c"), 3);
}

TEST(YamlTree, DeepBracketsAreRefusedAtTheLimit) {
  EXPECT_THAT(Read(std::string(5'000'000, '[')), IsRefused("limit of 32 levels"));
}

TEST(YamlTree, AliasesThatMultiplyAreRefusedAtTheLimit) {
  std::string text = "- &a [x, x]\n";
  for (int i = 0; i < 60; ++i) text += "- &a [*a, *a]\n";
  EXPECT_THAT(Read(text), IsRefused("aliases expand past the limit of 16 MB"));
}

TEST(YamlTree, TooManyValuesAreRefusedAtTheLimit) {
  std::string text;
  for (std::size_t i = 0; i < kMaxYamlValues; ++i) text += "-\n";
  EXPECT_THAT(Read(text), IsRefused("limit of 10000000 values"));
}

TEST(Scalars, LengthsOfTimeHaveSymbolsAndWords) {
  EXPECT_EQ(ValueOf(ParseSeconds("250h")), 900'000);
  EXPECT_EQ(ValueOf(ParseSeconds("1.5 Days")), 129'600);
  EXPECT_EQ(ValueOf(ParseSeconds("12mo")), ValueOf(ParseSeconds("1 year")));
  EXPECT_THAT(ParseSeconds("0d"), IsRefused("above 0"));
  EXPECT_THAT(ParseSeconds("30"), IsRefused("such as 30d"));
}

}  // namespace
}  // namespace fettle::server
