#include "core/continuous/outcome_chances.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fettle {
namespace {

constexpr int kTableCells = 4096;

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
  table_start_ = span.low;
  table_density_ = kTableCells / span.width();
  const std::size_t stride = count();
  table_.resize((kTableCells + 1) * stride);
  for (int node = 0; node <= kTableCells; ++node) {
    const double share = static_cast<double>(node) / kTableCells;
    Evaluate(range_.PointAlong(directions_[0], share, range_.min),
             std::span(table_).subspan(node * stride, stride));
  }
  // A bump of height 1 and this sd has the same greatest curvature.
  double sharpest = 1.0 / kTableCells / kTableCells;
  for (std::size_t i = stride; i + stride < table_.size(); ++i) {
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
