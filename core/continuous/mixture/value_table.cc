#include "core/continuous/mixture/value_table.h"

#include <algorithm>
#include <utility>

namespace fettle::mixture {

ValueTable::ValueTable(std::span<const Component> components, std::span<const int> uses,
                       const Range& domain)
    : domain_(domain), positions_(components.size()) {
  for (std::size_t k = 0; k < components.size(); ++k) {
    positions_[k] = count_components();
    if (uses[k] > 0) components_.push_back(components[k]);
  }
  bank_ = Bank(components_, domain);
  bytes_ = bank_.bytes() + components_.size() * sizeof(Component);
}

void ValueTable::AddStage(std::span<const Alpha> alphas) {
  Stage& stage = stages_.emplace_back(Stage{.alphas = {alphas.begin(), alphas.end()}});
  const std::size_t stride = WholeBlocks(static_cast<int>(alphas.size()));
  std::vector<int> rows(bank_.size(), -1);
  for (Alpha& alpha : stage.alphas) {
    for (Entry& term : alpha.terms) {
      term.index = positions_[term.index];
      rows[term.index] = 0;
    }
    bytes_ += sizeof(Alpha) + alpha.terms.size() * sizeof(Entry);
  }
  for (int k = 0; k < bank_.size(); ++k) {
    if (rows[k] < 0) continue;
    rows[k] = static_cast<int>(stage.components.size());
    stage.components.push_back(k);
  }
  stage.weights.resize(stage.components.size() * stride);
  for (std::size_t j = 0; j < alphas.size(); ++j) {
    for (const Entry& term : stage.alphas[j].terms)
      stage.weights[rows[term.index] * stride + j] = term.weight;
  }
  alphas_ += alphas.size();
  bytes_ += sizeof(Stage) + stage.components.size() * (sizeof(int) + stride * sizeof(float));
}

std::span<const float> ValueTable::Values(int stage, const Mixture& belief,
                                          Scratch& scratch) const {
  const Stage& table = At(stage);
  scratch.masses.resize(bank_.size());
  bank_.FindMasses(belief, scratch.masses.data());

  // Narrow components far from the belief have no mass, and their rows are not read.
  scratch.rows.resize(table.components.size());
  std::size_t count = 0;
  for (int row = 0; row < std::ssize(table.components); ++row) {
    const float mass = scratch.masses[table.components[row]];
    scratch.rows[count] = {row, mass};
    count += mass > 0 ? 1 : 0;
  }
  const int stride = WholeBlocks(static_cast<int>(table.alphas.size()));
  scratch.values.resize(stride);
  SumRows({table.weights.data(), std::size_t{1} * stride, stride}, {scratch.rows.data(), count},
          /*add=*/false, scratch.values.data());
  return {scratch.values.data(), table.alphas.size()};
}

double ValueTable::ValueAt(const Alpha& alpha, const Vector& state, Scratch& scratch) const {
  const Gaussian point = {.size = domain_.size, .mean = state};
  scratch.masses.resize(bank_.size());
  bank_.FindMasses({&point, 1}, scratch.masses.data());
  return Integrate(alpha.terms, scratch.masses);
}

}  // namespace fettle::mixture
