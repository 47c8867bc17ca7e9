// The second half of a backup: a plan's exact value at many beliefs, for a fit to match.

#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/continuous/mixture/lookahead.h"

namespace fettle::mixture {

// A belief at which values matter.
struct Point {
  Belief belief;
  float slack = 1;  // How many times the usual error is tolerable here.
};

// For estimates of memory.
inline constexpr std::size_t kTypicalBeliefBytes = 3 * sizeof(Gaussian);

struct Probe {
  Point point;
  std::vector<Forecast> forecasts;  // By action.
};

// The mass of each component of a bank, at each probe and in each branch that follows it. Once it
// is filled, it is thread-safe.
class ProbeTables {
 public:
  // What `Fill` will allocate.
  static std::size_t Bytes(const ContinuousModel& model, std::span<const Probe> probes,
                           int components);

  // The number of probes must be a multiple of `kBlock`. Incomplete if the budget is spent.
  void Fill(const ContinuousModel& model, std::span<const Probe> probes, const Bank& bank,
            Budget& budget);

  const MassTable& masses() const { return masses_; }

  // The plan's value at each probe.
  Floats Values(const Plan& plan, const Future& future) const;

 private:
  // The columns are the pieces of all probes.
  struct GaugeTables {
    std::vector<int> owners;
    std::vector<double> readings;
    std::vector<double> inverse_spreads;
    MassTable masses;
    MassTable means;
    MassTable inverse_sds;
  };
  struct SightTables {
    Floats costs;
    GaugeTables gauge;
    std::vector<MassTable> outcomes;
  };
  struct ActionTables {
    Floats failure_costs;
    MassTable survivors;
    MassTable failed;
    std::vector<SightTables> sights;
  };
  class Filler;

  static void AddBands(const GaugeTables& gauge, const Plan& plan, std::span<const Alpha> next,
                       Floats& values);

  MassTable masses_;
  std::vector<ActionTables> actions_;
};

}  // namespace fettle::mixture
