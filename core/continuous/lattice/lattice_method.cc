#include "core/continuous/lattice/lattice_method.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/continuous/lattice/lattice_policy.h"
#include "core/continuous/lattice/spacing.h"
#include "core/pomdp/engine.h"
#include "core/pomdp/first_plans.h"

namespace fettle {
namespace {

constexpr int kMaxAxes = 4;

// A first lattice is built whatever the limits, so that there is always a policy. It must be quick.
constexpr double kMaxFirstNodes = 2500;
constexpr double kMaxFirstStageNodes = 50'000;  // Nodes times stages.
constexpr int kFirstLatticeWalks = 64;

constexpr double kMaxNodes = 300'000;

// With less time left than this, a new lattice would not overtake the one at hand.
constexpr double kSecondsPerNode = 2e-5;

// In the lattice's unit of cost.
constexpr double kLeastScale = 1e-5;

// A plateau reached with less effort than this may yet give way.
constexpr int kMinWalks = 200;

constexpr double kFinestBins = 0.15;  // In sd.
constexpr double kOftenOutOfRange = 0.002;

// One lattice and the work done on it.
class Level {
 public:
  Level(const Layout& layout, std::shared_ptr<const Lattice> lattice, PointEngine::Options options)
      : layout_(layout),
        lattice_(std::move(lattice)),
        gap_(options.gap),
        engine_(lattice_->point_model, RepeatSafest(lattice_->point_model),
                Complete(std::move(options))) {}

  // Settled means that the last third of the walks gained less than the gap.
  Method::Round Improve(Budget& budget) {
    engine_.Improve(std::max(4, engine_.effort().walks / 4), budget);
    history_.emplace_back(engine_.effort().walks, engine_.value());
    bool settled = false;
    for (const auto& [walks, value] : history_) {
      if (3 * walks <= 2 * engine_.effort().walks)
        settled = value - engine_.value() <= gap_ * engine_.scale();
    }
    return {lattice_->cost_unit * engine_.value(), settled && engine_.effort().walks >= kMinWalks};
  }

  const Layout& layout() const { return layout_; }
  const std::shared_ptr<const Lattice>& lattice() const { return lattice_; }
  PointEngine& engine() { return engine_; }

 private:
  PointEngine::Options Complete(PointEngine::Options options) const {
    options.least_scale = kLeastScale;
    options.other_bytes += lattice_->point_model.bytes();
    options.draw_visit = [this](Random& random) { return Visit{.belief = DrawBelief(random)}; };
    return options;
  }

  // Anywhere in the box, and from certain to quite vague.
  SparseBelief DrawBelief(Random& random) const {
    const Range& box = layout_.box;
    Gaussian gaussian = {.size = box.size};
    for (int axis = 0; axis < box.size; ++axis) {
      gaussian.mean[axis] = box.min[axis] + random.Uniform() * box.width(axis);
      gaussian.covariance[axis][axis] =
          std::pow(0.15 * std::pow(random.Uniform(), 2) * box.width(axis), 2);
    }
    Lattice::Scratch scratch;
    const Window window = lattice_->grid.Project({gaussian}, lattice_->reach, scratch.dense);
    const std::span<const Entry> belief = scratch.maker.FromWindow(lattice_->part(), window);
    return {belief.begin(), belief.end()};
  }

  Layout layout_;
  std::shared_ptr<const Lattice> lattice_;
  double gap_;
  PointEngine engine_;
  std::vector<std::pair<int, double>> history_;
};

class LatticeMethod final : public Method {
 public:
  LatticeMethod(std::shared_ptr<const ContinuousModel> model, const MethodOptions& options,
                Budget& budget)
      : model_(std::move(model)), options_{options.gap, options.seed}, reduction_(*model_) {
    const Layout wanted = FirstFullLayout(reduction_);
    const double quick = std::min(kMaxFirstNodes, kMaxFirstStageNodes / stages());
    const Layout first = wanted.nodes() <= quick ? wanted : Coarsen(wanted, quick / 2);
    if (first.nodes() < wanted.nodes()) pending_ = wanted;
    level_ = std::make_unique<Level>(
        first, BuildLattice(reduction_, PlaceNodes(reduction_, first), detail_, nullptr, 0),
        options_);
    budget.Hold(Snapshot()->bytes());
  }

  Round Improve(Budget& budget) override {
    if (pending_ && level_->engine().effort().walks >= kFirstLatticeWalks &&
        budget.seconds_left() > kSecondsPerNode * pending_->nodes() && MoveTo(*pending_, budget)) {
      pending_.reset();
    }
    Round round = level_->Improve(budget);
    round.settled &= !pending_;
    if (level_->engine().effort().walks >= kFirstLatticeWalks / 2) fallback_.reset();
    return round;
  }

  std::shared_ptr<const ContinuousPolicy> Snapshot() override {
    Level& level = served();
    return NewLatticePolicy(model_, level.lattice(), level.engine().Snapshot());
  }

  bool Refine(const Measurement& measured, Budget& /*budget*/) override {
    // The fault may lie in the box, the spacing, the tails, the bins or the pruning, so all get
    // better. If the policy often leaves the box, that alone is tried first.
    Layout next = Widen(level_->layout(), reduction_.Project(measured.visited));
    if (std::exchange(refined_, true) || measured.out_of_range < kOftenOutOfRange)
      next = fettle::Refine(reduction_, next);
    // A value far below the unit is made of rare events, which lie in the tails.
    const double rarity = std::abs(measured.cost) / level_->lattice()->cost_unit;
    detail_.negligible = std::min(detail_.negligible / 10, Detail().negligible * rarity);
    detail_.bin_width = std::max(detail_.bin_width / 2, kFinestBins);
    if (next.nodes() > kMaxNodes) return false;
    pending_ = next;
    options_.usual_alphas += options_.usual_alphas / 2;
    return true;
  }

  std::int64_t backups() const override {
    return earlier_backups_ + level_->engine().effort().backups;
  }

  std::string Resolution() const override {
    Level& level = served();
    std::vector<int> nodes;
    for (int axis = 0; axis < reduction_.axes(); ++axis)
      nodes.push_back(level.lattice()->grid.axis(axis).nodes());
    return fmt::format("{} nodes, {} alpha-functions", fmt::join(nodes, " x "),
                       level.engine().stages().alphas());
  }

 private:
  int stages() const { return Schedule(model_->rules, model_->horizon).size(); }
  Level& served() const { return fallback_ ? *fallback_ : *level_; }

  // Starts afresh: alphas interpolated from a coarser lattice would bring its errors along, and
  // those that flatter would never be replaced.
  bool MoveTo(const Layout& layout, Budget& budget) {
    const std::size_t held = Snapshot()->bytes();
    Grid grid = PlaceNodes(reduction_, layout);
    const std::size_t for_alphas = PointEngine::InitialBytes(grid.nodes(), stages());
    auto lattice = BuildLattice(reduction_, std::move(grid), detail_, &budget,
                                options_.other_bytes + held + for_alphas);
    if (!lattice) return false;
    earlier_backups_ = backups();
    options_.other_bytes += held;  // The solve may keep each earlier policy.
    fallback_ =
        std::exchange(level_, std::make_unique<Level>(layout, std::move(lattice), options_));
    return true;
  }

  std::shared_ptr<const ContinuousModel> model_;
  PointEngine::Options options_;
  Reduction reduction_;
  std::unique_ptr<Level> level_;
  std::unique_ptr<Level> fallback_;  // The last level, while the new one has had too few walks.
  std::optional<Layout> pending_;    // The layout to move on to.
  Detail detail_;
  bool refined_ = false;
  std::int64_t earlier_backups_ = 0;
};

}  // namespace

bool LatticeSuits(const ContinuousModel& model) {
  const Reduction reduction(model);
  return reduction.axes() <= 2 ||
         (reduction.axes() <= kMaxAxes && ProposeLayout(reduction).nodes() <= kMaxProposedNodes);
}

bool LatticeIsPossible(const ContinuousModel& model) { return Reduction(model).axes() <= kMaxAxes; }

std::unique_ptr<Method> NewLatticeMethod(std::shared_ptr<const ContinuousModel> model,
                                         const MethodOptions& options, Budget& budget) {
  return std::make_unique<LatticeMethod>(std::move(model), options, budget);
}

}  // namespace fettle
