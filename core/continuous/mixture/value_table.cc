#include "core/continuous/mixture/value_table.h"

#include <algorithm>
#include <utility>

namespace fettle::mixture {

ValueTable::ValueTable(std::span<const Component> components, std::span<const int> uses,
                       const Range& domain)
    : variables_(domain.size), positions_(components.size()) {
  std::vector<Component> kept;
  for (std::size_t k = 0; k < components.size(); ++k) {
    positions_[k] = static_cast<int>(kept.size());
    if (uses[k] > 0) kept.push_back(components[k]);
  }
  bank_ = Bank(kept, domain);
  bytes_ = bank_.bytes();
}

void ValueTable::AddStage(std::span<const Alpha> alphas) {
  Stage& stage = stages_.emplace_back(Stage{.alphas = {alphas.begin(), alphas.end()}});
  const std::size_t stride = PadToBlock(static_cast<int>(alphas.size()));
  std::vector<int> rows(bank_.size(), -1);
  for (Alpha& alpha : stage.alphas) {
    for (int& component : alpha.terms.components) {
      component = positions_[component];
      rows[component] = 0;
    }
    bytes_ += sizeof(Alpha) + alpha.terms.components.size() * (sizeof(int) + sizeof(float));
  }
  for (int k = 0; k < bank_.size(); ++k) {
    if (rows[k] < 0) continue;
    rows[k] = static_cast<int>(stage.components.size());
    stage.components.push_back(k);
  }
  stage.weights.resize(stage.components.size() * stride);
  for (std::size_t j = 0; j < alphas.size(); ++j) {
    const Terms& terms = stage.alphas[j].terms;
    for (std::size_t t = 0; t < terms.components.size(); ++t) {
      stage.weights[rows[terms.components[t]] * stride + j] = terms.weights[t];
    }
  }
  bytes_ += sizeof(Stage) + stage.components.size() * (sizeof(int) + stride * sizeof(float));
}

std::span<const float> ValueTable::Values(int stage, const Mixture& belief, Scratch& scratch) const {
  const Stage& table = stages_[stage];
  scratch.masses.resize(bank_.size());
  bank_.FindMasses(belief, scratch.masses.data());

  // Narrow components far from the belief have no mass, and their rows are not read.
  scratch.rows.resize(table.components.size());
  scratch.weights.resize(table.components.size());
  std::size_t count = 0;
  for (int row = 0; row < std::ssize(table.components); ++row) {
    scratch.rows[count] = row;
    scratch.weights[count] = scratch.masses[table.components[row]];
    count += scratch.weights[count] > 0 ? 1 : 0;
  }
  const int stride = PadToBlock(static_cast<int>(table.alphas.size()));
  scratch.values.assign(stride, 0);
  AddRows({{scratch.rows.data(), count}, {scratch.weights.data(), count}, stride},
          table.weights.data(), stride, scratch.values.data());
  return {scratch.values.data(), table.alphas.size()};
}

double ValueTable::ValueAt(const Alpha& alpha, const Vector& state, Scratch& scratch) const {
  const Gaussian point = {.size = variables_, .mean = state};
  scratch.masses.resize(bank_.size());
  bank_.FindMasses({&point, 1}, scratch.masses.data());
  return alpha.terms.Value(scratch.masses);
}

}  // namespace fettle::mixture
