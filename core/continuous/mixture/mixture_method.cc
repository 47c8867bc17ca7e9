#include "core/continuous/mixture/mixture_method.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/continuous/mixture/blind_start.h"
#include "core/continuous/mixture/dictionary.h"
#include "core/continuous/mixture/mixture_policy.h"
#include "core/continuous/mixture/prune.h"
#include "core/continuous/mixture/record.h"
#include "core/continuous/mixture/survey.h"

namespace fettle::mixture {
namespace {

constexpr int kLevels = 4;
constexpr int kMostWidenings = 4;
constexpr int kPatience = 4;  // Rounds without progress.
constexpr int kAuditSteps = 1500;

// The alternatives are valued roughly in an early round, in case a limit stops the solve, and
// closely in the end.
constexpr int kEarlyRound = 2;
constexpr int kEarlyPoints = 8;
constexpr int kFinalPoints = 96;

// Forgoing a gain of the resolution at every step would cost this many gaps.
constexpr double kGapsForgone = 5;

// For a model that costs nothing.
constexpr double kLeastResolution = 1e-30;

// A claim that misses by this share of the value or less is corrected, to within this standard
// error.
constexpr double kCorrectableShare = 0.04;
constexpr double kCorrectionError = 0.003;

// A policy that spends this share of its time outside the range needs a wider domain.
constexpr double kStrayShare = 0.01;

struct Sizes {
  int components;
  int probes;
  int terms;   // Of an alpha-function.
  int alphas;  // Of a stage.
  int points;  // Of a round.
};

Sizes SizesAt(const ContinuousModel& model, const Calendar& calendar, int level) {
  const auto grown = [&](double size) {
    return WholeBlocks(static_cast<int>(size * std::pow(1.5, level)));
  };
  return {.components = grown(128 + 48 * model.size()),
          // An odd number of blocks spreads the tables' rows over the cache's sets.
          .probes = grown(512 + 96 * model.size()) | kBlock,
          .terms = grown(64),
          // The more stages there are, the fewer beliefs each meets.
          .alphas = grown(std::clamp(512 / std::sqrt(calendar.stages()), 32.0, 256.0)),
          .points = grown(320 * std::min(4.0, std::sqrt(calendar.stages_per_step())))};
}

class MixtureMethod : public Method {
 public:
  MixtureMethod(std::shared_ptr<const ContinuousModel> model, const MethodOptions& options,
                Budget& budget)
      : model_(std::move(model)),
        gap_(options.gap),
        random_(options.seed),
        forecaster_(*model_),
        calendar_(*model_),
        auditor_(model_, forecaster_),
        dictionary_(forecaster_),
        survey_(forecaster_, calendar_),
        blind_(StartBlind(forecaster_, budget)),
        stages_{blind_},
        latest_(CheckpointBlindStart()),
        record_(latest_),
        alternatives_(latest_.table) {}

  Round Improve(Budget& budget) override {
    if (corrected_) return {record_.best().audit.cost, /*settled=*/true};
    if (!Prepare(budget)) return {record_.best().audit.cost};
    const Bank bank(dictionary_.components(), survey_.domain());
    tables_.Fill(*model_, survey_.probes(), bank, budget);
    Workspace workspace = {.forecaster = forecaster_,
                           .calendar = calendar_,
                           .bank = bank,
                           .probes = survey_.probes(),
                           .tables = tables_,
                           .selectable = dictionary_.selectable(),
                           .max_terms = sizes().terms,
                           .scale = latest_.audit.scale,
                           .resolution = FindResolution(),
                           .budget = budget,
                           .misfits = std::vector<double>(survey_.probes().size())};
    Sweep(workspace);
    Judge(budget);
    const bool settled = record_.rounds_without_progress() >= kPatience;
    if (settled || rounds_ == kEarlyRound) {
      ValueAlternatives(workspace, settled ? kFinalPoints : kEarlyPoints);
    }
    if (settled) record_.HoldFinal(auditor_, random_(), budget);
    backups_ += workspace.backups;
    misfits_ = std::move(workspace.misfits);
    return {record_.best().audit.cost, settled && !budget.Spent()};
  }

  std::shared_ptr<const ContinuousPolicy> Snapshot() override { return PolicyOf(record_.best()); }

  bool Refine(const Measurement& measured, Budget& budget) override {
    const Audit& audit = record_.best().audit;
    const bool strayed = measured.out_of_range > kStrayShare;
    const bool close = std::abs(measured.cost - audit.cost) <= kCorrectableShare * audit.scale;
    if (close && !corrected_ && !(strayed && level_ == 0)) return CorrectValues(budget);
    if (level_ + 1 == kLevels || budget.Spent()) return false;
    ++level_;
    if (strayed) {
      survey_.WidenDomain(measured.visited);
      record_.Annul();
    }
    corrected_ = false;
    record_.Reopen();
    return true;
  }

  std::int64_t backups() const override { return backups_; }

  std::string Resolution() const override {
    const ValueTable& table = *record_.best().table;
    return fmt::format("{} components, {} alpha-functions", table.count_components(),
                       table.count_alphas());
  }

 private:
  Sizes sizes() const { return SizesAt(*model_, calendar_, level_); }

  std::shared_ptr<const ContinuousPolicy> PolicyOf(const Checkpoint& checkpoint) const {
    return std::make_shared<MixturePolicy>(
        model_, MixturePolicy::Parts{checkpoint.table, alternatives_, checkpoint.audit.offsets});
  }

  // Until the first round, one stage serves for all.
  Checkpoint CheckpointBlindStart() const {
    auto table =
        std::make_shared<ValueTable>(dictionary_.components(), CountUses(), survey_.domain());
    table->AddStage(stages_[0].alphas);
    const std::vector<double> offsets(CountSteps(*model_));
    const double claim = MixturePolicy(model_, {table, table, offsets})
                             .NewPilot()
                             ->Choose(model_->InitialBelief())
                             .value;
    return {std::move(table), {.offsets = offsets, .cost = claim, .scale = std::abs(claim)}};
  }

  // Draws the round's beliefs and components. False if the budget is spent.
  bool Prepare(Budget& budget) {
    if (!budget.Hold(Footprint())) return false;
    survey_.Explore(*PolicyOf(latest_), sizes().points, random_, budget);
    survey_.RedrawProbes(sizes().probes, random_, budget);
    if (budget.Spent()) return false;
    const std::vector<Gaussian> sites = survey_.DrawSites(sizes().components, misfits_, random_);
    const std::vector<int> positions = dictionary_.Evolve(sizes().components, survey_.domain(),
                                                          CountUses(), sites, random_, budget);
    if (positions.empty()) return false;
    for (Stage& stage : stages_) {
      for (Alpha& alpha : stage.alphas) {
        for (Entry& term : alpha.terms) term.index = positions[term.index];
      }
    }
    return budget.Hold(Footprint()) && !budget.Spent();
  }

  void Sweep(Workspace& workspace) {
    const int each = calendar_.stages_per_step();
    stages_.resize(calendar_.stages());
    for (int step = CountSteps(*model_) - 1; step >= 0 && !workspace.budget.Spent(); --step) {
      for (int i = 0; rounds_ == 0 && i < each && !workspace.budget.Spent(); ++i) {
        // A step's first witnesses are those of the step after it, if it has the same choices.
        const bool inherits = !model_->rules.keep_time() && step + 1 < CountSteps(*model_);
        stages_[step * each + i] = inherits ? stages_[step + 1] : blind_;
      }
      StepBackup backup(workspace, stages_, step);
      backup.Renew();
      backup.Extend(survey_.points());
      workspace.budget.ParallelFor(each, [&](int i) {
        if (!workspace.budget.Spent())
          Prune(workspace, sizes().alphas, step * each + i, stages_[step * each + i]);
      });
    }
  }

  // Audits the round's policy, and enters it in the record.
  void Judge(Budget& budget) {
    if (budget.Spent()) return;
    auto table =
        std::make_shared<ValueTable>(dictionary_.components(), CountUses(), survey_.domain());
    for (const Stage& stage : stages_) {
      if (budget.Spent()) return;
      table->AddStage(stage.alphas);
    }
    Auditor::Result result = auditor_.Run(table, kAuditSteps, random_(), budget);
    if (budget.Spent()) return;
    ++rounds_;
    latest_ = {std::move(table), std::move(result.audit)};
    record_.Enter(latest_, gap_ * latest_.audit.scale);
    survey_.SetVisits(std::move(result.visits));
    // A policy that leaves the domain is valued as if it stopped at the edge. Early ones do so only
    // because they are poor.
    const bool leads = rounds_ > kEarlyRound && record_.best().table == latest_.table;
    if (leads && widenings_ < kMostWidenings && survey_.FollowVisits()) {
      ++widenings_;
      record_.Annul();
    }
    // Backups alone would close a common error only at the rate of the discount.
    if (model_->horizon) return;
    for (Stage& stage : stages_) {
      for (Alpha& alpha : stage.alphas) alpha.terms[0].weight += ToFloat(latest_.audit.offsets[0]);
    }
  }

  void ValueAlternatives(Workspace& workspace, int points) {
    const std::vector<int> every(dictionary_.components().size(), 1);
    auto table = std::make_shared<ValueTable>(dictionary_.components(), every, survey_.domain());
    const int each = static_cast<int>(points / std::sqrt(calendar_.stages()));
    for (int step = 0; step < CountSteps(*model_); ++step) {
      StepBackup backup(workspace, stages_, step);
      for (int i = 0; i < calendar_.stages_per_step(); ++i) {
        if (workspace.budget.Spent()) return;
        const int stage = table->count_stages();
        table->AddStage(backup.FitAlternatives(stage, survey_.DrawPoints(stage, each, random_)));
      }
    }
    if (!workspace.budget.Spent()) alternatives_ = std::move(table);
  }

  // An audit takes the filter's beliefs for true, so it misses what the filter's own approximations
  // cost. No finer fit would mend that, but simulation can measure it.
  bool CorrectValues(Budget& budget) {
    const double precision = kCorrectionError * record_.best().audit.scale;
    const Measurement measured =
        Measure(*Snapshot(), random_(), budget,
                [&](const Measurement& so_far) { return so_far.standard_error <= precision; });
    if (budget.Spent() || !std::isfinite(measured.standard_error)) return false;
    record_.Correct(measured.cost);
    corrected_ = true;
    return true;
  }

  std::vector<int> CountUses() const {
    std::vector<int> uses(dictionary_.components().size());
    for (const Stage& stage : stages_) {
      for (const Alpha& alpha : stage.alphas) {
        for (const Entry& term : alpha.terms) ++uses[term.index];
      }
    }
    return uses;
  }

  double FindResolution() const {
    const double gap = std::clamp(gap_, 1e-4, 1e-2);
    return std::max(kGapsForgone * gap * latest_.audit.scale / EffectiveLength(*model_),
                    kLeastResolution);
  }

  std::size_t Footprint() const {
    const int components = WholeBlocks(static_cast<int>(dictionary_.components().size()));
    const std::size_t alpha =
        sizeof(Alpha) + sizeof(Point) + kTypicalBeliefBytes + sizes().terms * sizeof(Entry);
    const std::size_t alphas = latest_.table->count_alphas() + sizes().points +
                               calendar_.stages() * std::max(kBlock, CountChoices(*model_));
    const std::size_t envelopes = sizeof(float) * sizes().probes * calendar_.stages_per_step();
    // The next table is made while the last is still held.
    return survey_.Bytes(sizes().probes) +
           ProbeTables::Bytes(*model_, survey_.probes(), components) + alphas * alpha + envelopes +
           record_.bytes() + 2 * latest_.table->bytes() + alternatives_->bytes();
  }

  std::shared_ptr<const ContinuousModel> model_;
  double gap_;
  Random random_;
  int level_ = 0;
  bool corrected_ = false;
  int widenings_ = 0;
  int rounds_ = 0;
  std::int64_t backups_ = 0;

  Forecaster forecaster_;
  Calendar calendar_;
  Auditor auditor_;
  Dictionary dictionary_;
  Survey survey_;
  ProbeTables tables_;
  std::vector<double> misfits_;  // Of the last round: see `Workspace`.
  Stage blind_;
  std::vector<Stage> stages_;

  Checkpoint latest_;
  Record record_;
  std::shared_ptr<const ValueTable> alternatives_;
};

}  // namespace
}  // namespace fettle::mixture

namespace fettle {

std::unique_ptr<Method> NewMixtureMethod(std::shared_ptr<const ContinuousModel> model,
                                         const MethodOptions& options, Budget& budget) {
  return std::make_unique<mixture::MixtureMethod>(std::move(model), options, budget);
}

}  // namespace fettle
