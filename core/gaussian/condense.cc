#include "core/gaussian/condense.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace fettle {
namespace {

// Added to each variance, as a share of the whole mixture's, so that singular components compare.
constexpr double kRidge = 1e-6;

// The search is quadratic. So a large mixture first makes its cheapest merges within groups of
// neighbours: those that cost this share of the tolerance.
constexpr std::size_t kGroup = 10;
constexpr double kShareWithinGroups = 0.1;

// Past this many components, the lightest are merged without a search.
constexpr std::size_t kMaxSearched = 96;

// No tail that is lighter than this gets any more care.
constexpr double kLeastWeight = 1e-9;

constexpr double kNever = std::numeric_limits<double>::infinity();
constexpr double kDearest = std::numeric_limits<double>::max();  // Also stands for an overflow.

class MergeCosts {
 public:
  MergeCosts(const Mixture& mixture, Merging merging) : merging_(merging) {
    const Gaussian whole = Moments(mixture);
    for (int i = 0; i < whole.size; ++i) {
      const double variance = whole.covariance[i][i];
      inverse_sd_[i] = variance > 0 ? 1 / std::sqrt(variance) : 0;
    }
  }

  // Half the weight times the log-determinant of the two components' merger, whose cost is this
  // less the same for each of them.
  double Spread(const Gaussian& a, const Gaussian& b) const {
    if (a.size == 1) return SpreadOf<1>(a, b);
    return a.size == 2 ? SpreadOf<2>(a, b) : SpreadOf<kMaxVariables>(a, b);
  }

  double Spread(const Gaussian& a) const { return Spread(a, a) / 2; }

  // What the cost of merging the two is divided by.
  double Divisor(const Gaussian& a, const Gaussian& b) const {
    return merging_ == Merging::kByWeight ? 1
                                          : std::max(std::min(a.weight, b.weight), kLeastWeight);
  }

  // The variable that owes the least of its variance to the components' own.
  int FindPartingVariable(const Mixture& mixture) const {
    Vector between{};
    for (int i = 0; i < mixture.front().size; ++i) {
      if (inverse_sd_[i] == 0) continue;
      between[i] = 1;
      for (const Gaussian& component : mixture)
        between[i] -= component.weight * component.covariance[i][i] * std::pow(inverse_sd_[i], 2);
    }
    return static_cast<int>(std::ranges::max_element(between) - between.begin());
  }

 private:
  // Written out, with the usual sizes known to the compiler: this is the filter's innermost loop.
  template <int kMaxSize>
  double SpreadOf(const Gaussian& a, const Gaussian& b) const {
    const int size = kMaxSize < kMaxVariables ? kMaxSize : a.size;
    const double weight = a.weight + b.weight;
    const double share = weight > 0 ? b.weight / weight : 0;
    Matrix factor;
    Vector pivots;
    double determinant = 1;
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j <= i; ++j) {
        double entry = (1 - share) * a.covariance[i][j] + share * b.covariance[i][j] +
                       share * (1 - share) * (b.mean[i] - a.mean[i]) * (b.mean[j] - a.mean[j]);
        entry = entry * inverse_sd_[i] * inverse_sd_[j];
        for (int k = 0; k < j; ++k) entry -= factor[i][k] * factor[j][k] * pivots[k];
        if (j < i) {
          factor[i][j] = entry / pivots[j];
        } else {
          pivots[i] = std::max(entry, 0.0) + kRidge;
        }
      }
      determinant *= pivots[i];
    }
    return 0.5 * weight * std::log(determinant);
  }

  Merging merging_;
  Vector inverse_sd_{};
};

// Merges each of the lightest components into the heavy one that suits it best.
void AbsorbLightest(const MergeCosts& costs, Mixture& mixture) {
  std::ranges::stable_sort(mixture, std::greater(), &Gaussian::weight);
  while (mixture.size() > kMaxSearched) {
    const Gaussian& light = mixture.back();
    Gaussian& host = *std::ranges::min_element(
        mixture.begin(), mixture.begin() + kMaxSearched, {},
        [&](const Gaussian& heavy) { return costs.Spread(heavy, light) - costs.Spread(heavy); });
    host = Merge(host, light);
    mixture.pop_back();
  }
}

// The cost of merging each pair, and each component's cheapest partner among the earlier ones.
class MergeQueue {
 public:
  MergeQueue(const MergeCosts& costs, std::span<Gaussian> mixture)
      : costs_(costs),
        mixture_(mixture),
        size_(static_cast<int>(mixture.size())),
        pairs_(mixture.size() * mixture.size()) {
    for (int i = 0; i < size_; ++i) {
      entries_[i] = {.spread = costs.Spread(mixture[i])};
      for (int j = 0; j < i; ++j) Price(i, j);
      FindPartner(i);
    }
  }

  // Makes the cheapest merge, unless it costs more than `limit`.
  bool MergeCheapest(double limit) {
    const auto cheapest =
        std::ranges::min_element(std::span(entries_).first(size_), {}, &Entry::cost);
    if (cheapest->cost > limit) return false;
    const int gone = static_cast<int>(&*cheapest - entries_.data());
    const int host = cheapest->partner;
    mixture_[host] = Merge(mixture_[host], mixture_[gone]);
    entries_[host].spread = costs_.Spread(mixture_[host]);
    entries_[gone] = {.merged = true};
    for (int i = 0; i < size_; ++i) {
      Entry& entry = entries_[i];
      if (entry.merged || i == host) continue;
      const double cost = Price(std::max(i, host), std::min(i, host));
      if (i > host && (cost < entry.cost || entry.partner == host || entry.partner == gone))
        FindPartner(i);
    }
    FindPartner(host);
    return true;
  }

  // Moves the components that are left to the front, and counts them.
  std::size_t DropMerged() {
    std::size_t kept = 0;
    for (int i = 0; i < size_; ++i) {
      if (!entries_[i].merged) mixture_[kept++] = mixture_[i];
    }
    return kept;
  }

 private:
  struct Entry {
    double spread;
    double cost = kNever;
    int partner;
    bool merged;
  };

  double Price(int i, int j) {
    const double cost =
        (costs_.Spread(mixture_[i], mixture_[j]) - entries_[i].spread - entries_[j].spread) /
        costs_.Divisor(mixture_[i], mixture_[j]);
    return pairs_[i * size_ + j] = cost < kDearest ? cost : kDearest;
  }

  void FindPartner(int i) {
    Entry& entry = entries_[i];
    entry.cost = kNever;
    for (int j = 0; j < i; ++j) {
      if (entries_[j].merged || pairs_[i * size_ + j] >= entry.cost) continue;
      entry.cost = pairs_[i * size_ + j];
      entry.partner = j;
    }
  }

  const MergeCosts& costs_;
  std::span<Gaussian> mixture_;
  int size_;
  std::vector<double> pairs_;
  std::array<Entry, kMaxSearched> entries_;
};

void MergeNeighbours(const MergeCosts& costs, double limit, Mixture& mixture) {
  const int variable = costs.FindPartingVariable(mixture);
  std::vector<std::pair<double, std::size_t>> order(mixture.size());
  for (std::size_t k = 0; k < order.size(); ++k) order[k] = {mixture[k].mean[variable], k};
  std::ranges::sort(order);
  Mixture kept;
  kept.reserve(mixture.size());
  std::size_t first = 0;  // Of the group.
  for (std::size_t k = 0; k < order.size(); ++k) {
    kept.push_back(mixture[order[k].second]);
    if (kept.size() - first < kGroup && k + 1 < order.size()) continue;
    MergeQueue queue(costs, std::span(kept).subspan(first));
    while (queue.MergeCheapest(limit)) {
    }
    first += queue.DropMerged();
    kept.resize(first);
  }
  mixture = std::move(kept);
}

}  // namespace

void Condense(int max_components, double tolerance, Mixture& mixture, Merging merging) {
  if (mixture.size() < 2) return;
  const MergeCosts costs(mixture, merging);
  if (mixture.size() > 2 * kGroup) MergeNeighbours(costs, kShareWithinGroups * tolerance, mixture);
  if (mixture.size() > kMaxSearched) AbsorbLightest(costs, mixture);
  MergeQueue queue(costs, mixture);
  int count = static_cast<int>(mixture.size());
  while (queue.MergeCheapest(count > max_components ? kDearest : tolerance)) --count;
  mixture.resize(queue.DropMerged());
}

}  // namespace fettle
