#include "core/fit/rating_order.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fit/minimize.h"

namespace fettle::fit {
namespace {

// For each two ratings, in how many lives the first is on average seen earlier than the second.
Table CountVotes(const Lives& lives, int ratings) {
  Table votes(ratings, Point(ratings));
  Point ages(ratings);
  Point counts(ratings);
  for (const Life& life : lives.all()) {
    std::ranges::fill(ages, 0);
    std::ranges::fill(counts, 0);
    for (const Reading& reading : lives.of(life)) {
      ages[static_cast<int>(reading.value)] += reading.age;
      ++counts[static_cast<int>(reading.value)];
    }
    for (int i = 0; i < ratings; ++i) {
      // A tie stays one in any unit of time, and an absent rating makes both sides 0.
      for (int j = 0; j < ratings && counts[i] > 0; ++j) {
        votes[i][j] += ages[i] * counts[j] < (1 - 1e-9) * ages[j] * counts[i] ? 1 : 0;
      }
    }
  }
  return votes;
}

bool IsClear(double ayes, double noes) { return ayes > 0 && ayes - noes >= std::sqrt(ayes + noes); }

// The order that agrees with most votes, by dynamic programming over the sets that can come first.
std::vector<int> MostAgreeable(const Table& votes) {
  const int ratings = static_cast<int>(votes.size());
  Point agreed(1 << ratings, -1);
  std::vector<int> last(agreed.size());
  agreed[0] = 0;
  for (int set = 1; set < std::ssize(agreed); ++set) {
    for (int j = 0; j < ratings; ++j) {
      if ((set >> j & 1) == 0) continue;
      double sum = agreed[set ^ 1 << j];
      for (int i = 0; i < ratings; ++i) sum += (set >> i & 1) * votes[i][j];
      if (sum <= agreed[set]) continue;
      agreed[set] = sum;
      last[set] = j;
    }
  }
  std::vector<int> order;
  for (int set = (1 << ratings) - 1; set > 0; set ^= 1 << last[set]) order.push_back(last[set]);
  std::ranges::reverse(order);
  return order;
}

}  // namespace

RatingOrder InferOrder(const Lives& lives, int ratings, bool numbers) {
  const Table votes = CountVotes(lives, ratings);
  RatingOrder order;
  if (!numbers) {
    order.best_first = MostAgreeable(votes);
    for (int i = ratings - 2; i >= 0; --i) {
      const int better = order.best_first[i];
      const int worse = order.best_first[i + 1];
      if (!IsClear(votes[better][worse], votes[worse][better])) order.doubtful = i;
    }
    return order;
  }
  double rising = 0;
  double falling = 0;
  for (int i = 0; i < ratings; ++i) {
    for (int j = i + 1; j < ratings; ++j) {
      rising += votes[i][j];
      falling += votes[j][i];
    }
  }
  order.best_first.resize(ratings);
  std::iota(order.best_first.begin(), order.best_first.end(), 0);
  if (falling > rising) std::ranges::reverse(order.best_first);
  if (!IsClear(std::max(rising, falling), std::min(rising, falling))) order.doubtful = 0;
  return order;
}

}  // namespace fettle::fit
