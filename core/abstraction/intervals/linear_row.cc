#include "core/abstraction/intervals/linear_row.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/abstraction/intervals/cell_moves.h"
#include "core/expression/derivatives.h"
#include "core/gaussian/normal.h"

namespace fettle::abstraction {
namespace {

constexpr double kReach = 5.4;  // In sd.
constexpr double kLeastListed = 1e-6;
// Bounds are moved out to so many parts of 1, which keeps them short as text.
constexpr double kParts = 1e7;

// Of landing in some set.
struct Chance {
  Interval whole;                                      // Under any control of the piece.
  Interval middle;                                     // Under the one in its middle.
  std::array<Interval, kMaxSystemVariables> slopes{};  // Against each variable's mean.
};

Chance operator+(Chance a, const Chance& b) {
  for (int i = 0; i < kMaxSystemVariables; ++i) a.slopes[i] = a.slopes[i] + b.slopes[i];
  return {a.whole + b.whole, a.middle + b.middle, a.slopes};
}

Chance Complement(Chance a) {
  for (Interval& slope : a.slopes) slope = -1 * slope;
  return {Interval{1, 1} + -1 * a.whole, Interval{1, 1} + -1 * a.middle, a.slopes};
}

// Of one cell along one axis.
struct Factor {
  int cell;
  Interval whole;
  Interval middle;
  Interval slope;
};

Chance Times(Chance a, int axis, const Factor& factor) {
  for (int i = 0; i < axis; ++i) a.slopes[i] = a.slopes[i] * factor.whole;
  a.slopes[axis] = a.whole * factor.slope;
  return {a.whole * factor.whole, a.middle * factor.middle, a.slopes};
}

// Of the slot alone, without the `tail` that the ends of the run take too.
Interval ChanceOf(const AxisChances& chances, int slot, double tail) {
  const int i = slot - chances.first;
  if (i < 0 || i >= chances.size()) return {0, tail};
  const bool at_end = i == 0 || i == chances.size() - 1;
  return {std::max(0.0, chances.lower[i] - (at_end ? tail : 0)), chances.upper[i]};
}

double TailOf(const AxisMove& move) { return move.sd.high > 0 ? 2 * NormalCdf(-kReach) : 0; }

}  // namespace

class RowMaker::Row {
 public:
  Row(const RowMaker& maker, const StateBox& states, std::span<const Interval> piece)
      : maker_(maker), model_(maker.model_), piece_(piece) {
    std::vector<Interval> middle;
    for (const Interval side : piece) middle.push_back({side.middle(), side.middle()});
    const CellMoves over_piece(model_, states, piece);
    const CellMoves at_middle(model_, states, middle);
    for (int axis = 0; axis < model_.size(); ++axis) {
      whole_[axis] = over_piece.Along(axis);
      middle_[axis] = {at_middle.Along(axis).mean, whole_[axis].sd};
      unlisted_ += TailOf(whole_[axis]);
      if (maker.slope_count_ > 0) Differentiate(axis, over_piece.box());
    }
  }

  void AppendTo(LinearRows& rows) {
    const Grid& grid = maker_.grid_;
    const StateNumbers& numbers = maker_.numbers_;
    const std::size_t before = rows.successors.size();
    ForEachProduct(maker_.cell_edges_, [&](const CellPosition& position, const Chance& chance) {
      if (grid.PlaceOf(position) != Place::kOpen) return;
      if (chance.whole.high < kLeastListed) {
        unlisted_ += chance.whole.high;
        return;
      }
      int cell = 0;
      for (int axis = 0; axis < grid.size(); ++axis) cell += position[axis] * grid.stride(axis);
      Append(numbers.cells[cell], chance, rows);
    });
    for (const auto& [state, chance] : Endings()) Append(state, chance, rows);
    rows.successor_counts.push_back(static_cast<int>(rows.successors.size() - before));
  }

 private:
  void Differentiate(int axis, std::span<const Interval> box) {
    if (model_.variables[axis].stays) return;
    VariableSet moving;
    for (int k = 0; k < piece_.size(); ++k) moving[model_.size() + k] = piece_[k].width() > 0;
    thread_local Differentiator<Interval> differentiator;
    const std::span<const Interval> jet =
        differentiator.Expand(model_.variables[axis].mean.expression, box, moving);
    for (int k = 0; k < piece_.size(); ++k) {
      const Interval gain = jet[1 + model_.size() + k];
      if (!moving[model_.size() + k] || gain == Interval{}) continue;
      gains_[axis][k] = gain;
      steered_[axis] = true;
      smooth_ &= std::isfinite(gain.width()) && whole_[axis].sd.low > 0;
    }
  }

  std::vector<Factor> FactorsAlong(int axis, std::span<const double> edges) const {
    const AxisChances whole = BoundChances(edges, whole_[axis], kReach);
    const AxisChances middle = BoundChances(edges, middle_[axis], kReach);
    const double tail = TailOf(whole_[axis]);
    std::vector<Factor> factors;
    const int end = std::min<int>(whole.first + whole.size(), edges.size());
    for (int slot = std::max(whole.first, 1); slot < end; ++slot) {
      factors.push_back({slot - 1, ChanceOf(whole, slot, tail), ChanceOf(middle, slot, tail)});
      if (smooth_ && steered_[axis]) {
        factors.back().slope = BoundSlope({edges[slot - 1], edges[slot]}, whole_[axis]);
      }
    }
    return factors;
  }

  // Visits the cells between `edges` that are within reach.
  template <typename Visit>
  void ForEachProduct(const Edges& edges, const Visit& visit) const {
    std::vector<std::vector<Factor>> factors(model_.size());
    for (int axis = 0; axis < model_.size(); ++axis)
      factors[axis] = FactorsAlong(axis, edges[axis]);
    CellPosition position{};
    const auto descend = [&](const auto& self, int axis, const Chance& so_far) -> void {
      if (axis == model_.size()) return visit(position, so_far);
      for (const Factor& factor : factors[axis]) {
        position[axis] = factor.cell;
        self(self, axis + 1, Times(so_far, axis, factor));
      }
    };
    descend(descend, 0, {{1, 1}, {1, 1}});
  }

  std::map<StateIndex, Chance> Endings() const {
    const StateNumbers& numbers = maker_.numbers_;
    std::map<StateIndex, Chance> endings;
    const auto add = [&](StateIndex state, const Chance& chance) {
      if (chance.whole.high > 0) endings[state] = endings[state] + chance;
    };
    ForEachProduct(maker_.borders_, [&](CellPosition position, const Chance& chance) {
      for (int i = 0; i < model_.size(); ++i) position[i] = maker_.grid_.borders(i)[position[i]];
      const Place place = maker_.grid_.PlaceOf(position);
      if (place != Place::kOpen)
        add(place == Place::kReach ? numbers.reached : numbers.failed, chance);
    });
    Chance inside;
    ForEachProduct(maker_.ends_,
                   [&](const CellPosition&, const Chance& chance) { inside = chance; });
    add(numbers.failed, Complement(inside));
    for (const StateIndex state : {numbers.best, numbers.worst}) {
      add(state, {{0, unlisted_}, {0, unlisted_}});
    }
    return endings;
  }

  void Append(StateIndex successor, const Chance& chance, LinearRows& rows) const {
    std::array<double, kMaxSystemControls> slopes{};
    double remainder = 0;
    for (int k = 0; k < maker_.slope_count_ && smooth_; ++k) {
      Interval slope;
      for (int i = 0; i < model_.size(); ++i) slope = slope + chance.slopes[i] * gains_[i][k];
      slopes[k] = slope.middle();
      remainder += slope.width() * piece_[k].width() / 4;
    }
    if (!smooth_ || !std::isfinite(remainder)) remainder = 2;
    rows.successors.push_back(successor);
    AppendBound(1, std::max(chance.whole.low, 0.0), chance.middle.low - remainder, slopes, rows);
    AppendBound(-1, std::min(chance.whole.high, 1.0), chance.middle.high + remainder, slopes, rows);
  }

  // `side` is 1 for a lower bound and -1 for an upper one. Any blend of the `flat` bound with the
  // linear one holds too, and this takes the steepest that stays between 0 and 1.
  void AppendBound(double side, double flat, double at_middle,
                   const std::array<double, kMaxSystemControls>& slopes, LinearRows& rows) const {
    constexpr double kRoomForRounding = 0.99;
    const int count = maker_.slope_count_;
    const double limit = side > 0 ? 0 : 1;
    const auto outward = [&](double x) {
      return 0 + side * std::floor(side * x * kParts) / kParts;
    };
    rows.coefficients.resize(rows.coefficients.size() + 1 + count);
    const std::span<double> bound = std::span(rows.coefficients).last(1 + count);
    bound[0] = outward(flat);
    if (count == 0 || !(side * (at_middle - flat) > 0)) return;

    double swing = 0;
    for (int k = 0; k < count; ++k) swing += std::abs(slopes[k]) * piece_[k].width() / 2;
    const double fall = side * (flat - at_middle) + swing;
    const double room = kRoomForRounding * side * (flat - limit);
    const double share = fall > room ? room / fall : 1;
    std::array<double, 1 + kMaxSystemControls> line = {flat + share * (at_middle - flat)};
    Interval rest;  // The line without its constant, over the piece.
    for (int k = 0; k < count; ++k) {
      if (slopes[k] == 0) continue;
      const double parts = kParts * std::pow(10, std::ceil(std::log10(piece_[k].width() / 2)));
      const double slope = line[1 + k] = 0 + std::round(share * slopes[k] * parts) / parts;
      const double shift = slope * piece_[k].middle();
      const double error = std::abs(slope - share * slopes[k]) * piece_[k].width() / 2;
      line[0] -= shift + side * (error + 1e-15 * std::abs(shift));
      rest = rest + slope * piece_[k];
    }
    line[0] = outward(line[0]);
    if (side * (line[0] + (side > 0 ? rest.low : rest.high) - limit) >= 0) {
      std::copy_n(line.begin(), bound.size(), bound.begin());
    }
  }

  const RowMaker& maker_;
  const SystemModel& model_;
  std::span<const Interval> piece_;
  std::array<AxisMove, kMaxSystemVariables> whole_;
  std::array<AxisMove, kMaxSystemVariables> middle_;
  // How each mean moves with each control, and whether it does at all.
  std::array<std::array<Interval, kMaxSystemControls>, kMaxSystemVariables> gains_{};
  std::array<bool, kMaxSystemVariables> steered_{};
  bool smooth_ = true;
  double unlisted_ = 0;
};

RowMaker::RowMaker(const SystemModel& model, const Grid& grid, const StateNumbers& numbers,
                   bool slopes)
    : model_(model),
      grid_(grid),
      numbers_(numbers),
      slope_count_(slopes ? model.control_count() : 0) {
  for (int axis = 0; axis < grid.size(); ++axis) {
    const std::span<const double> edges = grid.edges(axis);
    cell_edges_.emplace_back(edges.begin(), edges.end());
    ends_.push_back({edges.front(), edges.back()});
    borders_.emplace_back();
    for (const int border : grid.borders(axis)) borders_.back().push_back(edges[border]);
  }
}

void RowMaker::Append(const StateBox& states, std::span<const Interval> piece,
                      LinearRows& rows) const {
  Row(*this, states, piece).AppendTo(rows);
}

double RowMaker::EstimateSize(const StateBox& states, std::span<const Interval> piece) const {
  // The listed cells fill a ball, and these are its shares of the cube around it.
  constexpr std::array kShares = {1.0, 0.8, 0.6, 0.4};
  constexpr double kListedReach = 4.5;
  constexpr double kEndings = 2;
  const CellMoves moves(model_, states, piece);
  double size = kShares[model_.size() - 1];
  for (int axis = 0; axis < model_.size(); ++axis) {
    const AxisMove move = moves.Along(axis);
    const std::vector<double>& edges = cell_edges_[axis];
    const auto slot = [&](double x) {
      return std::lower_bound(edges.begin() + 1, edges.end() - 1, x);
    };
    size *= 1 + (slot(move.mean.high + kListedReach * move.sd.high) -
                 slot(move.mean.low - kListedReach * move.sd.high));
  }
  return size + kEndings;
}

}  // namespace fettle::abstraction
