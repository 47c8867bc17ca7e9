#include "core/continuous/mixture/lookahead.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/base/numbers.h"

namespace fettle::mixture {
namespace {

// A reading is cut into bins around its forecast, in sd. A plan needs only the thresholds between
// its successors, and what a misplaced one loses is of the second order.
constexpr int kBins = 32;
constexpr double kBinWidth = 0.25;

// The error of the kernels' normal distribution function.
constexpr float kRareBin = 1.5e-7F;

std::vector<double> FindEdges(const std::vector<GaugedPiece>& pieces) {
  double chance = 0;
  double mean = 0;
  double variance = 0;
  for (const GaugedPiece& piece : pieces) chance += piece.state.weight;
  for (const GaugedPiece& piece : pieces) mean += piece.state.weight / chance * piece.mean;
  for (const GaugedPiece& piece : pieces) {
    variance +=
        piece.state.weight / chance * (std::pow(piece.sd, 2) + std::pow(piece.mean - mean, 2));
  }
  std::vector<double> edges(kBins + 1);
  for (int e = 1; e < kBins; ++e)
    edges[e] = mean + (e - 0.5 * kBins) * kBinWidth * std::sqrt(variance);
  edges.front() = -kInfinity;
  edges.back() = kInfinity;
  return edges;
}

// Every branch of some choices, as the columns of one table of masses, so that each alpha-function
// is scored on all of them in one pass.
class Branches {
 public:
  Branches(const Future& future, int stage, const Belief& belief)
      : future_(future),
        model_(future.forecaster.model()),
        stage_(stage),
        belief_(belief),
        gate_(future.calendar.GateOf(stage, belief.failed)) {}

  // With each open inspection, or `only` that one.
  void AddAction(int action, std::optional<int> only) {
    if (!gate_.Opens(action)) return;
    forecasts_.push_back(future_.forecaster(belief_.mixture, action, only));
    for (int i = 0; i < std::ssize(model_.inspections); ++i) {
      if (only.value_or(i) != i || !gate_.Opens(action, i)) continue;
      const Sight& sight = forecasts_.back().sights[i];
      Option option = {
          .plan = {.action = action,
                   .inspection = i,
                   .value = sight.cost,
                   .gross_cost = std::abs(sight.cost) + std::abs(forecasts_.back().failure_cost),
                   .next_stage = future_.calendar.Next(stage_, action, i)},
          .forecast = forecasts_.size() - 1};
      if (sight.pieces.empty()) {
        option.count = std::max(1, static_cast<int>(sight.outcomes.size()));
        option.first = std::exchange(single_columns_, single_columns_ + option.count);
      } else {
        const Inspection& gauge = model_.inspections[i];
        option.plan.edges =
            gauge.kind == Inspection::Kind::kGrades ? gauge.grade_edges : FindEdges(sight.pieces);
        option.count = static_cast<int>(option.plan.edges.size()) - 1;
        option.first = std::exchange(bin_columns_, bin_columns_ + WholeBlocks(option.count));
      }
      options_.push_back(std::move(option));
    }
  }

  std::vector<Plan> MakePlans() {
    if (options_.front().plan.next_stage) Tabulate();
    for (const Option& option : options_) {
      const std::optional<int> next = option.plan.next_stage;
      if (!next || !option.plan.successors.empty()) continue;
      Score(*next);
      for (Option& alike : options_) {
        if (alike.plan.next_stage == next) Complete(future_.alphas(*next), alike);
      }
    }
    std::vector<Plan> plans;
    plans.reserve(options_.size());
    for (Option& option : options_) plans.push_back(std::move(option.plan));
    return plans;
  }

 private:
  struct Option {
    Plan plan;
    std::size_t forecast = 0;
    int first = 0;
    int count = 0;
  };

  int columns() const { return bin_columns_ + WholeBlocks(single_columns_); }

  void Tabulate() {
    table_ = {columns(), Floats(std::size_t{1} * future_.bank.size() * columns())};
    masses_.resize(future_.bank.size());
    for (Option& option : options_) {
      const Forecast& forecast = forecasts_[option.forecast];
      const Sight& sight = forecast.sights[option.plan.inspection];
      for (const GaugedPiece& piece : sight.pieces) AddPiece(piece, option);
      if (!sight.pieces.empty()) continue;
      option.first += bin_columns_;
      for (int o = 0; o < option.count; ++o) {
        future_.bank.FindMasses(sight.outcomes.empty() ? forecast.survivors : sight.outcomes[o],
                                masses_.data());
        for (int k = 0; k < future_.bank.size(); ++k) {
          table_.row(k)[option.first + o] = masses_[k];
        }
      }
    }
  }

  void AddPiece(const GaugedPiece& piece, const Option& option) {
    const int size = future_.bank.size();
    std::vector<float> means(size);
    std::vector<float> inverse_sds(size);
    future_.bank.FindMasses({&piece.state, 1}, masses_.data());
    future_.bank.Tilt(piece.state, piece.covariance, means.data(), inverse_sds.data());
    std::vector<float> edges(WholeBlocks(option.count) + 1, Standardise(kInfinity, 0, 1));
    for (int e = 0; e < option.count; ++e)
      edges[e] = Standardise(option.plan.edges[e], piece.mean, 1 / piece.sd);
    AddToBins({masses_.data(), means.data(), inverse_sds.data()}, size, edges.data(),
              WholeBlocks(option.count), columns(), table_.row(0) + option.first);
  }

  void Score(int stage) {
    const std::span<const Alpha> alphas = future_.alphas(stage);
    const Gate gate = future_.calendar.GateOf(stage, /*failed=*/false);
    least_.assign(columns(), std::numeric_limits<float>::max());
    best_.assign(columns(), 0);
    Floats values(columns());
    for (int j = 0; j < std::ssize(alphas); ++j) {
      if (!gate.Opens(alphas[j].action)) continue;
      std::ranges::fill(values, 0.0F);
      table_.AddIntegrals(alphas[j].terms, values);
      KeepLeast(values.data(), j, columns(), least_.data(), best_.data());
    }
  }

  void Complete(std::span<const Alpha> next, Option& option) {
    Plan& plan = option.plan;
    const Forecast& forecast = forecasts_[option.forecast];
    double ahead = forecast.failure_cost + ChooseAfterFailure(next, forecast, plan);
    for (int column = option.first; column < option.first + option.count; ++column) {
      ahead += least_[column];
      plan.successors.push_back(best_[column]);
    }
    plan.value += model_.discount * ahead;
    FillRareBranches(option);
    if (!plan.edges.empty()) JoinBands(plan);
  }

  // A branch that all but never occurs here may well occur at other beliefs. Its own scores are
  // noise, so it follows its neighbour on the way to the likeliest.
  void FillRareBranches(Option& option) const {
    const float rare = option.plan.edges.empty() ? 0 : kRareBin;
    const auto chances = std::span(table_.entries).subspan(option.first, option.count);
    std::vector<int>& successors = option.plan.successors;
    const auto likeliest = std::ranges::max_element(chances) - chances.begin();
    for (auto o = likeliest + 1; o < option.count; ++o) {
      if (chances[o] <= rare) successors[o] = successors[o - 1];
    }
    for (auto o = likeliest - 1; o >= 0; --o) {
      if (chances[o] <= rare) successors[o] = successors[o + 1];
    }
  }

  static void JoinBands(Plan& plan) {
    std::size_t last = 0;
    for (std::size_t bin = 1; bin < plan.successors.size(); ++bin) {
      if (plan.successors[bin] == plan.successors[last]) continue;
      plan.successors[++last] = plan.successors[bin];
      plan.edges[last] = plan.edges[bin];
    }
    plan.successors.resize(last + 1);
    plan.edges.resize(last + 2);
    plan.edges.back() = kInfinity;
  }

  // One successor serves whatever the inspection shows, since the action is forced anyway.
  double ChooseAfterFailure(std::span<const Alpha> next, const Forecast& forecast, Plan& plan) {
    if (!model_.announces_failure()) return 0;
    const bool possible = !forecast.failed.empty();
    future_.bank.FindMasses(possible ? forecast.failed : forecast.survivors, masses_.data());
    double least = kInfinity;
    for (int j = 0; j < std::ssize(next); ++j) {
      if (!IsForced(model_, next[j].action)) continue;
      if (const double value = Integrate(next[j].terms, masses_); value < least) {
        least = value;
        plan.after_failure = j;
      }
    }
    return possible ? least : 0;
  }

  const Future& future_;
  const ContinuousModel& model_;
  int stage_;
  const Belief& belief_;
  Gate gate_;
  std::vector<Forecast> forecasts_;
  std::vector<Option> options_;
  int bin_columns_ = 0;  // These come first.
  int single_columns_ = 0;
  MassTable table_;  // The constant's row holds the branches' chances.
  std::vector<float> masses_;
  std::vector<float> least_;
  std::vector<int> best_;
};

}  // namespace

std::vector<Plan> PlanEachChoice(const Future& future, int stage, const Belief& belief) {
  Branches branches(future, stage, belief);
  for (int action = 0; action < std::ssize(future.forecaster.model().actions); ++action) {
    branches.AddAction(action, std::nullopt);
  }
  return branches.MakePlans();
}

Plan PlanChoice(const Future& future, int stage, const Belief& belief, int action, int inspection) {
  Branches branches(future, stage, belief);
  branches.AddAction(action, inspection);
  return branches.MakePlans().front();
}

}  // namespace fettle::mixture
