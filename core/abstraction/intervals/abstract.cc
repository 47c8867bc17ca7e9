#include "core/abstraction/intervals/abstract.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/abstraction/intervals/cell_moves.h"
#include "core/abstraction/intervals/layout.h"
#include "core/abstraction/intervals/linear_row.h"
#include "core/base/errors.h"
#include "core/base/solve_options.h"

namespace fettle {
namespace abstraction {
namespace {

using Goal = SystemModel::Goal;

constexpr int kStatesPerBatch = 64;
constexpr std::size_t kNumbersPerCheck = 1 << 16;

// Short, unless that would make two neighbours look alike.
std::vector<std::string> EdgeNames(std::span<const double> edges) {
  std::vector<std::string> names(edges.size());
  std::ranges::transform(edges, names.begin(), [](double x) { return fmt::format("{:.8g}", x); });
  if (std::ranges::adjacent_find(names) != names.end()) {
    std::ranges::transform(edges, names.begin(), [](double x) { return fmt::to_string(x); });
  }
  return names;
}

// The states are the start, the open cells, and then those in which a run has ended.
class Builder {
 public:
  Builder(const SystemModel& model, const Layout& layout) : model_(model), layout_(layout) {
    if (model.goal == Goal::kCost) table_.rewards = {{.name = "worst"}, {.name = "best"}};
    AddOpenStates();
    AddEndings();
    for (const Piece& piece : layout.pieces) AddAction(piece);
  }

  absl::Status AddRows(Budget& budget) {
    const RowMaker maker(model_, layout_.grid, numbers_, layout_.slope_count > 0);
    double transitions = 0;
    parts_.resize(boxes_.size());
    for (std::size_t done = 0; done < boxes_.size();) {
      const int count = std::min<int>(kStatesPerBatch, boxes_.size() - done);
      budget.ParallelFor(count, [&](int i) {
        for (const Piece& piece : layout_.pieces) {
          if (!budget.Spent()) maker.Append(boxes_[done + i], piece, parts_[done + i]);
        }
        parts_[done + i].coefficients.shrink_to_fit();
      });
      for (int i = 0; i < count; ++i) transitions += parts_[done++].successors.size();
      FETTLE_RETURN_IF_ERROR(layout_.CheckSize(transitions, budget.memory_bytes()));
      if (!budget.Hold(layout_.Bytes(transitions)) || budget.Spent()) return Unfinished(budget);
    }
    coefficients_.reserve((transitions + next_.size()) * 2 * (1 + layout_.slope_count));
    return absl::OkStatus();
  }

  absl::StatusOr<Abstraction> Finish(Budget& budget) && {
    for (std::size_t state = 0; state < boxes_.size(); ++state) {
      if (budget.Spent()) return Unfinished(budget);
      AddChoices(state);
    }
    for (const StateIndex next : next_) AddCertainMove(next);
    Abstraction made = {.property = Property(), .resolution = Resolution()};
    if (layout_.slope_count > 0) {
      table_.degree = 1;
      table_.coefficients = made.coefficients = std::move(coefficients_);
    } else {
      table_.lower.reserve(coefficients_.size() / 2);
      table_.upper.reserve(coefficients_.size() / 2);
      for (std::size_t i = 0; i < coefficients_.size(); ++i) {
        if (i % kNumbersPerCheck == 0 && budget.Spent()) return Unfinished(budget);
        (i % 2 == 0 ? table_.lower : table_.upper).push_back(coefficients_[i]);
      }
    }
    if (model_.goal == Goal::kCost) {
      table_.costs = !model_.in_rewards;
      table_.optimistic_rewards = "best";
      made.spec.discount = model_.discount;
      made.spec.horizon = model_.horizon;
    }
    made.spec.table = std::move(table_);
    return made;
  }

 private:
  static absl::Status Unfinished(const Budget& budget) {
    if (budget.reason() == StopReason::kCancelled) return absl::CancelledError("it was cancelled");
    return absl::ResourceExhaustedError(
        fmt::format("the {} limit was reached before the abstraction was whole",
                    budget.reason() == StopReason::kTimeLimit ? "time" : "daemon's memory"));
  }

  StateIndex AddState(std::string name, double cost) {
    for (RewardStructure& amounts : table_.rewards)
      amounts.states.push_back(model_.InOwnTerms(cost));
    table_.state_names.push_back(std::move(name));
    return static_cast<StateIndex>(table_.state_names.size()) - 1;
  }

  void AddOpenStates() {
    const Grid& grid = layout_.grid;
    if (model_.PlaceOf(model_.start) == Place::kOpen) {
      AddState("start", 0);
      boxes_.push_back(BoxAt(model_.start));
    }
    std::vector<std::vector<std::string>> edges(grid.size());
    for (int i = 0; i < grid.size(); ++i) edges[i] = EdgeNames(grid.edges(i));
    numbers_.cells.resize(grid.cell_count());
    for (int cell = 0; cell < grid.cell_count(); ++cell) {
      const CellPosition position = grid.PositionOf(cell);
      if (grid.PlaceOf(position) != Place::kOpen) continue;
      std::string name;
      for (int i = 0; i < grid.size(); ++i) {
        name += fmt::format("{}{}={}..{}", i == 0 ? "" : ",", model_.variables[i].name,
                            edges[i][position[i]], edges[i][position[i] + 1]);
      }
      numbers_.cells[cell] = AddState(std::move(name), 0);
      boxes_.push_back(grid.BoxOf(position));
    }
  }

  // For a chance they are never left. A cost is paid once, on the way to a state that is free.
  void AddEndings() {
    if (model_.goal == Goal::kCost) {
      const Interval range = RangeOfAllValues(model_);
      numbers_.failed = AddState("failed", model_.exit_cost);
      numbers_.best = AddState("best", range.low);
      numbers_.worst = AddState("worst", range.high);
      next_.assign(4, AddState("ended", 0));
    } else {
      const char* success = model_.goal == Goal::kReach ? "goal" : "safe";
      numbers_.failed = numbers_.worst = AddState("failed", 0);
      numbers_.reached = numbers_.best = AddState(success, 0);
      next_ = {numbers_.failed, numbers_.reached};
      table_.labels[success] = {numbers_.reached};
    }
    table_.labels["failed"] = {numbers_.failed};
    const Place start = model_.PlaceOf(model_.start);
    if (start != Place::kOpen)
      table_.start = start == Place::kReach ? numbers_.reached : numbers_.failed;
  }

  // The slope of the cost over a piece goes with the action, and the rest with each choice.
  void AddAction(const Piece& piece) {
    std::vector<Interval> box = model_.WholeBox();
    std::ranges::copy(piece, box.begin() + model_.size());
    const AffineForm cost = model_.cost.Enclose(box);
    std::vector<double>& rises = cost_rises_.emplace_back(piece.size());
    std::vector<std::string> settings;
    std::vector<std::string> terms;
    ControlSetSpec set;
    for (int k = 0; k < piece.size(); ++k) {
      const std::string& name = model_.controls[k].name;
      const auto [low, high] = piece[k];
      if (low == high) {
        settings.push_back(fmt::format("{}={}", name, low));
        set.controls.push_back({.name = name, .values = {low}});
        continue;
      }
      settings.push_back(fmt::format("{}={:.8g}..{:.8g}", name, low, high));
      set.controls.push_back({name, low, high});
      rises[k] = cost.rises[model_.size() + k];
      if (rises[k] == 0) continue;
      terms.push_back(
          fmt::format("({}) * ({} - ({}))", 2 * rises[k] / (high - low), name, piece[k].middle()));
    }
    set.control_cost = fmt::to_string(fmt::join(terms, " + "));
    table_.action_names.push_back(fmt::to_string(fmt::join(settings, ",")));
    if (layout_.slope_count > 0) table_.action_controls.push_back(std::move(set));
  }

  Interval CostBesideSlope(const StateBox& states, int action) const {
    const AffineForm cost =
        model_.cost.Enclose(CellMoves(model_, states, layout_.pieces[action]).box());
    double off_centre = cost.error;
    double off_range = 0;
    for (int j = 0; j < model_.size() + model_.control_count(); ++j) {
      const double rise = j < model_.size() ? 0 : cost_rises_[action][j - model_.size()];
      off_centre += std::abs(cost.rises[j] - rise);
      off_range += std::abs(rise);
    }
    const double rounding = 1e-12 * (std::abs(cost.centre) + off_centre + off_range);
    return {std::max(cost.centre - off_centre, cost.range.low - off_range) - rounding,
            std::min(cost.centre + off_centre, cost.range.high + off_range) + rounding};
  }

  void AddChoiceCost(Interval cost) {
    table_.rewards[0].choices.push_back(model_.InOwnTerms(cost.high));
    table_.rewards[1].choices.push_back(model_.InOwnTerms(cost.low));
  }

  void AddChoices(std::size_t state) {
    const auto append = [](const auto& from, auto& to) {
      to.insert(to.end(), from.begin(), from.end());
    };
    const LinearRows rows = std::move(parts_[state]);
    table_.choice_counts.push_back(static_cast<int>(layout_.pieces.size()));
    append(rows.successor_counts, table_.successor_counts);
    append(rows.successors, table_.successors);
    append(rows.coefficients, coefficients_);
    for (int action = 0; action < layout_.pieces.size(); ++action) {
      table_.actions.push_back(action);
      if (model_.goal == Goal::kCost) AddChoiceCost(CostBesideSlope(boxes_[state], action));
    }
  }

  // By an action of its own, whose controls are fixed and free.
  void AddCertainMove(StateIndex next) {
    if (table_.action_names.size() == layout_.pieces.size()) {
      table_.action_names.emplace_back("end");
      if (layout_.slope_count > 0) table_.action_controls.emplace_back();
      for (int k = 0; k < layout_.slope_count; ++k) {
        const SystemModel::Control& control = model_.controls[k];
        table_.action_controls.back().controls.push_back(
            {.name = control.name, .values = {control.range.low}});
      }
    }
    table_.choice_counts.push_back(1);
    table_.successor_counts.push_back(1);
    table_.successors.push_back(next);
    table_.actions.push_back(static_cast<int>(layout_.pieces.size()));
    for (int side = 0; side < 2; ++side) {
      coefficients_.push_back(1);
      coefficients_.resize(coefficients_.size() + layout_.slope_count);
    }
    if (model_.goal == Goal::kCost) AddChoiceCost({});
  }

  std::string Property() const {
    if (model_.goal == Goal::kCost) return "";
    const bool reach = model_.goal == Goal::kReach;
    return fmt::format("Pmaxmin=? [ {}<={} {} ]\n", reach ? "F" : "G", model_.horizon.value_or(0),
                       reach ? "\"goal\"" : "!\"failed\"");
  }

  std::string Resolution() const {
    std::vector<int> counts(model_.size());
    for (int i = 0; i < model_.size(); ++i) counts[i] = layout_.grid.count(i);
    return fmt::format("{} cells, {} actions", fmt::join(counts, " x "), layout_.pieces.size());
  }

  const SystemModel& model_;
  const Layout& layout_;
  StateNumbers numbers_;
  std::vector<StateBox> boxes_;  // By open state, like the next.
  std::vector<LinearRows> parts_;
  std::vector<StateIndex> next_;                 // By ended state.
  std::vector<std::vector<double>> cost_rises_;  // By action and control, as in `AffineForm`.
  TableSpec table_;
  std::vector<double> coefficients_;
};

}  // namespace
}  // namespace abstraction

absl::Status ValidateAbstract(const SystemModel& model, const AbstractOptions& options) {
  FETTLE_RETURN_IF_ERROR(SolveOptions{.limits = options.limits}.Validate());
  return abstraction::ChooseLayout(model, options).status();
}

absl::StatusOr<Abstraction> Abstract(const SystemModel& model, const AbstractOptions& options,
                                     std::stop_token stop) {
  FETTLE_RETURN_IF_ERROR(SolveOptions{.limits = options.limits}.Validate());
  Budget budget(options.limits, std::move(stop));
  FETTLE_ASSIGN_OR_RETURN(const abstraction::Layout layout,
                          abstraction::ChooseLayout(model, options));
  abstraction::Builder builder(model, layout);
  FETTLE_RETURN_IF_ERROR(builder.AddRows(budget));
  return std::move(builder).Finish(budget);
}

}  // namespace fettle
