#include "tests/benchmarks/baseline_lattice.h"

#include <fmt/os.h>

#include <algorithm>
#include <stdexcept>

#include "core/continuous/lattice/lattice.h"
#include "core/continuous/lattice/spacing.h"

namespace fettle {

void WriteBaselineLattice(const ContinuousModel& model, const std::filesystem::path& path) {
  constexpr double kProposedSpacingInSd = 1.4;
  if (model.announces_failure() || model.horizon) {
    throw std::invalid_argument(
        "a model with a horizon or an announced failure needs a lattice file");
  }
  const Reduction reduction(model);
  Layout layout = ProposeLayout(reduction);
  layout.cells = Scaled(layout.cells, kProposedSpacingInSd);
  const auto lattice = BuildLattice(reduction, PlaceNodes(reduction, layout),
                                    {.negligible = 1e-3, .bin_width = 1}, nullptr, 0);
  const PointModel& points = lattice->point_model;

  int outcomes = 1;
  for (const Sensor& sensor : points.sensors) outcomes = std::max(outcomes, sensor.outcomes());
  std::vector<float> start(points.states);
  for (const Entry& entry : points.start) start[entry.index] = entry.weight;
  fmt::ostream file = fmt::output_file(path.string());
  file.print(
      "discount: {}\nvalues: reward\nstates: {}\nactions: {}\nobservations: {}\nstart: {:.9f}\n",
      points.discount, points.states, points.actions.size() * points.sensors.size(), outcomes,
      fmt::join(start, " "));
  BeliefMaker maker;
  int choice = 0;
  for (int a = 0; a < points.actions.size(); ++a) {
    for (const Sensor& sensor : points.sensors) {
      for (int s = 0; s < points.states; ++s) {
        const Entry certain = {s, 1};
        for (const Entry& to : maker.Predict(points, {&certain, 1}, a)) {
          file.print("T: {} : {} : {} {:.9f}\n", choice, s, to.index, to.weight);
        }
        for (const Entry& seen : sensor.by_class[points.views[sensor.view].class_of[s]]) {
          file.print("O: {} : {} : {} {:.9f}\n", choice, s, seen.index, seen.weight);
        }
        const double cost =
            points.actions[a].costs[s] + points.actions[a].arrival_costs[s] + sensor.costs[s];
        file.print("R: {} : {} : * : * {:.9f}\n", choice, s, -cost * lattice->cost_unit);
      }
      ++choice;
    }
  }
}

}  // namespace fettle
