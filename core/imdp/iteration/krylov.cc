#include "core/imdp/iteration/krylov.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/random.h"

namespace fettle {
namespace {

double Dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

// Writes `(I - P) input`.
bool Multiply(const Chain& chain, std::span<const double> input, std::span<double> output,
              Budget& budget) {
  return chain.region().ForEachBlock(budget, [&](const Region::Block& block) {
    for (int i = block.first; i < block.last; ++i) {
      double sum = chain.leak(i) * input[i];
      for (const Hop& move : chain.MovesOf(block, i)) {
        sum += move.chance * (input[i] - input[move.to]);
      }
      output[i] = sum;
    }
  });
}

}  // namespace

double SolveByKrylov(const Chain& chain, std::span<const double> right, int max_steps, double goal,
                     Budget& budget, std::vector<double>& solution) {
  const std::size_t size = right.size();
  solution.assign(size, 0);
  const double start = Dot(right, right);
  if (start == 0) return 0;

  std::vector<double> x(size);
  std::vector<double> residual(right.begin(), right.end());
  std::vector<double> direction = residual;
  std::vector<double> moved(size);
  std::vector<double> corrected(size);
  // The usual shadow, the right-hand side itself, breaks down when that has few non-zeros.
  std::vector<double> shadow(size);
  Random random(0);
  for (double& entry : shadow) entry = random.Uniform();

  double rho = Dot(shadow, residual);
  double best = 1;
  for (int step = 0; step < max_steps && best > goal; ++step) {
    if (!Multiply(chain, direction, moved, budget)) break;
    const double alpha = rho / Dot(shadow, moved);
    for (std::size_t i = 0; i < size; ++i) residual[i] -= alpha * moved[i];
    if (!Multiply(chain, residual, corrected, budget)) break;
    const double length = Dot(corrected, corrected);
    const double omega = length > 0 ? Dot(corrected, residual) / length : 0;
    for (std::size_t i = 0; i < size; ++i) {
      x[i] += alpha * direction[i] + omega * residual[i];
      residual[i] -= omega * corrected[i];
    }
    const double left = std::sqrt(Dot(residual, residual) / start);
    if (!std::isfinite(left)) break;
    if (left < best) {
      best = left;
      solution = x;
    }
    const double last_rho = std::exchange(rho, Dot(shadow, residual));
    const double beta = rho / last_rho * alpha / omega;
    for (std::size_t i = 0; i < size; ++i) {
      direction[i] = residual[i] + beta * (direction[i] - omega * moved[i]);
    }
  }
  return best;
}

}  // namespace fettle
