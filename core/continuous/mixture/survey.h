// The beliefs that the backups work at, drawn afresh as the policy changes.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/continuous/mixture/sampling.h"
#include "core/continuous/mixture/spacer.h"

namespace fettle::mixture {

// Whatever the budget cuts short is left incomplete. Must not outlive its arguments.
class Survey {
 public:
  Survey(const Forecaster& forecaster, const Calendar& calendar)
      : forecaster_(forecaster),
        calendar_(calendar),
        model_(forecaster.model()),
        domain_(model_.range) {}

  // Where the alpha-functions are fitted: the range, and as much more as policies have needed.
  const Range& domain() const { return domain_; }
  void WidenDomain(const Range& visited);

  // Widens the domain if a noticeable share of the visits lie well outside it, and says whether it
  // did.
  bool FollowVisits();

  // Where the policy goes when left to itself. Replaces all earlier visits.
  void SetVisits(std::vector<Visit> visits) { visits_ = std::move(visits); }

  // Finds about `count` points to back up at, on walks with some random choices, and around them.
  void Explore(const ContinuousPolicy& policy, int count, Random& random, Budget& budget);

  // By stage.
  std::span<const std::vector<Point>> points() const { return points_; }

  // Some of a stage's, and the first belief. Every open choice is open at one of them.
  std::vector<Point> DrawPoints(int stage, int count, Random& random) const;

  // Replaces the probes whose time is up, and adds more up to `count`, a whole number of blocks.
  void RedrawProbes(int count, Random& random, Budget& budget);
  std::span<const Probe> probes() const { return probes_; }

  // Components of probes, the likelier the greater a probe's entry in `misfits`, if it has one.
  std::vector<Gaussian> DrawSites(int count, std::span<const double> misfits, Random& random) const;

  // With at least this many probes.
  std::size_t Bytes(int probes) const;

 private:
  using Points = std::vector<std::optional<Point>>;  // By probe.

  void AddRemotePoints(int step, Random& random, Budget& budget);
  // Each fills some of the `due` positions of `points`. The first strikes those from the list.
  void PlaceAtFlaws(std::vector<int>& due, Spacer& spacer, Random& random, Points& points);
  void PlaceApart(std::span<const int> due, Spacer& spacer, Random& random, Budget& budget,
                  Points& points);

  const Forecaster& forecaster_;
  const Calendar& calendar_;
  const ContinuousModel& model_;
  Range domain_;
  int rounds_ = 0;
  std::vector<Visit> visits_;
  std::vector<std::vector<Point>> points_;
  std::vector<Probe> probes_;
  std::vector<int> expiries_;  // By probe: the round in which it is replaced.
};

}  // namespace fettle::mixture
