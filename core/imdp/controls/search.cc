#include "core/imdp/controls/search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <queue>
#include <vector>

namespace fettle::controls {
namespace {

// The least tolerance, as a share of the numbers that make up a value.
constexpr double kRounding = 1e-13;

// Past this many vertices, a linear program is solved sooner than they are tried.
constexpr int kMaxLinearVertices = 32;

// Next to 0, sqrt needs sides this short to be bounded closely.
constexpr double kLeastWidth = 1e-40;

bool VerticesSuffice(const Domain& domain, const Envelope& envelope, bool plain) {
  if (domain.finite) return true;
  if (domain.vertices.empty() || !envelope.curvature.convex) return false;
  if (envelope.least && envelope.count > 1) return false;
  return !envelope.curvature.concave ||
         (!plain && domain.vertices.size() <= kMaxLinearVertices * domain.variables());
}

// A listed variable that the cell's point has between its values, or else the one most to blame.
std::optional<int> ChooseVariable(const Domain& domain, const Cell& cell) {
  Coordinates snapped = cell.point;
  domain.Snap(snapped);
  std::optional<int> choice;
  std::array<double, 3> strongest{};
  for (int i = 0; i < domain.variables(); ++i) {
    const Interval side = cell.box[i];
    const double width = side.width();
    const bool divisible = side.low < side.middle() && side.middle() < side.high;
    if (domain.listed[i] ? width == 0 : width < kLeastWidth || !divisible) continue;
    const std::array claim = {std::abs(snapped[i] - cell.point[i]), cell.blame[i], width};
    if (!choice || claim > strongest) {
      strongest = claim;
      choice = i;
    }
  }
  return choice;
}

std::array<Cell, 2> Split(const Domain& domain, const Cell& cell, int variable) {
  std::array halves = {cell, cell};
  double& below = halves[0].box[variable].high;
  double& above = halves[1].box[variable].low;
  const Interval side = cell.box[variable];
  below = above = side.middle();
  if (domain.listed[variable]) {
    const std::vector<double>& values = domain.values[variable];
    const double point = cell.point[variable];
    const bool between = !std::ranges::binary_search(values, point);
    const auto next = std::max(std::ranges::lower_bound(values, between ? point : side.middle()),
                               std::ranges::upper_bound(values, side.low));
    below = next[-1];
    above = next[0];
  }
  return halves;
}

// Returns a bound on the cell, which has been tightened.
double BranchAndBound(const Domain& domain, const SearchOptions& options, const Cell& whole,
                      const Incumbent& incumbent, BoxBounder& bounder) {
  const auto is_lower = [](const Cell& a, const Cell& b) { return a.bound < b.bound; };
  std::priority_queue<Cell, std::vector<Cell>, decltype(is_lower)> open;
  open.push(whole);
  double closed = -kInfinity;
  for (int boxes = 1; !open.empty() && open.top().bound > bounder.threshold(); boxes += 2) {
    if (boxes >= options.max_boxes || incumbent.value() > bounder.threshold()) break;
    if (options.budget != nullptr && options.budget->Spent()) break;
    const Cell cell = open.top();
    open.pop();
    const std::optional<int> variable = ChooseVariable(domain, cell);
    if (!variable) {
      closed = std::max(closed, cell.bound);
      continue;
    }
    for (Cell& half : Split(domain, cell, *variable)) {
      bounder.Tighten(half);
      if (half.bound > bounder.threshold()) {
        open.push(half);
      } else {
        closed = std::max(closed, half.bound);
      }
    }
  }
  return open.empty() ? closed : std::max(closed, open.top().bound);
}

}  // namespace

Maximum FindMaximum(const Domain& domain, const Envelope& envelope, SearchOptions options,
                    const Coordinates& start, std::span<double> multipliers) {
  // A backup can take less time than allocating its working memory would.
  thread_local struct {
    Incumbent incumbent;
    BoxBounder bounder;
  } workspace;
  auto& [incumbent, bounder] = workspace;

  incumbent.Reset(domain, envelope);
  const int leader = incumbent.Try(start);
  if (VerticesSuffice(domain, envelope, options.plain)) {
    for (std::size_t k = 0; k < domain.vertices.size(); k += domain.variables()) {
      incumbent.TryFeasible(&domain.vertices[k]);
    }
    return {incumbent.point(), incumbent.value(), incumbent.value()};
  }

  options.tolerance = std::max(options.tolerance, kRounding * incumbent.Magnitude(leader));
  bounder.Reset(domain, envelope, options, incumbent, multipliers);
  Cell whole = {
      .box = domain.box, .point = start, .leader = leader, .first = 0, .last = envelope.count - 1};
  bounder.Tighten(whole);
  const double bound = whole.bound <= bounder.threshold()
                           ? whole.bound
                           : BranchAndBound(domain, options, whole, incumbent, bounder);
  return {incumbent.point(), incumbent.value(),
          std::max({bound, bounder.ruled_out(), incumbent.value()})};
}

}  // namespace fettle::controls
