#include "core/continuous/mixture/expectations.h"

#include <algorithm>
#include <cmath>

#include "core/base/numbers.h"
#include "core/continuous/gauge_update.h"
#include "core/continuous/mixture/decompose.h"
#include "core/continuous/moments.h"
#include "core/gaussian/condense.h"

namespace fettle::mixture {
namespace {

// The trapezoid rule is all but exact under a Gaussian once its spacing is below both the sd and
// the integrand's features. Reach and spacing are in sd.
constexpr double kReach = 5.5;
constexpr double kWidestSpacing = 0.8;
constexpr double kNodesAcrossRange = 128;
constexpr std::array<double, 2> kMostNodesASide = {64, 10};  // On a line, and on a plane.

// In sd: a limit further off than this cuts nothing that a double could tell.
constexpr double kOutOfReach = 8.5;
constexpr double kNegligibleChance = 1e-18;
constexpr int kMaxCutPieces = 12;

struct Node {
  double place;
  double weight;
};

std::vector<Node> NodesAlong(const Vector& axis, const Range& range, double most_a_side) {
  double spacing = kWidestSpacing;
  for (int i = 0; i < range.size; ++i) {
    if (axis[i] != 0)
      spacing = std::min(spacing, range.width(i) / kNodesAcrossRange / std::abs(axis[i]));
  }
  const int side = static_cast<int>(std::min(std::ceil(kReach / spacing), most_a_side));
  std::vector<Node> nodes;
  double total = 0;
  for (int j = -side; j <= side; ++j) {
    const double place = j * kReach / side;
    nodes.push_back({place, std::exp(-place * place / 2)});
    total += nodes.back().weight;
  }
  for (Node& node : nodes) node.weight /= total;
  return nodes;
}

}  // namespace

CostIntegral::CostIntegral(const StateFunction& cost, const Range& range)
    : range_(range),
      terms_(cost.shape().curved_directions.size() > 1 ? Decompose(cost, Join::kSum, range)
                                                       : std::vector{cost}) {}

double CostIntegral::operator()(const Mixture& mixture) const {
  double total = 0;
  for (const Gaussian& gaussian : mixture) {
    for (const StateFunction& term : terms_) total += gaussian.weight * Expect(term, gaussian);
  }
  return total;
}

double CostIntegral::Expect(const StateFunction& term, const Gaussian& gaussian) const {
  if (term.affine()) return term(gaussian.mean);
  // What the curved directions leave of the state enters linearly, so its mean will do.
  const SquareRoot root = FindSquareRoot(gaussian, term.shape().curved_directions);
  if (root.rank == 0 || root.rank > 2) return Linearise(term, gaussian.mean, root).mean;
  const double most = kMostNodesASide[root.rank - 1];
  const std::vector<Node> across =
      root.rank == 2 ? NodesAlong(root.axes[1], range_, most) : std::vector<Node>{{0, 1}};
  double total = 0;
  for (const Node& first : NodesAlong(root.axes[0], range_, most)) {
    const Vector base = Moved(gaussian.mean, first.place, root.axes[0]);
    for (const Node& second : across) {
      total += first.weight * second.weight * term(Moved(base, second.place, root.axes[1]));
    }
  }
  return total;
}

FailureLimit::FailureLimit(const Failure& failure, const Range& range)
    : range_(range),
      inclusive_(failure.inclusive),
      margins_(Decompose(failure.margin, Join::kGreatest, range)) {
  if (margins_.size() > 1) return;
  margins_ = Decompose(failure.margin, Join::kLeast, range);
  needs_all_ = true;
}

Mixture FailureLimit::Part(const Mixture& mixture, bool failed) const {
  // One side is where every margin agrees. The other is where some margin is the first that does
  // not.
  const bool unanimous = failed == needs_all_;
  Mixture agreed = mixture;
  Mixture dissented;
  for (const StateFunction& margin : margins_) {
    if (!unanimous) {
      std::ranges::copy(Cut(agreed, margin, !needs_all_), std::back_inserter(dissented));
      if (&margin == &margins_.back()) break;
    }
    agreed = Cut(agreed, margin, needs_all_);
  }
  return unanimous ? agreed : dissented;
}

Mixture FailureLimit::Cut(const Mixture& mixture, const StateFunction& margin,
                          bool positive) const {
  const StateFunction no_noise;
  const GaugeNews news = {margin, no_noise,
                          positive ? Interval{0, kInfinity} : Interval{-kInfinity, 0}};
  Mixture kept;
  for (const Gaussian& gaussian : mixture) {
    Lineariser linearise(gaussian);
    const Linearisation line = linearise(margin);
    if (std::abs(line.mean) >= kOutOfReach * std::sqrt(linearise.Variance(line))) {
      if ((line.mean > 0 || (inclusive_ && line.mean == 0)) == positive) kept.push_back(gaussian);
      continue;
    }
    Posterior posterior;
    UpdateByGauge(gaussian, news, range_, posterior);
    Mixture pieces;
    const double chance = posterior.MoveInto(pieces);
    if (pieces.size() > kMaxCutPieces) Condense(kMaxCutPieces, 0, pieces);
    std::ranges::copy(WithChance(std::move(pieces), chance), std::back_inserter(kept));
  }
  return kept;
}

Mixture WithChance(Mixture mixture, double chance) {
  for (Gaussian& gaussian : mixture) gaussian.weight *= chance;
  std::erase_if(mixture, [](const Gaussian& piece) { return !(piece.weight > kNegligibleChance); });
  return mixture;
}

}  // namespace fettle::mixture
