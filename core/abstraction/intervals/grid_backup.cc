#include "core/abstraction/intervals/grid_backup.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/abstraction/intervals/cell_moves.h"
#include "core/base/random.h"
#include "core/gaussian/normal.h"

namespace fettle::abstraction {
namespace {

// Of one term of a sum, beside the largest value.
constexpr double kRounding = 1e-15;

bool Names(const SystemModel::Function& function, int variable) {
  return std::ranges::any_of(function.expression.nodes(), [&](const Expression::Node& node) {
    return node.operation == Operation::kVariable && node.variable == variable;
  });
}

// Nature decides the outer axes before it sees the inner noise, so those without noise go there.
// The inner sums serve a run of cells if their moves ignore the variable along which it runs.
std::vector<WorthGrid::Axis> AxesInOrder(const SystemModel& model, const Grid& grid) {
  std::vector<WorthGrid::Axis> axes;
  axes.reserve(grid.size());
  for (int i = 0; i < grid.size(); ++i) axes.push_back({i, grid.edges(i)});
  std::ranges::stable_sort(axes, {}, [&](const WorthGrid::Axis& axis) {
    const SystemModel::Variable& variable = model.variables[axis.variable];
    const int running = grid.size() - 1;
    return std::pair(variable.sd.values.high == 0,
                     Names(variable.mean, running) || Names(variable.sd, running));
  });
  return axes;
}

}  // namespace

GridBackup::GridBackup(const SystemModel& model, const Grid& grid, const Options& options,
                       Budget& budget)
    : model_(model),
      grid_(grid),
      options_(options),
      budget_(budget),
      sign_(options.nature_helps ? 1 : -1),
      reach_(-NormalQuantile(options.tail / (2 * model.size()))),
      worths_(AxesInOrder(model, grid), sign_ * model.FinalCost(Place::kOutside)),
      decisions_(grid.cell_count() + 1, model.control_count()),
      positions_(decisions_.controls.size()) {
  Position middle{};
  for (int k = 0; k < model.control_count(); ++k) middle[k] = options.controls[k].size() / 2;
  for (StateIndex state = 0; state <= grid.cell_count(); ++state) Decide(state, middle);
}

void GridBackup::Prepare(const double* values) {
  std::array<std::size_t, kMaxSystemVariables> strides{};
  double terms = 8;
  for (const WorthGrid::Axis& axis : worths_.axes) {
    strides[axis.variable] = axis.stride;
    terms += axis.slots();
  }
  const int last = grid_.size() - 1;
  for (int cell = 0; cell < grid_.cell_count(); cell += grid_.count(last)) {
    const CellPosition position = grid_.PositionOf(cell);
    std::size_t start = 0;
    for (int i = 0; i <= last; ++i) start += (position[i] + 1) * strides[i];
    for (int j = 0; j < grid_.count(last); ++j) {
      worths_.worths[start + j * strides[last]] = sign_ * values[cell + j];
    }
  }
  const auto [least, most] = std::ranges::minmax(std::span(values, grid_.cell_count() + 1));
  const bool noisy = std::ranges::any_of(
      model_.variables, [](const auto& variable) { return variable.sd.values.high > 0; });
  allowance_ =
      (noisy ? options_.tail : 0) * (most - least) + kRounding * terms * std::max(-least, most);
}

void GridBackup::Apply(std::span<const StateIndex> states, const double* /*values*/,
                       const Tolerance& tolerance, Enclosure* results) {
  FactoredNature nature(worths_, reach_);
  ControlSearch search(options_.controls);
  for (const StateIndex state : states) {
    const StateBox box = BoxOf(state);
    const auto cost_of = [&](std::span<const Interval> controls) {
      return budget_.Spent() ? 0 : CostOf(box, controls, nature);
    };
    Position best{};
    std::copy_n(positions_.begin() + state * decisions_.stride, decisions_.stride, best.begin());
    if (options_.nature_helps) {
      *results = search.Minimise(cost_of, tolerance.absolute, best);
      // Step by step, a cell would otherwise pay for the widest enclosure of all.
      if (model_.horizon) results->upper = results->lower;
    } else {
      results->lower = results->upper = search.Improve(cost_of, tolerance.absolute, best);
    }
    if (budget_.Spent()) return;
    Decide(state, best);
    ++results;
  }
}

Enclosure GridBackup::Reconsider(StateIndex state, const double* /*values*/) {
  if (budget_.Spent()) return {0, 0};
  FactoredNature nature(worths_, reach_);
  const double cost = CostOf(BoxOf(state), ControlsOf(state), nature);
  return {cost, cost};
}

// The whole product of the axes' replies would be too large, so this is a Latin hypercube sample of
// it. Each state has a sample of its own, and so their errors do not add up.
void GridBackup::AppendMoves(StateIndex state, const double* /*values*/,
                             std::vector<Hop>& moves) const {
  FactoredNature nature(worths_, reach_);
  const Moves along = MovesOf(BoxOf(state), ControlsOf(state));
  const StateIndex outside = grid_.cell_count();
  const auto moved = [&](StateIndex from, int axis, int slot) {
    const int variable = worths_.axes[axis].variable;
    const bool left = from == outside || slot == 0 || slot > grid_.count(variable);
    return left ? outside : from + (slot - 1) * grid_.stride(variable);
  };
  if (grid_.size() == 1) {
    for (const Hop& hop : nature.ReplyAlong(0, along)) {
      moves.push_back({moved(0, 0, hop.to), hop.chance});
    }
    return;
  }
  Random random(0, state);
  moves.resize(moves.size() + kSampledMoves, {0, 1.0 / kSampledMoves});
  const std::span<Hop> sample = std::span(moves).last(kSampledMoves);
  for (int axis = 0; axis < grid_.size(); ++axis) {
    const std::vector<Hop> reply = nature.ReplyAlong(axis, along);
    for (int i = 0; i < kSampledMoves; ++i) {
      const double uniform = (i + random.Uniform()) / kSampledMoves;
      sample[i].to =
          moved(sample[i].to, axis, reply[DrawPosition(reply, uniform, &Hop::chance)].to);
      std::swap(sample[i], sample[static_cast<int>(random.Uniform() * i)]);
    }
  }
}

// Only sets the length of a block, within which sums are shared. `Apply` polls the budget itself.
int GridBackup::Work(StateIndex /*state*/) const {
  constexpr int kBlockWork = 100'000;
  return kBlockWork / std::clamp(grid_.cell_count() / 32, 16, 512);
}

double GridBackup::BoundAt(const SystemState& state, std::span<const double> control,
                           double tolerance) const {
  FactoredNature nature(worths_, reach_);
  const auto cost_of = [&](std::span<const Interval> controls) {
    return budget_.Spent() ? 0 : CostOf(BoxAt(state), controls, nature);
  };
  if (options_.nature_helps) {
    Position best{};
    return ControlSearch(options_.controls).Minimise(cost_of, tolerance, best).lower;
  }
  std::vector<Interval> point;
  for (const double setting : control) point.push_back({setting, setting});
  return cost_of(point);
}

Moves GridBackup::MovesOf(const StateBox& states, std::span<const Interval> controls) const {
  const CellMoves cell(model_, states, controls);
  Moves moves;
  for (int axis = 0; axis < grid_.size(); ++axis) {
    moves[axis] = cell.Along(worths_.axes[axis].variable);
  }
  return moves;
}

double GridBackup::CostOf(const StateBox& states, std::span<const Interval> controls,
                          FactoredNature& nature) const {
  const Interval now = CellMoves(model_, states, controls).Cost();
  const double worth = options_.nature_helps ? now.low : -now.high;
  const double later = nature.LeastWorth(MovesOf(states, controls)) - allowance_;
  return sign_ * (worth - kRounding * std::abs(worth) + model_.discount * later);
}

std::vector<Interval> GridBackup::ControlsOf(StateIndex state) const {
  std::vector<Interval> controls(decisions_.stride);
  for (std::size_t k = 0; k < controls.size(); ++k) {
    controls[k] = options_.controls[k].settings[positions_[state * decisions_.stride + k]];
  }
  return controls;
}

void GridBackup::Decide(StateIndex state, const Position& position) {
  for (std::size_t k = 0; k < decisions_.stride; ++k) {
    positions_[state * decisions_.stride + k] = position[k];
    decisions_.ControlOf(state)[k] = options_.controls[k].settings[position[k]].low;
  }
}

}  // namespace fettle::abstraction
