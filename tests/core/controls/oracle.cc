#include "tests/core/controls/oracle.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "core/expression/parse.h"

namespace fettle {

Oracle::Oracle(const RowText& row, std::vector<double> values, const ControlBackupOptions& options)
    : controls_(row.set.controls),
      values_(std::move(values)),
      by_natures_liking_(values_.size()),
      sign_(options.maximise ? 1 : -1) {
  Symbols symbols;
  for (const ControlSpec& control : controls_) symbols.variables.push_back(control.name);
  for (const std::string& text : row.set.constraints) {
    margins_.push_back(ParseCondition(text, symbols)->margin);
  }
  for (const std::string& text : row.bounds) bounds_.push_back(*ParseExpression(text, symbols));
  if (options.pay_control_cost && !row.set.control_cost.empty()) {
    cost_ = *ParseExpression(row.set.control_cost, symbols);
  }
  std::iota(by_natures_liking_.begin(), by_natures_liking_.end(), 0);
  std::ranges::sort(by_natures_liking_, {},
                    [&](int i) { return (options.nature_helps ? -sign_ : sign_) * values_[i]; });
}

bool Oracle::Admits(std::span<const double> control, double slack) const {
  for (std::size_t i = 0; i < controls_.size(); ++i) {
    const ControlSpec& spec = controls_[i];
    const bool allowed = spec.values.empty() ? spec.min <= control[i] && control[i] <= spec.max
                                             : std::ranges::count(spec.values, control[i]) > 0;
    if (!allowed) return false;
  }
  return std::ranges::all_of(margins_, [&](const Expression& margin) {
    return margin.Evaluate(control.data()) >= -slack;
  });
}

double Oracle::ValueAt(std::span<const double> control) const {
  std::vector<double> lower(values_.size());
  for (std::size_t i = 0; i < lower.size(); ++i) lower[i] = bounds_[2 * i].Evaluate(control.data());
  double left = 1 - std::reduce(lower.begin(), lower.end());
  double value = -sign_ * cost_.Evaluate(control.data());
  for (const int i : by_natures_liking_) {
    const double extra = std::min(left, bounds_[2 * i + 1].Evaluate(control.data()) - lower[i]);
    value += (lower[i] + extra) * values_[i];
    left -= extra;
  }
  return value;
}

double Oracle::Best(std::span<const double> hint, Random& random) const {
  constexpr int kTrials = 300;
  std::vector<double> best(hint.begin(), hint.end());
  double record = -std::numeric_limits<double>::infinity();
  // Moves two controls by opposite shares of their ranges at times, to stay on a simplex.
  const auto try_near_best = [&](double reach) {
    std::vector<double> control = best;
    const bool trade = random.Below(2) == 0;
    double moved = 0;
    for (std::size_t i = 0; i < control.size(); ++i) {
      const ControlSpec& spec = controls_[i];
      if (spec.values.empty()) {
        const double move = trade && i + 1 == control.size() ? -moved : reach * random.Normal();
        const double width = *spec.max - *spec.min;
        control[i] = std::clamp(control[i] + move * width, *spec.min, *spec.max);
        moved += (control[i] - best[i]) / width;
      } else if (random.Uniform() < 2 * reach) {
        control[i] = spec.values[random.Below(spec.values.size())];
      }
    }
    if (!Admits(control, 1e-13) || sign_ * ValueAt(control) <= record) return;
    record = sign_ * ValueAt(control);
    best = control;
  };
  for (int trial = 0; trial < kTrials; ++trial) try_near_best(0.5);
  for (int trial = 0; trial < kTrials; ++trial) try_near_best(std::pow(1e-4, random.Uniform()));
  record = std::max(record, sign_ * ValueAt(hint));
  best.assign(hint.begin(), hint.end());
  for (int trial = 0; trial < kTrials; ++trial) try_near_best(std::pow(1e-5, random.Uniform()));
  return sign_ * record;
}

}  // namespace fettle
