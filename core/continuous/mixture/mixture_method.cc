#include "core/continuous/mixture/mixture_method.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "core/continuous/mixture/audit.h"
#include "core/continuous/mixture/dictionary.h"
#include "core/continuous/mixture/mixture_policy.h"
#include "core/continuous/mixture/prune.h"
#include "core/continuous/mixture/tune.h"
#include "core/continuous/moments.h"
#include "core/gaussian/condense.h"

namespace fettle::mixture {
namespace {

struct Sizes {
  int components;
  int probes;
  int terms;
  int alphas;
  int points;
};

Sizes SizesAt(const ContinuousModel& model, int level) {
  const double growth = std::pow(1.5, level);
  const auto grown = [&](double size) { return PadToBlock(static_cast<int>(size * growth)); };
  return {.components = grown(T("K0", 128) + T("K1", 48) * model.size()),
          .probes = grown(T("P0", 512) + T("P1", 96) * model.size()) | kBlock,
          .terms = grown(T("TERMS", 32)),
          .alphas = grown(T("ALPHAS", 192)),
          .points = grown(T("POINTS", 320))};
}

constexpr int kLevels = 4;
const int kWindow = T("WINDOW", 3);

class MixtureMethod : public Method {
 public:
  MixtureMethod(std::shared_ptr<const ContinuousModel> model, const MethodOptions& options,
                Budget& budget)
      : model_(std::move(model)),
        gap_(options.gap),
        random_(options.seed),
        forecaster_(*model_),
        dictionary_(forecaster_),
        domain_(model_->range),
        sizes_(SizesAt(*model_, 0)) {
    StartBlind(budget);
  }

  Round Improve(Budget& budget) override {
    Explore(budget);
    RedrawProbes(budget);
    EvolveDictionary(budget);
    if (!budget.Hold(Footprint()) || budget.Spent()) return {best_.cost};
    const Bank bank(dictionary_.components(), domain_);
    tables_.Fill(*model_, probes_, bank, budget);
    Workspace workspace = {forecaster_, bank, probes_, tables_, dictionary_.selectable(), sizes_.terms,
                           scale_ + 1e-30, FindResolution(), budget, std::vector<double>(probes_.size())};
    Sweep(workspace);
    Evaluate(workspace, T("AUDIT", 400));
    if (budget.Spent()) return {best_.cost};
    ++rounds_;
    const bool settled = HasSettled() && !T("ROUNDS", 0);
    if (T("ROUNDS", 0)) {
      static double ro, J, off, se, sse, fits; fits += workspace.backups;
      if (rounds_ > T("ROUNDS", 0) - 4) { ro += rough_ / scale_ * 25; J += latest_.cost / 4; off += std::abs(latest_.offsets[0]) / scale_ * 25; se += latest_.standard_error / scale_ * 25; sse += std::accumulate(workspace.misfits.begin(), workspace.misfits.end(), 0.0) / workspace.backups / 4; }
      if (rounds_ == T("ROUNDS", 0)) { printf("rough %.2f%% J %.5g off %.2f%% se %.2f%% sse %.0f N %zu fits %.0f cpu %.2f\n", ro, J, off, se, sse, stages_[0].alphas.size(), fits, clock() / 1e6); exit(0); }
    }
    if (T("V", 0)) {
      double terms = 0; for (auto& a : stages_[0].alphas) terms += a.terms.weights.size();
      double comps = 0; for (auto& p : probes_) comps += p.point.belief.mixture.size();
      int r2 = 0; auto u = CountUses(); for (size_t k = 0; k < u.size(); ++k) r2 += u[k] > 0 && dictionary_.components()[k].rank > 1;
      printf("r%d t%.2f J %.5g +-%.2g off %.3g N %zu terms %.1f used %d (%d) fits %ld sse %.3g comps %.1f\n", rounds_, budget.elapsed_seconds(), latest_.cost, latest_.standard_error, latest_.offsets[0],
             stages_[0].alphas.size(), terms / stages_[0].alphas.size(), (int)std::ranges::count_if(u, [](int x) { return x > 0; }), r2, workspace.backups,
             std::accumulate(workspace.misfits.begin(), workspace.misfits.end(), 0.0) / workspace.backups, comps / probes_.size());
    }
    if (settled) Evaluate(workspace, T("FINAL", 3000));
    if (settled || rounds_ == 2) ValueAlternatives(workspace, settled ? 64 : 8);
    backups_ += workspace.backups;
    misfits_ = std::move(workspace.misfits);
    return {best_.cost, settled};
  }

  std::shared_ptr<const ContinuousPolicy> Snapshot() override { return PolicyOf(best_); }

  bool Refine(const Measurement& measured, Budget& budget) override {
    if (level_ + 1 == kLevels || budget.Spent()) return false;
    sizes_ = SizesAt(*model_, ++level_);
    for (int i = 0; i < domain_.size && measured.out_of_range > 0; ++i) {
      const double width = domain_.width(i);
      domain_.min[i] = std::clamp(measured.visited.min[i], domain_.min[i] - width, domain_.min[i]);
      domain_.max[i] = std::clamp(measured.visited.max[i], domain_.max[i], domain_.max[i] + width);
    }
    best_.cost = measured.cost;
    best_.standard_error = measured.standard_error;
    history_.clear();
    return true;
  }

  std::int64_t backups() const override { return backups_; }

  std::string Resolution() const override {
    std::size_t alphas = 0;
    for (int stage = 0; stage < CountStages(*model_); ++stage) alphas += best_.table->alphas(stage).size();
    return fmt::format("{} components, {} alpha-functions", dictionary_.selectable(), alphas);
  }

 private:
  // A policy, and what its audit made of it.
  struct Checkpoint {
    std::shared_ptr<const ValueTable> table;
    std::vector<double> offsets;
    double cost = 0;
    double standard_error = std::numeric_limits<double>::infinity();
  };

  std::shared_ptr<const ContinuousPolicy> PolicyOf(const Checkpoint& checkpoint) const {
    return std::make_shared<MixturePolicy>(
        model_, MixturePolicy::Parts{checkpoint.table, alternatives_, checkpoint.offsets});
  }

  // Each choice, made over and over, at the cost that this has from the first belief.
  void StartBlind(Budget& budget) {
    constexpr int kSteps = 40;
    Stage stage;
    const double length = EffectiveLength(*model_);
    for (int action = 0; action < std::ssize(model_->actions); ++action) {
      Mixture belief = model_->initial;
      std::vector<double> totals(model_->inspections.size());
      double weight = 0;
      for (int step = 0; step < std::min(kSteps, model_->horizon.value_or(kSteps)) && (step == 0 || !budget.Spent()); ++step) {
        Forecast forecast = forecaster_(belief, action, -1);
        const double share = std::pow(model_->discount, step);
        weight += share;
        for (std::size_t i = 0; i < totals.size(); ++i) {
          totals[i] += share * (forecast.sights[i].cost + model_->discount * forecast.failure_cost);
        }
        belief = std::move(forecast.survivors);
        std::ranges::copy(forecast.failed, std::back_inserter(belief));
        if (belief.empty()) break;
        Normalise(belief);
        Condense(3, 0, belief);
      }
      for (int i = 0; i < std::ssize(totals); ++i) {
        stage.alphas.push_back({action, i, Terms::Constant(totals[i] / weight * length)});
        stage.witnesses.push_back({{model_->initial, 0, Allows(*model_, true, action)}, 1});
      }
    }
    stages_.assign(CountStages(*model_), stage);
    latest_ = {Tabulate(), std::vector<double>(stages_.size())};
    alternatives_ = latest_.table;
    latest_.cost = Claim(latest_);
    scale_ = std::abs(latest_.cost);
    best_ = latest_;
  }

  double Claim(const Checkpoint& checkpoint) const {
    return PolicyOf(checkpoint)->NewPilot()->Choose(model_->InitialBelief()).value;
  }

  std::vector<int> CountUses() const {
    std::vector<int> uses(dictionary_.components().size());
    for (const Stage& stage : stages_) {
      for (const Alpha& alpha : stage.alphas) {
        for (const int component : alpha.terms.components) ++uses[component];
      }
    }
    return uses;
  }

  std::shared_ptr<const ValueTable> Tabulate() const {
    auto table = std::make_shared<ValueTable>(dictionary_.components(), CountUses(), domain_);
    for (const Stage& stage : stages_) table->AddStage(stage.alphas);
    return table;
  }

  void Explore(Budget& budget) {
    const int length = model_->horizon.value_or(
        static_cast<int>(std::clamp(T("LEN", 2) * EffectiveLength(*model_), 4.0, 200.0)));
    const int walks = std::max(8, sizes_.points / length);
    const auto policy = PolicyOf(latest_);
    const std::uint64_t seed = random_();
    std::vector<std::vector<Visit>> trails(walks);
    budget.ParallelFor(walks, [&](int walk) {
      Random random(seed, walk);
      const double boost = rounds_ == 0 ? 10 : walk % 4 == 0 ? T("BOOST", 3) : 1;
      trails[walk] = Walk(*policy, model_->InitialBelief(), length, {T("EA", 0.03) * boost, T("EI", 0.1) * boost}, random, budget);
    });
    points_.assign(stages_.size(), {});
    if (budget.Spent()) return;
    for (int step = length - 1; step >= 0; --step) {
      for (int walk = 0; walk < (step == 0 ? 1 : walks); ++walk) {
        points_[StageOf(*model_, step)].push_back({trails[walk][step].belief});
        visits_.push_back(std::move(trails[walk][step]));
      }
    }
    const BeliefSampler sampler(*model_, domain_, visits_);
    for (std::vector<Point>& points : points_) {
      std::vector<Point> extras;
      for (int i = 0; i < std::max<int>(4, points.size() / 8) && !budget.Spent(); ++i) {
        extras.push_back(model_->announces_failure() && i % 8 == 0 ? sampler.DrawFailed(random_)
                                                                  : sampler.DrawRemote(random_));
        extras.back().belief.step = length;
      }
      points.insert(points.begin(), extras.begin(), extras.end());
    }
  }

  void RedrawProbes(Budget& budget) {
    if (budget.Spent()) return;
    const int old = static_cast<int>(probes_.size());
    probes_.resize(sizes_.probes);
    const BeliefSampler sampler(*model_, domain_, visits_);
    const std::uint64_t seed = random_();
    budget.ParallelFor(sizes_.probes, [&](int p) {
      if (p < old && rounds_ > 2 && (p / 8 + rounds_) % int(T("TURNS", 3)) != 0) return;
      Random random(seed, p);
      if (budget.Spent()) return;
      probes_[p] = {sampler.DrawProbe(p, random)};
      for (int action = 0; action < std::ssize(model_->actions) && !budget.Spent(); ++action) {
        probes_[p].forecasts.push_back(forecaster_(probes_[p].point.belief.mixture, action));
      }
    });
  }

  void EvolveDictionary(Budget& budget) {
    if (budget.Spent()) return;
    misfits_.resize(probes_.size());
    std::vector<Gaussian> sites;
    for (int i = 0; i < sizes_.components; ++i) {
      const int p = std::ranges::max({random_.Below(sizes_.probes), random_.Below(sizes_.probes), random_.Below(sizes_.probes)}, {},
                                     [&](int q) { return misfits_[q]; });
      sites.push_back(Pick(probes_[p].point.belief.mixture, random_));
    }
    const std::vector<int> positions = dictionary_.Evolve(sizes_.components, CountUses(), sites, random_, budget);
    if (positions.empty()) return;
    for (Stage& stage : stages_) {
      for (Alpha& alpha : stage.alphas) {
        for (int& component : alpha.terms.components) component = positions[component];
      }
    }
  }

  std::size_t Footprint() const {
    return ProbeTables::Bytes(*model_, probes_, PadToBlock(static_cast<int>(dictionary_.components().size())));
  }

  double FindResolution() const {
    return std::max(T("RES", 5) * std::clamp(gap_, 1e-4, 1e-2) * scale_ / EffectiveLength(*model_), 1e-30);
  }

  const Stage* After(int stage) const {
    if (!model_->horizon) return &stages_[stage];
    return stage + 1 < std::ssize(stages_) ? &stages_[stage + 1] : nullptr;
  }

  void Sweep(Workspace& workspace) {
    for (int index = CountStages(*model_) - 1; index >= 0 && !workspace.budget.Spent(); --index) {
      Stage& stage = stages_[index];
      StageBackup backup(workspace, stage, After(index));
      backup.Renew();
      for (Point& witness : stage.witnesses) witness.slack = std::min<float>(T("FADE", 1.3) * witness.slack, kRemoteSlack);
      backup.Extend(points_[index]);
      Prune(workspace, sizes_.alphas, stage);
    }
  }

  void Evaluate(const Workspace& workspace, int steps) {
    if (workspace.budget.Spent()) return;
    Checkpoint checkpoint = {Tabulate(), std::vector<double>(stages_.size())};
    Audit audit = AuditPolicy(workspace, stages_, *PolicyOf(checkpoint), steps, random_());
    if (workspace.budget.Spent()) return;
    checkpoint.offsets = audit.offsets;
    checkpoint.cost = Claim(checkpoint);
    checkpoint.standard_error = audit.standard_error;
    scale_ = std::max(std::abs(checkpoint.cost), 0.05 * audit.gross_cost);
    rough_ = audit.roughness;
    visits_ = std::move(audit.visits);
    if (!model_->horizon) {
      for (Alpha& alpha : stages_[0].alphas) alpha.terms.weights[0] += static_cast<float>(T("SHIFT", 1) * audit.offsets[0]);
    }
    history_.push_back(checkpoint.cost);
    latest_ = checkpoint;
    best_ = checkpoint;
  }

  bool HasSettled() const {
    if (std::ssize(history_) < std::max<int>(2 * kWindow, T("MINR", 0))) return false;
    const double earlier = std::accumulate(history_.end() - 2 * kWindow, history_.end() - kWindow, 0.0);
    const double later = std::accumulate(history_.end() - kWindow, history_.end(), 0.0);
    return earlier - later <= kWindow * kWindow * gap_ * scale_;
  }

  void ValueAlternatives(Workspace& workspace, int count) {
    if (workspace.budget.Spent()) return;
    const BeliefSampler sampler(*model_, domain_, visits_);
    auto table = std::make_shared<ValueTable>(dictionary_.components(), std::vector<int>(dictionary_.components().size(), 1), domain_);
    for (int index = 0; index < CountStages(*model_); ++index) {
      std::vector<Point> points = {{model_->InitialBelief()}};
      for (int i = 0; i < count; ++i) points.push_back(i % 4 == 0 ? sampler.DrawRemote(random_) : Pick(points_[index], random_));
      const std::vector<Alpha> alphas = StageBackup(workspace, stages_[index], After(index)).FitAlternatives(points);
      if (workspace.budget.Spent()) return;
      table->AddStage(alphas);
    }
    alternatives_ = std::move(table);
  }

  std::shared_ptr<const ContinuousModel> model_;
  double gap_;
  Random random_;
  Forecaster forecaster_;
  Dictionary dictionary_;
  Range domain_;
  Sizes sizes_;
  int level_ = 0;
  int rounds_ = 0;
  std::int64_t backups_ = 0;
  double scale_ = 0, rough_ = 0;

  std::vector<Stage> stages_;
  std::vector<Visit> visits_;
  std::vector<std::vector<Point>> points_;
  std::vector<Probe> probes_;
  std::vector<double> misfits_;
  ProbeTables tables_;

  Checkpoint latest_;
  Checkpoint best_;
  std::shared_ptr<const ValueTable> alternatives_;
  std::vector<double> history_;
};

}  // namespace
}  // namespace fettle::mixture

namespace fettle {

std::unique_ptr<Method> NewMixtureMethod(std::shared_ptr<const ContinuousModel> model,
                                         const MethodOptions& options, Budget& budget) {
  return std::make_unique<mixture::MixtureMethod>(std::move(model), options, budget);
}

}  // namespace fettle
