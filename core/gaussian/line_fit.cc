#include "core/gaussian/line_fit.h"

#include <numeric>
#include <utility>

namespace fettle {
namespace {

// A stretch is halved while its share of the mass, times its divergence from a Gaussian in nats, is
// above this.
constexpr double kMisfit = 3e-3;
constexpr int kMaxHalvings = 2;

void AddStretch(std::span<const double> masses, double total, int begin, int end, int halvings,
                std::vector<int>& ends) {
  double mass = 0;
  double mean = 0;
  for (int node = begin; node < end; ++node) {
    mass += masses[node];
    mean += masses[node] * node;
  }
  mean /= mass;
  double variance = 0;
  double third = 0;
  double fourth = 0;
  for (int node = begin; node < end; ++node) {
    const double offset = node - mean;
    const double square = masses[node] / mass * offset * offset;
    variance += square;
    third += square * offset;
    fourth += square * offset * offset;
  }
  // The first terms of the Edgeworth series for the divergence.
  const double excess = fourth / (variance * variance) - 3;
  const double divergence =
      third * third / (12 * variance * variance * variance) + excess * excess / 48;
  if (halvings < kMaxHalvings && variance >= 1 && mass * divergence > kMisfit * total) {
    const int middle = static_cast<int>(mean) + 1;
    AddStretch(masses, total, begin, middle, halvings + 1, ends);
    AddStretch(masses, total, middle, end, halvings + 1, ends);
  } else {
    ends.push_back(end);
  }
}

}  // namespace

void CutIntoBells(std::span<const double> masses, std::vector<int>& ends) {
  const int nodes = static_cast<int>(masses.size());
  const double total = std::accumulate(masses.begin(), masses.end(), 0.0);
  ends.clear();
  int begin = 0;
  bool falling = false;
  for (int node = 1; node < nodes; ++node) {
    if (masses[node] == masses[node - 1]) continue;
    const bool was_falling = std::exchange(falling, masses[node] < masses[node - 1]);
    if (was_falling && !falling)
      AddStretch(masses, total, std::exchange(begin, node), node, 0, ends);
  }
  AddStretch(masses, total, begin, nodes, 0, ends);
}

}  // namespace fettle
