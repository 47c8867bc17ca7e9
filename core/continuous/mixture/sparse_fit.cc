#include "core/continuous/mixture/sparse_fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/continuous/mixture/kernels.h"
#include "core/continuous/mixture/stepwise.h"
#include "core/continuous/mixture/tune.h"

namespace fettle::mixture {
namespace {

// Each pass shortlists the most promising component of each of this many groups. The best overall
// would be near copies of one another.
constexpr int kGroups = 16;
const int kMaxPasses = T("PASSES", 3);

// A column of less length would need a weight that overflows a float.
constexpr double kLeastLength = 1e-15;

// The rows of the least-squares problem are the probes, scaled to a tolerance of 1, and then a
// block that holds the anchor.
class Fitter {
 public:
  explicit Fitter(const FitProblem& problem)
      : problem_(problem),
        probes_(static_cast<int>(problem.targets.size())),
        components_(PadToBlock(problem.selectable)),
        // Scales are at most 1, whatever the unit of cost.
        unit_(1 / problem.anchor_inverse_tolerance),
        scales_(probes_),
        target_(probes_ + kBlock), tied_(probes_) {
    for (int p = 0; p < probes_; ++p) {
      scales_[p] = problem.inverse_tolerances[p] * unit_;
      target_[p] = problem.targets[p] * problem.inverse_tolerances[p];
    }
    target_[probes_] = problem.anchor_target * problem.anchor_inverse_tolerance;
    target_[probes_ + 1] = T("CPRIOR", 1000) * problem.least * problem.inverse_least_tolerance;
    FindSpreads();
  }

  Terms Run() {
    std::vector<int> first = {0};
    first.insert(first.end(), problem_.suggested.begin(), problem_.suggested.end());
    Relist(first);
    Select();
    for (int pass = 0; pass < kMaxPasses; ++pass) {
      const double before = EnforceFloors();
      ShortlistSteepest();
      Select();
      if (pass > 0 && error_ > T("PASSGAIN", 0.9) * before) break;
    }
    for (int pass = 0; pass < T("LAST", 1); ++pass) EnforceFloors();
    return Result();
  }

 private:
  Terms Result() const {
    Terms terms = {.components = listed_};
    for (const double weight : weights_) terms.weights.push_back(static_cast<float>(weight * unit_));
    return terms;
  }

  void Relist(const std::vector<int>& components) {
    listed_.clear();
    columns_.clear();
    equations_ = {};
    const float* self = target_.data();
    DotInDoubles(self, {&self, 1}, probes_ + kBlock, &equations_.target_square);
    for (const int component : components) Shortlist(component);
  }

  // A probe that has once sunk below its floor stays tied, to the floor or to where the fit has since
  // risen. Setting it free would only let it sink again.
  double EnforceFloors() {
    std::vector<float> values(probes_);
    Result().AddValues(problem_.masses.data(), probes_, values.data());
    bool changed = false;
    if (T("GLM", 0)) {
      for (int p = 0; p < probes_; ++p) {
        const float inverse = problem_.inverse_tolerances[p];
        // tolerance if the loss were the fit's, over the target's
        float ratio = std::clamp<float>(1 + T("SLOSS", 0.03) * (values[p] - problem_.targets[p]) * inverse, T("RLO", 0.1), T("RHI", 3));
        const float want = inverse * unit_ / std::pow(ratio, T("GLM", 0));
        scales_[p] = std::sqrt(scales_[p] * want);
        target_[p] = problem_.targets[p] * scales_[p] / unit_;
      }
      Relist(std::vector(listed_));
      Select();
      return error_;
    }
    for (int p = 0; p < probes_; ++p) {
      const float firm = problem_.inverse_floor_tolerances[p];
      if (!tied_[p] && !((problem_.floors[p] - values[p]) * firm > T("TIE", 0.5))) continue;
      tied_[p] = changed = true;
      const float loose = problem_.inverse_tolerances[p] * unit_;
      const float scale = scales_[p] = std::hypot(loose, firm * unit_);
      const float share = (loose / scale) * (loose / scale);
      target_[p] = scale / unit_ * (share * problem_.targets[p] + (1 - share) * std::max(problem_.floors[p], values[p]));
    }
    if (changed) {
      Relist(std::vector(listed_));
      Select();
    }
    return error_;
  }

  // Each column's squared length, less the part that the constant explains.
  void FindSpreads() {
    std::vector<float> squares(probes_);
    for (int p = 0; p < probes_; ++p) squares[p] = scales_[p] * scales_[p];
    std::vector<float> sums(components_);
    spreads_.resize(components_);
    ProjectRows(problem_.masses.data(), components_, probes_, squares.data(), sums.data());
    SquareRows(problem_.masses.data(), components_, probes_, scales_.data(), spreads_.data());
    for (int k = 0; k < components_; ++k) {
      constexpr float kRounding = 1e-5F;
      const float anchor = problem_.anchor_masses[k];
      const float square = spreads_[k] + anchor * anchor;
      const float sum = sums[k] + anchor;
      spreads_[k] = std::max(square - sum * sum / (sums[0] + 1), kRounding * square);
    }
  }

  void Shortlist(int component) {
    if (component >= problem_.selectable || std::ranges::count(listed_, component) > 0) return;
    if (component > 0 && !(spreads_[component] > kLeastLength * kLeastLength)) return;
    std::vector<float> column(probes_ + kBlock);
    const auto masses = problem_.masses.subspan(std::size_t{1} * component * probes_, probes_);
    std::ranges::transform(masses, scales_, column.begin(), std::multiplies());
    column[probes_] = problem_.anchor_masses[component];
    if (component == 0) column[probes_ + 1] = T("CPRIOR", 1000) * problem_.inverse_least_tolerance * unit_;
    listed_.push_back(component);
    columns_.push_back(std::move(column));

    std::vector<const float*> others;
    others.reserve(columns_.size() + 1);
    for (const std::vector<float>& other : columns_) others.push_back(other.data());
    others.push_back(target_.data());
    std::vector<double> dots(others.size());
    DotInDoubles(columns_.back().data(), others, probes_ + kBlock, dots.data());
    equations_.with_target.push_back(dots.back());
    dots.pop_back();
    equations_.products.push_back(std::move(dots));
  }

  void ShortlistSteepest() {
    std::vector<float> residual = target_;
    for (std::size_t j = 0; j < listed_.size(); ++j) {
      const int row = 0;
      const auto weight = static_cast<float>(-weights_[j]);
      AddRows({{&row, 1}, {&weight, 1}}, columns_[j].data(), probes_ + kBlock, residual.data());
    }
    for (int p = 0; p < probes_; ++p) residual[p] *= scales_[p];
    std::vector<float> slopes(components_);
    ProjectRows(problem_.masses.data(), components_, probes_, residual.data(), slopes.data());
    for (int group = 0; group < kGroups; ++group) {
      int best = 0;
      double best_gain = 0;
      for (int k = group; k < problem_.selectable; k += kGroups) {
        const double slope = slopes[k] + problem_.anchor_masses[k] * residual[probes_];
        if ((slope > 0 || T("SIGNED", 0)) && slope * slope > best_gain * spreads_[k] &&
            std::ranges::count(listed_, k) == 0) {
          best = k;
          best_gain = slope * slope / spreads_[k];
        }
      }
      Shortlist(best);
    }
  }

  // Solves on the shortlist, and strikes from it whatever goes unused. Returns the squared error.
  void Select() {
    const Selection selection = SelectStepwise(equations_, weights_, problem_.max_terms);
    equations_ = equations_.Among(selection.columns);
    for (std::size_t j = 0; j < selection.columns.size(); ++j) {
      listed_[j] = listed_[selection.columns[j]];
      columns_[j].swap(columns_[selection.columns[j]]);
    }
    listed_.resize(selection.columns.size());
    columns_.resize(selection.columns.size());
    weights_ = selection.weights;
    error_ = selection.error;
  }

  const FitProblem& problem_;
  int probes_;
  int components_;
  float unit_;
  std::vector<float> scales_;
  std::vector<float> target_;
  std::vector<bool> tied_;
  std::vector<float> spreads_;
  double error_ = 0;

  std::vector<int> listed_;
  std::vector<std::vector<float>> columns_;
  NormalEquations equations_;
  std::vector<double> weights_;  // Of the first columns: those that the last selection kept.
};

}  // namespace

Terms FitSparse(const FitProblem& problem) { return Fitter(problem).Run(); }

}  // namespace fettle::mixture
