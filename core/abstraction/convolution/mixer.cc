#include "core/abstraction/convolution/mixer.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <utility>

namespace fettle::abstraction {
namespace {

// A mix whose squared change is this many times the least so far has gone astray.
constexpr double kAstray = 16;

Eigen::Map<const Eigen::VectorXd> View(const std::vector<double>& values) {
  return {values.data(), static_cast<Eigen::Index>(values.size())};
}

}  // namespace

void Mixer::Advance(const std::vector<double>& output, std::vector<double>& input) {
  Step step = {output, std::move(input)};
  for (std::size_t k = 0; k < output.size(); ++k) step.change[k] = output[k] - step.change[k];
  const double size = View(step.change).squaredNorm();
  if (steps_.size() > 1 && size > kAstray * least_size_) {
    input = std::move(steps_.front().output);
    steps_.clear();
    least_size_ *= 2;
    pause_ = std::exchange(next_pause_, next_pause_ + 1);
    return;
  }
  least_size_ = std::min(least_size_, size);
  input = output;
  if (pause_ > 0) {
    --pause_;
    return;
  }
  steps_.push_front(std::move(step));
  const std::vector<double> weights = Weights();
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const std::vector<double>& older = steps_[i + 1].output;
    for (std::size_t k = 0; k < input.size(); ++k) input[k] += weights[i] * (older[k] - output[k]);
  }
  if (steps_.size() > kDepth) steps_.pop_back();
}

// Of the older steps, by least squares.
std::vector<double> Mixer::Weights() const {
  const int count = static_cast<int>(steps_.size()) - 1;
  const auto newest = View(steps_[0].change);
  const auto difference = [&](int i) { return newest - View(steps_[i + 1].change); };
  Eigen::MatrixXd products(count, count);
  Eigen::VectorXd targets(count);
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j <= i; ++j) products(i, j) = difference(i).dot(difference(j));
    products(i, i) *= 1 + 1e-9;
    targets[i] = difference(i).dot(newest);
  }
  if (count > 0) targets = products.ldlt().solve(targets);
  if (!(targets.lpNorm<1>() < 1e6)) return {};
  return {targets.begin(), targets.end()};
}

}  // namespace fettle::abstraction
