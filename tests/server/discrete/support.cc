#include "tests/server/discrete/support.h"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "core/base/errors.h"
#include "server/formats/model_files.h"
#include "server/kinds/discrete/discrete_spec.h"
#include "tests/support/process.h"

namespace fettle::testing {
namespace {

// The chances are not scaled: they include that of the history.
using Weights = std::map<int, double>;

double CostFrom(const DiscreteModel& model, const Weights& weights, int steps) {
  if (steps == 0) return 0;
  double least = std::numeric_limits<double>::infinity();
  for (const DiscreteAction& action : model.actions) {
    const auto allowed = [&](const auto& weight) { return action.AllowedIn(weight.first); };
    if (!std::ranges::all_of(weights, allowed)) continue;
    for (const int index : action.inspections) {
      const DiscreteInspection& look = model.inspections[index];
      double cost = 0;
      std::map<std::pair<int, int>, Weights> later;
      for (const auto& [state, weight] : weights) {
        cost += weight * (action.costs[state] + (look.costs.empty() ? 0 : look.costs[state]));
        for (const Chance& next : action.to[state]) {
          for (const Chance& seen : look.shows[next.index]) {
            later[{model.ObservedIn(next.index), seen.index}][next.index] +=
                model.discount * weight * next.weight * seen.weight;
          }
        }
      }
      for (const auto& [seen, own] : later) cost += CostFrom(model, own, steps - 1);
      least = std::min(least, cost);
    }
  }
  return least;
}

}  // namespace

ModelFile ModelFile::OfExample(const std::string& name) {
  std::ifstream file(Example(name));
  return {name, {std::istreambuf_iterator<char>(file), {}}};
}

ModelFile ModelFile::With(const std::string& from, const std::string& to) const {
  return {name, std::string(text).replace(text.find(from), from.size(), to)};
}

absl::StatusOr<DiscreteModel> ModelFile::Read(std::size_t memory_bytes) const {
  v1::FileSet files;
  files.add_files()->set_name(name);
  files.mutable_files(0)->set_content(text);
  FETTLE_ASSIGN_OR_RETURN(const server::ModelDraft draft,
                          server::ReadModelFiles(files, memory_bytes));
  const auto model = server::ToDiscreteModel(draft.model, memory_bytes);
  if (!model.ok()) return draft.locate(model.status());
  return **model;
}

Dense Densely(std::span<const Chance> row, int columns) {
  Dense dense(columns);
  for (const Chance& chance : row) dense.at(chance.index) = chance.weight;
  return dense;
}

std::optional<int> Balance(std::span<double> row, Random& random) {
  const int column = random.Below(static_cast<int>(row.size()));
  const double rest = std::accumulate(row.begin(), row.end(), -row[column]);
  if (rest > 1) return std::nullopt;
  row[column] = 1 - rest;
  return column;
}

double BruteForceCost(const DiscreteModel& model, int steps) {
  std::map<int, Weights> starts;
  for (const Chance& first : model.start) {
    starts[model.ObservedIn(first.index)][first.index] = first.weight;
  }
  double cost = 0;
  for (const auto& [seen, weights] : starts) cost += CostFrom(model, weights, steps);
  return cost;
}

}  // namespace fettle::testing
