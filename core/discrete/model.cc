#include "core/discrete/model.h"

#include <algorithm>
#include <cmath>

namespace fettle {
namespace {

std::size_t BytesOf(const std::vector<std::string>& names) {
  std::size_t bytes = names.size() * sizeof(std::string);
  for (const std::string& name : names) bytes += name.size();
  return bytes;
}

}  // namespace

double DiscreteModel::LargestCost() const {
  double largest = 0;
  for (int action = 0; action < actions.size(); ++action) {
    for (const int inspection : actions[action].inspections) {
      for (int state = 0; state < states; ++state) {
        largest = std::max(largest, std::abs(CostOf(action, inspection, state)));
      }
    }
  }
  return largest;
}

std::size_t DiscreteModel::bytes() const {
  std::size_t total = sizeof(*this) + BytesOf(state_names) + start.size() * sizeof(Chance) +
                      observed.size() * sizeof(int);
  for (const DiscreteAction& action : actions) {
    total += sizeof(action) + action.to.bytes() + action.costs.size() * sizeof(double) +
             action.inspections.size() * sizeof(int);
  }
  for (const DiscreteInspection& inspection : inspections) {
    total += sizeof(inspection) + BytesOf(inspection.results) + inspection.shows.bytes() +
             inspection.costs.size() * sizeof(double);
  }
  for (const DiscreteVariable& variable : variables) total += BytesOf(variable.values);
  return total;
}

}  // namespace fettle
