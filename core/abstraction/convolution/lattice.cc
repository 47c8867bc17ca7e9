#include "core/abstraction/convolution/lattice.h"

#include <algorithm>
#include <cmath>

#include "core/base/random.h"

namespace fettle::abstraction {
namespace {

using Kind = LatticeAxis::Kind;

// Interpolating between nodes and bounding over a cell lose alike when the spacing is near the
// width of a cell's image. This is their ratio, by the number of variables.
constexpr std::array<double, kMaxSystemVariables> kSpacingPerImage = {0.5, 0.55, 0.65, 0.8};

// Time and memory stay in proportion to the grid: these bound the nodes, which each sd that varies
// may multiply, and the pairs of a node and an edge that a pass weighs.
constexpr double kNodesPerCell = 16;
constexpr double kNodesPerSd = 5;
constexpr double kFreeNodes = 2000;
constexpr double kPairsPerCell = 150;
constexpr double kFreePairs = 20'000;

// Noise that is narrower than the spacing gets these nodes too, in sds from each border.
constexpr std::array<double, 7> kAroundBorder = {-5, -3, -1.5, 0, 1.5, 3, 5};

bool NeedsBorderNodes(const SystemModel& model, const LatticeAxis& axis) {
  return axis.kind == Kind::kMean &&
         axis.spacing > 1.5 * model.variables[axis.variable].sd.values.high;
}

double IntervalCount(const LatticeAxis& axis) {
  return std::ceil(axis.span.width() / axis.spacing);
}

// The usual width of a cell's image, under one control or under all.
double ImageWidth(const SystemModel& model, const SystemModel::Function& function,
                  const CellCounts& cells, bool all_controls) {
  constexpr int kSamples = 16;
  Random random(0);
  double total = 0;
  for (int sample = 0; sample < kSamples; ++sample) {
    std::vector<Interval> box = model.WholeBox();
    for (int i = 0; i < model.size(); ++i) {
      const double width = box[i].width() / cells[i];
      const double low = box[i].low + random.Uniform() * (box[i].width() - width);
      box[i] = {low, low + width};
    }
    for (int j = 0; j < model.control_count() && !all_controls; ++j) {
      Interval& side = box[model.size() + j];
      side.low = side.high = model.controls[j].Nearest(side.low + random.Uniform() * side.width());
    }
    total += function.Enclose(box).range.width();
  }
  return total / kSamples;
}

Interval SpanOfMeans(const SystemModel::Variable& variable) {
  const double least = 1e-7 * variable.range.width();
  const double reach = kReach * variable.sd.values.high + least;
  const auto cut = [&](double mean) {
    return std::clamp(mean, variable.range.low - reach, variable.range.high + reach);
  };
  const Interval span = {cut(variable.mean.values.low), cut(variable.mean.values.high)};
  return {span.low, std::max(span.high, span.low + 1e-7 * reach + least)};
}

}  // namespace

std::vector<double> LatticeAxis::Nodes(const SystemModel& model, const Grid& grid,
                                       const Knots& knots) const {
  if (kind == Kind::kKnots) {
    return {knots.positions(variable).begin(), knots.positions(variable).end()};
  }
  std::vector<double> nodes;
  const double intervals = IntervalCount(*this);
  for (int k = 0; k <= intervals; ++k)
    nodes.push_back(std::lerp(span.low, span.high, k / intervals));
  if (NeedsBorderNodes(model, *this)) {
    for (const int border : grid.borders(variable)) {
      for (const double sds : kAroundBorder) {
        const double offset = sds * model.variables[variable].sd.values.high;
        const double node = grid.edges(variable)[border] + offset;
        if (std::abs(offset) < 2 * spacing && span.Contains(node)) nodes.push_back(node);
      }
    }
  }
  std::ranges::sort(nodes);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
  return nodes;
}

double LatticeAxis::EdgesInReach(const SystemModel& model, const CellCounts& cells) const {
  const SystemModel::Variable& moved = model.variables[variable];
  const double reach = 2 * (kReach * moved.sd.values.high + spacing);
  // Cells are joined up to the spacing.
  const double cell = moved.range.width() / cells[variable];
  const double apart = cell * std::max(std::floor(spacing / cell), 1.0);
  return std::min(reach, moved.range.width()) / apart + CountAlong(model, variable, 1) + 3;
}

std::vector<LatticeAxis> PlanLattice(const SystemModel& model, const Resolution& resolution) {
  const CellCounts& cells = resolution.cells;
  std::vector<LatticeAxis> axes;
  const double all_cells = CountCells(model, cells);
  double allowed = kNodesPerCell * all_cells;
  for (int i = 0; i < model.size(); ++i) {
    const SystemModel::Variable& variable = model.variables[i];
    const Interval sd = variable.sd.values;
    if (sd.high == 0) {
      const double knots = Knots::CountAlong(model, i, cells[i]);
      allowed *= knots / (2 * CountAlong(model, i, cells[i]));
      axes.push_back({i, Kind::kKnots, variable.range, variable.range.width() / knots, knots});
      continue;
    }
    const auto spacing_for = [&](const SystemModel::Function& function) {
      return kSpacingPerImage[model.size() - 1] * ImageWidth(model, function, cells, false);
    };
    const double spacing = spacing_for(variable.mean);
    axes.push_back({i, Kind::kMean, SpanOfMeans(variable), spacing});
    // A narrower range is rounding, which the convolution pays for.
    if (sd.width() > 1e-13 * sd.high) {
      allowed *= kNodesPerSd;
      axes.push_back({i, Kind::kSd, sd, std::max(spacing, spacing_for(variable.sd))});
    }
  }

  // Nodes r sds apart lose about r^2 / 16 of the value in a step, so closer ones than this are
  // wasted. Where there are still too many, those that are closest by that measure give way.
  for (double least = 0.7 * std::sqrt(resolution.gap / (model.TotalWeight() * axes.size()));;
       least = std::max(1.1 * least, 1e-6)) {
    double nodes = 1;
    double pairs = 0;
    double most_pairs = 0;
    bool can_shrink = false;
    for (LatticeAxis& axis : axes) {
      if (axis.kind != Kind::kKnots) {
        const SystemModel::Variable& variable = model.variables[axis.variable];
        const double cell = variable.range.width() / cells[axis.variable];
        axis.spacing = std::max(axis.spacing, least * std::max(variable.sd.values.high, cell));
        axis.count = IntervalCount(axis) + 1;
        can_shrink |= axis.count > 2;
        pairs = axis.count * (axis.kind == Kind::kSd ? pairs : axis.EdgesInReach(model, cells));
        most_pairs = std::max(most_pairs, pairs);
      }
      nodes *= axis.count;
    }
    const bool few =
        nodes <= allowed + kFreeNodes && most_pairs <= kPairsPerCell * all_cells + kFreePairs;
    if (few || !can_shrink) break;
  }

  for (LatticeAxis& axis : axes) {
    if (NeedsBorderNodes(model, axis)) {
      axis.count += kAroundBorder.size() * (CountAlong(model, axis.variable, 1) + 1);
    }
    axis.control_span =
        std::min(axis.count, ImageWidth(model, axis.function(model), cells, true) / axis.spacing);
  }
  return axes;
}

}  // namespace fettle::abstraction
