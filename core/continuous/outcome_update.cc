#include "core/continuous/outcome_update.h"

#include <algorithm>
#include <cmath>

#include "absl/container/inlined_vector.h"
#include "core/gaussian/line_fit.h"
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

// The posterior on a grid over the square root's axes, in whose coordinates the prior is standard
// normal. Nodes that agree on the first axis form a slice.
class Quadrature {
 public:
  void Run(const Gaussian& prior, const SquareRoot& root, const OutcomeChances& chances,
           int outcome) {
    const Rule rule = ChooseRule(root, chances);
    step_ = rule.step;
    nodes_.clear();
    slice_masses_.assign(2 * rule.side + 1, 0);
    std::array<int, kMaxVariables> index;
    index.fill(-rule.side);
    while (index[0] <= rule.side) {
      Node& node = nodes_.emplace_back();
      Vector state = prior.mean;
      for (int k = 0; k < root.rank; ++k) {
        node.place[k] = index[k] * rule.step;
        node.weight *= rule.weights[std::abs(index[k])];
        state = Moved(state, node.place[k], root.axes[k]);
      }
      node.weight *= chances.Interpolate(state, outcome);
      slice_masses_[index[0] + rule.side] += node.weight;
      for (int k = root.rank - 1; ++index[k] > rule.side && k > 0; --k) index[k] = -rule.side;
    }
  }

  void AddPieces(const Gaussian& prior, const SquareRoot& root, Posterior& posterior) {
    CutIntoBells(slice_masses_, ends_);
    const std::size_t per_slice = nodes_.size() / slice_masses_.size();
    int begin = 0;
    for (const int end : ends_) {
      AddPiece(prior, root, std::span(nodes_).subspan(begin * per_slice, (end - begin) * per_slice),
               posterior);
      begin = end;
    }
  }

 private:
  struct Node {
    Vector place{};
    double weight = 1;
  };

  template <typename Function>
  static double Integrate(std::span<const Node> nodes, const Function& function) {
    double sum = 0;
    for (const Node& node : nodes) sum += node.weight * function(node.place);
    return sum;
  }

  void AddPiece(Gaussian piece, const SquareRoot& root, std::span<const Node> nodes,
                Posterior& posterior) const {
    const double mass = Integrate(nodes, [](const Vector& /*place*/) { return 1; });
    if (!std::isnormal(mass)) return;
    Vector mean{};
    for (int k = 0; k < root.rank; ++k) {
      mean[k] = Integrate(nodes, [&](const Vector& place) { return place[k]; }) / mass;
      piece.mean = Moved(piece.mean, mean[k], root.axes[k]);
    }
    for (int k = 0; k < root.rank; ++k) {
      for (int l = 0; l < root.rank; ++l) {
        double change = Integrate(nodes,
                                  [&](const Vector& place) {
                                    return (place[k] - mean[k]) * (place[l] - mean[l]);
                                  }) /
                        mass;
        // A piece that one node holds is still as wide as that node's cell.
        if (k == l) change = std::max(change, step_ * step_ / 12) - 1;
        for (int i = 0; i < piece.size; ++i) {
          piece.covariance[i] = Moved(piece.covariance[i], change * root.axes[k][i], root.axes[l]);
        }
      }
    }
    posterior.Add(piece, std::log(mass), mass);
  }

  double step_ = 0;
  std::vector<Node> nodes_;
  std::vector<double> slice_masses_;
  std::vector<int> ends_;
};

}  // namespace

void UpdateByOutcome(const Gaussian& prior, const OutcomeChances& chances, int outcome,
                     Posterior& posterior) {
  const SquareRoot root = FindSquareRoot(prior, chances.directions());
  if (root.rank == 0) {
    const double chance = chances.Interpolate(prior.mean, outcome);
    posterior.Add(prior, std::log(chance), chance);
    return;
  }
  posterior.MarkApproximate();
  thread_local Quadrature quadrature;  // Only to reuse its memory.
  quadrature.Run(prior, root, chances, outcome);
  quadrature.AddPieces(prior, root, posterior);
}

}  // namespace fettle
