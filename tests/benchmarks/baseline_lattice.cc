#include "tests/benchmarks/baseline_lattice.h"

#include <fstream>
#include <stdexcept>

#include "core/continuous/lattice/discretise.h"
#include "core/continuous/lattice/spacing.h"
#include "server/formats/discrete/writers.h"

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
  std::ofstream(path) << server::WritePomdp(Discretise(*lattice), kUnlimitedBytes).value().text;
}

}  // namespace fettle
