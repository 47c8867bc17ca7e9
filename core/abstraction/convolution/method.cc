#include "core/abstraction/convolution/method.h"

#include <algorithm>
#include <utility>

#include "core/abstraction/convolution/endless.h"
#include "core/abstraction/convolution/sweeper.h"

namespace fettle::abstraction {
namespace {

std::optional<Plan> IterateToHorizon(const SystemModel& model, Sweeper& sweeper) {
  Surfaces next;
  Surfaces surfaces;
  const auto final_cost = [&](const CellPosition&) { return model.FinalCost(Place::kOpen); };
  if (!sweeper.Fill(final_cost, next) || !sweeper.Fill(final_cost, surfaces)) return std::nullopt;
  Plan plan;
  for (int left = 0; left < *model.horizon; ++left, next.swap(surfaces)) {
    if (!sweeper.Sweep(next, model.CostRange(left), surfaces, plan.stages.emplace_back(0, 0))) {
      return std::nullopt;
    }
  }
  std::ranges::reverse(plan.stages);
  if (model.PlaceOf(model.start) == Place::kOpen) plan.start = sweeper.BoundStart();
  return plan;
}

class Convolution final : public Method {
 public:
  int order() const override { return 2; }

  double Bytes(const SystemModel& model, const Resolution& resolution) const override {
    return PlanBytes(model, CountCells(model, resolution.cells)) +
           Sweeper::Bytes(model, resolution) +
           4 * Knots::Count(model, resolution.cells) * sizeof(double) +
           (model.horizon ? 0 : EndlessBytes(model, resolution));
  }

  absl::StatusOr<std::optional<RoundResult>> Solve(const Round& round,
                                                   Budget& budget) const override {
    Sweeper sweeper(round, budget);
    if (!sweeper.Prepare()) return std::nullopt;
    std::optional<Plan> plan = round.model.horizon ? IterateToHorizon(round.model, sweeper)
                                                   : IterateForEver(round, sweeper, budget);
    if (!plan) return std::nullopt;
    RoundResult result = {*std::move(plan)};
    sweeper.Report(result);
    return result;
  }
};

}  // namespace

const Method& ConvolutionMethod() {
  static const Convolution method;
  return method;
}

}  // namespace fettle::abstraction
