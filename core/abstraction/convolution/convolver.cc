#include "core/abstraction/convolution/convolver.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/abstraction/convolution/chunks.h"

namespace fettle::abstraction {
namespace {

using Kind = LatticeAxis::Kind;

constexpr std::size_t kWorkPerChunk = 1 << 18;
constexpr std::size_t kWorkPerValue = 16;

}  // namespace

double Convolver::Bytes(const SystemModel& model, const CellCounts& cells,
                        std::span<const LatticeAxis> lattice) {
  constexpr double kBytesPerPosition = 128;
  double size = Knots::Count(model, cells);
  double bytes = 0;
  double largest = 0;
  double sds = 1;
  for (const LatticeAxis& axis : std::views::reverse(lattice)) {
    if (axis.kind == Kind::kSd) {
      sds = axis.count;
      continue;
    }
    const int i = axis.variable;
    const double knots = Knots::CountAlong(model, i, cells[i]);
    const double nodes = axis.count * std::exchange(sds, 1);
    bytes += kBytesPerPosition * (knots + axis.count);
    size *= nodes / knots;
    if (i > 0) largest = std::max(largest, size);
    if (axis.kind == Kind::kMean) bytes += Smoother::Bytes(nodes, axis.EdgesInReach(model, cells));
  }
  return bytes + std::min(model.size() - 1, 2) * largest * sizeof(double);
}

Convolver::Convolver(const SystemModel& model, const Grid& grid, const Knots& knots,
                     std::span<const LatticeAxis> lattice)
    : knots_(knots), smoothers_(model.size()) {
  for (const LatticeAxis& axis : lattice) nodes_.push_back(axis.Nodes(model, grid, knots));
  for (std::size_t a = 0; a < lattice.size(); ++a) {
    if (lattice[a].kind != Kind::kMean) continue;
    const int i = lattice[a].variable;
    const bool varies = a + 1 < lattice.size() && lattice[a + 1].kind == Kind::kSd;
    std::vector<double> borders;
    for (const int edge : grid.borders(i)) borders.push_back(grid.edges(i)[edge]);
    smoothers_[i].emplace(knots.positions(i), borders, nodes_[a], lattice[a].spacing,
                          varies ? nodes_[a + 1] : std::vector{model.variables[i].sd.values.high});
  }
}

bool Convolver::Weigh(Budget& budget) {
  return std::ranges::all_of(smoothers_, [&](std::optional<Smoother>& smoother) {
    return !smoother || smoother->Weigh(budget);
  });
}

// Each pass reads along the fastest axis and writes along the slowest, so the last one restores the
// order.
bool Convolver::Apply(const Surface& surface, std::vector<double>& values, Budget& budget) {
  const double* input = surface.data();
  std::size_t size = knots_.count();
  for (int i = static_cast<int>(smoothers_.size()) - 1; i >= 0; --i) {
    const std::optional<Smoother>& smoother = smoothers_[i];
    const std::size_t length = knots_.positions(i).size();
    const std::size_t lines = size / length;
    const std::size_t nodes = smoother ? smoother->node_count() : length;
    const std::size_t work = kWorkPerValue * (length + nodes) + (smoother ? smoother->work() : 0);
    size = lines * nodes;
    std::vector<double>& output = i == 0 ? values : between_passes_[i % 2];
    const auto pass = [&](std::size_t first, std::size_t last) {
      for (std::size_t line = first; line < last; ++line) {
        const double* const from = input + line * length;
        if (smoother) {
          smoother->Apply(from, &output[line], lines);
        } else {
          for (std::size_t k = 0; k < length; ++k) output[k * lines + line] = from[k];
        }
      }
    };
    // Threads that wrote neighbouring lines would share cache lines.
    const std::size_t per_chunk = std::max<std::size_t>(kWorkPerChunk / work, 16);
    if (!GrowTo(size, output, budget) || !ForEachChunk(lines, per_chunk, budget, pass))
      return false;
    input = output.data();
  }
  return true;
}

}  // namespace fettle::abstraction
