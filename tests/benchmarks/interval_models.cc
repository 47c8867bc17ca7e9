#include "tests/benchmarks/interval_models.h"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "core/base/random.h"
#include "fettle/client.h"
#include "server/formats/interval/interval_files.h"
#include "server/kinds/interval_spec.h"
#include "tests/support/matchers.h"

namespace fettle {
namespace {

using States = std::vector<StateIndex>;
using testing::ValueOf;

constexpr char kUntil[] = R"(Pmaxmin=? [ !"avoid" U "reach" ])";

IntervalModel Read(const std::filesystem::path& path) {
  const server::ModelDraft draft = ValueOf(server::ReadModelFiles(ValueOf(ReadModelFiles(path))));
  return ValueOf(Compile(server::ToIntervalSpec(draft.model)));
}

// Each of a state's four rows has one successor in each of `successors` equal blocks of states.
IntervalModel RandomModel(int states, int successors) {
  constexpr int kActions = 4;
  Random random(1);
  TableSpec table = {.choice_counts = std::vector(states, kActions),
                     .successor_counts = std::vector(states * kActions, successors),
                     .start = 2};
  const int block = states / successors;
  for (int row = 0; row < states * kActions; ++row) {
    std::vector<double> weights(successors);
    for (double& weight : weights) weight = 0.01 + random.Uniform();
    const double sum = std::reduce(weights.begin(), weights.end());
    for (int i = 0; i < successors; ++i) {
      table.successors.push_back(i * block + random.Below(block));
      table.lower.push_back(0.5 * weights[i] / sum);
      table.upper.push_back(1.5 * weights[i] / sum);
    }
  }
  for (StateIndex state = 0; state < states; state += 50) {
    table.labels["reach"].push_back(state);
    table.labels["avoid"].push_back(state + 1);
  }
  return ValueOf(Compile({.table = std::move(table)}));
}

}  // namespace

std::vector<std::string> WriteIntervalModels(const std::filesystem::path& cases,
                                             const std::filesystem::path& folder) {
  std::vector<std::string> stems;
  const auto write = [&](const std::string& name, IntervalModel model, const char* property) {
    model.rewards = {{}};
    for (std::int64_t state = 0; state < model.rows.state_count(); ++state) {
      model.rewards[0].states.push_back(static_cast<double>(7919 * state % 1000) / 1000);
    }
    const v1::FileSet files =
        ValueOf(server::WriteIntervalFiles(model, property, name + ".tra")).files();
    if (!WriteModelFiles(files, folder, /*replace=*/true).ok())
      throw std::runtime_error("cannot write " + name);
    stems.push_back(folder / name);
  };

  if (!cases.empty()) {
    write("robot207", Read(cases / "robot207/multiObj_robotIMDP.tra"),
          R"(Pmaxmin=? [ F "reach" ])");

    IntervalModel coin = Read(cases / "prism/coin4_K2.tra");
    States reach;
    std::ranges::set_intersection(coin.labels["finished"], coin.labels["all_coins_equal_1"],
                                  std::back_inserter(reach));
    coin.labels = {{"reach", reach}};
    write("coin4", std::move(coin), R"(Pminmin=? [ F "reach" ])");

    IntervalModel zeroconf = Read(cases / "prism/zeroconf_dl.tra");
    States avoid;
    std::ranges::set_difference(zeroconf.labels["fresh"], zeroconf.labels["late"],
                                std::back_inserter(avoid));
    zeroconf.labels = {{"reach", zeroconf.labels["late"]}, {"avoid", avoid}};
    write("zeroconf", std::move(zeroconf), kUntil);
  }
  write("dense", RandomModel(1'000, 1'000), kUntil);
  write("sparse", RandomModel(20'000, 50), kUntil);
  return stems;
}

}  // namespace fettle
