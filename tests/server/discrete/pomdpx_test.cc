// POMDPX files.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <numeric>

#include "tests/server/discrete/support.h"
#include "tests/support/matchers.h"

namespace fettle::testing {
namespace {

using ::testing::ElementsAre;

using Values = std::map<std::string, int>;

// y is declared first, but x is observed. Every variable has two values.
constexpr char kVariables[] = R"(<pomdpx><Discount>0.9</Discount><Variable>
<StateVar vnamePrev="y0" vnameCurr="y1"><NumValues>2</NumValues></StateVar>
<StateVar vnamePrev="x0" vnameCurr="x1" fullyObs="true"><NumValues>2</NumValues></StateVar>
<ObsVar vname="o"><NumValues>2</NumValues></ObsVar><ObsVar vname="p"><NumValues>2</NumValues></ObsVar>
<ActionVar vname="a"><NumValues>2</NumValues></ActionVar>
<RewardVar vname="r"/><RewardVar vname="q"/></Variable>)";

// Writes random entries, and applies each to a full table one cell at a time.
class RandomFunction {
 public:
  RandomFunction(const std::string& variable, std::vector<std::string> parents, Random& random)
      : random_(random), chances_(variable != "r" && variable != "q"), names_(std::move(parents)) {
    const std::string head =
        fmt::format("<Var>{}</Var><Parent>{}</Parent>", variable,
                    names_.empty() ? "null" : fmt::to_string(fmt::join(names_, " ")));
    if (chances_) names_.push_back(variable);
    cells_.resize(1 << names_.size());
    for (int i = 0; i < 6; ++i) AddRandomEntry();
    for (int row = 0; chances_ && row < cells_.size(); row += 2) BalanceRow(row);
    xml = fmt::format("<{0}>{1}<Parameter>{2}</Parameter></{0}>", chances_ ? "CondProb" : "Func",
                      head, xml);
  }

  double operator()(const Values& values) const {
    int cell = 0;
    for (const std::string& name : names_) cell = 2 * cell + values.at(name);
    return cells_[cell];
  }

  std::string xml;

 private:
  // `pattern` has '0', '1', '*' or '-' for each variable.
  void AddEntry(const std::string& pattern, const Dense& numbers, const std::string& keyword = "") {
    std::string instance;
    for (int i = 0; i < pattern.size(); ++i) {
      const char letter = names_[i] == "a" ? 'a' : names_[i].size() == 1 ? 'o' : 's';
      instance += fmt::format(" {}{}", pattern[i] < '0' ? ' ' : letter, pattern[i]);
    }
    xml += fmt::format("<Entry><Instance>{0}</Instance><{1}>{2}</{1}></Entry>\n", instance,
                       chances_ ? "ProbTable" : "ValueTable",
                       keyword.empty() ? fmt::to_string(fmt::join(numbers, " ")) : keyword);
    for (int cell = 0; cell < cells_.size(); ++cell) {
      int number = 0;
      bool matches = true;
      for (int i = 0; i < pattern.size(); ++i) {
        const int value = cell >> (pattern.size() - 1 - i) & 1;
        if (pattern[i] == '-') number = 2 * number + value;
        matches = matches && pattern[i] != '1' - value;
      }
      if (matches) cells_[cell] = numbers[number];
    }
  }

  void AddRandomEntry() {
    std::string pattern(names_.size(), ' ');
    for (char& c : pattern) c = "01*-"[random_.Below(4)];
    Dense numbers(1 << std::ranges::count(pattern, '-'));
    if (chances_ && numbers.size() == 4 && pattern.back() == '-') {
      AddEntry(pattern, {1, 0, 0, 1}, "identity");
    } else if (chances_ && random_.Below(5) == 0) {
      AddEntry(pattern, Dense(numbers.size(), 0.5), "uniform");
    } else {
      for (double& number : numbers)
        number = chances_ ? random_.Below(4) / 4.0 : random_.Below(7) - 3;
      AddEntry(pattern, numbers);
    }
  }

  void BalanceRow(int first) {
    if (cells_[first] + cells_[first + 1] == 1) return;
    const int cell = first + *Balance(std::span(cells_).subspan(first, 2), random_);
    AddEntry(fmt::format("{:0{}b}", cell, names_.size()), {cells_[cell]});
  }

  Random& random_;
  bool chances_;
  std::vector<std::string> names_;
  Dense cells_;
};

TEST(PomdpxFile, RandomFactorsMultiplyOutToTheirProduct) {
  for (int seed = 0; seed < 60; ++seed) {
    Random random(seed);
    const RandomFunction y0("y0", {"x0"}, random);
    const RandomFunction x0("x0", {}, random);
    const RandomFunction y1("y1", {"a", "x1", "y0"}, random);
    const RandomFunction x1("x1", {"y0", "x0", "a"}, random);
    const RandomFunction o("o", {"y1", "p"}, random);
    const RandomFunction p("p", {"a", "x1", "y1"}, random);
    const RandomFunction r("r", {"a", "x0", "y0"}, random);
    const RandomFunction q("q", {"y0", "x1", seed % 2 == 0 ? "o" : "a"}, random);
    const std::string xml = fmt::format(
        "{}<InitialStateBelief>{}</InitialStateBelief><StateTransitionFunction>{}"
        "</StateTransitionFunction><ObsFunction>{}</ObsFunction><RewardFunction>{}"
        "</RewardFunction></pomdpx>",
        kVariables, y0.xml + x0.xml, y1.xml + x1.xml, o.xml + p.xml, r.xml + q.xml);
    const DiscreteModel model = ValueOf(ModelFile{"m.pomdpx", xml}.Read());
    ASSERT_THAT(model.observed, ElementsAre(0, 0, 1, 1));

    for (int row = 0; row < 8; ++row) {
      const DiscreteAction& action = model.actions[row / 4];
      const ChanceRows& shows = model.inspections[action.inspections.at(0)].shows;
      double reward = 0;
      for (int i = 0; i < 16; ++i) {
        const Values at = {{"a", row / 4},    {"x0", row / 2 % 2}, {"y0", row % 2}, {"x1", i / 8},
                           {"y1", i / 4 % 2}, {"o", i / 2 % 2},    {"p", i % 2}};
        ASSERT_EQ(Densely(model.start, 4)[row % 4], x0(at) * y0(at)) << xml;
        ASSERT_EQ(Densely(action.to[row % 4], 4)[i / 4], x1(at) * y1(at)) << xml;
        ASSERT_EQ(Densely(shows[i / 4], 4)[i % 4], o(at) * p(at)) << xml;
        reward += x1(at) * y1(at) * o(at) * p(at) * (r(at) + q(at));
      }
      ASSERT_EQ(-action.costs[row % 4], reward) << xml;
    }
  }
}

TEST(PomdpxFile, NamesStatesByTheirValues) {
  const DiscreteModel model = ValueOf(ModelFile::OfExample("filter.pomdpx").Read());
  EXPECT_THAT(model.state_names,
              ElementsAre("dry/clean", "dry/clogged", "wet/clean", "wet/clogged"));
  EXPECT_EQ(model.variables[0].name, "season");
  EXPECT_THAT(model.actions[1].costs, ElementsAre(-3, 5, 1, 3));
  EXPECT_EQ(model.inspections.size(), 1);
}

TEST(PomdpxFile, NamesEachFault) {
  const ModelFile file = ModelFile::OfExample("filter.pomdpx");
  for (const auto& [from, to, words] : std::vector<std::array<std::string, 3>>{
           {"0.6 0.4", "0.6 0.9",
            "line 37: for 'mesh_1' given work = run, season_0 = wet, mesh_0 = clean, the chances "
            "sum to 1.5"},
           {"0.6 0.4", "0.6", "line 37: the <Instance> takes 4 numbers, but there are 3"},
           {"run - clean", "run - claen", "line 37: mesh_0: unknown value 'claen'; did you mean"},
           {"run - clean -", "run - -", "line 37: expected 4 values"},
           {"work mesh_1", "work mesh_0", "'mesh_0' cannot be used in <ObsFunction>"},
           {"work season_0<", "work saeson_0<", "did you mean 'season_0'?"},
           {"work season_0<", "work season_1<", "among its own ancestors"},
           {"type=\"TBL\"", "type=\"DD\"", "line 19: type 'DD' is not supported"},
           {"\"true\"", "\"yes\"", "fullyObs is 'true' or 'false'"},
           {"<RewardVar", "<ObsVra/><RewardVar", "did you mean 'ObsVar'?"},
           {"<RewardVar", "<RewardVar vname=\"r\"/><RewardVar", "each <RewardVar> needs a <Func>"},
           {">0.9<", ">1<", "line 5: discount: with discount 1 and no horizon"},
           {"</pomdpx>", "", "this is not whole XML"},
           {"<ValueEnum>dry wet</ValueEnum>", "<NumValues>2000000000</NumValues>",
            "memory limit"}}) {
    EXPECT_THAT(file.With(from, to).Read(), IsRefused(words));
  }
}

}  // namespace
}  // namespace fettle::testing
