#include "core/continuous/outcome_chances.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fettle {
namespace {

// The table goes on past both ends of the range, where the tails of beliefs reach.
constexpr int kRangeCells = 4096;
constexpr int kMarginCells = kRangeCells / 2;
constexpr int kTableCells = kRangeCells + 2 * kMarginCells;

}  // namespace

OutcomeChances::OutcomeChances(std::vector<StateFunction> likelihoods, const Range& range)
    : likelihoods_(std::move(likelihoods)), range_(range) {
  for (const StateFunction& likelihood : likelihoods_) {
    for (const Vector& direction : likelihood.Directions()) directions_.push_back(direction);
  }
  directions_ = ReduceToBasis(std::move(directions_), range);
  if (directions_.size() == 1) Tabulate();
}

void OutcomeChances::Tabulate() {
  const Interval span = range_.Along(directions_[0]);
  table_density_ = kRangeCells / span.width();
  table_start_ = span.low - kMarginCells / table_density_;
  const std::size_t stride = count();
  table_.resize((kTableCells + 1) * stride);
  for (int node = 0; node <= kTableCells; ++node) {
    const double share = static_cast<double>(node - kMarginCells) / kRangeCells;
    Evaluate(range_.PointAlong(directions_[0], share, range_.min),
             std::span(table_).subspan(node * stride, stride));
  }
  // A bump of height 1 and this sd has the same greatest curvature.
  double sharpest = 1.0 / kRangeCells / kRangeCells;
  for (std::size_t i = (kMarginCells + 1) * stride; i < (kMarginCells + kRangeCells) * stride;
       ++i) {
    sharpest =
        std::max(sharpest, std::abs(table_[i - stride] - 2 * table_[i] + table_[i + stride]));
  }
  feature_length_ = 1 / (table_density_ * std::sqrt(sharpest));
}

void OutcomeChances::Evaluate(const Vector& state, std::span<double> chances) const {
  for (const Vector& point : {state, range_.Nearest(state)}) {
    double total = 0;
    for (int o = 0; o < count(); ++o) total += chances[o] = std::max(0.0, likelihoods_[o](point));
    if (total > 0 && std::isfinite(total)) {
      for (int o = 0; o < count(); ++o) chances[o] /= total;
      return;
    }
  }
  std::ranges::fill(chances.first(count()), 1.0 / count());
}

std::optional<OutcomeChances::Place> OutcomeChances::Locate(const Vector& state) const {
  if (table_.empty()) return std::nullopt;
  const double position = (Dot(directions_[0], state) - table_start_) * table_density_;
  if (!(position >= 0 && position < kTableCells)) return std::nullopt;
  const auto node = static_cast<std::size_t>(position);
  return Place{&table_[node * count()], position - static_cast<double>(node)};
}

void OutcomeChances::Interpolate(const Vector& state, std::span<double> chances) const {
  const std::optional<Place> place = Locate(state);
  if (!place) {
    Evaluate(state, chances);
    return;
  }
  for (int o = 0; o < count(); ++o) chances[o] = place->Read(o, count());
}

double OutcomeChances::Interpolate(const Vector& state, int outcome) const {
  if (const std::optional<Place> place = Locate(state)) return place->Read(outcome, count());
  std::array<double, kMaxResults> chances;
  Evaluate(state, chances);
  return chances[outcome];
}

}  // namespace fettle
