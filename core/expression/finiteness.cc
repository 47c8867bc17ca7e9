#include "core/expression/finiteness.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

namespace fettle {
namespace {

constexpr int kMaxNodeVisits = 300'000;

// Bounds that stay infinite on a box this small, relative to the whole, mark a pole.
constexpr double kPoleWidth = 1e-12;

// Doubt that remains on a box this small comes from the bounds' own slack, as in sqrt(x - x^2).
constexpr double kDoubtWidth = 1e-7;

using Box = std::vector<Interval>;

// The middle or one of two opposite corners, if the expression is not finite there.
std::optional<std::vector<double>> Probe(const Expression& expression, const Box& box) {
  std::vector<double> point(box.size());
  for (const double share : {0.0, 1.0, 0.5}) {
    for (std::size_t i = 0; i < box.size(); ++i) {
      point[i] = std::lerp(box[i].low, box[i].high, share);
    }
    if (!std::isfinite(expression.Evaluate(point.data()))) return point;
  }
  return std::nullopt;
}

// The variable in use along which the part is widest, and its share of the whole there.
std::pair<int, double> WidestVariable(const Expression& expression, const Box& part,
                                      std::span<const Interval> whole) {
  std::pair<int, double> widest = {0, 0};
  for (const Expression::Node& node : expression.nodes()) {
    if (node.operation != Operation::kVariable) continue;
    const Interval side = part[node.variable];
    const bool divisible = side.low < side.middle() && side.middle() < side.high;
    const double share = divisible ? side.width() / whole[node.variable].width() : 0;
    if (share > widest.second) widest = {node.variable, share};
  }
  return widest;
}

}  // namespace

std::optional<std::vector<double>> FindNonFinitePoint(const Expression& expression,
                                                      std::span<const Interval> box) {
  std::deque<Box> open = {Box(box.begin(), box.end())};
  for (std::size_t visits = 0; !open.empty() && visits < kMaxNodeVisits;
       visits += expression.nodes().size()) {
    Box part = std::move(open.front());
    open.pop_front();
    if (auto point = Probe(expression, part)) return point;
    const auto [values, surely_defined] = Enclose(expression, part);
    const bool bounded = std::isfinite(values.low) && std::isfinite(values.high);
    if (bounded && surely_defined) continue;

    const auto [variable, share] = WidestVariable(expression, part, box);
    if (bounded && share < kDoubtWidth) continue;
    if (share < kPoleWidth) {
      std::vector<double> point(part.size());
      std::ranges::transform(part, point.begin(), &Interval::middle);
      return point;
    }
    Box other = part;
    part[variable].high = other[variable].low = part[variable].middle();
    // Depth first pins down a pole; breadth first finds a region where the value is undefined.
    for (Box* half : {&part, &other}) {
      open.insert(bounded ? open.end() : open.begin(), std::move(*half));
    }
  }
  return std::nullopt;
}

}  // namespace fettle
