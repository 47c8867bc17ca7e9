#include "core/continuous/mixture/spacer.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace fettle::mixture {
namespace {

constexpr double kLeastUnit = 0.01;  // Of the domain.

// In units: an sd below the first is as good as none, and a factor of e in it counts as the second.
constexpr double kLeastSd = 0.03;
constexpr double kPerLogSd = 0.2;

}  // namespace

Spacer::Spacer(const Range& domain, std::span<const Visit> visits) : size_(domain.size) {
  Gaussian all = {.size = size_, .weight = 0};
  for (const Visit& visit : visits) {
    Gaussian belief = Moments(visit.belief.mixture);
    belief.mean = domain.Nearest(belief.mean);
    all = Merge(all, belief);
  }
  centre_ = all.mean;
  for (int i = 0; i < size_; ++i) {
    const double width = domain.width(i);
    units_[i] = std::min(width, std::sqrt(all.covariance[i][i])) + kLeastUnit * width;
  }
}

Spacer::Place Spacer::PlaceOf(const Belief& belief) const {
  const Gaussian whole = Moments(belief.mixture);
  Place place{};
  for (int i = 0; i < size_; ++i) {
    const double sd = std::sqrt(std::max(0.0, whole.covariance[i][i])) / units_[i];
    place[i] = ToFloat((whole.mean[i] - centre_[i]) / units_[i]);
    place[kMaxVariables + i] = ToFloat(kPerLogSd * std::log(sd + kLeastSd));
  }
  return place;
}

int Spacer::OccupyLoneliest(std::span<const Place> candidates) {
  int loneliest = 0;
  float furthest = 0;
  for (int c = 0; c < std::ssize(candidates); ++c) {
    float nearest = std::numeric_limits<float>::max();
    for (auto other = occupied_.begin(); other != occupied_.end() && nearest > furthest; ++other) {
      float square = 0;
      for (int i = 0; i < size_; ++i) {
        const float mean = candidates[c][i] - (*other)[i];
        const float sd = candidates[c][kMaxVariables + i] - (*other)[kMaxVariables + i];
        square += mean * mean + sd * sd;
      }
      nearest = std::min(nearest, square);
    }
    if (nearest <= furthest) continue;
    furthest = nearest;
    loneliest = c;
  }
  Occupy(candidates[loneliest]);
  return loneliest;
}

}  // namespace fettle::mixture
