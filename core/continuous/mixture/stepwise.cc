#include "core/continuous/mixture/stepwise.h"

#include <algorithm>
#include <cmath>

#include "core/continuous/mixture/kernels.h"

namespace fettle::mixture {
namespace {

// The columns are scaled to a length of 1. One with less than this left of its square, beside those
// chosen, is a combination of them to rounding.
constexpr double kLeastPivot = 1e-10;

constexpr int kNone = -1;

// A column must take this much off the error, and this share of it.
constexpr double kLeastGain = 0.01;
constexpr double kLeastShare = 0.003;

// The normal equations under Gauss-Jordan elimination of the chosen columns. The last column then
// holds the weight of each chosen column, and each other column's product with the residual.
class Tableau {
 public:
  explicit Tableau(const NormalEquations& equations)
      : size_(static_cast<int>(equations.with_target.size())),
        stride_(WholeBlocks(size_ + 1)),
        entries_(std::size_t{1} * (size_ + 1) * stride_),
        lengths_(size_),
        chosen_(size_),
        feasible_(size_),
        pivot_row_(stride_),
        multiples_(size_ + 1) {
    for (int i = 0; i < size_; ++i) {
      lengths_[i] = std::sqrt(equations.products[i][i]);
      for (int j = 0; j < i; ++j) {
        at(i, j) = at(j, i) = equations.products[i][j] / (lengths_[i] * lengths_[j]);
      }
      at(i, i) = 1;
      at(i, size_) = at(size_, i) = equations.with_target[i] / lengths_[i];
    }
    at(size_, size_) = equations.target_square;
  }

  double error() { return std::max(0.0, at(size_, size_)); }
  int count() const { return static_cast<int>(std::ranges::count(chosen_, true)); }

  // By how much the error changes if the column is added or dropped.
  double Stake(int column) {
    return at(column, size_) * at(column, size_) / std::abs(at(column, column));
  }

  void Start(std::span<const double> weights) {
    for (int j = 0; j < std::ssize(weights); ++j) {
      Toggle(j);
      feasible_[j] = weights[j] * lengths_[j];
    }
    RestoreSigns();
  }

  // The column that would help most with a positive weight, if any.
  int BestToAdd() {
    int best = kNone;
    for (int j = 0; j < size_; ++j) {
      if (chosen_[j] || !(at(j, size_) > 0 && at(j, j) > kLeastPivot)) continue;
      if (best == kNone || Stake(j) > Stake(best)) best = j;
    }
    return best;
  }

  // The chosen column that helps least, if any.
  int BestToDrop() {
    int best = kNone;
    for (int j = 0; j < size_; ++j) {
      if (chosen_[j] && (best == kNone || Stake(j) < Stake(best))) best = j;
    }
    return best;
  }

  void AddOrDrop(int column) {
    Toggle(column);
    RestoreSigns();
  }

  Selection Result() {
    Selection selection = {.error = error()};
    for (int j = 0; j < size_; ++j) {
      if (!chosen_[j]) continue;
      selection.columns.push_back(j);
      selection.weights.push_back(at(j, size_) / lengths_[j]);
    }
    return selection;
  }

 private:
  double& at(int row, int column) { return entries_[row * stride_ + column]; }

  // The sweep operator, which undoes itself but for a sign.
  void Toggle(int k) {
    const double pivot = at(k, k);
    std::copy_n(&at(k, 0), stride_, pivot_row_.begin());
    for (int i = 0; i <= size_; ++i) multiples_[i] = pivot_row_[i] / pivot;
    SubtractOuterProduct(multiples_.data(), pivot_row_.data(), size_ + 1, stride_, entries_.data());
    const double sign = chosen_[k] ? -1 : 1;
    for (int i = 0; i <= size_; ++i) at(i, k) = at(k, i) = sign * multiples_[i];
    at(k, k) = -1 / pivot;
    chosen_[k] = !chosen_[k];
    feasible_[k] = 0;
  }

  // Lawson and Hanson's inner loop: moves from the last feasible weights towards the least-squares
  // ones, and drops each column whose weight reaches 0 on the way.
  void RestoreSigns() {
    while (true) {
      int blocking = kNone;
      double share = 1;
      for (int j = 0; j < size_; ++j) {
        if (!chosen_[j] || at(j, size_) >= 0) continue;
        const double reach = feasible_[j] / (feasible_[j] - at(j, size_));
        if (blocking == kNone || reach < share) {
          blocking = j;
          share = reach;
        }
      }
      for (int j = 0; j < size_; ++j) {
        if (chosen_[j]) feasible_[j] += share * (at(j, size_) - feasible_[j]);
      }
      if (blocking == kNone) return;
      Toggle(blocking);
    }
  }

  int size_;
  int stride_;
  std::vector<double> entries_;
  std::vector<double> lengths_;
  std::vector<bool> chosen_;
  std::vector<double> feasible_;
  std::vector<double> pivot_row_;
  std::vector<double> multiples_;
};

}  // namespace

NormalEquations NormalEquations::Among(std::span<const int> columns) const {
  NormalEquations among = {.target_square = target_square};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    among.with_target.push_back(with_target[columns[i]]);
    std::vector<double>& row = among.products.emplace_back(i + 1);
    for (std::size_t j = 0; j <= i; ++j) row[j] = products[columns[i]][columns[j]];
  }
  return among;
}

Selection SelectStepwise(const NormalEquations& equations, std::span<const double> start,
                         int max_columns) {
  Tableau tableau(equations);
  tableau.Start(start);
  // Rounding could make the exchanges cycle.
  for (std::size_t step = 0; step < 2 * equations.with_target.size(); ++step) {
    const double least_gain = kLeastGain + kLeastShare * std::min(tableau.error(), kGreatError);
    const int added = tableau.BestToAdd();
    if (added == kNone || tableau.Stake(added) < least_gain) break;
    tableau.AddOrDrop(added);
    const int dropped = tableau.BestToDrop();
    if (dropped == kNone) continue;
    if (tableau.count() > max_columns || tableau.Stake(dropped) < least_gain / 2) {
      tableau.AddOrDrop(dropped);
      if (dropped == added) break;
    }
  }
  return tableau.Result();
}

}  // namespace fettle::mixture
