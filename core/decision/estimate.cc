#include "core/decision/estimate.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/base/tally.h"

namespace fettle::decision {
namespace {

constexpr double kUpperLevel = 0.975;
constexpr double kNormalReach = 1.959963984540054;
constexpr double kRounding = 1e-12;

double Sum(std::span<const double> values) { return std::reduce(values.begin(), values.end()); }

Tally TallyOf(std::span<const double> values) {
  Tally tally;
  for (const double value : values) tally.Add(value);
  return tally;
}

}  // namespace

Estimator::Estimator(int batches) {
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  if (batches < 2) return;
  reach_ =
      quantile(boost::math::students_t_distribution<double, InDoubles>(batches - 1), kUpperLevel);
}

Estimate Estimator::Around(double mean, double standard_error) const {
  if (standard_error < kRounding * std::abs(mean)) standard_error = 0;
  return {mean, standard_error, mean - reach_ * standard_error, mean + reach_ * standard_error};
}

Estimate Estimator::Ratio(std::span<const double> parts, std::span<const double> wholes) const {
  const double whole = Sum(wholes);
  if (whole == 0) return {};
  const double mean = Sum(parts) / whole;
  const auto count = static_cast<double>(parts.size());
  if (count < 2) return Around(mean, 0);
  double squares = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const double miss = parts[i] - mean * wholes[i];
    squares += miss * miss;
  }
  return Around(mean, std::sqrt(squares * count / (count - 1)) / whole);
}

Spend Estimator::Ratio(std::span<const Costs> parts, std::span<const double> wholes) const {
  std::vector<double> column(parts.size());
  const auto of = [&](auto part) {
    std::ranges::transform(parts, column.begin(), part);
    return Ratio(column, wholes);
  };
  return {of(&Costs::total), of(&Costs::inspection), of(&Costs::action), of(&Costs::failure),
          of(&Costs::running)};
}

Estimate Estimator::Chance(std::span<const double> parts, std::span<const double> wholes) const {
  Estimate chance = Ratio(parts, wholes);
  const double mean = std::clamp(chance.mean, 0.0, 1.0);
  if (mean == 0 || mean == 1 || chance.standard_error == 0) return {mean, 0, mean, mean};
  // Even in the logarithm of the odds.
  const double factor = std::exp(reach_ * chance.standard_error / (mean * (1 - mean)));
  chance.low = mean / (mean + (1 - mean) * factor);
  chance.high = mean / (mean + (1 - mean) / factor);
  return chance;
}

// Wilson's interval, which has a width even where no episode or every episode showed it.
Estimate Share(double hits, double trials) {
  const double share = hits / trials;
  const double variance = share * (1 - share) / trials;
  const double pull = kNormalReach * kNormalReach / trials;
  const double middle = (share + pull / 2) / (1 + pull);
  const double reach = kNormalReach * std::sqrt(variance + pull / (4 * trials)) / (1 + pull);
  return {share, std::sqrt(variance), std::clamp(middle - reach, 0.0, share),
          std::clamp(middle + reach, share, 1.0)};
}

Estimate Difference(std::span<const double> a, std::span<const double> b) {
  const std::size_t pairs = std::min(a.size(), b.size());
  const double share_of_a = static_cast<double>(pairs) / static_cast<double>(a.size());
  const double share_of_b = static_cast<double>(pairs) / static_cast<double>(b.size());
  Tally paired;
  for (std::size_t i = 0; i < pairs; ++i) paired.Add(share_of_a * a[i] - share_of_b * b[i]);
  const Tally all_a = TallyOf(a);
  const Tally all_b = TallyOf(b);
  const double error =
      std::hypot(paired.standard_error(), std::sqrt(1 - share_of_a) * all_a.standard_error(),
                 std::sqrt(1 - share_of_b) * all_b.standard_error());
  return Estimator(static_cast<int>(pairs)).Around(all_a.mean() - all_b.mean(), error);
}

}  // namespace fettle::decision
