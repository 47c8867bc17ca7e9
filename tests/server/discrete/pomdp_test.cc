// Cassandra's .pomdp files.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numeric>

#include "tests/server/discrete/support.h"
#include "tests/support/matchers.h"

namespace fettle::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;

constexpr int kActions = 3;
constexpr int kStates = 4;
constexpr int kResults = 2;

// Writes random statements, and applies each to full tables one cell at a time.
class RandomFile {
 public:
  struct Table {
    char letter;
    std::vector<int> sizes;
    Dense cells;
  };

  explicit RandomFile(int seed) : random_(seed) {
    for (int i = 0; i < 25; ++i) AddStatement(i % 3 == 0 ? moves : i % 3 == 1 ? shows : rewards);
    BalanceRows(moves);
    BalanceRows(shows);
  }

  std::string text =
      "discount: 0.9 values: reward states: T R start cost actions: 3\n"
      "observations: quiet loud start: 0.5 0 0.25 0.25\n";
  Table moves = {'T', {kActions, kStates, kStates}, Dense(kActions * kStates * kStates)};
  Table shows = {'O', {kActions, kStates, kResults}, Dense(kActions * kStates * kResults)};
  Table rewards = {
      'R', {kActions, kStates, kStates, kResults}, Dense(kActions * kStates * kStates * kResults)};

 private:
  std::string Name(int size, int index) {
    if (index < 0) return "*";
    if (size == kActions || random_.Below(2) == 0) return std::to_string(index);
    return size == kStates ? std::array{"T", "R", "start", "cost"}[index]
                           : std::array{"quiet", "loud"}[index];
  }

  // The numbers that follow `open` coordinates short of a cell.
  Dense AddBlock(const Table& table, int open, int count) {
    const int columns = table.sizes.back();
    const int form = table.letter == 'R' || open == 0 ? -1 : random_.Below(3);
    Dense block(count);
    if (form == 0) {
      text += " uniform";
      std::ranges::fill(block, 1.0 / columns);
    } else if (form == 1 && table.letter == 'T') {
      text += open == 1 ? " reset" : " identity";
      for (int i = 0; i < count; ++i) {
        block[i] = open == 1 ? std::array{0.5, 0.0, 0.25, 0.25}[i] : i / columns == i % columns;
      }
    } else {
      for (double& cell : block) {
        cell = table.letter == 'R' ? random_.Below(9) - 4 : random_.Below(3) / 8.0;
        text += fmt::format("{}{}", random_.Below(4) == 0 ? " # note: 1\n" : " ", cell);
      }
    }
    return block;
  }

  void AddStatement(Table& table) {
    const int depth = static_cast<int>(table.sizes.size());
    const int open = std::max(0, random_.Below(5) - 2);
    std::vector<int> given;
    int count = 1;
    text += table.letter;
    for (int i = 0; i < depth; ++i) {
      if (i >= depth - open) {
        count *= table.sizes[i];
        continue;
      }
      given.push_back(random_.Below(5) < 2 ? -1 : random_.Below(table.sizes[i]));
      text += (random_.Below(2) == 0 ? ":" : " : ") + Name(table.sizes[i], given.back());
    }
    const Dense block = AddBlock(table, open, count);
    text += '\n';
    for (int cell = 0; cell < table.cells.size(); ++cell) {
      bool matches = true;
      for (int i = depth - open - 1, rest = cell / count; i >= 0; rest /= table.sizes[i--]) {
        matches = matches && (given[i] < 0 || given[i] == rest % table.sizes[i]);
      }
      if (matches) table.cells[cell] = block[cell % count];
    }
  }

  void BalanceRows(Table& table) {
    const int columns = table.sizes.back();
    for (int i = 0; i < kActions * kStates; ++i) {
      const std::span<double> row = std::span(table.cells).subspan(i * columns, columns);
      if (std::accumulate(row.begin(), row.end(), 0.0) == 1) continue;
      text += fmt::format("{}: {} : {}", table.letter, i / kStates, i % kStates);
      if (const std::optional<int> column = Balance(row, random_)) {
        text += fmt::format(" : {} {}\n", *column, row[*column]);
      } else {
        text += " uniform\n";
        std::ranges::fill(row, 1.0 / columns);
      }
    }
  }

  Random random_;
};

TEST(PomdpFile, RandomStatementsGiveTheTablesThatTheySpellOut) {
  for (int seed = 0; seed < 300; ++seed) {
    const RandomFile file(seed);
    const DiscreteModel model = ValueOf(ModelFile{"m.POMDP", file.text}.Read());
    Dense moves;
    Dense shows;
    for (int row = 0; row < kActions * kStates; ++row) {
      const DiscreteAction& action = model.actions[row / kStates];
      const ChanceRows& seen = model.inspections[action.inspections.at(0)].shows;
      std::ranges::copy(Densely(action.to[row % kStates], kStates), std::back_inserter(moves));
      std::ranges::copy(Densely(seen[row % kStates], kResults), std::back_inserter(shows));
      double reward = 0;
      for (int i = 0; i < kStates * kResults; ++i) {
        reward += file.moves.cells[row * kStates + i / kResults] *
                  file.shows.cells[row / kStates * kStates * kResults + i] *
                  file.rewards.cells[row * kStates * kResults + i];
      }
      ASSERT_EQ(-action.costs[row % kStates], reward) << file.text;
    }
    ASSERT_EQ(moves, file.moves.cells) << file.text;
    ASSERT_EQ(shows, file.shows.cells) << file.text;
  }
}

class SealFile : public ::testing::Test {
 protected:
  absl::StatusOr<DiscreteModel> With(const std::string& from, const std::string& to) const {
    return seal_.With(from, to).Read();
  }

  const ModelFile seal_ = ModelFile::OfExample("seal.pomdp");
};

TEST_F(SealFile, KeepsCostsAndSharesEqualObservations) {
  const DiscreteModel model = ValueOf(With("R: run", "O: reseal : tight 0.95 0.05\nR: run"));
  EXPECT_FALSE(model.in_rewards);
  EXPECT_THAT(model.actions[0].costs, ElementsAre(0, 1, 12));
  EXPECT_EQ(model.inspections.size(), 1);
  EXPECT_EQ(ValueOf(With(" 15", " 3000000000")).actions[1].costs[0], 3e9);
  EXPECT_EQ(ValueOf(With(" 15", " - 1.5e1")).actions[1].costs[0], -15);
}

TEST_F(SealFile, TakesEveryFormOfStart) {
  const double third = 1.0 / 3;
  for (const auto& [form, start] :
       std::vector<std::pair<std::string, Dense>>{{"", {third, third, third}},
                                                  {"start: uniform", {third, third, third}},
                                                  {"start: 0.33 0.33 0.33", {third, third, third}},
                                                  {"start:\n0 0 1", {0, 0, 1}},
                                                  {"start: weeping", {0, 1, 0}},
                                                  {"start: 2", {0, 0, 1}},
                                                  {"start include: tight 2", {0.5, 0, 0.5}},
                                                  {"start exclude : tight", {0, 0.5, 0.5}}}) {
    const DiscreteModel model = ValueOf(With("start: tight", form));
    EXPECT_THAT(Densely(model.start, 3), Pointwise(DoubleNear(1e-15), start)) << form;
    EXPECT_THAT(Densely(model.actions[1].to[2], 3), Pointwise(DoubleNear(1e-15), start)) << form;
  }
}

TEST_F(SealFile, ForgivesOnlyPrintedRounding) {
  for (const char* row :
       {"0.333 0.333 0.333", "0.666 0.333 0", "3.3e-1 0.33 0.33", "0.9 0.100004 0"}) {
    const Dense read = Densely(ValueOf(With("0.9 0.1 0.0", row)).actions[0].to[0], 3);
    EXPECT_NEAR(read[0] + read[1] + read[2], 1, 1e-15);
  }
  for (const char* row : {"0.3 0.3 0.3", "0.85 0.14 0.00", "0.500000 0.499000 0", "0.7 0.2 0.09"}) {
    EXPECT_THAT(With("0.9 0.1 0.0", row), IsRefused("line 10: in T for action 'run'")) << row;
  }
}

TEST_F(SealFile, ReadsTheSameAsOtherSystemsSaveIt) {
  for (const std::string line_end : {"\r\n", "\r"}) {
    ModelFile saved = {"m.pomdp", "\xef\xbb\xbf"};
    for (const char c : seal_.text) saved.text += c == '\n' ? line_end : std::string(1, c);
    EXPECT_EQ(BruteForceCost(ValueOf(saved.Read()), 5), BruteForceCost(ValueOf(seal_.Read()), 5));
    EXPECT_THAT(saved.With("0.8", "0.7").Read(), IsRefused("line 11"));
  }
}

TEST_F(SealFile, NamesEachFault) {
  for (const auto& [from, to, words] : std::vector<std::array<std::string, 3>>{
           {"0.8 0.2", "0.8 0.7",
            "line 11: in T for action 'run' and state 'weeping', the chances sum to 1.5"},
           {"0.40", "0.90", "line 17: in O for action 'run' and state 'weeping'"},
           {"T: reseal : *", "T: reseal : 0", "'weeping', the chances sum to 0, not 1; no entry"},
           {"T: reseal", "T: resael", "line 13: unknown action 'resael'; did you mean 'reseal'?"},
           {": leaking :", ": 3 :", "line 21: unknown state '3'; the states are numbered"},
           {"discount: 0.95", "discount: 1", "line 2: discount: with discount 1 and no horizon"},
           {"discount: 0.95", "discount: 0,95", "line 2: expected a number, not '0,95'"},
           {"discount", "discuont", "did you mean 'discount'?"},
           {"values: cost", "", "add 'values: reward' or 'values: cost'"},
           {"values: cost", "values: cost values: reward", "line 3: this was given before"},
           {"observations: dry damp", "", "'observations:' must come before"},
           {"dry damp", "dry dry", "line 6: the observation 'dry' is listed twice"},
           {"dry damp", "dry d\xe4mp", "is not UTF-8"},
           {"0.0 0.0 1.0", "", "line 9: this takes 9 numbers, but has 6"},
           {"0.0 0.0 1.0", "0 0 1 0",
            "line 12: '0' is one number more than the statement on line 9"},
           {"0.9 0.1 0.0", "1.1 -0.1 0", "line 10: a chance is from 0 to 1, not -0.1"},
           {" 15\n", "", "line 22: the file is cut short"},
           {" 15", " nan", "expected a number, not 'nan'"},
           {" 15", " 1e300", "at most 1e+30"},
           {"start: tight", "start exclude: 0 1 2", "no state is left"}}) {
    EXPECT_THAT(With(from, to), IsRefused(words));
  }
}

ModelFile Numbered(const std::string& states, const std::string& entries) {
  return {"m.pomdp", "discount: 0.9\nvalues: cost\nactions: 2\nobservations: 1\nstates: " + states +
                         "\nO: * uniform\n" + entries};
}

TEST(PomdpFile, RefusesWhatIsPastTheMemoryLimit) {
  EXPECT_THAT(Numbered("99999999999", "").Read(), IsRefused("line 5: with 99999999999 states"));
  EXPECT_THAT(Numbered("3000000", "").Read(), IsRefused("past the memory limit of 100 MB"));
  EXPECT_THAT(Numbered("20000", "T: * uniform").Read(),
              IsRefused("line 7: with T's rows of up to 20000 chances"));
}

TEST(PomdpFile, WildcardsCostNothingWhereTheyGiveNothing) {
  constexpr int kMany = 50'000;
  std::string entries = "T: * uniform\nT: * : * : * 0\n";
  for (int i = 0; i < kMany; ++i) entries += fmt::format("T:*:*:{0} 0\nR:*:*:{0}:* {0}\n", i);
  const DiscreteModel model = ValueOf(Numbered("50000", entries + "T: * : * : 7 1").Read());
  EXPECT_EQ(model.actions[1].to.entries().size(), kMany);
  EXPECT_EQ(model.actions[1].costs.back(), 7);
}

TEST(PomdpFile, WithoutObservationsTheStateIsSeen) {
  const DiscreteModel model =
      ValueOf(ModelFile{"m.pomdp",
                        "discount: 0.5 values: cost states: 2 actions: 2 start: 1 T: * uniform\n"
                        "R: 0  0 0 6 2  R: 1 : 0  3 3  R: 1 : 1 : * 1"}
                  .Read());
  EXPECT_EQ(BruteForceCost(model, 2), 1 + 0.5 * (0.5 * 0 + 0.5 * 1));
}

}  // namespace
}  // namespace fettle::testing
