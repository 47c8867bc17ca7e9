// Lives that are drawn once and left alone, on which any rule can then be tried in a moment.
//
// A rule only decides where each life is cut. If its action renews the asset, its cost follows from
// the mean cost and the mean discount of one cycle. Otherwise that is a guess to start from.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/budget.h"
#include "core/decision/rule.h"

namespace fettle::decision {

// Thread-safe, once it is made.
class Cycles {
 public:
  // The best setting of what a rule leaves open: the age, or the rung of the threshold.
  struct Best {
    int setting = 0;
    double cost = 0;
  };

  // A bound on the memory for so many scales.
  static std::size_t BytesFor(std::size_t scales);

  // `scales` must outlive it.
  Cycles(const Process& process, int action, std::span<const WearScale> scales, const Lives& lives,
         std::uint64_t seed, Budget& budget);

  int length() const { return length_; }  // No life is followed further.

  Best BestAge() const;

  // On one in `thinning` of the lives.
  Best BestThreshold(int scale, int first, int period, int thinning) const;

 private:
  struct Sums {
    double cost = 0;
    double discount = 0;  // At the start of the next cycle.

    void Add(const Sums& other, double sign = 1) {
      cost += sign * other.cost;
      discount += sign * other.discount;
    }
  };
  struct Life {
    std::size_t offset;  // Of its first step, in the lists by step.
    int end;             // The step of its announced failure, or the length.
    Sums uncut;
  };
  struct Set {
    int born = 0;  // The age as its lives begin. The step of the action before them counts.
    std::vector<Life> lives;
    std::vector<float> cut_costs;                    // By step: of a cycle that is cut there.
    std::vector<std::vector<std::uint8_t>> climbed;  // By scale, then by step.
  };

  void Draw(const Process& process, bool after_action, std::uint64_t seed, Budget& budget,
            Set& set) const;
  void AddLife(Asset& asset, Random& random, Set& set) const;
  int ActsAt(const Set& set, int step) const;
  Sums CutAt(const Set& set, const Life& life, int step) const;
  template <typename MeansOf>
  Best Choose(const MeansOf& means_of) const;

  const Outline& outline_;
  int action_;
  std::span<const WearScale> scales_;
  double discount_;
  int length_;
  int worn_age_;                 // At which an action that does not renew is taken to have come.
  std::vector<double> weights_;  // By step.
  Set first_;
  Set later_ = {.born = 1};
};

}  // namespace fettle::decision
