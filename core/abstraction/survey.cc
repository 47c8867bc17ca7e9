#include "core/abstraction/survey.h"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "core/expression/curvature.h"
#include "core/expression/finiteness.h"

namespace fettle::abstraction {
namespace {

// Splits, the second for as long as the bound is infinite.
constexpr int kSplits = 48;
constexpr int kMostSplits = 4096;

// A fault that these miss leaves the extent infinite.
constexpr int kMostSearches = 512;

using Box = std::vector<Interval>;

std::array<Box, 2> Split(const SystemModel& model, const Box& box, int side) {
  const auto [first, second] = side < model.size()
                                   ? SystemModel::Control().Halve(box[side])
                                   : model.controls[side - model.size()].Halve(box[side]);
  std::array<Box, 2> halves = {box, box};
  halves[0][side] = first;
  halves[1][side] = second;
  return halves;
}

// A fault between two listed values is none, so such a box is split until it is clear.
std::optional<std::vector<double>> FindFaultIn(const SystemModel& model,
                                               const Expression& expression, const Box& box,
                                               int& searches) {
  if (++searches > kMostSearches) return std::nullopt;
  std::optional<std::vector<double>> point = FindNonFinitePoint(expression, box);
  if (!point) return std::nullopt;
  const VariableSet used = VariablesOf(expression);
  for (int side = model.size(); side < box.size(); ++side) {
    const double value = (*point)[side];
    if (!used[side] || model.controls[side - model.size()].Nearest(value) == value) continue;
    for (const Box& half : Split(model, box, side)) {
      if ((point = FindFaultIn(model, expression, half, searches))) return point;
    }
    return std::nullopt;
  }
  return point;
}

// A lower bound on `sign` times the expression.
double Least(const SystemModel& model, const Expression& expression, double sign) {
  const Box whole = model.WholeBox();
  const VariableSet used = VariablesOf(expression);
  std::multimap<double, Box> open;
  const auto add = [&](const Box& box) {
    open.emplace((sign * EncloseAffine(expression, box).range).low, box);
  };
  add(whole);
  for (int splits = 0; splits < (std::isinf(open.begin()->first) ? kMostSplits : kSplits);
       ++splits) {
    const Box box = open.begin()->second;
    std::pair<double, int> widest = {0, 0};
    for (int side = 0; side < box.size(); ++side) {
      if (!used[side] || box[side].width() == 0) continue;
      widest = std::max(widest, {box[side].width() / whole[side].width(), side});
    }
    if (widest.first == 0) break;
    open.erase(open.begin());
    for (const Box& half : Split(model, box, widest.second)) add(half);
  }
  return open.begin()->first;
}

}  // namespace

std::optional<std::string> FindFault(const SystemModel& model, const Expression& expression) {
  const Box whole = model.WholeBox();
  int searches = 0;
  const std::optional<std::vector<double>> point = FindFaultIn(model, expression, whole, searches);
  if (!point) return std::nullopt;
  const VariableSet used = VariablesOf(expression);
  std::string place;
  for (int side = 0; side < whole.size(); ++side) {
    if (!used[side]) continue;
    const double x = (*point)[side];
    place += fmt::format(
        "{} {} = {:.6g}", place.empty() ? " at" : ",",
        side < model.size() ? model.variables[side].name : model.controls[side - model.size()].name,
        std::abs(x) < 1e-11 * whole[side].width() ? 0 : x);
  }
  return place;
}

Interval Extent(const SystemModel& model, const Expression& expression) {
  return {Least(model, expression, 1), 0 - Least(model, expression, -1)};
}

}  // namespace fettle::abstraction
