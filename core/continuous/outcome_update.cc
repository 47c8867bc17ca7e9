#include "core/continuous/outcome_update.h"

#include <algorithm>
#include <cmath>

#include "absl/container/inlined_vector.h"
#include "core/gaussian/unscented.h"

namespace fettle {
namespace {

// Evenly spaced nodes for the standard normal, stretched so that their variance is exactly 1.
struct Rule {
  Rule(int nodes_a_side, double spacing) : side(nodes_a_side), weights(side + 1) {
    const double decay = std::exp(-spacing * spacing);
    double ratio = std::sqrt(decay);
    double total = weights[0] = 1;
    double variance = 0;
    for (int j = 1; j <= side; ++j, ratio *= decay) {
      weights[j] = weights[j - 1] * ratio;
      total += 2 * weights[j];
      variance += 2 * weights[j] * j * j;
    }
    for (double& weight : weights) weight /= total;
    step = std::sqrt(total / variance);
  }

  int side;
  double step;
  absl::InlinedVector<double, 32> weights;  // From the centre outwards.
};

Rule ChooseRule(const SquareRoot& root, const OutcomeChances& chances) {
  if (chances.directions().size() > 1) {
    constexpr std::array<int, kMaxVariables + 1> kSideByRank = {1, 30, 8, 4, 2, 1, 1};
    const int side = kSideByRank[root.rank];
    return {side, std::sqrt(3.0 / side)};
  }
  constexpr double kReach = 5;
  constexpr double kMaxSide = 200;
  const double features = Dot(root.axes[0], chances.directions()[0]) / chances.feature_length();
  const double side = std::min(std::ceil(kReach * std::sqrt(1 + features * features)), kMaxSide);
  return {static_cast<int>(side), kReach / side};
}

// Works in the coordinates of the square root's axes, in which the prior is standard normal.
class OutcomeUpdate {
 public:
  OutcomeUpdate(const Gaussian& prior, const OutcomeChances& chances, int outcome)
      : prior_(prior),
        chances_(chances),
        outcome_(outcome),
        root_(FindSquareRoot(prior, chances.directions())),
        rule_(ChooseRule(root_, chances)) {}

  void Run(Posterior& posterior) {
    if (root_.rank == 0) {
      const double chance = chances_.Interpolate(prior_.mean, outcome_);
      posterior.Add(prior_, std::log(chance), chance);
      return;
    }
    double last_slice = 0;
    bool falling = false;
    for (int j = -rule_.side; j <= rule_.side; ++j) {
      nodes_.clear();
      const double slice = Visit(0, j, prior_.mean, {}, 1);
      if (falling && slice > last_slice) CloseHump(posterior);
      falling = slice < last_slice || (falling && slice == last_slice);
      last_slice = slice;
      for (const Node& node : nodes_) Accumulate(node);
    }
    CloseHump(posterior);
  }

 private:
  struct Node {
    Vector place;
    double weight;
  };

  // Lists the nodes that have index `j` on this axis, and returns their posterior weight.
  double Visit(int axis, int j, const Vector& base, Vector place, double weight) {
    place[axis] = j * rule_.step;
    weight *= rule_.weights[std::abs(j)];
    const Vector state = Moved(base, place[axis], root_.axes[axis]);
    if (axis + 1 == root_.rank) {
      nodes_.push_back({place, weight * chances_.Interpolate(state, outcome_)});
      return nodes_.back().weight;
    }
    double total = 0;
    for (int k = -rule_.side; k <= rule_.side; ++k)
      total += Visit(axis + 1, k, state, place, weight);
    return total;
  }

  void Accumulate(const Node& node) {
    mass_ += node.weight;
    for (int k = 0; k < root_.rank; ++k) {
      first_[k] += node.weight * node.place[k];
      for (int l = 0; l < root_.rank; ++l)
        second_[k][l] += node.weight * node.place[k] * node.place[l];
    }
  }

  void CloseHump(Posterior& posterior) {
    if (std::isnormal(mass_)) {
      Gaussian piece = prior_;
      const Vector mean = Scaled(first_, 1 / mass_);
      for (int k = 0; k < root_.rank; ++k) {
        piece.mean = Moved(piece.mean, mean[k], root_.axes[k]);
        for (int l = 0; l < root_.rank; ++l) {
          double change = second_[k][l] / mass_ - mean[k] * mean[l];
          // A hump that one node holds is still as wide as that node's cell.
          if (k == l) change = std::max(change, rule_.step * rule_.step / 12) - 1;
          for (int i = 0; i < piece.size; ++i) {
            piece.covariance[i] =
                Moved(piece.covariance[i], change * root_.axes[k][i], root_.axes[l]);
          }
        }
      }
      posterior.Add(piece, std::log(mass_), mass_);
    }
    mass_ = 0;
    first_ = {};
    second_ = {};
  }

  const Gaussian& prior_;
  const OutcomeChances& chances_;
  int outcome_;
  SquareRoot root_;
  Rule rule_;
  absl::InlinedVector<Node, 1> nodes_;
  // The current hump's moments.
  double mass_ = 0;
  Vector first_{};
  Matrix second_{};
};

}  // namespace

void UpdateByOutcome(const Gaussian& prior, const OutcomeChances& chances, int outcome,
                     Posterior& posterior) {
  posterior.MarkApproximate();
  OutcomeUpdate(prior, chances, outcome).Run(posterior);
}

}  // namespace fettle
