#include "core/continuous/mixture/sparse_fit.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/continuous/mixture/kernels.h"
#include "core/continuous/mixture/stepwise.h"

namespace fettle::mixture {
namespace {

// Each pass shortlists the most promising component of each of this many groups. The best overall
// would be near copies of one another.
constexpr int kGroups = 16;
constexpr int kMaxPasses = 5;
constexpr double kStalled = 0.1;  // A pass that takes no more than this share off the error.

// Added to each column's square, as a share of it. This spreads the weight among like components,
// so that like plans get like errors, and no alpha-function wins by the luck of its selection.
constexpr double kRidge = 3e-4;

// A shorter column would need a weight that overflows a float.
constexpr float kLeastSquare = 1e-24F;

// The rows of the least-squares problem are the probes, scaled to a tolerance of 1, and then a
// block that holds the anchor. Weights are in the anchor's tolerances, whatever the unit of cost.
class Fitter {
 public:
  explicit Fitter(const FitProblem& problem)
      : problem_(problem),
        probes_(problem.masses.columns),
        rows_(probes_ + kBlock),
        unit_(1 / problem.anchor_inverse_tolerance),
        scales_(probes_),
        target_(rows_),
        squares_(WholeBlocks(problem.selectable)),
        columns_{rows_} {
    for (int p = 0; p < probes_; ++p) {
      scales_[p] = problem.inverse_tolerances[p] * unit_;
      target_[p] = (problem.targets[p] - problem.floor) * problem.inverse_tolerances[p];
    }
    target_[probes_] = (problem.anchor_target - problem.floor) * problem.anchor_inverse_tolerance;
    const float* target = target_.data();
    DotInDoubles(target, {&target, 1}, rows_, &equations_.target_square);
    SquareRows(problem.masses.row(0), static_cast<int>(squares_.size()), probes_, scales_.data(),
               squares_.data());
    for (int k = 0; k < problem.selectable; ++k) {
      squares_[k] += problem.anchor_masses[k] * problem.anchor_masses[k];
    }
    columns_.entries.reserve((problem.suggested.size() + 1 + kMaxPasses * kGroups) * rows_);
  }

  Terms Run() {
    Shortlist(0);
    for (const Entry& term : problem_.suggested) Shortlist(term.index);
    double error = Select();
    for (int pass = 0; pass < kMaxPasses; ++pass) {
      ShortlistSteepest();
      const double before = std::exchange(error, Select());
      if (before - error <= kStalled * std::min(before, kGreatError)) break;
    }
    Terms terms = {{0, problem_.floor}};
    for (std::size_t j = 0; j < listed_.size(); ++j) {
      const auto weight = static_cast<float>(weights_[j] * unit_);
      if (listed_[j].component == 0) {
        terms[0].weight += weight;
      } else {
        terms.push_back({listed_[j].component, weight});
      }
    }
    return terms;
  }

 private:
  struct Candidate {
    int component;
    int column;
  };

  bool IsEligible(int component) const {
    return component < problem_.selectable && squares_[component] > kLeastSquare &&
           std::ranges::count(listed_, component, &Candidate::component) == 0;
  }

  void Shortlist(int component) {
    if (!IsEligible(component)) return;
    const int index = static_cast<int>(columns_.entries.size()) / rows_;
    listed_.push_back({component, index});
    columns_.entries.resize(columns_.entries.size() + rows_);
    float* column = columns_.row(index);
    MultiplyEntries(problem_.masses.row(component), scales_.data(), probes_, column);
    column[probes_] = problem_.anchor_masses[component];

    std::vector<const float*> others;
    for (const Candidate& other : listed_) others.push_back(columns_.row(other.column));
    others.push_back(target_.data());
    std::vector<double> dots(others.size());
    DotInDoubles(column, others, rows_, dots.data());
    equations_.with_target.push_back(dots.back());
    dots.pop_back();
    if (component > 0) dots.back() *= 1 + kRidge;
    equations_.products.push_back(std::move(dots));
  }

  void ShortlistSteepest() {
    Terms fitted;
    for (std::size_t j = 0; j < listed_.size(); ++j) {
      fitted.push_back({listed_[j].column, static_cast<float>(-weights_[j])});
    }
    Floats residual = target_;
    columns_.AddIntegrals(fitted, residual);
    MultiplyEntries(residual.data(), scales_.data(), probes_, residual.data());
    Floats slopes(squares_.size());
    ProjectRows(problem_.masses.row(0), static_cast<int>(slopes.size()), probes_, residual.data(),
                slopes.data());
    for (int group = 0; group < kGroups; ++group) {
      int best = 0;
      double best_gain = 0;
      for (int k = group; k < problem_.selectable; k += kGroups) {
        const double slope = slopes[k] + problem_.anchor_masses[k] * residual[probes_];
        if (slope > 0 && slope * slope > best_gain * squares_[k] && IsEligible(k)) {
          best = k;
          best_gain = slope * slope / squares_[k];
        }
      }
      Shortlist(best);
    }
  }

  // Solves on the shortlist, and strikes from it whatever goes unused. Returns the squared error.
  double Select() {
    Selection selection = SelectStepwise(equations_, weights_, problem_.max_terms);
    equations_ = equations_.Among(selection.columns);
    for (std::size_t j = 0; j < selection.columns.size(); ++j)
      listed_[j] = listed_[selection.columns[j]];
    listed_.resize(selection.columns.size());
    weights_ = std::move(selection.weights);
    return selection.error;
  }

  const FitProblem& problem_;
  int probes_;
  int rows_;
  float unit_;
  Floats scales_;
  Floats target_;
  Floats squares_;     // Of each component's column.
  MassTable columns_;  // Of all that were ever listed, each stored as a row.

  std::vector<Candidate> listed_;
  NormalEquations equations_;
  std::vector<double> weights_;  // Of the first listed: those that the last selection kept.
};

}  // namespace

Terms FitSparse(const FitProblem& problem) { return Fitter(problem).Run(); }

}  // namespace fettle::mixture
