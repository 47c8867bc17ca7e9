// The beliefs that the backups work at, drawn afresh as the policy changes.

#pragma once

#include <span>
#include <vector>

#include "core/continuous/mixture/sampling.h"

namespace fettle::mixture {

// Whatever the budget cuts short is left incomplete. Must not outlive the forecaster.
class Survey {
 public:
  explicit Survey(const Forecaster& forecaster)
      : forecaster_(forecaster), model_(forecaster.model()), domain_(model_.range) {}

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

  // Those of a stage, each before the one that led to it.
  std::span<const Point> points(int stage) const { return points_[stage]; }

  // Some of those, and the first belief.
  std::vector<Point> DrawPoints(int stage, int count, Random& random) const;

  // Replaces a share of the probes, and adds more up to `count`, a whole number of blocks.
  void RedrawProbes(int count, Random& random, Budget& budget);
  std::span<const Probe> probes() const { return probes_; }

  // Components of probes, the likelier the greater a probe's entry in `misfits`, if it has one.
  std::vector<Gaussian> DrawSites(int count, std::span<const double> misfits, Random& random) const;

  // With at least this many probes.
  std::size_t Bytes(int probes) const;

 private:
  void AddRemotePoints(int step, Random& random, Budget& budget);

  const Forecaster& forecaster_;
  const ContinuousModel& model_;
  Range domain_;
  int rounds_ = 0;
  std::vector<Visit> visits_;
  std::vector<std::vector<Point>> points_;
  std::vector<Probe> probes_;
};

}  // namespace fettle::mixture
