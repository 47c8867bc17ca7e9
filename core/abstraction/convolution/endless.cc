#include "core/abstraction/convolution/endless.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/abstraction/convolution/mixer.h"
#include "core/base/numbers.h"

namespace fettle::abstraction {
namespace {

// Stopping early may add this share of the gap wanted, or of the gap that the grid leaves.
constexpr double kShareOfGap = 0.1;

class EndlessIteration {
 public:
  EndlessIteration(const Round& round, Sweeper& sweeper, Budget& budget)
      : round_(round), model_(round.model), sweeper_(sweeper), budget_(budget) {}

  std::optional<Plan> Run() {
    // Mixing can stall where the value jumps, and then leaves errors that only plain sweeps remove.
    if (Guess() && Approach(true, 8 + ahead_ / 4) &&
        (drift_ <= allowed_ || Approach(false, 2 * ahead_))) {
      Prove();
    }
    return std::move(best_);
  }

 private:
  bool Guess() {
    const auto guess = [&](const CellPosition& position) {
      if (round_.previous.plan().stages.empty()) return std::clamp(0.0, costs_.low, costs_.high);
      const SystemAdvice advice = round_.previous.Advise(MiddleOf(round_.grid.BoxOf(position)), 0);
      return model_.InOwnTerms(Interval{advice.lower, advice.upper}.middle());
    };
    return sweeper_.Fill(guess, input_) && sweeper_.Fill(guess, output_);
  }

  // Sweeps until the knots hardly move on the whole, or `patience` sweeps gain nothing.
  bool Approach(bool mixing, double patience) {
    std::array<Mixer, 2> mixers;
    double least_drift = kInfinity;
    for (int stalled = 0;; ++stalled) {
      excess_.fill(kInfinity);
      if (!Sweep()) return false;
      if (drift_ <= allowed_ || stalled > patience) return true;
      if (drift_ < 0.8 * least_drift) {
        least_drift = drift_;
        stalled = 0;
      }
      if (mixing) {
        for (const Side side : kSides) mixers[side].Advance(output_[side], input_[side]);
      } else {
        input_.swap(output_);
      }
    }
  }

  // The searches' tolerance makes single knots flutter, and the proof rests on the worst of them.
  // So from here the controls stay, and knots only fall. The excess then shrinks by the discount at
  // least.
  void Prove() {
    sweeper_.FixControls();
    while (excess_[kOptimum] + excess_[kController] > allowed_) {
      for (const Side side : kSides) {
        std::ranges::transform(input_[side], output_[side], input_[side].begin(),
                               [](double a, double b) { return std::min(a, b); });
      }
      if (!Sweep()) return;
    }
  }

  bool Sweep() {
    if (!sweeper_.Sweep(input_, costs_, output_, stage_)) return false;
    drift_ = 0;
    for (const Side side : kSides) {
      double fall = 0;
      double moves = 0;
      for (std::size_t k = 0; k < input_[side].size(); ++k) {
        fall = std::max(fall, input_[side][k] - output_[side][k]);
        moves += std::abs(input_[side][k] - output_[side][k]);
      }
      excess_[side] = (1 + 1e-14) * std::min(ahead_ * fall, model_.discount * excess_[side]);
      drift_ += ahead_ * moves / std::ldexp(round_.grid.cell_count(), model_.size());
    }
    const Interval start = sweeper_.BoundStart();
    const double size = std::max({start.low, -start.high, 0.0});
    allowed_ = kShareOfGap * std::max({start.width(), round_.resolution.gap * size,
                                       1e-9 * std::max(-costs_.low, costs_.high)});
    Record(start);
    return true;
  }

  void Record(Interval start) {
    const Interval excess = {-excess_[kOptimum], excess_[kController]};
    start = start + excess;
    if (best_ && best_->start->width() <= start.width()) return;
    for (double& lower : stage_.lower) lower += excess.low;
    for (double& upper : stage_.upper) upper += excess.high;
    if (!best_) best_ = Plan{{Stage(0, 0)}};
    std::swap(best_->stages[0], stage_);
    best_->start = start;
  }

  const Round& round_;
  const SystemModel& model_;
  Sweeper& sweeper_;
  Budget& budget_;
  const Interval costs_ = model_.CostRange(std::nullopt);
  const double ahead_ = model_.discount / (1 - model_.discount);
  Surfaces input_;
  Surfaces output_;
  Stage stage_{0, 0};
  std::array<double, 2> excess_{};  // By side: how far the output may lie above the truth.
  double drift_ = 0;                // About how far it lies from the fixed point.
  double allowed_ = 0;
  std::optional<Plan> best_;
};

}  // namespace

double EndlessBytes(const SystemModel& model, const Resolution& resolution) {
  return PlanBytes(model, CountCells(model, resolution.cells)) +
         2 * Mixer::kVectors * Knots::Count(model, resolution.cells) * sizeof(double);
}

std::optional<Plan> IterateForEver(const Round& round, Sweeper& sweeper, Budget& budget) {
  return EndlessIteration(round, sweeper, budget).Run();
}

}  // namespace fettle::abstraction
