// One variable's pass of the convolution: from a line of values at knots to values at nodes whose
// interpolant lies below the line's expectation, at every mean and sd between them.

#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/abstraction/convolution/band_product.h"
#include "core/base/budget.h"

namespace fettle::abstraction {

// Immutable once weighed, and then thread-safe.
class Smoother {
 public:
  // The most that one takes, with `nodes` pairs of a mean and an sd.
  static double Bytes(double nodes, double edges_per_node);

  // `knots` are positions as `Knots` has them, and `borders` those that must remain edges. Others
  // are passed over where they lie much closer than the means' `spacing`.
  Smoother(std::span<const double> knots, std::span<const double> borders,
           std::vector<double> means, double spacing, std::vector<double> sds);

  // Must be called once, before `Apply`. False if the budget ran out.
  bool Weigh(Budget& budget);

  std::size_t node_count() const { return means_.size() * sds_.size(); }
  std::size_t work() const { return weights_.size(); }

  // Writes to every `stride`th place of `nodes`, with the sd running faster than the mean.
  void Apply(const double* line, double* nodes, std::size_t stride) const;

 private:
  // What is known of a line at each edge: its two values there, and what makes it bend.
  enum Feature { kBelow, kAbove, kKinkUp, kJumpUp, kJumpDown, kFeatures };

  // From one edge to the next.
  struct Stretch {
    int first_knot;
    int last_knot;
    double per_width;  // 0 for a sliver, which counts as flat.
  };

  void WeighEdge(int edge);
  void ShareOutMass(std::size_t node);
  double* WeightsAt(std::size_t mean, std::size_t sd, int edge);
  double Describe(const double* line, double* features) const;

  std::vector<double> knots_;
  std::vector<double> edges_;
  std::vector<Stretch> stretches_;
  std::vector<double> means_;
  std::vector<double> sds_;
  std::vector<int> first_edges_;  // By mean: those in its reach, like the next.
  std::vector<int> last_edges_;
  std::vector<Band> bands_;
  std::vector<double> weights_;
  double widest_reach_ = 0;
  double neglected_ = 0;  // The share of a line's size that tails and rounding may take.
};

}  // namespace fettle::abstraction
