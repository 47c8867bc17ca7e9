// Finds the best rule of each family, with every action and inspection that could serve.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/decision/cycles.h"
#include "core/decision/meter.h"

namespace fettle::decision {

// What it is given must outlive it, and the scales its rules too. Once the budget is spent its
// answers mean nothing.
class Tuner {
 public:
  // The process must start from the model's first belief.
  Tuner(const Process& process, std::span<const int> actions, std::span<const WearScale> scales,
        const Lives& lives, std::uint64_t seed, Budget& budget);

  // Makes its age, and its watch, candidates in their families.
  void Enter(const Rule& rule);

  Rule RunToFailure();
  Rule FixedAge() { return Select(fixed_ages_); }  // It may have no age, if none pays.
  Rule Periodic() { return Select(periodics_); }   // There must be an action and a scale.

 private:
  struct Candidate {
    Rule rule;
    bool settled = true;  // No search starts from it, as where the cycles' arithmetic holds.
    double cost = 0;
  };

  Rule SeedPeriodic(const Cycles& cycles, int action, int scale);
  int LongestGap(const WearScale& scale, int otherwise) const;
  double Measure(const Rule& rule, double steps, std::uint64_t round);
  void Rank(std::vector<Candidate>& candidates, double steps, std::uint64_t round);
  Rule Polish(const Rule& rule, double stride_share, double steps, std::uint64_t round);
  Rule Select(std::vector<Candidate> candidates);

  const Process& process_;
  const Outline& outline_;
  std::span<const int> actions_;
  std::span<const WearScale> scales_;
  std::uint64_t seed_;
  Budget& budget_;
  Meter meter_;
  std::vector<Candidate> fixed_ages_;
  std::vector<Candidate> periodics_;
};

}  // namespace fettle::decision
