#include "core/abstraction/convolution/sweeper.h"

#include <algorithm>

#include "core/abstraction/convolution/chunks.h"
#include "core/abstraction/convolution/control_search.h"
#include "core/abstraction/convolution/optimum_search.h"
#include "core/base/random.h"

namespace fettle::abstraction {
namespace {

constexpr std::size_t kCellsPerChunk = 64;
constexpr int kCellsPerSample = 32;
constexpr int kCellsPerGuess = 4;
constexpr float kFirstStep = 0.125;

// Over all steps, each search may lose this share of the gap wanted, or of the gap that there is.
constexpr double kShareOfWantedGap = 0.08;
constexpr double kShareOfOwnGap = 0.15;
// In one step it may lose this share of what the cell's width loses anyway.
constexpr double kShareOfBend = 0.6;

std::vector<double> ControlSpans(std::span<const LatticeAxis> lattice) {
  std::vector<double> spans(lattice.size());
  std::ranges::transform(lattice, spans.begin(), &LatticeAxis::control_span);
  return spans;
}

// Where many controls are equally good, the pieces that cover them grow in number with the grid.
int MostSplits(const SystemModel& model, const Resolution& resolution) {
  return model.control_count() * (40 + std::min(std::ranges::max(resolution.cells), 400));
}

}  // namespace

// Backs up cells, one after another.
class Sweeper::Worker {
 public:
  explicit Worker(Sweeper& sweeper)
      : sweeper_(sweeper),
        round_(sweeper.round_),
        model_(round_.model),
        view_(sweeper.context_),
        optimum_(view_, sweeper.budget_),
        search_(view_) {}

  void BackUp(int cell, const CellPosition& position, Surfaces& surfaces, Stage& stage,
              Tally& tally) {
    const StateBox box = round_.grid.BoxOf(position);
    Random random(sweeper_.sweeps_, cell);
    view_.MoveTo(position, box);
    Search(cell, random);

    const std::span<double> control = ControlOf(cell);
    for (int j = 0; j < model_.control_count(); ++j) {
      control[j] = search_.control().box[model_.size() + j].low;
    }
    std::ranges::copy(control, stage.controls.begin() + cell * control.size());
    neighbour_ = control;
    stage.lower[cell] = optimum_.least();
    stage.upper[cell] = -search_.bound().least;
    sweeper_.knots_.Set(position, optimum_.corners(), surfaces[kOptimum]);
    sweeper_.knots_.Set(position, search_.bound().best().AtCorners(model_.size()),
                        surfaces[kController]);
    ++tally.backups;
    if (random.Below(kCellsPerSample) == 0) MeasureLosses(position, box, tally);
  }

  Interval BoundStart() {
    const int cell = round_.grid.Locate(model_.start);
    StateBox point;
    std::ranges::transform(model_.start, point.begin(), [](double x) { return Interval{x, x}; });
    view_.MoveTo(round_.grid.PositionOf(cell), point);
    search_.Begin(ControlOf(cell));
    const double tolerance = Tolerance(search_.cost() - optimum_.Begin(search_.control()));
    optimum_.Run(tolerance / 4, most_splits_);
    return {optimum_.least(), -search_.bound().least};
  }

 private:
  std::span<double> ControlOf(int cell) const {
    const std::size_t count = model_.control_count();
    return std::span(sweeper_.controls_).subspan(cell * count, count);
  }

  double Tolerance(double own_gap) const {
    // While a cost's size is unknown, a trifle of a step's range stands in for it.
    const double wanted = round_.tolerance > 0
                              ? round_.tolerance / weight_
                              : 1e-3 * round_.resolution.gap * model_.cost.values.width();
    return std::max({kShareOfWantedGap * wanted, kShareOfOwnGap * own_gap / weight_,
                     kShareOfBend * std::min(search_.bound().bend, own_gap / weight_behind_)});
  }

  // The two searches help each other: a good control prunes the branch and bound, and that finds
  // controls that no local search would.
  void Search(int cell, Random& random) {
    const std::size_t count = model_.control_count();
    const bool free = !sweeper_.fixed_ && count > 0;
    search_.Begin(ControlOf(cell));
    const double tolerance = Tolerance(search_.cost() - optimum_.Begin(search_.control()));
    const std::span<float> steps = std::span(sweeper_.steps_).subspan(cell * count, count);
    const double first_cost = search_.cost();
    if (free) {
      if (!neighbour_.empty()) search_.Try(neighbour_, tolerance / 8);
      if (random.Below(kCellsPerGuess) == 0) search_.Try(AnyControl(random), tolerance);
      search_.Descend(tolerance, steps);
    }
    const bool moved_far = first_cost - search_.cost() > tolerance;
    optimum_.Run(
        moved_far ? Tolerance(search_.cost() - optimum_.Begin(search_.control())) : tolerance,
        most_splits_);
    const Piece* const better = optimum_.better_control();
    if (free && better != nullptr && search_.Try(better->box, tolerance / 8) > tolerance) {
      search_.Descend(tolerance, steps);
    }
  }

  std::span<const double> AnyControl(Random& random) {
    for (int j = 0; j < model_.control_count(); ++j) {
      const SystemModel::Control& control = model_.controls[j];
      guess_[j] = control.Nearest(control.range.low + random.Uniform() * control.range.width());
    }
    return std::span(guess_).first(model_.control_count());
  }

  // How much narrower the step's bounds are once the cell has no width along each axis.
  void MeasureLosses(const CellPosition& position, const StateBox& box, Tally& tally) {
    const auto gap = [&](const StateBox& part) {
      view_.MoveTo(position, part);
      return -view_.Bound(kController, search_.control()).best().centre -
             view_.Bound(kOptimum, search_.control()).best().centre;
    };
    const double whole = gap(box);
    for (int i = 0; i < model_.size(); ++i) {
      StateBox slice = box;
      slice[i].low = slice[i].high = box[i].middle();
      tally.losses[i] += std::max(whole - gap(slice), 0.0);
    }
  }

  Sweeper& sweeper_;
  const Round& round_;
  const SystemModel& model_;
  const double weight_ = model_.TotalWeight();
  const double weight_behind_ =
      model_.horizon ? std::min<double>(sweeper_.sweeps_, weight_) : weight_;
  const int most_splits_ = MostSplits(model_, round_.resolution);
  CellView view_;
  OptimumSearch optimum_;
  ControlSearch search_;
  std::span<const double> neighbour_;
  std::array<double, kMaxSystemControls> guess_{};
};

double Sweeper::Bytes(const SystemModel& model, const Resolution& resolution) {
  const std::vector<LatticeAxis> lattice = PlanLattice(model, resolution);
  const double cells = CountCells(model, resolution.cells);
  double nodes = 1;
  for (const LatticeAxis& axis : lattice) nodes *= axis.count;
  const double tables = model.controls.empty() ? 2 : 3.2;  // The coarser copies count too.
  return Convolver::Bytes(model, resolution.cells, lattice) + tables * nodes * sizeof(double) +
         ControlTree::Bytes(model, static_cast<int>(lattice.size()) + 1, cells) +

         cells * (1 + model.control_count() * (sizeof(double) + sizeof(float)));
}

Sweeper::Sweeper(const Round& round, Budget& budget)
    : round_(round),
      budget_(budget),
      lattice_(PlanLattice(round.model, round.resolution)),
      knots_(round.model, round.grid),
      convolver_(round.model, round.grid, knots_, lattice_),
      dynamics_(round.model, lattice_),
      tree_(round.model, dynamics_, round.grid.cell_count()),
      tables_{Table(convolver_.nodes(),
                    tree_.roots()[0].is_point ? std::vector<double>(1) : ControlSpans(lattice_)),
              Table(convolver_.nodes(), {0})},
      context_{round.model, lattice_, dynamics_, tree_, tables_},
      tallies_(round.grid.cell_count() / kCellsPerChunk + 1) {}

bool Sweeper::Prepare() {
  const Grid& grid = round_.grid;
  const std::size_t count = round_.model.control_count();
  const auto guess_controls = [&](std::size_t first, std::size_t last) {
    const int step = round_.model.horizon.value_or(1) - 1;
    for (std::size_t cell = first; cell < last; ++cell) {
      const CellPosition position = grid.PositionOf(static_cast<int>(cell));
      const SystemAdvice advice = round_.previous.Advise(MiddleOf(grid.BoxOf(position)), step);
      for (std::size_t j = 0; j < count; ++j) {
        controls_[cell * count + j] =
            advice.control.empty() ? round_.model.controls[j].range.low : advice.control[j];
        steps_[cell * count + j] = kFirstStep;
      }
    }
  };
  return convolver_.Weigh(budget_) && GrowTo(grid.cell_count() * count, controls_, budget_) &&
         GrowTo(grid.cell_count() * count, steps_, budget_) &&
         ForEachChunk(count > 0 ? grid.cell_count() : 0, 32 * kCellsPerChunk, budget_,
                      guess_controls);
}

bool Sweeper::Fill(const std::function<double(const CellPosition&)>& open_cost,
                   Surfaces& surfaces) {
  return std::ranges::all_of(kSides, [&](Side side) {
    return knots_.Fill(SignOf(side), open_cost, surfaces[side], budget_);
  });
}

bool Sweeper::Sweep(const Surfaces& next, Interval next_costs, Surfaces& surfaces, Stage& stage) {
  const SystemModel& model = round_.model;
  const Grid& grid = round_.grid;
  const double lost = model.FinalCost(Place::kOutside);
  next_costs =
      Hull(next_costs, {model.reach.empty() ? lost : model.FinalCost(Place::kReach), lost});
  for (const Side side : kSides) {
    if (!convolver_.Apply(next[side], tables_[side].values(), budget_) ||
        !tables_[side].Prepare((SignOf(side) * next_costs).low, budget_)) {
      return false;
    }
  }
  const std::size_t cells = grid.cell_count();
  if (!GrowTo(cells, stage.lower, budget_) || !GrowTo(cells, stage.upper, budget_) ||
      !GrowTo(controls_.size(), stage.controls, budget_)) {
    return false;
  }
  ++sweeps_;
  return ForEachChunk(cells, kCellsPerChunk, budget_, [&](std::size_t first, std::size_t last) {
    Worker worker(*this);
    Tally tally = tallies_[first / kCellsPerChunk];
    for (int cell = static_cast<int>(first); cell < last; ++cell) {
      if (cell % 4 == 3 && budget_.Spent()) return;
      const CellPosition position = grid.PositionOf(cell);
      if (grid.PlaceOf(position) == Place::kOpen)
        worker.BackUp(cell, position, surfaces, stage, tally);
    }
    tallies_[first / kCellsPerChunk] = tally;
  });
}

Interval Sweeper::BoundStart() { return Worker(*this).BoundStart(); }

void Sweeper::Report(RoundResult& result) const {
  result.cell_losses.assign(round_.model.size(), 0);
  for (const Tally& tally : tallies_) {
    result.backups += tally.backups;
    for (int i = 0; i < round_.model.size(); ++i) result.cell_losses[i] += tally.losses[i];
  }
}

}  // namespace fettle::abstraction
